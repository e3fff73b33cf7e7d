"""Every record's life as arrays: the stretches of time in which nothing about its decay changed."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Table, func, literal, select, union_all

from memgui.model import Query
from memgui.store.query import filtering, packed
from memgui.store.schema import past, records, usage
from memgui.store.transaction import Transaction

NEVER = 1 << 62
_RECORDS_AT_ONCE = 50_000
Array = NDArray[Any]


class Stretches(NamedTuple):
    """Stretches of time in which a record's decay did not change, as parallel arrays.

    A record is active from `start` up to `end`, and decays from `used`.
    """

    start: Array
    end: Array
    used: Array
    permanent: Array
    intensity: Array
    recall_days: Array


def _by_record_and_time(columns: list[Array]) -> list[Array]:
    order = np.lexsort((columns[1], columns[0]))  # stable, so ties stay in the order written
    return [column[order] for column in columns]


def _latest_so_far(order: Array, offset: int, count: int) -> Array:
    """For each point in `order`, the last of the `count` points from `offset` that is not after it."""
    own = (order >= offset) & (order < offset + count)
    return np.maximum.accumulate(np.where(own, order - offset, -1))


def _while_active(table: Table, query: Query) -> filtering.Conditions:
    everything = msgspec.structs.replace(query, state="all")
    return [table.c.archived_reason.is_(None), *filtering.filters(table, everything, 0)]


def beginning(tx: Transaction, query: Query) -> int:
    """When the first of a query's records became active."""
    firsts = (
        select(func.min(table.c.since)).where(*_while_active(table, query)) for table in (past, records)
    )
    return int(min(tx.scalar(first) or tx.now_micros for first in firsts))


def stretches(tx: Transaction, query: Query, key: int | None = None) -> Iterator[Stretches]:
    """Yield the stretches of one record, or of all of a query's.

    They come a part at a time, to bound the memory used.
    """
    first: int | None = key or 0
    while first is not None:
        beyond = select(records.c.key).where(records.c.key >= first).order_by(records.c.key)
        following = None if key else tx.scalar(beyond.offset(_RECORDS_AT_ONCE).limit(1))
        yield _between(tx, query, first, key or (following or NEVER) - 1)
        first = following


def _between(tx: Transaction, query: Query, first: int, last: int) -> Stretches:
    parts = []
    for table, until in ((past, past.c.until), (records, literal(NEVER))):
        end = func.min(until, func.coalesce(table.c.due_at, NEVER))
        described = table.c.created_at, table.c.updated_at, table.c.fades_at.is_(None), table.c.intensity
        conditions = table.c.key.between(first, last), *_while_active(table, query)
        parts.append(select(table.c.key, table.c.since, end, *described).where(*conditions))
    keys, since, ends, created, updated, permanent, intensity = _by_record_and_time(
        packed.arrays(tx, union_all(*parts))
    )
    recalls = select(
        usage.c.record, usage.c.at, func.coalesce(usage.c.last_recalled_at, 0), usage.c.recall_days
    )
    recalls = recalls.where(usage.c.record.between(first, last))
    used_keys, used_at, recalled, days = _by_record_and_time(
        packed.arrays(tx, recalls.order_by(usage.c.record, usage.c.id))
    )

    # A stretch begins with each version, each recall, and an imported record's own last edit.
    edited_later = updated > since
    point_keys = np.concatenate([keys, used_keys, keys[edited_later]])
    point_times = np.concatenate([since, used_at, updated[edited_later]])
    order = np.lexsort((point_times, point_keys))
    point_keys, start = point_keys[order], point_times[order]
    following = np.append(np.where(point_keys[1:] == point_keys[:-1], start[1:], NEVER), NEVER)[: len(start)]
    version, recall = _latest_so_far(order, 0, len(keys)), _latest_so_far(order, len(keys), len(used_keys))

    # Index -1, for "none so far", lands on the value appended here, which is no record's key.
    alive = np.append(keys, -1)[version] == point_keys
    recall = np.where(np.append(used_keys, -1)[recall] == point_keys, recall, -1)[alive]
    version, start = version[alive], start[alive]
    edited = np.where(updated[version] <= start, updated[version], 0)
    found = Stretches(
        start=start,
        end=np.minimum(following[alive], ends[version]),
        used=np.maximum.reduce([created[version], edited, np.append(recalled, 0)[recall]]),
        permanent=permanent[version].astype(bool),
        intensity=intensity[version],
        recall_days=np.append(days, 0)[recall],
    )
    return Stretches(*(column[found.start < found.end] for column in found))
