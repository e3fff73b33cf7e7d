"""What to offer someone whose store is damaged or gone. None of it reads the store."""

import os
import shlex
import subprocess
from pathlib import Path

from memgui.backup import rotation
from memgui.domain import phrases
from memgui.store.backup import ledger
from memgui.store.backup.ledger import Backup
from memgui.store.erase import spare_tombstones
from memgui.store.opening import is_there, locate


def latest_backup(store_path: Path) -> Backup | None:
    """The latest backup whose file is still there.

    One made before a restore comes last, as it holds what the user chose to replace.
    """
    made = sorted(ledger.read_spare(store_path).newest_first, key=lambda backup: backup.before_restore)
    return next(filter(rotation.is_there, made), None)


def caveat(store_path: Path) -> str:
    """A warning of what a restore cannot promise while the store cannot be read.

    It is to be shown before the user agrees.
    """
    if not spare_tombstones.read(store_path)[1]:
        return (
            "A restore may bring back what you forgot after the backup, and may lose a legal hold or "
            "secrecy set after it."
        )
    return "A restore keeps out what you forgot, but may lose a legal hold or secrecy set after the backup."


def advice(store_path: Path) -> str:
    """A message with the commands that restore a damaged or missing store, or start a new one."""

    def line(*words: str) -> str:
        whole = ["memgui", *words]
        if store_path != locate(None):
            whole += ["--store", str(store_path)]
        return subprocess.list2cmdline(whole) if os.name == "nt" else shlex.join(whole)

    latest = latest_backup(store_path)
    restore = line("restore", latest.path if latest else "FILE", "--confirm")
    which = f"the backup of {phrases.day_and_time(latest.created_at)}" if latest else "a backup"
    afresh = "" if is_there(store_path) else f"`{line('start-afresh')}` makes an empty store. "
    kept = ", and keeps the damaged file" if store_path.exists() else ""
    return f"{afresh}{caveat(store_path)} This brings back {which}{kept}: {restore}"
