"""Looks at a source on disk. Nothing here writes."""

import os
import re
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from memgui.errors import InvalidInputError, LimitError
from memgui.formats import limits, markdown, stray_bytes, text
from memgui.formats.agents import FORMATS
from memgui.formats.agents.base import AgentFormat, SourceInput
from memgui.formats.agents.notes import MARKDOWN
from memgui.formats.entries import Entry, Skip
from memgui.formats.markdown import document, index, places
from memgui.formats.markdown.regrouping import Known
from memgui.store.sources import external_db, line_runs
from memgui.store.sources.file_versions import Content
from memgui.util.files import folded

_UNSTORABLE = re.compile(r"[\x00-\x1f\ud800-\udfff]")


def format_of(path: Path) -> AgentFormat | None:
    """The agent's format that a file or folder is in, if any."""
    if path.is_dir() or places.is_markdown(path):
        return next((form for form in FORMATS.values() if form.claims(path)), MARKDOWN)
    with path.open("rb") as stream:
        is_database = stream.read(len(external_db.SIGNATURE)) == external_db.SIGNATURE
    with suppress(InvalidInputError, UnicodeError):
        if is_database:
            with external_db.opened(path) as database:
                return next(
                    (form for form in FORMATS.values() if form.tables and form.tables <= database.names), None
                )
        head = _head(path)
        # Logs last: the lines of other files can have a session's id too.
        in_turn = sorted(FORMATS.values(), key=lambda form: form.medium == "log")
        return next((form for form in in_turn if form.begins(head)), None)
    return None


def recognise(path: Path) -> AgentFormat | None:
    """The format of a file that is one agent's own, and is not plain Markdown."""
    if places.is_markdown(path):
        return None
    return format_of(path)


def _head(path: Path) -> str:
    """Also of a file in an encoding that is refused, so that its reader can say so."""
    try:
        opened = text.open_text(path)
    except InvalidInputError:
        opened = path.open(encoding="latin_1")
    with opened:
        return opened.read(1 << 18)


def belongs(form: AgentFormat, root: Path, path: Path) -> bool:
    """Whether a source at `root` can have this file."""
    return ".." not in path.parts and path.is_relative_to(root) and form.owns(root, path)


def listing(form: AgentFormat, root: Path) -> tuple[list[str], list[str]]:
    """A source's files and folders. Raises if any folder cannot be listed, which is not "empty"."""
    if not stat.S_ISDIR(root.stat().st_mode):
        return [str(root)], []

    def fail(error: OSError) -> None:
        raise error

    found, folders = [], []
    for folder, inside, names in os.walk(root, onerror=fail):
        inside[:] = sorted(filter(places.may_hold_memories, inside)) if form.recursive else []
        folders.append(folder)
        paths = (Path(folder, name) for name in sorted(names) if not _UNSTORABLE.search(name))
        found += [str(path) for path in paths if belongs(form, root, path)]
    return found, folders


def as_listed(path: Path) -> Path:
    """The path as its folders spell it. On macOS other capitals and accents find the same file."""
    if path == path.parent:
        return path
    folder = as_listed(path.parent)
    with suppress(OSError):
        names = [child.name for child in folder.iterdir()]
        if path.name not in names and os.path.lexists(path):
            return folder / next((name for name in names if folded(name) == folded(path.name)), path.name)
    return folder / path.name


def stamp(path: str, *, database: bool = False) -> str | None:
    """A value that changes whenever the file does, got without reading it. None if it is not there."""
    try:
        info = os.stat(path)  # noqa: PTH116  (this runs for every file, every second)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        return str(error.errno)
    own = f"{info.st_size} {info.st_mtime_ns} {info.st_ctime_ns} {info.st_ino}"
    if database:
        with suppress(OSError):
            if (wal := Path(f"{path}-wal").stat()).st_size:
                return f"{own} {wal.st_size} {wal.st_mtime_ns}"
    return own


def content(path: Path) -> Content:
    try:
        info = path.stat()
    except FileNotFoundError:
        return Content(None)
    if not stat.S_ISREG(info.st_mode):
        raise InvalidInputError("it is not an ordinary file")
    if info.st_size > document.MAX_BYTES:
        raise LimitError("it is over the limit of 50 MiB for an agent's text file")
    said, encoding = text.decode(path.read_bytes())
    if "\0" in said and (places.is_markdown(path) or not line_runs.is_json(said)):  # there, a line is broken
        raise InvalidInputError(text.NOT_TEXT)
    return Content(said, encoding, stat.S_IMODE(info.st_mode) & 0o777)


class Log:
    """The numbered lines of a file that only grows, from a position on. An endless one is cut off."""

    def __init__(self, path: Path, start: int = 0) -> None:
        self._path = path
        self.position = start if start <= path.stat().st_size else 0
        """After the last whole line that was read."""

    def __iter__(self) -> Iterator[tuple[int, str]]:
        with self._path.open("rb") as stream:
            read = partial(stream.readline, limits.MAX_LINE)
            sizes = (min(1 << 20, self.position - at) for at in range(0, self.position, 1 << 20))
            earlier = sum(stream.read(size).count(b"\n") for size in sizes)
            for number, line in enumerate(iter(read, b""), earlier + 1):
                end = line
                while len(end) == limits.MAX_LINE and not end.endswith(b"\n"):
                    end = read()
                yield number, line.decode("latin_1" if len(line) == limits.MAX_LINE else "utf_8", "replace")
                if not end.endswith(b"\n"):
                    return
                self.position = stream.tell()


def whole(form: AgentFormat, path: Path) -> list[Entry | Skip]:
    """All that a file says now."""
    if form.medium == "database":
        with external_db.opened(path) as database:
            try:
                return list(form.read(SourceInput(path, tables=database)))
            except (KeyError, TypeError):
                raise InvalidInputError(f"its tables are not as in {form.title}") from None
    if form.medium == "log":
        return list(form.read(SourceInput(path, lines=Log(path))))
    said, encoding = (found := content(path)).text or "", found.encoding
    return [*form.read(SourceInput(path, said)), *stray_bytes.notices(said, encoding, path.name)]


def notes(path: Path, name: str, reader: markdown.Reader, known: Known | None) -> Iterable[Entry | Skip]:
    """A Markdown file's entries for an import, in the format that linking it would use."""
    form = format_of(path) if places.is_markdown(path) else None
    if form is None or form is MARKDOWN or not form.owns(path, path):
        return reader.read(path, name, known)
    found = content(path)
    entries = form.read(SourceInput(path, found.text or "", reader=reader, known=known))
    return [*stray_bytes.notices(found.text or "", found.encoding, name), *entries]


def is_index(path: Path) -> bool:
    return places.name_of(path) == index.NAME


def index_lines(said: str | None, siblings: Iterable[Path]) -> dict[Path, index.IndexLine]:
    return index.of(document.Document(text.plain(said or "")), siblings)


class Parser:
    """Reads texts as if they were a source's files, whatever is on disk."""

    def __init__(self, form: AgentFormat, *, dated: bool = False) -> None:
        self._form, self._dated = form, dated
        self._reader = markdown.Reader()
        self.lines: dict[Path, dict[Path, index.IndexLine]] = {}
        """For each folder, the index lines of its topic files."""

    def assume_index(self, folder: Path, said: str | None, siblings: Iterable[Path]) -> None:
        self.lines[folder] = index_lines(said, siblings) if said and self._form.has_index else {}

    def read(self, path: Path, said: str | None, known: Known | None) -> list[Entry | Skip]:
        if said is None:
            return []
        self._reader.assume_index(path.parent, self.lines.get(path.parent, {}))
        return list(
            self._form.read(SourceInput(path, said, reader=self._reader, known=known, dated=self._dated))
        )

    def entries(self, path: Path, said: str | None, known: Known | None) -> list[Entry]:
        return [entry for entry in self.read(path, said, known) if isinstance(entry, Entry)]
