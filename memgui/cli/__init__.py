"""The command line. Each command parses, calls one operation and shows the result.

Commands import what they need when they run, so that `--help` loads neither SQLAlchemy nor Qt.
"""

import atexit
import gc

from memgui.cli import (
    backups,
    lifecycle,
    reading,
    review,
    servers,
    sources,
    transfer,
    upkeep,
    window,
    writing,
)
from memgui.cli.base import root

__all__ = [
    "backups",
    "lifecycle",
    "main",
    "reading",
    "review",
    "servers",
    "sources",
    "transfer",
    "upkeep",
    "window",
    "writing",
]


def main() -> None:
    # Most commands are mostly imports, which make no garbage, and the exit frees everything anyway.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    # On Windows click would expand *, ~ and %NAME% in every argument, a memory's text included.
    root(prog_name="memgui", windows_expand_args=False)
