"""OpenClaw: a workspace with its persona files, `MEMORY.md` and daily notes."""

from pathlib import Path

from memgui.formats.agents.agent import ANY_FILE, Agent, Home, Limit, Sign, Workspace
from memgui.formats.agents.settings import absolute_paths, setting

_HOME, _OLD_WORKSPACE = Home(".openclaw"), Home("clawd")
_LOADED = ("AGENTS.md", "SOUL.md", "IDENTITY.md", "USER.md", "TOOLS.md", "HEARTBEAT.md", "MEMORY.md")
_WORKSPACE = Workspace("SOUL.md", (*_LOADED, "memory"))
_LIMIT: Limit = {"characters": 20_000}


def _places() -> list[Path]:
    chosen = setting(_HOME.path() / "openclaw.json", "agents", "defaults", "workspace")
    return [*absolute_paths(chosen), _HOME.path() / "workspace", _OLD_WORKSPACE.path()]


def _sniff(path: Path) -> Sign:
    if path.is_dir() and ((path / _WORKSPACE.marker).exists() or any(path.glob("memory/????-??-??*.md"))):
        return Sign.LIKELY
    return Sign.NONE


AGENT = Agent(
    name="OpenClaw",
    homes=(_HOME, _OLD_WORKSPACE),
    places=_places,
    folders=(".openclaw", "clawd"),
    workspace=_WORKSPACE,
    marks=(".openclaw", "clawd"),
    sniff=_sniff,
    limits={ANY_FILE: {}, **{name.lower(): _LIMIT for name in _LOADED}},
)
