"""How much of the store a consolidation has to look at, going by what the ones before it have done."""

from array import array
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from memgui import meaning
from memgui.domain.settings import ReviewSettings
from memgui.model import Query
from memgui.proposals.judge import RULES
from memgui.store import config
from memgui.store.backup import carry_over
from memgui.store.database import Store
from memgui.store.query import queries
from memgui.store.records import journal
from memgui.store.review import outlines, proposal_erasure, proposals
from memgui.store.transaction import Transaction
from memgui.util import files

_FINISHED, _BEGUN = "consolidation_finished", "consolidation_begun"
# Looking around one changed memory costs as much as a full pass spends on this many: by words, by meaning.
_DEARER_BY_WORDS, _DEARER_BY_MEANING = 100, 10
_FEW_CHANGES = 100
# So that what the schedule costs in a day does not grow with the store.
_RECHECKED_IN_A_DAY = 10_000
_NEARLY_A_DAY = timedelta(hours=20)


class _Conditions(Struct, frozen=True):
    """Under other ones, what a pass has found says nothing about what the next would."""

    generation: str | None
    by_meaning: bool
    review: ReviewSettings
    losses: int
    rules: int = 1


class _Mark(Struct, frozen=True):
    """Where the store stood when a pass began."""

    seq: int
    entry: int
    decision: int
    conditions: _Conditions
    full_at: datetime
    size: int
    """When the last full pass began, and how many memories there were."""


class Pass(NamedTuple):
    keys: Sequence[int]
    """In order: all that it is to look at or, if it is incremental, what has changed."""
    incremental: bool = False
    after: tuple[int, int] = (0, 0)
    """The last revision and journal entry that were searched for secrets before."""
    checkpoint: Path | None = None


@contextmanager
def making(store: Store, query: Query, *, incremental: bool, dry_run: bool) -> Iterator[Pass]:
    """Plans a pass, and records it as finished.

    If the block is left without an error, the next pass goes on from this one.
    """
    checkpoint, selective = store.private / "nearest", query != Query()
    with files.locked(store.private / "nearest.lock", wait=False) as alone:
        with store.read() as tx:
            this, mark = _plan(tx, query, incremental=incremental and not selective)
            begun = tx.local(_BEGUN, _Mark)
        if dry_run or selective or not alone:  # beside another pass, it neither waits nor counts
            yield this
            return
        if not this.incremental and mark.conditions.by_meaning:
            this = this._replace(checkpoint=checkpoint)
            if begun and begun.conditions == mark.conditions:
                # What has changed since is not in all that was kept, so the next pass looks at it again.
                mark = replace(begun, full_at=mark.full_at, size=mark.size)
            else:
                checkpoint.unlink(missing_ok=True)
                config.save_local(store, _BEGUN, mark)
        yield this
        with store.write() as tx:
            tx.set_local(_FINISHED, mark)
            if not this.incremental:
                tx.set_local(_BEGUN, None)
                checkpoint.unlink(missing_ok=True)


def _plan(tx: Transaction, query: Query, *, incremental: bool) -> tuple[Pass, _Mark]:
    by_meaning = meaning.state(tx).enabled
    conditions = _Conditions(
        tx.local(carry_over.GENERATION, str),
        by_meaning,
        tx.settings.review,
        proposal_erasure.losses(tx),
        RULES,
    )
    position = tx.last_seq(), journal.last_key(tx), proposals.last_decision(tx)
    last = tx.local(_FINISHED, _Mark)
    if incremental and last and last.conditions == conditions:
        changed = queries.changed_since(tx, last.seq)
        # A question that was answered or withdrawn may have kept its memories out of another.
        changed = outlines.free(tx, {*changed, *proposals.freed_records(tx, changed, last.decision)})
        if len(changed) <= max(
            _FEW_CHANGES, last.size / (_DEARER_BY_MEANING if by_meaning else _DEARER_BY_WORDS)
        ):
            this = Pass(changed, incremental=True, after=(last.seq, last.entry))
            return this, _Mark(*position, conditions, last.full_at, last.size)
    keys = array("q", sorted(queries.find(tx, query).keys))
    return Pass(keys), _Mark(*position, conditions, tx.now, len(keys))


def full_is_due(store: Store) -> bool:
    """Whether the next scheduled pass should look at everything.

    A pass over the changes looks only at their nearest, so now and then everything is looked at again.
    """
    with store.read() as tx:
        last = tx.local(_FINISHED, _Mark)
        begun = tx.local(_BEGUN, _Mark)
    if last is None or begun:
        return True
    return not timedelta() <= tx.now - last.full_at < _NEARLY_A_DAY * max(1, last.size / _RECHECKED_IN_A_DAY)
