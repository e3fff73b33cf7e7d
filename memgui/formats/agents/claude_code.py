"""Claude Code: instruction files, rules, a memory folder for each project, and transcripts."""

import sys
from collections.abc import Iterator
from pathlib import Path

from memgui.formats.agents.agent import Agent, KnownProject, McpClient, Sign
from memgui.formats.agents.claude_projects import HOME, MEMORY, project_path
from memgui.formats.agents.claude_transcripts import FORMAT as TRANSCRIPTS
from memgui.formats.agents.notes import MARKDOWN
from memgui.formats.agents.settings import absolute_paths, setting
from memgui.formats.markdown import index

MANAGED = Path(
    {"darwin": "/Library/Application Support/ClaudeCode", "win32": r"C:\Program Files\ClaudeCode"}.get(
        sys.platform, "/etc/claude-code"
    )
)
"""Where an organisation puts its instructions."""


def _places() -> Iterator[Path | KnownProject]:
    home = HOME.path()
    yield from (home / "CLAUDE.md", home / "rules", MANAGED / "CLAUDE.md")
    yield from absolute_paths(setting(home / "settings.json", "autoMemoryDirectory"))
    for folder in sorted(home.glob("projects/*/")):
        yield folder / "memory"
        if TRANSCRIPTS.claims(folder):
            yield folder
        if (project := Path(project_path(folder))).is_absolute():
            yield KnownProject(project)


def _sniff(path: Path) -> Sign:
    if MEMORY.holds(path) or MEMORY.holds(path / "MEMORY.md"):
        return Sign.CERTAIN
    return Sign.PERHAPS if path.is_dir() and index.read(path) else Sign.NONE


AGENT = Agent(
    name="Claude Code",
    formats=(MARKDOWN, TRANSCRIPTS),
    mcp_client=McpClient(
        "Claude Code", "Run this in a terminal.", "shell", "claude mcp add --scope user memgui --"
    ),
    homes=(HOME,),
    places=_places,
    instruction_files=("CLAUDE.md", "CLAUDE.local.md"),
    instruction_folders=(".claude/rules",),
    in_project=(".claude/CLAUDE.md", ".claude/rules"),
    folders=(".claude",),
    notes_inside=(".claude",),
    project_memory=MEMORY,
    marks=(".claude",),
    sniff=_sniff,
    limits={index.NAME: {"lines": 200, "bytes": 25_000}},
    takes_topic_files=True,
)
