"""Taking over another store's history, with its sequence numbers, times and provenance."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import select

from memgui.errors import ConflictError
from memgui.store import schema
from memgui.store.records import usage, write
from memgui.store.records.steps import OpenStep
from memgui.store.records.write import Replayed
from memgui.store.schema import events, records, steps
from memgui.store.transaction import Transaction
from memgui.util.times import to_micros

_SET_PAST_USAGE = (
    "UPDATE past SET recall_count = ?, recall_days = ?, last_recalled_at = ?, fades_at = ? "
    "WHERE seq = (SELECT previous FROM events WHERE seq = ?)"
)


def has_history(tx: Transaction) -> bool:
    return tx.scalar(select(events.c.seq).limit(1)) is not None


def begin(step: OpenStep, last_seq: int) -> None:
    """Reserve the seqs up to `last_seq`, so that whoever writes between two batches takes a later one."""
    tx = step.tx
    if has_history(tx):
        raise ConflictError("Something wrote to the store meanwhile, so the history was not taken over.")
    reserved = max(last_seq, tx.last_seq())
    tx.sql("DELETE FROM sqlite_sequence WHERE name = 'events'")
    tx.sql("INSERT INTO sqlite_sequence VALUES ('events', ?)", (reserved,))
    tx.execute(steps.update().where(steps.c.id == step.id).values(first_seq=0))


def replay(step: OpenStep, batch: Sequence[Replayed]) -> None:
    """Write a batch of the other store's events as part of this step."""
    write.replay(step.tx, step.id, batch)
    step.size += len(batch)
    figures = [(*usage.figures(step.tx, event.recalled), event.seq) for event in batch if event.recalled]
    if figures:
        step.tx.sql(_SET_PAST_USAGE, figures)


def finish(
    step: OpenStep, provenance: Sequence[tuple[Any, ...]], forgotten: Sequence[Any], uses: Sequence[Any]
) -> None:
    """Write what a rollback could not take out again: who did what, events without values, and recalls."""
    tx = step.tx
    tx.insert(schema.handed_over, provenance)
    emptied = [
        (
            event.seq,
            step.id,
            event.seq,
            None,
            event.action,
            to_micros(event.at),
            to_micros(event.effective_at),
            event.reason,
        )
        for event in forgotten
    ]
    tx.insert(events, emptied)
    step.size += len(emptied)
    keys = {row.id: row.key for row in tx.execute(select(records.c.id, records.c.key))} if uses else {}
    used = [
        (
            *(None, keys[use.record_id], to_micros(use.at), use.recall_count, use.recall_days),
            *(use.last_recalled_at and to_micros(use.last_recalled_at), use.seq, use.actor),
        )
        for use in uses
        if use.record_id in keys
    ]
    tx.insert(schema.usage, used)
    usage.reapply_latest(tx, {row[1] for row in used})
