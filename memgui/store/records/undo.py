"""Undo and redo. Both append the opposite of a step's events, field by field."""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any, Literal

from msgspec.structs import replace
from sqlalchemy import func, select

from memgui.domain.diff import changed_fields
from memgui.errors import ConflictError, NotFoundError
from memgui.model import UNDONE, Event, Record, Step, Update, short_id
from memgui.store.database import Store
from memgui.store.query import packed
from memgui.store.records import history, journal, write
from memgui.store.records.rows import Version
from memgui.store.records.steps import Intent, OpenStep, change_in_batches, to_step
from memgui.store.review import proposals
from memgui.store.schema import events, records, steps
from memgui.store.sources import link_steps, linked
from memgui.store.transaction import Transaction, among
from memgui.util import files
from memgui.util.progress import SILENT, Progress

_STANDING = steps.c.reverted_by.is_(None) & steps.c.last_seq.is_not(None)


def next_undo(tx: Transaction, actor: str) -> Step | None:
    """The step that undo would take back, under the label of its first doing.

    A hold blocks undo while it stands. Once released, undo passes over both, or it never could.
    """
    first = select(events.c.action).where(events.c.seq == steps.c.first_seq, events.c.step == steps.c.id)
    released = first.join(records, records.c.key == events.c.record).where(
        events.c.action.in_(["hold", "release"]), (events.c.action == "release") | (records.c.legal_hold == 0)
    )
    return _latest(tx, steps.c.actor == actor, steps.c.kind.in_(["do", "redo"]), ~released.exists())


def next_redo(tx: Transaction, actor: str) -> Step | None:
    own = steps.c.actor == actor
    last_action = select(steps.c.id).where(own, steps.c.kind == "do").order_by(steps.c.id.desc()).limit(1)
    after_it = steps.c.id > func.coalesce(last_action.scalar_subquery(), 0)
    return _latest(tx, own, steps.c.kind == "undo", after_it)


def standing_for(tx: Transaction, root: int) -> int:
    """The step to undo in order to take `root` back: itself, or its latest redo."""
    redone = select(func.max(steps.c.id)).where(
        steps.c.id > root, steps.c.root == root, steps.c.kind == "redo"
    )
    return int(tx.scalar(redone) or root)


def _latest(tx: Transaction, *conditions: Any) -> Step | None:
    row = tx.execute(select(steps).where(_STANDING, *conditions).order_by(steps.c.id.desc()).limit(1)).first()
    return replace(to_step(row), label=first_label(tx, row.id)) if row else None


def first_label(tx: Transaction, step_id: int) -> str:
    """The label of the action that a step is, undoes or redoes."""
    root = select(func.coalesce(steps.c.root, steps.c.id)).where(steps.c.id == step_id)
    return str(tx.scalar(select(steps.c.label).where(steps.c.id == tx.scalar(root))))


def revert(store: Store, step_id: int, progress: Progress = SILENT) -> Step:
    """Undo a step, or redo what an undo step took back. All of it happens, or none."""
    with store.read() as tx:
        target = _revertible(tx, step_id)
        root = tx.execute(select(steps).where(steps.c.id == (target.root or target.id))).one()
        # What a linked source brought is in steps of its agent's.
        has_links = link_steps.has_links(tx, root.id)
        read_in = among(steps.c.id, link_steps.syncs(tx, root.id))
        syncs = tx.execute(select(steps).where(read_in).order_by(steps.c.id.desc())).all()
        seqs = _latest_first(tx, target)
        if syncs and target.kind != "undo":
            since = (sync for sync in syncs if sync.id > target.id or target.id == root.id)
            seqs = [*(seq for sync in since for seq in _latest_first(tx, sync)), *seqs]
    redoing = target.kind == "undo"

    def write_batch(step: OpenStep, batch: list[int]) -> None:
        found, present = history.with_records(step.tx, batch)
        found = [replace(event, step_label=root.label) for event in found] if syncs else found
        _take_back(step, [event for event in found if event.record_id], present)

    def finish(step: OpenStep) -> None:
        _revertible(step.tx, step_id)  # another process may have been quicker
        step.tx.execute(steps.update().where(steps.c.id == step_id).values(reverted_by=step.id))
        step.size += sum(journal.set_withdrawn(step.tx, own.id, not redoing) for own in (root, *syncs))
        step.size += (proposals.decide_again if redoing else proposals.reopen)(step.tx, root.id)
        step.size += link_steps.set_undone(step.tx, root.id, not redoing)

    label = f"{'Redo' if redoing else 'Undo'}: {root.label}"
    kind: Literal["redo", "undo"] = "redo" if redoing else "undo"
    intent = Intent(label, kind=kind, root=root.id, purpose=kind)
    with files.locked(store.private / linked.LOCK, progress) if has_links else nullcontext():
        done = change_in_batches(store, intent, seqs, write_batch, progress, total=len(seqs), finish=finish)
    assert done is not None
    return done


def revert_part(step: OpenStep, step_id: int, ids: set[str]) -> None:
    """Undo what a step did to these records, and what it derived from these records or entries."""

    def belongs(event: Event) -> bool:
        made = event.after and (event.before is None or event.before.archived_reason == UNDONE)
        links = event.after.links if event.after and made else ()
        return event.record_id in ids or any(link.target in ids for link in links)

    seqs = _latest_first(step.tx, _revertible(step.tx, step_id))
    found, present = history.with_records(step.tx, seqs)
    _take_back(step, list(filter(belongs, found)), present)


def _latest_first(tx: Transaction, step: Any) -> Sequence[int]:
    in_step = events.c.seq.between(step.first_seq, step.last_seq) & (events.c.step == step.id)
    return packed.integers(tx, select(events.c.seq).where(in_step).order_by(events.c.seq.desc()))


def _take_back(step: OpenStep, found: list[Event], present: list[Version]) -> None:
    current = {version.record.id: version.record for version in present}
    edits = []
    for event in found:
        record = current[event.record_id or ""]
        edits.append(Update(record.id, changes := _opposite(event, record)))
        current[record.id] = replace(record, **changes)
    step.apply(edits, loaded=present)


def _revertible(tx: Transaction, step_id: int) -> Any:
    row = tx.execute(select(steps).where(steps.c.id == step_id)).first()
    if row is None or row.last_seq is None:
        raise NotFoundError(f"There is no step {step_id}.")
    if row.kind == "final":
        raise ConflictError(f"“{row.label}” cannot be undone.")
    if row.reverted_by is not None:
        raise ConflictError(f"“{row.label}” has already been undone.")
    return row


def _opposite(event: Event, current: Record) -> dict[str, Any]:
    before, after = event.before, event.after
    assert after is not None
    write.refuse_if_held(current)
    later = changed_fields(after, current)
    if before is None:
        if current.archived_reason:  # out of use already, which is all that undo would do
            return {}
        if later:
            raise _overtaken(event, current)
        return {"archived_reason": UNDONE}

    changes = {name: old for name, (old, _) in changed_fields(before, after).items()}
    if any(later[name][1] != changes[name] for name in later.keys() & changes.keys()):
        raise _overtaken(event, current)
    if changes.get("archived_reason") == UNDONE and later:
        raise _overtaken(event, current)
    dated = before if current.updated_at == after.updated_at else current
    changes |= {"updated_at": dated.updated_at, "date_estimated": dated.date_estimated}
    if event.source or (before.source and not after.source):
        changes["source"] = before.source
    # Recalls since the step are kept; only what the step itself added is taken off.
    for name in ("recall_count", "recall_days"):
        changes[name] = getattr(before, name) + max(0, getattr(current, name) - getattr(after, name))
    if current.last_recalled_at == after.last_recalled_at:
        changes["last_recalled_at"] = before.last_recalled_at
    return changes


def _overtaken(event: Event, record: Record) -> ConflictError:
    return ConflictError(
        f"“{event.step_label}” cannot be undone: memory {short_id(record.id)} has been changed since. "
        "Earlier steps can still be undone from the history."
    )
