"""Finds the records that `compact` looks after."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from sqlalchemy import func, select, union_all

from memgui.store.query import filtering, packed
from memgui.store.schema import backlinks, events, journal, past, records
from memgui.store.transaction import Transaction, among
from memgui.util.times import from_micros

_DEAD = backlinks.c.target.not_in(select(records.c.id)) & backlinks.c.target.not_in(select(journal.c.id))


def with_dead_links(tx: Transaction) -> Sequence[int]:
    """The keys of the records with a link to something that is no longer stored."""
    return packed.integers(tx, select(backlinks.c.record).where(_DEAD).distinct())


def dead_targets(tx: Transaction, keys: Iterable[int]) -> set[str]:
    """The ids that these records link to, and that are no longer stored."""
    return set(tx.column(select(backlinks.c.target).where(among(backlinks.c.record, keys), _DEAD)))


def inferred(tx: Transaction) -> Sequence[int]:
    """The keys of the active records that were inferred, and that decay."""
    decaying = filtering.active(records, tx.now_micros), records.c.fades_at.is_not(None)
    return packed.integers(tx, select(records.c.key).where(records.c.origin == "inferred", *decaying))


def last_event_with_reason(tx: Transaction, keys: list[int], reason: str) -> dict[int, datetime]:
    """By key, when each of these records last had an event with this reason."""
    versions = union_all(*(select(table.c.seq).where(among(table.c.key, keys)) for table in (records, past)))
    found = select(events.c.record, func.max(events.c.at)).where(
        events.c.seq.in_(versions), events.c.reason == reason
    )
    return {key: from_micros(at) for key, at in tx.execute(found.group_by(events.c.record))}
