"""What has to stay in a file when a memory's lines change or go, so that the rest works as before."""

import os
import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path

from memgui.formats.markdown import structure
from memgui.formats.markdown.document import Document, indentation, without_marker
from memgui.formats.markdown.outline import Block, Heading
from memgui.formats.markdown.structure import CODE_SPAN
from memgui.formats.text import plain

_BULLET = re.compile(r"[ \t]*[-*+][ \t]+")
_CODE_INDENT = 4


class Leftovers:
    """The structure in one file's memories. `lines` have their ends."""

    def __init__(self, lines: list[str], line_end: str) -> None:
        self.lines, self.line_end = lines, line_end

    @cached_property
    def parsed(self) -> Document:
        return Document(plain("".join(self.lines)))

    def status_of(self, span: range) -> list[int]:
        """The lines before a memory that go when it goes: its status markers, and the gap after each."""
        before = (self.lines[number] for number in range(span.start - 1, -1, -1))
        if "-->" not in next((line for line in before if line.strip()), ""):
            return []
        going = []
        for number in self.parsed.status_lines(span.start):
            going.append(number)
            while not self.lines[going[-1] + 1].strip():
                going.append(going[-1] + 1)
        return sorted(going)

    def holes(self, span: range, text: str) -> list[int]:
        """The lines between a memory's own that its text does not have."""
        if not self._may_have_structure(span):
            return []
        written = "".join(self.lines[span.start : span.stop])
        if without_marker(written).split() == without_marker(text).split():
            return []
        return sorted(set(span).difference(self.parsed.own_lines(span.start, span.stop)))

    def after_removal(self, span: range, folder: Path | None) -> list[str]:
        """The lines that take a memory's place."""
        staying = [line for _, line in self._pieces(span, folder)]
        if heading := self._heading(span):
            following = self._block_from(span.stop)
            ends_section = isinstance(following, Heading) and following.level <= heading.level
            if staying or (following and not ends_section):  # something else stands under it
                return [*self.lines[heading.start : heading.end], *staying]
        return staying

    def after_edit(self, span: range, written: str, folder: Path | None) -> list[str]:
        """The lines to put after a memory's new ones, for what the edit has dropped and not replaced."""
        dropped, present = list[tuple[str, str]](), Counter[str]()
        pieces = list(self._pieces(span, folder))
        for piece, line in pieces:
            present[piece] += 1
            if _working(written, piece) < present[piece]:
                dropped.append((piece, line))
        old = {piece for piece, _ in pieces}
        gained = [piece for piece in _imports(CODE_SPAN.sub(" ", written), folder) if piece not in old]
        others = [line for piece, line in dropped if not piece.startswith("@")]
        points_elsewhere = len(gained) >= len(dropped) - len(others)
        return others if points_elsewhere else [line for _, line in dropped]

    def _may_have_structure(self, span: range) -> bool:
        return any(sign in line for line in self.lines[span.start : span.stop] for sign in ("@", "<", "]:"))

    def _heading(self, span: range) -> Heading | None:
        """The heading that a memory begins with, as one under "Never do" does."""
        if not any(
            line.lstrip().startswith(("#", "==", "--")) for line in self.lines[span.start : span.stop]
        ):
            return None
        first = self._block_from(span.start)
        return first if isinstance(first, Heading) and first.end < span.stop else None

    def _block_from(self, line: int) -> Block | None:
        blocks = self.parsed.outline.blocks
        rest = islice(blocks, bisect_left(blocks, line, key=lambda block: block.start), None)
        return next((block for block in rest if block.kind != "hr"), None)

    def _pieces(self, span: range, folder: Path | None) -> Iterator[tuple[str, str]]:
        """Each piece of structure, and the line that keeps it working alone."""
        if not self._may_have_structure(span):
            return
        kinds, first = self.parsed.outline.structure, self.lines[span.start]
        margin = "" if span.start in self._code else first[: len(first) - len(first.lstrip(" \t"))]
        for number in span:
            line = self.lines[number]
            if kinds.get(number) == "status":
                continue
            if number in kinds:
                would_be_code = indentation(line) >= indentation(first) + _CODE_INDENT
                yield line.strip(), margin + line.lstrip(" \t") if would_be_code else line
            elif number not in self._code:
                for piece in self._inline(number, span, folder):
                    bullet = (
                        _BULLET.match(first) if piece[0] == "@" and structure.is_path(piece[1:]) else None
                    )
                    yield piece, f"{bullet[0] if bullet else margin}{piece}{self.line_end}"

    def _inline(self, number: int, span: range, folder: Path | None) -> Iterator[str]:
        """In a line of text: tags and markers whose other half is elsewhere, and imports."""
        found = [(column, text) for column, text, partner in self._paired[number] if partner not in span]
        line = structure.COMMENT.sub(_blanked, CODE_SPAN.sub(_blanked, self.lines[number]))
        found += [(line.find(piece), piece) for piece in _imports(line, folder)]
        return (text for _, text in sorted(found))

    @cached_property
    def _code(self) -> set[int]:
        return {number for block in self.parsed.outline.code for number in range(block.start, block.end)}

    @cached_property
    def _paired(self) -> dict[int, list[tuple[int, str, int]]]:
        """By line, each tag or marker that has a partner: its column, its text, and the partner's line."""
        paired: dict[int, list[tuple[int, str, int]]] = defaultdict(list)
        unclosed: dict[str, list[tuple[int, re.Match[str]]]] = defaultdict(list)
        for number, line in enumerate(self.lines):
            for name, closes, found in _halves(line) if "<" in line and number not in self._code else ():
                if not closes:
                    unclosed[name].append((number, found))
                elif unclosed[name]:
                    opened_at, opening = unclosed[name].pop()
                    paired[opened_at].append((opening.start(), opening[0], number))
                    paired[number].append((found.start(), found[0], opened_at))
        return paired


def _halves(line: str) -> Iterator[tuple[str, bool, re.Match[str]]]:
    """What opens or closes in a line, by name, and whether it closes."""
    line = CODE_SPAN.sub(_blanked, line)
    for comment in structure.COMMENT.finditer(line):
        if (kind := structure.comment_kind(comment[0])) in ("start_marker", "end_marker"):
            yield "<!--", kind == "end_marker", comment
    for tag in structure.tags_in(structure.COMMENT.sub(_blanked, line)):
        yield tag["name"], bool(tag["closes"]), tag


def _blanked(found: re.Match[str]) -> str:
    return " " * len(found[0])


def _imports(text: str, folder: Path | None) -> Iterator[str]:
    """Each `@name` that is spelled like a file, or is one."""
    for found in structure.IMPORT.finditer(text):
        name = found[1].rstrip("._")
        if structure.is_path(name) or (folder and os.path.isfile(folder / name.replace("\\ ", " "))):  # noqa: PTH113
            yield f"@{name}"


def _working(text: str, piece: str) -> int:
    """How often a piece stands in a text outside code spans."""
    end = r"(?![\w/-]|\.\w)" if piece.startswith("@") else ""
    return len(re.findall(re.escape(CODE_SPAN.sub(" ", piece)) + end, CODE_SPAN.sub(" ", text)))
