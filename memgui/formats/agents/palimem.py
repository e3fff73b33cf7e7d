"""Palimem's database: each subject is a memory, with every value and hold that it has had."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator

from memgui.formats.agents.agent import Agent
from memgui.formats.agents.base import AgentFormat, Row, SourceInput, entry, from_json, present, row_id
from memgui.formats.entries import Entry, Skip

_SUBJECT = ("scope", "namespace", "topic", "field", "memory_type", "persona_id")
_ENDINGS = {"retract": "retracted in Palimem", "retention_evict": "evicted by Palimem's retention"}
_EXPORTS = {
    r'\{"component_version": .*"export_format_version": ': "export, which lacks legal holds and history",
    r'\{[^\[]{0,80}"tool": ?"memory_audit_export"': "audit export, which has no memory's text",
    r"# Memory review queue\s+- \*\*Scope:": "list of proposals, which are not memories yet",
}


def _refusal(head: str) -> str | None:
    """For a file that Palimem exported, why it is not read and what to take instead."""
    for beginning, what in _EXPORTS.items():
        if re.match(beginning, head):
            return f"it is Palimem's {what}; import or link Palimem's memory_service.sqlite3 instead"
    return None


def _read(given: SourceInput) -> Iterator[Entry | Skip]:
    events = {row["seq"]: row for row in given.tables.rows("wal_events")}
    subjects: dict[tuple[object, ...], list[Row]] = defaultdict(list)
    for row in sorted(given.tables.rows("semantic_versions"), key=lambda row: (row["seq"], row["id"])):
        episode = row["seq"] if row["memory_type"] == "episode" else None  # they pile up
        subjects[*map(row.get, _SUBJECT), episode].append(row)
    for subject, versions in subjects.items():
        first = versions[0]
        shared = {"id": row_id("palimem", subject, first["recorded_at"]), "created_at": first["recorded_at"]}
        states: list[Row] = []
        for row, following in zip(versions, [*versions[1:], None], strict=True):
            lifted = bool(states and states[-1]["legal_hold"] and not row.get("legal_hold"))
            states.append(shared | _state(row, lifted))
            ending = events.get(row["valid_to_seq"])
            if ending and not (following and following["seq"] == ending["seq"]):
                reason = _ENDINGS.get(ending["kind"], _ENDINGS["retract"])
                states.append(states[-1] | {"archived_reason": reason, "updated_at": ending["recorded_at"]})
        yield entry(f"{given.path.name}, seq {first['seq']}", first["seq"], *states)


def _state(row: Row, lifted: bool) -> Row:
    value, kind = from_json(row["value_json"]), row["memory_type"]
    is_text = isinstance(value, str) and value.strip()
    metadata = {"seq": row["seq"], "provenance": from_json(row["provenance_json"])} | present(
        row, "persona_id"
    )
    metadata |= {} if is_text else {"value": value}
    metadata |= {"warning": "This write lifted a legal hold in Palimem."} if lifted else {}
    return present(row, "scope", "namespace", "topic", "field", "expires_at") | {
        "text": value if is_text else json.dumps(value, ensure_ascii=False),
        "kind": kind,
        "layer": {"episode": "episodic", "procedure": "procedural"}.get(kind, "semantic"),
        "origin": "inferred" if kind == "belief" else "agent",
        "retention": "forever" if kind == "preference" and not row.get("expires_at") else "standard",
        "legal_hold": bool(row.get("legal_hold")),
        "updated_at": row["recorded_at"],
        "metadata": metadata,
    }


FORMAT = AgentFormat(
    name="palimem",
    title="Palimem's database",
    medium="database",
    read=_read,
    tables={"wal_events", "semantic_versions"},
    refusal=_refusal,
    archive_reasons=set(_ENDINGS.values()),
)

AGENT = Agent(
    name="Palimem",
    formats=(FORMAT,),
    in_project=(".ai-memory/data/memory_service.sqlite3",),
    in_chosen_folder=("memory_service.sqlite3", "data/memory_service.sqlite3"),
)
