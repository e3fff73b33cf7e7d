"""What to offer someone whose store is damaged. None of it reads the store."""

import os
import shlex
import subprocess
from pathlib import Path

from memgui import phrases
from memgui.backup import rotation
from memgui.store import ledger
from memgui.store.ledger import Backup
from memgui.store.opening import locate


def latest_backup(store_path: Path) -> Backup | None:
    """The latest that is still there. One made before a restore holds what the user chose to replace."""
    made = sorted(ledger.read_spare(store_path).newest_first, key=lambda one: one.before_restore)
    return next(filter(rotation.is_there, made), None)


def advice(store_path: Path) -> str:
    """How to go on from the command line."""
    latest = latest_backup(store_path)
    words = ["memgui", "restore", latest.path if latest else "FILE", "--confirm"]
    words += ["--store", str(store_path)] * (store_path != locate(None))
    line = subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
    which = f"the backup of {phrases.day_and_time(latest.created_at)}" if latest else "a backup"
    return f"This brings back {which}, and keeps the damaged file: {line}"
