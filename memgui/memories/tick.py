"""The decay tick, which archives what has expired, and the end of a session."""

from datetime import datetime

from msgspec import Struct

from memgui.domain import phrases
from memgui.model import Outcome, Query, Update
from memgui.store import config
from memgui.store.database import Store
from memgui.store.erase import erasure
from memgui.store.query import counting, queries
from memgui.store.records import authorship, expiry, sessions
from memgui.store.records.steps import Intent, OpenStep, change_in_batches, recover
from memgui.util.times import MICROSECOND

_LAST_TICK = "last_tick"


class Tick(Struct, frozen=True):
    expired: int
    faded: int
    """How many memories faded since the last tick."""

    @property
    def message(self) -> str:
        return f"{phrases.count(self.expired)} expired, {self.faded:,} faded since the last tick."


def tick(store: Store) -> Tick:
    """Archive what has expired and count what has faded. Decay itself needs no writing."""
    recover(store)
    config.refresh_fading_dates(store)
    erasure.finish(store)
    expired = expiry.archive_due(store)
    with store.write() as tx:
        last = tx.local(_LAST_TICK, datetime)
        faded = counting.count(tx, Query(fades_from=last and last + MICROSECOND, fades_to=tx.now))
        tx.set_local(_LAST_TICK, max(tx.now, last or tx.now))
    return Tick(expired, faded)


def end_session(store: Store, session: str) -> Outcome:
    """Archive the memories that were to last only as long as this session."""
    expiry.archive_due(store)
    with store.read() as tx:
        keys = queries.find(tx, Query(session=session, retention="session")).keys

    def archive(step: OpenStep, batch: list[int]) -> None:
        found = queries.by_key(step.tx, batch).values()
        ending = (
            record
            for record in found
            if record.retention == "session" and not (record.legal_hold or record.archived_reason)
        )
        if not store.actor.is_person:  # what is not an agent's runs out by itself, within a day
            ending = (record for record in ending if authorship.is_an_agents(step.tx, record))
        step.apply([Update(record.id, {"archived_reason": "session ended"}) for record in ending])

    step = change_in_batches(
        store,
        Intent("End a session"),
        keys,
        archive,
        finish=lambda step: sessions.mark_ended(step.tx, [session]),
    )
    return Outcome(f"Ended the session and archived {phrases.count(step.size if step else 0)}.", step)
