"""/v1/encode: storing memories and journal entries."""

from itertools import pairwise
from typing import Annotated, Any
from uuid import UUID

import msgspec
from msgspec import Struct

from memgui.access import agent_writes, http_operator
from memgui.domain import fields
from memgui.errors import InvalidInputError, LimitError
from memgui.formats.cma import journal, kept, records, schema
from memgui.formats.cma.schema import (
    Association,
    AssociationType,
    Content,
    Emotion,
    MemoryRecord,
    Meta,
    Unit,
)
from memgui.formats.entries import Entry
from memgui.model import Layer, Record, Secrecy, Visibility, new_id
from memgui.servers.http.routing import Call, Routes
from memgui.servers.http.shapes import path_id
from memgui.util import times

routes = Routes()
_BATCH = msgspec.Meta(max_length=1000)
_BLOCK_MIB = {"image": 10, "audio": 50, "video": 50}
_NEIGHBOUR_WEIGHT = 0.7


class Context(Struct, omit_defaults=True):
    source: str | None = None
    session_id: str | None = None
    spatial: Any = None
    temporal: Any = None


class NewAssociation(Struct):
    target_id: UUID
    association_type: AssociationType
    weight: Unit


class Revision(Struct, kw_only=True):
    content: Content | None = None
    emotion: Emotion | None = None
    metadata: Any = None
    meta: Meta | None = None


class Encode(Revision, kw_only=True):
    content: Content
    store: Layer | None = None
    context: Context | None = None
    associations: list[NewAssociation] | None = None
    secrecy_level: Secrecy = "public"
    """Cerememory has it only for the journal. Ignoring it here would publish what was meant to be secret."""


class Encoded(Struct):
    record_id: str
    store: Layer
    initial_fidelity: float
    associations_created: int


class EncodeBatch(Struct):
    records: Annotated[list[Encode], _BATCH]
    infer_associations: bool = False


class EncodedBatch(Struct):
    results: list[Encoded]
    associations_inferred: int


class EncodeRaw(Struct):
    session_id: Annotated[str, msgspec.Meta(pattern=r"\S")]
    source: schema.RawSource
    speaker: schema.Speaker
    visibility: Visibility
    secrecy_level: Secrecy
    content: Content
    turn_id: str | None = None
    topic_id: str | None = None
    metadata: Any = None
    meta: Meta | None = None


class EncodedRaw(Struct):
    record_id: str
    session_id: str | None
    visibility: Visibility
    secrecy_level: Secrecy


class EncodeRawBatch(Struct):
    records: Annotated[list[EncodeRaw], _BATCH]


class EncodedRawBatch(Struct):
    results: list[EncodedRaw]


def _checked(content: Content) -> Content:
    for block in content.blocks:
        if len(block.data) > (limit := _BLOCK_MIB.get(block.modality, 1)) << 20:
            raise LimitError(f"A {block.modality} block is over the limit of {limit} MiB.")
    if not any(bytes(block.data).strip() for block in content.blocks) and not content.summary:
        raise InvalidInputError("The content is empty.")
    return content


def _own(metadata: Any) -> Any:
    """Without the keys under which an archive carries memgui's fields, origin and holds among them."""
    if not isinstance(metadata, dict):
        return {} if metadata is None else metadata
    return {name: value for name, value in metadata.items() if name not in (kept.OURS, kept.THEIRS)}


def _raw(request: Encode, now: str) -> MemoryRecord:
    metadata = _own(request.metadata)
    if request.context and isinstance(metadata, dict):
        metadata["_context"] = msgspec.to_builtins(request.context)
    return MemoryRecord(
        id=new_id(),
        store=request.store or ("semantic" if request.content.summary else "episodic"),
        content=_checked(request.content),
        emotion=request.emotion or Emotion(),
        associations=[
            Association(str(one.target_id), one.association_type, one.weight, now, now)
            for one in request.associations or ()
        ],
        metadata=metadata,
        meta=request.meta or kept.NO_META,
    )


def _values(entry: Entry, context: Context | None) -> dict[str, Any]:
    values = entry.values | fields.clean({"session_id": context and context.session_id})
    # Its fidelity is memgui's to work out, so there is none of Cerememory's to keep.
    metadata, theirs = kept.split(values["metadata"], kept.THEIRS)
    rest = {name: value for name, value in theirs.items() if name not in ("fidelity", "version")}
    return values | {"metadata": kept.joined(metadata, kept.THEIRS, rest)}


@routes.on("POST", "/v1/encode")
def encode(call: Call, request: Encode) -> Encoded:
    """Store a memory."""
    return encode_batch(call, EncodeBatch([request])).results[0]


@routes.on("POST", "/v1/encode/batch")
def encode_batch(call: Call, request: EncodeBatch) -> EncodedBatch:
    """Store up to 1,000 memories: all of them, or none."""
    now = kept.stamp(times.now())
    raws = [_raw(one, now) for one in request.records]
    targets = [link.target_id for raw in raws for link in raw.associations]
    neighbours = list(pairwise(raws)) if request.infer_associations else []
    for one, other in (*neighbours, *(pair[::-1] for pair in neighbours)):
        one.associations.append(Association(other.id, "sequential", _NEIGHBOUR_WEIGHT, now, now))
    entries = [records.from_cma(raw, 0) for raw in raws]
    new = [
        (_values(entry, one.context) | {"secrecy": one.secrecy_level}, entry.blobs)
        for entry, one in zip(entries, request.records, strict=True)
    ]
    results = [
        Encoded(record.id, record.layer, record.fidelity, len(one.associations or ()))
        for record, one in zip(http_operator.add(call.store, new, targets), request.records, strict=True)
    ]
    return EncodedBatch(results, 2 * len(neighbours))


@routes.on("POST", "/v1/encode/raw")
def encode_raw(call: Call, request: EncodeRaw) -> EncodedRaw:
    """Append a turn to the journal."""
    return encode_raw_batch(call, EncodeRawBatch([request])).results[0]


@routes.on("POST", "/v1/encode/raw/batch")
def encode_raw_batch(call: Call, request: EncodeRawBatch) -> EncodedRawBatch:
    """Append up to 1,000 turns: all of them, or none."""

    def turn(one: EncodeRaw) -> dict[str, Any]:
        given = {
            "content": _checked(one.content),
            "metadata": _own(one.metadata),
            "meta": one.meta or kept.NO_META,
        }
        return journal.from_cma(
            schema.RawRecord(id=new_id(), **msgspec.structs.asdict(one) | given), 0
        ).values

    added = agent_writes.journal(call.store, map(turn, request.records))
    return EncodedRawBatch([EncodedRaw(one.id, one.session_id, one.visibility, one.secrecy) for one in added])


@routes.on("PATCH", "/v1/encode/{id}")
def update(call: Call, request: Revision) -> None:
    """Replace a memory's content, emotion, metadata or meta."""
    placeholder = Content([schema.Block("text", "text/plain", list(b"-"))])
    given = Encode(
        content=request.content or placeholder,
        emotion=request.emotion,
        metadata=request.metadata,
        meta=request.meta,
    )
    entry = records.from_cma(_raw(given, ""), 0)
    values = _values(entry, None)
    # For each part of the request: the fields that it sets, and what of Cerememory's own is kept beside them.
    parts = {
        "content": (("text", "title", "attachments"), ("blocks", "summary")),
        "emotion": (("intensity",), ("emotion",)),
        "meta": (("tags",), ("meta",)),
        "metadata": ((), ("metadata",)),
    }
    chosen = [part for name, part in parts.items() if getattr(request, name) is not None]
    replaced = {name for _, names in chosen for name in names}
    new_metadata, new_theirs = kept.split(values["metadata"], kept.THEIRS)

    def revised(record: Record) -> dict[str, Any]:
        metadata, theirs = kept.split(record.metadata, kept.THEIRS)
        theirs = {name: value for name, value in theirs.items() if name not in replaced}
        theirs |= {name: value for name, value in new_theirs.items() if name in replaced}
        changes = {name: values.get(name) for names, _ in chosen for name in names}
        metadata = metadata if request.metadata is None else new_metadata
        return changes | {"metadata": kept.joined(metadata, kept.THEIRS, theirs)}

    http_operator.revise(call.store, path_id(call.id), revised, entry.blobs)
