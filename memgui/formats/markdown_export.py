"""The Markdown export: a bullet for each memory under its place and topic, and reading one back."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from memgui.domain import fields
from memgui.errors import InvalidInputError
from memgui.formats import export_filter, review_file
from memgui.formats.entries import Entry, Skip, fingerprint
from memgui.formats.escaping import bullet, escape, inline, label, unescape, unlabel
from memgui.formats.export_filter import ExportFilter
from memgui.formats.html_report import sections
from memgui.model import Record

_MARK = re.compile(r"<!-- memgui export(?: (\{.*\}))? -->")
_PLACE = re.compile(r"#\s(.*)\s\((user|repository|session) scope\)\s*$")
_TITLE = re.compile(r"\*\*(.+)\*\*[ \t]*\n")
_HINT = re.compile(r"\n<!-- memgui: title ([01]), field ([0-9]{1,6}) -->$")


def write(records: Iterable[Record], only: ExportFilter | None) -> Iterator[str]:
    """Write a Markdown export. `records` are in order of scope, namespace and topic."""
    mark = f"<!-- memgui export{f' {export_filter.dump(only)}' if only else ''} -->\n"
    for index, (place, topics) in enumerate(sections(records)):
        yield f"\n# {inline(place)}\n" if index else f"# {inline(place)}\n{mark}"
        for topic, within in topics:
            yield f"\n## {inline(topic)}\n\n" if topic else "\n"
            yield from map(_bullet, within)


def _bullet(record: Record) -> str:
    title, field = record.title and inline(record.title), record.field and label(record.field)
    text = re.sub(r"\r\n?", "\n", escape(record.text.strip()))
    body = (f"**{title}**\n" if title else "") + (f"{field}: " if field else "") + text
    if _taken_apart(body) != (title, field, text):  # as where a text begins with "Note: " or a bold line
        body += f"\n<!-- memgui: title {int(bool(title))}, field {review_file.colons(field)} -->"
    return bullet(body)


def _taken_apart(body: str) -> tuple[str | None, str | None, str]:
    hint = _HINT.search(body)
    body = body[: hint.start()] if hint else body
    title = None if hint and hint[1] == "0" else _TITLE.match(body)
    field, text = review_file.split(body[title.end() :] if title else body, int(hint[2]) if hint else None)
    return title[1] if title else None, field, text


def is_export(first_lines: Iterable[str]) -> bool:
    return any(map(_MARK.match, first_lines))


def read(lines: Iterable[str], name: str, dated: dict[str, Any]) -> Iterator[Entry | Skip]:
    place: dict[str, str] = {}
    only: ExportFilter | None = None
    for number, first, body in _blocks(lines):
        if mark := _MARK.match(first):
            only = export_filter.load(mark[1])
        elif heading := _PLACE.match(first):
            place = {"namespace": unescape(heading[1].strip()), "scope": heading[2]}
        elif heading := review_file.HEADING.match(first):
            place["topic"] = unescape(heading[2].strip())
        elif body and not first.startswith("<!--"):
            title, field, text = _taken_apart(body)
            said = {
                "title": title and unescape(title),
                "field": field and unlabel(field),
                "text": unescape(text),
            }
            try:
                values = fields.clean(place | said)
            except InvalidInputError as error:
                yield Skip(f"{name}, line {number}", str(error))
            else:
                yield Entry(values | fields.clean(dated), number, fingerprint(values), part=only)


def _blocks(lines: Iterable[str]) -> Iterator[tuple[int, str, str]]:
    """Line number, first line and content. A paragraph that someone has added is one block."""
    start, prose = 0, list[str]()
    for number, block in review_file.blocks(lines):
        item = review_file.BULLET.match(block[0])
        is_prose = not review_file.opens_block(block[0])
        if prose and not (is_prose and number == start + len(prose)):
            yield start, prose[0], "\n".join(prose)
            prose = []
        if is_prose:
            start = start if prose else number
            prose += block
        else:
            yield number, block[0], "\n".join([(item and item[1]) or "", *block[1:]]).rstrip()
    if prose:
        yield start, prose[0], "\n".join(prose)
