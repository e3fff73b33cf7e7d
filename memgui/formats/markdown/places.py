"""What a file's name and folder say about the memories in it."""

import os
import re
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct

from memgui.formats import limits
from memgui.formats.markdown import days
from memgui.formats.markdown.days import Day
from memgui.model import DEFAULT_NAMESPACE

Role = Literal["instructions", "rule", "profile", "log", "notes"]

_LOG_NAME = re.compile(r"\d{4}-\d\d-\d\d(?!\d)")
_ENDINGS = (".md", ".mdc", ".markdown", ".cursorrules")
_INSTRUCTIONS = (
    "claude.md",
    "claude.local.md",
    "agents.md",
    "agents.override.md",
    "gemini.md",
    ".cursorrules",
)
_AGENT_HOMES = (".claude", ".codex", ".gemini", ".hermes", ".openclaw", "clawd")
# Folders that say what a file is, and not which project it belongs to.
_CONTAINERS = ("memory", "memories", "rules", ".cursor", *_AGENT_HOMES)
_DATE_FOLDERS = 4
_AGENT_FOLDERS = (".claude", ".codex", ".cursor", ".gemini", ".hermes", ".openclaw")
_OTHER_PEOPLES_FOLDERS = ("node_modules", "site-packages", "vendor", "__pycache__")


class FilePlace(Struct, frozen=True):
    role: Role
    project: str | None
    """None for an agent's global files."""
    by_agent: bool
    day: Day | None
    """The date in its path."""
    is_daily: bool

    def fields(self) -> dict[str, Any]:
        by_user = self.role in ("instructions", "rule")
        values = {
            "scope": "repository" if self.project and self.role != "profile" else "user",
            "namespace": self.project or DEFAULT_NAMESPACE,
            "origin": "user" if by_user else "agent" if self.by_agent else "imported",
            "layer": "episodic" if self.is_daily else "semantic",
        }
        return values | ({"retention": "forever"} if by_user or self.role == "profile" else {})


def may_hold_memories(folder: str) -> bool:
    return folder in _AGENT_FOLDERS or not (folder.startswith(".") or folder in _OTHER_PEOPLES_FOLDERS)


def name_of(path: Path) -> str:
    return path.name.lower().removesuffix(".sample")


def stem_of(path: Path) -> str:
    return Path(path.name.removesuffix(".sample")).stem.replace("_", " ")


def is_markdown(path: Path) -> bool:
    return name_of(path).endswith(_ENDINGS)


def is_claude_memory(path: Path) -> bool:
    """In `projects/<slug>/memory/`, where every file but the index is one memory."""
    return path.parts[-4::2] == ("projects", "memory") and bool(
        re.fullmatch(r"[A-Za-z]?-[\w-]*", path.parts[-3])
    )


def role_of(path: Path) -> Role:
    name = name_of(path)
    if name.endswith(".mdc"):
        return "rule"
    if name in _INSTRUCTIONS or "/.claude/rules/" in path.as_posix():
        return "instructions"
    if name == "user.md":
        return "profile"
    return "log" if _LOG_NAME.match(name) else "notes"


class Places:
    """Works out places, and remembers what it found for each folder."""

    def __init__(self) -> None:
        self._home = Path.home().resolve()
        self._repositories: dict[Path, Path | None] = {}
        self._projects: dict[Path, str | None] = {}

    def of(self, path: Path) -> FilePlace:
        role = role_of(path)
        in_memory_folder = name_of(path) == "memory.md" or path.parent.name in ("memory", "memories")
        by_agent = role in ("profile", "log") or in_memory_folder or path.with_name("MEMORY.md").exists()
        if (folder := path.parent) not in self._projects:
            self._projects[folder] = self._project(path)
        day = self._day(path, role)
        begins_with_day = day and not day.is_month and day.span[0] <= 0 < day.span[1]
        is_daily = role == "log" or (role == "notes" and bool(begins_with_day) and not is_claude_memory(path))
        return FilePlace(role, self._projects[folder], by_agent, day, is_daily)

    def _day(self, path: Path, role: Role) -> Day | None:
        """Folders date only notes, and only from close by: a project's own name says nothing of its files."""
        outer = {self._home, self.repository(path)}
        near = list(takewhile(lambda folder: folder not in outer, path.parents))[:_DATE_FOLDERS]
        if role not in ("notes", "log") or name_of(path) == "memory.md":
            near = []
        names = [
            folder.name if at == 0 or days.is_date(folder.parts) else "" for at, folder in enumerate(near)
        ]
        return days.in_path(names[::-1], path.name)

    def repository(self, path: Path) -> Path | None:
        folder = path.parent
        if folder not in self._repositories:
            self._repositories[folder] = next((one for one in path.parents if (one / ".git").exists()), None)
        return self._repositories[folder]

    def _project(self, path: Path) -> str | None:
        if is_claude_memory(path):
            return re.split(r"[/\\]", self.project_path(path.parents[1]))[-1]
        moved = (os.environ.get(name) for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "HERMES_HOME"))
        homes = [self._home / name for name in _AGENT_HOMES] + [Path(one).resolve() for one in moved if one]
        if path.parent == self._home or any(path.is_relative_to(home) for home in homes):
            return None
        repository = self.repository(path)
        if repository and repository != self._home:  # a home folder under git is no project
            return repository.name
        named = (
            folder
            for folder in path.parents
            if not (folder.name in _CONTAINERS or days.is_date(folder.parts))
        )
        folder = next(named)
        is_dated = days.is_date(path.parent.parts)
        return None if is_dated and folder == self._home else folder.name or None

    def project_path(self, folder: Path) -> str:
        """The project that one of Claude Code's `projects/<slug>` folders is for. It may be gone."""
        return _project_from_transcripts(folder) or self._project_from_slug(folder.name)

    def _project_from_slug(self, slug: str) -> str:
        """The slug is the project's path with dashes for all else, so follow it as far as it exists."""
        folder, rest = Path(self._home.anchor), re.sub(r"^[A-Za-z]?-+", "", slug)
        if slug.startswith(slug_of(str(self._home)) + "-"):
            folder, rest = self._home, slug[len(slug_of(str(self._home))) + 1 :]
        while True:
            try:
                fitting = [one for one in folder.iterdir() if f"{rest}-".startswith(f"{slug_of(one.name)}-")]
            except OSError:
                fitting = []
            if not fitting:
                return str(folder / rest)
            folder = max(fitting, key=lambda one: len(one.name))
            rest = rest[len(folder.name) + 1 :]


def slug_of(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9]", lambda found: "--" if found[0] > "\uffff" else "-", name)  # UTF-16 units


class _TranscriptLine(Struct):
    cwd: str = ""


def _project_from_transcripts(folder: Path) -> str | None:
    for transcript in sorted(folder.glob("*.jsonl"))[:5]:
        with suppress(OSError), transcript.open("rb") as stream:
            for _ in range(20):
                with suppress(msgspec.DecodeError, UnicodeError, RecursionError):
                    cwd = msgspec.json.decode(stream.readline(limits.MAX_LINE), type=_TranscriptLine).cwd
                    if cwd and "\0" not in cwd and slug_of(cwd)[:200] == folder.name[:200]:
                        return cwd
    return None
