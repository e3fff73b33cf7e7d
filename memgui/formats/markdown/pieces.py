"""Splits a document into the smallest pieces that make sense alone."""

import re
import textwrap
from collections.abc import Iterator, Set
from itertools import pairwise
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from memgui.formats.markdown.document import Block, Document, Section
from memgui.formats.markdown.places import Role
from memgui.words import UNSPACED

_MARKER = re.compile(r"\s*(?:[-*+]|\d+[.)])(?:\s+|$)")
_CHECKBOX = re.compile(r"\[[ xX]\] ")
_WORD = re.compile(rf"`[^`]+`|[{UNSPACED}]{{1,2}}|[^\s{UNSPACED}]*\w[^\s{UNSPACED}]*")
_LEADS_IN = re.compile(r"(?:[:：][*_]*|\A\*\*[^*\n]+\*\*|\b(?:following|follows|below)\b[^.\n]{0,40}\.?)\Z")
# Under such a heading a bullet on its own would say the opposite of what is meant.
_FORBIDDING = re.compile(
    (
        r"\W*(?:things to |what )?(?:never|do not|don['’]?ts?|not to"
        r"|must not|avoid|forbidden|prohibited|anti-?patterns?)\b"
    ),
    re.IGNORECASE,
)
_LOOKS_BACK = re.compile(
    r"[*_]*(?:why|how to apply|reason|rationale|example|fix|solution|impact)\b[*_]*[:：]"
    r"|(?:it|they|that|those|otherwise|however|instead|then|therefore|for example)\b"
    r"|this (?:is|means|ensures|way|keeps|avoids|prevents|makes)\b"
    r"|(?:\S+\s+){0,4}(?:these|above)\b",
    re.IGNORECASE,
)
_RULE = re.compile(
    r"\W*(?:always|never|do|don['’]t|use|prefer|avoid|keep|run|write|make|ask|no|only)\b"
    r"|.*\b(?:is|are|must|should|needs?|requires?|uses|runs|lives?)\b",
    re.IGNORECASE,
)
_LABELLED = re.compile(r"[^:：\n]{1,40}[:：]\W*\s\S")
_STEP_HEADING = re.compile(
    r"\b(?:steps?|how to|procedure|process|workflow|checklist|set-?up)\b", re.IGNORECASE
)
_KINDS_BY_HEADING = {"preference": "preference", "decision": "decision", "procedure": "procedure"}
# The section to which Gemini CLI appends separate facts, however short.
_SEPARATE_FACTS = "gemini added memories"
_FRAGMENT_WORDS = 10
_STEPS_AT_MOST = 15
_HEADING_STATEMENT_WORDS = 4


class Piece(Struct, frozen=True):
    text: str
    line: int
    headings: tuple[str, ...]
    kind: str = "fact"
    title: str | None = None
    metadata: dict[str, Any] = {}


def split(parsed: Document, role: Role, without_lines: Set[int] = frozenset()) -> list[Piece]:
    """`without_lines` are the list items that belong to other files' memories."""
    if any(line.strip() == "§" for line in parsed.lines) and not any(
        section.headings for section in parsed.sections
    ):
        return list(_between_separators(parsed))
    found: list[Piece] = []
    empty: list[str] = []
    for section, following in zip(parsed.sections, [*parsed.sections[1:], None], strict=True):
        own = [
            piece
            for group in _groups(parsed, section, role)
            for piece in _pieces(parsed, section, group, without_lines)
        ]
        found += own
        has_subsections = following and following.headings[:-1] == section.headings
        has_content = any(block.kind != "hr" for block in section.blocks)
        if section.headings and not has_content and not has_subsections:
            if _word_count(section.headings[-1]) >= _HEADING_STATEMENT_WORDS:
                found.append(Piece(section.headings[-1], section.line + 1, section.headings[:-1]))
            else:
                empty.append(section.headings[-1])
    if found and empty:  # no memory on their own, but nothing in a file is dropped
        found[0] = replace(found[0], metadata={"empty_sections": empty})
    return found


def item_text(parsed: Document, item: Block) -> str:
    """A list item without its marker, and with its children moved left to match."""
    first, *rest = parsed.lines[item.start : item.end]
    marker = _MARKER.match(first)
    children = textwrap.dedent("\n".join(rest))
    return f"{first[marker.end() if marker else 0 :]}\n{children}".strip()


def _between_separators(parsed: Document) -> Iterator[Piece]:
    """Hermes Agent's files: entries with a "§" line between them."""
    edges = [
        -1,
        *(number for number, line in enumerate(parsed.lines) if line.strip() == "§"),
        len(parsed.lines),
    ]
    for before, after in pairwise(edges):
        if text := parsed.text(before + 1, after):
            yield Piece(text, before + 2, ())


def _groups(parsed: Document, section: Section, role: Role) -> list[list[Block]]:
    """The section's blocks, joined where one needs the other. A list's items are groups of their own."""
    heading = section.headings[-1] if section.headings else ""
    blocks = [block for block in section.blocks if block.kind != "hr"]
    if any(block.items for block in blocks) and _FORBIDDING.match(heading):
        return [[Block("heading", section.line, blocks[0].start), *blocks]]
    if blocks and (heading.endswith(("?", "？")) or _is_fragments(parsed, blocks, heading, role)):
        return [blocks]
    groups: list[list[Block]] = []
    for block in blocks:
        previous = groups[-1][-1] if groups else None
        if previous and _belongs_to(parsed, previous, block):
            groups[-1].append(block)
        elif block.items and not _is_steps(parsed, block, heading):
            groups += [[item] for item in block.items]
        else:
            groups.append([block])
    return groups


def _belongs_to(parsed: Document, previous: Block, block: Block) -> bool:
    before, text = (parsed.text(one.start, one.end) for one in (previous, block))
    if _LEADS_IN.search(before) and previous.kind == "paragraph":
        return True
    if previous.kind == "html_block" and (
        before.startswith("<!--") or before.count("<details") > before.count("</details")
    ):
        return True
    if block.kind == "html_block" and text.startswith("<details"):
        return False
    if block.kind == "paragraph":
        return previous.kind != "item" and bool(_LOOKS_BACK.match(text))
    if block.kind == "ordered_list":
        # Steps go on after a code block, and follow the sentence that announces them.
        return previous.kind == "paragraph" or (
            previous.kind != "item" and not re.match(r"\s*[01][.)]", text)
        )
    if block.kind == "bullet_list":
        return previous.kind == "ordered_list"  # the last step's children, without their indentation
    return True  # a fence, table, quotation or comment illustrates what stands before it


def _is_steps(parsed: Document, block: Block, heading: str) -> bool:
    if block.kind != "ordered_list":
        return False
    stand_alone = all(item.nested and item_text(parsed, item).startswith("**") for item in block.items)
    return bool(_STEP_HEADING.search(heading)) or not (stand_alone or len(block.items) > _STEPS_AT_MOST)


def _is_fragments(parsed: Document, blocks: list[Block], heading: str, role: Role) -> bool:
    """A section whose bullets are mostly too short to mean anything without the others."""
    items = [
        item_text(parsed, item) for block in blocks if block.kind == "bullet_list" for item in block.items
    ]
    if not items or heading.lower() == _SEPARATE_FACTS:
        return False
    short = [
        text for text in items if _word_count(text) <= _FRAGMENT_WORDS and not text.endswith((".", "。", "!"))
    ]
    if role == "log":
        return len(items) > 1 and all(text in short and _LABELLED.match(text) for text in items)
    fragments = [text for text in short if not _RULE.match(text)]
    return role == "instructions" and len(fragments) * 2 > len(items)


def _word_count(text: str) -> int:
    return len(_WORD.findall(text))


def _pieces(
    parsed: Document, section: Section, group: list[Block], without_lines: Set[int]
) -> Iterator[Piece]:
    first, headings = group[0], section.headings
    parts = [part for block in group for part in block.items or [block]]
    if any(part.start in without_lines for part in parts):
        text = "\n".join(parsed.text(one.start, one.end) for one in parts if one.start not in without_lines)
    elif first.kind == "item":
        text = f"{item_text(parsed, first)}\n\n{parsed.text(first.end, group[-1].end)}".strip()
    else:
        text = parsed.text(first.start, group[-1].end)
    if text:
        # What begins with a list, code or a table has no first sentence to be known by.
        title = headings[-1] if headings and first.kind not in ("item", "paragraph") else None
        yield Piece(text, first.start + 1, headings, _kind(text, group, headings), title)


def _kind(text: str, group: list[Block], headings: tuple[str, ...]) -> str:
    if _CHECKBOX.match(_MARKER.sub("", text, count=1) if _MARKER.match(text) else text):
        return "progress"
    heading = headings[-1].lower() if headings else ""
    if named := next((kind for word, kind in _KINDS_BY_HEADING.items() if word in heading), None):
        return named
    return "procedure" if any(block.kind == "ordered_list" for block in group) else "fact"
