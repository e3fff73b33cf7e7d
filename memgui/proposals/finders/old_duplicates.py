"""Waiting duplicates that an earlier release filed, and that today's rules would not."""

from itertools import combinations

from memgui.proposals.case import Case, PairDetails
from memgui.proposals.judge import RULES, context, sameness
from memgui.proposals.review import cases
from memgui.store.database import Store
from memgui.store.review import proposals
from memgui.util.progress import Progress


def is_doubted(case: Case) -> bool:
    """Whether the memories of a duplicate are not known to be copies of the one that it keeps."""
    if case.details_as(PairDetails).rules == RULES:
        return False
    kept, texts = case.part(case.kept), {case.part(record) for record in case.others}
    if not all(sameness.same(kept, text) for text in texts):
        return True
    placed = {(record.topic, record.field, record.title): record for record in case.records}.values()
    acceptable = ("same", "unclear") if case.proposal.needs_choice else ("same",)
    return any(
        context.relation_as_copies(first, second, (kept, kept)) not in acceptable
        for first, second in combinations(placed, 2)
    )


def withdraw(store: Store, progress: Progress) -> None:
    """Takes the doubted ones out of the queue, so that a consolidation can file them anew."""
    with store.read() as tx:
        waiting = proposals.by_key(tx, proposals.pending_keys(tx, "duplicate"))
    keys = [key for key, (_, details) in waiting.items() if details.get("rules") != RULES]
    doubted = []
    for done, case in enumerate(cases.each(store, keys)):
        progress.report("Checking the duplicates that are waiting", done / len(keys))
        if is_doubted(case):
            doubted.append(case.proposal.id)
    if doubted:
        with store.write() as tx:
            proposals.withdraw_by_id(tx, doubted)
