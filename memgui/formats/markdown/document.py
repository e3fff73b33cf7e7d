"""A Markdown file as front matter and sections of blocks, each with its lines."""

import re
import textwrap
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from msgspec import Struct

from memgui.errors import LimitError
from memgui.formats import stray_bytes
from memgui.formats.entries import Skip
from memgui.formats.markdown import conflicts, front_matter, structure
from memgui.formats.markdown.outline import Block, Heading, Outline
from memgui.formats.text import decode, plain

MAX_BYTES = 50 << 20
# Easily typed on a Mac.
_HARD_SPACE_AFTER_MARK = re.compile(r"^([ \t]*(?:[-*+]|#{1,6}|\d+\.))\xa0", re.MULTILINE)
_BLANK_LINES = re.compile(r"\s*\n")
_MARKER = re.compile(r"\s*(?:[-*+]|\d+[.)])(?:\s+|$)")
_DEEPLY_INDENTED = re.compile(r"^[-*+>\d.) \t]{50}", re.MULTILINE)
_BRACKETED = re.compile(r"\[[^\[\]\n]+\]")
_HEADING = re.compile(r"^ {0,3}#{1,6}[ \t\xa0](.{1,700})$|^(.{1,700})\n {0,3}(?:=+|-+)[ \t]*$", re.MULTILINE)
_CLOSING_MARKS = re.compile(r"\s#+\Z")
_BELOW_ALL_HEADINGS = 7
TAKEN = "taken"
"""The kind of a block whose lines are accounted for already."""


class Section(Struct, frozen=True):
    headings: tuple[str, ...]
    blocks: list[Block]
    heading: Heading | None = None
    """None before the first heading, and where a tag begins the section."""


class Document:
    def __init__(
        self, text: str, path: Path | None = None, *, plain: bool = False, taken: Sequence[range] = ()
    ) -> None:
        """A `plain` one is read as CommonMark alone: it has no structure, and one front matter at most."""
        self.conflict_line, text = conflicts.both_sides(text, path)
        """Where its first unresolved merge conflict begins."""
        text = _HARD_SPACE_AFTER_MARK.sub(r"\1 ", text) if "\xa0" in text else text
        self._text, self._plain, self._taken = text, plain, taken
        self.front_matter, body = front_matter.split(text, first_only=plain)
        # Blank lines stand in for the front matter, so that line numbers stay true.
        self.lines = ("\n" * text.count("\n", 0, body) + text[body:]).split("\n")

    def as_plain(self) -> "Document":
        return Document(self._text, plain=True)

    def around(self, taken: Sequence[range]) -> "Document":
        """The same file, in which these lines only part what stands before them from what follows."""
        return Document(self._text, taken=taken)

    @property
    def body(self) -> str:
        return self.text(0, len(self.lines))

    def text(self, start: int, end: int) -> str:
        text = "\n".join(self.lines[start:end]).rstrip()
        return text[blank.end() :] if (blank := _BLANK_LINES.match(text)) else text

    def has_structure(self, start: int, end: int) -> bool:
        found = self.outline.structure
        return bool(found) and not found.keys().isdisjoint(range(start, end))

    def own_lines(self, start: int, end: int) -> list[int]:
        """The lines that a memory has here: no structure, and none of the blank lines that it brings."""
        own: list[int] = []
        for number in range(start, min(end, len(self.lines))):
            is_spare = not own or (own[-1] < number - 1 and not self.lines[own[-1]].strip())
            if number not in self.outline.structure and (self.lines[number].strip() or not is_spare):
                own.append(number)
        while own and not self.lines[own[-1]].strip():
            own.pop()
        return own

    def own_text(self, start: int, end: int) -> str:
        if not self.has_structure(start, end):
            return self.text(start, end)
        return "\n".join(self.lines[number] for number in self.own_lines(start, end)).rstrip()

    def item_text(self, item: Block) -> str:
        """A list item without its marker, and with its children moved left to match."""
        if item.start in self.outline.structure:
            return self.own_text(item.start, item.end)
        first, *rest = self.lines[item.start : item.end]
        if self.has_structure(item.start, item.end):
            rest = [self.lines[number] for number in self.own_lines(item.start, item.end)[1:]]
        children = textwrap.dedent("\n".join(rest)) if rest else ""
        return f"{without_marker(first)}\n{children}".strip()

    def status_lines(self, start: int) -> list[int]:
        """The status markers that stand before a line, the nearest first."""
        found, kinds = [], self.outline.structure
        for number in range(start - 1 if kinds else -1, -1, -1):
            if kinds.get(number) == "status":
                found.append(number)
            elif kinds.get(number) != "comment" and self.lines[number].strip():
                break
        return found

    @cached_property
    def bracketed(self) -> Counter[str]:
        """How often each `[label]` stands in the file, in lower case."""
        return Counter(_BRACKETED.findall(self._text.lower()))

    @cached_property
    def outline(self) -> Outline:
        found, start, end = Outline(), 0, len(self.lines)
        for taken in [*self._taken, range(end, end)]:
            found.read("\n".join(self.lines[start : taken.start]), start, with_structure=not self._plain)
            if taken:
                found.blocks.append(Block(TAKEN, taken.start, taken.stop))
            start = taken.stop
        return found

    @cached_property
    def sections(self) -> list[Section]:
        sections, path, covered = [Section((), [])], _HeadingPath(), 0
        for block in self.outline.blocks:
            sections[-1].blocks.extend(self._unparsed(covered, block.start))
            covered = block.end
            if isinstance(block, Heading):
                path.enter(block)
                sections.append(Section(path.titles, [], block))
                continue
            if block.kind in ("opening_tag", "closing_tag"):
                path.pass_tags(block, self.lines[block.start])
                if path.titles != sections[-1].headings:
                    sections.append(Section(path.titles, []))
            sections[-1].blocks.append(block)
        sections[-1].blocks.extend(self._unparsed(covered, len(self.lines)))
        return sections

    def _unparsed(self, start: int, end: int) -> list[Block]:
        """Link definitions leave no block behind, and are content all the same."""
        return [Block("definitions", start, end)] if self.text(start, end) else []


class _HeadingPath:
    """The headings that a line stands under. One that stands between tags ends with them."""

    def __init__(self) -> None:
        self._headings: list[Heading] = []
        self._outside: dict[str, list[list[Heading]]] = defaultdict(list)

    @property
    def titles(self) -> tuple[str, ...]:
        return tuple(heading.title for heading in self._headings if heading.title)

    def enter(self, heading: Heading) -> None:
        self._headings = [*(outer for outer in self._headings if outer.level < heading.level), heading]

    def pass_tags(self, block: Block, line: str) -> None:
        for tag in structure.tags_in(line):
            outside = self._outside[tag["name"]]
            if not tag["closes"]:
                outside.append(self._headings)
            elif outside:
                self._headings = outside.pop()
        if self._outside["details"] and (label := structure.summary_in(line)):
            self.enter(Heading(block.kind, block.start, block.end, level=_BELOW_ALL_HEADINGS, title=label))


def heading_titles(text: str) -> list[str]:
    """What looks like a heading, without parsing the text. A comment in a code block may be among them."""
    found = (marked or underlined for marked, underlined in _HEADING.findall(text))
    return [" ".join(_CLOSING_MARKS.sub("", title.rstrip()).split()) for title in found]


def indentation(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip(" \t"))].expandtabs(4))


def without_marker(line: str) -> str:
    return line[marker.end() :] if (marker := _MARKER.match(line)) else line


def check(text: str) -> None:
    """Raise what splitting this text would. Hardly any has to be parsed for that."""
    if _DEEPLY_INDENTED.search(text):
        Outline().read("\n".join(Document(text).lines))


def check_size(path: Path) -> None:
    if path.stat().st_size > MAX_BYTES:
        raise LimitError("it is over the limit of 50 MiB for a Markdown file")


def read(path: Path, name: str = "") -> tuple[Document, list[Skip]]:
    """The file, and a notice of each line with a stray byte."""
    check_size(path)
    text, encoding = decode(path.read_bytes())
    return Document(plain(text), path), stray_bytes.notices(text, encoding, name)
