"""The stores that this user has had open in a window, the latest first."""

from contextlib import suppress
from pathlib import Path

import msgspec

from memgui.store.opening import default_path
from memgui.util import files

_AT_MOST = 10


def _file() -> Path:
    return default_path().with_name("recent.json")


def stores() -> list[Path]:
    """The recent stores whose files exist now.

    The usual store is always among them, so there is a way back to it.
    """
    return [path for path in dict.fromkeys([*_noted(), default_path().resolve()]) if path.is_file()]


def _noted() -> list[Path]:
    try:
        return [Path(path) for path in msgspec.json.decode(_file().read_bytes(), type=list[str])]
    except (OSError, ValueError, msgspec.DecodeError):
        return []


def note(store: Path) -> None:
    """Put a store at the top of the recent ones."""
    noted = list(dict.fromkeys([store, *_noted()]))[:_AT_MOST]
    with suppress(OSError, UnicodeError):  # a convenience is not worth an error
        files.private_folder(_file().parent)
        with files.written_whole(_file(), replace=True) as target:
            target.write(msgspec.json.encode([str(path) for path in noted]))
