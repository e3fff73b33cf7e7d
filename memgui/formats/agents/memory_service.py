"""mcp-memory-service's database. Its vectors need an extension, and are left alone."""

from collections.abc import Iterator

from memgui.formats.agents.base import AgentFormat, SourceInput, entry, from_json, present, row_id
from memgui.formats.entries import Entry, Skip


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
            reason = f"{'deleted' if row.get('deleted_at') else 'superseded'} in mcp-memory-service"
            states.append(
                values
                | {"archived_reason": reason, "updated_at": row.get("deleted_at") or row.get("updated_at")}
            )
        yield entry(f"{given.path.name}, memory {row['id']}", row["id"], *states)


FORMAT = AgentFormat(
    name="mcp-memory-service",
    title="mcp-memory-service's database",
    agent="mcp-memory-service",
    medium="database",
    read=_read,
    tables={"memories"},
)
