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


class AgentFormat(Struct, frozen=True, kw_only=True):
    name: str
    title: str
    agent: str
    medium: Literal["text", "database", "log"]
    """Only of a text are versions kept. A log is only ever added to."""
    read: Callable[[SourceInput], Iterable[Entry | Skip]]
    check: Callable[[str], object] = lambda text: None
    """Raises what `read` would about a text as a whole."""
    rewrite: Callable[[str, Sequence[MemoryChange]], str] | None = None
    """None for a format that memgui never writes."""
    tables: Set[str] = frozenset()
    """The tables that a database is known by."""
    begins: Callable[[str], bool] = lambda head: False
    """Whether a file that starts like this is one."""
    linkable: bool = True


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
            fields.clean(one, fields.JOURNAL if is_journal else fields.RECORD) for one in states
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
