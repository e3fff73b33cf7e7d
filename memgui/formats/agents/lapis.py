"""LaPis's database: observations with their relations, recalls, trust and sessions."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from memgui.formats.agents.agent import Agent, Home
from memgui.formats.agents.base import AgentFormat, Row, SourceInput, entry, in_project, present, row_id
from memgui.formats.agents.settings import absolute_paths, setting
from memgui.formats.entries import Entry, Skip

_HOME = Home(".pi", "LAPIS_HOME", below=".pi", holds="databases")
_REMOVED = "removed in LaPis"
_SURE_FROM = 0.6
"""LaPis itself acts on no weaker relation."""


def _by(rows: list[Row], column: str) -> dict[str, list[Row]]:
    """Ids are numbers in one table and text in the next."""
    grouped = defaultdict(list)
    for row in rows:
        grouped[str(row[column])].append(row)
    return grouped


def _read(given: SourceInput) -> Iterator[Entry | Skip]:
    table = given.tables.rows
    observations = table("observations")
    ids = {row["id"]: row_id("lapis", row["id"], row["created_at"]) for row in observations}
    relations, sessions = _by(table("observation_relations"), "source_id"), _by(table("session_log"), "id")
    recalls, symbols = _by(table("recall_log"), "memory_id"), _by(table("symbol_links"), "memory_id")
    for row in observations:
        key = str(row["id"])
        recalled = sorted(str(recall["created_at"]) for recall in recalls[key])
        trusts = [symbol["trust_score"] for symbol in symbols[key] if symbol["trust_score"] is not None]
        session = next(iter(sessions[str(row["session_id"])]), {})
        values = in_project(row.get("project")) | present(
            row, "title", "session_id", "created_at", "updated_at", "expires_at"
        )
        values |= {
            "id": ids[row["id"]],
            "text": row["content"] or row["title"],
            "kind": row["type"],
            "topic": row.get("topic_key"),
            "layer": "episodic"
            if row["type"] in ("session_summary", "progress", "accomplished")
            else "semantic",
            "origin": "inferred" if "auto-detected" in str(row["content"]).lower() else "agent",
            "trust": min(1, max(0, *trusts)) if trusts else None,
            "links": [
                {
                    "type": relation["relation"]
                    if (relation.get("confidence") or 0) >= _SURE_FROM
                    else "related",
                    "target": ids[relation["target_id"]],
                }
                for relation in relations[key]
                if relation["target_id"] in ids
            ],
            "recall_count": len(recalled),
            "recall_days": len({when[:10] for when in recalled}),
            "last_recalled_at": recalled[-1] if recalled else None,
            "metadata": {"lapis_id": row["id"]}
            | {
                f"session_{name}": value for name, value in present(session, "started_at", "ended_at").items()
            },
        }
        states = [values]
        if row.get("deleted_at"):
            states.append(values | {"archived_reason": _REMOVED, "updated_at": row["deleted_at"]})
        yield entry(f"{given.path.name}, observation {key}", row["id"], *states)
    for row in table("user_prompts"):
        said = {"id": row_id("lapis prompt", row["id"], row["created_at"]), "text": row["content"]}
        said |= present(row, "session_id", "created_at") | {"topic": row.get("project")}
        yield entry(f"{given.path.name}, prompt {row['id']}", row["id"], said, is_journal=True)


FORMAT = AgentFormat(
    name="lapis",
    title="LaPis's database",
    medium="database",
    read=_read,
    tables={"observations", "session_log"},
    archive_reasons={_REMOVED},
)


def _places() -> list[Path]:
    folder = _HOME.path() / "memory"
    return [*absolute_paths(setting(folder / "config.jsonc", "db_path")), folder / "memory.db"]


AGENT = Agent(name="LaPis", formats=(FORMAT,), homes=(_HOME,), places=_places)
