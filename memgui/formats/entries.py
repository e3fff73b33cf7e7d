"""What every reader yields, and what every writer is given."""

import base64
import hashlib
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Literal

import msgspec
from msgspec import Struct

from memgui.domain import fields
from memgui.errors import InvalidInputError, LimitError
from memgui.formats.export_filter import ExportFilter
from memgui.model import Attachment, JournalEntry, Record, Source

Item = Record | JournalEntry
LoadBlob = Callable[[Attachment], bytes]
Blobs = tuple[tuple[Attachment, bytes], ...]
Form = Literal["item", "block", "heading", "separated", "whole", "interleaved"]
"""How a memory stands in a Markdown file. An interleaved one has index lines between its own."""

_MAX_ATTACHMENT_BYTES = 100 << 20
_canonical = msgspec.json.Encoder(order="sorted").encode


class Entry(Struct, frozen=True, gc=False):
    """One memory or journal entry as a file gives it: cleaned fields, and no defaults yet."""

    values: dict[str, Any]
    line: int
    fingerprint: int
    is_journal: bool = False
    blobs: Blobs = ()
    whole: bool = False
    """The file has a place for every field, so one that it leaves out is empty."""
    undated: bool = False
    """Its `updated_at` may be that of a recall, and so cannot show it to be newer."""
    based_on: int | None = None
    """The revision that someone had before them when they edited the file."""
    part: ExportFilter | None = None
    """The filters of the export that wrote it."""
    end: int = 0
    """Its last line."""
    form: Form = "block"
    earlier: tuple[dict[str, Any], ...] = ()
    """The values that it had before, oldest first, where the source keeps a history."""
    forgotten: bool = False
    """Set by an import, where the store has forgotten what it says."""


class Skip(Struct, frozen=True):
    where: str
    reason: str


def fingerprint(content: object) -> int:
    """A hash that tells a file's entries apart. 52 bits, so that JSON carries it exactly."""
    return int.from_bytes(hashlib.blake2b(_canonical(content), digest_size=7).digest()) >> 4


def shape(text: str) -> int:
    """A hash that is equal for texts that differ only in spacing."""
    return fingerprint(text.split())


def spelled(text: str) -> bytes:
    """A text as `growing_shapes` takes it."""
    return _canonical(text.split())[1:-1]


def growing_shapes(texts: Iterable[bytes]) -> Iterator[int]:
    """The `shape` of the first text, of the first two together, and so on, reading each only once."""
    so_far, begun = hashlib.blake2b(b"[", digest_size=7), False
    for words in texts:
        if words:
            so_far.update(b"," + words if begun else words)
            begun = True
        whole = so_far.copy()
        whole.update(b"]")
        yield int.from_bytes(whole.digest()) >> 4


def attachment(name: str, media_type: str, data: bytes) -> tuple[Attachment, bytes]:
    if len(data) > _MAX_ATTACHMENT_BYTES:
        raise LimitError("has an attachment over the limit of 100 MiB")
    # The name is offered when the attachment is saved, so it must not lead to another folder.
    name = name.replace("\\", "/").rpartition("/")[2] or "attachment"
    return Attachment(name, media_type, len(data), hashlib.sha256(data).hexdigest()), data


def with_data(attachment: Attachment, load: LoadBlob) -> dict[str, Any]:
    return msgspec.structs.asdict(attachment) | {"data": base64.b64encode(load(attachment)).decode()}


class _Packed(Struct):
    name: str
    data: bytes
    media_type: str = "application/octet-stream"


def unpacked(given: object) -> Blobs:
    """The attachments of a list that `with_data` made."""
    try:
        return tuple(
            attachment(packed.name, packed.media_type, packed.data)
            for packed in msgspec.convert(given, list[_Packed])
        )
    except msgspec.ValidationError:
        raise InvalidInputError("attachments must be a list of {name, media_type, data}") from None


class _Bookkeeping(Struct):
    revision: int = 1
    source: Source | None = None


def bookkeeping(given: dict[str, Any]) -> dict[str, Any]:
    """The revision and source that an export of memgui's own gives."""
    try:
        revision, source = msgspec.structs.astuple(msgspec.convert(given, _Bookkeeping))
    except msgspec.ValidationError:
        raise InvalidInputError("has a revision or source that is not valid") from None
    if not all(
        0 <= number < 1 << 62 for number in (revision, *((source.line, source.fingerprint) if source else ()))
    ):
        raise InvalidInputError("has a revision or source that is not valid")
    return {"revision": revision} | ({"source": source} if source else {})


def decode_object(line: str) -> dict[str, Any]:
    try:
        given = msgspec.json.decode(line)
    except msgspec.DecodeError as error:
        raise InvalidInputError(f"not valid JSON: {str(error).removeprefix('JSON is malformed: ')}") from None
    except UnicodeError:
        raise InvalidInputError("holds bytes that are not valid text") from None
    except RecursionError:
        raise LimitError(f"is over the limit of {fields.MAX_NESTING} levels of nesting") from None
    if not isinstance(given, dict):
        raise InvalidInputError("not a JSON object")
    return given
