"""Whether dates such as 03/02/2026 have the day or the month first. Each column of a file says for itself."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from typing import IO, Any

from memgui.errors import InvalidInputError

_COLUMNS = ("created_at", "updated_at", "expires_at", "last_recalled_at")
_DATE = re.compile(r"(?<![\d./:-])(\d\d?) ?([./-]) ?(\d\d?) ?\2 ?(\d{4}|\d\d)(?!\d)")
_MONTHS, _DAYS = range(1, 13), range(1, 32)
_MONTH_NAMES = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")

Rows = Callable[[Iterator[str]], Iterable[Mapping[str, Any]]]


class DateOrder:
    """Reads the file once more at the first date that is in doubt, and keeps two examples for a column."""

    def __init__(self, stream: IO[str], rows: Rows) -> None:
        """`rows` turns the file's lines into values by column."""
        self._stream, self._rows = stream, rows

    def lines(self) -> Iterator[str]:
        return iter(self._stream.readline, "")  # unlike iterating, that lets the stream tell its position

    def settled(self, row: dict[str, Any]) -> dict[str, Any]:
        """The row, with its doubtful dates spelled out. Raises where the column does not settle one."""
        for key, column, found in _dates(row):
            first, second = int(found[1]), int(found[3])
            if first != second and first in _MONTHS and second in _MONTHS:
                day, month = (first, second) if self._is_day_first(column, found) else (second, first)
                row[key] = row[key].replace(found[0], f"{day} {_MONTH_NAMES[month - 1]} {found[4]}", 1)
        return row

    def _is_day_first(self, column: str, found: re.Match[str]) -> bool:
        is_dotted = found[2] == "."
        examples = self._examples[column, is_dotted]
        if len(examples) == 1 or (is_dotted and not examples):
            return False not in examples
        why = (
            f"its column has both the day first ({examples[True]}) and the month first ({examples[False]})"
            if examples
            else "no date in its column shows whether the day or the month comes first"
        )
        raise InvalidInputError(
            f"{column} “{found[0]}” could be more than one date, and {why}; write it like 2026-01-15"
        )

    @cached_property
    def _examples(self) -> dict[tuple[str, bool], dict[bool, str]]:
        """For a column's dotted dates, and for its others: one with the day first, and one without."""
        examples: dict[tuple[str, bool], dict[bool, str]] = defaultdict(dict)
        position = self._stream.tell()
        self._stream.seek(0)
        for row in self._rows(self.lines()):
            for _, column, found in _dates(row):
                smaller, larger = sorted(numbers := (int(found[1]), int(found[3])))
                if smaller in _MONTHS and larger in _DAYS and larger not in _MONTHS:
                    examples[column, found[2] == "."].setdefault(numbers[0] == larger, found[0])
        self._stream.seek(position)
        return examples


def _dates(row: Mapping[str, Any]) -> Iterator[tuple[str, str, re.Match[str]]]:
    """Each date in digits that ends with its year: its key as written, its column, and its parts."""
    for key, value in row.items():
        column = key.strip().lower()
        if column in _COLUMNS and isinstance(value, str) and (found := _DATE.search(value, 0, 100)):
            yield key, column, found
