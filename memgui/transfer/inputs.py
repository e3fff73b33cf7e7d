"""From the paths that a user gives to files of a known format, and their entries."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path

from memgui.errors import InvalidInputError
from memgui.formats import jsonl, markdown
from memgui.formats.entries import Entry, Skip
from memgui.formats.markdown import places
from memgui.formats.text import open_text

FORMATS = ("markdown", "jsonl")
_JSONL_ENDINGS = (".jsonl", ".ndjson")
_AGENT_FOLDERS = (".claude", ".codex", ".cursor", ".gemini", ".hermes", ".openclaw")
_OTHER_PEOPLES_FOLDERS = ("node_modules", "site-packages", "vendor", "__pycache__")
# A file in which this many lines come before any good one is in some other format.
_BAD_LINES_AT_MOST = 1000


class Inputs:
    """The files of one import."""

    def __init__(self, paths: Iterable[Path], file_format: str | None = None) -> None:
        if file_format not in (None, *FORMATS):
            raise InvalidInputError(f"The format must be one of {', '.join(FORMATS)}.")
        self._format = file_format
        self._markdown = markdown.Reader()
        self.names: dict[Path, str] = {}
        """Each file, with what messages call it."""
        real_paths: set[Path] = set()
        for given in paths:
            for path, name in self._expand(Path(os.path.abspath(given.expanduser()))):  # noqa: PTH100
                if path.resolve() not in real_paths:  # CLAUDE.md is often a link to AGENTS.md
                    real_paths.add(path.resolve())
                    self.names[path.parent.resolve() / path.name] = name

    def _expand(self, path: Path) -> Iterator[tuple[Path, str]]:
        if not path.exists():
            raise InvalidInputError(f"{path} does not exist.")
        if not path.is_dir():
            path = path.parent.resolve() / path.name
            yield from ((one, one.name) for one in (path, *self._markdown.topic_files(path)))
            return
        found = False
        for folder, folders, names in os.walk(path):
            folders[:] = sorted(filter(_may_hold_memories, folders))
            for file in (Path(folder, name) for name in sorted(names)):
                if (places.is_markdown(file) or file.suffix.lower() in _JSONL_ENDINGS) and file.is_file():
                    found = True
                    yield file, str(file.relative_to(path))
        if not found:
            raise InvalidInputError(f"{path} has no Markdown or JSON Lines files in it.")

    def read(self, path: Path, on_position: Callable[[int], None]) -> Iterator[Entry | Skip]:
        """A file's entries. Raises if the file as a whole cannot be read."""
        name = self.names[path]
        if (self._format or _recognise(path)) == "markdown":
            yield from self._markdown.read(path, name)
            return
        with open_text(path) as stream:
            for count, entry in enumerate(_unless_foreign(jsonl.read(stream, name))):
                if count % 1000 == 0:
                    on_position(os.lseek(stream.fileno(), 0, os.SEEK_CUR))
                yield entry

    def digest(self, path: Path) -> str:
        """Equal for a copy of a file, unless its name or project gives it another meaning."""
        with path.open("rb") as stream:
            content = hashlib.file_digest(stream, "sha256")
        if places.is_markdown(path):
            content.update(f"{places.name_of(path)}\n{self._markdown.project(path)}".encode(errors="replace"))
        return content.hexdigest()


def _may_hold_memories(folder: str) -> bool:
    return folder in _AGENT_FOLDERS or not (folder.startswith(".") or folder in _OTHER_PEOPLES_FOLDERS)


def _recognise(path: Path) -> str:
    with open_text(path) as stream:
        head = stream.read(1 << 16)
    lines = [line.strip() for line in head.split("\n") if line.strip()][:50]
    if "\0" in head:
        raise InvalidInputError("it is not a text file")
    if lines and lines[0].startswith("{") and lines[0].endswith("}") and '"' in lines[0]:
        return "jsonl"
    if places.is_markdown(path):
        return "markdown"
    if lines and (lines[0] in "[{" or lines[0].startswith("[{")):
        raise InvalidInputError("it is one JSON document; JSON Lines has one object on each line")
    if path.suffix.lower() in _JSONL_ENDINGS or any(line.startswith('{"') for line in lines[:5]):
        return "jsonl"
    if path.suffix.lower() in ("", ".txt", ".bak"):
        return "markdown"
    raise InvalidInputError("it is neither Markdown nor JSON Lines")


def _unless_foreign(entries: Iterator[Entry | Skip]) -> Iterator[Entry | Skip]:
    """One clear refusal, not a complaint about every line, for JSON Lines of another program."""
    leading: list[Skip] = []
    for entry in islice(entries, _BAD_LINES_AT_MOST):
        if isinstance(entry, Entry):
            yield from leading
            yield entry
            break
        leading.append(entry)
    else:
        if len(leading) > 1 and all(skip.reason == jsonl.NO_TEXT for skip in leading):
            raise InvalidInputError("its lines have no “text”, so it is not memgui's JSON Lines")
        yield from leading
    yield from entries
