"""A store with something in every field, and a comparison that misses none."""

from hypothesis import strategies as st
from msgspec.structs import replace

from tests.support import sql, write, write_jsonl

NEW_YEAR = "2026-01-01T00:00:00Z"
_AWKWARD = [
    "\n",
    "\r\n",
    "\t",
    "  ",
    "- ",
    "# ",
    "```",
    "<b>",
    "<!--",
    "-->",
    "\\",
    "![",
    "=",
    "'",
    '"',
    ",",
    ";",
    ": ",
    " (fact, seq 1)",
    "\u2028",
]
TEXTS = (
    st.lists(st.sampled_from(_AWKWARD) | st.text(max_size=4), min_size=1, max_size=8)
    .map("".join)
    .filter(str.strip)
)


def fill(memory, folder):
    files = [write(folder / name, name) for name in ("notes.txt", "shot.png")]
    first = memory.remember(
        "Zoë’s café\n\n- 北京", title="Title", tags=["a", "b, c"], metadata={"n": [1, None]}, attachments=files, layer="procedural",
        kind="belief", scope="repository", namespace="shop", topic="A > B", field="port", important=True, secrecy="sensitive",
        trust=0.3, intensity=0.7, session_id="s", created_at="2025-05-05T05:05:05.123456Z",
    )  # fmt: skip
    memory.edit(first.id, text="Zoë’s café\n\n- 北京, edited")
    memory.recall("edited")
    memory.remember(
        "=1+1", layer="working", links=[{"type": "related", "target": first.id}], expires_at="2090-01-01"
    )
    memory.hold(memory.remember("held").id)
    memory.archive(memory.remember("archived").id)
    memory.remember("hunter2", secrecy="secret")
    turns = [
        {"text": "a turn", "speaker": "agent"},
        {"text": "under seal", "visibility": "sealed", "session_id": "s"},
    ]
    memory.import_files(
        write_jsonl(folder / "turns.jsonl", [{"type": "journal"} | one for one in turns]),
        write(folder / "MEMORY.md", "- From a file\n"),
    )


def same_memories(memory, other):
    ours, theirs = (
        {one.id: replace(one, fidelity=0) for one in side.list(state="all")} for side in (memory, other)
    )
    assert ours == {
        key: one if ours[key].source else replace(one, source=None) for key, one in theirs.items()
    }
    for read in (
        lambda side: [replace(one, source=None) for one in side.journal()],
        lambda side: sorted(sql(side._store.path, "SELECT * FROM blobs")),
    ):
        assert read(memory) == read(other)
