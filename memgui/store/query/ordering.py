"""Putting the records of a query in order."""

from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import (
    BLOB,
    ColumnElement,
    Integer,
    Table,
    Text,
    case,
    cast,
    func,
    select,
    union_all,
)

from memgui.model import Query
from memgui.store import schema
from memgui.store.query import counting, packed
from memgui.store.query.filtering import by_fading_date, moment, views
from memgui.store.schema import records, texts
from memgui.store.transaction import Transaction, among
from memgui.util import times

_COMPARED = 40
"""How many bytes of a text's start decide its place."""
# Kinds sort faster as numbers. They are free text, and each one more is a comparison for every row.
_KINDS_RANKED_AT_MOST = 40
_LAST = 1 << 62


def listed(tx: Transaction, query: Query, limit: int | None, only: Collection[int] | None) -> Sequence[int]:
    """The keys of the records that pass a query's filters, out of all or of `only`."""
    parts = []
    for table, conditions in views(query, moment(tx, query.as_of)):
        value = _sort_value(tx, table, query)
        if only is not None:
            conditions.append(among(table.c.key, only))
        elif table is records and (by_fading_date(query) or (limit and value is table.c.updated_at)):
            conditions.append(schema.IN_ANY_BLOCK)
        if query.sort == "text":
            conditions.append(texts.c.id == table.c.text_id)
        parts.append(select(table.c.key, value.label("value")).where(*conditions))
    pairs = union_all(*parts) if len(parts) > 1 else parts[0]
    key, value = pairs.subquery().c
    order = (value.desc(), key) if query.descending else (value, key.desc())
    return packed.integers(tx, select(key).order_by(*order).limit(limit))


def _start_of(text: ColumnElement[str]) -> ColumnElement[Any]:
    """As much of a text as decides its place, so that the sorter holds no long ones."""
    return cast(func.substr(cast(text, BLOB), 1, _COMPARED), Text).collate("NOCASE")


def _sort_value(tx: Transaction, table: Table, query: Query) -> ColumnElement[Any]:
    match query.sort:
        case "kind":
            kinds = counting.tally(tx, Query(state="all"), "kind") if query.as_of is None else {}
            if not 0 < len(kinds) <= _KINDS_RANKED_AT_MOST:
                return _start_of(table.c.kind)
            ranks = {kind: rank for rank, kind in enumerate(sorted(kinds))}
            return case({kind: ranks[kind] for kind in kinds}, value=table.c.kind)  # the commonest first
        case "text":
            return _start_of(func.ltrim(func.coalesce(texts.c.title, texts.c.text), "-*#>`[ "))
        case "fades":
            return func.coalesce(table.c.fades_at, _LAST)
        case "fidelity":
            # The share of its decline that a record has behind it orders records as fidelity does.
            grace = tx.settings.decay.grace_days * times.MICROS_PER_DAY
            left = table.c.fades_at - moment(tx, query.as_of)
            share = (left * 1e6).op("/")(table.c.fades_at - schema.last_used(table) - grace)
            return func.coalesce(cast(share, Integer), _LAST)
        case _:
            return table.c.updated_at
