"""Brings the store into step with linked sources. It never writes to them."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, suppress
from functools import partial
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from memgui import files
from memgui.errors import ConflictError, HeldError, InvalidInputError, NotFoundError, explain
from memgui.formats.agents import FORMATS
from memgui.formats.agents.base import Given
from memgui.formats.entries import fingerprint
from memgui.formats.markdown import budget, places
from memgui.model import Actor, Create, Edit, JournalEntry
from memgui.progress import SILENT, Progress
from memgui.sources import agreement, following, reading
from memgui.sources.reconciling import Found, Reconciler
from memgui.store import file_versions, links, queries, sources, tombstones, usage
from memgui.store.database import Store
from memgui.store.file_versions import Content
from memgui.store.links import File, Link
from memgui.store.steps import Intent, OpenStep, change_in_batches
from memgui.store.tombstones import Tombstones

_ATTEMPTS = 3
_UNREADABLE = (InvalidInputError, OSError, UnicodeError)


class Written(Struct, frozen=True):
    """What memgui has just put into files."""

    texts: dict[str, int] = {}
    """The fingerprint of each file's text."""
    states: dict[str, int] = {}
    label: str | None = None
    """Set where the changes to memories that follow from it are the user's own step."""


_NOTHING = Written()


def exclusive(
    store: Store, progress: Progress = SILENT, *, wait: bool = True
) -> AbstractContextManager[bool]:
    return files.locked(store.private / "sources.lock", progress, wait=wait)


def active(store: Store) -> list[Link]:
    with store.read() as tx:
        return [one for one in links.every(tx) if not one.paused and one.format in FORMATS]


def sync(store: Store, only: Iterable[int] | None = None, *, progress: Progress = SILENT) -> list[Link]:
    """Read what has changed in every source that is not paused. Returns those that are offline."""
    if not active(store):
        return []
    with exclusive(store, progress):
        for link in active(store):
            if only is None or link.id in only:
                sync_one(store, link.id, progress)
    return [one for one in active(store) if one.problem]


def sync_one(store: Store, link_id: int, progress: Progress = SILENT, written: Written = _NOTHING) -> None:
    """For a caller that holds `exclusive`."""
    for _ in range(_ATTEMPTS - 1):
        with suppress(ConflictError, HeldError, NotFoundError):  # someone changed a memory meanwhile
            return _Sync(store, link_id, progress, written).run()
    return _Sync(store, link_id, progress, written).run()


def as_agent(store: Store, link: Link) -> Store:
    """For storing what a source's agent has done."""
    return store.acting_as(Actor("another program" if link.agent == "Markdown" else link.agent, "sync"))


def released(store: Store, link: Link) -> set[int]:
    """The files with a change that a memory could not follow, and now can."""
    with store.read() as tx:
        if not (differing := links.in_conflict(tx, link.id)):
            return set()
        paths = {one.id: one.path for one in links.files_of(tx, link.id).values()}
        records, writable = queries.by_id(tx, (one.id for one in differing)), FORMATS[link.format].rewrite
        return {
            one.source_id
            for one in differing
            if (record := records.get(one.id))
            and not (
                record.legal_hold or (writable and agreement.waiting(tx, one, record, paths[one.source_id]))
            )
        }


def _reason(error: Exception) -> str:
    if isinstance(error, FileNotFoundError):
        return "it is not there"
    if isinstance(error, OSError):
        return (error.strerror or "it cannot be read").lower()
    return explain(error) if isinstance(error, InvalidInputError) else "it is not valid text"


class _Sync:
    def __init__(self, store: Store, link_id: int, progress: Progress, written: Written) -> None:
        self._store, self._progress, self._written = store, progress, written
        with store.read() as tx:
            link, self._files = links.get(tx, link_id), links.files_of(tx, link_id)
        assert link is not None
        self._link, self._form = link, FORMATS[link.format]
        self._first = not any(one.stamp for one in self._files.values())
        self._stamps: dict[str, str | None] = {}
        self._problems: dict[int, str | None] = {}
        self._contents: dict[File, Content] = {}
        self._cuts: dict[int, int | None] = {}
        self._read_to: dict[int, int] = {}

    def run(self) -> None:
        link, form = self._link, self._form
        try:
            listed, folders = reading.listing(form, Path(link.path))
        except OSError as error:
            return self._set_problem(_reason(error))
        emptied = not listed and form.medium == "text" and not self._first
        if emptied and not self._written.texts:  # as the mount point of a drive that is away
            return self._set_problem("all its files are gone")
        self._claim([path for path in listed if path not in self._files], in_folder=bool(folders))
        there = set(listed)
        self._stamps = {
            path: reading.stamp(path, database=form.medium == "database") if path in there else None
            for path in self._files
        }
        again = released(self._store, link)
        changed = [
            one for path, one in self._files.items() if one.stamp != self._stamps[path] or one.id in again
        ]
        if changed:
            self._store_all(self._texts(changed) if form.medium == "text" else self._rows(changed))
        own = self._files.get(link.path)
        return self._set_problem(self._problems.get(own.id, own.problem) if own else None)

    def _set_problem(self, problem: str | None) -> None:
        if problem != self._link.problem:
            with self._store.write() as tx:
                links.change(tx, self._link.id, problem=problem)

    def _claim(self, paths: list[str], *, in_folder: bool) -> None:
        if not paths:
            return
        with self._store.read() as tx:
            taken = set(links.owners(tx))
        new = {}
        # CLAUDE.md is often a link to AGENTS.md. The real file comes first.
        for is_alias, path in sorted((Path(one).is_symlink(), one) for one in paths):
            real = os.path.realpath(path) if is_alias else path
            if not in_folder or taken.isdisjoint((path, real)):
                taken.add(real)
                new[path] = places.role_of(Path(path)) == "instructions"
        if new:
            with self._store.write() as tx:
                links.claim(tx, self._link.id, new, read_only=self._form.rewrite is None)
                self._files = links.files_of(tx, self._link.id)

    def _attempt(self, file: File, read: Callable[[], None]) -> None:
        try:
            read()
            self._problems[file.id] = None
        except _UNREADABLE as error:
            self._problems[file.id] = _reason(error)
            if isinstance(error, OSError) or self._form.medium == "database":
                self._stamps[file.path] = file.stamp  # it may pass without the file changing

    def _report(self, done: float) -> None:
        self._progress.report(f"Reading {Path(self._link.path).name}", done)

    def _rows(self, changed: list[File]) -> Found:
        found, seen = Found(), set[str]()

        def read(file: File) -> None:
            path = Path(file.path)
            if self._form.medium == "database":
                entries = reading.whole(self._form, path)
            else:
                log = reading.Log(path, file.read_to or 0)
                entries = list(self._form.read(Given(path, lines=log)))
                self._read_to[file.id] = log.position
            following.follow(self._store, self._link, file, entries, found, seen)

        for done, file in enumerate(changed):
            self._report(done / len(changed))
            if self._stamps[file.path]:  # Claude Code deletes old transcripts, and the journal keeps them
                self._attempt(file, partial(read, file))
        return found

    def _read(self, file: File) -> None:
        def read() -> None:
            content = reading.content(Path(file.path)) if self._stamps[file.path] else Content(None)
            self._form.check(content.text or "")
            self._contents[file] = content

        if file not in self._contents:
            self._attempt(file, read)

    def _texts(self, changed: list[File]) -> Found:
        parser = reading.Parser(self._form, dated=self._first)
        folders: dict[Path, dict[Path, File]] = defaultdict(dict)
        for file in changed:
            self._read(file)
            folders[Path(file.path).parent] = {}
        for path, file in ((Path(one.path), one) for one in self._files.values()):
            if path.parent in folders:
                folders[path.parent][path] = file
        for folder, inside in folders.items():
            self._with_index(parser, folder, inside)
        for file, content in self._contents.items():
            if own := budget.of(self._link.agent, Path(file.path), content.text or ""):
                self._cuts[file.id] = own.cut
        for folder, inside in folders.items():
            cut = next(
                (self._cuts.get(one.id) for path, one in inside.items() if reading.is_index(path)), None
            )
            for path, file in inside.items():
                if not budget.limits(self._link.agent, path):
                    line = parser.lines[folder].get(path)
                    self._cuts[file.id] = 0 if line and cut is not None and line.number >= cut else None
        # If an agent has written since, the files are read like anyone else's.
        states = self._written.states if len(self._ours()) == len(self._written.texts) else {}
        texts = {file: content.text for file, content in self._contents.items()}
        return Reconciler(self._store, self._link, texts, parser, states).run(self._report)

    def _with_index(self, parser: reading.Parser, folder: Path, inside: dict[Path, File]) -> None:
        """A topic file and its index line are one memory, so a change to one means reading both."""
        listing = next((one for path, one in inside.items() if reading.is_index(path)), None)
        if listing is None:
            return parser.assume_index(folder, None, ())
        self._read(listing)
        with self._store.read() as tx:
            last = file_versions.latest(tx, [listing.id]).get(listing.id)
        before = last.content.text if last else None
        present = [path for path, one in inside.items() if self._stamps[one.path]]
        parser.assume_index(
            folder, self._contents[listing].text if listing in self._contents else before, present
        )
        old, new = reading.index_lines(before, present), parser.lines[folder]
        for path in present:
            said = [(one.text, one.headings) if (one := lines.get(path)) else None for lines in (old, new)]
            if said[0] != said[1]:
                self._read(inside[path])
        return None

    def _ours(self) -> set[int]:
        expected = self._written.texts
        return {
            file.id
            for file, one in self._contents.items()
            if file.path in expected and expected[file.path] == fingerprint(one.text)
        }

    def _store_all(self, found: Found) -> None:
        link, seqs = self._link, dict[str, int]()

        def write_batch(step: OpenStep, edits: list[Edit]) -> None:
            if not Tombstones(step.tx).ids.isdisjoint(map(_id, edits)):
                raise ConflictError("A memory was forgotten meanwhile.")
            step.apply(edits, may_release=self._form.medium == "database")
            seqs.update(links.seqs(step.tx, map(_id, edits)) if self._form.rewrite else {})

        def finish(step: OpenStep) -> None:
            tx = step.tx
            links.place(
                tx,
                (
                    replace(one, seq=seqs[one.id]) if one.id in seqs and one.id not in found.behind else one
                    for one in found.placed
                ),
            )
            links.unplace(tx, found.unplaced)
            if found.wordings:
                tombstones.add_wordings(tx, found.wordings)
            sources.note_lines(tx, found.lines)
            usage.adopt(tx, found.recalls)
            if found.lost and not self._written.texts:
                whole_at = link.whole_at if link.lost else file_versions.last_id(tx)
                links.change(tx, link.id, lost=link.lost + found.lost, whole_at=whole_at)
            elif link.lost and found.returned >= link.lost:  # the file was caught half written
                links.change(tx, link.id, lost=0, whole_at=None)
            contents = {file.id: one for file, one in self._contents.items() if file.id not in found.withheld}
            file_versions.keep(tx, contents, self._ours())
            stamps = {
                one.id: self._stamps[path]
                for path, one in self._files.items()
                if one.stamp != self._stamps[path]
            }
            for column, values in (
                ("stamp", stamps),
                ("problem", self._problems),
                ("cut", self._cuts),
                ("read_to", self._read_to),
            ):
                links.note(tx, column, values)

        store = self._store if self._written.label else as_agent(self._store, link)
        intent = Intent(self._written.label or f"Sync {link.agent}")
        change_in_batches(
            store, intent, found.edits, write_batch, self._progress, total=len(found.edits), finish=finish
        )


def _id(edit: Edit) -> str:
    return (
        edit.record.id
        if isinstance(edit, Create)
        else edit.id
        if isinstance(edit, JournalEntry)
        else edit.record_id
    )
