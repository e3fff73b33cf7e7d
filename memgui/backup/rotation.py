"""Thinning out old backups. Only files in this store's own ledger are ever deleted."""

import hashlib
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from memgui.errors import InvalidInputError
from memgui.store.backup import ledger
from memgui.store.backup.ledger import Backup
from memgui.store.database import Store
from memgui.store.transaction import Transaction

AT_MOST = 9999
_NAME = "backup_rotation"
_PERIODS: dict[str, Callable[[datetime], Hashable]] = {
    "daily": lambda moment: moment.date(),
    "weekly": lambda moment: moment.isocalendar()[:2],
    "monthly": lambda moment: (moment.year, moment.month),
}


class Rotation(Struct, frozen=True, forbid_unknown_fields=True):
    """How many backups to keep: the `recent` newest, and one each for so many days, weeks and months.

    That one is the period's newest, and a period without a backup does not count.
    """

    recent: int = 10
    daily: int = 7
    weekly: int = 4
    monthly: int = 12

    @property
    def message(self) -> str:
        periods = f"{self.daily} daily, {self.weekly} weekly and {self.monthly} monthly"
        return f"Keeping the {self.recent} most recent, {periods} backups."


def current(tx: Transaction) -> Rotation:
    return tx.local(_NAME, Rotation) or Rotation()


def configure(store: Store, changes: Mapping[str, Any]) -> Rotation:
    """Change the given numbers of the rotation, and return it. Nothing is deleted before the next backup."""
    with store.write() as tx:
        try:
            rotation = msgspec.convert(msgspec.structs.asdict(current(tx)) | dict(changes), Rotation)
        except msgspec.ValidationError:
            raise InvalidInputError(
                "Rotation takes whole numbers for recent, daily, weekly and monthly."
            ) from None
        if rotation.recent < 1 or not all(
            0 <= number <= AT_MOST for number in msgspec.structs.astuple(rotation)
        ):
            raise InvalidInputError(
                f"Rotation keeps 0 to {AT_MOST:,} backups of each kind, and at least 1 recent one."
            )
        tx.set_local(_NAME, rotation)
    ledger.save_spare(store)
    return rotation


def reasons(backups: Sequence[Backup], rotation: Rotation) -> dict[str, str]:
    """The backups to keep, as the reason for each by its path.

    `backups` are the files of one folder, newest first.
    """
    kept = {backup.path: "pre-restore" for backup in backups if backup.before_restore}
    regular = [backup for backup in backups if not backup.before_restore]
    kept |= {backup.path: "recent" for backup in regular[: rotation.recent]}
    for name, period_of in _PERIODS.items():
        newest: dict[Hashable, Backup] = {}
        for backup in regular:
            newest.setdefault(period_of(backup.created_at.astimezone()), backup)
        for backup in list(newest.values())[: getattr(rotation, name)]:
            kept.setdefault(backup.path, name)
    # No other is known to open with a passphrase that the user can still type.
    for backup in [tested for tested in backups if tested.opened_at][:1]:
        kept.setdefault(backup.path, "last tested")
    return kept


def is_there(backup: Backup) -> bool:
    """Whether a backup's file exists with its recorded size. Another file may have taken its name."""
    try:
        return Path(backup.path).stat().st_size == backup.size
    except OSError:
        return False


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def rotate(store: Store, made: Backup) -> None:
    """Thin out the folder that has just been given a verified backup. Other folders are left alone."""
    with store.read() as tx:
        rotation, listed = current(tx), ledger.newest_first(tx)
    here = [backup for backup in listed if Path(backup.path).parent == Path(made.path).parent]
    present = list(filter(is_there, here))
    kept = reasons(present, rotation)
    for backup in present:
        if backup.path not in kept:
            with suppress(OSError):  # it stays listed, and is tried again next time
                Path(backup.path).unlink()
    with store.write() as tx:
        ledger.remove(tx, [backup.path for backup in here if not Path(backup.path).exists()])
    ledger.save_spare(store)
