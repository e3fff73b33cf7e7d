"""Which rows a query means, now or at any moment in history."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, FromClause, Select, Table, exists, func, select, union

from memgui.model import MERGED, AsOf, Query
from memgui.store import schema
from memgui.store.schema import backlinks, events, past, records
from memgui.store.sources import source_files
from memgui.store.transaction import Transaction
from memgui.util.times import to_micros

Conditions = list[ColumnElement[bool]]
Moment = int | ColumnElement[int]
View = tuple[Table, Conditions]


def moment(tx: Transaction, as_of: AsOf | None) -> int:
    """The time that `as_of` stands for, in microseconds. None is now, and a seq is the time of that event."""
    if as_of is None:
        return tx.now_micros
    if isinstance(as_of, datetime):
        return to_micros(as_of)
    at = tx.scalar(select(events.c.at).where(events.c.seq <= as_of).order_by(events.c.seq.desc()).limit(1))
    return int(at or 0)


def versions(as_of: AsOf | None) -> Iterator[View]:
    """Yield the tables that hold the versions at `as_of`, each with the conditions that pick them."""
    if as_of is None:
        yield records, []
    elif isinstance(as_of, datetime):
        at = to_micros(as_of)
        yield records, [records.c.since <= at]
        yield past, [past.c.since <= at, past.c.until > at]
    else:
        yield records, [records.c.seq <= as_of]
        yield past, [past.c.seq <= as_of, past.c.until_seq > as_of]


def active(table: FromClause, at: Moment) -> ColumnElement[bool]:
    """The condition that a row is neither archived nor expired at this time."""
    return table.c.archived_reason.is_(None) & (table.c.due_at.is_(None) | (table.c.due_at > at))


def _ever_secret() -> Select[Any]:
    """The keys of the records that are or were secret, and of the copies merged into those."""
    marked = union(*(select(t.c.key).where(t.c.secrecy == "secret") for t in (records.alias(), past.alias())))
    found = select(marked.subquery().c.key).cte(recursive=True, nesting=True)
    kept, copy = records.alias(), records.alias()
    copies = (
        select(copy.c.key)
        .join_from(found, kept, kept.c.key == found.c.key)
        .join(backlinks, backlinks.c.target == kept.c.id)
        .join(copy, copy.c.key == backlinks.c.record)
        .where(copy.c.archived_reason == MERGED)
    )
    return select(found.union(copies).c.key)


def filters(table: FromClause, query: Query, at: Moment) -> Conditions:
    """The SQL conditions for everything in a query but its text and its moment."""
    equal = {"scope": query.scope, "namespace": query.namespace, "kind": query.kind, "layer": query.layer}
    equal |= {"retention": query.retention, "session_id": query.session}
    conditions = [table.c[name] == value for name, value in equal.items() if value is not None]
    if query.state != "all":
        conditions.append(active(table, at) if query.state == "active" else ~active(table, at))
    if query.topic is not None:
        conditions.append(schema.under_topic(table, query.topic))
    if query.tag is not None:
        tag = func.json_each(table.c.tags).table_valued("value")
        conditions += [table.c.tags.is_not(None), exists(select(tag.c.value).where(tag.c.value == query.tag))]
    if query.source is not None:
        conditions.append(source_files.within(table, query.source))
    if query.held:
        conditions.append(table.c.legal_hold == 1)
    if query.without_secrets:
        now_only = query.state == "active" and query.as_of is None
        conditions.append(table.c.secrecy != "secret" if now_only else table.c.key.not_in(_ever_secret()))
    for name, start, end in (
        ("created_at", query.created_from, query.created_to),
        ("fades_at", query.fades_from, query.fades_to),
    ):
        conditions += [table.c[name] >= to_micros(start)] if start else []
        conditions += [table.c[name] <= to_micros(end)] if end else []
    return conditions


def views(query: Query, at: Moment) -> list[View]:
    """Each table that a query reads, with its conditions."""
    return [(table, picks + filters(table, query, at)) for table, picks in versions(query.as_of)]


def by_fading_date(query: Query) -> bool:
    """Whether the index of fading dates has the records of this query."""
    return query.state == "active" and bool(query.fades_from or query.fades_to)
