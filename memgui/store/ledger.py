"""The backups that this store has made."""

from datetime import datetime

from msgspec import Struct
from sqlalchemy import select

from memgui import phrases
from memgui.store.schema import ledger
from memgui.store.transaction import Transaction, among
from memgui.times import from_micros, to_micros


class Backup(Struct, frozen=True):
    path: str
    created_at: datetime
    size: int
    records: int
    opened_at: datetime | None = None
    """When it was last opened with the passphrase."""
    before_restore: bool = False
    """It holds what a restore replaced, which may be nowhere else."""
    offline: tuple[str, ...] = ()
    """The linked sources that could not be read just before it was made."""

    @property
    def message(self) -> str:
        size = phrases.file_size(self.size)
        offline = f" Offline, and so as last seen: {', '.join(self.offline)}." * bool(self.offline)
        return f"Backed up {phrases.count(self.records)} to {self.path} ({size}, verified).{offline}"


def add(tx: Transaction, backup: Backup) -> None:
    opened_at = backup.opened_at and to_micros(backup.opened_at)
    created_at = to_micros(backup.created_at)
    row = backup.path, created_at, backup.size, backup.records, backup.before_restore, opened_at
    tx.insert(ledger, [row], verb="REPLACE")


def mark_opened(tx: Transaction, path: str) -> None:
    tx.execute(ledger.update().where(ledger.c.path == path).values(opened_at=tx.now_micros))


def newest_first(tx: Transaction, limit: int | None = None) -> list[Backup]:
    return [
        Backup(
            row.path,
            from_micros(row.created_at),
            row.size,
            row.records,
            row.opened_at and from_micros(row.opened_at),
            bool(row.before_restore),
        )
        for row in tx.execute(select(ledger).order_by(ledger.c.created_at.desc()).limit(limit))
    ]


def remove(tx: Transaction, paths: list[str]) -> None:
    tx.execute(ledger.delete().where(among(ledger.c.path, paths)))
