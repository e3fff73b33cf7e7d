"""Approval belongs to a person. This is how far anyone else may decide proposals."""

from collections.abc import Sequence

from memgui.access import agent_reads
from memgui.errors import ConflictError, UnconfirmedError
from memgui.masking.masker import Masker
from memgui.model import Outcome, short_id
from memgui.proposals.review import auto_approval, deciding
from memgui.store import config
from memgui.store.database import Store


def require_permission(store: Store) -> None:
    if not (store.actor.is_person or config.read(store).review.agents_may_approve):
        raise UnconfirmedError("Only the user decides proposals, unless they turn on agents_may_approve.")


def approve(store: Store, ids: Sequence[str], keep: str | None = None, text: str | None = None) -> Outcome:
    if store.actor.is_person:
        return deciding.approve(store, ids, keep, text)
    require_permission(store)
    if keep is not None or text is not None:
        raise UnconfirmedError("Only the user chooses what a proposal keeps, or rewords it.")
    with store.read() as tx:
        cases = [agent_reads.case(tx, given) for given in ids]
        for case in cases:
            name = short_id(case.proposal.id)
            if case.proposal.state != "pending":
                raise ConflictError(f"Proposal {name} is {case.proposal.state}.")
            if any(record.linked for record in case.records) or not auto_approval.may_approve(tx, case):
                raise UnconfirmedError(
                    f"Proposal {name} waits for the user: it comes from an agent, needs a choice, "
                    "touches a forever or linked memory, or removes knowledge."
                )
    hide = Masker(store).quoting([record for case in cases for record in case.records])
    outcome = deciding.approve(store, [case.proposal.id for case in cases])
    return Outcome(hide(outcome.message), outcome.step)


def reject(store: Store, ids: Sequence[str]) -> Outcome:
    if not store.actor.is_person:
        require_permission(store)
        with store.read() as tx:
            ids = [agent_reads.case(tx, given).proposal.id for given in ids]
    return deciding.reject(store, ids)
