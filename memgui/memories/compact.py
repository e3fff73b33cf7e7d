"""Housekeeping: dead links, the trust of unused inferences, and the size of the file."""

from datetime import timedelta

from msgspec import Struct

from memgui.domain import phrases
from memgui.domain.decay import last_used
from memgui.model import Actor, Update
from memgui.store.database import Store
from memgui.store.erase import erasure
from memgui.store.query import compaction, queries
from memgui.store.records import attachments
from memgui.store.records.steps import Intent, OpenStep, change_in_batches
from memgui.util.progress import SILENT, Progress

TRUST_PERIOD = timedelta(days=30)
TRUST_LOST_PER_PERIOD = 0.05
_UNUSED = "inferred and left unused"


class Compacted(Struct, frozen=True):
    records_unlinked: int
    trust_lowered: int
    bytes_before: int
    bytes_after: int

    @property
    def message(self) -> str:
        won = phrases.file_size(max(0, self.bytes_before - self.bytes_after))
        return (
            f"Won {won}; the store is now {phrases.file_size(self.bytes_after)}. Dropped dead links from "
            f"{phrases.count(self.records_unlinked)} and lowered the trust of {self.trust_lowered:,}."
        )


def compact(store: Store, progress: Progress = SILENT) -> Compacted:
    """Drop dead links, lower the trust of unused inferences, and shrink the store's file."""
    store, before = store.acting_as(Actor("memgui", "compact")), erasure.size_on_disk(store)
    with store.read() as tx:
        linking, inferred = compaction.with_dead_links(tx), compaction.inferred(tx)
    progress = progress.listener_only()
    unlinked = change_in_batches(
        store, Intent("Drop dead links"), linking, _unlink, progress, total=len(linking)
    )
    lowered = change_in_batches(
        store, Intent("Lower trust"), inferred, _lower_trust, progress, total=len(inferred)
    )
    progress.report("Compacting the store")
    with store.write() as tx:
        attachments.delete_unused(tx)
    erasure.rewrite(store)
    erasure.empty_wal(store)
    counts = (step.size if step else 0 for step in (unlinked, lowered))
    return Compacted(next(counts), next(counts), before, erasure.size_on_disk(store))


def _unlink(step: OpenStep, keys: list[int]) -> None:
    """A link to nothing is no part of a memory, so this tidies those that are kept forever too."""
    dead = compaction.dead_targets(step.tx, keys)
    step.apply(
        [
            Update(record.id, {"links": tuple(link for link in record.links if link.target not in dead)})
            for record in queries.by_key(step.tx, keys).values()
            if not record.legal_hold and record.state == "active"
        ]
    )


def _lower_trust(step: OpenStep, keys: list[int]) -> None:
    """Charge each idle period once, however often this runs."""
    last_lowered = compaction.last_event_with_reason(step.tx, keys, _UNUSED)
    edits = []
    for key, record in queries.by_key(step.tx, keys).items():
        used = last_used(record)
        charged = max(0, (last_lowered.get(key, used) - used) // TRUST_PERIOD)
        periods = (step.tx.now - used) // TRUST_PERIOD - charged
        if periods > 0 and not (record.permanent or record.linked):
            trust = max(0.0, round(record.trust - periods * TRUST_LOST_PER_PERIOD, 6))
            edits.append(Update(record.id, {"trust": trust}, reason=_UNUSED))
    step.apply(edits)
