"""CSV that a spreadsheet opens properly, and reads back as a spreadsheet saves it."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import chain, islice, zip_longest
from operator import eq
from typing import IO, Any

import msgspec
from msgspec.structs import replace

from memgui.domain import fields
from memgui.errors import InvalidInputError, LimitError
from memgui.formats import export_filter, jsonl, limits
from memgui.formats.date_order import DateOrder
from memgui.formats.entries import Entry, Skip
from memgui.formats.escaping import spell_controls, unspell_controls
from memgui.formats.export_filter import ExportFilter
from memgui.model import Record

_FIRST = ("text", "title", "kind", "scope", "namespace", "topic", "field", "tags")
COLUMNS = (*_FIRST, *(name for name in fields.RECORD if name not in _FIRST), "revision")
_HEADER_WITHIN = 30
# Apostrophes count too, so that exactly the one that was added comes off again.
_FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*[=+\-@＝＋－＠])")


def write(records: Iterable[Record], only: ExportFilter | None) -> Iterator[bytes]:
    yield "\ufeff".encode()  # without it Excel takes UTF-8 for the local code page
    heading, mark = ([export_filter.KEY], [export_filter.dump(only)]) if only else ([], [])
    cells = ([_cell(name, getattr(record, name)) for name in COLUMNS] + mark for record in records)
    rows = chain([[*COLUMNS, *heading]], cells)
    while batch := list(islice(rows, 100)):
        csv.writer(lines := io.StringIO(), quoting=csv.QUOTE_ALL).writerows(batch)
        yield lines.getvalue().encode()


def _cell(name: str, value: Any) -> str:
    if value in (None, (), {}):
        return ""
    if isinstance(value, datetime):
        return value.isoformat().replace("+00:00", "Z")
    if name == "tags" and not any("," in tag or tag.startswith("[") for tag in value):
        value = ", ".join(value)
    text = value if isinstance(value, str) else msgspec.json.encode(value).decode()
    return spell_controls(f"'{text}" if _FORMULA.match(text) else text)


def _name(heading: str) -> str:
    name = re.sub(r"[\s-]+", "_", heading.strip()[:100].lower())
    return name if name in (*COLUMNS, export_filter.KEY) else heading.strip()


def find_header(lines: Sequence[str]) -> tuple[int, str, list[str]] | None:
    """The header's index, the delimiter and the columns. A title or a `sep=` line may come before it."""
    for index, line in enumerate(lines[:_HEADER_WITHIN]):
        for delimiter in ",;\t|":
            names = [
                _name(cell)
                for cell in next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True), [])
            ]
            if "text" in names:
                return index, delimiter, names
    return None


def read(stream: IO[str], name: str) -> Iterator[Entry | Skip]:
    order = DateOrder(stream, lambda lines: (row for _, row in _rows(lines) if isinstance(row, dict)))
    for number, row in _rows(order.lines()):
        try:
            if isinstance(row, str):
                raise InvalidInputError(row)
            yield _entry(row, order, number)
        except InvalidInputError as error:
            yield Skip(f"{name}, line {number}", str(error))


def _rows(lines: Iterator[str]) -> Iterator[tuple[int, dict[str, str] | str]]:
    """Each row's line, and its cells by column, or what is wrong with it."""
    head = list(islice(lines, _HEADER_WITHIN))
    if (found := find_header(head)) is None:
        raise InvalidInputError("it has no header row with a column named “text”")
    index, delimiter, names = found
    if repeated := [column for column in names if column and names.count(column) > 1]:
        raise InvalidInputError(f"it has two columns named “{repeated[0]:.40}”")
    csv.field_size_limit(limits.MAX_LINE)
    padded = f"{delimiter} " in head[index]
    rows = csv.reader(
        chain(head[index + 1 :], lines), delimiter=delimiter, skipinitialspace=padded, strict=True
    )
    while True:
        number = index + rows.line_num + 2
        try:
            if (cells := next(rows, None)) is None:
                return
            # Not rows: blank lines, the fence of a pasted code block, and the header where files were joined.
            is_header = len(cells) == len(names) and all(map(eq, map(_name, cells), names))
            if "".join(cells).strip() not in ("", "```") and not is_header:
                yield number, _by_column(names, cells)
        except csv.Error as error:
            too_long = " before the limit of 1 MiB of text" if "limit" in str(error) else ""
            yield number, f"its quotation marks do not pair up{too_long}"


def _by_column(names: list[str], cells: list[str]) -> dict[str, str] | str:
    if any(cell.strip() for cell in cells[len(names) :]):
        return "has more cells than the header; put quotation marks around its text"
    pairs = zip_longest(names, cells[: len(names)], fillvalue="")
    return {name or f"column {column}": cell for column, (name, cell) in enumerate(pairs, 1)}


def _entry(row: dict[str, str], order: DateOrder, number: int) -> Entry:
    given = order.settled({name: _value(name, cell) for name, cell in row.items() if cell.strip()})
    revision = str(given.pop("revision", "")).strip()
    entry = jsonl.to_entry(given, number)
    return replace(
        entry, whole=row.keys() >= set(COLUMNS), based_on=int(revision[:18]) if revision.isdecimal() else None
    )


def _value(name: str, cell: str) -> Any:
    cell = unspell_controls(cell)
    if cell.startswith("'") and _FORMULA.match(cell):
        cell = cell[1:]
    if name in ("trust", "intensity"):
        return cell.replace(",", ".")
    if name in ("metadata", "links") or (name == "tags" and cell.startswith("[")):
        try:
            return msgspec.json.decode(cell)
        except RecursionError:
            raise LimitError(f"{name} {limits.TOO_DEEP}") from None
        except (msgspec.DecodeError, UnicodeError):
            raise InvalidInputError(f"{name} is not valid JSON") from None
    return cell
