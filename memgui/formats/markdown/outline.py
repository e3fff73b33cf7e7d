"""The top-level blocks of a Markdown text, as markdown-it finds them, and its lines of structure."""

from functools import cache
from itertools import takewhile
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from memgui.domain.fields import MAX_NESTING
from memgui.errors import LimitError
from memgui.formats.limits import TOO_DEEP
from memgui.formats.markdown import structure

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import StateBlock
    from markdown_it.token import Token

_CONTAINERS = ("list_item_open", "blockquote_open")
_HEADING_AT_MOST = 600


class Block(Struct, frozen=True, gc=False):
    """`kind` is markdown-it's name for it, or a `structure.Kind`.

    Lines count from 0, and `end` is the line after the block.
    """

    kind: str
    start: int
    end: int
    items: tuple["Block", ...] = ()
    nested: bool = False
    """A list item that has more than one paragraph's worth in it."""
    inner: tuple["Block", ...] = ()
    """A list item's children, and whatever follows them in it."""

    def head(self) -> "Block":
        """A list item without its children."""
        return Block(self.kind, self.start, self.inner[0].start) if self.inner else self

    def rows(self) -> tuple["Block", ...]:
        """A paragraph's lines, or a table's header and then its rows."""
        second = self.start + (2 if self.kind == "table" else 1)
        return (
            Block("row", self.start, second),
            *(Block("row", at, at + 1) for at in range(second, self.end)),
        )


class Heading(Block, frozen=True, kw_only=True):
    level: int
    title: str


class Outline(Struct, frozen=True):
    blocks: list[Block] = []
    structure: dict[int, str] = {}
    """The kind of each line that is structure, at any depth."""
    code: list[Block] = []
    """The fences and indented code, at any depth."""
    enclosed: list[int] = []
    """Where a block goes on only because a comment or a key in it is still open."""

    def read(self, text: str, first_line: int = 0, *, with_structure: bool = True) -> None:
        """Add a stretch of a file. Without structure, it is read as plain CommonMark."""
        if with_structure and ("<!--" in text or "-----BEGIN " in text):
            text = self._run_together(text, first_line)
        self._parse(text, first_line, with_structure)

    def _run_together(self, text: str, first_line: int) -> str:
        """With filler for the later lines of each enclosure, so that they continue its first one."""
        lines, trial = text.split("\n"), Outline()
        if not (enclosures := list(structure.enclosures(lines))):
            return text
        trial._parse(text, 0, with_structure=True)
        apart = [*trial.code, *(block for block in trial.blocks if block.kind == "heading")]
        spared = {*trial.structure, *(number for block in apart for number in range(block.start, block.end))}
        for span in enclosures:
            if span[0] not in spared and span[-1] not in spared:
                indent = lines[span.start].removesuffix(lines[span.start].lstrip())
                lines[span.start + 1 : span.stop] = [f"{indent}x"] * (len(span) - 1)
                lines[span[-1]] += " -->"
                self.enclosed.append(first_line + span.start)
        return "\n".join(lines)

    def _parse(self, text: str, first_line: int, with_structure: bool) -> None:
        builder, parser = _Builder(self, first_line), _parser(with_structure)
        parser.block.parse(text, parser, {"closed_tags": structure.closed_tags(text)}, builder)
        builder.finish()


@cache
def _parser(with_structure: bool) -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # At its own limit the parser silently takes the rest of the file into the block.
    parser = MarkdownIt("commonmark", {"maxNesting": 3 * MAX_NESTING}).enable("table")
    parser.block.ruler.at("table", _table, {"alt": ["paragraph", "reference"]})
    if with_structure:
        interrupted = ["paragraph", "reference", "blockquote"]
        parser.block.ruler.before("table", "structure", _structure, {"alt": interrupted})
        parser.block.ruler.at("html_block", _html, {"alt": interrupted})
    return parser


def _line(state: "StateBlock", number: int) -> str:
    return state.src[state.bMarks[number] + state.tShift[number] : state.eMarks[number]]


def _structure(state: "StateBlock", start: int, limit: int, silent: bool) -> bool:
    """A line of structure is a block of its own, with or without blank lines around it."""
    first = state.bMarks[start] + state.tShift[start]
    if state.src[first : first + 1] not in structure.FIRST_CHARACTERS or state.is_code_block(start):
        return False
    lines, nested = [_line(state, start)], state.level > 0 and state.sCount[start] >= state.blkIndent
    while lines[0].startswith("<!--") and not (nested or "-->" in lines[-1] or start + len(lines) == limit):
        lines.append(_line(state, start + len(lines)))
    text = "\n".join(lines).strip()
    kind = structure.kind_of(text, state.env["closed_tags"], nested=nested) if text else None
    if kind and not silent:
        state.line = start + len(lines)
        state.push(kind, "", 0).map = [start, state.line]
        if kind == "opening_tag" and not nested:
            _dedent(state, state.line, limit)
    return kind is not None


def _dedent(state: "StateBlock", start: int, limit: int) -> None:
    """What is indented inside a tag, as in XML, is no code."""
    if (first := state.skipEmptyLines(start)) < limit and (indent := state.sCount[first]):
        filled = (number for number in range(first, limit) if not state.isEmpty(number))
        for number in takewhile(lambda number: state.sCount[number] >= indent, filled):
            state.sCount[number] -= indent


def _html(state: "StateBlock", start: int, limit: int, silent: bool) -> bool:
    """HTML that ends at the next structure, fence or heading, where CommonMark reads on to a blank line."""
    if not state.src.startswith("<", state.bMarks[start] + state.tShift[start]):
        return False
    from markdown_it import rules_block

    if not (silent or _line(state, start).startswith(("<!", "<?", "<pre", "<script", "<style", "<textarea"))):
        rest = takewhile(lambda number: not state.isEmpty(number), range(start + 1, limit))
        others = (_structure, rules_block.fence, rules_block.heading)
        limit = next((at for at in rest if any(begins(state, at, limit, True) for begins in others)), limit)
    return rules_block.html_block(state, start, limit, silent)


def _table(state: "StateBlock", start: int, limit: int, silent: bool) -> bool:
    """A table without its cells, of which a kilobyte of text can ask for tens of thousands."""
    from markdown_it import rules_block

    if not rules_block.table(state, start, limit, silent=True):
        return False
    if not silent:
        end, others = start + 2, state.md.block.ruler.getRules("blockquote")
        outer, state.parentType = state.parentType, "table"
        while end < limit and not (
            state.sCount[end] < state.blkIndent
            or state.isEmpty(end)
            or state.is_code_block(end)
            or any(begins(state, end, limit, True) for begins in others)
        ):
            end += 1
        state.push("table", "table", 0).map = [start, end]
        state.line, state.parentType = end, outer
    return True


class _Builder(list["Token"]):
    """Stands in for the parser's list of tokens, which would take fifty times the memory of the text."""

    def __init__(self, outline: Outline, first_line: int) -> None:
        super().__init__()
        self._outline, self._first_line = outline, first_line
        self._open: list[tuple[Token, list[Block]]] = []
        self._last: Token | None = None
        self._depth, self._inline = 0, ""

    def append(self, token: "Token") -> None:
        if self._last:  # the parser fills a token in after it has added it
            self._take(self._last)
        self._last = token

    def finish(self) -> None:
        if self._last:
            self._take(self._last)

    def _take(self, token: "Token") -> None:
        if token.type == "inline":
            self._inline = token.content
        elif token.nesting > 0:
            self._open.append((token, []))
            self._depth += token.type in _CONTAINERS
            if self._depth > MAX_NESTING:
                raise LimitError(f"it {TOO_DEEP}")
        else:
            opening, children = self._open.pop() if token.nesting else (token, [])
            self._depth -= opening.type in _CONTAINERS
            block = self._block(opening, children)
            (self._open[-1][1] if self._open else self._outline.blocks).append(block)
            if block.kind in structure.KINDS:
                self._outline.structure.update(dict.fromkeys(range(block.start, block.end), block.kind))
            elif block.kind in ("fence", "code_block"):
                self._outline.code.append(block)

    def _block(self, opening: "Token", children: list[Block]) -> Block:
        kind, (start, end) = opening.type.removesuffix("_open"), opening.map or (0, 0)
        start, end = start + self._first_line, end + self._first_line
        if kind == "heading" and len(self._inline) > _HEADING_AT_MOST:
            kind = "paragraph"  # with a rule right under it; as a topic it would be too long
        if kind == "heading":
            return Heading(kind, start, end, level=int(opening.tag[1]), title=" ".join(self._inline.split()))
        if kind == "list_item":
            return _item(start, end, children)
        return Block(kind, start, end, tuple(children) if kind.endswith("_list") else ())


def _item(start: int, end: int, children: list[Block]) -> Block:
    inner: list[Block] = []
    for child in children:
        if child.items and child.start > start:
            inner += child.items
        elif inner:
            inner.append(Block(child.kind, child.start, child.end))
    # Link definitions leave no block behind, so each part reaches to the next.
    ends = [*(child.start for child in inner), end][1:]
    parts = tuple(replace(child, end=until) for child, until in zip(inner, ends, strict=True))
    return Block("item", start, end, nested=len(children) > 1, inner=parts)
