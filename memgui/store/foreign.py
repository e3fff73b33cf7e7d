"""Other programs' SQLite databases, which are only ever read."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from pysqlite3 import dbapi2 as sqlite

from memgui.errors import InvalidInputError

SIGNATURE = b"SQLite format 3\0"


class Database:
    def __init__(self, connection: Any) -> None:
        self._connection = connection
        self.names = {
            name for (name,) in connection.execute("SELECT name FROM sqlite_schema WHERE type = 'table'")
        }

    def rows(self, table: str) -> list[dict[str, Any]]:
        """Every row, with whichever columns this version of the program has. None if it lacks the table."""
        if table not in self.names:
            return []
        found = self._connection.execute(f'SELECT * FROM "{table}"')
        columns = [column[0] for column in found.description]
        return [dict(zip(columns, row, strict=True)) for row in found]


@contextmanager
def opened(path: Path) -> Iterator[Database]:
    """One consistent view, with what is still only in the WAL."""
    try:
        with closing(
            sqlite.connect(f"{path.as_uri()}?mode=ro", uri=True, isolation_level=None)
        ) as connection:
            connection.text_factory = lambda data: data.decode(errors="replace")
            connection.executescript("PRAGMA trusted_schema = OFF; PRAGMA query_only = ON; BEGIN")
            yield Database(connection)
    except sqlite.Error as error:
        raise InvalidInputError(f"it cannot be read as a SQLite database: {error}") from None
