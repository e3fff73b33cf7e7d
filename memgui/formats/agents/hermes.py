"""Hermes Agent: `MEMORY.md` and `USER.md`, with a "§" line between their entries."""

import os
import sys
from functools import partial
from pathlib import Path

from memgui.formats.agents import notes
from memgui.formats.agents.agent import ANY_FILE, Agent, Home
from memgui.formats.agents.base import AgentFormat
from memgui.formats.agents.settings import local_data
from memgui.formats.markdown import splice

_HOME = Home(
    ".hermes", "HERMES_HOME", default=(lambda: local_data() / "hermes") if sys.platform == "win32" else None
)
_owns = notes.only("memory.md", "user.md")


def _places() -> list[Path]:
    return [_HOME.path() / "memories", *sorted(_HOME.path().glob("profiles/*/memories"))]


def _is_in_home(folder: Path) -> bool:
    return (
        _HOME.usual in folder.parts
        or folder.is_relative_to(_HOME.path().resolve())
        or str(folder) in map(os.path.realpath, _places())
    )


def _claims(path: Path) -> bool:
    folder = path if path.is_dir() else path.parent
    if path != folder and not _owns(path, path):
        return False
    return (folder.name == "memories" and _is_in_home(folder)) or any(folder.glob("[MU]*.md.lock"))


FORMAT = AgentFormat(
    name="hermes",
    title="Hermes Agent's memories",
    medium="text",
    read=partial(notes.read, separated=True),
    check=notes.check,
    rewrite=partial(splice.rewrite, separated=True),
    claims=_claims,
    owns=_owns,
    lock=lambda path: Path(f"{path}.lock"),  # it re-reads a file under this before each change
)

AGENT = Agent(
    name="Hermes",
    formats=(notes.MARKDOWN, FORMAT),
    homes=(_HOME,),
    places=_places,
    folders=(".hermes",),
    limits={"user.md": {"characters": 1375}, ANY_FILE: {"characters": 2200}},
    cuts=False,
)
