"""Codex: `AGENTS.md`, and the memories that it writes in the background."""

from collections.abc import Iterator
from pathlib import Path

from memgui.formats.agents import notes
from memgui.formats.agents.agent import Agent, Home, McpClient
from memgui.formats.agents.base import AgentFormat, SourceInput
from memgui.formats.entries import Entry, Skip

_HOME = Home(".codex", "CODEX_HOME")
_INSTRUCTIONS = ("AGENTS.md", "AGENTS.override.md")
# Its own bookkeeping, between the memories.
_SCAFFOLDING = ("rollout_summary_files", "keywords")


def _read(given: SourceInput) -> Iterator[Entry | Skip]:
    for entry in notes.read(given):
        values = entry.values if isinstance(entry, Entry) else {"text": ""}
        about_itself = values["text"] == "v1" or values["text"].startswith(("scope:", "applies_to:"))
        if not (about_itself or values.get("topic", "").endswith(_SCAFFOLDING)):
            yield entry


def _claims(path: Path) -> bool:
    folder = path if path.is_dir() else path.parent
    if folder.name == "memories" and (
        folder.parent.name == _HOME.usual or folder.parent == _HOME.path().resolve()
    ):
        return True
    return (folder / "memory_summary.md").exists()


# Never written: a background agent rewrites these under a lock that only Codex can take.
FORMAT = AgentFormat(
    name="codex",
    title="Codex's memories",
    medium="text",
    read=_read,
    check=notes.check,
    claims=_claims,
    owns=notes.only("memory.md", "memory_summary.md"),  # the others are rebuilt from its database
)

AGENT = Agent(
    name="Codex",
    formats=(notes.MARKDOWN, FORMAT),
    mcp_client=McpClient("Codex", "Add this to ~/.codex/config.toml.", "toml"),
    homes=(_HOME,),
    places=lambda: (_HOME.path() / name for name in (*_INSTRUCTIONS, "memories")),
    instruction_files=_INSTRUCTIONS,
    folders=(".codex",),
    limits={name.lower(): {"bytes": 32 << 10} for name in _INSTRUCTIONS},
)
