"""What the store has of a source's changed files, before their new text is looked at."""

from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

from msgspec.structs import replace

from memgui.formats.agents import FORMATS
from memgui.formats.entries import Entry, shape
from memgui.formats.markdown.document import heading_titles
from memgui.formats.markdown.regrouping import Known
from memgui.formats.text import plain
from memgui.memories.landmarks import Landmarks
from memgui.model import REMOVED, UNDONE, Record
from memgui.sources.sync import divergence
from memgui.sources.sync.forgotten import ForgottenInFile
from memgui.store.database import Store
from memgui.store.erase import erased_secrets, tombstones
from memgui.store.query import queries
from memgui.store.sources import file_versions, linked
from memgui.store.sources.linked import File, LinkedSource, Placement
from memgui.store.sources.source_files import REPLACED
from memgui.store.transaction import Transaction


class Baseline:
    def __init__(
        self, store: Store, link: LinkedSource, files: Collection[File], written: dict[str, int]
    ) -> None:
        self.store, self.link = store, link
        self.written = written
        """The states that memgui has just put into these files."""
        self.records: dict[str, Record] = {}
        """A forgotten memory has a placement, and no record."""
        self.seqs: dict[str, int] = {}
        self.by_file: dict[int, list[Placement]] = defaultdict(list)
        self.forgotten: dict[int, ForgottenInFile] = {}
        self._landmarks = Landmarks()
        ids = {file.path: file.id for file in files}
        with store.read() as tx:
            self.now, self.total = tx.now, linked.count(tx, link.id)
            self._has_forgotten, self.secrets = tombstones.exist(tx), erased_secrets.load(tx)
            self.paths = {file.id: file.path for file in linked.files_of(tx, link.id).values()}
            self.own_files = set(self.paths)
            placed, imported = linked.placed_in(tx, ids.values()), linked.unplaced_in(tx, ids.values())
            self.load(tx, [*(placement.id for placement in placed), *imported])
            self.waiting = {
                placement.id
                for placement in placed
                if divergence.waiting(
                    tx, placement, self.records.get(placement.id), self.paths[placement.source_id]
                )
            }
            followed = (file.id for file in files if file.stamp and not FORMATS[link.format].entity_lines)
            self._headings = {
                file_id: heading_titles(plain(version.content.text or ""))
                for file_id, version in file_versions.latest(tx, followed).items()
            }
        self.placed = placed + [self._taken_over(self.records[key], ids) for key in imported]
        for placement in self.placed:
            self.by_file[placement.source_id].append(placement)

    def load(self, tx: Transaction, ids: Collection[str]) -> None:
        self.records |= queries.by_id(tx, ids)
        self.seqs |= linked.seqs(tx, ids)

    def _taken_over(self, record: Record, file_ids: dict[str, int]) -> Placement:
        """What was done to a copy before its file was linked is not written into that file."""
        assert record.source is not None
        path, line, mark = record.source.path, record.source.line, record.source.fingerprint
        present = record.archived_reason not in (UNDONE, REPLACED, REMOVED)
        agreed = divergence.state(record, path, whole=False)
        return Placement(
            record.id, file_ids[path], line, mark, 0, agreed, self.seqs[record.id], present, False
        )

    def wanted(self, placed: Placement) -> Record | None:
        """The memory, if its file should have it."""
        return divergence.wanted(self.records.get(placed.id), self.paths[placed.source_id])

    def shapes(self, placed: Placement) -> set[int]:
        """The texts that would be this memory: the file's last, and its own."""
        record = self.wanted(placed)
        stands = placed.present and placed.id not in self.written
        return ({placed.shape} if stands else set()) | ({shape(record.text)} if record else set())

    def known(self, file: File) -> Known | None:
        own = self.by_file.get(file.id, [])
        records = (self.records[placement.id] for placement in own if placement.id in self.records)
        known = divergence.known((mark for placed in own for mark in self.shapes(placed)), records)
        # A forgotten memory leaves no topic behind, and its heading is no news all the same.
        bare = {title for title in self._headings.get(file.id, ()) if not known.has(title)}
        return replace(known, headings=known.headings | bare) if own or bare else None

    def look_for_forgotten(self, file: File, text: str, entries: list[Entry]) -> None:
        if not self._has_forgotten:
            return
        own, path = self.by_file.get(file.id, []), Path(file.path)
        waiting = (
            placement.id
            for placement in self.placed
            if placement.present and placement.id not in self.records
        )
        known = {mark for placement in own if placement.id in self.records for mark in self.shapes(placement)}
        with self.store.read() as tx:
            place = self._landmarks.place_of(path)
            self.forgotten[file.id] = ForgottenInFile(tx, path, text, entries, place, waiting, known)

    def shown(self, file: File, entry: Entry) -> str | None:
        """An entry's text without the lines and secrets that were forgotten. None if nothing is left."""
        text = self.forgotten[file.id].shown(entry) if file.id in self.forgotten else entry.values["text"]
        return text and self.secrets.without(text)
