"""Checking a whole copy of a store before it is relied on."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from pysqlite3 import dbapi2 as sqlite
from sqlalchemy import create_engine
from sqlalchemy.exc import DBAPIError
from sqlalchemy.pool import NullPool

from memgui.errors import BackupError, DamagedStoreError
from memgui.model import Actor
from memgui.store import integrity, migrations
from memgui.store.database import Copy, Store
from memgui.store.transaction import Transaction

NOT_A_STORE = "The backup opens, but what is inside is not a sound memgui store."
_STRUCTURE = """
    SELECT part.type, part.name, part.tbl_name, field.name, field.type, field.hidden,
        iif(part.type = 'trigger', part.sql, NULL)
    FROM sqlite_schema AS part
    LEFT JOIN pragma_table_xinfo(iif(part.type = 'table', part.name, '')) AS field
    WHERE part.name NOT LIKE 'sqlite\\_%' ESCAPE '\\'
"""


@contextmanager
def _reading(path: Path) -> Iterator[Any]:
    with closing(sqlite.connect(f"{path.as_uri()}?immutable=1", uri=True)) as connection:
        connection.executescript("PRAGMA trusted_schema = OFF; PRAGMA cache_size = -8000")
        yield connection


def _passes(path: Path, check: Callable[[Any], bool]) -> bool:
    with _reading(path) as copy:
        return check(copy)


def _is_restorable(path: Path, cores: int) -> bool:
    checks = integrity.is_intact, integrity.has_valid_rows, integrity.all_steps_ended
    with ThreadPoolExecutor(cores) as pool:
        return all(pool.map(partial(_passes, path), checks))


def check_own(path: Path) -> int:
    """Check a snapshot of this store as a restore will. Returns its number of active memories."""
    with suppress(*integrity.UNREADABLE), _reading(path) as copy:
        if _is_restorable(path, cores=1):  # the other is encrypting
            return int(
                copy.execute("SELECT total(size) FROM tallies WHERE archived_reason IS NULL").fetchone()[0]
            )
    raise DamagedStoreError("The store is damaged, so no backup was made; restore a backup.")


def is_sound_store(path: Path) -> bool:
    """Whether a file that no one has open is an intact store, of this version or an earlier one."""
    with suppress(*integrity.UNREADABLE, BackupError):
        return _is_as_its_version_was(path) and _passes(path, integrity.is_intact)
    return False


def declared_size(start: bytes) -> int | None:
    """The file size that a store's header states. None if these bytes do not begin a store."""
    if start.startswith(b"SQLite format 3\0") and int.from_bytes(start[68:72]) == migrations.APPLICATION_ID:
        return int.from_bytes(start[16:18]) * int.from_bytes(start[28:32])
    return None


def open_untrusted(path: Path, actor: Actor) -> Store:
    """Check, upgrade and open the database from a backup.

    It is not trusted, as anyone with the public key could have made it.
    """
    with suppress(*integrity.UNREADABLE, DBAPIError, DamagedStoreError):
        if _is_as_its_version_was(path):  # so no trigger of its own can run in a migration
            Copy(path, actor).close()
            if _is_restorable(path, cores=2):
                return Copy(path, actor)
    raise BackupError(NOT_A_STORE)


def _is_as_its_version_was(path: Path) -> bool:
    with _reading(path) as copy:
        (version,) = copy.execute("PRAGMA user_version").fetchone()
        if version > len(migrations.MIGRATIONS):
            raise BackupError("This backup was made by a newer memgui. Upgrade memgui to open it.")
        return version > 0 and _shape(copy) == _shape_of_version(version)


def _shape_of_version(version: int) -> object:
    with create_engine("sqlite://", module=sqlite, poolclass=NullPool).connect() as in_memory:
        migrations.migrate(Transaction(in_memory), Path(), to=version)
        return _shape(in_memory.connection.driver_connection)


def _shape(connection: Any) -> object:
    pragmas = ("application_id", "user_version", "page_size")
    return (
        set(connection.execute(_STRUCTURE)),
        [connection.execute(f"PRAGMA {name}").fetchone() for name in pragmas],
    )
