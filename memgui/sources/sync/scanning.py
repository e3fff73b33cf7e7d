"""Reads those of a source's files that have changed."""

import os
from collections import defaultdict
from collections.abc import Callable, Set
from functools import partial
from pathlib import Path

from msgspec import Struct

from memgui.errors import InvalidInputError, explain
from memgui.formats import budget, stray_bytes
from memgui.formats.agents import FORMATS
from memgui.formats.agents.base import SourceInput
from memgui.formats.entries import fingerprint
from memgui.formats.markdown import conflicts, places
from memgui.sources import folder_kinds
from memgui.sources.sync import broken_lines, keyed_entries, reading, secret_rows
from memgui.sources.sync.baseline import Baseline
from memgui.sources.sync.reconciling import Reconciler, SyncChanges
from memgui.store.database import Store
from memgui.store.sources import file_versions, linked
from memgui.store.sources.file_versions import Content
from memgui.store.sources.linked import File, LinkedSource
from memgui.util.progress import Progress

_UNREADABLE = (InvalidInputError, OSError, UnicodeError)


class WrittenFiles(Struct, frozen=True):
    """What memgui has just put into files."""

    texts: dict[str, int] = {}
    """The fingerprint of each file's text."""
    states: dict[str, int] = {}
    label: str | None = None
    """Set where the changes to memories that follow from it are the user's own step."""


def reason(error: Exception) -> str:
    if isinstance(error, FileNotFoundError):
        return "it is not there"
    if isinstance(error, OSError):
        return (error.strerror or "it cannot be read").lower()
    return explain(error) if isinstance(error, InvalidInputError) else "it is not valid text"


class Scan:
    def __init__(self, store: Store, link: LinkedSource, progress: Progress, written: WrittenFiles) -> None:
        self._store, self._link, self._progress, self._written = store, link, progress, written
        self._form = FORMATS[link.format]
        with store.read() as tx:
            self.files = linked.files_of(tx, link.id)
        self.first = not any(file.stamp for file in self.files.values())
        self.stamps: dict[str, str | None] = {}
        self.problems: dict[int, str | None] = {}
        self.contents: dict[File, Content] = {}
        self.cuts: dict[int, int | None] = {}
        self.read_to: dict[int, int] = {}
        self._unresolved: dict[int, conflicts.Unresolved] = {}

    def run(self, listed: list[str], again: Set[int], *, in_folder: bool) -> SyncChanges | None:
        """What the changed files now mean, or None if there are none. Those in `again` count as changed."""
        self._claim([path for path in listed if path not in self.files], in_folder=in_folder)
        there, database = set(listed), self._form.medium == "database"
        self.stamps = {
            path: reading.stamp(path, database=database) if path in there else None for path in self.files
        }
        changed = [
            file for path, file in self.files.items() if file.stamp != self.stamps[path] or file.id in again
        ]
        if not changed:
            return None
        return self._texts(changed) if self._form.medium == "text" else self._rows(changed)

    def _claim(self, paths: list[str], *, in_folder: bool) -> None:
        paths = [path for path in paths if not (in_folder and folder_kinds.is_for_visitors(Path(path)))]
        if not paths:
            return
        with self._store.read() as tx:
            taken = set(linked.owners(tx))
        new = {}
        # CLAUDE.md is often a link to AGENTS.md. The real file comes first.
        for is_alias, path in sorted((Path(path).is_symlink(), path) for path in paths):
            real = os.path.realpath(path) if is_alias else path
            if not in_folder or taken.isdisjoint((path, real)):
                taken.add(real)
                new[path] = places.role_of(Path(path)) == "instructions"
        if new:
            with self._store.write() as tx:
                linked.claim(tx, self._link.id, new, read_only=self._form.rewrite is None)
                self.files = linked.files_of(tx, self._link.id)

    def _attempt(self, file: File, read: Callable[[], None]) -> None:
        try:
            read()
            self.problems[file.id] = None
        except _UNREADABLE as error:
            self.problems[file.id] = reason(error)
            if isinstance(error, OSError) or self._form.medium == "database":
                self.stamps[file.path] = file.stamp  # it may pass without the file changing

    def _report(self, done: float) -> None:
        self._progress.report(f"Reading {Path(self._link.path).name}", done)

    def _rows(self, changed: list[File]) -> SyncChanges:
        found, seen = SyncChanges(), set[str]()

        def read(file: File) -> None:
            path = Path(file.path)
            if self._form.medium == "database":
                entries = reading.whole(self._form, path)
            else:
                log = reading.Log(path, file.read_to or 0)
                entries = list(self._form.read(SourceInput(path, lines=log)))
                self.read_to[file.id] = log.position
            keyed_entries.follow(self._store, self._link, file, entries, found, seen)

        for done, file in enumerate(changed):
            self._report(done / len(changed))
            if self.stamps[file.path]:  # Claude Code deletes old transcripts, and the journal keeps them
                self._attempt(file, partial(read, file))
        return found

    def _read(self, file: File) -> None:
        def read() -> None:
            content = reading.content(Path(file.path)) if self.stamps[file.path] else Content(None)
            self._form.check(content.text or "")
            if line := conflicts.first_line(content.text or "", Path(file.path)):
                self._unresolved[file.id] = conflicts.Unresolved(f"{Path(file.path).name}, line {line}")
                with self._store.read() as tx:
                    if file_versions.latest(tx, [file.id]):
                        return  # its memories wait as they are; only a first reading takes both sides
            self.contents[file] = content

        if file not in self.contents:
            self._attempt(file, read)

    def _texts(self, changed: list[File]) -> SyncChanges:
        parser = reading.Parser(self._form, dated=self.first)
        folders: dict[Path, dict[Path, File]] = defaultdict(dict)
        for file in changed:
            self._read(file)
            folders[Path(file.path).parent] = {}
        for path, file in ((Path(file.path), file) for file in self.files.values()):
            if path.parent in folders:
                folders[path.parent][path] = file
        for folder, inside in folders.items():
            self._with_index(parser, folder, inside)
        for file, content in self.contents.items():
            if own := budget.of(self._link.agent, Path(file.path), content.text or ""):
                self.cuts[file.id] = own.cut
        for folder, inside in folders.items():
            cut = next(
                (self.cuts.get(file.id) for path, file in inside.items() if reading.is_index(path)), None
            )
            for path, file in inside.items():
                if not budget.limits(self._link.agent, path):
                    line = parser.lines[folder].get(path)
                    self.cuts[file.id] = 0 if line and cut is not None and line.number >= cut else None
        # If an agent has written since, the files are read like anyone else's.
        states = self._written.states if len(self.ours()) == len(self._written.texts) else {}
        texts = {file: content.text for file, content in self.contents.items()}
        before = Baseline(self._store, self._link, texts, states)
        for file, text in texts.items():
            broken_lines.set_aside(before, parser, file, text or "")
        found = Reconciler(before, texts, parser).run(self._report)
        found.edits = secret_rows.marked(before, found.edits)
        for file, content in self.contents.items():
            found.skipped[file.id] += stray_bytes.notices(content.text or "", content.encoding, file.path)
        found.skipped |= {file_id: [conflict] for file_id, conflict in self._unresolved.items()}
        return found

    def _with_index(self, parser: reading.Parser, folder: Path, inside: dict[Path, File]) -> None:
        """A topic file and its index line are one memory, so a change to one means reading both."""
        listing = next((file for path, file in inside.items() if reading.is_index(path)), None)
        if listing is None:
            return parser.assume_index(folder, None, ())
        self._read(listing)
        with self._store.read() as tx:
            last = file_versions.latest(tx, [listing.id]).get(listing.id)
        before = last.content.text if last else None
        present = [path for path, file in inside.items() if self.stamps[file.path]]
        parser.assume_index(
            folder, self.contents[listing].text if listing in self.contents else before, present
        )
        old, new = reading.index_lines(before, present), parser.lines[folder]
        for path in present:
            said = [(line.text, line.headings) if (line := lines.get(path)) else None for lines in (old, new)]
            if said[0] != said[1]:
                self._read(inside[path])
        return None

    def ours(self) -> set[int]:
        expected = self._written.texts
        return {
            file.id
            for file, content in self.contents.items()
            if file.path in expected and expected[file.path] == fingerprint(content.text)
        }
