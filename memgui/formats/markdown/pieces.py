"""Splits a document into the smallest pieces that make sense alone."""

import re
from collections.abc import Iterator, Set
from itertools import pairwise
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from memgui.formats.entries import Form
from memgui.formats.markdown.document import Document, Section, without_marker
from memgui.formats.markdown.grouping import groups_of, has_words, text_of
from memgui.formats.markdown.outline import Block
from memgui.formats.markdown.places import Role
from memgui.formats.markdown.regrouping import Known, as_before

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


def split(
    parsed: Document, role: Role, without_lines: Set[int] = frozenset(), known: Known | None = None
) -> list[Piece]:
    """`without_lines` are the list items that belong to other files' memories."""
    if any(line.strip() == "§" for line in parsed.lines) and not any(
        section.headings for section in parsed.sections
    ):
        return list(between_separators(parsed))
    found: list[Piece] = []
    empty: list[str] = []
    comments: list[str] = []
    for section, following in zip(parsed.sections, [*parsed.sections[1:], None], strict=True):
        for group in as_before(parsed, groups_of(parsed, _opened(section, without_lines), role), known):
            if all(parsed.is_comment(one) for one in group) and not (
                known and known.has(text_of(parsed, group))
            ):
                comments.append(text_of(parsed, group))
            else:
                found += _pieces(parsed, section, group, without_lines)
        has_subsections = following and following.headings[:-1] == section.headings
        has_content = any(block.kind != "hr" and not parsed.is_comment(block) for block in section.blocks)
        if section.headings and not has_content and not has_subsections:
            heading, line = section.headings[-1], section.line + 1
            if known and heading in known.headings:
                continue
            if has_words(heading, _HEADING_STATEMENT_WORDS):
                end = line + (not parsed.lines[section.line].lstrip().startswith("#"))  # its underline
                found.append(Piece(heading, line, section.headings[:-1], end=end, form="heading"))
            else:
                empty.append(section.headings[-1])
    # No memory on their own, but nothing in a file is dropped.
    rest = {key: value for key, value in (("empty_sections", empty), ("html_comments", comments)) if value}
    if found and rest:
        found[0] = replace(found[0], metadata=rest)
    return found


def _opened(section: Section, index_lines: Set[int]) -> Section:
    """An index line owns neither its children nor its parent, so they become items beside it."""

    def apart(item: Block) -> list[Block]:
        if item.inner and any(line in index_lines for line in range(item.start, item.end)):
            return [item.head(), *(part for child in item.inner for part in apart(child))]
        return [item]

    blocks = [
        replace(one, items=tuple(part for item in one.items for part in apart(item)))
        for one in section.blocks
    ]
    return replace(section, blocks=blocks)


def between_separators(parsed: Document) -> Iterator[Piece]:
    """Hermes Agent's files: entries with a "§" line between them."""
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
        text = "\n".join(parsed.text(one.start, one.end) for one in own)
        between = own and any(own[0].start < line < own[-1].end for line in without_lines)
        form = "interleaved" if between else "block"
    else:
        text = text_of(parsed, group)
    if text:
        # What begins with a list, code or a table has no first sentence to be known by.
        title = headings[-1] if headings and first.kind not in ("item", "paragraph") else None
        yield Piece(
            text, own[0].start + 1, headings, _kind(text, group, headings), title, end=own[-1].end, form=form
        )


def _kind(text: str, group: list[Block], headings: tuple[str, ...]) -> str:
    if _CHECKBOX.match(without_marker(text)):
        return "progress"
    heading = headings[-1].lower() if headings else ""
    if named := next((kind for word, kind in _KINDS_BY_HEADING.items() if word in heading), None):
        return named
    return "procedure" if any(block.kind == "ordered_list" for block in group) else "fact"
