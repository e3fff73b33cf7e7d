"""What every agent's format provides, for importing and for linking alike."""

import uuid
from collections.abc import Callable, Iterable, Sequence, Set
from pathlib import Path
from typing import Any, Literal, Protocol

import msgspec
from msgspec import Struct

from memgui.domain import fields
from memgui.domain.diff import USAGE_FIELDS
from memgui.errors import InvalidInputError
from memgui.formats import markdown
from memgui.formats.entries import Entry, Skip, fingerprint
from memgui.formats.markdown.regrouping import Known
from memgui.formats.markdown.splice import MemoryChange

Row = dict[str, Any]


class Tables(Protocol):
    def rows(self, table: str) -> list[Row]: ...


class _NoTables:
    def rows(self, table: str) -> list[Row]:
        return []


class SourceInput(Struct, frozen=True):
    """One file: its text, a database's tables, or a log's lines with their numbers."""

    path: Path
    text: str = ""
    tables: Tables = msgspec.field(default_factory=_NoTables)
    lines: Iterable[tuple[int, str]] = ()
    reader: markdown.Reader = msgspec.field(default_factory=markdown.Reader)
    known: Known | None = None
    dated: bool = True
    """False where the moment of the change is known, so that none need be looked up."""


class EntityLines(Protocol):
    """A file of JSON Lines in which each line names a subject, and holds the memories about it."""

    @property
    def broken_lines(self) -> set[str]:
        """The lines that cannot be read."""

    @property
    def whole_names(self) -> set[str]:
        """The subjects that no broken line names."""


class AgentFormat(Struct, frozen=True, kw_only=True):
    name: str
    """Stored with each linked source, so it never changes."""
    title: str
    label: str = ""
    """Added to the name of a source, to tell it from its agent's others."""
    medium: Literal["text", "database", "log"]
    """Only of a text are versions kept. A log is only ever added to."""
    linkable: bool = True

    # How it is recognised.
    claims: Callable[[Path], bool] = lambda path: False
    """Whether a folder, or a Markdown file, is in this format and not plain Markdown."""
    tables: Set[str] = frozenset()
    """The tables that a database is known by."""
    begins: Callable[[str], bool] = lambda head: False
    """Whether a file that starts like this is one."""
    refusal: Callable[[str], str | None] = lambda head: None
    """For a related file that starts like this and is not read, why, and what to take instead."""

    # Which files a source has.
    owns: Callable[[Path, Path], bool] = lambda root, path: path == root
    """Given a source's path and a path at or below it, whether that is one of its files."""
    recursive: bool = False
    """A source takes in the folders inside it."""
    project_of: Callable[[Path], str | None] = lambda path: None
    """The project that a source is for, where the format has its own way to say so."""

    # How it is read.
    read: Callable[[SourceInput], Iterable[Entry | Skip]]
    check: Callable[[str], object] = lambda text: None
    """Raises what `read` would about a text as a whole."""
    has_index: bool = False
    """A `MEMORY.md` in it lists the topic files beside it."""
    shows_lines: bool = False
    """Invisible characters are reported by file and line, and not by memory."""
    entity_lines: Callable[[str], EntityLines] | None = None
    """For JSON Lines, which have no headings and whose lines stand alone: sorts out the broken ones."""
    archive_reasons: Set[str] = frozenset()
    """Every `archived_reason` that `read` gives for a database's rows."""

    # How it is written.
    rewrite: Callable[[str, Sequence[MemoryChange]], str] | None = None
    """None for a format that memgui never writes."""
    lock: Callable[[Path], Path | None] = lambda path: None
    """The file that its agent locks while it changes this one."""
    suffixes: tuple[str, ...] = ()
    """Where `owns` takes any name, the only suffixes under which a stored version is put back."""


def row_id(*identity: object) -> str:
    """The same id whenever and wherever a row is read."""
    return str(uuid.uuid5(uuid.NAMESPACE_OID, repr(identity)))


def from_json(text: object, kind: Any = Any) -> Any:
    try:
        return msgspec.json.decode(text, type=kind) if isinstance(text, str) else None
    except (msgspec.DecodeError, RecursionError, UnicodeError):
        return None


def entry(where: str, line: object, *states: Row, is_journal: bool = False) -> Entry | Skip:
    """An entry from the states that it has had, the present one last. A row's id serves as its line."""
    try:
        *earlier, values = (
            fields.clean(state, fields.JOURNAL if is_journal else fields.RECORD) for state in states
        )
    except InvalidInputError as error:
        return Skip(where, str(error))
    said = {name: value for name, value in values.items() if name not in USAGE_FIELDS}
    number = line if isinstance(line, int) and 0 <= line < 1 << 62 else 0
    return Entry(values, number, fingerprint([said, len(earlier)]), is_journal, earlier=tuple(earlier))


def present(row: Row, *names: str) -> Row:
    return {name: row[name] for name in names if row.get(name) not in (None, "")}


def in_project(name: object) -> Row:
    return {"scope": "repository", "namespace": name} if name else {"scope": "user"}
