"""The Python API: `memgui.open(path)`, and what can be done with the result."""

import os
from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from memgui import meaning
from memgui.domain import fields
from memgui.memories import browsing, editing, forget, recall, tick
from memgui.model import Actor, Event, EventQuery, JournalEntry, Outcome, Proposal, Record
from memgui.proposals.review import cases
from memgui.sources.sync.catch_up import CatchUp, is_current
from memgui.store import opening
from memgui.store.database import Store
from memgui.store.opening import open_store
from memgui.store.query.census import Census
from memgui.util import times

if TYPE_CHECKING:
    from memgui.backup.restore import Contents, Restored
    from memgui.backup.rotation import Rotation
    from memgui.backup.status import ListedBackup
    from memgui.proposals.consolidate import Strategy as Looking
    from memgui.sources.api import Sources
    from memgui.transfer.exporting import Exported
    from memgui.transfer.importing import ImportResult, Strategy
    from memgui.transfer.plan import Resolution

PathLike = str | os.PathLike[str]
Moment = datetime | str | int
Records = list[Record]


def open(path: PathLike | None = None, *, actor: str = "agent") -> "Memory":
    """Open a store, creating it if need be. `actor` is the name that history gives to your changes."""
    store = open_store(path, Actor(actor, "api"))
    if store.actor.is_person:
        from memgui.sources.writeback import atomic_write

        atomic_write.repair(store)
    return Memory(store)


def restore(
    path: PathLike | None, backup: PathLike, passphrase: str, *, confirm: bool = False, actor: str = "agent"
) -> "Restored":
    """`Memory.restore` for a store that cannot be opened, because it is damaged or gone."""
    from memgui.backup.restore import restore

    return restore(opening.locate(path), Actor(actor, "api"), Path(backup), passphrase, confirm=confirm)


def start_afresh(path: PathLike | None = None) -> None:
    """Make an empty store in place of one that is gone. Its backups stay where they are."""
    opening.start_afresh(opening.locate(path), Actor("agent", "api"))


class Memory:
    """An open store. Threads may share it, and other processes may have it open too.

    Filters are keyword arguments: scope, namespace, topic, kind, layer, retention, tag, source,
    session, state and as_of. Whatever is refused raises a `MemguiError`.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self._sources = CatchUp(store)

    def _current(self, *, transcripts: bool = False) -> Store:
        """The store, once it has what linked files say now."""
        self._sources.run(transcripts=transcripts)
        return self._store

    def _as_seen(self) -> Store:
        """For replacing or removing a text. A line that a person has not seen must stay a conflict."""
        return self._store if self._store.actor.is_person else self._current()

    def close(self) -> None:
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def remember(self, text: str, *, attachments: Iterable[PathLike] = (), **values: Any) -> Record:
        """Add a memory, with any of a record's fields."""
        store = self._as_seen() if values.get("field") else self._store
        return editing.remember(store, {"text": text, **values}, map(Path, attachments)).record

    def edit(self, record_id: str, *, revision: int | None = None, **changes: Any) -> Record:
        """Change fields. With `revision`, refuse if the memory has changed since that one."""
        unchecked = revision is None and not changes.keys().isdisjoint(("text", "title"))
        store = self._as_seen() if unchecked else self._current()
        return editing.edit(store, record_id, changes, revision=revision).record

    def archive(self, record_id: str, reason: str | None = None) -> Record:
        return self._change(self._as_seen(), record_id, editing.archiving(reason))

    def unarchive(self, record_id: str) -> Record:
        return self._change(self._current(), record_id, editing.unarchiving())

    def retain(self, record_id: str, policy: str) -> Record:
        return self._change(self._current(), record_id, editing.retaining(policy))

    def hold(self, record_id: str, reason: str | None = None) -> Record:
        """Freeze a memory. Only a person can release it again."""
        return self._change(self._current(), record_id, editing.holding(reason))

    def _change(self, store: Store, record_id: str, bulk: editing.Bulk) -> Record:
        editing.change_all(store, browsing.keys_of(store, [record_id]), bulk)
        return browsing.show(store, record_id)

    def show(self, record_id: str, *, as_of: Moment | None = None) -> Record:
        store = self._store if is_current(self._store, record_id) else self._current()
        return browsing.show(store, record_id, times.parse_as_of(as_of))

    def get(self, topic: str, field: str, *, as_of: Moment | None = None, **narrowed: str) -> Record:
        """The memory for a topic and field; `scope`, `namespace` and `kind` narrow it."""
        return browsing.get(self._current(), topic, field, times.parse_as_of(as_of), **narrowed)

    def search(self, query: str, limit: int | None = 10, **filters: Any) -> Records:
        """The best matches for plain words or a question. Searching does not reinforce."""
        return browsing.find(self._current(), fields.query(query, filters), limit) if query.strip() else []

    def recall(self, query: str, limit: int = 10, **filters: Any) -> Records:
        """Search in order to use: what is returned fades more slowly."""
        return recall.recall(self._current(), fields.query(query, filters), limit)

    def history(self, record_id: str | None = None, limit: int | None = None) -> Sequence[Event]:
        whole_id = record_id and browsing.resolve(self._store, record_id)
        return browsing.events(self._current(), EventQuery(record_id=whole_id), limit)

    def journal(self, session: str | None = None) -> Sequence[JournalEntry]:
        return browsing.journal_entries(self._current(transcripts=True), session)

    def stats(self) -> Census:
        return browsing.stats(self._current(transcripts=True))

    def undo(self, step: int | None = None) -> Outcome:
        """Take back this actor's latest step, or any step by its number."""
        return editing.undo(self._store, step)

    def redo(self) -> Outcome:
        return editing.redo(self._store)

    def tick(self) -> tick.Tick:
        return tick.tick(self._store)

    def end_session(self, session: str) -> Outcome:
        from memgui.proposals.dream import end_session_and_dream

        return end_session_and_dream(self._store, session)

    def forget(
        self, *ids: str, cascade: bool = False, confirm: bool = False, **filters: Any
    ) -> forget.Preview | forget.ForgetResult:
        """Erase for good. Without `confirm` it only says what it would erase."""
        store = self._as_seen() if ids else self._current(transcripts=True)
        preview = forget.preview(store, ids, forget.selection(filters), cascade=cascade)
        return forget.forget(self._store, preview.ids) if confirm else preview

    def index(self, model: PathLike | None = None) -> meaning.Indexed:
        """Turn on search by meaning. Without `model`, a folder, this downloads it."""
        return meaning.index(self._store, Path(model) if model else None)

    def consolidate(
        self, strategy: "Looking" = "full", filters: dict[str, Any] | None = None, **options: Any
    ) -> Sequence[Proposal]:
        """Options: min_age_hours, min_access_count, dry_run, approve."""
        from memgui.proposals.consolidate import consolidate

        self._check_approval(options)
        return consolidate(self._store, strategy, fields.query("", filters or {}), **options).proposals

    def dream(self, session_id: str | None = None, **options: Any) -> Sequence[Proposal]:
        """The options are those of the command, with underscores."""
        from memgui.proposals.dream import dream

        self._check_approval(options)
        return dream(self._store, session_id, **options).proposals

    def _check_approval(self, options: dict[str, Any]) -> None:
        from memgui.access import approval

        if options.get("approve"):
            approval.require_permission(self._store)

    def proposals(self) -> Sequence[Proposal]:
        return cases.pending(self._current())

    def approve(self, *ids: str, keep: str | None = None, text: str | None = None) -> Outcome:
        """Takes `actor="user"`, or else the setting `review.agents_may_approve` and a harmless proposal."""
        from memgui.access import approval

        return approval.approve(self._current(), ids, keep, text)

    def reject(self, *ids: str) -> Outcome:
        from memgui.access import approval

        return approval.reject(self._store, ids)

    def import_files(
        self,
        *paths: PathLike,
        format: str | None = None,
        strategy: "Strategy" = "merge",
        conflict_resolution: "Resolution" = "keep_newer",
        passphrase: str | None = None,
        dry_run: bool = False,
    ) -> "ImportResult":
        from memgui.transfer.importing import import_paths

        return import_paths(
            self._store,
            map(Path, paths),
            format,
            conflict_resolution,
            strategy=strategy,
            passphrase=passphrase,
            dry_run=dry_run,
        )

    def export(
        self,
        path: PathLike,
        format: str,
        *,
        passphrase: str | None = None,
        include_raw_journal: bool = False,
        include: Iterable[str] = (),
        overwrite: bool = False,
        **filters: Any,
    ) -> "Exported":
        """`include` names what an unencrypted file may hold too: secret, sealed, private_scratch."""
        from memgui.transfer import exporting

        selection = exporting.select(format, filters, journal=include_raw_journal, reveal=include)
        return exporting.export(
            self._store, Path(path), format, selection, passphrase=passphrase, overwrite=overwrite
        )

    def sources(self) -> "Sources":
        """Agents' own files and databases: discover, link, sync and write back."""
        from memgui.sources.api import Sources

        return Sources(self._store)

    def backup(self, to: PathLike | None = None, passphrase: str | None = None) -> Path:
        """Write an encrypted backup. Only the first needs the passphrase."""
        from memgui.backup.create import back_up

        return Path(back_up(self._store, Path(to) if to else None, passphrase).path)

    def backups(self) -> Sequence["ListedBackup"]:
        from memgui.backup.status import standing

        return standing(self._store).backups

    def rotation(self, **numbers: int) -> "Rotation":
        """How many `recent`, `daily`, `weekly` and `monthly` backups are kept; those given are set."""
        from memgui.backup.rotation import configure

        return configure(self._store, numbers)

    def change_passphrase(self, passphrase: str) -> Path:
        """Make a backup under a new passphrase. Older files keep the old one."""
        from memgui.backup.create import change_passphrase

        return Path(change_passphrase(self._store, passphrase).path)

    def verify(self, backup: PathLike, passphrase: str) -> "Contents":
        from memgui.backup.restore import verify

        return verify(self._store.path, self._store.actor, Path(backup), passphrase)

    def restore(self, backup: PathLike, passphrase: str, *, confirm: bool = False) -> "Restored":
        from memgui.backup.restore import restore

        restored = restore(self._store.path, self._store.actor, Path(backup), passphrase, confirm=confirm)
        if restored.was_damaged:
            self.close()
            self._store = open_store(self._store.path, self._store.actor)
        self._sources = CatchUp(self._store)
        return restored

    def list(self, limit: int | None = None, **filters: Any) -> Records:
        """Memories, the latest change first."""
        return browsing.find(self._current(), fields.query("", filters), limit)
