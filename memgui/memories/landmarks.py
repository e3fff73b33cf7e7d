"""What a file's project is known by, also after it has moved and in its other worktrees."""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path

from memgui.formats.markdown import places
from memgui.model import DEFAULT_NAMESPACE
from memgui.store.erase import tombstones
from memgui.store.erase.tombstones import Place

GLOBAL = tombstones.in_namespace(DEFAULT_NAMESPACE).landmarks
_OLDEST_ENTRIES = 2
_PATH = "project "


class Landmarks:
    """Works out files' places, and looks at each project once."""

    def __init__(self) -> None:
        self._places = places.Places()
        self.of_project = cache(_of_project)

    def place_of(self, path: Path) -> Place:
        """Where a memory in this file lives."""
        project, landmarks = self._project_of(path), self.around(path)
        inside = path.relative_to(project) if project and path.is_relative_to(project) else Path(path.name)
        with suppress(OSError):
            landmarks |= {_stamp(path.lstat())}  # a file can move on its own, too
        return Place(landmarks, frozenset([inside.as_posix()]))

    def around(self, path: Path) -> frozenset[str]:
        """The landmarks of a file's project, or the one of all that is global."""
        project = self._project_of(path)
        return self.of_project(project) if project else GLOBAL

    def _project_of(self, path: Path) -> Path | None:
        if (name := self._places.of(path).project) is None:
            return None
        if places.in_project_memory(path) and (project := places.project_of_memory(path)):
            return Path(project)
        repository = self._places.repository(path)
        folders = [repository, *path.parents] if repository else path.parents
        return next((folder for folder in folders if folder.name == name), path.parent)


def paths_among(landmarks: frozenset[str]) -> frozenset[str]:
    """Those of the landmarks that are a project's path."""
    return frozenset(landmark for landmark in landmarks if landmark.startswith(_PATH))


def _of_project(project: Path) -> frozenset[str]:
    """Its path, and its oldest entries: a move keeps their inodes and times, and nothing else has both."""
    git = _git_folder(project)
    found = {f"{_PATH}{git.parent if git and git.name == '.git' else git or project}"}
    with suppress(OSError), os.scandir(folder := git or project) as entries:
        statuses = [os.lstat(entry.path) for entry in entries] or [folder.lstat()]
        found.update(map(_stamp, sorted(statuses, key=lambda status: status.st_mtime_ns)[:_OLDEST_ENTRIES]))
    return frozenset(found)


def _stamp(status: os.stat_result) -> str:
    return f"entry {status.st_ino} {status.st_mtime_ns}"


def _git_folder(project: Path) -> Path | None:
    """The repository's own folder, which its worktrees share."""
    git = project / ".git"
    with suppress(OSError, ValueError):
        if git.is_file():
            git = project / git.read_text("utf-8").removeprefix("gitdir:").strip()
            with suppress(FileNotFoundError):  # a submodule has none
                git /= (git / "commondir").read_text("utf-8").strip()
        if git.is_dir():
            return Path(os.path.realpath(git))
    return None
