"""One transaction, with one reading of the clock and of the settings."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import chain
from typing import Any, TypeVar

import msgspec
from sqlalchemy import (
    ColumnElement,
    Connection,
    CursorResult,
    Executable,
    TableClause,
    bindparam,
    func,
    select,
)

from memgui.domain.settings import Settings
from memgui.store import schema
from memgui.util import times

T = TypeVar("T")
Rows = CursorResult[*tuple[Any, ...]]

_ROWS_A_STATEMENT = 50
_SETTINGS = select(schema.settings)
_LOCAL = select(schema.local.c.value).where(schema.local.c.name == bindparam("name"))
GIVEN = select(func.json_each(bindparam("given")).table_valued("value").c.value)
"""`among` for statements that are kept: its values come later, as JSON."""


def to_json(value: Any) -> str:
    return msgspec.json.encode(value).decode()


def among(column: ColumnElement[Any], values: Iterable[int] | Iterable[str]) -> ColumnElement[bool]:
    """`column IN values`, as one parameter however many values there are."""
    return column.in_(select(func.json_each(to_json(list(values))).table_valued("value").c.value))


def _without_empty_columns(
    names: list[str], rows: Sequence[tuple[Any, ...]]
) -> tuple[list[str], Sequence[tuple[Any, ...]]]:
    """Leave out the columns that are NULL in every row. The driver binds a NULL slower than any value."""
    columns = dict(zip(names, zip(*rows, strict=True), strict=True))
    filled = {name: values for name, values in columns.items() if values.count(None) < len(values)}
    return list(filled), rows if len(filled) == len(names) else list(zip(*filled.values(), strict=True))


class Transaction:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.now = times.now()
        self.now_micros = times.to_micros(self.now)

    @cached_property
    def settings(self) -> Settings:
        stored = {name: msgspec.json.decode(value) for name, value in self.execute(_SETTINGS)}
        return Settings().changed(stored) if stored else Settings()

    def execute(self, statement: Executable, values: dict[str, Any] | None = None) -> Rows:
        return self.connection.execute(statement, values)

    def sql(self, text: str, values: Any = None) -> Rows:
        """Run SQL that is given as text."""
        return self.connection.exec_driver_sql(text, values)

    def define(self, name: str, function: Callable[..., Any]) -> None:
        """Let this connection's SQL call a Python function."""
        driver: Any = self.connection.connection.driver_connection
        driver.create_function(name, -1, function, deterministic=True)

    def scalar(self, statement: Executable) -> Any:
        return self.execute(statement).scalar()

    def column(self, statement: Executable) -> list[Any]:
        """The first column of a query's rows."""
        return list(self.execute(statement).scalars())

    def insert(
        self, table: TableClause, rows: Sequence[tuple[Any, ...]], *, verb: str = "INSERT", width: int = 0
    ) -> None:
        """Add rows given in column order. Plain tuples go in three times as fast as named values."""
        if not rows:
            return
        names = [f'"{name}"' for name in table.columns.keys()[: width or None]]
        if len(rows) >= _ROWS_A_STATEMENT:
            names, rows = _without_empty_columns(names, rows)
        start, slots = (
            f"{verb} INTO {table.name} ({', '.join(names)}) VALUES ",
            f"({', '.join('?' * len(names))})",
        )
        # Triggers and AUTOINCREMENT cost per statement. FTS5 flushes after any that has several rows.
        grouped = 0 if table is schema.fulltext else len(rows) - len(rows) % _ROWS_A_STATEMENT
        if grouped:
            groups = (rows[at : at + _ROWS_A_STATEMENT] for at in range(0, grouped, _ROWS_A_STATEMENT))
            self.sql(
                start + ", ".join([slots] * _ROWS_A_STATEMENT), [tuple(chain(*group)) for group in groups]
            )
        if rest := rows[grouped:]:
            self.sql(start + slots, rest)

    def local(self, name: str, kind: type[T]) -> T | None:
        """A value that belongs to this copy of the store, and that a restore leaves alone."""
        value = self.execute(_LOCAL, {"name": name}).scalar()
        return None if value is None else msgspec.json.decode(value, type=kind)

    def set_local(self, name: str, value: Any) -> None:
        """Store a value for `local`. None deletes it."""
        if value is None:
            self.execute(schema.local.delete().where(schema.local.c.name == name))
        else:
            self.insert(schema.local, [(name, to_json(value))], verb="REPLACE")

    def store_version(self) -> int:
        driver: Any = self.connection.connection.driver_connection
        return int(driver.execute("PRAGMA user_version").fetchone()[0])

    def last_seq(self) -> int:
        """The highest `seq` ever given out. None is used twice."""
        return int(self.sql("SELECT seq FROM sqlite_sequence WHERE name = 'events'").scalar() or 0)
