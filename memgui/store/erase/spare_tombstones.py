"""A copy of the tombstones beside the store, so that what was forgotten stays so if the store is lost."""

from contextlib import suppress
from pathlib import Path

import msgspec
from sqlalchemy import select

from memgui.store.database import Store, private_folder
from memgui.store.erase import tombstones
from memgui.store.erase.tombstones import Row
from memgui.store.schema import journal, records
from memgui.store.transaction import among
from memgui.util import files


def _path(store_path: Path) -> Path:
    return private_folder(store_path) / "tombstones.json"


def read(store_path: Path) -> list[Row] | None:
    """None if it is missing or damaged."""
    with suppress(OSError, ValueError, msgspec.DecodeError):
        return msgspec.json.decode(_path(store_path).read_bytes(), type=list[Row])
    return None


def save(store: Store, beside: Path | None = None) -> None:
    """Add the store's tombstones. `beside` is the path of the store that this one has just replaced."""
    path = _path(store_path := beside or store.path)
    with files.locked(path.with_suffix(".lock")):
        saved = read(store_path)
        with store.read() as tx:
            own = set(tombstones.stored(tx))
            # An earlier store at this path left these, and its backups can still be restored.
            named = {(row.id, row.digest) for row in own}
            earlier = {row for row in saved or () if (row.id, row.digest) not in named}
            ids = {row.id for row in earlier}
            in_use = {
                one
                for table in (records, journal)
                for one in tx.column(select(table.c.id).where(among(table.c.id, ids)))
            }
        wanted = own | {row for row in earlier if row.id not in in_use}
        if saved is None or wanted != set(saved):
            with files.written_whole(path, replace=True) as file:
                file.write(msgspec.json.encode(wanted))


def mend(store: Store) -> None:
    if not _path(store.path).exists():
        with store.read() as tx:
            needed = tombstones.exist(tx)
        if needed:
            save(store)
