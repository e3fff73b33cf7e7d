"""A small sound file in each format that memgui reads."""

import json

from tests.support import fresh_store, sql, write_jsonl

EXPORTS = {"jsonl": "a.jsonl", "csv": "a.csv", "markdown": "a.md", "review": "r.md", "audit": "h.jsonl", "cma": "a.cma"}  # fmt: skip
_WHEN = "'2026-01-02 03:04:05'"
_NOTES = """---
tags: [a, b]
metadata:
  modified: 2026-10-06T10:00:00Z
---
# Rules

- Staging is on port 5432
  - since May
- [Port](port.md) — it moved

Before a release:
<!-- managed -->
1. Tag it
2. Push it, with `git push`

| a | b |
|---|---|
| é | 日本 |
"""


def _lines(*objects):
    return "".join(json.dumps(one) + "\n" for one in objects)


_TURN = {"type": "user", "sessionId": "s", "timestamp": "2026-01-02T03:04:05Z", "cwd": "/srv/shop"}
TEXTS = {
    "notes": ("notes.md", _NOTES),
    "topic": ("port.md", "---\nname: Port\ndescription: 'see: #44'\ntype: feedback\n---\nIt is 5432.\n"),
    "hermes": (".hermes/memories/MEMORY.md", "Uses Debian\n§\nLikes tea\n- green\n§\nLives in Zürich"),
    "codex": (".codex/memories/MEMORY.md", "# Task Group: shop\nscope: all\n### keywords\n- a\n## Facts\n- It retries\n"),
    "mcp-memory": ("memory.jsonl", _lines(
        {"type": "entity", "name": "shop", "entityType": "service", "observations": ["Runs on 8081", "Is café"]},
        {"type": "relation", "from": "shop", "to": "db", "relationType": "uses"},
    )),
    "transcripts": ("s.jsonl", _lines(
        _TURN | {"uuid": "1", "message": {"content": "Hello<system-reminder>x</system-reminder>"}},
        _TURN | {"uuid": "2", "message": {"content": [{"type": "text", "text": "Which port?"}]}},
    )),
    "claude-export": ("memories.json", _lines([
        {"conversations_memory": "**Work**\n\nBakes.", "project_memories": {"p": "Sells."}, "memory_files": [{"path": "a", "content": "Rests."}]},
    ])),
}  # fmt: skip
_VERSION = f"'user' scope, 'n' namespace, 't' topic, 'f' field, 'fact' memory_type, NULL persona_id, '{{}}' provenance_json, NULL expires_at, {_WHEN} recorded_at"
DATABASES = {
    "lapis": {
        "observations": [
            f"{key} id, '1' session_id, 'config' type, 'T' title, 'Port {key}' content, 'shop' project, 'k' topic_key, {_WHEN} created_at, NULL expires_at, NULL deleted_at"
            for key in (1, 2)
        ],
        "session_log": [f"1 id, {_WHEN} started_at"],
        "observation_relations": ["2 source_id, 1 target_id, 'supersedes' relation, 0.9 confidence"],
        "recall_log": [f"2 memory_id, {_WHEN} created_at"],
        "symbol_links": ["'2' memory_id, 0.8 trust_score"],
        "user_prompts": [f"1 id, '1' session_id, 'Hello' content, {_WHEN} created_at"],
    },
    "claude-mem": {
        "observations": [f"""1 id, 'shop' project, 'bugfix' type, 'Fix' title, '["Was 0"]' facts, '["a"]' concepts, '["b"]' files_read, {_WHEN} created_at"""],
        "session_summaries": ["1 id, 'Fix it' request, 1777629600000 created_at_epoch"],
        "sdk_sessions": ["1 id"],
    },
    "mcp-memory-service": {
        "memories": ["""1 id, 'Use UTC' content, 'db,time' tags, '{"a": 1}' metadata, 1777629600.0 created_at, NULL deleted_at, NULL superseded_by"""],
    },
    "palimem": {
        "wal_events": [f"{seq} seq, 'remember' kind, {_WHEN} recorded_at" for seq in (1, 2)],
        "semantic_versions": [
            f"""1 id, 1 seq, '"Old"' value_json, 2 valid_to_seq, 0 legal_hold, {_VERSION}""",
            f"""2 id, 2 seq, '{{"port": 1}}' value_json, NULL valid_to_seq, 0 legal_hold, {_VERSION}""",
        ],
    },
}  # fmt: skip


def exports():
    """By format, a file's name and bytes."""
    with fresh_store() as (store, memory):
        folder = store.path.parent
        (attached := folder / "shot.png").write_bytes(b"\x89PNG")
        first = memory.remember(
            "Port is 5432\n\n- é 日本", topic="db", field="port", tags=["a"], metadata={"k": [1]}, attachments=[attached]
        )  # fmt: skip
        memory.recall("port")
        memory.edit(first.id, text="Port is 5433", title="Port")
        memory.remember("Second", expires_at="2099-01-01", links=[{"type": "related", "target": first.id}])
        memory.import_files(write_jsonl(folder / "turn.jsonl", [{"type": "journal", "text": "Hello"}]))
        for form, name in EXPORTS.items():
            memory.export(folder / name, form, include_raw_journal=form in ("jsonl", "cma"))
        return {form: (name, (folder / name).read_bytes()) for form, name in EXPORTS.items()}


def database(path, tables):
    for table, rows in tables.items():
        sql(path, f"CREATE TABLE {table} AS SELECT {' UNION ALL SELECT '.join(rows)}")
    return path.name, path.read_bytes()
