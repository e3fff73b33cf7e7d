"""Which blocks of a section need each other to make sense."""

import re
from collections.abc import Callable, Iterator, Set
from itertools import islice, pairwise
from typing import NamedTuple

from msgspec.structs import replace

from memgui.formats.markdown.document import TAKEN, Document, Section, indentation
from memgui.formats.markdown.outline import Block
from memgui.formats.markdown.places import Role
from memgui.util.words import UNSPACED, compiled_later

_TOKEN = compiled_later(rf"`[^`]+`|[{UNSPACED}]{{1,2}}|[^\s{UNSPACED}]+")
_WORDLIKE = compiled_later(rf"[\w`{UNSPACED}]")
_PASSABLE = ("comment", "opening_tag", "start_marker")
_DIVIDING = ("hr", "import", "closing_tag", "end_marker", "status", TAKEN)
_COLON = re.compile(r"[:：][*_]*\Z")
_LABEL = re.compile(r"\*\*[^*\n]*[^*\n.!。！]\*\*")
# It is about the whole file, and leads to nothing.
_STAMP = re.compile(
    r"[*_]*(?:last \w+|updated|modified|created|date|version|status|author|owner)"
    r"(?:[*_]*[:：][*_]* ?\w| \d)[^\n:：]*(?::\d\d[^\n:：]*)*",
    re.IGNORECASE,
)
_POINTS_AHEAD = re.compile(r"(?:\A\*\*[^*\n]+\*\*|\b(?:following|follows|below)\b[^.\n]{0,40}\.?)\Z")
_FOLLOWING = r"以下|下記|如下|下列|다음|\b(?:folgende|volgende|suivant|siguiente|seguinte|seguent|следующ)"
_NAMES_A_BLOCK = re.compile(
    rf"(?:\bth(?:is|ese) (?:table|list|steps|order)\b|{_FOLLOWING})[^.。\n]{{0,80}}[.。]?\Z", re.IGNORECASE
)
_STEP = re.compile(r"\s*\d+[.)]\s")
_FIRST_STEP = re.compile(r"\s*[01][.)]")
_DEFINED = re.compile(r"^ *(\[[^\[\]\n]+\]):", re.MULTILINE)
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
    r"|(?!it(?: is|['’]s) (?:not )?\w+ (?:to|that)\b|it (?:takes|costs|helps|pays|makes sense)\b[^.\n]* to )"
    r"(?:it|they|that|those|otherwise|however|instead|then|therefore|for example)\b"
    r"|this (?:is|means|ensures|way|keeps|avoids|prevents|makes)\b"
    r"|(?:\S+\s+){0,4}(?:above\b|these\b(?: (?P<named>[a-z]+?)(?:ie|e)?s\b)?)",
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
_RULES_HEADING = re.compile(r"\b(?:rules|principles|guidelines|conventions|constraints)\b", re.IGNORECASE)
_IN_ORDER = re.compile(
    r"\b(?:first|then|next|finally|afterwards|otherwise|order|priority|precedence|above|(?:rule|step) \d+)\b",
    re.IGNORECASE,
)
# The section to which Gemini CLI appends separate facts, however short.
_SEPARATE_FACTS = "gemini added memories"
_FRAGMENT_WORDS = 10
_CAPTION_WORDS = 4
_STEPS_AT_MOST = 15


def is_rule(text: str) -> bool:
    return bool(_RULE.match(text))


def has_words(text: str, at_least: int) -> bool:
    words = (token for token in _TOKEN().finditer(text) if _WORDLIKE().search(token[0]))
    return any(islice(words, at_least - 1, None))


def text_of(parsed: Document, group: list[Block]) -> str:
    first = group[0]
    if first.kind == "item" and first.start not in parsed.outline.structure:
        return f"{parsed.item_text(first)}\n\n{parsed.own_text(first.end, group[-1].end)}".strip()
    return parsed.own_text(first.start, group[-1].end)


def groups_of(parsed: Document, section: Section, role: Role) -> list[list[Block]]:
    """The blocks, joined where one needs the other. A list's items are groups of their own."""
    heading = section.headings[-1] if section.headings else ""
    lists = [block for block in section.blocks if block.items]
    forbids = bool(lists and _FORBIDDING.match(heading))
    has_fragments = _is_fragments(parsed, lists, heading, role)

    def stays_whole(block: Block) -> bool:
        return (
            (heading.endswith(("?", "？")) and _is_first(section, block))
            or (forbids and block.start == lists[0].start)
            or _is_steps(parsed, block, heading)
            or (has_fragments and _is_fragments(parsed, [block], heading, role))
        )

    groups: list[list[Block]] = []
    for stretch in _stretches(parsed, section):
        if parsed.status_lines(stretch[0].block.start):
            groups += _joined(parsed, stretch, lambda block: _is_steps(parsed, block, heading))
            continue
        found = _joined(parsed, stretch, stays_whole)
        has_first_list = forbids and any(block.start == lists[0].start for block in found[0])
        if section.heading and has_first_list and _is_first(section, found[0][0]):
            found[0].insert(0, section.heading)
        groups += found
    return groups


def adopted(parsed: Document, group: list[Block]) -> list[int]:
    """Where a group has children that only their indentation or a step's number ties to it."""
    return [
        block.start
        for previous, block in pairwise(group)
        if (previous.kind, block.kind) != ("ordered_list", "bullet_list")
        and block.kind != "fence"
        and _is_child(parsed, group[0], previous, block)
    ]


class _Next(NamedTuple):
    block: Block
    after: frozenset[str]
    """The kinds of structure between it and the block before."""


def _stretches(parsed: Document, section: Section) -> Iterator[list[_Next]]:
    """A section's text, cut wherever no memory can go on."""
    stretch, between = list[_Next](), frozenset[str]()
    for block in section.blocks:
        if block.kind in _PASSABLE:
            between |= {block.kind}
        elif block.kind not in _DIVIDING and not _is_only_structure(parsed, block):
            if block.items and parsed.has_structure(block.start, block.end):
                items = tuple(item for item in block.items if not _is_only_structure(parsed, item))
                block = replace(block, items=items)
            stretch.append(_Next(block, between))
            between = frozenset()
        elif stretch:
            yield stretch
            stretch = []
    if stretch:
        yield stretch


def _is_only_structure(parsed: Document, block: Block) -> bool:
    """As a list of imports is."""
    return block.start in parsed.outline.structure and not parsed.own_lines(block.start, block.end)


def _is_first(section: Section, block: Block) -> bool:
    """Whether a block follows its section's own heading, with nothing dividing in between."""
    return block.start == next(other.start for other in section.blocks if other.kind not in _PASSABLE)


def _joined(
    parsed: Document, stretch: list[_Next], stays_whole: Callable[[Block], bool]
) -> list[list[Block]]:
    groups: list[list[Block]] = []
    for block, after in stretch:
        is_whole = not block.items or stays_whole(block)
        if groups and _belongs_to(parsed, groups[-1], block, after, is_whole=is_whole):
            groups[-1].append(block)
        else:
            groups += [[block]] if is_whole else [[item] for item in block.items]
    return groups


def _belongs_to(
    parsed: Document, group: list[Block], block: Block, after: Set[str], *, is_whole: bool
) -> bool:
    """A block stands alone unless something shows that it needs the group before it."""
    previous = group[-1]
    before, text = (parsed.own_text(each.start, each.end) for each in (previous, block))
    follows_paragraph = previous.kind == "paragraph" and not _STAMP.fullmatch(before)
    if follows_paragraph and _COLON.search(before):
        return True
    if after - {"comment"}:
        return False
    if follows_paragraph and _LABEL.fullmatch(before):
        return True
    if block.kind == "paragraph" and previous.kind != "item" and _looks_back(parsed, group, text):
        return True
    if block.kind == "ordered_list" and previous.kind != "item" and not _FIRST_STEP.match(text):
        # Steps go on after their children, or after a code block.
        return _is_close(parsed, previous, block) or any(each.kind == "ordered_list" for each in group)
    if block.kind != "paragraph" and follows_paragraph and _POINTS_AHEAD.search(before):
        return True
    if after:
        return False
    if _is_child(parsed, group[0], previous, block):
        return True
    if block.kind in ("fence", "code_block"):
        return previous.kind not in ("table", "blockquote", "html_block") or bool(_COLON.search(before))
    if block.kind == "definitions":
        return _serves_only(parsed, text, text_of(parsed, group))
    if block.kind == "bullet_list" and previous.kind == "ordered_list":
        # The last step's children, without their indentation.
        signs = (_COLON, _POINTS_AHEAD, _NAMES_A_BLOCK)
        return _is_close(parsed, previous, block) or any(sign.search(before) for sign in signs)
    if follows_paragraph and block.kind in ("table", "ordered_list"):
        return _is_close(parsed, previous, block) or _is_caption(before)
    if follows_paragraph and block.kind == "bullet_list":
        return is_whole  # fragments, which need the sentence before them
    return block.kind in ("table", "blockquote", "html_block") and bool(_COLON.search(before))


def _looks_back(parsed: Document, group: list[Block], text: str) -> bool:
    """“These repos” needs the paragraphs before it only if they speak of repos."""
    found = _LOOKS_BACK.match(text)
    if found and found["named"] and all(block.kind == "paragraph" for block in group):
        return found["named"].lower() in text_of(parsed, group).lower()
    return bool(found)


def _is_close(parsed: Document, previous: Block, block: Block) -> bool:
    return previous.end == block.start and bool(parsed.lines[block.start - 1].strip())


def _is_child(parsed: Document, first: Block, previous: Block, block: Block) -> bool:
    """Indented under the group's first line, or bullets right under a step that a label runs into."""
    outer, inner = (indentation(parsed.lines[each.start]) for each in (first, block))
    if block.kind != "code_block" and inner >= outer + 2:
        return True
    under_step = previous.kind == "paragraph" and _STEP.match(parsed.lines[previous.end - 1])
    return bool(under_step) and block.kind == "bullet_list" and _is_close(parsed, previous, block)


def _is_caption(text: str) -> bool:
    """It names what follows, and states nothing of its own."""
    is_name = not (has_words(text, _CAPTION_WORDS + 1) or is_rule(text) or re.search(r"[:：\d]", text))
    return is_name or bool(_NAMES_A_BLOCK.search(text))


def _serves_only(parsed: Document, definitions: str, text: str) -> bool:
    """Link definitions may go with a memory only if no other uses them."""
    labels = _DEFINED.findall(definitions.lower())
    own = f"{text}{definitions}".lower()
    return all(1 < own.count(label) == parsed.bracketed[label] for label in labels)


def _is_steps(parsed: Document, block: Block, heading: str) -> bool:
    if block.kind != "ordered_list":
        return False
    stand_alone = all(item.nested and parsed.item_text(item).startswith("**") for item in block.items)
    if _RULES_HEADING.search(heading):
        stand_alone |= not _IN_ORDER.search(f"{heading}\n{parsed.text(block.start, block.end)}")
    return bool(_STEP_HEADING.search(heading)) or not (stand_alone or len(block.items) > _STEPS_AT_MOST)


def _is_fragments(parsed: Document, blocks: list[Block], heading: str, role: Role) -> bool:
    """Whether the bullets are mostly too short to mean anything without the others."""
    if role not in ("log", "instructions") or heading.lower() == _SEPARATE_FACTS:
        return False
    items = [
        parsed.item_text(item) for block in blocks if block.kind == "bullet_list" for item in block.items
    ]
    if role == "log":
        return len(items) > 1 and all(_is_short(text) and _LABELLED.match(text) for text in items)
    return 2 * sum(_is_short(text) and not is_rule(text) for text in items) > len(items)


def _is_short(text: str) -> bool:
    return not (text.endswith((".", "。", "!")) or has_words(text, _FRAGMENT_WORDS + 1))
