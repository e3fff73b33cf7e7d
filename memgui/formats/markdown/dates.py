"""When a piece of a Markdown file was written."""

import subprocess
import sys
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from memgui import times
from memgui.errors import InvalidInputError
from memgui.formats.markdown import front_matter
from memgui.formats.markdown.places import DATE_IN_NAME
from memgui.formats.markdown.structure import Status

if sys.platform == "win32":
    _NO_CONSOLE = subprocess.CREATE_NO_WINDOW
else:
    _NO_CONSOLE = 0


class Dates:
    """From front matter, else the file's name, else git, else the modification time as an estimate."""

    def __init__(self, path: Path, front: dict[str, Any], repository: Path | None) -> None:
        self._path = path
        self._in_git = repository is not None
        changed = _first_time(front_matter.get(front, key) for key in ("modified", "updated", "updated_at"))
        created = _first_time(front_matter.get(front, key) for key in ("created", "created_at", "date"))
        created = created or changed or _first_time(DATE_IN_NAME.findall(path.name))
        self._stated = created and {"created_at": created, "updated_at": max(created, changed or created)}

    def of(self, text: str, status: Status | None = None) -> dict[str, Any]:
        if status and (observed := _first_time([status.observed])):
            return {"created_at": observed}
        if self._stated:
            return self._stated
        lines = list(filter(None, map(_bare, text.split("\n")))) if self._in_git else []
        if lines and all(line in self._committed for line in lines):
            return {"created_at": max(self._committed[line] for line in lines)}
        return self._estimate

    @cached_property
    def _estimate(self) -> dict[str, Any]:
        modified = min(max(0, self._path.stat().st_mtime), times.now().timestamp())
        return {"created_at": times.parse(modified), "date_estimated": True}

    @cached_property
    def _committed(self) -> dict[str, int]:
        """When each committed line was written. Blaming HEAD runs none of the repository's filters."""
        command = ["git", "-c", "core.fsmonitor=false", "blame", "--line-porcelain", "--no-textconv", "HEAD"]
        try:
            blame = subprocess.run(
                [*command, "--", self._path.name],
                cwd=self._path.parent,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=30,
                check=False,
                creationflags=_NO_CONSOLE,
            )
        except (OSError, subprocess.TimeoutExpired):
            return {}
        committed: dict[str, int] = {}
        written = 0
        for line in blame.stdout.decode(errors="replace").split("\n"):
            if line.startswith("author-time "):
                written = int(line.split()[1])
            elif line.startswith("\t"):
                committed[_bare(line)] = min(written, committed.get(_bare(line), written))
        return committed


def _bare(line: str) -> str:
    """A line without the list marker and indentation that a memory's text has lost."""
    return line.strip().lstrip("\ufeff-*+.)0123456789 \t")


def _first_time(candidates: Any) -> datetime | None:
    for candidate in filter(None, candidates):
        with suppress(InvalidInputError):  # it stays in the metadata as written
            return times.parse(candidate)
    return None
