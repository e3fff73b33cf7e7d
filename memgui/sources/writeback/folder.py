"""The files of one folder of a source, and what the store has of them. Each is fetched once."""

from collections import defaultdict
from functools import cache
from pathlib import Path

from memgui.errors import ConflictError
from memgui.formats.agents import FORMATS
from memgui.formats.entries import Entry, shape
from memgui.formats.markdown import conflicts
from memgui.model import Record
from memgui.sources.sync import divergence, reading
from memgui.store.database import Store
from memgui.store.query import queries
from memgui.store.sources import file_versions, linked
from memgui.store.sources.file_versions import Content, FileVersion
from memgui.store.sources.linked import LinkedSource, Placement

ByShape = defaultdict[int, list[Entry]]


class Folder:
    def __init__(self, store: Store, link: LinkedSource, path: Path, *, on_disk: bool = True) -> None:
        """Unless `on_disk`, a file is taken to be as its last stored version."""
        self._store, self._on_disk = store, on_disk
        self.path, self.form = path, FORMATS[link.format]
        with store.read() as tx:
            every = {Path(name): file for name, file in linked.files_of(tx, link.id).items()}
        self._ids = {file: linked_file.id for file, linked_file in every.items() if file.parent == path}
        self.present = {file for file in self._ids if every[file].stamp}
        self.index = next(filter(reading.is_index, self.present), None) if self.form.has_index else None
        self.versions, self.content = cache(self._versions), cache(self._content)
        self.placed, self.records = cache(self._placed), cache(self._records)
        self.parser, self.entries = cache(self._parser), cache(self._entries)
        self.by_shape, self.once_by_shape = cache(self._by_shape), cache(self._once_by_shape)

    def _versions(self, path: Path) -> list[FileVersion]:
        with self._store.read() as tx:
            return file_versions.of(tx, [self._ids[path]])

    def _content(self, path: Path) -> Content:
        """Raises for a file with an unresolved merge conflict, so that nothing is written to it."""
        if self._on_disk:
            content = reading.content(path)
        else:
            content = next((version.content for version in self.versions(path)), Content(None))
        if line := conflicts.first_line(content.text or "", path):
            raise ConflictError(f"{path.name} has a merge conflict at line {line}; resolve that first")
        return content

    def _placed(self, path: Path) -> list[Placement]:
        with self._store.read() as tx:
            return linked.placed_in(tx, [self._ids[path]])

    def _records(self, path: Path) -> dict[str, Record]:
        ids = [placed.id for placed in self.placed(path)]
        with self._store.read() as tx:
            return queries.by_id(tx, ids)

    def _parser(self) -> reading.Parser:
        parser = reading.Parser(self.form)
        if self.index:
            parser.assume_index(self.path, self.content(self.index).text, self.present)
        return parser

    def _entries(self, path: Path) -> list[Entry]:
        shapes = (placed.shape for placed in self.placed(path) if placed.present)
        known = divergence.known(shapes, self.records(path).values())
        return self.parser().entries(path, self.content(path).text, known)

    def _by_shape(self, path: Path) -> ByShape:
        return _grouped(self.entries(path))

    def _once_by_shape(self, path: Path, version: FileVersion) -> ByShape:
        known = divergence.known((placed.shape for placed in self.placed(path)), ())
        return _grouped(self.parser().entries(path, version.content.text, known))


def _grouped(entries: list[Entry]) -> ByShape:
    found = defaultdict(list)
    for entry in entries:
        found[shape(entry.values["text"])].append(entry)
    return found
