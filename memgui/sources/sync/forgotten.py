"""What a Markdown file or a `memory.jsonl` still says of the memories that were forgotten from it."""

import textwrap
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence, Set
from contextlib import suppress
from itertools import accumulate
from pathlib import Path

from memgui.errors import InvalidInputError
from memgui.formats.agents import FORMATS
from memgui.formats.entries import Entry, shape
from memgui.formats.markdown import index
from memgui.formats.markdown.document import Document
from memgui.formats.text import garbled, plain
from memgui.memories.landmarks import Landmarks
from memgui.model import TOPIC_SEPARATOR
from memgui.sources.sync import reading
from memgui.store.erase import erasure, tombstones
from memgui.store.erase.tombstones import Place, Row, Said
from memgui.store.sources import file_versions, line_runs
from memgui.store.sources.file_versions import Content
from memgui.store.sources.line_runs import TextFinder
from memgui.store.sources.linked import File, LinkedSource
from memgui.store.transaction import Transaction

_SHORT_WORDS = 3
"""So few words in the middle of another memory are that memory's own."""
_JOINED_AT_MOST = 40


class ForgottenInFile:
    """The forgotten texts in one file, and what they leave of its entries.

    `waiting` are the forgotten memories that it has yet to lose, and `known` the shapes of the others.
    """

    def __init__(
        self,
        tx: Transaction,
        path: Path,
        text: str,
        entries: Sequence[Entry],
        place: Place,
        waiting: Iterable[str] = (),
        known: Set[int] = frozenset(),
    ) -> None:
        self._waiting = set(waiting)
        self._by_id: dict[str, set[str]] = defaultdict(set)
        rows = {*tombstones.from_file(tx, text, place), *tombstones.of(tx, self._waiting)}
        self._place = place._replace(headings=_headings(text)) if rows and entries else place
        row_of, self._rows = {row.id: row for row in rows}, defaultdict[tuple[str, ...], set[Row]](set)
        for memory_id, lines in tombstones.found_in(text, rows):
            self._by_id[memory_id].add(lines)
            self._rows[tuple(line_runs.bare_lines(lines))].add(row_of[memory_id])
        parts = {lines for found in self._by_id.values() for lines in found}

        candidates = {self._said(entry): [entry] for entry in entries}
        if reading.is_index(path):
            listed = (
                part.text for line in plain(text).split("\n") for part in index.parts(line_runs.bare(line))
            )
            candidates = {Said(None, part, place): [] for part in listed} | candidates
        if not line_runs.is_json(text) and (lengths := tombstones.placeless_lengths(tx)):
            for block, pieces in _earlier_blocks(plain(text), entries, known, lengths):
                for spelling in {block, garbled(block)}:
                    candidates.setdefault(Said(None, spelling, Place(frozenset())), []).extend(pieces)
        stopped = {
            said
            for said in tombstones.stopping(tx, candidates)
            if tuple(line_runs.bare_lines(said.text)) in self._rows or not _is_kept(tx, said, path)
        }
        self._whole = {self._said(entry) for said in stopped for entry in candidates[said]}
        self.texts = parts | {said.text for said in stopped | self._whole}
        """All that is to stay out of the file's versions."""

        # A memory that the person has kept has a right to its lines.
        kept = file_versions.kept_texts(tx, str(path)) if parts else ()
        holding = list(filter(TextFinder(parts).is_in, kept))
        self._parts = TextFinder(part for part in parts if not any(map(TextFinder([part]).is_in, holding)))

    def _said(self, entry: Entry) -> Said:
        place = self._place.under(entry.values.get("topic"), as_subject=tombstones.has_subject(entry.values))
        return Said(None, entry.values["text"], place)

    def shown(self, entry: Entry) -> str | None:
        """An entry's text without what was forgotten. None if nothing is left."""
        text: str = entry.values["text"]
        if self._said(entry) in self._whole:
            return None
        lines = text.split("\n") if self._parts else []
        runs = [(run, rows) for run in _runs(self._parts, lines) if (rows := self._hiding(entry, lines, run))]
        if not (hidden := {position for run, _ in runs for position in run}):
            return text
        rest = "\n".join(line for position, line in enumerate(lines) if position not in hidden)
        is_waiting = any(row.id in self._waiting for _, rows in runs for row in rows)
        if entry.form == "whole" and (is_waiting or 2 * len(rest) <= len(text)):
            return None  # its title and index line say what the forgotten text did
        return textwrap.dedent(rest).strip() or None

    def _hiding(self, entry: Entry, lines: list[str], run: list[int]) -> list[Row]:
        """The tombstones that hold for these lines of an entry."""
        said = self._said(entry)._replace(text="\n".join(lines[position] for position in run))
        return [
            row
            for row in self._rows[tuple(line_runs.bare_lines(said.text))]
            if row.id in self._waiting
            or not tombstones.is_about_another(row, said, is_inside_a_memory=run[0] > 0)
        ]

    def is_inside(self, memory_id: str, entry: Entry) -> bool:
        return any(self._own_runs(memory_id, entry))

    def has_grown_into(self, memory_id: str, entry: Entry) -> bool:
        """Whether an entry is the forgotten memory with more lines, and not another with it underneath."""
        return any(entry.form == "whole" or run[0] == 0 for run in self._own_runs(memory_id, entry))

    def _own_runs(self, memory_id: str, entry: Entry) -> Iterator[list[int]]:
        if memory_id not in self._by_id:
            return iter(())
        own = TextFinder(filter(self._parts.is_all_of, self._by_id[memory_id]))
        return _runs(own, entry.values["text"].split("\n"))


def _headings(text: str) -> frozenset[str]:
    sections = () if line_runs.is_json(text) else Document(plain(text)).sections
    return frozenset(TOPIC_SEPARATOR.join(section.headings) for section in sections)


def _is_kept(tx: Transaction, said: Said, path: Path) -> bool:
    """Whether the person has kept a memory with this text: of this file, or in use in its project."""
    lines, landmarks = line_runs.bare_lines(said.text), Landmarks()
    return any(
        record.source.path == str(path)
        or (not record.archived_reason and landmarks.around(Path(record.source.path)) & said.place.landmarks)
        for record in erasure.records_holding(tx, lines[0] if lines else said.text, thorough=False)
        if record.source and line_runs.bare_lines(record.text) == lines
    )


def keep_unread(tx: Transaction, link: LinkedSource, file: File, content: Content) -> None:
    """Keep a version of a file that no sync will read, without what it says of forgotten memories."""
    path, text, entries = Path(file.path), content.text or "", []
    with suppress(InvalidInputError):
        entries = reading.Parser(FORMATS[link.format]).entries(path, text, None)
    found = ForgottenInFile(tx, path, text, entries, Landmarks().place_of(path))
    file_versions.keep(tx, {file.id: content}, set(), {file.id: found.texts})


def _runs(finder: TextFinder, lines: list[str]) -> Iterator[list[int]]:
    """The forgotten texts among an entry's lines. A line of code, or a few words further down, is none."""
    said = list(map(line_runs.bare, lines))
    fences = [0, *accumulate(line.startswith(("```", "~~~")) for line in said)]
    for run in finder.runs(said):
        words = sum(line_runs.count_words(said[position]) for position in run)
        if run[0] == 0 or (words > _SHORT_WORDS and fences[run[0]] % 2 == 0):
            yield run


def _earlier_blocks(
    text: str, entries: Sequence[Entry], known: Set[int], lengths: Set[int]
) -> Iterator[tuple[str, list[Entry]]]:
    """What release 0.1.0 may have taken for one memory: neighbouring new entries, and the lines between."""
    lines, starting = text.split("\n"), {entry.line - 1: entry for entry in entries}
    units: list[tuple[list[str], Entry | None]] = []
    position = 0
    while position < len(lines):
        entry = starting.get(position)
        end = max(position + 1, entry.end if entry else 0)
        if filled := [line for line in lines[position:end] if line.strip()]:
            units.append((filled, entry))
        position = end
    is_known = [bool(entry and shape(entry.values["text"]) in known) for _, entry in units]
    for start in range(len(units)):
        block, pieces = list[str](), list[Entry]()
        for position, (filled, entry) in enumerate(units[start : start + _JOINED_AT_MOST], start):
            if is_known[position] or (block and not entry and filled[0].startswith("#")):
                break
            block, pieces = block + filled, [*pieces, entry] if entry else pieces
            if len(block) in lengths:
                joined = "\n".join(block)
                yield from ((spelling, pieces) for spelling in {joined, line_runs.MARKER.sub("", joined)})
