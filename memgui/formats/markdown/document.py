"""A Markdown file as front matter and top-level blocks, each with its lines."""

import re
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import msgspec
import yaml
from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode
from msgspec import Struct
from msgspec.structs import replace

from memgui.errors import InvalidInputError
from memgui.formats.text import open_text

MAX_BYTES = 50 << 20
_FRONT_MATTER = re.compile(
    r"\s*---[ \t]*\n((?:[ \t]*\n|#.*\n)*(?:[\w-]+[ \t]*:.*\n(?:.*\n)*?)?)(?:---|\.\.\.)[ \t]*(?:\n|\Z)"
)
_HARD_SPACE_AFTER_MARK = re.compile(
    r"^([ \t]*(?:[-*+]|#{1,6}|\d+\.))\xa0", re.MULTILINE
)  # easily typed on a Mac
_KEY_LINE = re.compile(r"([\w-]+)[ \t]*:[ \t]*(.*?)\s*")


class Block(Struct, frozen=True):
    """`kind` is markdown-it's node type. Lines count from 0, and `end` is the line after the block."""

    kind: str
    start: int
    end: int
    items: list["Block"] = []
    nested: bool = False
    """A list item that has more than one paragraph's worth in it."""
    inner: list["Block"] = []
    """A list item's children, and whatever follows them in it."""

    def head(self) -> "Block":
        """A list item without its children."""
        return Block(self.kind, self.start, self.inner[0].start) if self.inner else self


class Section(Struct, frozen=True):
    headings: tuple[str, ...]
    line: int
    blocks: list[Block]


@cache
def _parser() -> MarkdownIt:
    return MarkdownIt("commonmark").enable("table").disable("inline")  # only blocks matter here


class Document:
    def __init__(self, text: str) -> None:
        text = _HARD_SPACE_AFTER_MARK.sub(r"\1 ", text)
        front = _FRONT_MATTER.match(text)
        if front and not re.search(r"^[\w-]+[ \t]*:", front[1], re.MULTILINE) and front[1].strip():
            front = None  # a heading between two rules
        self.front_matter = _front_matter(front[1]) if front else {}
        # Blank lines stand in for the front matter, so that line numbers stay true.
        self.lines = ("\n" * front[0].count("\n") + text[front.end() :] if front else text).split("\n")

    @property
    def body(self) -> str:
        return self.text(0, len(self.lines))

    def text(self, start: int, end: int) -> str:
        return re.sub(r"\A(\s*\n)+", "", "\n".join(self.lines[start:end])).rstrip()

    @cached_property
    def sections(self) -> list[Section]:
        sections = [Section((), 0, [])]
        path: list[tuple[str, str]] = []
        covered = 0
        for node in SyntaxTreeNode(_parser().parse("\n".join(self.lines))).children:
            start, end = node.map or (covered, covered)
            sections[-1].blocks.extend(self._unparsed(covered, start))
            covered = end
            if node.type == "heading":
                title = " ".join(node.children[0].content.split())
                path = [(level, text) for level, text in path if level < node.tag] + [(node.tag, title)]
                sections.append(Section(tuple(text for _, text in path if text), start, []))
            else:
                items = [_item(child) for child in node.children if child.type == "list_item"]
                sections[-1].blocks.append(Block(node.type, start, end, items))
        sections[-1].blocks.extend(self._unparsed(covered, len(self.lines)))
        return sections

    def _unparsed(self, start: int, end: int) -> list[Block]:
        """Link definitions leave no node behind, and are content all the same."""
        return [Block("definitions", start, end)] if self.text(start, end) else []


def _item(node: SyntaxTreeNode) -> Block:
    start, end = node.map or (0, 0)
    inner: list[Block] = []
    for child in node.children:
        if child.type.endswith("_list") and child.map and child.map[0] > start:
            inner += map(_item, child.children)
        elif inner and child.map:
            inner.append(Block(child.type, *child.map))
    # Link definitions leave no node behind, so each part reaches to the next.
    ends = [*(one.start for one in inner), end][1:]
    inner = [replace(one, end=until) for one, until in zip(inner, ends, strict=True)]
    return Block("item", start, end, nested=len(node.children) > 1, inner=inner)


def read(path: Path) -> Document:
    if path.stat().st_size > MAX_BYTES:
        raise InvalidInputError("it is over the limit of 50 MiB for a Markdown file")
    with open_text(path) as stream:
        return Document(stream.read())


def front_value(front_matter: dict[str, Any], key: str) -> Any:
    """Claude Code puts some keys at the top in one file, and under `metadata` in the next."""
    nested = front_matter.get("metadata")
    return front_matter.get(key) or (nested.get(key) if isinstance(nested, dict) else None)


def _front_matter(block: str) -> dict[str, Any]:
    """Read key by key, since one line that is not YAML (`globs: **/*.ts`) is common."""
    values: dict[str, Any] = {}
    for part in re.split(r"^(?=[\w-]+[ \t]*:|#)", block, flags=re.MULTILINE):
        first, _, rest = part.partition("\n")
        if key_line := _KEY_LINE.fullmatch(first):
            values[key_line[1]] = _front_matter_value(part, key_line[2], rest.rstrip())
        elif part.strip():
            values["comments"] = f"{values.get('comments', '')}\n{part}".strip()
    return values


def _front_matter_value(part: str, inline: str, rest: str) -> Any:
    written = f"{inline}\n{rest}".strip()
    # YAML would cut "see PR #44" at the "#", and an alias can make a small file enormous.
    if (" #" in inline and inline[0] not in "\"'[") or re.search(r"(^|[\s\[,])&\w", written):
        return written
    try:
        (value,) = yaml.load(part, yaml.BaseLoader).values()
        return msgspec.to_builtins(value)
    except (yaml.YAMLError, ValueError, AttributeError, RecursionError):
        return written
