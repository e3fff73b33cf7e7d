"""From the paths that a user gives to files of a known format, and their entries."""

import hashlib
import io
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import count, islice
from pathlib import Path
from typing import IO

from memgui.errors import InvalidInputError, PassphraseError
from memgui.formats import agents, markdown, markdown_export
from memgui.formats.entries import Entry, Skip, shape
from memgui.formats.markdown import dates, places
from memgui.formats.markdown.regrouping import Known
from memgui.formats.text import open_text
from memgui.sources.sync import reading
from memgui.transfer.detect import Detected, recognise
from memgui.transfer.file_formats import IMPORTED
from memgui.util import files

_FOUND_BY = (*(suffix for form in IMPORTED.values() for suffix in form.found_by), ".sqlite3")


class Inputs:
    """The files of one import."""

    def __init__(
        self, paths: Iterable[Path], file_format: str | None = None, passphrase: str | None = None
    ) -> None:
        if file_format not in (None, *IMPORTED):
            raise InvalidInputError(f"The format must be one of {', '.join(IMPORTED)}.")
        self._format, self._passphrase = file_format, passphrase
        self._markdown = markdown.Reader()
        self.names: dict[Path, str] = {}
        """Each file, with what messages call it."""
        real_paths: set[Path] = set()
        for given in paths:
            for path, name in self._expand(Path(os.path.abspath(given.expanduser()))):  # noqa: PTH100
                real = path.resolve() if path.is_symlink() else path  # CLAUDE.md often leads to AGENTS.md
                if real not in real_paths:
                    real_paths.add(real)
                    self.names[path] = name

    def _expand(self, path: Path) -> Iterator[tuple[Path, str]]:
        if not path.exists():
            raise InvalidInputError(f"{path} does not exist.")
        path = reading.as_listed(path.resolve() if path.is_dir() else path.parent.resolve() / path.name)
        if not path.is_dir():
            yield from ((file, file.name) for file in (path, *self._markdown.topic_files(path)))
            return
        found = False
        for folder, folders, names in os.walk(path):
            folders[:] = sorted(filter(places.may_hold_memories, folders))
            for file in (Path(folder, name) for name in sorted(names)):
                if (places.is_markdown(file) or file.suffix.lower() in _FOUND_BY) and file.is_file():
                    found = True
                    yield file, str(file.relative_to(path))
        if not found:
            raise InvalidInputError(f"{path} has no Markdown, JSON Lines or CMA files in it.")

    def kind(self, path: Path) -> Detected:
        """Detect a file's format. Raises for a file that is in no format, or is past its format's limit."""
        kind = recognise(path, self._format)
        if kind.file_format:
            kind.file_format.check_size(path)
        return kind

    def read(
        self,
        path: Path,
        kind: Detected,
        private: Path,
        report: Callable[[float], None],
        stored: Iterable[str],
    ) -> Iterator[Entry | Skip]:
        """A file's entries. The `stored` texts keep their bounds. Raises if the file cannot be read."""
        name = self.names[path]
        if kind.holds == "notes":
            known = Known(shapes, set()) if (shapes := set(map(shape, stored))) else None
            yield from _own_export(path, name) or reading.notes(path, name, self._markdown, known)
            return
        if not (kind.file_format and (read := kind.file_format.read)):
            yield from reading.whole(agents.FORMATS[kind.format], path)
            return
        with self._unsealed(path, private, report) if kind.encrypted else open_text(path) as stream:
            entries = read(stream, name, ticker(stream, lambda done: report(done / 10)))
            tick = ticker(stream, report)
            for entry in entries:
                tick()
                yield entry

    def has_notes(self, path: Path, kind: Detected) -> bool:
        """Whether a file is an agent's text file, and not one whose rows name their own project."""
        if kind.holds != "notes":
            return not kind.file_format and agents.FORMATS[kind.format].rewrite is not None
        with open_text(path) as stream:
            return not markdown_export.is_export(islice(stream, 5))

    @contextmanager
    def _unsealed(
        self, path: Path, private: Path, report: Callable[[float], None]
    ) -> Iterator[io.TextIOWrapper]:
        from memgui.formats.cma import sealing

        if self._passphrase is None:
            raise PassphraseError(
                f"{self.names[path]} is not text. If it is an encrypted CMA archive, give its passphrase."
            )
        with path.open("rb") as sealed, files.nameless(private) as plain:
            for chunk in sealing.unseal(sealed, path.stat().st_size, self._passphrase):
                report(0)
                plain.write(chunk)
            plain.seek(0)
            with io.TextIOWrapper(plain, encoding="utf-8", errors="surrogateescape") as stream:
                yield stream

    def digest(self, path: Path) -> str:
        """A hash of a file that is equal for a copy under the same name. After a colon comes its project."""
        with path.open("rb") as stream:
            content = hashlib.file_digest(stream, "sha256")
        if places.is_markdown(path):
            content.update(places.name_of(path).encode(errors="replace"))
            return f"{content.hexdigest()}:{self._markdown.project(path)}"
        return f"{content.hexdigest()}:"


def _own_export(path: Path, name: str) -> Iterator[Entry | Skip] | None:
    """The entries of a Markdown export, or None for any other file."""
    with open_text(path) as stream:
        head = list(islice(stream, 5))
        if not markdown_export.is_export(head):
            return None
        return markdown_export.read([*head, *stream], name, dates.Dates(path, {}, None).of(""))


def ticker(stream: IO[str], report: Callable[[float], None]) -> Callable[[], None]:
    """A function to call for each line, which now and then reports how much of the file has been read."""
    calls, size = count(), os.fstat(stream.fileno()).st_size or 1

    def tick() -> None:
        if next(calls) % 500 == 0:
            report(os.lseek(stream.fileno(), 0, os.SEEK_CUR) / size)

    return tick
