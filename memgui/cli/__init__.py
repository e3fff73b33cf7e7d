"""The command line. Each command parses, calls one operation and shows the result.

Commands import what they need when they run, so that `--help` loads neither SQLAlchemy nor Qt.
"""

from memgui.cli import backups, lifecycle, reading, review, servers, sources, transfer, window, writing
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
    "window",
    "writing",
]


def main() -> None:
    # On Windows click would expand *, ~ and %NAME% in every argument, a memory's text included.
    root(prog_name="memgui", windows_expand_args=False)
