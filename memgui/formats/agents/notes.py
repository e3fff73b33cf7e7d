"""Markdown files and folders, with Hermes Agent's and Codex's variants."""

from collections.abc import Iterator
from functools import partial

from memgui.formats.agents.base import AgentFormat, SourceInput
from memgui.formats.entries import Entry, Skip
from memgui.formats.markdown import document, splice
from memgui.formats.markdown.document import Document
from memgui.formats.text import plain

# Codex's own bookkeeping, between the memories.
_SCAFFOLDING = ("rollout_summary_files", "keywords")


def _read(given: SourceInput, *, separated: bool = False) -> Iterator[Entry | Skip]:
    parsed, path = Document(plain(given.text), given.path), given.path
    return given.reader.entries(parsed, path, path.name, given.known, separated=separated, dated=given.dated)


def _check(text: str) -> None:
    document.check(plain(text))


def _read_codex(given: SourceInput) -> Iterator[Entry | Skip]:
    for one in _read(given):
        values = one.values if isinstance(one, Entry) else {"text": ""}
        about_itself = values["text"] == "v1" or values["text"].startswith(("scope:", "applies_to:"))
        if not (about_itself or values.get("topic", "").endswith(_SCAFFOLDING)):
            yield one


MARKDOWN = AgentFormat(
    name="markdown",
    title="Markdown",
    agent="Markdown",
    medium="text",
    read=_read,
    check=_check,
    rewrite=splice.rewrite,
)
HERMES = AgentFormat(
    name="hermes",
    title="Hermes Agent's memories",
    agent="Hermes",
    medium="text",
    read=partial(_read, separated=True),
    check=_check,
    rewrite=partial(splice.rewrite, separated=True),
)
# A background agent rewrites these under a lock that only Codex can take.
CODEX = AgentFormat(
    name="codex", title="Codex's memories", agent="Codex", medium="text", read=_read_codex, check=_check
)
