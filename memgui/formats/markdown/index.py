"""`MEMORY.md` as the index of a memory folder: one line for each topic file."""

import re
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import unquote

from msgspec import Struct

from memgui.errors import InvalidInputError
from memgui.formats.markdown import document, pieces, places

NAME = "memory.md"
_LINK = re.compile(r"\W*?\[(.+?)\]\(<?([^)>#]+\.md)(?:#[^)]*)?>?\)", re.IGNORECASE)


class Line(Struct, frozen=True):
    number: int
    text: str
    label: str
    headings: tuple[str, ...]
    end: int


def read(folder: Path) -> dict[Path, Line]:
    """The index line of each topic file in a folder. A line whose file is gone is not among them."""
    siblings = [path for path in sorted(folder.iterdir()) if path.is_file()]
    index_path = next((path for path in siblings if places.name_of(path) == NAME), None)
    try:
        parsed = document.read(index_path) if index_path else document.Document("")
    except (InvalidInputError, OSError):
        return {}  # reported when the index itself is read
    return of(parsed, siblings)


def of(parsed: document.Document, siblings: Iterable[Path]) -> dict[Path, Line]:
    topic_files = {
        name: path
        for path in siblings
        if (name := places.name_of(path)) != NAME and places.role_of(path) == "notes"
    }
    return {topic_files[name]: line for name, line in lines(parsed).items() if name in topic_files}


def lines(parsed: document.Document) -> dict[str, Line]:
    """The first line that points at each file, by its name in lower case."""
    found: dict[str, Line] = {}
    for section in parsed.sections:
        for item in (item for block in section.blocks for item in block.items):
            text = pieces.item_text(parsed, item)
            if link := _LINK.match(text):
                name = unquote(link[2]).removeprefix("./").lower()
                found.setdefault(name, Line(item.start, text, link[1], section.headings, item.end))
    return found
