"""Where agents keep their memory on this computer, by their documentation and their settings."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from memgui.errors import InvalidInputError
from memgui.formats.agents.base import from_json
from memgui.formats.markdown import places
from memgui.formats.text import open_text

IN_A_PROJECT = (
    "CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "AGENTS.override.md", "GEMINI.md", ".cursorrules",
    ".claude/CLAUDE.md", ".claude/rules", ".cursor/rules",
    ".ai-memory/data/memory_service.sqlite3", "memory.jsonl",
)  # fmt: skip
IN_A_WORKSPACE = (
    "AGENTS.md", "SOUL.md", "IDENTITY.md", "USER.md", "TOOLS.md", "HEARTBEAT.md", "MEMORY.md", "memory",
)  # fmt: skip
"""What OpenClaw reads of its workspace."""
_DEPTH = 3
MANAGED = Path(
    {"darwin": "/Library/Application Support/ClaudeCode", "win32": r"C:\Program Files\ClaudeCode"}.get(
        sys.platform, "/etc/claude-code"
    )
)


def _from_environment(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable) or default).expanduser()


def homes() -> dict[str, Path]:
    """Each agent's own folder here, by the name that it usually has."""
    home = Path.home()
    hermes = _local_data() / "hermes" if sys.platform == "win32" else home / ".hermes"
    return {
        ".claude": _from_environment("CLAUDE_CONFIG_DIR", home / ".claude"),
        ".codex": _from_environment("CODEX_HOME", home / ".codex"),
        ".gemini": _from_environment("GEMINI_CLI_HOME", home) / ".gemini",
        ".hermes": _from_environment("HERMES_HOME", hermes),
        ".openclaw": home / ".openclaw",
        "clawd": home / "clawd",
        "basic-memory": _from_environment("BASIC_MEMORY_HOME", home / "basic-memory"),
        ".pi": _from_environment("LAPIS_HOME", home) / ".pi",
        ".claude-mem": _from_environment("CLAUDE_MEM_DATA_DIR", home / ".claude-mem"),
        "mcp-memory": _from_environment("MCP_MEMORY_BASE_DIR", _local_data() / "mcp-memory"),
    }


def _local_data() -> Path:
    home = Path.home()
    usual = {
        "darwin": home / "Library/Application Support",
        "win32": _from_environment("LOCALAPPDATA", home / "AppData/Local"),
    }
    return usual.get(sys.platform, home / ".local/share")


def _setting(file: Path, *keys: str) -> Any:
    """A value from an agent's settings, which may have comments."""
    value = None
    with suppress(OSError, InvalidInputError, UnicodeError), open_text(file) as stream:
        value = from_json(
            re.sub(r'("(?:[^"\\]|\\.)*")|//[^\n]*|/\*.*?\*/', r"\1", stream.read(), flags=re.DOTALL)
        )
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _paths(*values: object) -> list[Path]:
    given = (one for one in values if isinstance(one, str) and "\0" not in one)
    # Unlike the method of a path, this does not raise at "~name" for a user who does not exist.
    return [path for one in given if (path := Path(os.path.expanduser(one))).is_absolute()]  # noqa: PTH111


def _values(found: object) -> list[Any]:
    return list(found.values()) if isinstance(found, dict) else []


def documented() -> Iterator[tuple[Path, str | None]]:
    """Every place to look, with its agent where the path does not say."""
    own, home = homes(), Path.home()
    claude, gemini = own[".claude"], own[".gemini"]
    managed = MANAGED / "CLAUDE.md"
    moved = _paths(_setting(claude / "settings.json", "autoMemoryDirectory"))
    for path in (claude / "CLAUDE.md", claude / "rules", managed, *moved):
        yield path, "Claude Code"
    for folder in sorted(claude.glob("projects/*/")):
        yield from ((folder / "memory", "Claude Code"), (folder, "Claude Code"))
        if Path(project := places.Places().project_path(folder)).is_absolute():
            yield from ((Path(project, one), None) for one in IN_A_PROJECT)
    yield from ((own[".codex"] / one, "Codex") for one in ("AGENTS.md", "AGENTS.override.md", "memories"))
    yield from ((one, "Gemini CLI") for one in (gemini / "GEMINI.md", *sorted(gemini.glob("tmp/*/memory"))))
    workspace = _paths(_setting(own[".openclaw"] / "openclaw.json", "agents", "defaults", "workspace"))
    yield from ((one, "OpenClaw") for one in (*workspace, own[".openclaw"] / "workspace", own["clawd"]))
    yield from (
        (one, "Hermes")
        for one in (own[".hermes"] / "memories", *sorted(own[".hermes"].glob("profiles/*/memories")))
    )
    usual = (
        Path(os.environ["XDG_CONFIG_HOME"], "basic-memory")
        if os.environ.get("XDG_CONFIG_HOME")
        else home / ".basic-memory"
    )
    listed = _values(
        _setting(_from_environment("BASIC_MEMORY_CONFIG_DIR", usual) / "config.json", "projects")
    )
    notes = _paths(*(one.get("path") if isinstance(one, dict) else one for one in listed))
    yield from ((one, "Basic Memory") for one in (own["basic-memory"], *notes))
    servers = _values(_setting(home / ".claude.json", "mcpServers"))
    graphs = (
        one["env"].get("MEMORY_FILE_PATH")
        for one in servers
        if isinstance(one, dict) and isinstance(one.get("env"), dict)
    )
    named = _paths(
        os.environ.get("MEMORY_FILE_PATH"),
        *graphs,
        os.environ.get("MCP_MEMORY_SQLITE_PATH"),
        _setting(own[".pi"] / "memory/config.jsonc", "db_path"),
    )
    data = _paths(_setting(own[".claude-mem"] / "settings.json", "CLAUDE_MEM_DATA_DIR"))
    databases = [one / "claude-mem.db" for one in (*data, own[".claude-mem"])]
    databases += [own[".pi"] / "memory/memory.db", own["mcp-memory"] / "sqlite_vec.db"]
    yield from ((one, None) for one in (*named, *databases))


def in_project(project: Path) -> list[Path]:
    """The agents' files in a project and its nearer folders."""
    found = []
    for folder, inside, _ in os.walk(project):
        deep = len(Path(folder).relative_to(project).parts) >= _DEPTH
        inside[:] = (
            [] if deep else sorted(one for one in inside if places.may_hold_memories(one) and one[0] != ".")
        )
        found += [path for one in IN_A_PROJECT if (path := Path(folder, one)).exists()]
    return found + [path for path in (claude_folder(project) / "memory",) if path.is_dir()]


def claude_folder(project: Path) -> Path:
    """Where Claude Code keeps a project's transcripts and memory."""
    slug, projects = places.slug_of(str(project)), homes()[".claude"] / "projects"
    if len(slug) <= 200:
        return projects / slug
    return next(iter(sorted(projects.glob(f"{slug[:200]}*"))), projects / slug[:200])  # it ends in a hash
