"""The top-level blocks of a Markdown text, as markdown-it finds them."""

from functools import cache
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from memgui.errors import InvalidInputError
from memgui.fields import MAX_NESTING
from memgui.formats.limits import TOO_DEEP

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import StateBlock
    from markdown_it.token import Token

_CONTAINERS = ("list_item_open", "blockquote_open")
_HEADING_AT_MOST = 600


class Block(Struct, frozen=True, gc=False):
    """`kind` is markdown-it's name for it. Lines count from 0, and `end` is the line after the block."""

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


class Heading(Block, frozen=True, kw_only=True):
    level: int
    title: str


def blocks(text: str) -> list[Block]:
    builder, parser = _Builder(), _parser()
    parser.block.parse(text, parser, {}, builder)
    return builder.finish()


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # At its own limit the parser silently takes the rest of the file into the block.
    parser = MarkdownIt("commonmark", {"maxNesting": 3 * MAX_NESTING}).enable("table")
    parser.block.ruler.at("table", _table, {"alt": ["paragraph", "reference"]})
    return parser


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

    def __init__(self) -> None:
        super().__init__()
        self._top: list[Block] = []
        self._open: list[tuple[Token, list[Block]]] = []
        self._last: Token | None = None
        self._depth, self._inline = 0, ""

    def append(self, token: "Token") -> None:
        if self._last:  # the parser fills a token in after it has added it
            self._take(self._last)
        self._last = token

    def finish(self) -> list[Block]:
        if self._last:
            self._take(self._last)
        return self._top

    def _take(self, token: "Token") -> None:
        if token.type == "inline":
            self._inline = token.content
        elif token.nesting > 0:
            self._open.append((token, []))
            self._depth += token.type in _CONTAINERS
            if self._depth > MAX_NESTING:
                raise InvalidInputError(f"it {TOO_DEEP}")
        else:
            opening, children = self._open.pop() if token.nesting else (token, [])
            self._depth -= opening.type in _CONTAINERS
            (self._open[-1][1] if self._open else self._top).append(self._block(opening, children))

    def _block(self, opening: "Token", children: list[Block]) -> Block:
        kind, (start, end) = opening.type.removesuffix("_open"), opening.map or (0, 0)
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
    ends = [*(one.start for one in inner), end][1:]
    parts = tuple(replace(one, end=until) for one, until in zip(inner, ends, strict=True))
    return Block("item", start, end, nested=len(children) > 1, inner=parts)
