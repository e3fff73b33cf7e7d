"""What memgui knows about an agent: where its files are, how they are told apart, and how much it loads."""

from collections.abc import Callable, Iterable, Mapping
from enum import IntEnum
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec import Struct

from memgui.formats.agents.base import AgentFormat
from memgui.formats.agents.notes import MARKDOWN
from memgui.formats.agents.settings import from_environment

Limit = Mapping[Literal["lines", "bytes", "characters"], int]
"""The most that an agent loads of a file, by unit. Empty for a file that it loads whole."""
ANY_FILE = "*"


class Sign(IntEnum):
    """How surely a path is an agent's. The surest wins, and among equals the first in `AGENTS`."""

    NONE, FALLBACK, PERHAPS, LIKELY, IN_ITS_FOLDER, NAMED, CERTAIN = range(7)


class Home(Struct, frozen=True):
    """An agent's own folder."""

    usual: str
    """Its usual path from the user's home folder."""
    variable: str | None = None
    """The environment variable that moves it."""
    below: str = ""
    """Its name inside the folder that the variable names, if that is not the home itself."""
    default: Callable[[], Path] | None = None
    """Where it is without the variable, if that depends on the platform."""
    holds: Literal["global files", "notes", "databases"] = "global files"

    def moved(self) -> Path | None:
        """Where the variable puts it, if that is set."""
        folder = from_environment(self.variable) if self.variable else None
        return folder / self.below if folder else None

    def path(self) -> Path:
        """Where it is on this computer. It need not exist."""
        return self.moved() or (self.default() if self.default else Path.home() / self.usual)


class KnownProject(NamedTuple):
    """A project that an agent has worked in. Any agent's files may be in it."""

    path: Path


class ProjectMemory(Struct, frozen=True, kw_only=True):
    """The folders, outside the projects, in which an agent keeps an index and one file for each memory."""

    folder_for: Callable[[Path], Path]
    """A project's folder."""
    holds: Callable[[Path], bool]
    """Whether a file is directly in such a folder."""
    project_of: Callable[[Path], str | None]
    """The project that such a folder or file is for. It may be gone."""
    relocated: Callable[[str, str, Path], Path | None]
    """Given one of the agent's paths, its project and the project's new place, where the path belongs now."""


class Workspace(NamedTuple):
    """A folder that an agent lives in, wherever it is."""

    marker: str
    """The file that it is known by."""
    files: tuple[str, ...]
    """What the agent reads of it."""


class McpClient(NamedTuple):
    """How an app is told to start an MCP server."""

    name: str
    advice: str
    syntax: Literal["json", "toml", "shell"]
    command: str = ""
    """For a shell, what comes before the server's own command line."""


class Agent(Struct, frozen=True, kw_only=True):
    name: str
    """Stored with each linked source, so it never changes."""
    actor: str | None = None
    """Who the history says made its changes, if not `name`."""
    formats: tuple[AgentFormat, ...] = (MARKDOWN,)
    mcp_client: McpClient | None = None

    # Where its files are.
    homes: tuple[Home, ...] = ()
    places: Callable[[], Iterable[Path | KnownProject]] = tuple
    """Where discovery looks on this computer. The paths need not exist."""
    instruction_files: tuple[str, ...] = ()
    """The names of the files, in any folder of a project, in which the user instructs it."""
    instruction_folders: tuple[str, ...] = ()
    """Folders in which every file is an instruction file."""
    rule_suffixes: tuple[str, ...] = ()
    """The suffixes of Markdown files that are each one rule."""
    in_project: tuple[str, ...] = ()
    """Its other files and folders, from any folder of a project."""
    in_chosen_folder: tuple[str, ...] = ()
    """Files that are looked for only at the top of a folder that the user names."""
    folders: tuple[str, ...] = ()
    """The names of its own folders. They are searched even if hidden, and no project is named after them."""
    notes_inside: tuple[str, ...] = ()
    """Folders of a project in which people keep a memory folder for it by hand."""
    project_memory: ProjectMemory | None = None
    workspace: Workspace | None = None

    # How a path is known to be its, besides by the name of an instruction file.
    marks: tuple[str, ...] = ()
    """Names that make a path its own, wherever they come in it."""
    sniff: Callable[[Path], Sign] = lambda path: Sign.NONE
    is_note: Callable[[Path], bool] = lambda path: False
    """Whether a file's content shows it to be one of its notes, and no project's documentation."""

    # What it loads.
    limits: Mapping[str, Limit] = {}
    """By file name in lower case, or `ANY_FILE`. Another agent's instruction file has that agent's limit."""
    cuts: bool = True
    """False if it reads all of a file that is over its limit, and only adds no more."""
    takes_topic_files: bool = False
    """A new memory goes into a file of its own, beside the index."""

    def sign(self, path: Path) -> tuple[Sign, int]:
        """How surely a file or folder is this agent's, and then how deep in the path its mark is."""
        signs = [(self.sniff(path), 0)]
        signs += [(Sign.IN_ITS_FOLDER, depth) for depth, part in enumerate(path.parts) if part in self.marks]
        if (stem := _stem(path.name)) and stem in map(_stem, self.instruction_files) and path.is_file():
            signs.append((Sign.NAMED, 0))
        return max(signs)

    def workspace_files(self, folder: Path) -> list[Path]:
        """What it reads of a folder. Empty unless that is one of its workspaces."""
        if self.workspace and (folder / self.workspace.marker).exists():
            return [folder / name for name in self.workspace.files]
        return []


def _stem(name: str) -> str:
    return name.lower().partition(".")[0]
