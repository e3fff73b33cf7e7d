"""Putting the records of a query in order."""

from array import array
from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from sqlalchemy import (
    BLOB,
    ColumnElement,
    Integer,
    Select,
    SelectBase,
    Table,
    Text,
    bindparam,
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

if TYPE_CHECKING:
    from numpy.typing import NDArray

# SQLite's sorter takes a second and 100 MB for a million rows, and numpy a fraction of both. Below this,
# loading numpy would take longer than the sort.
_NUMPY_FROM = 50_000
_KEY_BITS = 31
_KEYS_AT_ONCE = 50_000
_COMPARED = 40
"""How many bytes of a text's start decide its place."""
# Kinds become numbers for numpy. They are free text, and each one more is a comparison for every row.
_KINDS_RANKED_AT_MOST = 40
_LAST = 1 << 62


def listed(tx: Transaction, query: Query, limit: int | None, only: Collection[int] | None) -> Sequence[int]:
    """The keys of the records that pass a query's filters, out of all or of `only`."""
    many = len(only) > _NUMPY_FROM if only is not None else not by_fading_date(query)
    with_numpy = many and limit is None and _NUMPY_FROM < tx.last_seq() < 1 << _KEY_BITS
    parts = []
    for table, conditions in views(query, moment(tx, query.as_of)):
        value = _sort_value(tx, table, query)
        if only is not None and not with_numpy:
            conditions.append(among(table.c.key, only))
        elif table is records and (by_fading_date(query) or (limit and value is table.c.updated_at)):
            conditions.append(schema.IN_ANY_BLOCK)
        if query.sort == "text":
            conditions.append(texts.c.id == table.c.text_id)
        parts.append(select(table.c.key, value.label("value")).where(*conditions))
    pairs = union_all(*parts) if len(parts) > 1 else parts[0]
    if with_numpy:
        import numpy as np

        keys = (_by_number if isinstance(value.type, Integer) else _by_text)(tx, pairs)
        keys = keys if only is None else keys[np.isin(keys, np.fromiter(only, np.int64))]
        return array("q", (keys if query.descending else keys[::-1]).tobytes())
    key, value = pairs.subquery().c
    order = (value.desc(), key) if query.descending else (value, key.desc())
    return packed.integers(tx, select(key).order_by(*order).limit(limit))


def _in_parts(tx: Transaction, statement: Select[Any, Any], key: ColumnElement[int]) -> Iterator[Any]:
    """The one row of an aggregate for each range of keys. All at once, its text would double the memory."""
    statement = statement.where(key.between(bindparam("first"), bindparam("last")))
    for first in range(0, tx.last_seq() + 1, _KEYS_AT_ONCE):
        row = tx.execute(statement, {"first": first, "last": first + _KEYS_AT_ONCE - 1}).one()
        if row[0]:
            yield row


def _by_number(tx: Transaction, pairs: SelectBase) -> "NDArray[Any]":
    import numpy as np

    key, value = pairs.subquery().c
    columns = bytearray(), bytearray()
    for row in _in_parts(tx, select(func.group_concat(key), func.group_concat(value)), key):
        for column, text in zip(columns, row, strict=True):
            column.extend(np.fromstring(text, np.int64, sep=",").data)
    keys, values = (np.frombuffer(column, np.int64) for column in columns)
    keys[:] = keys[values.argsort()]
    values.sort()
    # The value's rank goes above the key's bits, since a stable sort is several times slower.
    values[1:] = values[1:] != values[:-1]
    values[:1] = 0
    values.cumsum(out=values)
    values <<= _KEY_BITS
    keys -= values
    keys.sort()
    keys &= (1 << _KEY_BITS) - 1
    return keys


def _by_text(tx: Transaction, pairs: SelectBase) -> "NDArray[Any]":
    import numpy as np

    key, value = pairs.subquery().c
    padded = func.substr(cast(func.lower(value).concat("\0" * _COMPARED), BLOB), 1, _COMPARED)
    joined = select(func.group_concat(key), cast(func.group_concat(padded, ""), BLOB))
    found, starts = bytearray(), bytearray()
    for some_keys, some_starts in _in_parts(tx, joined, key):
        found.extend(np.fromstring(some_keys, np.int64, sep=",").data)
        starts.extend(some_starts)
    keys = np.frombuffer(found, np.int64)
    return keys[np.lexsort((-keys, np.frombuffer(starts, f"S{_COMPARED}")))[::-1]]


def _start_of(text: ColumnElement[str]) -> ColumnElement[Any]:
    """Cut by bytes, so that SQLite and numpy agree in any script."""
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
