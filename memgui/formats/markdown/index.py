"""`MEMORY.md` as the index of a memory folder: one line for each topic file."""

import re
from collections.abc import Callable, Iterable, Iterator, Set
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote

from msgspec import Struct

from memgui.errors import InvalidInputError
from memgui.formats.markdown import document, grouping, places
from memgui.formats.markdown.outline import Block

NAME = "memory.md"
_LINK = re.compile(
    r"\[((?:[^\[\]\n]|\[[^\[\]\n]*\])+)\]\(<?([^)>#]{1,800}\.md)(?:#[^)]{0,800})?>?\)", re.IGNORECASE
)
# Before the first link there may be a label of a few words, but no sentence: that is a memory.
_PREFIX = re.compile(r"\W*(?:(\w[^\s:：]*(?: [^\s:：]+){0,2}?)(?:[:：]| [-–—→])\W*)?")
_BETWEEN = re.compile(r"(?:\s*[,;·•|/、]\s*(?:and )?|\s+(?:and|&)\s+|(?<=\))\s+)(?=[*_]*\Z)")
_FILE_CELL = re.compile(r"[*_]*`(?:\./)?([^`]+\.md)`[*_]*|\**([^\s*`]+\.md)\**", re.IGNORECASE)
_AFTER_BARE_LINK = re.compile(r"[*_]*(?:\s*$|\s*[:：,;·•|(—–→]| -+ )")
_LABEL_WORDS = 4


class IndexPart(Struct, frozen=True):
    """What a line says about one file."""

    name: str
    label: str
    before: str
    """The line's prefix, or what separates this part from the one before it."""
    text: str


class IndexLine(Struct, frozen=True):
    number: int
    text: str
    """Without what the line says about other files."""
    label: str
    headings: tuple[str, ...]
    end: int
    name: str
    whole: str
    is_item: bool = True
    """Otherwise it is a row of a table, or a line of a paragraph."""


def read(folder: Path) -> dict[Path, IndexLine]:
    """The index line of each topic file in a folder. A line whose file is gone is not among them."""
    siblings = [path for path in sorted(folder.iterdir()) if path.is_file()]
    index_path = next((path for path in siblings if places.name_of(path) == NAME), None)
    try:
        return of(document.read(index_path)[0], siblings) if index_path else {}
    except (InvalidInputError, OSError):
        return {}  # reported when the index itself is read


def of(parsed: document.Document, siblings: Iterable[Path]) -> dict[Path, IndexLine]:
    topic_files = {
        name: path
        for path in siblings
        if (name := places.name_of(path)) != NAME and places.role_of(path) == "notes"
    }
    if not topic_files:
        return {}  # without parsing what may be a long file
    found = {topic_files[name]: line for name, line in lines(parsed).items() if name in topic_files}
    # Elsewhere, a table of files is more likely a list of a project's documents.
    return {path: line for path, line in found.items() if line.is_item or _is_in_memory_folder(path)}


def _is_in_memory_folder(path: Path) -> bool:
    return any(
        folder.name.lower().endswith(("memory", "memories", "memory-bank")) for folder in path.parents[:2]
    )


def lines(parsed: document.Document) -> dict[str, IndexLine]:
    """Each file's line, by its name in lower case: the first that begins with it, or else lists it."""
    found: list[tuple[tuple[bool, bool], IndexLine]] = []
    for section in parsed.sections:
        for item in (item for block in section.blocks for item in _candidates(parsed, block)):
            is_item = item.kind == "item"
            whole = parsed.item_text(item) if is_item else parsed.lines[item.start].strip()
            listed = parts(whole)
            for part in listed:
                text = whole if len(listed) == 1 else listed[0].before * (part is listed[0]) + part.text
                line = IndexLine(
                    item.start, text, part.label, section.headings, item.end, part.name, whole, is_item
                )
                is_later = part is not listed[0] or bool(re.search(r"\w", part.before))
                found.append(((not is_item, is_later), line))
    first: dict[str, IndexLine] = {}
    for _, line in sorted(found, key=lambda ranked: ranked[0]):
        first.setdefault(line.name, line)
    return dict(sorted(first.items(), key=lambda ranked: ranked[1].number))


def _candidates(parsed: document.Document, block: Block) -> Iterable[Block]:
    """List items, a table's rows, or the lines of a paragraph that has only links below its first."""
    if block.kind == "table":
        return (row for row in block.rows()[1:] if parsed.lines[row.start].lstrip().startswith("|"))
    if block.kind == "paragraph" and "](" in parsed.lines[block.end - 1]:
        first, *rest = rows = block.rows()
        linking = rest if parsed.lines[first.start].rstrip().endswith((":", "：", "**")) else rows
        return linking if all(_is_bare_link(parsed.lines[row.start].strip()) for row in linking) else ()
    return _heads(block.items)


def _is_bare_link(line: str) -> bool:
    """A sentence that only begins with a link is none."""
    link = _LINK.match(line.lstrip("*_"))
    return bool(link and _AFTER_BARE_LINK.match(link.string, link.end()))


def _heads(items: Iterable[Block]) -> Iterator[Block]:
    for item in items:
        if item.kind == "item":
            yield item.head()
            yield from _heads(item.inner)


def _name(link: re.Match[str]) -> str:
    return unquote(link[2]).removeprefix("./").lower()


def parts(line: str) -> list[IndexPart]:
    """The files that a line lists. A link inside a sentence only mentions its file."""
    if line.startswith("|"):
        return _row_parts(line)
    links = list(_LINK.finditer(line))
    prefix = _PREFIX.fullmatch(line, 0, links[0].start()) if links else None
    if prefix is None or grouping.is_rule(prefix[1] or ""):
        return []
    starts = [(links[0], 0, len(prefix[0].rstrip("*_")))]
    for previous, link in pairwise(links):
        if between := _BETWEEN.search(line, max(previous.end(), link.start() - 100), link.start()):
            starts.append((link, *between.span()))
    ends = [*(start for _, start, _ in starts[1:]), len(line)]
    return [
        IndexPart(_name(link), link[1], line[start:own], line[own:end])
        for (link, start, own), end in zip(starts, ends, strict=True)
    ]


def _row_parts(row: str) -> list[IndexPart]:
    """A row lists the one file that has a cell to itself: the first, or one after a short label."""
    cells, found = [cell.strip() for cell in row.strip("|").split("|")], list[IndexPart]()
    for cell in cells:
        if link := _LINK.fullmatch(cell.strip("*_")):
            found.append(IndexPart(_name(link), link[1], "", row))
        elif named := _FILE_CELL.fullmatch(cell):
            found.append(IndexPart((name := named[1] or named[2]).lower(), name, "", row))
        elif (
            not found
            and cell is cells[0]
            and (grouping.is_rule(cell) or grouping.has_words(cell, _LABEL_WORDS + 1))
        ):
            return []
    return found if len(found) == 1 else []


def _joined(listed: list[IndexPart], kept: list[IndexPart]) -> str | None:
    """A line with only some of its parts."""
    if not kept:
        return None
    return listed[0].before + kept[0].text + "".join(part.before + part.text for part in kept[1:])


def without(line: str, names: Set[str], unlisted: Set[str]) -> str | None:
    """What stays of a line when these files go. An `unlisted` file keeps its link, as it has no other."""
    listed, kept = parts(line), list[IndexPart]()
    for part in listed:
        if part.name not in names:
            kept.append(part)
        else:
            mentioned = (link for link in _LINK.finditer(part.text) if _name(link) in unlisted)
            kept += [IndexPart(_name(link), link[1], ", ", link[0]) for link in mentioned]
    return _joined(listed, kept)


def replaced(line: str, name: str, change: Callable[[str], str]) -> str:
    """The line, with a change to only what it says about one file."""
    return "".join(
        part.before + (change(part.text) if part.name == name else part.text) for part in parts(line)
    )


def mentioned(text: str) -> set[str]:
    rows = (line.strip() for line in text.splitlines() if line.lstrip().startswith("|"))
    return {*map(_name, _LINK.finditer(text)), *(part.name for row in rows for part in _row_parts(row))}
