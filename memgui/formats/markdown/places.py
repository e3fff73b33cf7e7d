"""What a file's name and folder say about the memories in it."""

import re
from functools import cache, cached_property
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from msgspec import Struct

from memgui.formats.markdown import days
from memgui.formats.markdown.days import Day
from memgui.model import DEFAULT_NAMESPACE

if TYPE_CHECKING:
    from memgui.formats.agents.agent import Home, ProjectMemory

Role = Literal["instructions", "rule", "profile", "log", "notes"]

_LOG_NAME = re.compile(r"\d{4}-\d\d-\d\d(?!\d)")
# Like agents' own folders, these say what a file is, and not which project it belongs to.
_CONTAINERS = ("memory", "memories", "rules")
_DATE_FOLDERS = 4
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


class _Declared(Struct, frozen=True):
    """What all the agents' declarations together say about paths."""

    endings: tuple[str, ...]
    rule_suffixes: tuple[str, ...]
    instruction_files: frozenset[str]
    instruction_folders: tuple[str, ...]
    folders: frozenset[str]
    global_homes: tuple["Home", ...]
    project_memories: tuple["ProjectMemory", ...]


@cache
def _declared() -> _Declared:
    from memgui.formats.agents import AGENTS, HOMES  # late, because their formats are built on this package

    rules = tuple(suffix for agent in AGENTS for suffix in agent.rule_suffixes)
    instructions = frozenset(name.lower() for agent in AGENTS for name in agent.instruction_files)
    return _Declared(
        endings=(".md", ".markdown", *rules, *instructions),
        rule_suffixes=rules,
        instruction_files=instructions,
        instruction_folders=tuple(f"/{name}/" for agent in AGENTS for name in agent.instruction_folders),
        folders=frozenset(name for agent in AGENTS for name in agent.folders),
        global_homes=tuple(home for home in HOMES if home.holds == "global files"),
        project_memories=tuple(agent.project_memory for agent in AGENTS if agent.project_memory),
    )


def may_hold_memories(folder: str) -> bool:
    """Whether a folder with this name is searched: it is an agent's, or neither hidden nor a dependency."""
    return folder in _declared().folders or not (folder.startswith(".") or folder in _OTHER_PEOPLES_FOLDERS)


def name_of(path: Path) -> str:
    return path.name.lower().removesuffix(".sample")


def stem_of(path: Path) -> str:
    return Path(path.name.removesuffix(".sample")).stem.replace("_", " ")


def is_markdown(path: Path) -> bool:
    return name_of(path).endswith(_declared().endings)


def in_project_memory(path: Path) -> bool:
    """Whether a file is in a folder that an agent keeps for a project, with one file for each memory."""
    return any(memory.holds(path) for memory in _declared().project_memories)


def project_of_memory(path: Path) -> str | None:
    """The project for which an agent keeps this folder or file, outside that project. It may be gone."""
    return next(filter(None, (memory.project_of(path) for memory in _declared().project_memories)), None)


def role_of(path: Path) -> Role:
    """What kind of file this is, by its name and folder."""
    name, declared = name_of(path), _declared()
    if name.endswith(declared.rule_suffixes):
        return "rule"
    if name in declared.instruction_files or any(
        folder in path.as_posix() for folder in declared.instruction_folders
    ):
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
        is_daily = role == "log" or (
            role == "notes" and bool(begins_with_day) and not in_project_memory(path)
        )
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
            self._repositories[folder] = next(
                (parent for parent in path.parents if (parent / ".git").exists()), None
            )
        return self._repositories[folder]

    @cached_property
    def _global_folders(self) -> list[Path]:
        homes = _declared().global_homes
        moved = filter(None, (home.moved() for home in homes))
        return [*(self._home / home.usual for home in homes), *(folder.resolve() for folder in moved)]

    def _project(self, path: Path) -> str | None:
        if in_project_memory(path) and (project := project_of_memory(path)):
            return re.split(r"[/\\]", project)[-1]
        if path.parent == self._home or any(map(path.is_relative_to, self._global_folders)):
            return None
        repository = self.repository(path)
        if repository and repository != self._home:  # a home folder under git is no project
            return repository.name
        named = (
            folder
            for folder in path.parents
            if not (folder.name in (*_CONTAINERS, *_declared().folders) or days.is_date(folder.parts))
        )
        folder = next(named)
        is_dated = days.is_date(path.parent.parts)
        return None if is_dated and folder == self._home else folder.name or None
