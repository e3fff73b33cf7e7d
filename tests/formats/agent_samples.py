"""For each agent, a home folder as it would leave it, and what memgui should make of that."""

import json
from typing import NamedTuple

from tests.faults.readable import DATABASES, TEXTS, database
from tests.support import write

RULE = "- Staging listens on port 5432\n"
NOTE = "---\ntitle: Tea\ntype: note\npermalink: tea\n---\nTea is at four.\n"


class Found(NamedTuple):
    """A source that discovery finds. Paths are from the home folder."""

    path: str
    format: str = "markdown"
    project: str | None = None
    limit: int | None = None


class Sample(NamedTuple):
    files: dict[str, str | dict]
    """Each with its text, or a database's tables. In a path, `{slug}` is the home folder's."""
    found: list[Found]
    chosen: tuple[str, ...] = ()
    """The projects or files that the user names."""


def _text(form):
    return TEXTS[form][1]


_PROJECT = ".claude/projects/{slug}-shop"
_PALIMEM = "shop/.ai-memory/data/memory_service.sqlite3"
AGENT_SAMPLES = {
    "Claude Code": Sample(
        {".claude/CLAUDE.md": RULE, f"{_PROJECT}/memory/MEMORY.md": RULE, f"{_PROJECT}/s.jsonl": _text("transcripts"), "shop/CLAUDE.md": RULE},
        [Found(".claude/CLAUDE.md"), Found(f"{_PROJECT}/memory", project="shop", limit=200), Found(_PROJECT, "transcripts", "shop"), Found("shop/CLAUDE.md", project="shop")],
    ),
    "Claude.ai": Sample({"memories.json": _text("claude-export")}, []),
    "Codex": Sample(
        {".codex/AGENTS.md": RULE, ".codex/memories/MEMORY.md": _text("codex"), "shop/AGENTS.md": RULE},
        [Found(".codex/AGENTS.md", limit=32768), Found(".codex/memories", "codex"), Found("shop/AGENTS.md", project="shop", limit=32768)],
        ("shop",),
    ),
    "Gemini CLI": Sample(
        {".gemini/GEMINI.md": RULE, ".gemini/tmp/shop/memory/MEMORY.md": RULE},
        [Found(".gemini/GEMINI.md"), Found(".gemini/tmp/shop/memory")],
    ),
    "OpenCode": Sample({".config/opencode/AGENTS.md": RULE}, [Found(".config/opencode/AGENTS.md")]),
    "OpenClaw": Sample({".openclaw/workspace/SOUL.md": RULE}, [Found(".openclaw/workspace", limit=20_000)]),
    "Cursor": Sample(
        {"shop/.cursorrules": RULE, "shop/.cursor/rules/port.mdc": RULE},
        [Found("shop/.cursorrules", project="shop"), Found("shop/.cursor/rules", project="shop")],
        ("shop",),
    ),
    "Hermes": Sample({".hermes/memories/USER.md": _text("hermes")}, [Found(".hermes/memories", "hermes", limit=1375)]),
    "Basic Memory": Sample({"basic-memory/tea.md": NOTE}, [Found("basic-memory")]),
    "Palimem": Sample({_PALIMEM: DATABASES["palimem"]}, [Found(_PALIMEM, "palimem", "shop")], ("shop",)),
    "MCP memory": Sample(
        {".claude.json": json.dumps({"mcpServers": {"m": {"env": {"MEMORY_FILE_PATH": "~/graph.jsonl"}}}}), "graph.jsonl": _text("mcp-memory")},
        [Found("graph.jsonl", "mcp-memory")],
    ),
    "LaPis": Sample({".pi/memory/memory.db": DATABASES["lapis"]}, [Found(".pi/memory/memory.db", "lapis")]),
    "claude-mem": Sample({".claude-mem/claude-mem.db": DATABASES["claude-mem"]}, [Found(".claude-mem/claude-mem.db", "claude-mem")]),
    "mcp-memory-service": Sample(
        {"mcp-memory/sqlite_vec.db": DATABASES["mcp-memory-service"]}, [Found("mcp-memory/sqlite_vec.db", "mcp-memory-service")]
    ),
    "Markdown": Sample({"notes.md": RULE}, [Found("notes.md")], ("notes.md",)),
}  # fmt: skip

FORMAT_SAMPLES = {
    "markdown": ("notes.md", RULE, "Staging listens on port 5432"),
    "hermes": (*TEXTS["hermes"], "Uses Debian"),
    "codex": (*TEXTS["codex"], "It retries"),
    "mcp-memory": (*TEXTS["mcp-memory"], "Runs on 8081"),
    "transcripts": (*TEXTS["transcripts"], "Which port?"),
    "claude-export": (*TEXTS["claude-export"], "Bakes."),
    "lapis": ("a.db", DATABASES["lapis"], "Port 2"),
    "claude-mem": ("a.db", DATABASES["claude-mem"], "- Was 0"),
    "mcp-memory-service": ("a.db", DATABASES["mcp-memory-service"], "Use UTC"),
    "palimem": ("a.db", DATABASES["palimem"], '{"port": 1}'),
}
"""A file's name, its content, and one of the texts in it."""


def put(path, content):
    if isinstance(content, str):
        return write(path, content)
    path.parent.mkdir(parents=True, exist_ok=True)
    database(path, content)
    return path
