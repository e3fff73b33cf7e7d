"""claude-mem's database: its observations and session summaries."""

from collections.abc import Iterator
from pathlib import Path

from memgui.formats.agents.agent import Agent, Home
from memgui.formats.agents.base import AgentFormat, Row, SourceInput, entry, from_json, in_project, row_id
from memgui.formats.agents.settings import absolute_paths, setting
from memgui.formats.entries import Entry, Skip

_HOME = Home(".claude-mem", "CLAUDE_MEM_DATA_DIR", holds="databases")
_SUMMARY = ("request", "investigated", "learned", "completed", "next_steps", "notes")


def _shared(table: str, row: Row) -> Row:
    created = row.get("created_at") or row.get("created_at_epoch")
    values = {"id": row_id("claude-mem", table, row["id"], created), "created_at": created, "origin": "agent"}
    return values | in_project(row.get("project")) | {"session_id": row.get("memory_session_id")}


def _read(given: SourceInput) -> Iterator[Entry | Skip]:
    for row in given.tables.rows("observations"):
        facts = "\n".join(f"- {fact}" for fact in from_json(row.get("facts"), list) or ())
        parts = row.get("subtitle"), row.get("narrative") or row.get("text"), facts
        files = {name: from_json(row.get(name), list) for name in ("files_read", "files_modified")}
        values = _shared("observations", row) | {
            "text": "\n\n".join(map(str, filter(None, parts))) or row.get("title"),
            "title": row.get("title"),
            "kind": row.get("type"),
            "tags": from_json(row.get("concepts"), list[str]),
            "secrecy": "sensitive" if row.get("type") == "sensitive" else None,
            "metadata": {name: listed for name, listed in files.items() if listed},
        }
        yield entry(f"{given.path.name}, observation {row['id']}", row["id"], values)
    for row in given.tables.rows("session_summaries"):
        text = "\n\n".join(
            f"**{name.replace('_', ' ').capitalize()}:** {row[name]}" for name in _SUMMARY if row.get(name)
        )
        values = _shared("summaries", row) | {"text": text, "kind": "session_summary", "layer": "episodic"}
        yield entry(f"{given.path.name}, summary {row['id']}", row["id"], values)


FORMAT = AgentFormat(
    name="claude-mem",
    title="claude-mem's database",
    medium="database",
    read=_read,
    tables={"observations", "sdk_sessions"},
)


def _places() -> list[Path]:
    chosen = absolute_paths(setting(_HOME.path() / "settings.json", "CLAUDE_MEM_DATA_DIR"))
    return [folder / "claude-mem.db" for folder in (*chosen, _HOME.path())]


AGENT = Agent(name="claude-mem", formats=(FORMAT,), homes=(_HOME,), places=_places)
