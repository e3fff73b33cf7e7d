"""Tells what a path is as a source, and how much it holds. Finding a source links nothing."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from memgui.domain import phrases
from memgui.errors import InvalidInputError
from memgui.formats.agents import FORMATS, palimem
from memgui.formats.entries import Entry
from memgui.formats.markdown import index, places
from memgui.sources import folder_kinds, locations
from memgui.sources.sync import reading, scanning
from memgui.store.database import Store
from memgui.store.sources import linked
from memgui.store.transaction import Transaction
from memgui.util import files
from memgui.util.progress import SILENT, Progress

_AGENT_BY_NAME = {"claude": "Claude Code", "agents": "Codex", "gemini": "Gemini CLI"}
_AGENT_BY_FOLDER = {
    ".claude": "Claude Code", ".gemini": "Gemini CLI", ".cursor": "Cursor", ".cursorrules": "Cursor",
    ".openclaw": "OpenClaw", "clawd": "OpenClaw", "basic-memory": "Basic Memory",
}  # fmt: skip


class NoAgentFilesError(InvalidInputError):
    """A project has nothing to link."""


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
    part = own if places.is_markdown(Path(own)) or own == "rules" else ""
    part = "transcripts" if form == "transcripts" else part
    if agent == "Markdown":
        return " · ".join(dict.fromkeys(filter(None, (own, owner))))
    return " · ".join(filter(None, (agent, owner, part)))


def headline(found: Iterable[Candidate]) -> str:
    counted = [one for one in found if not (one.is_journal or one.linked or one.problem)]
    agents = phrases.count(len({one.agent for one in counted}), "agent")
    return f"Found {phrases.count(sum(one.records for one in counted))} from {agents}"


def normal(path: Path) -> Path:
    """Absolute and real, but for a link whose own name says what it is."""
    path = Path(os.path.abspath(path.expanduser()))  # noqa: PTH100
    real = Path(os.path.realpath(path))
    if not (real.is_dir() or places.role_of(real) == places.role_of(path)):
        real = Path(os.path.realpath(path.parent), path.name)
    return reading.as_listed(real)


def at(store: Store, given: Path) -> list[Candidate]:
    """What linking this path means: itself, or for a project the agents' files in it."""
    path = normal(given)
    if not path.exists():
        raise InvalidInputError(f"{path} does not exist.")
    store.refuse_own_file(path)
    if (
        path.is_file()
        and reading.is_index(path)
        and index.read(path.parent)
        and _is_memory_folder(path.parent)
    ):
        path = path.parent  # its topic files belong with it
    if path.is_dir() and not _is_memory_folder(path) and (found := _in_project(store, path)):
        return found
    if (one := _describe(path, None)) is None:
        raise InvalidInputError(f"{path} is not an agent's memory that memgui can link{_next_step(path)}.")
    return [one]


def among(store: Store, paths: Iterable[Path]) -> tuple[list[Candidate], list[NoAgentFilesError]]:
    """What linking these paths means, and the projects among them that have nothing to link."""
    found, empty = list[Candidate](), list[NoAgentFilesError]()
    for path in paths:
        try:
            found += at(store, path)
        except NoAgentFilesError as error:
            empty.append(error)
    return found, empty


def linked_files(tx: Transaction) -> set[object]:
    """The `files.identity` of every linked source and file, which holds under any of its names."""
    paths = {*linked.owners(tx), *(link.path for link in linked.every(tx))}
    return set(filter(None, map(files.identity, paths)))


def _next_step(path: Path) -> str:
    if not path.is_file():
        return ". Link one of its files, or import it to copy them"
    with path.open("rb") as stream:
        reason = palimem.refusal(stream.read(1 << 16).decode(errors="replace"))
    return f": {reason}" if reason else ". To copy what it holds, import it"


def _is_memory_folder(folder: Path) -> bool:
    """Whether all of it is an agent's, whatever instruction files it has."""
    if _special(folder):
        return True
    if not (folder / ".git").exists() and any(map(reading.is_index, folder.iterdir())):
        return _is_workspace(folder) or folder_kinds.kind_of(folder) != "project"
    is_agents = _is_workspace(folder) or folder == locations.homes()["basic-memory"] or index.read(folder)
    return bool(is_agents) and folder_kinds.kind_of(folder) == "notes"


def _is_workspace(folder: Path) -> bool:
    return (folder / "SOUL.md").exists()


def _in_project(store: Store, folder: Path) -> list[Candidate]:
    """The agents' files in a project. None for a folder that is to be taken as a whole."""
    own = ("MEMORY.md", "memory_service.sqlite3", "data/memory_service.sqlite3")
    inside: list[tuple[Path, str | None]] = [
        (folder / name, "OpenClaw") for name in locations.IN_A_WORKSPACE if _is_workspace(folder)
    ]
    inside += [(path, None) for path in (*locations.in_project(folder), *map(folder.joinpath, own))]
    if found := _described(store, inside):
        return found
    is_project = folder_kinds.is_project(folder)
    parents = (folder, folder / ".claude") if is_project else (folder / ".claude",)
    kept_apart = (parent / name for parent in parents for name in folder_kinds.MEMORY_FOLDERS)
    notes = (path for path in kept_apart if path.is_dir() and folder_kinds.kind_of(path) == "notes")
    if (found := _described(store, ((path, None) for path in notes))) or not is_project:
        return found
    raise NoAgentFilesError(
        f"{folder} is a project with no agent's files in it, such as CLAUDE.md or AGENTS.md. "
        "To link notes that it has, choose their own file or folder."
    )


def _special(path: Path, agent: str | None = None) -> str | None:
    """Markdown that is not written back like any other."""
    folder = path if path.is_dir() else path.parent
    own = {usual: one.resolve() for usual, one in locations.homes().items()}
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
    if path.is_dir() and (_is_workspace(path) or any(path.glob("memory/????-??-??*.md"))):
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
        path.is_relative_to(one.resolve()) for one in locations.homes().values()
    ):
        return None
    repository = places.Places().repository(path)
    if repository and repository != Path.home().resolve():
        return str(repository)
    known = next(
        (one for one in sorted(locations.IN_A_PROJECT, key=len, reverse=True) if path.match(one)), None
    )
    return str(path.parents[known.count("/")]) if known else None


def _described(store: Store, paths: Iterable[tuple[Path, str | None]]) -> list[Candidate]:
    found: dict[object, Candidate] = {}
    for path, agent in paths:
        with suppress(OSError, InvalidInputError):
            path.stat()
            store.refuse_own_file(path)
            if files.identity(path) not in found and (one := _describe(normal(path), agent)):
                found[files.identity(path)] = one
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
    found = _described(store, locations.documented()) if documented else []
    found += among(store, projects or ())[0]
    with store.read() as tx:
        linked = linked_files(tx)
    unique, counted = list({one.path: one for one in found}.values()), list[Candidate]()
    for one in unique:
        progress.report(f"Looking at {one.agent}", len(counted) / len(unique))
        counted.append(_counted(replace(one, linked=files.identity(one.path) in linked)))
    return counted


def _counted(one: Candidate) -> Candidate:
    form, total = FORMATS[one.format], 0
    try:
        paths = [Path(path) for path in reading.listing(form, Path(one.path))[0]]
        if form.medium == "log":
            return replace(one, records=len(paths))
        paths = [path for path in paths if str(path) == one.path or not folder_kinds.is_for_visitors(path)]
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
    except (InvalidInputError, OSError, UnicodeError) as error:
        return replace(one, records=total, problem=scanning.reason(error))
    return replace(one, records=total)
