"""Between Cerememory's content blocks and a text with attachments."""

import hashlib
import mimetypes
from collections.abc import Sequence

from msgspec import Struct

from memgui.domain.fields import MAX_TEXT_BYTES
from memgui.errors import InvalidInputError
from memgui.formats.cma.schema import Block, Content, Embedding, Modality
from memgui.formats.entries import Blobs, LoadBlob, attachment, fingerprint
from memgui.model import Attachment

_JOINT = "\n\n"
_MEDIA_LIMITS: dict[Modality, int] = {"image": 10 << 20, "audio": 50 << 20, "video": 50 << 20}


class Slot(Struct, frozen=True, omit_defaults=True):
    """A block whose data is elsewhere: `length` characters of the text, or an attachment."""

    modality: Modality = "text"
    format: str = "text/plain"
    embedding: Embedding | None = None
    length: int | None = None
    sha256: str | None = None


class Layout(Struct, frozen=True):
    """How a text and its attachments were cut into blocks. It holds while the text has this fingerprint."""

    text: int
    slots: list[Slot]


def read(content: Content, attached: frozenset[str] = frozenset()) -> tuple[str, Blobs, Layout | None]:
    """Text and JSON blocks become the text, and others attachments, as do those known to be `attached`."""
    parts: list[str] = []
    blobs, slots, room = [], [], MAX_TEXT_BYTES
    for number, block in enumerate(content.blocks, 1):
        data = bytes(block.data)
        is_file = bool(parts and attached) and hashlib.sha256(data).hexdigest() in attached
        if (
            block.modality in ("text", "structured")
            and len(data) <= room
            and not is_file
            and _decoded(data).strip()
        ):
            parts.append(data.decode())
            room -= len(data) + len(_JOINT)
            slots.append(Slot(block.modality, block.format, block.embedding, len(parts[-1])))
        else:
            ending = mimetypes.guess_extension(block.format) or ""
            blobs.append(attachment(f"{block.modality}-{number}{ending}", block.format, data))
            slots.append(Slot(block.modality, block.format, block.embedding, sha256=blobs[-1][0].sha256))
    text = _JOINT.join(parts) or (content.summary or "").strip() or f"({content.blocks[0].modality})"
    return text, tuple(blobs), None if slots == [Slot(length=len(text))] else Layout(fingerprint(text), slots)


def _decoded(data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError:
        raise InvalidInputError("has a text block that is not UTF-8") from None


def write(
    text: str, attachments: Sequence[Attachment], layout: Layout | None, load: LoadBlob
) -> tuple[list[Block], set[str]]:
    """The blocks, and the SHA-256 of each attachment that Cerememory has a block for."""
    by_digest = {attachment.sha256: attachment for attachment in attachments}
    slots = layout.slots if layout else []
    if not (layout and layout.text == fingerprint(text)):
        slots = [Slot(length=len(text)), *(slot for slot in slots if slot.sha256)]
    slots = [slot for slot in slots if slot.sha256 is None or slot.sha256 in by_digest] or [
        Slot(length=len(text))
    ]
    placed = {slot.sha256 for slot in slots if slot.sha256}
    for attached in by_digest.values():
        for modality, limit in _MEDIA_LIMITS.items():
            if (
                attached.media_type.startswith(f"{modality}/")
                and attached.size <= limit
                and attached.sha256 not in placed
            ):
                slots.append(Slot(modality, attached.media_type, sha256=attached.sha256))
                placed.add(attached.sha256)
    blocks, start = [], 0
    for slot in slots:
        if slot.sha256:
            data = load(by_digest[slot.sha256])
        else:
            end = start + (slot.length or 0)
            data, start = text[start:end].encode(), end + len(_JOINT)
        blocks.append(Block(slot.modality, slot.format, list(data), slot.embedding))
    return blocks, placed
