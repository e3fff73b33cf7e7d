"""Works out the edits that importing a file would make. It reads the store, and changes nothing."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from itertools import islice, repeat
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from memgui.domain import fields, masks
from memgui.domain.diff import USAGE_FIELDS
from memgui.errors import InvalidInputError
from memgui.formats import matching
from memgui.formats.cma.kept import comparable
from memgui.formats.entries import Blobs, Entry, Skip
from memgui.formats.markdown.conflicts import Unresolved
from memgui.masking import unmasking
from memgui.memories.landmarks import Landmarks
from memgui.model import DEFAULT_NAMESPACE, UNDONE, Create, Edit, Record, Source, Update
from memgui.sources.sync import reading, replay
from memgui.sources.sync.forgotten import ForgottenInFile
from memgui.store.database import Store
from memgui.store.erase import erased_secrets, tombstones
from memgui.store.query import queries
from memgui.store.records import history, journal
from memgui.store.sources import source_files
from memgui.store.sources.import_index import ImportIndex, Made
from memgui.store.transaction import Transaction
from memgui.transfer.tally import HELD, Tally

Resolution = Literal["keep_newer", "keep_existing", "keep_imported"]

_ENTRIES_AT_ONCE = 1000
_FORGOTTEN = "it was forgotten"
# How a memory is kept is decided in memgui, and its own past is not the file's to rewrite.
_NOT_IMPORTED_AGAIN = (
    *("id", "revision", "source", "created_at", "updated_at", "date_estimated", "legal_hold"),
    *USAGE_FIELDS,
)
_DECIDED_HERE = ("retention", "origin", "kind", "layer", "scope", "namespace")
_EMPTY: dict[str, Any] = {"tags": (), "links": (), "metadata": {}} | dict.fromkeys(
    ("title", "topic", "field", "session_id", "expires_at", "archived_reason")
)


class Moved(Struct, frozen=True):
    """An unchanged memory now stands on another line."""

    line: int
    id: str


class Returning(Struct, frozen=True):
    """A journal entry whose import was undone is imported again."""

    id: str


class WithFiles(Struct, frozen=True):
    """An edit, and the bytes of its attachments."""

    edit: Edit
    blobs: Blobs


class WithPast(Struct, frozen=True):
    """A new memory, and what happened to it in the store that it comes from."""

    edits: list[Edit]


Action = Edit | Moved | Returning | WithFiles | WithPast


class Planner:
    def __init__(self, store: Store, resolution: Resolution, tally: Tally) -> None:
        self._store = store
        self._resolution = resolution
        self._tally = tally
        self._ids_seen, self._landmarks = set[str](), Landmarks()
        self._as_masked: dict[str, dict[str, list[str]]] = {}
        self.present = set[str]()
        """The stored memories that the files have an entry for."""
        with store.read() as tx:
            self._has_forgotten = tombstones.exist(tx)
            self._forgotten = replay.ForgottenRows(set(), erased_secrets.load(tx))
            self._now = tx.now

    def plan(
        self, entries: Iterable[Entry | Skip], path: str, name: str, *, is_markdown: bool, notes: Path | None
    ) -> Iterator[Action]:
        """`path` is what the store knows the file as, and `name` what messages call it.

        `notes` is the file, if its memories have their place by where it lies, and not by what its rows say.
        """
        self._path, self._name, self._is_markdown = path, name, is_markdown
        self._is_placed_by_file = is_markdown or notes is not None
        earlier = ImportIndex(self._store, path), ImportIndex(self._store, path, is_journal=True)
        known = sum(map(len, earlier))
        claimed = set[str]()
        unknown: list[Entry] = []
        if notes and self._has_forgotten:
            entries = self._marked_notes(notes, list(entries))
        remaining, total = iter(entries), 0
        while chunk := list(islice(remaining, _ENTRIES_AT_ONCE)):
            if self._has_forgotten and not notes:
                chunk = self._marked_rows(chunk)
            if self._forgotten.secrets:
                chunk = list(map(self._without_secrets, chunk))
            total += len(chunk)
            with_ids = []
            for entry, made in self._recognised(chunk, earlier) if known else zip(chunk, repeat(None)):
                if isinstance(entry, Skip):
                    self._tally.skip(entry)
                    if known and isinstance(entry, Unresolved):
                        return
                elif made:
                    yield from self._again(entry, made)
                elif "id" in entry.values:
                    with_ids.append(entry)
                    if known:
                        claimed.add(entry.values["id"])
                elif known and not entry.is_journal:
                    unknown.append(entry)  # new, or edited: that shows once the whole file is read
                else:
                    yield from self._new(entry)
            yield from self._by_id(with_ids)
        if not unknown:
            return
        gone = [one for table in earlier for one in table.left() if one not in claimed]
        if not is_markdown and len(gone) == known > 1:
            # No line is left of what was there, so the name was used again for other memories.
            yield from (
                made for entry in unknown if not _has_own_identity(entry) for made in self._new(entry)
            )
            unknown = list(filter(_has_own_identity, unknown))
        yield from self._edited(unknown, gone, alone=is_markdown and known == total == 1)

    def _recognised(
        self, chunk: list[Entry | Skip], earlier: Sequence[ImportIndex]
    ) -> Iterator[tuple[Entry | Skip, Made | None]]:
        """Each entry, with what the very same line made in an earlier import."""
        keys: tuple[dict[int, int], ...] = {}, {}
        for at, one in enumerate(chunk):
            if isinstance(one, Entry) and not self._overrules(one):
                key = earlier[one.is_journal].take(one.fingerprint)
                if key is not None:
                    keys[one.is_journal][at] = key
        found = [table.load(own.values()) for table, own in zip(earlier, keys, strict=True)]
        for at, one in enumerate(chunk):
            if isinstance(one, Skip) or at not in keys[one.is_journal]:
                yield one, None
            elif made := found[one.is_journal].get(keys[one.is_journal][at]):
                yield one, made
            else:
                yield Skip(self._where(one), _FORGOTTEN), None

    def _overrules(self, entry: Entry) -> bool:
        """The file wins even over what was changed here since it was last imported."""
        return self._resolution == "keep_imported" and "id" in entry.values

    def _marked_notes(self, file: Path, read: list[Entry | Skip]) -> list[Entry | Skip]:
        text, entries = reading.content(file).text or "", [one for one in read if isinstance(one, Entry)]
        # A file that has moved is still the file that it was.
        place = self._landmarks.place_of(file).and_also(tombstones.in_file(self._path))
        with self._store.read() as tx:
            found = ForgottenInFile(tx, Path(self._path), text, entries, place)
        return _marked(read, lambda entry: found.shown(entry) != entry.values["text"])

    def _marked_rows(self, read: list[Entry | Skip]) -> list[Entry | Skip]:
        with self._store.read() as tx:
            found = replay.forgotten_of(tx, (one for one in read if isinstance(one, Entry)), self._path)
        self._forgotten = found
        return _marked(read, lambda entry: found.stops(entry, self._path))

    def _without_secrets(self, entry: Entry | Skip) -> Entry | Skip:
        if isinstance(entry, Skip) or entry.forgotten:
            return entry
        return replace(entry, values=self._forgotten.secrets.cleaned(entry.values))

    def _where(self, entry: Entry) -> str:
        return f"{self._name}, line {entry.line}"

    def _skip(self, entry: Entry, reason: str) -> None:
        self._tally.skip(Skip(self._where(entry), reason))

    def _source(self, entry: Entry) -> Source:
        return Source(self._path, entry.line, entry.fingerprint)

    def _new(self, entry: Entry) -> Iterator[Action]:
        if entry.forgotten:
            self._skip(entry, _FORGOTTEN)
            return
        if originals := self._originals(entry):
            for record_id in originals:
                self.present.add(record_id)
            self._tally.unchanged += 1
            return
        self._tally.new(self._where(entry), entry.values, is_journal=entry.is_journal)
        source = self._source(entry)
        if entry.is_journal:
            yield fields.new_entry(entry.values, self._now, source)
        elif entry.earlier:
            yield WithPast(replay.created(entry, source, self._now, self._forgotten))
        else:
            yield _carrying(entry, Create(fields.new_record(entry.values, "imported", self._now, source)))

    def _originals(self, entry: Entry) -> list[str]:
        """The stored memories of which an entry without an id is only a masked copy."""
        text, namespace = entry.values["text"], entry.values.get("namespace", DEFAULT_NAMESPACE)
        if entry.is_journal or "id" in entry.values or not masks.MASK.search(text):
            return []
        if namespace not in self._as_masked:
            by_text = self._as_masked[namespace] = defaultdict[str, list[str]](list)
            with self._store.read() as tx:
                for record_id, *_, masked_text in unmasking.masked_subjects(tx, [namespace]):
                    by_text[masked_text.strip()].append(record_id)
        return self._as_masked[namespace].get(text.strip(), [])

    def _unmasked(self, entry: Entry, record: Record) -> Entry:
        if not masks.LOOK_ALIKE.search(masks.encoded(masks.fields_of(entry.values))):
            return entry
        with self._store.read() as tx:
            return replace(entry, values=unmasking.unmasked(tx, entry.values, record))

    def _again(self, entry: Entry, made: Made) -> Iterator[Action]:
        self.present.add(made.id)
        if "id" in entry.values:
            self._ids_seen.add(made.id)
        if made.undone:
            self._tally.new(self._where(entry), entry.values, is_journal=entry.is_journal)
            revived = {"archived_reason": entry.values.get("archived_reason")}
            yield Returning(made.id) if entry.is_journal else Update(made.id, revived)
        else:
            self._tally.unchanged += 1
        if made.line != entry.line and not entry.is_journal:
            yield Moved(entry.line, made.id)

    def _by_id(self, entries: list[Entry]) -> Iterator[Action]:
        if not entries:
            return
        ids = [entry.values["id"] for entry in entries]
        with self._store.read() as tx:
            records, withdrawn = queries.by_id(tx, ids), journal.withdrawn_by_id(tx, ids)
        for entry_id, entry in zip(ids, entries, strict=True):
            if entry_id in self._ids_seen:
                self._skip(entry, "an earlier line has the same id")
            elif entry_id in (records if entry.is_journal else withdrawn):
                self._skip(entry, f"{'a memory' if entry.is_journal else 'a journal entry'} has the same id")
            elif entry_id in records:
                yield from self._update(entry, records[entry_id])
            elif entry_id in withdrawn:
                yield from self._again(entry, Made(entry_id, entry.line, withdrawn[entry_id]))
            else:
                yield from self._new(entry)
            self._ids_seen.add(entry_id)

    def _edited(self, entries: list[Entry], gone: list[str], *, alone: bool) -> Iterator[Action]:
        if not entries:
            return
        with self._store.read() as tx:
            stored = queries.by_id(tx, gone)
            as_imported = [_as_imported(tx, record) for record in stored.values()]
        paired = matching.pair(entries, as_imported, alone=alone)
        for position, entry in enumerate(entries):
            base = paired.get(position)
            if base is None or self._is_news(entry, base, stored[base.id]):
                yield from self._new(entry)
            else:
                yield from self._update(entry, stored[base.id], base)

    def _is_news(self, entry: Entry, base: Record, record: Record) -> bool:
        """An entry that resembles an earlier one, and is a memory of its own all the same."""
        if (
            record.archived_reason not in (None, UNDONE, source_files.REPLACED)
            and entry.values["text"] != base.text
        ):
            return True  # what was archived was the old wording
        # In JSON Lines, the same words on another day or in another project.
        own = ("created_at", "scope", "namespace")
        return not self._is_placed_by_file and any(
            entry.values.get(name, getattr(base, name)) != getattr(base, name) for name in own
        )

    def _update(self, entry: Entry, record: Record, base: Record | None = None) -> Iterator[Action]:
        self.present.add(record.id)
        if entry.forgotten and entry.values["text"] != record.text:  # else it is a twin that stays
            self._skip(entry, _FORGOTTEN)
            return
        try:
            entry = self._unmasked(entry, record)
        except InvalidInputError as error:
            self._tally.conflict(self._where(entry), record, self._changes(entry, record), str(error))
            return
        changes = self._changes(entry, record)
        if base and self._resolution != "keep_imported":
            changes = _changed_in_file(changes, base, record)
        written_at: datetime | None = entry.values.get("updated_at") or entry.values.get("created_at")
        if entry.values.get("date_estimated") or entry.undated:
            written_at = None
        only_gone = record.archived_reason == source_files.REPLACED and changes.keys() <= {"archived_reason"}
        returns = record.archived_reason == UNDONE or (only_gone and not entry.values.get("archived_reason"))
        if returns and record.legal_hold:
            self._tally.conflict(self._where(entry), record, changes, HELD)
            return
        if returns:
            self._tally.new(self._where(entry), entry.values, is_journal=entry.is_journal)
            changes["archived_reason"] = entry.values.get("archived_reason")
        elif not changes:
            self._tally.unchanged += 1
            return
        elif refusal := self._refusal(entry, record, changes, written_at):
            self._tally.conflict(self._where(entry), record, changes, refusal)
            return
        else:
            self._tally.change(self._where(entry), record, changes)
        if written_at and written_at > record.updated_at:
            changes |= {"updated_at": written_at, "date_estimated": False}
        elif "text" in changes and entry.values.get("date_estimated"):
            changes["updated_at"] = max(entry.values["created_at"], record.updated_at)
            changes["date_estimated"] = True
        changes["source"] = self._source(entry)
        yield _carrying(
            entry, Update(record.id, changes, record.revision, effective_at=changes.get("updated_at"))
        )

    def _changes(self, entry: Entry, record: Record) -> dict[str, Any]:
        kept = _NOT_IMPORTED_AGAIN + _DECIDED_HERE if self._is_placed_by_file else _NOT_IMPORTED_AGAIN
        given: dict[str, Any] = {"title": None, "topic": None, "metadata": {}} if self._is_markdown else {}
        given |= _EMPTY if entry.whole else {}
        given |= {name: value for name, value in entry.values.items() if name not in kept}
        if comparable(given.get("metadata", {})) == comparable(record.metadata):
            given.pop("metadata", None)
        if (
            entry.based_on
            and len({re.sub("\r\n?", "\n", text) for text in (given["text"], record.text)}) == 1
        ):
            del given["text"]  # a spreadsheet's cell does not keep the kind of its line ends
        if "tags" in given and not entry.whole:
            given["tags"] = tuple(dict.fromkeys([*record.tags, *given["tags"]]))
        return {name: value for name, value in given.items() if getattr(record, name) != value}

    def _refusal(
        self, entry: Entry, record: Record, changes: dict[str, Any], written_at: datetime | None
    ) -> str | None:
        if record.legal_hold:
            return HELD
        if entry.values.get("origin") == "inferred" and record.origin == "user":
            return "it was inferred, and the stored memory is the user's own"
        if self._resolution == "keep_imported":
            return None
        if self._resolution == "keep_existing":
            return "the stored memory differs, and was kept"
        if entry.based_on == record.revision or (written_at and written_at > record.updated_at):
            return None
        if written_at == record.updated_at and masks.count(entry.values) < masks.count(record):
            return None  # the same version, with the credentials that an earlier export had masked
        from_this_file = record.source is not None and record.source.path == self._path
        older = (
            written_at
            and written_at < record.updated_at
            and "updated_at" in entry.values
            and not self._is_placed_by_file
        )
        if from_this_file and not older and not self._edited_here(record, changes):
            return None
        return "the stored memory differs, and the file's version is not known to be newer"

    def _edited_here(self, record: Record, changes: dict[str, Any]) -> bool:
        with self._store.read() as tx:
            imported = _as_imported(tx, record)
        return any(
            getattr(imported, name) != getattr(record, name) for name in ("text", "title") if name in changes
        )


def _marked(read: list[Entry | Skip], is_forgotten: Callable[[Entry], bool]) -> list[Entry | Skip]:
    return [
        replace(one, forgotten=True) if isinstance(one, Entry) and is_forgotten(one) else one for one in read
    ]


def _as_imported(tx: Transaction, record: Record) -> Record:
    """A record as its file last gave it, standing on the line that it has now."""
    if record.revision == 1:
        return record
    from_file = (event.after for event in history.of_record(tx, record.id) if event.source)
    return replace(next(from_file, None) or record, source=record.source)


def _changed_in_file(changes: dict[str, Any], base: Record, record: Record) -> dict[str, Any]:
    """Only what the file itself has changed, so that the user's other edits stay."""
    kept = {name: value for name, value in changes.items() if getattr(base, name) != value}
    if "metadata" in kept:
        added_here = {key: value for key, value in record.metadata.items() if base.metadata.get(key) != value}
        kept["metadata"] = kept["metadata"] | added_here
    return kept


def _has_own_identity(entry: Entry) -> bool:
    return "created_at" in entry.values or "id" in entry.values.get("metadata", ())


def _carrying(entry: Entry, edit: Edit) -> Action:
    return WithFiles(edit, entry.blobs) if entry.blobs else edit
