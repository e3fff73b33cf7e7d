"""Where agents keep their memory on this computer. Finding a source links nothing."""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from memgui import phrases
from memgui.errors import InvalidInputError, explain
from memgui.formats.agents import FORMATS
from memgui.formats.agents.base import from_json
from memgui.formats.entries import Entry
from memgui.formats.markdown import index, places
from memgui.formats.text import open_text
from memgui.progress import SILENT, Progress
from memgui.sources import reading
from memgui.store import links
from memgui.store.database import Store

_IN_A_PROJECT = (
    *("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "AGENTS.override.md", "GEMINI.md", ".cursorrules"),
    *(
        ".claude/CLAUDE.md",
        ".claude/rules",
        ".cursor/rules",
        ".ai-memory/data/memory_service.sqlite3",
        "memory.jsonl",
    ),
)
_DEPTH = 3
MANAGED = Path(
    {"darwin": "/Library/Application Support/ClaudeCode", "win32": r"C:\Program Files\ClaudeCode"}.get(
        sys.platform, "/etc/claude-code"
    )
)
_AGENT_BY_NAME = {"claude": "Claude Code", "agents": "Codex", "gemini": "Gemini CLI"}
_AGENT_BY_FOLDER = {
    ".claude": "Claude Code", ".gemini": "Gemini CLI", ".cursor": "Cursor", ".cursorrules": "Cursor",
    ".openclaw": "OpenClaw", "clawd": "OpenClaw", "basic-memory": "Basic Memory",
}  # fmt: skip


class Candidate(Struct, frozen=True):
    """A source that can be linked."""

    path: str
    format: str
    agent: str
    project: str | None = None
    project_gone: bool = False
    linked: bool = False
    records: int = 0
    """For transcripts, the number of conversations."""
    problem: str | None = None

    @property
    def is_journal(self) -> bool:
        return FORMATS[self.format].medium == "log"


def name(agent: str, path: str, project: str | None, form: str) -> str:
    """What a source is called: "Claude Code · shop-api"."""
    own, owner = re.split(r"[/\\]", path)[-1], re.split(r"[/\\]", project or "")[-1]
    part = (
        "transcripts"
        if form == "transcripts"
        else own
        if places.is_markdown(Path(own)) or own == "rules"
        else ""
    )
    if agent == "Markdown":
        return " · ".join(dict.fromkeys(filter(None, (own, owner))))
    return " · ".join(filter(None, (agent, owner, part)))


def headline(found: Iterable[Candidate]) -> str:
    counted = [one for one in found if not (one.is_journal or one.linked or one.problem)]
    agents = phrases.count(len({one.agent for one in counted}), "agent")
    return f"Found {phrases.count(sum(one.records for one in counted))} from {agents}"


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
    with suppress(OSError, InvalidInputError), open_text(file) as stream:
        value = from_json(
            re.sub(r'("(?:[^"\\]|\\.)*")|//[^\n]*|/\*.*?\*/', r"\1", stream.read(), flags=re.DOTALL)
        )
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _paths(*values: object) -> list[Path]:
    return [path for one in values if isinstance(one, str) and (path := Path(one).expanduser()).is_absolute()]


def _values(found: object) -> list[Any]:
    return list(found.values()) if isinstance(found, dict) else []


def _documented() -> Iterator[tuple[Path, str | None]]:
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
            yield from ((Path(project, one), None) for one in _IN_A_PROJECT)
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
    others = [
        *_paths(os.environ.get("MEMORY_FILE_PATH"), *graphs, os.environ.get("MCP_MEMORY_SQLITE_PATH")),
        *_paths(_setting(own[".pi"] / "memory/config.jsonc", "db_path")),
        *(
            one / "claude-mem.db"
            for one in _paths(_setting(own[".claude-mem"] / "settings.json", "CLAUDE_MEM_DATA_DIR"))
        ),
        *(
            own[".pi"] / "memory/memory.db",
            own[".claude-mem"] / "claude-mem.db",
            own["mcp-memory"] / "sqlite_vec.db",
        ),
    ]
    yield from ((one, None) for one in others)


def in_project(project: Path) -> list[Path]:
    """The agents' files in a project and its nearer folders."""
    found = []
    for folder, inside, _ in os.walk(project):
        deep = len(Path(folder).relative_to(project).parts) >= _DEPTH
        inside[:] = (
            [] if deep else sorted(one for one in inside if places.may_hold_memories(one) and one[0] != ".")
        )
        found += [path for one in _IN_A_PROJECT if (path := Path(folder, one)).exists()]
    return found + [path for path in (claude_folder(project) / "memory",) if path.is_dir()]


def claude_folder(project: Path) -> Path:
    """Where Claude Code keeps a project's transcripts and memory."""
    slug, projects = places.slug_of(str(project)), homes()[".claude"] / "projects"
    if len(slug) <= 200:
        return projects / slug
    return next(iter(sorted(projects.glob(f"{slug[:200]}*"))), projects / slug[:200])  # it ends in a hash


def normal(path: Path) -> Path:
    """Absolute and real, but for a link whose own name says what it is."""
    path = Path(os.path.abspath(path.expanduser()))  # noqa: PTH100
    real = path.resolve()
    return (
        real
        if real.is_dir() or places.role_of(real) == places.role_of(path)
        else path.parent.resolve() / path.name
    )


def at(store: Store, given: Path) -> list[Candidate]:
    """What linking this path means: itself, or for a project the agents' files in it."""
    path = normal(given)
    store.refuse_own_file(path)
    if not path.exists():
        raise InvalidInputError(f"{path} does not exist.")
    if (
        path.is_file()
        and reading.is_index(path)
        and index.read(path.parent)
        and not path.with_name(".git").exists()
    ):
        path = path.parent  # its topic files belong with it
    if path.is_dir() and not _is_memory_folder(path):
        inside = [
            *in_project(path),
            *path.glob("MEMORY.md"),
            *path.glob("memory_service.sqlite3"),
            *path.glob("data/memory_service.sqlite3"),
        ]
        if found := _described(store, ((one, None) for one in inside)):
            return found
    if (one := _describe(path, None)) is None:
        raise InvalidInputError(
            f"{path} is not an agent's memory that memgui can link. Importing copies other files."
        )
    return [one]


def _is_memory_folder(path: Path) -> bool:
    return (
        not (path / ".git").exists() and any(reading.is_index(one) for one in path.iterdir())
    ) or _special(path) is not None


def _special(path: Path, agent: str | None = None) -> str | None:
    """Markdown that is not written back like any other."""
    folder = path if path.is_dir() else path.parent
    own = {usual: one.resolve() for usual, one in homes().items()}
    in_memories = folder.name == "memories"
    if (in_memories and (folder.parent == own[".codex"] or folder.parent.name == ".codex")) or (
        folder / "memory_summary.md"
    ).exists():
        return "codex"
    hermes = agent == "Hermes" or folder.is_relative_to(own[".hermes"]) or ".hermes" in folder.parts
    if (in_memories and hermes) or any(folder.glob("[MU]*.md.lock")):
        return "hermes" if path == folder or reading.belongs(FORMATS["hermes"], path, path) else None
    return None


def _describe(path: Path, agent: str | None) -> Candidate | None:
    is_folder = path.is_dir()
    if is_folder and path.parent.name == "projects" and any(path.glob("*.jsonl")):
        form = FORMATS["transcripts"]
    elif is_folder and path.parent.name == "projects" and agent == "Claude Code":
        return None
    elif is_folder or places.is_markdown(path):
        form = FORMATS[_special(path, agent) or "markdown"]
    elif (theirs := reading.recognise(path)) and theirs.linkable:
        form = theirs
    else:
        return None
    if not reading.listing(form, path)[0] and not places.is_claude_memory(path / "MEMORY.md"):
        return None
    project = _project(path, form.medium == "log")
    agent = form.agent if form.name != "markdown" else agent or _agent(path)
    return Candidate(str(path), form.name, agent, project, bool(project and not Path(project).is_dir()))


def _agent(path: Path) -> str:
    if places.is_claude_memory(path) or places.is_claude_memory(path / "MEMORY.md"):
        return "Claude Code"
    by_name = _AGENT_BY_NAME.get(path.name.lower().partition(".")[0]) if path.is_file() else None
    if found := by_name or next(
        (_AGENT_BY_FOLDER[one] for one in reversed(path.parts) if one in _AGENT_BY_FOLDER), None
    ):
        return found
    if path.is_dir() and ((path / "SOUL.md").exists() or any(path.glob("memory/????-??-??*.md"))):
        return "OpenClaw"
    if path.suffix == ".mdc":
        return "Cursor"
    return "Claude Code" if path.is_dir() and index.read(path) else "Markdown"


def _project(path: Path, is_journal: bool) -> str | None:
    for folder in (path, *path.parents)[:3]:
        if (
            folder.parent.name == "projects"
            and (is_journal or places.is_claude_memory(folder / "memory/x"))
            and (folder == path or is_journal or path.is_relative_to(folder / "memory"))
        ):
            return places.Places().project_path(folder)
    if path.parent == Path.home().resolve() or any(
        path.is_relative_to(one.resolve()) for one in homes().values()
    ):
        return None
    repository = places.Places().repository(path)
    if repository and repository != Path.home().resolve():
        return str(repository)
    known = next((one for one in sorted(_IN_A_PROJECT, key=len, reverse=True) if path.match(one)), None)
    return str(path.parents[known.count("/")]) if known else None


def _described(store: Store, paths: Iterable[tuple[Path, str | None]]) -> list[Candidate]:
    found: dict[Path, Candidate] = {}
    for path, agent in paths:
        with suppress(OSError, InvalidInputError):
            store.refuse_own_file(path)
            if path.exists() and path.resolve() not in found and (one := _describe(normal(path), agent)):
                found[path.resolve()] = one
    return list(found.values())


def discover(
    store: Store,
    projects: Iterable[Path] | None = None,
    *,
    documented: bool = True,
    progress: Progress = SILENT,
) -> list[Candidate]:
    """The sources in the documented places and in these projects, with how much each holds."""
    progress.report("Looking for agents' memories")
    found = _described(store, _documented()) if documented else []
    found += [one for project in projects or () for one in at(store, project)]
    with store.read() as tx:
        linked = {*links.owners(tx), *(one.path for one in links.every(tx))}
    unique, counted = list({one.path: one for one in found}.values()), list[Candidate]()
    for one in unique:
        progress.report(f"Looking at {one.agent}", len(counted) / len(unique))
        counted.append(_counted(replace(one, linked=one.path in linked)))
    return counted


def _counted(one: Candidate) -> Candidate:
    form, total = FORMATS[one.format], 0
    try:
        paths = [Path(path) for path in reading.listing(form, Path(one.path))[0]]
        if form.medium == "log":
            return replace(one, records=len(paths))
        parser = reading.Parser(form)
        for path in sorted(paths, key=lambda path: not reading.is_index(path)):
            if form.medium == "database":
                entries = reading.whole(form, path)
            else:
                text = reading.content(path).text
                if reading.is_index(path):
                    parser.assume_index(
                        path.parent, text, (other for other in paths if other.parent == path.parent)
                    )
                entries = parser.read(path, text, None)
            total += sum(
                isinstance(entry, Entry) and not (entry.is_journal or "archived_reason" in entry.values)
                for entry in entries
            )
    except (InvalidInputError, OSError) as error:
        return replace(one, records=total, problem=explain(error))
    return replace(one, records=total)
