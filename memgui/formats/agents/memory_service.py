"""mcp-memory-service's database. Its vectors need an extension, and are left alone."""

import os
from collections.abc import Iterator
from pathlib import Path

from memgui.formats.agents.agent import Agent, Home
from memgui.formats.agents.base import AgentFormat, SourceInput, entry, from_json, present, row_id
from memgui.formats.agents.settings import absolute_paths, local_data
from memgui.formats.entries import Entry, Skip

_HOME = Home(
    "mcp-memory", "MCP_MEMORY_BASE_DIR", default=lambda: local_data() / "mcp-memory", holds="databases"
)
_DELETED, _SUPERSEDED = "deleted in mcp-memory-service", "superseded in mcp-memory-service"


def _read(given: SourceInput) -> Iterator[Entry | Skip]:
    for row in given.tables.rows("memories"):
        values = present(row, "tags", "created_at", "updated_at") | {
            "id": row_id("mcp-memory-service", row["id"], row["created_at"]),
            "text": row["content"],
            "kind": row.get("memory_type"),
            "origin": "agent",
            "metadata": from_json(row.get("metadata"), dict),
        }
        states = [values]
        if row.get("deleted_at") or row.get("superseded_by"):
            reason = _DELETED if row.get("deleted_at") else _SUPERSEDED
            states.append(
                values
                | {"archived_reason": reason, "updated_at": row.get("deleted_at") or row.get("updated_at")}
            )
        yield entry(f"{given.path.name}, memory {row['id']}", row["id"], *states)


FORMAT = AgentFormat(
    name="mcp-memory-service",
    title="mcp-memory-service's database",
    medium="database",
    read=_read,
    tables={"memories"},
    archive_reasons={_DELETED, _SUPERSEDED},
)


def _places() -> list[Path]:
    return [*absolute_paths(os.environ.get("MCP_MEMORY_SQLITE_PATH")), _HOME.path() / "sqlite_vec.db"]


AGENT = Agent(name="mcp-memory-service", formats=(FORMAT,), homes=(_HOME,), places=_places)
