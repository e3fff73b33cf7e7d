"""Reviewing proposals: seeing exactly what one would change, then approving or rejecting it."""

from collections.abc import Iterable, Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from memgui import phrases
from memgui.diff import changed_fields
from memgui.errors import ConflictError, InvalidInputError
from memgui.model import Edit, Outcome, Proposal, Record, Update, short_id
from memgui.progress import SILENT, Progress
from memgui.proposals import effects
from memgui.store import expiry, proposals, queries, schema
from memgui.store.database import Store
from memgui.store.steps import Intent, OpenStep, change_in_batches
from memgui.store.transaction import Transaction


class Queue(Struct, frozen=True):
    keys: list[int]
    certain: list[str]
    """The ids of the exact duplicates, which may be approved all at once."""


class Review(Struct, frozen=True):
    """A proposal with its records, and what approving would do to the one that stays."""

    proposal: Proposal
    records: list[Record]
    keep: str | None
    gains: dict[str, tuple[Any, Any]]


def pending(store: Store) -> list[Proposal]:
    with store.read() as tx:
        return proposals.pending(tx)


def queue(store: Store) -> Queue:
    with store.read() as tx:
        return Queue(proposals.pending_keys(tx), proposals.certain_ids(tx))


def load(store: Store, keys: Iterable[int]) -> dict[int, Proposal]:
    with store.read() as tx:
        return proposals.by_key(tx, keys)


def review(store: Store, key: int, keep: str | None = None) -> Review | None:
    with store.read() as tx:
        for proposal in proposals.by_key(tx, [key]).values():
            records = _records(proposal, queries.by_id(tx, proposal.record_ids))
            keep = keep or proposal.keep
            gains = {}
            for edit in effects.edits(proposal, records, keep, None):
                if isinstance(edit, Update) and edit.record_id == keep:
                    kept = next(record for record in records if record.id == keep)
                    gains = changed_fields(kept, replace(kept, **edit.changes))
                    if (recalls := edit.changes.get("recall_count", 0)) > kept.recall_count:
                        gains["recall_count"] = kept.recall_count, recalls
            return Review(proposal, records, keep, gains)
    return None


def _records(proposal: Proposal, loaded: dict[str, Record]) -> list[Record]:
    return [loaded[record_id] for record_id in proposal.record_ids]


def approve(
    store: Store,
    ids: Sequence[str],
    keep: str | None = None,
    text: str | None = None,
    progress: Progress = SILENT,
) -> Outcome:
    """Apply proposals as one step. For a single one, `keep` and `text` override its suggestion."""
    if len(ids) > 1 and (keep or text):
        raise InvalidInputError("Choosing what to keep works on one proposal at a time.")
    expiry.archive_due(store)
    approved: list[Proposal] = []

    def write_batch(step: OpenStep, batch: list[str]) -> None:
        waiting = _pending(step.tx, batch, alone=len(ids) == 1)
        loaded = queries.by_id(step.tx, (one for proposal in waiting for one in proposal.record_ids))
        edits: list[Edit] = []
        taken, touched = [], set[str]()
        for proposal in waiting:
            if touched.isdisjoint(proposal.record_ids):  # else an earlier one has just withdrawn it
                touched.update(proposal.record_ids)
                edits += effects.edits(proposal, _records(proposal, loaded), _kept(proposal, keep), text)
                taken.append(proposal)
        step.apply(edits)
        proposals.decide(step.tx, (proposal.id for proposal in taken), "approved", step.id)
        approved.extend(taken)

    intent = Intent(f"Approve {phrases.count(len(ids), 'proposal')}")
    step = change_in_batches(store, intent, _resolved(store, ids), write_batch, progress, total=len(ids))
    if len(ids) == 1:
        kept_text = phrases.one_line(text or approved[0].text, 60)
        return Outcome(f"Merged {phrases.count(len(approved[0].record_ids))} into “{kept_text}”.", step)
    return Outcome(_summary("Approved", len(approved), len(ids)), step)


def approve_within(step: OpenStep, ids: Sequence[str]) -> int:
    """Approve inside a step that the caller holds, leaving out what needs a person's pick."""
    approved = 0
    for one in ids:  # each may withdraw a later one
        for proposal in _pending(step.tx, [one], alone=False):
            if not proposal.needs_choice:
                records = _records(proposal, queries.by_id(step.tx, proposal.record_ids))
                step.apply(effects.edits(proposal, records, proposal.keep, None))
                proposals.decide(step.tx, [proposal.id], "approved", step.id)
                approved += 1
    return approved


def reject(store: Store, ids: Sequence[str]) -> Outcome:
    """Leave the memories as they are. The proposal stays away for as long as their texts do not change."""

    def write_batch(step: OpenStep, batch: list[str]) -> None:
        waiting = _pending(step.tx, batch, alone=len(ids) == 1)
        proposals.decide(step.tx, (proposal.id for proposal in waiting), "rejected", step.id)
        step.size += len(waiting)

    intent = Intent(f"Reject {phrases.count(len(ids), 'proposal')}")
    step = change_in_batches(store, intent, _resolved(store, ids), write_batch)
    return Outcome(_summary("Rejected", step.size if step else 0, len(ids)), step)


def _resolved(store: Store, ids: Iterable[str]) -> list[str]:
    with store.read() as tx:
        return queries.resolve_all(tx, ids, schema.proposals, noun="proposal")


def _pending(tx: Transaction, ids: list[str], *, alone: bool) -> list[Proposal]:
    found = proposals.by_id(tx, ids)
    if alone and found[0].state != "pending":
        why = (
            "withdrawn, because its memories have changed"
            if found[0].state == "withdrawn"
            else f"already {found[0].state}"
        )
        raise ConflictError(f"Proposal {short_id(found[0].id)} was {why}.")
    return [proposal for proposal in found if proposal.state == "pending"]


def _kept(proposal: Proposal, keep: str | None) -> str | None:
    if keep is None:
        return proposal.keep
    matching = [one for one in proposal.record_ids if one.endswith(keep.strip().lower())]
    if len(matching) != 1:
        raise InvalidInputError(f"“{keep}” is not the id of one of this proposal's memories.")
    return matching[0]


def _summary(verb: str, decided: int, asked: int) -> str:
    rest = f" {asked - decided:,} had been decided or withdrawn already." if decided < asked else ""
    return f"{verb} {phrases.count(decided, 'proposal')}.{rest}"


def may_approve_unattended(proposal: Proposal, records: list[Record]) -> bool:
    """With no one looking, only what cannot lose a word, and never a memory that is kept forever."""
    removed = [record for record in records if record.id != proposal.keep]
    loses_words = any(
        one.layer == "semantic" and one.text.strip() != proposal.text.strip() for one in removed
    )
    return not (proposal.needs_choice or loses_words or any(record.permanent for record in records))
