"""Finds the memory that each entry of a changed file is, from the surest evidence to the least."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from memgui.errors import InvalidInputError
from memgui.formats import matching
from memgui.formats.entries import Entry, shape
from memgui.formats.text import garbled
from memgui.model import REMOVED, Record, Source
from memgui.sources.sync import divergence, reading
from memgui.sources.sync.baseline import Baseline
from memgui.sources.sync.reading import Parser
from memgui.store.query import queries
from memgui.store.sources import file_versions, linked
from memgui.store.sources.linked import File, Placement
from memgui.util import times

_PASTED_WITHIN = times.DAY


class Seen(NamedTuple):
    """An entry, where it stands."""

    file: File
    entry: Entry
    shape: int

    @classmethod
    def of(cls, file: File, entry: Entry) -> "Seen":
        return cls(file, entry, shape(entry.values["text"]))


class Pairing:
    def __init__(self, before: Baseline, parser: Parser, seen: list[Seen]) -> None:
        self._before, self._parser, self._store = before, parser, before.store
        self._records = before.records
        self.pairs: dict[str, tuple[Placement, Seen]] = {}
        self.left = {placed.id: placed for placed in before.placed}
        """The memories that have no entry."""
        self.new = dict(enumerate(seen))
        """The entries that have no memory."""
        self.displaced: list[tuple[Placement, str]] = []
        """Fresh copies, each with the id of the original that takes its place."""
        in_use = [placed for placed in before.placed if placed.present or before.wanted(placed)]
        self._exactly(
            [placed for placed in in_use if placed.id not in before.written],
            lambda placed: [(placed.source_id, placed.fingerprint)],
            lambda seen: (seen.file.id, seen.entry.fingerprint),
        )
        self._exactly(
            in_use,
            lambda placed: [(placed.source_id, mark) for mark in before.shapes(placed)],
            lambda seen: (seen.file.id, seen.shape),
        )
        self._exactly(in_use, before.shapes)
        if self.new:
            self._exactly(self._once_there(), self._old_shapes)
            self._around_forgotten()
        if self.new and not before.written:
            self._from_other_sources()
        self._by_likeness()
        if not before.written:
            self._across_files()
            self._pasted_earlier()

    def _pair(self, record_id: str, number: int) -> None:
        self.pairs[record_id] = self.left.pop(record_id), self.new.pop(number)

    def _standing(self, among: Iterable[Placement]) -> list[Placement]:
        """Those that their file had until now, and that are still without an entry."""
        return [
            placed
            for placed in among
            if placed.id in self.left and placed.present and placed.id in self._records
        ]

    def _exactly(
        self,
        candidates: list[Placement],
        keys: Callable[[Placement], Iterable[object]],
        key: Callable[[Seen], object] = lambda seen: seen.shape,
    ) -> None:
        """Pair entries and memories that have the same key."""
        placed, numbers = defaultdict(list), defaultdict(list)
        for candidate in candidates if self.new else ():
            for own in keys(candidate) if candidate.id in self.left else ():
                placed[own].append(candidate)
        for number, seen in self.new.items():
            numbers[key(seen)].append(number)
        for own, same in numbers.items():
            # Of several with one text, those stay that the user has left as they were.
            fitting = sorted(
                (candidate for candidate in placed[own] if candidate.id in self.left), key=self._touched
            )
            for candidate, number in zip(
                sorted(fitting[: len(same)], key=lambda candidate: candidate.line), same, strict=False
            ):
                self._pair(candidate.id, number)

    def _touched(self, placed: Placement) -> tuple[bool, bool, bool]:
        return self._before.wanted(placed) is None, placed.id in self._before.waiting, not placed.present

    def _old_shapes(self, placed: Placement) -> list[int]:
        return [placed.shape or shape(self._records[placed.id].text)]

    def _once_there(self) -> list[Placement]:
        read = {placed.id for placed in self._before.placed}
        with self._store.read() as tx:
            found = linked.absent(tx, self._before.link.id, (seen.shape for seen in self.new.values()))
            others = {placed.id: placed for placed in found if placed.id not in read}
            self._before.load(tx, others)
        self.left |= others
        return [
            placed
            for placed in self.left.values()
            if placed.id in self._records and not (placed.present and placed.shape)
        ]

    def _around_forgotten(self) -> None:
        """A forgotten memory that its agent has added to has yet to leave the file."""
        lost = [placed for placed in self.left.values() if placed.present and placed.id not in self._records]
        forgotten = self._before.forgotten
        if lost:  # release 0.1.0 may have known it garbled
            self._exactly(lost, self._before.shapes, lambda seen: shape(garbled(seen.entry.values["text"])))
        for placed in (placed for placed in lost if placed.id in self.left):
            fitting = [
                (seen.file.id != placed.source_id, abs(seen.entry.line - placed.line), number)
                for number, seen in self.new.items()
                if seen.file.id in forgotten and forgotten[seen.file.id].has_grown_into(placed.id, seen.entry)
            ]
            if fitting:
                self._pair(placed.id, min(fitting)[-1])

    def _from_other_sources(self) -> None:
        """Pair what has come from another source of the project, whichever of the two is read first."""
        before = self._before
        with self._store.read() as tx:
            others = linked.of_same_project(tx, before.link)
            found = linked.with_shapes(tx, others, (seen.shape for seen in self.new.values()))
            before.load(tx, [placed.id for placed, _ in found])
            free = [
                (placed, file)
                for placed, file in found
                if (record := self._records.get(placed.id))
                and record.archived_reason == (None if placed.present else REMOVED)
                and not (
                    record.legal_hold or placed.differs or divergence.waiting(tx, placed, record, file.path)
                )
            ]
        dropped = {file: self._dropped(file) for file in {file for placed, file in free if placed.present}}
        moved = [placed for placed, file in free if not placed.present or placed.shape in dropped[file]]
        before.paths |= {file.id: file.path for _, file in free}
        self.left |= {placed.id: placed for placed in moved}
        self._exactly(moved, self._old_shapes)
        for placed in moved:  # the rest are for their own source's sync
            self.left.pop(placed.id, None)

    def _dropped(self, file: File) -> set[int]:
        """The texts that another source's file has lost since it was last read."""
        if reading.stamp(file.path) == file.stamp:
            return set()
        with self._store.read() as tx:
            shapes = {placed.shape for placed in linked.placed_in(tx, [file.id])}
        try:
            text = reading.content(Path(file.path)).text
            entries = self._parser.entries(Path(file.path), text, divergence.known(shapes, ()))
        except (InvalidInputError, OSError, UnicodeError):
            return set()
        # Offline loses nothing.
        return set() if text is None else shapes - {shape(entry.values["text"]) for entry in entries}

    def _by_likeness(self) -> None:
        by_file: dict[File, list[int]] = defaultdict(list)
        for number, seen in self.new.items():
            by_file[seen.file].append(number)
        for file, numbers in by_file.items():
            left = self._standing(self._before.by_file.get(file.id, []))
            entries = [self.new[number].entry for number in numbers]
            same_file = left or self._removed_topic(file)
            if len(same_file) == len(entries) == 1 and entries[0].form == "whole":
                self._pair(same_file[0].id, numbers[0])
            elif left:
                entries = [self._as_shown(file, entry) for entry in entries]
                for at, record in matching.pair(entries, self._as_in_file(file, left), alone=False).items():
                    self._pair(record.id, numbers[at])

    def _removed_topic(self, file: File) -> list[Placement]:
        """The memory that a file was before it went missing, as it does while some editors save."""
        topics = (
            placed
            for placed in self._before.by_file.get(file.id, [])
            if placed.whole and placed.id in self.left
        )
        removed = (placed for placed in topics if placed.id in self._records)
        return [placed for placed in removed if self._records[placed.id].archived_reason == REMOVED]

    def _as_shown(self, file: File, entry: Entry) -> Entry:
        return replace(
            entry, values=entry.values | {"text": self._before.shown(file, entry) or entry.values["text"]}
        )

    def _as_in_file(self, file: File, left: list[Placement]) -> list[Record]:
        said: dict[int, str] = {}
        if any(placed.shape != shape(self._records[placed.id].text) for placed in left):
            with self._store.read() as tx:
                last = file_versions.latest(tx, [file.id]).get(file.id)
            text = last.content.text if last else None
            entries = self._parser.entries(Path(file.path), text, self._before.known(file))
            said = {shape(entry.values["text"]): entry.values["text"] for entry in entries}
        return [
            replace(
                record, text=said.get(placed.shape, record.text), source=Source(file.path, placed.line, 0)
            )
            for placed, record in ((placed, self._records[placed.id]) for placed in left)
        ]

    def _across_files(self) -> None:
        """Pair what was edited and moved at once, as a topic file that also got a new name."""
        for whole in (True, False):
            numbers = [number for number, seen in self.new.items() if (seen.entry.form == "whole") == whole]
            left = [
                self._records[placed.id]
                for placed in self._standing(self.left.values())
                if placed.whole == whole
            ]
            paired = matching.pair_across_files([self.new[number].entry for number in numbers], left)
            for at, record in paired.items():
                if self.left[record.id].source_id != self.new[numbers[at]].file.id:
                    self._pair(record.id, numbers[at])

    def _pasted_earlier(self) -> None:
        """A move in two steps: a sync has seen the copy, and now the original is gone."""
        before = self._before
        leaving = {
            (placed.shape, placed.whole): placed
            for placed in self._standing(self.left.values())
            if before.wanted(placed)
            and not (placed.differs or placed.id in before.waiting or self._records[placed.id].legal_hold)
        }
        if not leaving:
            return
        with self._store.read() as tx:
            near = [before.link.id, *linked.of_same_project(tx, before.link)]
            found = linked.with_shapes(tx, near, (mark for mark, _ in leaving))
            copies = queries.by_id(tx, (placed.id for placed, _ in found))
            before.load(tx, copies.keys() - self._records.keys())
        for placed, file in found:
            original, copy = leaving.get((placed.shape, placed.whole)), copies.get(placed.id)
            if original and copy and placed.present and placed.id not in self.left:
                seen = self.pairs[copy.id][1] if copy.id in self.pairs else _as_seen(copy, placed, file)
                if seen.shape == original.shape and self._is_fresh_copy(copy, self._records[original.id]):
                    self.pairs.pop(copy.id, None)
                    self.pairs[original.id] = self.left.pop(original.id), seen
                    self.displaced.append((placed, original.id))
                    del leaving[placed.shape, placed.whole]

    def _is_fresh_copy(self, copy: Record, original: Record) -> bool:
        """One that has stood for longer, or that anyone has touched, is there on purpose."""
        since = max(original.created_at, self._before.now - _PASTED_WITHIN)
        touched = copy.revision > 1 or copy.legal_hold or copy.archived_reason
        return copy.created_at > since and not (copy.date_estimated or touched)


def _as_seen(record: Record, placed: Placement, file: File) -> Seen:
    """The entry of an untouched memory in a file that has not changed."""
    values = {name: getattr(record, name) for name in ("text", "title", "topic", "tags", "metadata")}
    return Seen.of(
        file, Entry(values, placed.line, placed.fingerprint, form="whole" if placed.whole else "block")
    )
