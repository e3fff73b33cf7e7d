"""The stored vectors. Texts are embedded in order, so the last vector says how far that has got."""

from functools import cache
from typing import Any

from sqlalchemy import Select, func, select

from memgui.store.schema import events, records, texts, vectors
from memgui.store.transaction import Transaction, among


def _waiting(*columns: Any) -> Select[Any]:
    done = select(func.coalesce(func.max(vectors.c.text_id), 0)).scalar_subquery()
    current = (records.c.key == events.c.record) & (records.c.text_id + 0 == texts.c.id)
    found = (
        select(*columns).select_from(texts).join(events, events.c.seq == texts.c.id).join(records, current)
    )
    return found.where(texts.c.id > done)


def waiting(tx: Transaction, limit: int) -> list[tuple[int, str]]:
    """The next current texts that have no vector."""
    return [
        (row.id, row.text)
        for row in tx.execute(_waiting(texts.c.id, texts.c.text).order_by(texts.c.id).limit(limit))
    ]


@cache
def _counting(at_most: int | None) -> Select[Any]:
    return select(func.count()).select_from(_waiting(texts.c.id).limit(at_most).subquery())


def count_waiting(tx: Transaction, at_most: int | None = None) -> int:
    return int(tx.scalar(_counting(at_most)))


def add(tx: Transaction, new_rows: list[tuple[int, int, bytes]]) -> None:
    """Store (text, part, vector), leaving out what was embedded by someone else or forgotten meanwhile."""
    wanted = set(tx.column(_waiting(texts.c.id).where(among(texts.c.id, {row[0] for row in new_rows}))))
    tx.insert(vectors, [(None, *row) for row in new_rows if row[0] in wanted])


def after(tx: Transaction, vector_id: int, limit: int) -> list[Any]:
    """The next vectors after this one in the order written, as (id, text_id, part, vector)."""
    later = "SELECT id, text_id, part, vector FROM vectors WHERE id > ? ORDER BY id LIMIT ?"
    return list(tx.sql(later, (vector_id, limit)).all())


def text_ids(tx: Transaction, keys: list[int]) -> dict[int, int]:
    """By key, the id of each record's current text."""
    return {
        row.key: row.text_id
        for row in tx.execute(select(records.c.key, records.c.text_id).where(among(records.c.key, keys)))
    }
