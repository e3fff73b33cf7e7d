"""Who made a change, going by the history: a record's own fields can be claimed by any imported file."""

from sqlalchemy import exists, select

from memgui.model import CLI_USER, MERGED_INTO, Actor, Link, Record
from memgui.store.query import queries
from memgui.store.records import history
from memgui.store.schema import events, handed_over, placements, proposals, records, steps, usage
from memgui.store.transaction import Transaction, among

_AGENTS_TOOLS = ("mcp", "http", "api")


def is_an_agents(tx: Transaction, record: Record) -> bool:
    """Whether an agent stored it through memgui, and no person or file has had a hand in it since.

    A memory stands for the copies that were merged into it, so the same must hold for those.
    """
    seen, unchecked = {record.id}, [record]
    while unchecked:
        current = unchecked.pop()
        if not _has_only_agents_events(tx, current):
            return False
        for copy in queries.linking_to(tx, [current.id]):
            if copy.id not in seen and Link(MERGED_INTO, current.id) in copy.links:
                seen.add(copy.id)
                unchecked.append(copy)
    return True


def is_confirmed(tx: Transaction, record: Record) -> bool:
    """Whether a person has said “Still true” of it, which leaves no event."""
    key = select(records.c.key).where(records.c.id == record.id).scalar_subquery()
    return bool(tx.scalar(select(exists().where(usage.c.record == key, usage.c.actor == CLI_USER.name))))


def _has_only_agents_events(tx: Transaction, record: Record) -> bool:
    if record.source or record.origin not in ("agent", "inferred"):
        return False
    happened = history.of_record(tx, record.id)
    if any(event.source or Actor(event.actor, event.tool).is_person for event in happened):
        return False
    first = happened[-1]
    # An audit export may name any actor, and what a proposal adds is made of others' words.
    second_hand = exists().where(handed_over.c.seq == first.seq) | exists().where(
        proposals.c.decided_by == first.step
    )
    as_stored = first.after is not None and first.after.origin in ("agent", "inferred")
    return first.tool in _AGENTS_TOOLS and as_stored and not tx.scalar(select(second_hand))


def linked_changes(tx: Transaction, request_id: str | None, after_seq: int) -> set[tuple[str, int | None]]:
    """The linked memories that one request changed: each id with the event's seq, or None if forgotten."""
    if tx.last_seq() == after_seq:
        return set()
    placed = select(events.c.record, placements.c.id).join_from(
        placements, events, events.c.seq == placements.c.seq
    )
    ids = {key: record_id for key, record_id in tx.execute(placed)}  # noqa: C416  (a result is no mapping)
    own = (
        select(*events.c["record", "seq", "action"])
        .join_from(events, steps, steps.c.id == events.c.step)
        .where(events.c.seq > after_seq, steps.c.request_id == request_id, among(events.c.record, ids))
    )
    return {(ids[key], None if action == "forget" else seq) for key, seq, action in tx.execute(own)}
