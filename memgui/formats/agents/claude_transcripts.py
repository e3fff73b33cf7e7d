"""Claude Code's transcripts, as journal entries: what the user and the assistant said, and nothing else."""

import re
from collections.abc import Iterator
from pathlib import Path

from memgui.errors import InvalidInputError, LimitError
from memgui.formats import limits
from memgui.formats.agents import claude_projects
from memgui.formats.agents.base import AgentFormat, Row, SourceInput, entry, from_json, row_id
from memgui.formats.entries import Entry, Skip, decode_object

_NOT_SAID = ("isMeta", "isSidechain", "isCompactSummary", "isApiErrorMessage")
_INJECTED = re.compile(
    r"<(/?)(system-reminder|(?:local-)?command-[\w-]+|bash-\w+|ide_\w+|task-notification|[\w-]+-hook)>"
)
_INTERRUPTED = re.compile(r"^\[Request interrupted by user[^\]\n]*\]$", re.MULTILINE)


def _without_injected(text: str) -> str:
    tags, kept, position = list(_INJECTED.finditer(text)), [], 0
    last_closing, inside = {tag[2]: tag.start() for tag in tags if tag[1]}, None
    for tag in tags:
        if inside is None and not tag[1] and last_closing.get(tag[2], 0) > tag.start():
            inside = tag[2]
            kept.append(text[position : tag.start()])
        elif tag[1] and tag[2] == inside:
            inside, position = None, tag.end()
    return _INTERRUPTED.sub("", "".join(kept) + text[position:])


def _said(line: Row) -> str:
    message = line.get("message")
    content = message.get("content") if isinstance(message, dict) else None
    if isinstance(content, list):
        texts = (
            block.get("text") for block in content if isinstance(block, dict) and block.get("type") == "text"
        )
        content = "\n\n".join(text for text in texts if isinstance(text, str))
    return _without_injected(content).strip() if isinstance(content, str) else ""


def _read(given: SourceInput) -> Iterator[Entry | Skip]:
    for number, raw in given.lines:
        where = f"{given.path.name}, line {number}"
        try:
            if len(raw) >= limits.MAX_LINE:
                raise LimitError(limits.LINE_TOO_LONG)
            line = decode_object(raw.removeprefix("\ufeff"))
        except InvalidInputError as error:
            if raw.strip() and (raw.endswith("\n") or len(raw) >= limits.MAX_LINE):  # else half written
                yield Skip(where, str(error))
            continue
        if (
            line.get("type") in ("user", "assistant")
            and not any(map(line.get, _NOT_SAID))
            and (text := _said(line))
        ):
            identity = line.get("uuid") or raw.strip()  # a resumed session repeats its past
            values = {
                "id": row_id("transcript", identity),
                "text": text,
                "speaker": line["type"],
                "session_id": line.get("sessionId") or given.path.stem,
                "created_at": line.get("timestamp"),
                "metadata": {"project": line["cwd"]} if line.get("cwd") else {},
            }
            yield entry(where, number, values, is_journal=True)


def _begins(head: str) -> bool:
    lines = (from_json(line, dict) or {} for line in head.split("\n")[:50])
    return any(
        said.get("type")
        and ("parentUuid" in said or "leafUuid" in said or "sessionId" in said)
        and "text" not in said
        for said in lines
    )


def _project_of(path: Path) -> str | None:
    return next(map(claude_projects.project_path, claude_projects.folders_around(path)), None)


FORMAT = AgentFormat(
    name="transcripts",
    title="Claude Code transcripts",
    label="transcripts",
    medium="log",
    read=_read,
    claims=lambda path: path.parent.name == "projects" and path.is_dir() and any(path.glob("*.jsonl")),
    begins=_begins,
    owns=lambda root, path: path == root or (path.suffix == ".jsonl" and path.parent == root),
    project_of=_project_of,
)
