"""Steps: the transactions that edits are applied in, and the unit of undo."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any, Literal, TypeVar

from msgspec import Struct
from sqlalchemy import select

from memgui.errors import DamagedStoreError, StoreError
from memgui.model import Edit, Purpose, Step
from memgui.store.database import Store
from memgui.store.records import attachments, rollback, write
from memgui.store.records.rows import Version
from memgui.store.schema import steps
from memgui.store.transaction import Transaction
from memgui.util import files
from memgui.util.progress import SILENT, Progress
from memgui.util.times import from_micros

T = TypeVar("T")

FIRST_BATCH = 2000
_BATCH_SECONDS = 0.25
# A waiting writer polls every 100 ms, so the lock must be free for longer than that.
_PAUSE_SECONDS = 0.11
# Taking a step back writes too, so it has to stop before the disk is quite full.
_ROOM_TO_ROLL_BACK = 32 << 20


class Intent(Struct, frozen=True):
    """What a step is for. The label never quotes a memory, since it outlives forgetting."""

    label: str
    reason: str | None = None
    kind: Literal["do", "undo", "redo", "final"] = "do"
    root: int | None = None
    purpose: Purpose | None = None


class OpenStep:
    """A step that is being written. `tx` is its current transaction."""

    def __init__(self, store: Store, tx: Transaction, intent: Intent) -> None:
        self.tx = tx
        self.size = 0
        self.done: Step | None = None
        """The finished step; None if it changed nothing."""
        self.actor = actor = store.actor
        self._intent = intent
        values = {"actor": actor.name, "tool": actor.tool, "request_id": actor.request_id}
        values |= {
            "kind": intent.kind,
            "label": intent.label,
            "reason": intent.reason,
            "purpose": intent.purpose,
        }
        counters = {"at": tx.now_micros, "size": 0, "first_seq": tx.last_seq() + 1, "root": intent.root}
        self.id: int = tx.execute(steps.insert(), values | counters).lastrowid

    def apply(
        self, edits: Sequence[Edit], *, may_release: bool = False, loaded: Iterable[Version] = ()
    ) -> None:
        self.size += len(write.apply(self.tx, self.id, edits, may_release=may_release, loaded=loaded))

    def relabel(self, label: str) -> None:
        self.tx.execute(steps.update().where(steps.c.id == self.id).values(label=label))

    def close(self) -> None:
        tx, this = self.tx, steps.c.id == self.id
        if self.size or self._intent.kind in ("undo", "redo"):
            closing = steps.update().where(this).values(size=self.size, last_seq=tx.last_seq())
            self.done = to_step(tx.execute(closing.returning(steps)).one())
        else:
            tx.execute(steps.delete().where(this))


def to_step(row: Any) -> Step:
    return Step(
        id=row.id,
        label=row.label,
        actor=row.actor,
        tool=row.tool,
        at=from_micros(row.at),
        size=row.size,
        undone=row.reverted_by is not None,
        purpose=row.purpose,
    )


@contextmanager
def change(store: Store, intent: Intent) -> Iterator[OpenStep]:
    """A step of one transaction."""
    with store.write() as tx:
        step = OpenStep(store, tx, intent)
        yield step
        step.close()


def change_in_batches(
    store: Store,
    intent: Intent,
    items: Iterable[T],
    write_batch: Callable[[OpenStep, list[T]], None],
    progress: Progress = SILENT,
    *,
    total: int | None = None,
    finish: Callable[[OpenStep], None] = lambda step: None,
) -> Step | None:
    """A step of any size, in transactions short enough for other processes to write between them.

    `items` is consumed while the lock is free. If the step fails or is cancelled it is rolled back;
    after a crash, the next start does that.
    """
    remaining = iter(items)
    first = list(islice(remaining, FIRST_BATCH))
    if len(first) < FIRST_BATCH:
        with change(store, intent) as step:
            write_batch(step, first)
            finish(step)
        return step.done
    with no_open_steps(store, progress):
        try:
            with store.write() as tx:
                step = OpenStep(store, tx, intent)
            done = 0
            for batch in paced(chain(first, remaining)):
                if total:
                    progress.report(intent.label, done / total)
                store.require_room(_ROOM_TO_ROLL_BACK)
                with store.write() as step.tx:
                    write_batch(step, batch)
                done += len(batch)
            with store.write() as step.tx:
                finish(step)
                step.close()
        except BaseException:
            _roll_back_open_steps(store)
            raise
    return step.done


def paced(items: Iterable[T], first: int = FIRST_BATCH) -> Iterator[list[T]]:
    """Batches sized so that writing each takes about a quarter of a second, with a pause between."""
    remaining = iter(items)
    batch = list(islice(remaining, first))
    while batch:
        started = time.monotonic()
        yield batch
        written = time.monotonic()
        size = len(batch) * min(4, _BATCH_SECONDS / max(written - started, 0.001))
        if batch := list(islice(remaining, max(1, int(size)))):
            time.sleep(max(0, written + _PAUSE_SECONDS - time.monotonic()))


@contextmanager
def no_open_steps(store: Store, progress: Progress = SILENT, *, wait: bool = True) -> Iterator[None]:
    """Wait until no step is half done, and let no other long step begin.

    A long step holds this lock, so an open step that is found under it was left by a crash.
    """
    with files.locked(store.private / "steps.lock", progress, wait=wait) as taken:
        if taken:
            _roll_back_open_steps(store)
        yield


def recover(store: Store) -> None:
    """Roll back what a crashed process left half done."""
    if _open_steps(store):
        with no_open_steps(store, wait=False):
            pass


def _open_steps(store: Store) -> list[Step]:
    with store.read() as tx:
        return list(map(to_step, tx.execute(select(steps).where(steps.c.last_seq.is_(None)))))


def _roll_back_open_steps(store: Store) -> None:
    for step in _open_steps(store):
        try:
            _roll_back(store, step.id)
        except DamagedStoreError:
            raise
        except StoreError as error:
            raise StoreError(
                f"{error} Part of “{step.label}” is still in the store, until a later start or tick can "
                "take it back."
            ) from None


def _roll_back(store: Store, step_id: int) -> None:
    with store.read() as tx:
        seqs = rollback.newest_first(tx, step_id)
    for batch in paced(seqs):
        with store.write() as tx:
            rollback.remove_events(tx, batch)
    with store.write() as tx:
        rollback.remove_step(tx, step_id)
        attachments.delete_unused(tx)
