"""Counts over the whole store."""

from collections import Counter
from datetime import timedelta

from msgspec import Struct
from sqlalchemy import func, select

from memgui.store import journal, proposals, queries
from memgui.store.schema import records, sources
from memgui.store.transaction import Transaction
from memgui.times import MICROSECOND

FADING_SOON = timedelta(days=30)


class Census(Struct, frozen=True, kw_only=True):
    """All but `archived` count active memories."""

    records: int
    archived: int
    forever: int
    held: int
    fading_soon: int
    journal_entries: int
    proposals: int
    kinds: dict[str, int]
    namespaces: dict[str, int]
    sources: dict[str, int]
    """By file; "" for the memories that came from none."""


def take(tx: Transaction) -> Census:
    now, column = tx.now_micros, records.c
    conditions = {
        "forever": column.retention == "forever",
        "held": column.legal_hold == 1,
        "fading_soon": column.fades_at.between(now, now + FADING_SOON // MICROSECOND),
    }
    groups = column.kind, column.namespace, column.source_id
    tallies = (func.count().filter(condition).label(name) for name, condition in conditions.items())
    # "IS TRUE" keeps SQLite off the partial indexes: one pass over the table is faster here.
    grouped = select(*groups, func.count().label("total"), *tallies).where(
        queries.active(records, now).is_(True)
    )
    paths = {row.id: row.path for row in tx.execute(select(sources.c.id, sources.c.path))}
    totals, kinds, namespaces, files = Counter[str](), Counter[str](), Counter[str](), Counter[str]()
    for row in tx.execute(grouped.group_by(*groups)):
        kinds[row.kind] += row.total
        namespaces[row.namespace] += row.total
        files[paths.get(row.source_id, "")] += row.total
        totals.update({name: getattr(row, name) for name in conditions})
    return Census(
        records=kinds.total(),
        archived=tx.scalar(select(func.count()).select_from(records)) - kinds.total(),
        forever=totals["forever"],
        held=totals["held"],
        fading_soon=totals["fading_soon"],
        journal_entries=journal.count(tx),
        proposals=sum(proposals.count_by_kind(tx).values()),
        kinds=dict(kinds.most_common()),
        namespaces=dict(namespaces.most_common()),
        sources=dict(files.most_common()),
    )
