"""The records that each finder needs to look at, picked in SQL so that it need not read them all."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import ColumnElement, func, select

from memgui.model import Query, Record
from memgui.store import filtering, packed, queries, sources
from memgui.store.schema import backlinks, fulltext, records
from memgui.store.transaction import Transaction
from memgui.times import to_micros

_UNUSED = (records.c.recall_count == 0) & ~sources.is_linked(records)
_DECAYING = records.c.fades_at.is_not(None)


def _free(tx: Transaction, query: Query, *conditions: ColumnElement[bool]) -> list[Record]:
    """The matching records that are not on hold, oldest first."""
    # "IS TRUE" keeps SQLite off the index of active records: one pass over the table is faster.
    matching = [one.is_(True) for one in filtering.filters(records, query, tx.now_micros)]
    keys = packed.integers(
        tx,
        select(records.c.key)
        .where(*conditions, records.c.legal_hold == 0, *matching)
        .order_by(records.c.key),
    )
    return list(queries.by_key(tx, keys).values())


def often_recalled_episodes(tx: Transaction, query: Query, before: datetime, recalls: int) -> list[Record]:
    old_enough = records.c.created_at <= to_micros(before)
    return _free(tx, query, records.c.layer == "episodic", records.c.recall_count >= recalls, old_enough)


def faded_and_doubted(tx: Transaction, query: Query, trust_below: float) -> list[Record]:
    faded = records.c.fades_at + 0 <= tx.now_micros
    return _free(tx, query, records.c.trust < trust_below, faded, _UNUSED, records.c.topic.is_not(None))


def unused_of_kinds(tx: Transaction, kinds: Sequence[str], before: datetime) -> list[Record]:
    return _free(
        tx,
        Query(),
        records.c.kind.in_(kinds),
        _UNUSED,
        _DECAYING,
        records.c.updated_at + 0 <= to_micros(before),
    )


def unused_inferences(tx: Transaction, trust_below: float, before: datetime) -> list[Record]:
    doubted = records.c.origin == "inferred", records.c.trust < trust_below
    return _free(tx, Query(), *doubted, _UNUSED, _DECAYING, records.c.updated_at + 0 <= to_micros(before))


def of_kind(tx: Transaction, kind: str) -> list[Record]:
    return _free(tx, Query(), records.c.kind == kind)


def replacing_others(tx: Transaction) -> list[Record]:
    """Held ones too: what they replace can go without touching them."""
    replacing = func.instr(records.c.links, '"supersedes"') + func.instr(records.c.links, '"duplicate"') > 0
    found = select(records.c.key).where(
        records.c.key.in_(select(backlinks.c.record)), replacing, filtering.active(records, tx.now_micros)
    )
    return list(queries.by_key(tx, packed.integers(tx, found)).values())


def mentioning_a_correction(tx: Transaction) -> list[Record]:
    mentioning = select(fulltext.c.rowid).where(fulltext.c.fulltext.match("correction"))
    return _free(tx, Query(), records.c.text_id.in_(mentioning))
