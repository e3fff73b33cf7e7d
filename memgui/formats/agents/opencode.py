"""OpenCode: one global `AGENTS.md`, and those of a project. It keeps no memory of its own."""

from pathlib import Path

from memgui.formats.agents.agent import ANY_FILE, Agent, Home, Sign

_HOME = Home(".config/opencode", "XDG_CONFIG_HOME", below="opencode")


def _sniff(path: Path) -> Sign:
    """Only its home tells its `AGENTS.md` from Codex's."""
    return Sign.CERTAIN if path.is_relative_to(_HOME.path().resolve()) else Sign.NONE


AGENT = Agent(
    name="OpenCode",
    homes=(_HOME,),
    places=lambda: [_HOME.path() / "AGENTS.md"],
    instruction_files=("AGENTS.md",),
    sniff=_sniff,
    limits={ANY_FILE: {}},
)
