"""Keeps the bounds of a file's memories, whatever has changed around them."""

from collections import defaultdict
from collections.abc import Iterator, Set
from itertools import pairwise

from msgspec import Struct

from memgui.formats.entries import growing_shapes, shape, spelled
from memgui.formats.markdown.document import Document
from memgui.formats.markdown.grouping import text_of
from memgui.formats.markdown.outline import Block

_JOINED_AT_MOST = 40


class Known(Struct, frozen=True):
    """The shapes of the memories that a file had, and the headings that they stood under."""

    shapes: Set[int]
    headings: Set[str]

    def has(self, text: str) -> bool:
        return shape(text) in self.shapes


def as_before(parsed: Document, groups: list[list[Block]], known: Known | None) -> list[list[Block]]:
    """Regroup a section so that the memories which it had before keep their bounds."""
    if known is None or all(known.has(text_of(parsed, group)) for group in groups):
        return groups
    runs: dict[int, list[_Run]] = defaultdict(list)
    for run in _known_runs(parsed, groups, known):
        for number in run.groups:
            runs[number].append(run)
    regrouped: list[list[Block]] = []
    for number, group in enumerate(groups):
        own = runs[number]
        # A group with one known memory inside, and more, is that memory, grown.
        if all(len(run.groups) == 1 for run in own) and sum(run.is_known for run in own) < min(2, len(own)):
            regrouped.append(group)
        else:
            regrouped += [run.blocks for run in own if min(run.groups) == number]
    return regrouped


class _Run(Struct, frozen=True):
    blocks: list[Block]
    groups: set[int]
    is_known: bool


def _known_runs(parsed: Document, groups: list[list[Block]], known: Known) -> Iterator[_Run]:
    parts = [
        (number, part)
        for number, group in enumerate(groups)
        for block in group
        for part in block.items or [block]
    ]
    added = [spelled(parsed.text(last.end, one.end)) for (_, last), (_, one) in pairwise(parts)]
    start = 0
    while start < len(parts):
        number, part = parts[start]
        own = groups[number]
        if part.start == own[0].start and known.has(text_of(parsed, own)):
            size, run = sum(len(block.items) or 1 for block in own), own
        else:
            blocks = [one for _, one in parts[start : start + _JOINED_AT_MOST]]
            run = _longest(parsed, blocks, added[start : start + len(blocks) - 1], known)
            size = len(run) or 1
        yield _Run(run or [part], {one for one, _ in parts[start : start + size]}, bool(run))
        start += size


def _longest(parsed: Document, blocks: list[Block], added: list[bytes], known: Known) -> list[Block]:
    """The most leading blocks that are one known memory. `added` is what each after the first brings."""
    found: list[Block] = []
    for run in (blocks, _as_list(blocks)):
        for size, mark in enumerate(growing_shapes([spelled(text_of(parsed, run[:1])), *added]), 1):
            if mark in known.shapes and size > len(found):
                found = run[:size]
    return found


def _as_list(run: list[Block]) -> list[Block]:
    """The same blocks, with a leading item's marker as part of the text."""
    first = run[0]
    return [Block("bullet_list", first.start, first.end, (first,)), *run[1:]] if first.kind == "item" else run
