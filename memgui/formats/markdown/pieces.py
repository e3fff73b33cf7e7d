"""Splits a document into the smallest pieces that make sense alone."""

import re
from collections.abc import Iterator, Set
from itertools import pairwise
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from memgui.formats.entries import Form
from memgui.formats.markdown import structure
from memgui.formats.markdown.document import Document, Section, without_marker
from memgui.formats.markdown.grouping import groups_of, has_words, text_of
from memgui.formats.markdown.outline import Block
from memgui.formats.markdown.places import Role
from memgui.formats.markdown.regrouping import Known, Regrouping

STRUCTURE = "structure"
"""The key in the first piece's metadata that lists the file's imports, tags and unused headings."""
_NO_CONTENT = {"hr", *structure.COMMENT_KINDS}
_CHECKBOX = re.compile(r"\[[ xX]\] ")
_KINDS_BY_HEADING = {"preference": "preference", "decision": "decision", "procedure": "procedure"}
_HEADING_STATEMENT_WORDS = 4


class Piece(Struct, frozen=True):
    text: str
    line: int
    headings: tuple[str, ...]
    kind: str = "fact"
    title: str | None = None
    metadata: dict[str, Any] = {}
    end: int = 0
    form: Form = "block"
    status: structure.StatusMarker | None = None


def split(
    parsed: Document, role: Role, without_lines: Set[int] = frozenset(), known: Known | None = None
) -> list[Piece]:
    """A file's pieces, less the items and rows at `without_lines`, which belong to other files."""
    if any(line.strip() == "§" for line in parsed.lines) and not any(
        section.headings for section in parsed.sections
    ):
        return list(between_separators(parsed))
    grouped = _grouped(parsed, role, without_lines)
    found: list[Piece] = []
    if known:
        earlier = Regrouping(
            parsed, [group for _, groups in grouped for group in groups], known, without_lines
        )
        if earlier.may_have_plain_runs:
            plain, taken = parsed.as_plain(), list[range]()
            for section, run in earlier.plain_runs(
                plain, [_opened(each, without_lines) for each in plain.sections]
            ):
                found += _pieces(plain, section, run, without_lines)
                taken.append(range(run[0].end if run[0].kind == "heading" else run[0].start, run[-1].end))
            if taken:
                parsed = parsed.around(taken)
                grouped = _grouped(parsed, role, without_lines)
        grouped = [(section, earlier.as_before(parsed, groups)) for section, groups in grouped]
    empty: list[str] = []
    for (section, groups), following in zip(grouped, [*parsed.sections[1:], None], strict=True):
        for group in groups:
            found += _pieces(parsed, section, group, without_lines)
        has_subsections = following and following.headings[:-1] == section.headings
        has_content = any(block.kind not in _NO_CONTENT for block in section.blocks)
        if section.heading and section.headings and not has_content and not has_subsections:
            heading, line, end = section.headings[-1], section.heading.start + 1, section.heading.end
            if known and heading in known.headings:
                continue
            if has_words(heading, _HEADING_STATEMENT_WORDS):
                found.append(Piece(heading, line, section.headings[:-1], end=end, form="heading"))
            else:
                empty.append(section.headings[-1])
    found.sort(key=lambda piece: piece.line)
    if found and (rest := _rest(parsed, found, empty)):
        found[0] = replace(found[0], metadata=rest)
    return found


def split_index(parsed: Document, role: Role, index_lines: Set[int], known: Known | None) -> list[Piece]:
    """The pieces of a `MEMORY.md`. A table's header is none if the rows are index lines, or have all gone."""
    blocks = [block for block in parsed.outline.blocks if block.kind in ("table", "paragraph")]
    rows = {line for block in blocks for line in range(block.start, block.end) if line in index_lines}
    if known and rows:  # release 0.1.0 made a memory of them, which stands until it is split
        found = split(parsed, role, index_lines - rows, known)
        if any(
            known.has(piece.text) and not rows.isdisjoint(range(piece.line - 1, piece.end)) for piece in found
        ):
            return found
    tables = (block for block in blocks if block.kind == "table")
    headers = {
        table.start
        for table in tables
        if table.end == table.start + 2 or not rows.isdisjoint(range(table.start, table.end))
    }
    return split(parsed, role, index_lines | headers, known)


def _grouped(parsed: Document, role: Role, index_lines: Set[int]) -> list[tuple[Section, list[list[Block]]]]:
    return [(section, groups_of(parsed, _opened(section, index_lines), role)) for section in parsed.sections]


def _rest(parsed: Document, found: list[Piece], empty_sections: list[str]) -> dict[str, list[str]]:
    """What is no memory on its own. Nothing in a file is dropped."""
    kinds = parsed.outline.structure
    comments = [block for block in parsed.outline.blocks if block.kind in structure.COMMENT_KINDS]
    commented = {number for block in comments for number in range(block.start, block.end)}
    shown = {*empty_sections, *(text for piece in found for text in (piece.text, *piece.headings))}
    headings = [section.heading.title for section in parsed.sections if section.heading]
    rest = {
        "empty_sections": empty_sections,
        "html_comments": [parsed.text(block.start, block.end) for block in comments],
        STRUCTURE: [parsed.lines[number].strip() for number in kinds if number not in commented]
        + [heading for heading in headings if heading and heading not in shown],
    }
    return {key: value for key, value in rest.items() if value}


def _opened(section: Section, index_lines: Set[int]) -> Section:
    """An index line owns neither its children nor its parent, so they become items beside it."""
    if not index_lines:
        return section

    def apart(item: Block) -> list[Block]:
        if item.inner and any(line in index_lines for line in range(item.start, item.end)):
            return [item.head(), *(part for child in item.inner for part in apart(child))]
        return [item]

    def opened(block: Block) -> Block:
        if block.kind in ("table", "paragraph") and not index_lines.isdisjoint(range(block.start, block.end)):
            return replace(block, items=block.rows())
        return replace(block, items=tuple(part for item in block.items for part in apart(item)))

    return replace(section, blocks=list(map(opened, section.blocks)))


def between_separators(parsed: Document) -> Iterator[Piece]:
    """The pieces of a file that has a "§" line between its entries, as Hermes Agent's do."""
    edges = [
        -1,
        *(number for number, line in enumerate(parsed.lines) if line.strip() == "§"),
        len(parsed.lines),
    ]
    for before, after in pairwise(edges):
        if text := parsed.text(before + 1, after):
            yield Piece(text, before + 2, (), end=after, form="separated")


def _pieces(
    parsed: Document, section: Section, group: list[Block], without_lines: Set[int]
) -> Iterator[Piece]:
    first, headings = group[0], section.headings
    parts = [part for block in group for part in block.items or [block]]
    own = [part for part in parts if part.start not in without_lines]
    form: Form = "item" if first.kind == "item" else "block"
    if len(own) < len(parts):
        text = "\n".join(filter(None, (parsed.own_text(part.start, part.end) for part in own)))
        between = own and any(own[0].start < line < own[-1].end for line in without_lines)
        form = "interleaved" if between else "block"
    else:
        text = text_of(parsed, group)
    if not text:
        return
    start, end = own[0].start, own[-1].end
    if start in parsed.outline.structure:  # an item that begins with an import
        start, form = parsed.own_lines(start, end)[0], "block" if form == "item" else form
    # What begins with a list, code or a table has no first sentence to be known by.
    title = headings[-1] if headings and first.kind not in ("item", "paragraph") else None
    status = next((structure.status_in(parsed.lines[number]) for number in parsed.status_lines(start)), None)
    yield Piece(text, start + 1, headings, _kind(text, group, headings), title, {}, end, form, status)


def _kind(text: str, group: list[Block], headings: tuple[str, ...]) -> str:
    if _CHECKBOX.match(without_marker(text)):
        return "progress"
    heading = headings[-1].lower() if headings else ""
    if named := next((kind for word, kind in _KINDS_BY_HEADING.items() if word in heading), None):
        return named
    return "procedure" if any(block.kind == "ordered_list" for block in group) else "fact"
