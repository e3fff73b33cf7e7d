"""The reference MCP memory server's `memory.jsonl`: each observation of an entity is a memory."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from msgspec.structs import replace

from memgui.errors import ConflictError, InvalidInputError
from memgui.formats import limits
from memgui.formats.agents.base import Format, Given, entry
from memgui.formats.entries import Entry, Skip, decode_object
from memgui.formats.markdown.splice import LINE, Change

_STRING = r'"(?:[^"\\]|\\.)*"'
_TOKEN = re.compile(rf"{_STRING}|[\[\]{{}}]")
_OBSERVATIONS = re.compile(rf'"observations"\s*:\s*\[(\s*+(?:{_STRING}\s*+,?\s*+)*)\]')
_UNNAMED = "Notes"


def _lines(text: str) -> list[str]:
    return LINE.findall(text.removeprefix("\ufeff"))


def _objects(lines: list[str]) -> dict[int, dict[str, Any]]:
    """One bad line stops the server too, and a half-written file must not read as a shorter one."""
    found = {}
    for number, line in enumerate(lines):
        if line.strip():
            try:
                found[number] = decode_object(line)
            except InvalidInputError as error:
                raise InvalidInputError(f"line {number + 1}: {error}") from None
    return found


def _read(given: Given) -> Iterator[Entry | Skip]:
    objects = _objects(_lines(given.text))
    relations = defaultdict(list)
    for one in objects.values():
        if one.get("type") == "relation":
            relations[str(one.get("from"))].append(f"{one.get('relationType')} {one.get('to')}")
    for number, one in objects.items():
        observations = one.get("observations") if one.get("type") == "entity" else None
        related = relations.pop(str(one.get("name")), None) if isinstance(observations, list) else None
        metadata = {"entity_type": one.get("entityType")} | ({"relations": related} if related else {})
        later = metadata if limits.may_repeat(metadata) else {}
        for position, text in enumerate(observations if isinstance(observations, list) else ()):
            values = {"text": text, "topic": one.get("name"), "origin": "agent"}
            values["metadata"] = later if position else metadata
            made = entry(f"{given.path.name}, line {number + 1}", number + 1, values)
            yield replace(made, end=position) if isinstance(made, Entry) else made


def _rewrite(text: str, changes: Sequence[Change]) -> str:
    lines = _lines(text)
    entities = {
        str(one.get("name")): number for number, one in _objects(lines).items() if one.get("type") == "entity"
    }
    by_line: dict[int, list[Change]] = defaultdict(list)
    new: dict[str, list[str | None]] = defaultdict(list)
    for change in changes:
        name = (change.earlier.entry.values.get("topic") if change.earlier else change.topic) or _UNNAMED
        if change.entry or name in entities:
            by_line[change.entry.line - 1 if change.entry else entities[name]].append(change)
        else:
            new[name].append(change.text)
    for number, own in by_line.items():
        lines[number] = _changed(lines[number], own)
    line_end, position = "\r\n" if "\r\n" in text else "\n", max(entities.values(), default=-1) + 1
    for name, observations in new.items():
        made = {"type": "entity", "name": name, "entityType": "note", "observations": observations}
        line = json.dumps(made, ensure_ascii=False, separators=(",", ":"))
        unended = position and not lines[position - 1].endswith("\n")
        lines.insert(position, line_end + line if unended else line + line_end)
        position += 1
    return "\ufeff" * text.startswith("\ufeff") + "".join(lines)


def _observations(line: str) -> re.Match[str]:
    """The entity's own list, and not one inside another key's value."""
    depth = 0
    for token in _TOKEN.finditer(line):
        depth += (token[0] in "[{") - (token[0] in "]}")
        if depth == 1 and (found := _OBSERVATIONS.match(line, token.start())):
            return found
    raise ConflictError("its observations are not a plain list of texts")


def _changed(line: str, changes: list[Change]) -> str:
    listed = _observations(line)
    strings = list(re.finditer(_STRING, listed[1]))
    comma = listed[1][strings[0].end() : strings[1].start()] if len(strings) > 1 else ","
    written = [one[0] for one in strings]
    for change in changes:
        if change.entry:
            written[change.entry.end] = _quoted(change.text, line)
    for position, change in sorted(
        ((one.earlier.entry.end if one.earlier else len(line), one) for one in changes if not one.entry),
        key=lambda pair: pair[0],
    ):
        written.insert(position, _quoted(change.text, line))
    start = listed.start(1) + (strings[0].start() if strings else 0)
    end = listed.start(1) + (strings[-1].end() if strings else 0)
    return line[:start] + comma.join(filter(None, written)) + line[end:]


def _quoted(text: str | None, line: str) -> str:
    return "" if text is None else json.dumps(text, ensure_ascii="\\u" in line and line.isascii())


def _begins(head: str) -> bool:
    first = head.lstrip().partition("\n")[0]
    return (
        first.startswith("{")
        and bool(re.search(r'"type"\s*:\s*"(?:entity|relation)"', first))
        and ('"entityType"' in first or '"relationType"' in first)
    )


FORMAT = Format(
    name="mcp-memory",
    title="MCP memory server's file",
    agent="MCP memory",
    medium="text",
    read=_read,
    check=lambda text: _objects(_lines(text)),
    rewrite=_rewrite,
    begins=_begins,
)
