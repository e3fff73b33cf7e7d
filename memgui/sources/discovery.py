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
from memgui.formats import agents
from memgui.formats.agents import AGENTS, FORMATS, HOMES
from memgui.formats.agents.agent import Agent
from memgui.formats.agents.base import AgentFormat
from memgui.formats.entries import Entry
from memgui.formats.markdown import index, places
from memgui.sources import folder_kinds, locations
from memgui.sources.sync import reading, scanning
from memgui.store.database import Store
from memgui.store.sources import linked
from memgui.store.transaction import Transaction
from memgui.util import files
from memgui.util.progress import SILENT, Progress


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
    part = FORMATS[form].label or part
    if agents.named(agent) is agents.UNKNOWN:
        return " · ".join(dict.fromkeys(filter(None, (own, owner))))
    return " · ".join(filter(None, (agent, owner, part)))


def headline(found: Iterable[Candidate]) -> str:
    counted = [
        candidate
        for candidate in found
        if not (candidate.is_journal or candidate.linked or candidate.problem)
    ]
    agents = phrases.count(len({candidate.agent for candidate in counted}), "agent")
    return f"Found {phrases.count(sum(candidate.records for candidate in counted))} from {agents}"


def normal(path: Path) -> Path:
    """The path made absolute and real, but for a link whose own name says what it is."""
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
    if (candidate := _describe(path, None)) is None:
        raise InvalidInputError(f"{path} is not an agent's memory that memgui can link{_next_step(path)}.")
    return [candidate]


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
        reason = agents.refusal(stream.read(1 << 16).decode(errors="replace"))
    return f": {reason}" if reason else ". To copy what it holds, import it"


def _is_memory_folder(folder: Path) -> bool:
    """Whether all of it is an agent's, whatever instruction files it has."""
    if any(form.medium == "text" and form.claims(folder) for form in FORMATS.values()):
        return True
    if not (folder / ".git").exists() and any(map(reading.is_index, folder.iterdir())):
        return _is_workspace(folder) or folder_kinds.kind_of(folder) != "project"
    is_home = any(home.holds == "notes" and folder == home.path() for home in HOMES)
    is_agents = _is_workspace(folder) or is_home or index.read(folder)
    return bool(is_agents) and folder_kinds.kind_of(folder) == "notes"


def _is_workspace(folder: Path) -> bool:
    return any(agent.workspace_files(folder) for agent in AGENTS)


def _in_project(store: Store, folder: Path) -> list[Candidate]:
    """The agents' files in a project. None for a folder that is to be taken as a whole."""
    if found := _described(store, locations.in_chosen_folder(folder)):
        return found
    is_project = folder_kinds.is_project(folder)
    inside = [folder / name for agent in AGENTS for name in agent.notes_inside]
    parents = [folder, *inside] if is_project else inside
    kept_apart = (parent / name for parent in parents for name in folder_kinds.MEMORY_FOLDERS)
    notes = (path for path in kept_apart if path.is_dir() and folder_kinds.kind_of(path) == "notes")
    if (found := _described(store, ((path, None) for path in notes))) or not is_project:
        return found
    raise NoAgentFilesError(
        f"{folder} is a project with no agent's files in it, such as CLAUDE.md or AGENTS.md. "
        "To link notes that it has, choose their own file or folder."
    )


def _describe(path: Path, agent: Agent | None) -> Candidate | None:
    """A path as a source, if it is one. `agent` is the one in whose place it was found."""
    form = reading.format_of(path)
    if form is None or not form.linkable:
        return None
    if not reading.listing(form, path)[0] and not places.in_project_memory(path / "MEMORY.md"):
        return None
    if agent is None or form not in agent.formats:
        agent = agents.owner_of(path, form)
    project = _project(path, form)
    return Candidate(str(path), form.name, agent.name, project, bool(project and not Path(project).is_dir()))


def _project(path: Path, form: AgentFormat) -> str | None:
    if project := form.project_of(path) or places.project_of_memory(path):
        return project
    if path.parent == Path.home().resolve() or any(
        path.is_relative_to(home.path().resolve()) for home in HOMES
    ):
        return None
    repository = places.Places().repository(path)
    if repository and repository != Path.home().resolve():
        return str(repository)
    known = next(filter(path.match, sorted(locations.IN_A_PROJECT, key=len, reverse=True)), None)
    return str(path.parents[known.count("/")]) if known else None


def _described(store: Store, paths: Iterable[locations.Location]) -> list[Candidate]:
    found: dict[object, Candidate] = {}
    for path, agent in paths:
        with suppress(OSError, InvalidInputError):
            path.stat()
            store.refuse_own_file(path)
            if files.identity(path) not in found and (candidate := _describe(normal(path), agent)):
                found[files.identity(path)] = candidate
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
    unique, counted = list({candidate.path: candidate for candidate in found}.values()), list[Candidate]()
    for candidate in unique:
        progress.report(f"Looking at {candidate.agent}", len(counted) / len(unique))
        counted.append(_counted(replace(candidate, linked=files.identity(candidate.path) in linked)))
    return counted


def _counted(candidate: Candidate) -> Candidate:
    form, total = FORMATS[candidate.format], 0
    try:
        paths = [Path(path) for path in reading.listing(form, Path(candidate.path))[0]]
        if form.medium == "log":
            return replace(candidate, records=len(paths))
        paths = [
            path for path in paths if str(path) == candidate.path or not folder_kinds.is_for_visitors(path)
        ]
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
        return replace(candidate, records=total, problem=scanning.reason(error))
    return replace(candidate, records=total)
