"""Agents' sessions: when each ended, and whether it has been dreamed, which is to say summarised."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Any

from msgspec import Struct
from sqlalchemy import ColumnElement, Select, case, exists, func, literal, select
from sqlalchemy.dialects.sqlite import insert

from memgui.store.review import proposals
from memgui.store.schema import journal, records, sessions
from memgui.store.transaction import Transaction
from memgui.util.times import MICROSECOND, from_micros

DREAM_AT_TURN = 50


class Conversation(Struct, frozen=True):
    """One session of the journal, with its counts of turns."""

    session_id: str | None
    turns: int
    dreamed_turns: int
    last_at: datetime


def _by_session(*columns: Any) -> Select[Any]:
    found = select(journal.c.session_id, *columns).outerjoin_from(
        journal, sessions, sessions.c.id == journal.c.session_id
    )
    return found.where(journal.c.withdrawn == 0).group_by(journal.c.session_id)


def conversations(tx: Transaction) -> list[Conversation]:
    """Every session in the journal, the latest first."""
    last_at = func.max(journal.c.created_at)
    dreamed = func.count().filter(proposals.summarised("approved"))
    found = tx.execute(_by_session(func.count(), dreamed, last_at).order_by(last_at.desc()))
    return [Conversation(session, turns, done, from_micros(at)) for session, turns, done, at in found]


def _every_session() -> Any:
    """The journal's sessions. It steps from one to the next, and reads no other turn."""
    session = journal.alias().c.session_id
    first = select(func.min(session))
    found = select(first.where(session.is_not(None)).scalar_subquery().label("id")).cte(recursive=True)
    following = first.where(session > found.c.id).scalar_subquery()
    return found.union_all(select(following).where(found.c.id.is_not(None)))


def _due(named: Any) -> Select[Any]:
    def has(turns: int, *conditions: ColumnElement[bool]) -> ColumnElement[bool]:
        own = select(journal.c.key).where(journal.c.session_id == named.c.id, *conditions)
        return own.limit(1).offset(turns - 1).scalar_subquery().is_not(None)

    present = journal.c.withdrawn == 0
    due = case(
        (sessions.c.dreamed_at.is_not(None), False),
        (sessions.c.ended_at.is_not(None), has(1, present)),
        (has(DREAM_AT_TURN), has(DREAM_AT_TURN, present)),  # the first needs only the index
    )
    return select(named.c.id).outerjoin(sessions, sessions.c.id == named.c.id).where(due)


def due_for_a_dream(tx: Transaction, only: str | None = None) -> list[str]:
    """The sessions that are due to be summarised, out of all or `only` one.

    A dream falls due once: at a session's 50th turn, or at its end if that comes first.
    """
    return tx.column(_due(_every_session() if only is None else select(literal(only).label("id")).subquery()))


def abandoned(tx: Transaction, silence: timedelta) -> list[str]:
    """The sessions that were never ended, and have been silent for that long."""
    never_ended = _by_session().where(journal.c.session_id.is_not(None), sessions.c.ended_at.is_(None))
    return tx.column(
        never_ended.having(func.max(journal.c.created_at) < tx.now_micros - silence // MICROSECOND)
    )


def _mark(tx: Transaction, ids: Iterable[str], column: str) -> None:
    for session in ids:
        stamp = {column: tx.now_micros}
        tx.execute(insert(sessions).values(id=session, **stamp).on_conflict_do_update(["id"], set_=stamp))


def mark_ended(tx: Transaction, ids: Iterable[str]) -> None:
    _mark(tx, ids, "ended_at")


def mark_dreamed(tx: Transaction, ids: Iterable[str]) -> None:
    _mark(tx, ids, "dreamed_at")


def delete_empty(tx: Transaction) -> int:
    """Delete the sessions that no entry or memory belongs to, and return how many."""
    used = [exists().where(table.c.session_id == sessions.c.id) for table in (journal, records)]
    return tx.execute(sessions.delete().where(~used[0], ~used[1])).rowcount
