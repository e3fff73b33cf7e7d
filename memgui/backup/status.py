"""How the backups stand: each one's state, and whether to worry."""

from datetime import datetime, timedelta
from itertools import groupby
from pathlib import Path
from typing import Literal

from msgspec import Struct

from memgui.backup import rotation, setup
from memgui.backup.rotation import Rotation
from memgui.domain import phrases
from memgui.store.backup import ledger
from memgui.store.database import Store
from memgui.store.transaction import Transaction

State = Literal["verified", "tested", "missing", "altered"]

_OLD_WITHOUT_SCHEDULE = timedelta(days=7)
_OLD_AT_THE_EARLIEST = timedelta(days=2)


class ListedBackup(Struct, frozen=True):
    """A backup as a list shows it: its entry in the ledger, and the state of its file."""

    path: str
    created_at: datetime
    size: int
    records: int
    opened_at: datetime | None
    state: State
    kept_as: str | None
    """Why rotation keeps it. None if the next backup to its folder may delete it."""
    earlier_passphrase: bool


class BackupHealth(Struct, frozen=True):
    """Whether the last backup is recent, overdue or failed, with a note that says so."""

    level: Literal["none", "good", "old", "failed"]
    note: str
    cause: str = ""


class BackupStatus(Struct, frozen=True):
    backups: list[ListedBackup]
    health: BackupHealth
    ready: bool
    folder: str
    every_hours: float
    rotation: Rotation


def health(store: Store) -> BackupHealth:
    with store.read() as tx:
        return _health(tx)


def _health(tx: Transaction) -> BackupHealth:
    last = setup.last_made(tx)
    if cause := tx.local(setup.FAILURE, str):
        return BackupHealth("failed", "The last backup failed", cause)
    if last is None:
        return BackupHealth("none", "No backup yet")
    if last - tx.now > timedelta(days=1):  # the clock was wrong then, or is now
        return BackupHealth("old", "The last backup is dated in the future")
    hours = tx.settings.every_hours.backup
    if tx.now - last > (
        max(timedelta(hours=2 * hours), _OLD_AT_THE_EARLIEST) if hours else _OLD_WITHOUT_SCHEDULE
    ):
        return BackupHealth("old", f"No backup for {phrases.count((tx.now - last).days, 'day')}")
    return BackupHealth("good", f"Last backup {phrases.ago(last)}, verified")


def standing(store: Store) -> BackupStatus:
    """Every backup with its state, together with the folder, schedule and rotation."""
    usual = setup.setup(store)
    with store.read() as tx:
        made, rules = ledger.newest_first(tx), rotation.current(tx)
        judged, hours = _health(tx), tx.settings.every_hours.backup
    present = sorted(filter(rotation.is_there, made), key=lambda backup: Path(backup.path).parent)
    kept: dict[str, str] = {}
    for _, together in groupby(present, lambda backup: Path(backup.path).parent):
        kept |= rotation.reasons(list(together), rules)
    listed = [
        ListedBackup(
            backup.path,
            backup.created_at,
            backup.size,
            backup.records,
            backup.opened_at,
            _state(backup),
            kept.get(backup.path),
            backup.earlier_passphrase,
        )
        for backup in made
    ]
    return BackupStatus(listed, judged, usual.ready, str(usual.folder), hours, rules)


def _state(backup: ledger.Backup) -> State:
    if rotation.is_there(backup):
        return "tested" if backup.opened_at else "verified"
    return "altered" if Path(backup.path).exists() else "missing"
