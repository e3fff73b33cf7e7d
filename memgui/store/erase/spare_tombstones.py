"""A copy of the tombstones beside the store, so that what was forgotten stays so if the store is lost.

Each line is a JSON list of tombstones. A forget appends one, so that its cost does not grow with the file.
"""

import os
from contextlib import suppress
from pathlib import Path

import msgspec
from sqlalchemy import select

from memgui.store.database import Store, private_folder
from memgui.store.erase import tombstones
from memgui.store.erase.tombstones import Row, SpareState
from memgui.store.schema import journal, records
from memgui.store.transaction import among
from memgui.util import files

_UNFINISHED = -1


def _path(store_path: Path) -> Path:
    return private_folder(store_path) / "tombstones.json"


def read(store_path: Path) -> tuple[list[Row], bool]:
    """The tombstones that can be read, and whether that is all of them."""
    found: dict[tuple[str, bytes], Row] = {}
    is_whole = False
    with suppress(OSError):
        lines, is_whole = _path(store_path).read_bytes().split(b"\n"), True
        for line in lines:
            try:
                found |= {(row.id, row.digest): row for row in msgspec.json.decode(line, type=list[Row])}
            except (ValueError, msgspec.DecodeError):
                is_whole = False
    return list(found.values()), is_whole


def save(store: Store, beside: Path | None = None) -> None:
    """Add the store's tombstones to the spare copy.

    `beside` is the path of the store that this one has just replaced.
    """
    path = _path(store_path := beside or store.path)
    with files.locked(path.with_suffix(".lock")):
        with store.read() as tx:
            spare = tx.local(tombstones.SPARE, SpareState)
        if beside or not (spare and path.exists() and path.stat().st_size == spare.size):
            with store.write() as tx:  # from here on, what is forgotten meanwhile is noted as lacking
                tx.set_local(tombstones.SPARE, SpareState(_UNFINISHED))
            _write_anew(store, store_path)
        elif not spare.lacking:
            return
        with store.write() as tx:
            if spare := tx.local(tombstones.SPARE, SpareState):
                _append(path, tombstones.of(tx, spare.lacking))
                tx.set_local(tombstones.SPARE, SpareState(path.stat().st_size))


def _append(path: Path, rows: list[Row]) -> None:
    if rows:
        with path.open("ab") as file:
            file.write(b"\n" + msgspec.json.encode(rows))
            file.flush()
            os.fsync(file.fileno())


def _write_anew(store: Store, store_path: Path) -> None:
    saved, _ = read(store_path)
    with store.read() as tx:
        own = set(tombstones.stored(tx))
        # An earlier store at this path left these, and its backups can still be restored.
        named = {(row.id, row.digest) for row in own}
        earlier = {row for row in saved if (row.id, row.digest) not in named}
        ids = {row.id for row in earlier}
        in_use = {
            found
            for table in (records, journal)
            for found in tx.column(select(table.c.id).where(among(table.c.id, ids)))
        }
    with files.written_whole(_path(store_path), replace=True) as file:
        file.write(msgspec.json.encode(own | {row for row in earlier if row.id not in in_use}))


def mend(store: Store) -> None:
    """Write the spare copy again if it is missing and the store has tombstones."""
    if not _path(store.path).exists():
        with store.read() as tx:
            needed = tombstones.exist(tx)
        if needed:
            save(store)
