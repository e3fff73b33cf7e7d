"""`MEMORY.md` as the index of a memory folder: one line for each topic file."""

import re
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


def read(folder: Path) -> dict[Path, Line]:
    """The index line of each topic file in a folder. A line whose file is gone is not among them."""
    siblings = [path for path in sorted(folder.iterdir()) if path.is_file()]
    index_path = next((path for path in siblings if places.name_of(path) == NAME), None)
    try:
        parsed = document.read(index_path) if index_path else document.Document("")
    except (InvalidInputError, OSError):
        return {}  # reported when the index itself is read
    topic_files = {
        places.name_of(path): path
        for path in siblings
        if path != index_path and places.role_of(path) == "notes"
    }
    lines: dict[Path, Line] = {}
    for section in parsed.sections:
        for item in (item for block in section.blocks for item in block.items):
            text = pieces.item_text(parsed, item)
            link = _LINK.match(text)
            path = link and topic_files.get(unquote(link[2]).removeprefix("./").lower())
            if link and path and path not in lines:
                lines[path] = Line(item.start, text, link[1], section.headings)
    return lines
