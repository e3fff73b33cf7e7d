"""Putting the records of a query in order."""

from array import array
from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Integer, SelectBase, Table, case, cast, func, select, union_all

from memgui import times
from memgui.model import Query
from memgui.store import counting, packed, schema
from memgui.store.filtering import by_fading_date, moment, views
from memgui.store.schema import records, texts
from memgui.store.transaction import Transaction, among

# SQLite's sorter takes a second for a million numbers, and numpy a twentieth. Below this, loading numpy
# would take longer than the sort.
_NUMPY_FROM = 50_000
_KEY_BITS = 31
_LAST = 1 << 62


def listed(tx: Transaction, query: Query, limit: int | None, only: Iterable[int] | None) -> Sequence[int]:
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
    whole_numbers = limit is None and only is None and isinstance(value.type, Integer)
    if whole_numbers and _NUMPY_FROM < tx.last_seq() < 1 << _KEY_BITS:
        return _sorted_by_numpy(tx, pairs, query.descending)
    key, value = pairs.subquery().c
    order = (value.desc(), key) if query.descending else (value, key.desc())
    return packed.integers(tx, select(key).order_by(*order).limit(limit))


def _sorted_by_numpy(tx: Transaction, pairs: SelectBase, descending: bool) -> Sequence[int]:
    import numpy as np

    keys, values = packed.arrays(tx, pairs)
    order = values.argsort()
    keys, values = keys[order], values[order]
    # The value's rank goes above the key's bits, since a stable sort is several times slower.
    keys[1:] -= np.cumsum(values[1:] != values[:-1]) << _KEY_BITS
    keys.sort()
    keys &= (1 << _KEY_BITS) - 1
    return array("q", (keys if descending else keys[::-1]).tobytes())


def _sort_value(tx: Transaction, table: Table, query: Query) -> ColumnElement[Any]:
    match query.sort:
        case "kind" if query.as_of is None and (kinds := counting.tally(tx, Query(state="all"), "kind")):
            ranks = {kind: rank for rank, kind in enumerate(sorted(kinds))}
            return case({kind: ranks[kind] for kind in kinds}, value=table.c.kind)
        case "kind":
            return table.c.kind
        case "text":
            start = func.ltrim(func.coalesce(texts.c.title, texts.c.text), "-*#>`[ ")
            return func.substr(start, 1, 40).collate("NOCASE")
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
