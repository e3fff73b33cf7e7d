"""Between journal entries and Cerememory's raw journal records."""

from typing import Any, get_args
from uuid import UUID

from memgui.domain import fields, masks
from memgui.formats.cma import blocks, kept
from memgui.formats.cma.blocks import Layout
from memgui.formats.cma.schema import Content, Id, Meta, RawRecord, RawSource, Speaker, Time, sparse
from memgui.formats.entries import Entry, attachment, fingerprint
from memgui.model import JournalEntry

_NO_SESSION = "memgui"
_SPEAKERS: dict[str, Any] = {name: name for name in get_args(Speaker)} | {"agent": "assistant"}
_SOURCE: RawSource = "conversation"
# name: (type, the usual value)
_UNMAPPED: dict[str, tuple[Any, Any]] = {
    "turn_id": (str, None),
    "source": (RawSource, _SOURCE),
    "derived_memory_ids": (list[Id], []),
    "suppressed": (bool, False),
}


def to_cma(entry: JournalEntry) -> RawRecord:
    metadata, theirs = kept.split(entry.metadata, kept.THEIRS)
    # An entry has no attachments, so the data of other blocks than text is in its metadata.
    files = dict(attachment("", "", data) for data in kept.value(theirs, "data", list[bytes], list[bytes]()))
    layout: Layout | None = kept.value(theirs, "blocks", Layout, None)
    ours: dict[str, Any] = {"metadata": theirs["metadata"]} if "metadata" in theirs else {}
    ours |= {"speaker": entry.speaker} if entry.speaker not in get_args(Speaker) else {}
    ours |= {"session_id": None} if entry.session_id is None else {}
    ours |= masks.note(entry)
    created_at = kept.exact(entry.created_at, kept.value(theirs, "created_at", Time, ""))
    return RawRecord(
        id=entry.id,
        session_id=entry.session_id or _NO_SESSION,
        topic_id=entry.topic,
        speaker=_SPEAKERS.get(entry.speaker.lower(), "user"),
        visibility=entry.visibility,
        secrecy_level=entry.secrecy,
        created_at=created_at,
        updated_at=kept.value(theirs, "updated_at", Time, created_at),
        content=Content(
            blocks.write(entry.text, list(files), layout, files.__getitem__)[0],
            kept.value(theirs, "summary", str, None),
        ),
        metadata=kept.joined(metadata, kept.OURS, ours),
        meta=kept.value(theirs, "meta", Meta, kept.NO_META),
        **{name: kept.value(theirs, name, kind, usual) for name, (kind, usual) in _UNMAPPED.items()},
    )


def from_cma(raw: RawRecord, line: int) -> Entry:
    metadata, ours = kept.split(raw.metadata, kept.OURS)
    text, blobs, layout = blocks.read(raw.content)
    theirs: dict[str, Any] = {
        "blocks": layout,
        "data": [data for _, data in blobs] or None,
        "summary": raw.content.summary,
        "updated_at": raw.updated_at if raw.updated_at != raw.created_at else None,
        "meta": sparse(raw.meta, kept.NO_META) or None,
        "metadata": ours.get("metadata") if isinstance(raw.metadata, dict) else raw.metadata,
    }
    theirs = {name: value for name, value in theirs.items() if value is not None}
    theirs |= {
        name: getattr(raw, name) for name, (_, usual) in _UNMAPPED.items() if getattr(raw, name) != usual
    }
    given = {
        "id": str(UUID(raw.id)),
        "text": text,
        "session_id": ours.get("session_id", raw.session_id),
        "speaker": ours.get("speaker", raw.speaker),
        "topic": raw.topic_id,
        "visibility": raw.visibility,
        "secrecy": raw.secrecy_level,
        "created_at": raw.created_at,
        "metadata": kept.joined(metadata, kept.THEIRS, theirs | kept.finer(created_at=raw.created_at)),
    }
    values = fields.clean(given, fields.JOURNAL)
    return Entry(values, line, fingerprint(values), is_journal=True)
