"""Markdown files and folders: the format that most agents share, and what its variants build on."""

from collections.abc import Callable, Iterator
from pathlib import Path

from memgui.formats.agents.base import AgentFormat, SourceInput
from memgui.formats.entries import Entry, Skip
from memgui.formats.markdown import document, places, splice
from memgui.formats.markdown.document import Document
from memgui.formats.text import plain


def read(given: SourceInput, *, separated: bool = False) -> Iterator[Entry | Skip]:
    """A Markdown file's entries. With `separated`, they are what lies between its "§" lines."""
    parsed, path = Document(plain(given.text), given.path), given.path
    return given.reader.entries(parsed, path, path.name, given.known, separated=separated, dated=given.dated)


def check(text: str) -> None:
    """Raise if a text cannot be read as Markdown."""
    document.check(plain(text))


def only(*names: str) -> Callable[[Path, Path], bool]:
    """An `AgentFormat.owns` for files with these names, in lower case, at the top of a source."""
    return lambda root, path: places.name_of(path) in names and root in (path, path.parent)


MARKDOWN = AgentFormat(
    name="markdown",
    title="Markdown",
    medium="text",
    read=read,
    check=check,
    rewrite=splice.rewrite,
    owns=lambda root, path: places.is_markdown(path),
    recursive=True,
    has_index=True,
    shows_lines=True,
)
