"""Reads the paths that agents' settings files and environment variables name."""

import os
import re
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from memgui.errors import InvalidInputError
from memgui.formats.agents.base import from_json
from memgui.formats.text import open_text


def from_environment(variable: str) -> Path | None:
    """The path in a variable, or None if that is unset or empty."""
    return Path(value).expanduser() if (value := os.environ.get(variable)) else None


def local_data() -> Path:
    """The folder in which programs keep their data on this platform."""
    if sys.platform == "win32":
        return from_environment("LOCALAPPDATA") or Path.home() / "AppData/Local"
    return Path.home() / ("Library/Application Support" if sys.platform == "darwin" else ".local/share")


def setting(file: Path, *keys: str) -> Any:
    """A value from a JSON file that may have comments. None if it is missing or cannot be read."""
    value = None
    with suppress(OSError, InvalidInputError, UnicodeError), open_text(file) as stream:
        value = from_json(
            re.sub(r'("(?:[^"\\]|\\.)*")|//[^\n]*|/\*.*?\*/', r"\1", stream.read(), flags=re.DOTALL)
        )
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def values_of(table: object) -> list[Any]:
    """The values of a setting that should be a JSON object."""
    return list(table.values()) if isinstance(table, dict) else []


def absolute_paths(*values: object) -> list[Path]:
    """Those of the values that are absolute paths."""
    names = (value for value in values if isinstance(value, str) and "\0" not in value)
    # Unlike the method of a path, this does not raise at "~name" for a user who does not exist.
    return [path for name in names if (path := Path(os.path.expanduser(name))).is_absolute()]  # noqa: PTH111
