"""Which blocks of a section need each other to make sense."""

import re
from collections.abc import Set
from itertools import islice

from memgui.formats.markdown.document import Document, Section
from memgui.formats.markdown.outline import Block
from memgui.formats.markdown.places import Role
from memgui.words import UNSPACED, compiled_later

_TOKEN = compiled_later(rf"`[^`]+`|[{UNSPACED}]{{1,2}}|[^\s{UNSPACED}]+")
_WORDLIKE = compiled_later(rf"[\w`{UNSPACED}]")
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
# The section to which Gemini CLI appends separate facts, however short.
_SEPARATE_FACTS = "gemini added memories"
_FRAGMENT_WORDS = 10
_STEPS_AT_MOST = 15


def is_rule(text: str) -> bool:
    return bool(_RULE.match(text))


def has_words(text: str, at_least: int) -> bool:
    words = (one for one in _TOKEN().finditer(text) if _WORDLIKE().search(one[0]))
    return any(islice(words, at_least - 1, None))


def text_of(parsed: Document, group: list[Block]) -> str:
    first = group[0]
    if first.kind == "item":
        return f"{parsed.item_text(first)}\n\n{parsed.text(first.end, group[-1].end)}".strip()
    return parsed.text(first.start, group[-1].end)


def groups_of(parsed: Document, section: Section, role: Role) -> list[list[Block]]:
    """A comment is often another tool's marker, so it is part of a memory only in the middle of one."""
    comments = {block.start: block for block in section.blocks if parsed.is_comment(block)}
    blocks = [block for block in section.blocks if block.kind != "hr" and block.start not in comments]
    groups = _joined(parsed, section, blocks, role, {one.end for one in comments.values()})
    spanned = {line for own in groups for line in range(own[0].start, own[-1].end)} if comments else set()
    outside = [[one] for one in comments.values() if one.start not in spanned]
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
    stand_alone = all(item.nested and parsed.item_text(item).startswith("**") for item in block.items)
    return bool(_STEP_HEADING.search(heading)) or not (stand_alone or len(block.items) > _STEPS_AT_MOST)


def _is_fragments(parsed: Document, blocks: list[Block], heading: str, role: Role) -> bool:
    """A section whose bullets are mostly too short to mean anything without the others."""
    if role not in ("log", "instructions") or heading.lower() == _SEPARATE_FACTS:
        return False
    items = [parsed.item_text(item) for one in blocks if one.kind == "bullet_list" for item in one.items]
    if role == "log":
        return len(items) > 1 and all(_is_short(text) and _LABELLED.match(text) for text in items)
    return 2 * sum(_is_short(text) and not is_rule(text) for text in items) > len(items)


def _is_short(text: str) -> bool:
    return not (text.endswith((".", "。", "!")) or has_words(text, _FRAGMENT_WORDS + 1))
