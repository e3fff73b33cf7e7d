"""The records that each finder needs to look at, picked in SQL so that it need not read them all."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Select, exists, func, or_, select

from memgui.model import ProposalKind, Query, Record
from memgui.store import schema
from memgui.store.query import filtering, packed, queries
from memgui.store.review.proposals import STATE, digest, summarised
from memgui.store.schema import backlinks, events, fulltext, journal, proposals, records, texts
from memgui.store.schema import proposal_records as members
from memgui.store.sources import source_files
from memgui.store.transaction import Transaction, among
from memgui.util.times import to_micros

_TEXT = select(texts.c.text).where(texts.c.id == records.c.text_id).correlate(records).scalar_subquery()
_UNUSED = (records.c.recall_count == 0) & ~source_files.is_linked(records)
_DECAYING = records.c.fades_at.is_not(None)


class Shortlist(NamedTuple):
    """The records that may call for a proposal of one kind."""

    kind: ProposalKind
    conditions: Sequence[ColumnElement[bool]] = ()
    keys: Iterable[int] | None = None


class Shortlisted(NamedTuple):
    key: int
    scope: str
    namespace: str
    topic: str | None
    waiting_in: int | None
    """The pending proposal of that kind that it is in."""


def listed(tx: Transaction, shortlist: Shortlist, query: Query) -> list[Shortlisted]:
    """The shortlist's records, oldest first, without those that were decided and are unchanged since."""
    tx.define("digest", digest)
    asked = (
        select(members.c.proposal)
        .join_from(members, proposals, proposals.c.key == members.c.proposal)
        .where(members.c.record == records.c.key, proposals.c.kind == shortlist.kind)
    )
    decided = asked.where(STATE.in_(["approved", "rejected"]), members.c.text_digest == func.digest(_TEXT))
    columns = (
        *records.c["key", "scope", "namespace", "topic"],
        asked.where(STATE == "pending").scalar_subquery(),
    )
    return sorted(
        map(Shortlisted._make, tx.execute(_on(tx, shortlist, query, *columns).where(~exists(decided))))
    )


def load(tx: Transaction, shortlist: Shortlist, query: Query) -> list[Record]:
    keys = packed.integers(tx, _on(tx, shortlist, query, records.c.key))
    return list(queries.by_key(tx, sorted(keys)).values())


def _on(tx: Transaction, shortlist: Shortlist, query: Query, *columns: Any) -> Select[Any]:
    matching = filtering.filters(records, query, tx.now_micros)
    chosen = [] if shortlist.keys is None else [among(records.c.key, shortlist.keys)]
    return select(*columns).where(*chosen, *shortlist.conditions, records.c.legal_hold == 0, *matching)


def often_recalled_episodes(before: datetime, recalls: int) -> Shortlist:
    old_enough = records.c.created_at <= to_micros(before)
    return Shortlist("promote", [schema.EPISODES, records.c.recall_count >= recalls, old_enough])


def faded_and_doubted(now: datetime, shorter_than: int) -> Shortlist:
    doubted = schema.DOUBTED, records.c.origin != "user"
    faded = records.c.fades_at + 0 <= to_micros(now)
    short = func.length(_TEXT) < shorter_than
    return Shortlist("noise", [*doubted, faded, records.c.topic.is_not(None), _UNUSED, short])


def unused_progress(before: datetime) -> Shortlist:
    finished = func.instr(_TEXT, "[ ]") == 0  # an open to-do is not stale for being old
    notes = schema.WORK_NOTES & records.c.kind.in_(["progress", "accomplished"])
    return Shortlist("stale_progress", [notes, _unused_since(before), finished])


def unused_inferences(before: datetime, trust_below: float) -> Shortlist:
    doubted = schema.DOUBTED, records.c.origin == "inferred", records.c.trust < trust_below
    return Shortlist("stale_inferred", [*doubted, _unused_since(before)])


def _unused_since(moment: datetime) -> ColumnElement[bool]:
    return _DECAYING & (records.c.updated_at + 0 <= to_micros(moment)) & _UNUSED


def session_summaries() -> Shortlist:
    """The session summaries that are not linked. An agent would lose a linked one in a roll-up."""
    return Shortlist(
        "session_rollup",
        [schema.WORK_NOTES, records.c.kind == "session_summary", ~source_files.is_linked(records)],
    )


def ever_matching(tx: Transaction, expression: str) -> Sequence[int]:
    """The records of which some revision matches an FTS5 expression."""
    hits = select(fulltext.c.rowid).where(fulltext.c.fulltext.match(expression))
    return packed.integers(tx, select(events.c.record).where(events.c.seq.in_(hits)))


def holding_any(tx: Transaction, keys: Iterable[int], marks: Iterable[str]) -> Sequence[int]:
    marked = or_(*(func.instr(texts.c.text, mark) > 0 for mark in marks))
    found = select(records.c.key).join_from(records, texts, texts.c.id == records.c.text_id)
    return packed.integers(tx, found.where(among(records.c.key, keys), marked))


def source_paths(tx: Transaction) -> dict[int, str]:
    return {row.id: row.path for row in tx.execute(select(*schema.sources.c["id", "path"]))}


def with_code_from(tx: Transaction, source_ids: Iterable[int]) -> Sequence[int]:
    quoting = among(records.c.source_id, source_ids), func.instr(_TEXT, "`") > 0
    return packed.integers(tx, select(records.c.key).where(*quoting))


def replacing_others(tx: Transaction) -> list[Record]:
    """The records that supersede or duplicate a live one. Held ones too, since they stay unchanged."""
    target = records.alias()
    live = exists().where(target.c.id == backlinks.c.target, filtering.active(target, tx.now_micros))
    replacing = func.instr(records.c.links, '"supersedes"') + func.instr(records.c.links, '"duplicate"') > 0
    found = select(records.c.key).where(
        records.c.key.in_(select(backlinks.c.record).where(live)),
        replacing,
        filtering.active(records, tx.now_micros),
    )
    return list(queries.by_key(tx, packed.integers(tx, found)).values())


def sessions_to_dream(tx: Transaction, only: str | None, states: Sequence[str]) -> list[str | None]:
    """The sessions with an entry whose summary is in none of these states, the earliest first."""
    found = select(journal.c.session_id).where(journal.c.withdrawn == 0, ~summarised(*states))
    if only is not None:
        found = found.where(journal.c.session_id == only)
    return tx.column(found.group_by(journal.c.session_id).order_by(func.min(journal.c.created_at)))
