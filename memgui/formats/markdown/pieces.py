"""Splits a document into the smallest pieces that make sense alone."""

import re
import textwrap
from collections.abc import Callable, Iterator, Set
from itertools import pairwise
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from memgui.formats.entries import Form
from memgui.formats.markdown.document import Block, Document, Section
from memgui.formats.markdown.places import Role
from memgui.words import UNSPACED

Known = Callable[[str], bool]

_MARKER = re.compile(r"\s*(?:[-*+]|\d+[.)])(?:\s+|$)")
_COMMENTS = re.compile(r"(?:\s*<!--(?:(?!-->).)*-->)+", re.DOTALL)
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
_JOINED_AT_MOST = 40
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
    """`without_lines` are the list items that belong to other files' memories.

    A text that is `known` as a memory stays one, whatever has changed around it. So does a heading,
    which is known with a "#" before it.
    """
    if any(line.strip() == "§" for line in parsed.lines) and not any(
        section.headings for section in parsed.sections
    ):
        return list(between_separators(parsed))
    found: list[Piece] = []
    empty: list[str] = []
    comments: list[str] = []
    for section, following in zip(parsed.sections, [*parsed.sections[1:], None], strict=True):
        for group in _as_before(parsed, _groups(parsed, _opened(section, without_lines), role), known):
            if all(_is_comment(parsed, one) for one in group) and not (known and known(_text(parsed, group))):
                comments.append(_text(parsed, group))
            else:
                found += _pieces(parsed, section, group, without_lines)
        has_subsections = following and following.headings[:-1] == section.headings
        has_content = any(block.kind != "hr" and not _is_comment(parsed, block) for block in section.blocks)
        if section.headings and not has_content and not has_subsections:
            heading, line = section.headings[-1], section.line + 1
            if known and known(f"#{heading}"):
                continue
            if _word_count(heading) >= _HEADING_STATEMENT_WORDS:
                end = line + (not parsed.lines[section.line].lstrip().startswith("#"))  # its underline
                found.append(Piece(heading, line, section.headings[:-1], end=end, form="heading"))
            else:
                empty.append(section.headings[-1])
    # No memory on their own, but nothing in a file is dropped.
    rest = {key: value for key, value in (("empty_sections", empty), ("html_comments", comments)) if value}
    if found and rest:
        found[0] = replace(found[0], metadata=rest)
    return found


def is_rule(text: str) -> bool:
    return bool(_RULE.match(text))


def _opened(section: Section, index_lines: Set[int]) -> Section:
    """An index line owns neither its children nor its parent, so they become items beside it."""

    def apart(item: Block) -> list[Block]:
        if item.inner and any(line in index_lines for line in range(item.start, item.end)):
            return [item.head(), *(part for child in item.inner for part in apart(child))]
        return [item]

    blocks = [
        replace(one, items=[part for item in one.items for part in apart(item)]) for one in section.blocks
    ]
    return replace(section, blocks=blocks)


def _is_comment(parsed: Document, block: Block) -> bool:
    return block.kind == "html_block" and bool(_COMMENTS.fullmatch(parsed.text(block.start, block.end)))


def item_text(parsed: Document, item: Block) -> str:
    """A list item without its marker, and with its children moved left to match."""
    first, *rest = parsed.lines[item.start : item.end]
    marker = _MARKER.match(first)
    children = textwrap.dedent("\n".join(rest))
    return f"{first[marker.end() if marker else 0 :]}\n{children}".strip()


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


def _groups(parsed: Document, section: Section, role: Role) -> list[list[Block]]:
    """A comment is often another tool's marker, so it is part of a memory only in the middle of one."""
    comments = {block.start: block for block in section.blocks if _is_comment(parsed, block)}
    blocks = [block for block in section.blocks if block.kind != "hr" and block.start not in comments]
    groups = _joined(parsed, section, blocks, role, {one.end for one in comments.values()})
    outside = [
        [one]
        for one in comments.values()
        if not any(own[0].start < one.start < own[-1].end for own in groups)
    ]
    return sorted([*groups, *outside], key=lambda group: group[0].start)


def _joined(
    parsed: Document, section: Section, blocks: list[Block], role: Role, comment_ends: Set[int]
) -> list[list[Block]]:
    """The blocks, joined where one needs the other. A list's items are groups of their own."""
    heading = section.headings[-1] if section.headings else ""
    if any(block.items for block in blocks) and _FORBIDDING.match(heading):
        return [[Block("heading", section.line, blocks[0].start), *blocks]]
    if blocks and (heading.endswith(("?", "？")) or _is_fragments(parsed, blocks, heading, role)):
        return [blocks]
    groups: list[list[Block]] = []
    for block in blocks:
        previous = groups[-1][-1] if groups else None
        parted = previous and any(line + 1 in comment_ends for line in range(previous.end, block.start))
        if previous and _belongs_to(parsed, previous, block, parted=bool(parted)):
            groups[-1].append(block)
        elif block.items and not _is_steps(parsed, block, heading):
            groups += [[item] for item in block.items]
        else:
            groups.append([block])
    return groups


def _as_before(parsed: Document, groups: list[list[Block]], known: Known | None) -> list[list[Block]]:
    """Regroup a section so that the memories which it had before keep their bounds."""
    if known is None or all(known(_text(parsed, group)) for group in groups):
        return groups
    runs = list(_known_runs(parsed, groups, known))
    regrouped: list[list[Block]] = []
    for number, group in enumerate(groups):
        own = [run for run in runs if number in run.groups]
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
    start = 0
    while start < len(parts):
        number, part = parts[start]
        own = groups[number]
        if part.start == own[0].start and known(_text(parsed, own)):
            size, run = sum(len(block.items) or 1 for block in own), own
        else:
            blocks = [one for _, one in parts[start : start + _JOINED_AT_MOST]]
            fitting = (
                (size, run)
                for size in range(len(blocks), 0, -1)
                for run in (blocks[:size], _as_list(blocks[:size]))
                if known(_text(parsed, run))
            )
            size, run = next(fitting, (1, []))
        yield _Run(run or [part], {one for one, _ in parts[start : start + size]}, bool(run))
        start += size


def _as_list(run: list[Block]) -> list[Block]:
    """The same blocks, with a leading item's marker as part of the text."""
    first = run[0]
    return [Block("bullet_list", first.start, first.end, [first]), *run[1:]] if first.kind == "item" else run


def _text(parsed: Document, group: list[Block]) -> str:
    first = group[0]
    if first.kind == "item":
        return f"{item_text(parsed, first)}\n\n{parsed.text(first.end, group[-1].end)}".strip()
    return parsed.text(first.start, group[-1].end)


def _belongs_to(parsed: Document, previous: Block, block: Block, *, parted: bool) -> bool:
    """`parted` says that a comment stands between them."""
    before, text = (parsed.text(one.start, one.end) for one in (previous, block))
    if _LEADS_IN.search(before) and previous.kind == "paragraph":
        return True
    if previous.kind == "html_block" and before.count("<details") > before.count("</details"):
        return True
    if block.kind == "html_block" and text.startswith(("<details", "<!--")):
        return False
    if parted and block.kind not in ("paragraph", "ordered_list"):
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
    return True  # a fence, table or quotation illustrates what stands before it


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
    fragments = [text for text in short if not is_rule(text)]
    return role == "instructions" and len(fragments) * 2 > len(items)


def _word_count(text: str) -> int:
    return len(_WORD.findall(text))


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
        text = _text(parsed, group)
    if text:
        # What begins with a list, code or a table has no first sentence to be known by.
        title = headings[-1] if headings and first.kind not in ("item", "paragraph") else None
        yield Piece(
            text, own[0].start + 1, headings, _kind(text, group, headings), title, end=own[-1].end, form=form
        )


def _kind(text: str, group: list[Block], headings: tuple[str, ...]) -> str:
    if _CHECKBOX.match(_MARKER.sub("", text, count=1) if _MARKER.match(text) else text):
        return "progress"
    heading = headings[-1].lower() if headings else ""
    if named := next((kind for word, kind in _KINDS_BY_HEADING.items() if word in heading), None):
        return named
    return "procedure" if any(block.kind == "ordered_list" for block in group) else "fact"
