"""Basic Memory: folders of notes, each note with a permalink."""

import os
from contextlib import suppress
from pathlib import Path

from memgui.formats.agents.agent import Agent, Home
from memgui.formats.agents.settings import absolute_paths, from_environment, setting, values_of

_HOME = Home("basic-memory", "BASIC_MEMORY_HOME", holds="notes")


def _places() -> list[Path]:
    shared = os.environ.get("XDG_CONFIG_HOME")
    usual = Path(shared, "basic-memory") if shared else Path.home() / ".basic-memory"
    config = (from_environment("BASIC_MEMORY_CONFIG_DIR") or usual) / "config.json"
    projects = values_of(setting(config, "projects"))
    folders = (project.get("path") if isinstance(project, dict) else project for project in projects)
    return [_HOME.path(), *absolute_paths(*folders)]


def _is_note(path: Path) -> bool:
    head = b""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as stream:
                head = stream.read(1000)
    return head.startswith(b"---") and b"\npermalink:" in head and b"\ntype:" in head


AGENT = Agent(name="Basic Memory", homes=(_HOME,), places=_places, marks=("basic-memory",), is_note=_is_note)
