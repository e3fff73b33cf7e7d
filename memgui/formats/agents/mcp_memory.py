"""The reference MCP memory server's `memory.jsonl`: each observation of an entity is a memory."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from memgui.errors import ConflictError, InvalidInputError
from memgui.formats import limits
from memgui.formats.agents.agent import Agent
from memgui.formats.agents.base import AgentFormat, SourceInput, entry, from_json, in_project
from memgui.formats.agents.settings import absolute_paths, setting, values_of
from memgui.formats.entries import Entry, Skip, decode_object
from memgui.formats.markdown.dates import Dates
from memgui.formats.markdown.splice import LINE, MemoryChange
from memgui.util import times

_STRING = r'"(?:[^"\\]|\\.)*"'
_TOKEN = re.compile(rf"{_STRING}|[\[\]{{}}]")
_OBSERVATIONS = re.compile(rf'"observations"\s*:\s*\[(\s*+(?:{_STRING}\s*+,?\s*+)*)\]')
_NAME = re.compile(rf'"name"\s*:\s*({_STRING})')
_TYPE = re.compile(r'"type"\s*:\s*"(?:entity|relation)"')
_OWN_KEYS = ("entityType", "relationType")
_UNNAMED = "Notes"
_PROGRAMS_DATA = re.compile(r"\..*|Library|AppData")
_DATE_KEYS = {
    "created_at": ("timestamp", "created", "created_at", "createdAt"),
    "updated_at": ("modified", "last_modified", "lastModified", "updated_at", "updatedAt"),
}
_LINES_LOOKED_AT = 20


class GraphFile:
    """A file's lines, by index: those that say something, and those that cannot be read."""

    def __init__(self, text: str) -> None:
        self.lines = LINE.findall(text.removeprefix("\ufeff"))
        self.entities: dict[int, dict[str, Any]] = {}
        self.relations: dict[str, list[str]] = defaultdict(list)
        self.broken: dict[int, str] = {}
        """With what is wrong with each."""
        for index, line in enumerate(self.lines):
            try:
                self._take(index, decode_object(line.lstrip("\ufeff")) if line.strip() else {})
            except InvalidInputError as error:
                self.broken[index] = str(error)

    def _take(self, index: int, said: dict[str, Any]) -> None:
        if said.get("type") == "relation":
            self.relations[str(said.get("from"))].append(f"{said.get('relationType')} {said.get('to')}")
        elif said.get("type") == "entity" and isinstance(said.get("observations"), list):
            self.entities[index] = said
        elif said.get("type") == "entity" or "observations" in said:
            raise InvalidInputError("not an entity with a list of observations")

    @property
    def broken_lines(self) -> set[str]:
        return {self.lines[index].strip() for index in self.broken}

    @property
    def broken_names(self) -> set[str]:
        """The entities that the broken lines still name."""
        return {str(from_json(name)).strip() for line in self.broken_lines for name in _NAME.findall(line)}

    @property
    def whole_names(self) -> set[str]:
        return {str(entity.get("name")).strip() for entity in self.entities.values()} - self.broken_names


def _read(given: SourceInput) -> Iterator[Entry | Skip]:
    graph, name = GraphFile(given.text), given.path.name
    yield from (Skip(f"{name}, line {index + 1}", reason) for index, reason in graph.broken.items())
    place = in_project(_project(given)) if graph.entities else {}
    estimate = Dates(given.path, {}, None).of("") if given.dated else {}
    for index, entity in graph.entities.items():
        related = graph.relations.pop(str(entity.get("name")), None)
        metadata = {"entity_type": entity.get("entityType")} | ({"relations": related} if related else {})
        later = metadata if limits.may_repeat(metadata) else {}
        # What is added to a known entity is as new as the change that brought it.
        is_known = given.known and not given.dated and str(entity.get("name")).strip() in given.known.headings
        where_and_when = place | ({} if is_known else _stated_dates(entity) or estimate)
        for position, text in enumerate(entity["observations"]):
            values = {"text": text, "topic": entity.get("name"), "origin": "agent"}
            values["metadata"] = later if position else metadata
            made = entry(f"{name}, line {index + 1}", index + 1, values)
            # Added after the fingerprint: a file that was copied or touched says the same.
            yield (
                made
                if isinstance(made, Skip)
                else replace(made, values=made.values | where_and_when, end=position)
            )


def _project(given: SourceInput) -> str | None:
    """By default the server keeps one file for all projects, beside its own code."""
    path, home = given.path, Path.home().resolve()
    folders = (path.relative_to(home) if path.is_relative_to(home) else path).parent.parts
    is_programs = "node_modules" in folders or bool(folders and _PROGRAMS_DATA.fullmatch(folders[0]))
    return None if is_programs else given.reader.project(path)


def _stated_dates(entity: dict[str, Any]) -> dict[str, datetime]:
    """The reference server writes none, but its forks do."""
    found = {}
    for field, keys in _DATE_KEYS.items():
        for key in filter(entity.get, keys):
            with suppress(InvalidInputError):
                found[field] = times.parse(entity[key])
    return {"created_at": min(found.values()), "updated_at": max(found.values())} if found else {}


def _rewrite(text: str, changes: Sequence[MemoryChange]) -> str:
    graph = GraphFile(text)
    lines, entities = (
        graph.lines,
        {str(entity.get("name")): index for index, entity in graph.entities.items()},
    )
    by_line: dict[int, list[MemoryChange]] = defaultdict(list)
    new: dict[str, list[str | None]] = defaultdict(list)
    for change in changes:
        name = (change.earlier.entry.values.get("topic") if change.earlier else change.topic) or _UNNAMED
        if change.entry or name in entities:
            by_line[change.entry.line - 1 if change.entry else entities[name]].append(change)
        elif name in graph.broken_names:
            raise ConflictError(f"the line of “{name:.40}” cannot be read; mend that first")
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
    return ("\ufeff" if text.startswith("\ufeff") else "") + "".join(lines)


def _observations(line: str) -> re.Match[str]:
    """The entity's own list, and not one inside another key's value."""
    depth = 0
    for token in _TOKEN.finditer(line):
        depth += (token[0] in "[{") - (token[0] in "]}")
        if depth == 1 and (found := _OBSERVATIONS.match(line, token.start())):
            return found
    raise ConflictError("its observations are not a plain list of texts")


def _changed(line: str, changes: list[MemoryChange]) -> str:
    listed = _observations(line)
    strings = list(re.finditer(_STRING, listed[1]))
    comma = listed[1][strings[0].end() : strings[1].start()] if len(strings) > 1 else ","
    written = [string[0] for string in strings]
    for change in changes:
        if change.entry:
            written[change.entry.end] = _quoted(change.text, line)
    for position, change in sorted(
        (
            (addition.earlier.entry.end if addition.earlier else len(line), addition)
            for addition in changes
            if not addition.entry
        ),
        key=lambda pair: pair[0],
    ):
        written.insert(position, _quoted(change.text, line))
    start = listed.start(1) + (strings[0].start() if strings else 0)
    end = listed.start(1) + (strings[-1].end() if strings else 0)
    return line[:start] + comma.join(filter(None, written)) + line[end:]


def _quoted(text: str | None, line: str) -> str:
    return "" if text is None else json.dumps(text, ensure_ascii="\\u" in line and line.isascii())


def _begins(head: str) -> bool:
    """By its first line, even if that is cut short, or by the next ones if the first is something else."""
    first, *others = head.lstrip().split("\n")[:_LINES_LOOKED_AT]
    if first.startswith("{") and _TYPE.search(first) and any(f'"{key}"' in first for key in _OWN_KEYS):
        return True
    sound = [said for line in (first, *others) if (said := from_json(line, dict))]
    return not any("text" in said for said in sound) and any(
        said.get("type") in ("entity", "relation") and said.keys() & _OWN_KEYS for said in sound
    )


FORMAT = AgentFormat(
    name="mcp-memory",
    title="MCP memory server's file",
    medium="text",
    read=_read,
    rewrite=_rewrite,
    begins=_begins,
    entity_lines=GraphFile,
    suffixes=(".json", ".jsonl"),
)


def _places() -> list[Path]:
    """The file that this process would use, and those of the servers that Claude Code starts."""
    servers = values_of(setting(Path.home() / ".claude.json", "mcpServers"))
    environments = (server.get("env") for server in servers if isinstance(server, dict))
    named = (variables.get("MEMORY_FILE_PATH") for variables in environments if isinstance(variables, dict))
    return absolute_paths(os.environ.get("MEMORY_FILE_PATH"), *named)


AGENT = Agent(name="MCP memory", formats=(FORMAT,), places=_places, in_project=("memory.jsonl",))
