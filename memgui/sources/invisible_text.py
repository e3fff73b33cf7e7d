"""Where linked files and memories have characters that an agent reads and a person cannot see."""

from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from memgui.domain import phrases
from memgui.errors import InvalidInputError
from memgui.formats.agents import FORMATS
from memgui.formats.text import plain
from memgui.model import short_id
from memgui.sources.sync import reading
from memgui.store.database import Store
from memgui.store.query import queries
from memgui.store.sources import linked
from memgui.util import control_chars


class InvisiblePlace(NamedTuple):
    name: str
    """A file and its line, or a memory."""
    characters: int


def places(store: Store) -> list[InvisiblePlace]:
    """The lines of linked Markdown files as they are on disk, then the active memories from elsewhere."""
    with store.read() as tx:
        paths = [
            path
            for link in linked.every(tx)
            if link.format in FORMATS and FORMATS[link.format].shows_lines
            for path, file in linked.files_of(tx, link.id).items()
            if file.stamp
        ]
        counts = {key: count for key, text in queries.texts_beyond_ascii(tx) if (count := _count(text))}
        records = queries.by_key(tx, list(counts))
    found, read = [], set()
    for path in paths:
        with suppress(OSError, InvalidInputError):  # a source's standing says what cannot be read
            found += _lines(path)
            read.add(path)
    for key, record in records.items():
        if not (record.linked and record.source and record.source.path in read):
            origin = f" ({phrases.in_file(record.source.path, record.source.line)})" if record.source else ""
            found.append(InvisiblePlace(f"Memory {short_id(record.id)}{origin}", counts[key]))
    return found


def _count(text: str) -> int:
    return sum(end - start for start, end in control_chars.invisible(text))


def _lines(path: str) -> list[InvisiblePlace]:
    text = plain(reading.content(Path(path)).text or "")
    counts = Counter[int]()
    line, position = 1, 0
    for start, end in control_chars.invisible(text):
        line, position = line + text.count("\n", position, start), start
        counts[line] += end - start
    return [InvisiblePlace(phrases.in_file(path, line), count) for line, count in counts.items()]
