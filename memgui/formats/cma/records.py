"""Between memories and Cerememory's curated records, losing nothing either way."""

from typing import Any, get_args
from uuid import UUID

import msgspec
from msgspec.structs import replace

from memgui.domain import fields, masks
from memgui.errors import InvalidInputError
from memgui.formats import entries, export_filter
from memgui.formats.cma import blocks, kept
from memgui.formats.cma.blocks import Layout
from memgui.formats.cma.schema import (
    Association,
    AssociationType,
    Content,
    Count,
    Emotion,
    Fidelity,
    MemoryRecord,
    Meta,
    Time,
    sparse,
)
from memgui.formats.entries import Blobs, Entry, LoadBlob, fingerprint
from memgui.formats.export_filter import ExportFilter
from memgui.model import Link, Record
from memgui.util import times

_CARRIED = tuple(
    name
    for name in fields.RECORD
    if name not in ("id", "text", "title", "metadata", "created_at", "recall_count")
)
_ASSOCIATION_TYPES = get_args(AssociationType)
_LOWEST_SCORE = 0.05
"""Cerememory deletes a record whose score is below 0.01."""


class _Ours(msgspec.Struct):
    """`metadata._memgui`."""

    record: dict[str, Any] = {}
    attachments: list[dict[str, Any]] = []
    cerememory: dict[str, Any] = {}
    written: dict[str, int] = {}
    """A fingerprint of each part as it was exported, which shows what Cerememory has changed since."""


def _parts(text: str, raw: MemoryRecord) -> dict[str, int]:
    content = text, raw.content.summary, len(raw.content.blocks), kept.split(raw.metadata, kept.OURS)[0]
    parts = {"store": raw.store, "emotion": raw.emotion, "associations": raw.associations, "meta": raw.meta}
    return {name: fingerprint(part) for name, part in ({"content": content} | parts).items()}


def to_cma(record: Record, load: LoadBlob, only: ExportFilter | None = None) -> MemoryRecord:
    metadata, theirs = kept.split(record.metadata, kept.THEIRS)
    layout: Layout | None = kept.value(theirs, "blocks", Layout, None)
    content, placed = blocks.write(record.text, record.attachments, layout, load)
    written = {
        name: kept.value(theirs, name, Time, "") for name in ("created_at", "updated_at", "last_accessed_at")
    }
    created_at = kept.exact(record.created_at, written["created_at"])
    updated_at = kept.exact(record.updated_at, written["updated_at"])
    accessed_at = written["last_accessed_at"] or created_at
    fidelity = kept.value(theirs, "fidelity", Fidelity, Fidelity(record.fidelity))
    emotion, meta = (
        kept.value(theirs, "emotion", Emotion, Emotion()),
        kept.value(theirs, "meta", Meta, kept.NO_META),
    )
    summary = kept.value(theirs, "summary", str, "")
    raw = MemoryRecord(
        id=record.id,
        # Cerememory's working store holds seven records, and none after a restart.
        store="episodic" if record.layer == "working" else record.layer,
        created_at=created_at,
        updated_at=updated_at,
        last_accessed_at=kept.exact(record.last_recalled_at, accessed_at)
        if record.last_recalled_at
        else accessed_at,
        access_count=record.recall_count,
        content=Content(
            content, summary if "summary" in theirs and _title(summary) == record.title else record.title
        ),
        # At any other rate its ticks delete the record, at the usual one within two hours.
        fidelity=replace(
            fidelity,
            score=max(fidelity.score, _LOWEST_SCORE),
            decay_rate=0.0,
            last_decay_tick=fidelity.last_decay_tick or updated_at,
        ),
        emotion=emotion
        if emotion.intensity > 1 == record.intensity
        else replace(emotion, intensity=record.intensity),
        associations=_associations(record, kept.value(theirs, "associations", list[Association], [])),
        metadata=metadata,
        version=kept.value(theirs, "version", Count, record.revision),
        meta=meta if _tags(meta) == record.tags else replace(meta, tags=list(record.tags)),
    )
    carried = {name: getattr(record, name) for name in (*_CARRIED, "revision", "source")}
    files = [
        msgspec.structs.asdict(attachment)
        if attachment.sha256 in placed
        else entries.with_data(attachment, load)
        for attachment in record.attachments
    ]
    ours = _Ours(carried, files, theirs, _parts(record.text, raw))
    raw.metadata = metadata | {
        kept.OURS: msgspec.to_builtins(ours)
        | masks.note(record)
        | ({export_filter.KEY: export_filter.dump(only)} if only else {})
    }
    return raw


def _title(summary: str | None) -> str | None:
    return (summary or "").strip()[:4000].strip() or None


def _tags(meta: Meta) -> tuple[str, ...]:
    return tuple(dict.fromkeys(tag.strip() for tag in meta.tags if tag.strip()))


def _link(association: Association) -> Link:
    return Link(association.association_type, str(UUID(association.target_id)))


def _in_their_terms(link: Link) -> Link:
    return link if link.type in _ASSOCIATION_TYPES else Link("user_defined", link.target)


def _associations(record: Record, known: list[Association]) -> list[Association]:
    wanted, at = dict.fromkeys(map(_in_their_terms, record.links)), kept.stamp(record.created_at)
    staying = [attachment for attachment in known if _link(attachment) in wanted]
    present = set(map(_link, staying))
    added: list[Any] = [link for link in wanted if link not in present]
    return staying + [Association(link.target, link.type, 1.0, at, at) for link in added]


def from_cma(raw: MemoryRecord, line: int) -> Entry:
    metadata, carried = kept.split(raw.metadata, kept.OURS)
    ours = msgspec.convert(carried, _Ours)
    values = fields.clean({name: value for name, value in ours.record.items() if name in _CARRIED})
    theirs = ours.cerememory
    text, blobs, layout = blocks.read(
        raw.content, frozenset(str(attachment.get("sha256")) for attachment in ours.attachments)
    )
    # From another writer everything is news. From memgui, only what Cerememory has changed since.
    changed = {name for name, part in _parts(text, raw).items() if ours.written.get(name) != part}
    given: dict[str, Any] = {"id": str(UUID(raw.id)), "text": text, "title": _title(raw.content.summary)}
    given |= {"created_at": raw.created_at, "recall_count": min(raw.access_count, 10**9)}
    if raw.access_count:
        given["last_recalled_at"] = raw.last_accessed_at
    if "content" in changed:
        given |= {"updated_at": raw.updated_at, "date_estimated": False}
        theirs = {name: value for name, value in theirs.items() if name not in ("blocks", "summary")}
        theirs |= _unmapped(raw, layout)
    if "store" in changed:
        given["layer"] = raw.store
    if "emotion" in changed:
        given["intensity"] = min(max(raw.emotion.intensity, 0), 1)
        theirs["emotion"] = sparse(raw.emotion, Emotion())
    if "associations" in changed:
        found = list(map(_link, raw.associations))
        staying = [link for link in values.get("links", ()) if _in_their_terms(link) in found]
        given["links"] = staying + [link for link in found if link not in map(_in_their_terms, staying)]
        theirs["associations"] = raw.associations
    if "meta" in changed:
        given["tags"] = raw.meta.tags
        theirs["meta"] = sparse(raw.meta, kept.NO_META)
    theirs = {name: value for name, value in theirs.items() if value not in ({}, []) or name == "metadata"}
    given["metadata"] = kept.joined(metadata, kept.THEIRS, theirs)
    blobs = _attachments(ours, blobs)
    values |= fields.clean(given) | {"attachments": tuple(blob for blob, _ in blobs)}
    values |= entries.bookkeeping(ours.record) if ours.record else {}
    undated = "content" in changed and _last_touched_without_an_edit(raw)
    only = export_filter.load(carried.get(export_filter.KEY))
    return Entry(
        values, line, fingerprint(values), blobs=blobs, whole=bool(ours.record), undated=undated, part=only
    )


def _unmapped(raw: MemoryRecord, layout: Layout | None) -> dict[str, Any]:
    found: dict[str, Any] = {"fidelity": raw.fidelity, "version": raw.version}
    found |= kept.finer(created_at=raw.created_at, updated_at=raw.updated_at)
    if raw.last_accessed_at and raw.last_accessed_at != raw.created_at:
        found["last_accessed_at"] = raw.last_accessed_at
    if layout:
        found["blocks"] = layout
    if raw.content.summary != _title(raw.content.summary):
        found["summary"] = raw.content.summary
    if not isinstance(raw.metadata, dict):
        found["metadata"] = raw.metadata
    return found


def _attachments(ours: _Ours, from_blocks: Blobs) -> Blobs:
    """With the names and the order that they had in memgui."""
    data = {blob.sha256: content for blob, content in from_blocks}
    named = [
        attachment if "data" in attachment else attachment | {"data": data.get(str(attachment.get("sha256")))}
        for attachment in ours.attachments
    ]
    known = entries.unpacked([attachment for attachment in named if attachment["data"] is not None])
    digests = {attachment.sha256 for attachment, _ in known}
    return known + tuple(pair for pair in from_blocks if pair[0].sha256 not in digests)


def _last_touched_without_an_edit(raw: MemoryRecord) -> bool:
    """Cerememory moves `updated_at` with every recall and tick."""
    if raw.updated_at is None or raw.updated_at == raw.created_at:
        return False
    others = raw.access_count and raw.last_accessed_at, raw.fidelity.last_decay_tick
    try:
        updated_at = times.parse(raw.updated_at)
        return any(
            abs(times.parse(attachment) - updated_at).total_seconds() < 1
            for attachment in others
            if attachment
        )
    except InvalidInputError:
        return True
