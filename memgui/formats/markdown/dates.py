"""When a piece of a Markdown file was written."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from memgui.errors import InvalidInputError
from memgui.formats.markdown import days, front_matter, git
from memgui.formats.markdown.days import Day
from memgui.util import times

# A day begins this much earlier in the first time zone, and has ended this much later in the last.
_FIRST_ZONE, _LAST_ZONE = timedelta(hours=14), timedelta(hours=36)


class Dates:
    """From what the file says, else from git, else from the modification time as an estimate."""

    def __init__(
        self, path: Path, front: dict[str, Any], repository: Path | None, named: Day | None = None
    ) -> None:
        """`named` is the day in the file's path."""
        self._path, self._in_git, self._now = path, repository is not None, times.now()
        self._named = named if named and named.start <= self._now + _FIRST_ZONE else None
        changed = _first_time(front_matter.get(front, key) for key in ("modified", "updated", "updated_at"))
        created = _first_time(front_matter.get(front, key) for key in ("created", "created_at", "date"))
        created = (
            created or changed or (self._named.start if self._named and not self._named.is_month else None)
        )
        self._of_file = (
            {"created_at": created, "updated_at": max(created, changed or created)} if created else {}
        )
        self._in_headings = cache(self._nearest_day)

    def of(self, text: str, headings: tuple[str, ...] = (), observed: str | None = None) -> dict[str, Any]:
        """The dates of a text under these headings. `observed` is the date in its status marker."""
        if stated := self._stated(headings, observed) or self._of_file:
            return stated
        lines = list(filter(None, map(_bare, text.split("\n")))) if self._in_git else []
        if lines and all(line in self._committed for line in lines):
            return {"created_at": max(self._committed[line] for line in lines)}
        month = self._in_headings(headings) or self._named
        return {
            "created_at": min(self._modified, _last_day(month)) if month else self._modified,
            "date_estimated": True,
        }

    def of_addition(
        self, headings: tuple[str, ...], observed: str | None, *, new_file: bool
    ) -> dict[str, Any]:
        """For a text that has just appeared, under these new headings: its dates, if it is an old note."""
        stated = self._stated(headings, observed) or (self._of_file if new_file else {})
        return stated if stated and stated["created_at"] + _LAST_ZONE < self._now else {}

    def _stated(self, headings: tuple[str, ...], observed: str | None) -> dict[str, Any]:
        if observed and (marked := _first_time([observed])) and marked <= self._now + _FIRST_ZONE:
            return {"created_at": marked}
        day = self._in_headings(headings)
        return {"created_at": day.start} if day and not day.is_month else {}

    def _nearest_day(self, headings: tuple[str, ...]) -> Day | None:
        for depth in reversed(range(len(headings))):
            day = days.in_heading(headings[depth], sure=bool(self._of_file))
            if (
                day
                and day.start <= self._now + _FIRST_ZONE
                and not any(map(days.lists_plans, headings[:depth]))
            ):
                return day
        return None

    @cached_property
    def _modified(self) -> datetime:
        return times.parse(min(max(0, self._path.stat().st_mtime), self._now.timestamp()))

    @cached_property
    def _committed(self) -> dict[str, int]:
        """When each committed line was written. Blaming HEAD runs none of the repository's filters."""
        blame = git.output(
            self._path.parent, "blame", "--line-porcelain", "--no-textconv", "HEAD", "--", self._path.name
        )
        committed: dict[str, int] = {}
        written = 0
        for line in blame.split("\n"):
            if line.startswith("author-time "):
                written = int(line.split()[1])
            elif line.startswith("\t"):
                committed[_bare(line)] = min(written, committed.get(_bare(line), written))
        return committed


def _last_day(month: Day) -> datetime:
    return (month.start + 31 * times.DAY).replace(day=1) - times.DAY


def _bare(line: str) -> str:
    """A line without the list marker and indentation that a memory's text has lost."""
    return line.strip().lstrip("\ufeff-*+.)0123456789 \t")


def _first_time(candidates: Iterable[Any]) -> datetime | None:
    for candidate in filter(None, candidates):
        with suppress(InvalidInputError):  # it stays in the metadata as written
            return times.parse(candidate)
    return None
