"""The queries that only exports and imports need."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from msgspec.structs import replace
from sqlalchemy import ColumnElement, Table, func, select, union

from memgui.model import UNDONE, Query, Record
from memgui.store.query import filtering, packed, queries
from memgui.store.records import rows
from memgui.store.schema import events, journal, past, records, texts, usage
from memgui.store.transaction import Transaction, among
from memgui.util.times import to_micros


def selected(tx: Transaction, query: Query, only: Sequence[int] | None, *, by_place: bool) -> Sequence[int]:
    """The keys of every match, oldest first or by place. What an undo took back is no memory."""
    found = queries.find(tx, replace(query, sort="changed")).keys if only is None else only
    order = (records.c.namespace, records.c.scope, records.c.topic) if by_place else ()
    standing = func.coalesce(records.c.archived_reason, "") != UNDONE
    keys = select(records.c.key).where(among(records.c.key, found), standing)
    return packed.integers(tx, keys.order_by(*order, records.c.key))


def current_seqs(tx: Transaction, keys: Iterable[int]) -> dict[int, int]:
    """By key, the seq of each record's current version."""
    found = tx.execute(select(records.c.key, records.c.seq).where(among(records.c.key, keys)))
    return {row.key: row.seq for row in found}


def versions(tx: Transaction, seqs: Sequence[int]) -> dict[int, Record]:
    """By seq, the records as these events left them."""
    keys = select(events.c.record).where(among(events.c.seq, seqs))
    found = rows.load(tx, records.c.key.in_(keys)) + rows.load(tx, among(past.c.seq, seqs), table=past)
    return {version.seq: version.record for version in found}


def subjects(tx: Transaction, namespaces: Iterable[str]) -> Iterator[tuple[Any, ...]]:
    """Id, scope, namespace, topic, field and text of the active memories."""
    found = select(*records.c["id", "scope", "namespace", "topic", "field"], texts.c.text)
    found = found.join_from(records, texts, texts.c.id == records.c.text_id)
    return map(
        tuple,
        tx.execute(
            found.where(among(records.c.namespace, namespaces), filtering.active(records, tx.now_micros))
        ),
    )


def places(tx: Transaction, up_to: int) -> Iterator[Any]:
    """Id, scope, namespace, layer and secrecy of the active memories that the event `up_to` found there."""
    found = select(*records.c["id", "scope", "namespace", "layer", "secrecy"])
    return iter(tx.execute(found.where(records.c.seq <= up_to, filtering.active(records, tx.now_micros))))


def audited(
    tx: Transaction, query: Query, only: Sequence[int] | None, *, secrets: bool
) -> tuple[Sequence[int], int]:
    """The seqs of the events for an audit export, and how many memories were left out as secret.

    They are the events, in the query's time, of every memory that ever matched it.
    """
    timeless = replace(query, state="all", created_from=None, created_to=None)

    def ever(conditions: Any) -> ColumnElement[bool]:
        return events.c.record.in_(union(*(select(t.c.key).where(*conditions(t)) for t in (records, past))))

    def is_secret(table: Table) -> list[ColumnElement[bool]]:
        return [table.c.secrecy == "secret"]

    wanted = _between(events.c.at, query)
    if only is not None:
        wanted.append(among(events.c.record, only))
    elif filtering.filters(records, timeless, 0):
        wanted.append(ever(lambda table: filtering.filters(table, timeless, 0)))
    left_out = 0
    if not secrets:
        left_out = tx.scalar(select(func.count(events.c.record.distinct())).where(*wanted, ever(is_secret)))
        wanted.append(~ever(is_secret))
    return packed.integers(tx, select(events.c.seq).where(*wanted).order_by(events.c.seq)), left_out


def uses(tx: Transaction, query: Query, seqs: Sequence[int]) -> list[Any]:
    """The usage rows, in the query's time, of the memories of these events."""
    concerned = select(events.c.record).where(among(events.c.seq, seqs))
    found = select(usage, records.c.id.label("record_id")).join_from(
        usage, records, records.c.key == usage.c.record
    )
    found = found.where(usage.c.record.in_(concerned), *_between(usage.c.at, query))
    return list(tx.execute(found.order_by(usage.c.id)))


def journal_keys(tx: Transaction, query: Query) -> Sequence[int]:
    """The keys of the journal entries in the query's session and time."""
    found = select(journal.c.key).where(journal.c.withdrawn == 0)
    if query.session is not None:
        found = found.where(journal.c.session_id == query.session)
    return packed.integers(tx, found.where(*_between(journal.c.created_at, query)).order_by(journal.c.key))


def journal_ids(tx: Transaction, keys: Iterable[int]) -> list[str]:
    return tx.column(select(journal.c.id).where(among(journal.c.key, keys)))


def _between(time: ColumnElement[int], query: Query) -> list[ColumnElement[bool]]:
    since = [time >= to_micros(query.created_from)] if query.created_from else []
    return since + ([time <= to_micros(query.created_to)] if query.created_to else [])
