"""`memories.json` from a Claude.ai data export: each paragraph is a memory."""

import re
from collections.abc import Iterator
from contextlib import suppress

from msgspec import Struct

from memgui.errors import InvalidInputError
from memgui.formats.agents.agent import Agent, McpClient
from memgui.formats.agents.base import AgentFormat, SourceInput, entry, from_json, in_project
from memgui.formats.entries import Entry, Skip
from memgui.formats.markdown.document import MAX_BYTES
from memgui.formats.text import open_text, plain

_HEADING = re.compile(r"(?:\*\*([^*\n]+)\*\*|\*([^*\n]+)\*|#+ (.+))[ \t]*(?:\n|\Z)")


class _File(Struct):
    path: str = ""
    content: str = ""


class _Account(Struct):
    conversations_memory: str | None = None
    project_memories: dict[str, str | None] | None = None
    memory_files: list[_File] | None = None


class _Project(Struct):
    uuid: str
    name: str = ""


def _project_names(given: SourceInput) -> dict[str, str]:
    beside = given.path.with_name("projects.json")
    with suppress(OSError, InvalidInputError, UnicodeError), open_text(beside) as stream:
        return {
            project.uuid: project.name for project in from_json(stream.read(MAX_BYTES), list[_Project]) or ()
        }
    return {}


def _read(given: SourceInput) -> Iterator[Entry | Skip]:
    accounts = from_json(plain(given.text), list[_Account] | _Account)
    if accounts is None:
        raise InvalidInputError("it is not a whole memories.json from Claude.ai")
    names, number = _project_names(given), 0
    for account in accounts if isinstance(accounts, list) else [accounts]:
        parts: list[tuple[str | None, str | None, str | None]] = [(None, None, account.conversations_memory)]
        parts += [
            (names.get(key) or key, None, text) for key, text in (account.project_memories or {}).items()
        ]
        parts += [(None, file.path, file.content) for file in account.memory_files or ()]
        for project, topic, prose in parts:
            for paragraph in map(str.strip, re.split(r"\n\s*\n", prose or "")):
                if heading := _HEADING.match(paragraph):
                    topic, paragraph = heading[heading.lastindex or 0], paragraph[heading.end() :]
                if paragraph.strip("-* \n"):
                    number += 1
                    values = in_project(project) | {"text": paragraph, "topic": topic, "origin": "agent"}
                    yield entry(f"{given.path.name}, paragraph {number}", number, values)


FORMAT = AgentFormat(
    name="claude-export",
    title="Claude.ai memories",
    medium="text",
    read=_read,
    begins=lambda head: bool(
        re.match(
            r'\s*\[?\s*\{(?:\s*"account_uuid"[^,]*,)?\s*"(?:conversations_memory|project_memories|memory_files)"',
            head,
        )
    ),
    linkable=False,
)

AGENT = Agent(
    name="Claude.ai",
    formats=(FORMAT,),
    mcp_client=McpClient(
        "Claude Desktop", "Add this under Settings › Developer › Edit Config, and restart it.", "json"
    ),
)
