"""Claude Code's transcripts, as journal entries: what the user and the assistant said, and nothing else."""

import re
from collections.abc import Iterator

from memgui.formats.agents.base import Format, Given, Row, entry, from_json, row_id
from memgui.formats.entries import Entry, Skip

_NOT_SAID = ("isMeta", "isSidechain", "isCompactSummary", "isApiErrorMessage")
_INJECTED = re.compile(
    r"<(system-reminder|(?:local-)?command-[\w-]+|bash-\w+|ide_\w+|task-notification|[\w-]+-hook)>.*?</\1>"
    r"|^\[Request interrupted by user[^\]]*\]$",
    re.DOTALL | re.MULTILINE,
)


def _said(line: Row) -> str:
    message = line.get("message")
    content = message.get("content") if isinstance(message, dict) else None
    if isinstance(content, list):
        texts = (one.get("text") for one in content if isinstance(one, dict) and one.get("type") == "text")
        content = "\n\n".join(one for one in texts if isinstance(one, str))
    return _INJECTED.sub("", content).strip() if isinstance(content, str) else ""


def _read(given: Given) -> Iterator[Entry | Skip]:
    for number, raw in enumerate(given.text.removeprefix("\ufeff").split("\n"), 1):
        line = from_json(raw, dict) or {}
        if (
            line.get("type") in ("user", "assistant")
            and not any(map(line.get, _NOT_SAID))
            and (text := _said(line))
        ):
            values = {
                "id": row_id("transcript", line.get("uuid") or raw),  # a resumed session repeats its past
                "text": text,
                "speaker": line["type"],
                "session_id": line.get("sessionId") or given.path.stem,
                "created_at": line.get("timestamp"),
                "metadata": {"project": line["cwd"]} if line.get("cwd") else {},
            }
            yield entry(f"{given.path.name}, line {number}", number, values, is_journal=True)


def _begins(head: str) -> bool:
    lines = (from_json(line, dict) or {} for line in head.split("\n")[:50])
    return any(
        one.get("type")
        and ("parentUuid" in one or "leafUuid" in one or "sessionId" in one)
        and "text" not in one
        for one in lines
    )


FORMAT = Format(
    name="transcripts",
    title="Claude Code transcripts",
    agent="Claude Code",
    medium="log",
    read=_read,
    begins=_begins,
)
