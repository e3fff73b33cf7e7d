"""A Markdown file as front matter and sections of blocks, each with its lines."""

import re
import textwrap
from functools import cached_property
from pathlib import Path

from msgspec import Struct

from memgui.errors import InvalidInputError
from memgui.formats.markdown import front_matter, outline
from memgui.formats.markdown.outline import Block, Heading
from memgui.formats.text import open_text

MAX_BYTES = 50 << 20
# Easily typed on a Mac.
_HARD_SPACE_AFTER_MARK = re.compile(r"^([ \t]*(?:[-*+]|#{1,6}|\d+\.))\xa0", re.MULTILINE)
_BLANK_LINES = re.compile(r"\s*\n")
_COMMENTS = re.compile(r"(?:\s*<!--(?>.*?-->))+", re.DOTALL)
_MARKER = re.compile(r"\s*(?:[-*+]|\d+[.)])(?:\s+|$)")
_DEEPLY_INDENTED = re.compile(r"^[-*+>\d.) \t]{50}", re.MULTILINE)


class Section(Struct, frozen=True):
    headings: tuple[str, ...]
    line: int
    blocks: list[Block]


class Document:
    def __init__(self, text: str) -> None:
        text = _HARD_SPACE_AFTER_MARK.sub(r"\1 ", text) if "\xa0" in text else text
        self.front_matter, body = front_matter.split(text)
        # Blank lines stand in for the front matter, so that line numbers stay true.
        self.lines = ("\n" * text.count("\n", 0, body) + text[body:]).split("\n")

    @property
    def body(self) -> str:
        return self.text(0, len(self.lines))

    def text(self, start: int, end: int) -> str:
        text = "\n".join(self.lines[start:end]).rstrip()
        return text[blank.end() :] if (blank := _BLANK_LINES.match(text)) else text

    def item_text(self, item: Block) -> str:
        """A list item without its marker, and with its children moved left to match."""
        first, *rest = self.lines[item.start : item.end]
        children = textwrap.dedent("\n".join(rest)) if rest else ""
        return f"{without_marker(first)}\n{children}".strip()

    def is_comment(self, block: Block) -> bool:
        return block.kind == "html_block" and bool(_COMMENTS.fullmatch(self.text(block.start, block.end)))

    @cached_property
    def sections(self) -> list[Section]:
        sections = [Section((), 0, [])]
        path: list[Heading] = []
        covered = 0
        for block in outline.blocks("\n".join(self.lines)):
            sections[-1].blocks.extend(self._unparsed(covered, block.start))
            covered = block.end
            if isinstance(block, Heading):
                path = [*(one for one in path if one.level < block.level), block]
                sections.append(Section(tuple(one.title for one in path if one.title), block.start, []))
            else:
                sections[-1].blocks.append(block)
        sections[-1].blocks.extend(self._unparsed(covered, len(self.lines)))
        return sections

    def _unparsed(self, start: int, end: int) -> list[Block]:
        """Link definitions leave no block behind, and are content all the same."""
        return [Block("definitions", start, end)] if self.text(start, end) else []


def without_marker(line: str) -> str:
    return line[marker.end() :] if (marker := _MARKER.match(line)) else line


def check(text: str) -> None:
    """Raise what splitting this text would. Hardly any has to be parsed for that."""
    if _DEEPLY_INDENTED.search(text):
        outline.blocks("\n".join(Document(text).lines))


def check_size(path: Path) -> None:
    if path.stat().st_size > MAX_BYTES:
        raise InvalidInputError("it is over the limit of 50 MiB for a Markdown file")


def read(path: Path) -> Document:
    check_size(path)
    with open_text(path) as stream:
        return Document(stream.read())
