"""Whether backups are set up, and where they go."""

from datetime import datetime
from pathlib import Path

import platformdirs
from msgspec import Struct

from memgui.store import opening
from memgui.store.backup import ledger
from memgui.store.database import Store
from memgui.store.transaction import Transaction

SUFFIX = ".memgui"
KEY = "backup_key"
FOLDER = "backup_folder"
FAILURE = "backup_failure"


class BackupSetup(Struct, frozen=True):
    ready: bool
    """A passphrase has been set, so a backup needs none."""
    folder: Path


def setup(store: Store) -> BackupSetup:
    with store.read() as tx:
        folder = tx.local(FOLDER, str)
        return BackupSetup(is_ready(tx), Path(folder) if folder else _default_folder(store))


def is_ready(tx: Transaction) -> bool:
    return tx.local(KEY, dict) is not None


def last_made(tx: Transaction) -> datetime | None:
    """When the latest backup was made."""
    return next((backup.created_at for backup in ledger.newest_first(tx, 1)), None)


def _default_folder(store: Store) -> Path:
    if store.path == opening.default_path().resolve():
        return platformdirs.user_documents_path() / "memgui backups"
    return store.path.with_name(f"{store.path.stem}-backups")
