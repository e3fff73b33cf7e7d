"""What the store has of a source's changed files, before their new text is looked at."""

import textwrap
from collections import defaultdict
from collections.abc import Collection

from memgui.formats.entries import Entry, shape
from memgui.formats.markdown.regrouping import Known
from memgui.model import REMOVED, UNDONE, Record
from memgui.sources import agreement
from memgui.store import file_versions, links, queries
from memgui.store.database import Store
from memgui.store.links import File, Link, Placement
from memgui.store.sources import REPLACED
from memgui.store.tombstones import Tombstones
from memgui.store.transaction import Transaction


class Baseline:
    def __init__(self, store: Store, link: Link, files: Collection[File], written: dict[str, int]) -> None:
        self.store, self.link = store, link
        self.written = written
        """The states that memgui has just put into these files."""
        self.records: dict[str, Record] = {}
        """A forgotten memory has a placement, and no record."""
        self.seqs: dict[str, int] = {}
        self.by_file: dict[int, list[Placement]] = defaultdict(list)
        ids = {file.path: file.id for file in files}
        with store.read() as tx:
            self.now, self.forgotten, self.total = tx.now, Tombstones(tx), links.count(tx, link.id)
            self.paths = {one.id: one.path for one in links.files_of(tx, link.id).values()}
            self.own_files = set(self.paths)
            placed, imported = links.placed_in(tx, ids.values()), links.unplaced_in(tx, ids.values())
            self.load(tx, [*(one.id for one in placed), *imported])
            self.waiting = {
                one.id
                for one in placed
                if agreement.waiting(tx, one, self.records.get(one.id), self.paths[one.source_id])
            }
        self.placed = placed + [self._taken_over(self.records[key], ids) for key in imported]
        for one in self.placed:
            self.by_file[one.source_id].append(one)

    def load(self, tx: Transaction, ids: Collection[str]) -> None:
        self.records |= queries.by_id(tx, ids)
        self.seqs |= links.seqs(tx, ids)

    def _taken_over(self, record: Record, file_ids: dict[str, int]) -> Placement:
        """What was done to a copy before its file was linked is not written into that file."""
        assert record.source is not None
        path, line, mark = record.source.path, record.source.line, record.source.fingerprint
        present = record.archived_reason not in (UNDONE, REPLACED, REMOVED)
        agreed = agreement.state(record, path, whole=False)
        return Placement(
            record.id, file_ids[path], line, mark, 0, agreed, self.seqs[record.id], present, False
        )

    def wanted(self, placed: Placement) -> Record | None:
        """The memory, if its file should have it."""
        return agreement.wanted(self.records.get(placed.id), self.paths[placed.source_id])

    def shapes(self, placed: Placement) -> set[int]:
        """The texts that would be this memory: the file's last, and its own."""
        record = self.wanted(placed)
        stands = placed.present and placed.id not in self.written
        return ({placed.shape} if stands else set()) | ({shape(record.text)} if record else set())

    def known(self, file: File) -> Known | None:
        own = self.by_file.get(file.id, [])
        records = (self.records[one.id] for one in own if one.id in self.records)
        return agreement.known((mark for one in own for mark in self.shapes(one)), records) if own else None

    def shown(self, entry: Entry) -> str | None:
        """An entry's text without the lines and secrets that were forgotten. None if nothing is left."""
        text: str = entry.values["text"]
        if not (self.forgotten and self.forgotten.cover(text)):
            return self.forgotten.without_secrets(text)
        if entry.form == "whole":  # its title and index line say what its text did
            return None
        rest = textwrap.dedent(file_versions.without_forgotten(text, self.forgotten)).strip()
        return rest if rest and not self.forgotten.cover(rest) else None

    def tombstones_of(self, placed: Placement) -> Tombstones:
        with self.store.read() as tx:
            return Tombstones(tx, [placed.id])
