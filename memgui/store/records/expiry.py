"""Archiving what is due. Readers already leave it out; this writes that into the history."""

from memgui.model import EXPIRED, Actor, Update
from memgui.store.database import Store
from memgui.store.query import queries
from memgui.store.records import rows
from memgui.store.records.steps import Intent, OpenStep, change_in_batches
from memgui.store.schema import records
from memgui.store.transaction import among
from memgui.util.times import from_micros

_CLOCK = Actor("memgui", "tick")


def archive_due(store: Store) -> int:
    """Archive each expired record as of the moment it expired. Returns how many there were."""
    with store.read() as tx:
        keys = queries.expired(tx)
    if not keys:
        return 0
    step = change_in_batches(store.acting_as(_CLOCK), Intent("Archive what expired"), keys, _archive)
    return step.size if step else 0


def _archive(step: OpenStep, keys: list[int]) -> None:
    due = rows.load(step.tx, among(records.c.key, keys), records.c.due_at <= step.tx.now_micros)
    step.apply(
        [
            Update(
                version.record.id, {"archived_reason": EXPIRED}, effective_at=from_micros(version.due_at or 0)
            )
            for version in sorted(due, key=lambda version: (version.due_at, version.key))
        ]
    )
