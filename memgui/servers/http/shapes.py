"""What Cerememory's routes share."""

from datetime import datetime
from functools import partial
from typing import Annotated, Any
from uuid import UUID

from msgspec import Meta, Struct

from memgui.domain import masks
from memgui.errors import InvalidInputError
from memgui.formats.cma import kept, records
from memgui.formats.cma.schema import Content, Fidelity, MemoryRecord
from memgui.memories import browsing
from memgui.model import Record
from memgui.store.database import Store
from memgui.util import times

Moment = Annotated[datetime, Meta(tz=True)]
Limit = Annotated[int, Meta(ge=1, le=1000)]


class Range(Struct):
    start: Moment
    end: Moment

    def __post_init__(self) -> None:
        if self.start > self.end:
            raise ValueError("The range ends before it starts")


class Hit(Struct):
    record: MemoryRecord
    relevance_score: float
    rendered_content: Content
    activation_path: list[str] | None = None


def between(period: Range | None) -> dict[str, Any]:
    return {"created_from": period.start, "created_to": period.end} if period else {}


def path_id(given: str) -> str:
    try:
        return str(UUID(given))
    except ValueError:
        raise InvalidInputError("The id in the path must be a UUID.") from None


def outward(store: Store, record: Record) -> MemoryRecord:
    """As in an archive, but with the true layer and fidelity, and without what only an import needs."""
    raw = records.to_cma(record, partial(browsing.attachment_data, store))
    raw.store, raw.version = record.layer, record.revision
    raw.fidelity = Fidelity(
        record.fidelity,
        decay_rate=0.0,
        reinforcement_count=record.recall_days,
        last_decay_tick=kept.stamp(times.now()),
    )
    raw.metadata = kept.joined(kept.split(raw.metadata, kept.OURS)[0], kept.OURS, masks.note(record))
    return raw


def hit(store: Store, record: Record, score: float, path: list[str] | None = None) -> Hit:
    raw = outward(store, record)
    return Hit(raw, score, raw.content, path)
