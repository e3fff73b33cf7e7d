"""Keeps the bounds of a file's memories, whatever has changed around them."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Set
from itertools import pairwise

from msgspec import Struct

from memgui.formats.entries import growing_shapes, shape, spelled
from memgui.formats.markdown.document import TAKEN, Document, Section
from memgui.formats.markdown.grouping import adopted, text_of
from memgui.formats.markdown.outline import Block

# How many blocks are tried as one memory: all in a short section, and this many in a long one.
_JOINED_AT_LEAST, _TRIES_IN_A_SECTION = 40, 20_000


class Known(Struct, frozen=True):
    """The shapes of the memories that a file had, and the headings that they stood under."""

    shapes: Set[int]
    headings: Set[str]
    is_listed: bool = False
    """The file was one memory, with an index line."""

    def has(self, text: str) -> bool:
        return shape(text) in self.shapes


class _Run(Struct, frozen=True):
    blocks: list[Block]
    groups: set[int]
    is_known: bool


class Regrouping:
    """Finds the known memories that a file's own groups do not give."""

    def __init__(self, parsed: Document, groups: list[list[Block]], known: Known, index_lines: Set[int]):
        self._parsed, self._known, self._index_lines = parsed, known, index_lines
        self._shapes = {_lines(group): shape(text_of(parsed, group)) for group in groups}
        self._counts = Counter(self._shapes.values())
        self._missing = known.shapes - self._counts.keys()

    @property
    def may_have_plain_runs(self) -> bool:
        parsed = self._parsed
        has_markup = (
            parsed.outline.structure
            or parsed.outline.enclosed
            or any(block.kind == "html_block" for block in parsed.outline.blocks)
        )
        return bool(self._missing and (has_markup or parsed.lines != parsed.as_plain().lines))

    def plain_runs(self, plain: Document, sections: list[Section]) -> Iterator[tuple[Section, list[Block]]]:
        """The known memories whose bounds only plain CommonMark gives, as where one has a tag in its text."""
        parsed = self._parsed
        own_parts = {_lines([part]) for section in parsed.sections for part in _parts(_with_heading(section))}
        plain_parts = {_lines([part]) for section in sections for part in _parts(_with_heading(section))}
        differing = {line for span in own_parts ^ plain_parts for line in span if plain.lines[line].strip()}
        differing.update(parsed.outline.structure)
        group_at = {line: span for span in self._shapes for line in parsed.own_lines(span.start, span.stop)}
        settled = {line for line, span in group_at.items() if self._stands(span)}
        section_at = {block.start: section for section in parsed.sections for block in _parts(section.blocks)}
        for section in sections:
            parts, start = _Parts(plain, _with_heading(section), self._index_lines), 0
            while start < len(parts.all):
                run = [] if parts.all[start].start in settled else parts.longest(start, self._known.shapes)
                lines = _lines(run) if run else range(0)
                touched = list(dict.fromkeys(group_at[line] for line in lines if line in group_at))
                if touched and self._stands(touched[0], shape(text_of(plain, run))):
                    run = []
                elif not differing.isdisjoint(lines):
                    yield section, run
                elif not all(map(differing.isdisjoint, touched)):
                    yield section_at.get(lines.start, section), run
                start += len(run) or 1

    def as_before(self, parsed: Document, groups: list[list[Block]]) -> list[list[Block]]:
        """Regroup a section so that the memories which it had before keep their bounds."""
        shapes = [self._shape(parsed, group) for group in groups]
        if self._known.shapes >= set(shapes):
            return groups
        runs: dict[int, list[_Run]] = defaultdict(list)
        for run in self._runs(parsed, groups, shapes):
            for number in run.groups:
                runs[number].append(run)
        regrouped: list[list[Block]] = []
        for number, group in enumerate(groups):
            own = runs[number]
            if _stays_whole(parsed, group, own):
                regrouped.append(group)
            else:
                regrouped += [run.blocks for run in own if min(run.groups) == number]
        return [
            group
            for group in regrouped
            if group[-1].kind != "heading" or self._known.has(text_of(parsed, group))
        ]

    def _shape(self, parsed: Document, group: list[Block]) -> int:
        return self._shapes[_lines(group)] if parsed is self._parsed else shape(text_of(parsed, group))

    def _stands(self, group: range, rival: int | None = None) -> bool:
        """Whether a group is a known memory that no longer run may take in, or none of the shape `rival`."""
        own = self._shapes[group]
        return own in self._known.shapes and (
            self._counts[own] == 1 or (rival is not None and rival not in self._missing)
        )

    def _runs(self, parsed: Document, groups: list[list[Block]], shapes: list[int]) -> Iterator[_Run]:
        parts = _Parts(parsed, [block for group in groups for block in group], self._index_lines)
        numbers = [number for number, group in enumerate(groups) for _ in _parts(group)]
        start = 0
        while start < len(numbers):
            part, own, own_shape = parts.all[start], groups[numbers[start]], shapes[numbers[start]]
            if part.start == own[0].start and own_shape in self._known.shapes:
                # Where the file has this text twice, one of them may be the start of a longer memory.
                longer = parts.longest(start, self._missing) if self._counts[own_shape] > 1 else []
                size = max(len(longer), len(_parts(own)))
                run = longer if len(longer) == size else own
            else:
                run = parts.longest(start, self._known.shapes)
                size = len(run) or 1
            yield _Run(run or [part], set(numbers[start : start + size]), bool(run))
            start += size


class _Parts:
    """A section's blocks and list items, any run of which may be one memory."""

    def __init__(self, parsed: Document, blocks: list[Block], index_lines: Set[int]) -> None:
        self._parsed, self._index_lines = parsed, index_lines
        self.all = _parts(blocks)
        self._block_numbers = [number for number, block in enumerate(blocks) for _ in block.items or [block]]
        self._reach = max(_JOINED_AT_LEAST, _TRIES_IN_A_SECTION // max(1, len(self.all)))
        self._added = [self._brought(*neighbours) for neighbours in pairwise(self.all)]

    def _brought(self, previous: Block, part: Block) -> bytes | None:
        """What a part adds to a run. None if no run goes on to it."""
        blocks = self._parsed.outline.blocks
        first = bisect_right(blocks, previous.start, key=lambda block: block.start)
        last = bisect_right(blocks, part.start, key=lambda block: block.start)
        if any(block.kind in ("status", TAKEN) for block in blocks[first:last]):
            return None
        return (
            b"" if part.start in self._index_lines else spelled(self._parsed.own_text(previous.end, part.end))
        )

    def _end(self, start: int) -> int:
        """How far a run from here is tried. A long list counts as one block, except from its middle."""
        numbers = self._block_numbers
        if start == 0:
            return len(numbers)
        if numbers[start - 1] == numbers[min(start + 1, len(numbers) - 1)]:
            return start + self._reach
        return bisect_right(numbers, numbers[start] + self._reach - 1)

    def longest(self, start: int, shapes: Set[int]) -> list[Block]:
        """The most parts from here on that have one of these shapes."""
        first, words = self.all[start], list[bytes]()
        if first.start in self._index_lines:
            return []
        for added in self._added[start : self._end(start) - 1]:
            if added is None:
                break
            words.append(added)
        size, head = 0, first
        # A leading item's marker may be part of the text.
        as_list = [Block("bullet_list", first.start, first.end, (first,))] if first.kind == "item" else []
        for leading in (first, *as_list):
            if text := spelled(text_of(self._parsed, [leading])):
                for length, mark in enumerate(growing_shapes([text, *words]), 1):
                    if mark in shapes and length > size and (length == 1 or words[length - 2]):
                        size, head = length, leading
        return [head, *self.all[start + 1 : start + size]] if size else []


def _stays_whole(parsed: Document, group: list[Block], runs: list[_Run]) -> bool:
    """A group with no known memory inside is new. One with a single one, and more, is that memory, grown."""
    known = [_lines(run.blocks) for run in runs if run.is_known]
    if any(len(run.groups) > 1 for run in runs) or len(known) >= min(2, len(runs)):
        return False
    # A step that was stored apart from its children has not grown by them.
    children = adopted(parsed, group) if known else []
    return not children or any(line in known[0][1:] for line in children)


def _parts(blocks: list[Block]) -> list[Block]:
    return [part for block in blocks for part in block.items or [block]]


def _lines(blocks: list[Block]) -> range:
    return range(blocks[0].start, blocks[-1].end)


def _with_heading(section: Section) -> list[Block]:
    """A heading such as "Never do" is part of the memory under it."""
    return [section.heading, *section.blocks] if section.heading else section.blocks
