"""Counts over the whole store."""

from datetime import timedelta

from msgspec import Struct
from sqlalchemy import desc, func, select

from memgui.model import Query
from memgui.store.query import counting, filtering
from memgui.store.records import journal
from memgui.store.review import proposals
from memgui.store.schema import sources, tallies
from memgui.store.transaction import Transaction

FADING_SOON = timedelta(days=30)


class Census(Struct, frozen=True, kw_only=True):
    """How many memories, entries and proposals a store has.

    Of the memories, all but `archived` count the active ones.
    """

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
    kinds = counting.tally(tx, Query(), "kind")
    path = func.coalesce(sources.c.path, "")
    by_file = select(path, func.sum(tallies.c.size).label("size")).join_from(
        tallies, sources, sources.c.id == tallies.c.source_id, isouter=True
    )
    by_file = by_file.where(filtering.active(tallies, tx.now_micros)).group_by(path).order_by(desc("size"))
    return Census(
        records=sum(kinds.values()),
        archived=counting.count(tx, Query(state="archived")),
        forever=counting.count(tx, Query(retention="forever")),
        held=counting.count(tx, Query(held=True)),
        fading_soon=counting.count(tx, Query(fades_from=tx.now, fades_to=tx.now + FADING_SOON)),
        journal_entries=journal.count(tx),
        proposals=sum(proposals.count_by_kind(tx).values()),
        kinds=kinds,
        namespaces=counting.tally(tx, Query(), "namespace"),
        sources=dict(map(tuple, tx.execute(by_file))),
    )
