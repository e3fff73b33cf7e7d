"""The backups that this store has made, in the order that it made them, whatever the clock said."""

from contextlib import suppress
from datetime import datetime
from pathlib import Path

import msgspec
from msgspec import Struct
from sqlalchemy import func, select

from memgui.domain import phrases
from memgui.store.database import Store, spare_ledger
from memgui.store.schema import ledger, local, steps
from memgui.store.transaction import Transaction, among
from memgui.util import files
from memgui.util.times import from_micros, to_micros


class Backup(Struct, frozen=True):
    """One backup file, as the ledger lists it."""

    path: str
    created_at: datetime
    size: int
    records: int
    opened_at: datetime | None = None
    """When it was last opened with the passphrase."""
    before_restore: bool = False
    """It holds what a restore replaced, which may be nowhere else."""
    sha256: str = ""
    earlier_passphrase: bool = False
    offline: tuple[str, ...] = ()
    """The linked sources that could not be read just before it was made."""

    @property
    def message(self) -> str:
        size = phrases.file_size(self.size)
        offline = f" Offline, and so as last seen: {', '.join(self.offline)}." if self.offline else ""
        return f"Backed up {phrases.count(self.records)} to {self.path} ({size}, verified).{offline}"


class SpareLedger(Struct, frozen=True):
    """What the store knows of its backups, kept beside it for the day when it cannot be read."""

    newest_first: list[Backup] = []
    setup: dict[str, str] = {}
    """The rows of `local` that hold the public key, the folder and the rotation."""


def add(tx: Transaction, backup: Backup) -> None:
    created_at = to_micros(backup.created_at)
    row = {name: getattr(backup, name) for name in backup.__struct_fields__ if name in ledger.c}
    row |= {
        "created_at": created_at,
        "opened_at": backup.opened_at and to_micros(backup.opened_at),
        # After the clock was set back, a backup holds changes that are dated later than itself.
        "holds_until": max(created_at, tx.scalar(select(func.max(steps.c.at))) or 0),
    }
    tx.execute(ledger.insert().prefix_with("OR REPLACE"), row)


def mark_opened(tx: Transaction, path: str) -> None:
    """Note that a backup has just been opened with its passphrase."""
    tx.execute(ledger.update().where(ledger.c.path == path).values(opened_at=tx.now_micros))


def mark_passphrase_changed(tx: Transaction) -> None:
    """Note that every backup so far has an earlier passphrase."""
    tx.execute(ledger.update().values(earlier_passphrase=True))


def newest_first(tx: Transaction, limit: int | None = None) -> list[Backup]:
    return [
        Backup(
            row.path,
            from_micros(row.created_at),
            row.size,
            row.records,
            row.opened_at and from_micros(row.opened_at),
            bool(row.before_restore),
            row.sha256,
            bool(row.earlier_passphrase),
        )
        for row in tx.execute(select(ledger).order_by(ledger.c.id.desc()).limit(limit))
    ]


def holding(tx: Transaction, stored_at: datetime) -> list[str]:
    """The paths of the backups that can hold what was stored at that time."""
    later = select(ledger.c.path).where(ledger.c.holds_until >= to_micros(stored_at))
    return tx.column(later.order_by(ledger.c.id.desc()))


def remove(tx: Transaction, paths: list[str]) -> None:
    tx.execute(ledger.delete().where(among(ledger.c.path, paths)))


def save_spare(store: Store, beside: Path | None = None) -> None:
    """Write a copy of the ledger and the backup set-up beside the store.

    `beside` is the path of the store that this one has just replaced.
    """
    with store.read() as tx:
        setup = tx.execute(select(local).where(local.c.name.startswith("backup_")))
        spare = SpareLedger(newest_first(tx), {row.name: row.value for row in setup})
    if spare.newest_first:
        files.private_folder((path := spare_ledger(beside or store.path)).parent)
        with files.written_whole(path, replace=True) as file:
            file.write(msgspec.json.encode(spare))


def mend_spare(store: Store) -> None:
    """Write the spare ledger again if it is missing or damaged.

    One that can be read is left alone: it may know more than a store that is damaged.
    """
    if not read_spare(store.path).newest_first:
        save_spare(store)


def read_spare(store_path: Path) -> SpareLedger:
    """The spare ledger beside a store. It is empty if it cannot be read."""
    with suppress(OSError, ValueError, msgspec.DecodeError):  # whatever hit the store may have hit this too
        return msgspec.json.decode(spare_ledger(store_path).read_bytes(), type=SpareLedger)
    return SpareLedger()


def adopt_spare(tx: Transaction, spare: SpareLedger) -> None:
    """Put a spare ledger's backups and set-up into the store."""
    tx.insert(local, list(spare.setup.items()), verb="REPLACE")
    for backup in reversed(spare.newest_first):
        add(tx, backup)
