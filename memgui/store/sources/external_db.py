"""Other programs' SQLite databases, which are only ever read."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote

from pysqlite3 import dbapi2 as sqlite

from memgui.errors import InvalidInputError, LimitError

SIGNATURE = b"SQLite format 3\0"
_EXPANSION_AT_MOST = 10


class Database:
    """Another program's database, open for reading.

    Only stored values are read: views, virtual tables and generated columns can compute anything.
    """

    def __init__(self, connection: Any) -> None:
        self._connection = connection
        tables = "SELECT name FROM pragma_table_list WHERE schema = 'main' AND type = 'table'"
        self.names = {name for (name,) in connection.execute(tables)}
        size = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        self._room = _EXPANSION_AT_MOST * connection.execute(size).fetchone()[0]

    def rows(self, table: str) -> list[dict[str, Any]]:
        """Every row of a table, with whichever columns this version of the program has.

        Empty if it lacks the table.
        """
        if table not in self.names:
            return []
        columns = [
            name for (name,) in self._connection.execute("SELECT name FROM pragma_table_info(?)", [table])
        ]
        found = []
        for row in self._connection.execute(
            f"SELECT {', '.join(map(_quoted, columns))} FROM {_quoted(table)}"
        ):
            self._room -= sum(len(value) for value in row if isinstance(value, str | bytes))
            if self._room < 0:  # a column's default stands in every row, and is stored once
                raise LimitError(f"its rows are over the limit of {_EXPANSION_AT_MOST} times its size")
            found.append(dict(zip(columns, row, strict=True)))
        return found


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


@contextmanager
def opened(path: Path) -> Iterator[Database]:
    """Open a database read-only, as one consistent view that includes what is still only in the WAL."""
    uri = f"file:{quote(os.fsencode(path), safe='')}?mode=ro"  # SQLite refuses a network share's usual URI
    try:
        with closing(sqlite.connect(uri, uri=True, isolation_level=None)) as connection:
            connection.text_factory = lambda data: data.decode(errors="replace")
            connection.executescript("PRAGMA trusted_schema = OFF; PRAGMA query_only = ON; BEGIN")
            yield Database(connection)
    except (sqlite.Error, UnicodeError) as error:
        raise InvalidInputError(f"it cannot be read as a SQLite database: {error}") from None
