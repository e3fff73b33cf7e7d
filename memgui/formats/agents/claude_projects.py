"""Claude Code's `projects/<slug>` folders, which hold each project's transcripts and memory."""

import re
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from memgui.formats import limits
from memgui.formats.agents.agent import Home, ProjectMemory

HOME = Home(".claude", "CLAUDE_CONFIG_DIR")
_LONGEST_SLUG = 200
"""A longer one is cut there, and ends in a hash."""


def slug_of(name: str) -> str:
    """A path or a name with dashes for all but its ASCII letters and digits."""
    return re.sub(r"[^A-Za-z0-9]", lambda found: "--" if found[0] > "\uffff" else "-", name)  # UTF-16 units


def project_path(folder: Path) -> str:
    """The project that a `projects/<slug>` folder is for. It may be gone."""
    return _project_from_transcripts(folder) or _project_from_slug(folder.name)


def folders_around(path: Path) -> list[Path]:
    """Those of a path and its two nearest parents that are directly in a `projects` folder."""
    return [folder for folder in (path, *path.parents)[:3] if folder.parent.name == "projects"]


class _TranscriptLine(Struct):
    cwd: str = ""


def _project_from_transcripts(folder: Path) -> str | None:
    for transcript in sorted(folder.glob("*.jsonl"))[:5]:
        with suppress(OSError), transcript.open("rb") as stream:
            for _ in range(20):
                with suppress(msgspec.DecodeError, UnicodeError, RecursionError):
                    cwd = msgspec.json.decode(stream.readline(limits.MAX_LINE), type=_TranscriptLine).cwd
                    if cwd and "\0" not in cwd and _is_slug_of(folder.name, cwd):
                        return cwd
    return None


def _is_slug_of(name: str, project: str) -> bool:
    return name[:_LONGEST_SLUG] == slug_of(project)[:_LONGEST_SLUG]


def _project_from_slug(slug: str) -> str:
    """The slug is the project's path with dashes for all else, so follow it as far as it exists."""
    home = Path.home().resolve()
    folder, rest = Path(home.anchor), re.sub(r"^[A-Za-z]?-+", "", slug)
    if slug.startswith(prefix := f"{slug_of(str(home))}-"):
        folder, rest = home, slug.removeprefix(prefix)
    while True:
        try:
            fitting = [path for path in folder.iterdir() if f"{rest}-".startswith(f"{slug_of(path.name)}-")]
        except OSError:
            fitting = []
        if not fitting:
            return str(folder / rest)
        folder = max(fitting, key=lambda path: len(path.name))
        rest = rest[len(folder.name) + 1 :]


def _folder_for(project: Path) -> Path:
    slug, projects = slug_of(str(project)), HOME.path() / "projects"
    if len(slug) <= _LONGEST_SLUG:
        return projects / slug
    start = slug[:_LONGEST_SLUG]
    return min(projects.glob(f"{start}*"), default=projects / start)


def _is_memory_file(path: Path) -> bool:
    return path.parts[-4::2] == ("projects", "memory") and bool(
        re.fullmatch(r"[A-Za-z]?-[\w-]*", path.parts[-3])
    )


def _project_of_memory(path: Path) -> str | None:
    for folder in folders_around(path):
        memory = folder / "memory"
        if _is_memory_file(memory / "MEMORY.md") and (folder == path or path.is_relative_to(memory)):
            return project_path(folder)
    return None


def _relocated(path: str, old_project: str, new_project: Path) -> Path | None:
    parts = re.split(r"[/\\]", path)  # it may be a path of another kind of computer
    for position in range(len(parts) - 1):
        if parts[position] == "projects" and _is_slug_of(parts[position + 1], old_project):
            return _folder_for(new_project).joinpath(*parts[position + 2 :])
    return None


MEMORY = ProjectMemory(
    folder_for=lambda project: _folder_for(project) / "memory",
    holds=_is_memory_file,
    project_of=_project_of_memory,
    relocated=_relocated,
)
