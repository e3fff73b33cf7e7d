"""Approving, rejecting and reopening proposals, in the same way for every kind."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from memgui.domain import phrases
from memgui.errors import ConflictError, InvalidInputError
from memgui.memories import editing
from memgui.model import Edit, Outcome, Proposal, Step, short_id
from memgui.proposals.case import Case
from memgui.proposals.declaration import Successor, kind_named
from memgui.proposals.review import cases, kept_copy
from memgui.store import schema
from memgui.store.database import Store
from memgui.store.query import queries
from memgui.store.records import expiry, undo, usage
from memgui.store.records.steps import Intent, OpenStep, change, change_in_batches
from memgui.store.review import proposals
from memgui.util.progress import SILENT, Progress


def approve(
    store: Store,
    ids: Sequence[str],
    keep: str | None = None,
    text: str | None = None,
    progress: Progress = SILENT,
) -> Outcome:
    """Apply proposals as one step. For a single one, `keep` and `text` override its suggestion.

    Of several, those that need a person's pick or confirmation are left waiting.
    """
    ids = _resolved(store, ids)
    expiry.archive_due(store)
    if len(ids) == 1:
        return _approve_one(store, ids[0], keep, text, progress)
    if keep or text:
        raise InvalidInputError("Choosing what to keep works on one proposal at a time.")
    step, approved = approve_many(store, ids, progress)
    message = f"Approved {phrases.count(approved, 'proposal')}."
    if left := len(ids) - approved:
        message += f" {left:,} left alone: each needs your choice, or is no longer waiting."
    return Outcome(message, step)


def approve_many(
    store: Store, ids: Sequence[str], progress: Progress = SILENT, *, reviewed: bool = True
) -> tuple[Step | None, int]:
    approved: list[int] = []
    label = f"Approve {phrases.count(len(ids), 'proposal')}"
    intent = Intent(label) if reviewed else Intent(f"{label} without review", purpose="unreviewed")
    step = change_in_batches(
        store,
        intent,
        ids,
        lambda step, batch: approved.append(approve_within(step, batch)),
        progress,
        total=len(ids),
    )
    return step, sum(approved)


def approve_within(step: OpenStep, ids: Iterable[str]) -> int:
    """Approve, as part of a larger step, those that are waiting and need no pick. Returns how many."""
    waiting = [
        stored
        for stored in proposals.by_id(step.tx, ids)
        if stored.proposal.state == "pending" and not stored.proposal.needs_choice
    ]
    taken, touched = [], set[str]()
    for case in cases.of(step.tx, waiting):
        overtaken = not touched.isdisjoint(case.proposal.record_ids)  # an earlier one has just withdrawn it
        if not (overtaken or case.proposal.needs_choice or case.kind.is_doubted(case)):
            touched.update(case.proposal.record_ids)
            taken.append(case)
    _apply(step, taken)
    return len(taken)


def _apply(step: OpenStep, taken: list[Case]) -> None:
    edits: list[Edit] = [edit for case in taken for edit in case.kind.edits(case, step.tx.now)]
    step.apply(edits)
    proposals.decide(step.tx, (case.proposal.id for case in taken), "approved", step.id)
    # Past decisions show the copy that was kept, which may not be the one that the finder chose.
    copies = (case for case in taken if case.sights and case.kind.successor is Successor.ANY_COPY)
    proposals.set_kept(step.tx, {case.proposal.id: case.kept.id for case in copies})
    step.size = step.size or len(taken)


def _approve_one(
    store: Store, proposal_id: str, keep: str | None, text: str | None, progress: Progress
) -> Outcome:
    with store.read() as tx:
        (stored,) = proposals.by_id(tx, [proposal_id])
    if erase := kind_named(stored.proposal.kind).erase:
        return erase(store, proposal_id, progress)
    with change(store, Intent("Approve 1 proposal")) as step:
        (case,) = cases.of(step.tx, [cases.still_pending(*proposals.by_id(step.tx, [proposal_id]))])
        if keep is None and case.kind.is_doubted(case):
            raise InvalidInputError(
                f"The memories of proposal {short_id(proposal_id)} may not say the same: say which to keep."
            )
        case = replace(case, keep=_kept(case.proposal, keep), text=text)
        _apply(step, [case])
        if case.kind.asks_if_true and case.keep:
            usage.reinforce(step.tx, [case.keep], store.actor.name)
    return Outcome(" ".join(filter(None, (case.kind.outcome(case), kept_copy.loss(case)))), step.done)


def reject(store: Store, ids: Sequence[str]) -> Outcome:
    """Reject proposals. Each stays away for as long as the texts of its memories do not change."""
    ids = _resolved(store, ids)

    def write_batch(step: OpenStep, batch: list[str]) -> None:
        found = proposals.by_id(step.tx, batch)
        waiting = (
            [cases.still_pending(*found)]
            if len(ids) == 1
            else [stored for stored in found if stored.proposal.state == "pending"]
        )
        proposals.decide(step.tx, (stored.proposal.id for stored in waiting), "rejected", step.id)
        step.size += len(waiting)

    step = change_in_batches(store, Intent(f"Reject {phrases.count(len(ids), 'proposal')}"), ids, write_batch)
    return Outcome(f"Rejected {phrases.count(step.size if step else 0, 'proposal')}.", step)


def reopen(store: Store, given: str, progress: Progress = SILENT) -> Outcome:
    """Put a decided proposal back in the queue. For an approval, that undoes what it did, and no more."""
    (proposal_id,) = _resolved(store, [given])
    with store.write() as tx:
        ((proposal, _),), step = proposals.by_id(tx, [proposal_id]), proposals.deciding_step(tx, proposal_id)
        if proposal.state == "rejected":
            proposals.reopen_one(tx, proposal_id)
            ((proposal, _),) = proposals.by_id(tx, [proposal_id])
            return Outcome(
                "It is back in the queue."
                if proposal.state == "pending"
                else "Its memories have changed, so it no longer applies."
            )
        if proposal.state != "approved" or step is None:
            raise ConflictError(f"Proposal {short_id(proposal_id)} has not been decided.")
        alone, step = proposals.count_decided_by(tx, step) == 1, undo.standing_for(tx, step)
    if alone:
        return editing.undo(store, step, progress)
    with change(store, Intent("Reopen 1 proposal")) as reopening:
        undo.revert_part(reopening, step, {*proposal.record_ids, *proposal.entry_ids})
        proposals.reopen_one(reopening.tx, proposal_id)
    return Outcome("It is back in the queue. Those approved with it stay approved.", reopening.done)


def _resolved(store: Store, ids: Iterable[str]) -> list[str]:
    with store.read() as tx:
        return queries.resolve_all(tx, ids, schema.proposals, noun="proposal")


def _kept(proposal: Proposal, keep: str | None) -> str | None:
    if keep is None:
        return proposal.keep
    matching = [record_id for record_id in proposal.record_ids if record_id.endswith(keep.strip().lower())]
    if len(matching) != 1:
        raise InvalidInputError(f"“{keep}” is not the id of one of this proposal's memories.")
    return matching[0]
