"""Numbered migrations. The store's `user_version` says how many of them it has had.

Old backups are checked against what their migrations build, so a released migration must never change.
"""

from collections.abc import Callable
from pathlib import Path

from memgui.errors import DamagedStoreError, StoreError
from memgui.store import version_1, version_2
from memgui.store.transaction import Transaction

APPLICATION_ID = int.from_bytes(b"mgui")
_CREDIBLE_VERSIONS = range(1, 256)


def _create_schema(tx: Transaction) -> None:
    for statement in version_1.STATEMENTS:
        tx.sql(statement)
    tx.sql(f"PRAGMA application_id = {APPLICATION_ID}")


MIGRATIONS: list[Callable[[Transaction], None]] = [_create_schema, version_2.migrate]


def version(tx: Transaction, path: Path, *, was_a_store: bool = False) -> int:
    """The store's version, 0 for an empty file. Refuses a file that this memgui must not write to."""
    application_id, found, tables = tx.sql(
        "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema) "
        "FROM pragma_application_id, pragma_user_version"
    ).one()
    ours = application_id == APPLICATION_ID
    # SQLite takes a file that was cut to nothing for a new one, and does not check these two numbers.
    if found not in _CREDIBLE_VERSIONS if ours else was_a_store:
        raise DamagedStoreError.at(path)
    if not ours and (tables or application_id or found):
        raise StoreError(f"{path} is another program's database, not a memgui store.")
    if found > len(MIGRATIONS):
        raise StoreError(
            f"{path} was written by a newer memgui (store version {found}; this one reads up to "
            f"{len(MIGRATIONS)}). Upgrade memgui to open it."
        )
    return int(found)


def refuse_other_version(found: int, path: Path) -> None:
    """Raise if the store was upgraded, or replaced by an older one, since this process opened it."""
    if found not in _CREDIBLE_VERSIONS:
        raise DamagedStoreError.at(path)
    if found != len(MIGRATIONS):
        raise StoreError(
            f"Another version of memgui has changed {path} to store version {found}, so nothing was "
            "written. Start memgui again."
        )


def migrate(tx: Transaction, path: Path, to: int | None = None) -> None:
    """Apply the migrations that the store lacks.

    It is one transaction, so a crash leaves the old version whole.
    """
    wanted = MIGRATIONS[:to]
    for migration in wanted[version(tx, path) :]:
        migration(tx)
    tx.sql(f"PRAGMA user_version = {len(wanted)}")
