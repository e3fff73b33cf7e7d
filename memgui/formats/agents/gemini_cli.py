"""Gemini CLI: `GEMINI.md`, and a memory folder for each working folder."""

from pathlib import Path

from memgui.formats.agents.agent import Agent, Home

_HOME = Home(".gemini", "GEMINI_CLI_HOME", below=".gemini")


def _places() -> list[Path]:
    return [_HOME.path() / "GEMINI.md", *sorted(_HOME.path().glob("tmp/*/memory"))]


AGENT = Agent(
    name="Gemini CLI",
    homes=(_HOME,),
    places=_places,
    instruction_files=("GEMINI.md",),
    folders=(".gemini",),
    marks=(".gemini",),
)
