"""From findings to proposals in the queue. This holds the write lock only to file them."""

from collections import Counter
from collections.abc import Iterable, Iterator

from msgspec import Struct

from memgui.domain import phrases
from memgui.model import AUTO_APPROVAL, Proposal, Step
from memgui.proposals.case import Case
from memgui.proposals.review import auto_approval, cases, deciding
from memgui.store.database import Store
from memgui.store.records.steps import paced
from memgui.store.review import findings, proposals
from memgui.store.review.findings import Finding
from memgui.util.progress import Progress

_MEMBERS_IN_A_BUNDLE = 200


class RunResult(Struct, frozen=True, kw_only=True):
    proposals: list[Proposal]
    """All that this run found, whether new or waiting already."""
    counts: dict[str, int]
    created: int
    checked: int
    """How many memories or journal entries it looked at."""
    approved: int = 0
    step: Step | None = None
    sessions_pruned: int = 0

    @property
    def message(self) -> str:
        pruned = f" Pruned {phrases.count(self.sessions_pruned, 'session')}." if self.sessions_pruned else ""
        if not self.proposals:
            return f"Checked {self.checked:,}; nothing to clean up.{pruned}"
        approved = f", {self.approved:,} approved" if self.approved else ""
        return (
            f"Checked {self.checked:,}: {phrases.count(len(self.proposals), 'proposal')}, "
            f"{self.created:,} new{approved}.{pruned}"
        )


def file(
    store: Store,
    seen: Iterable[Finding],
    checked: int,
    *,
    dry_run: bool,
    approve: bool,
    progress: Progress,
) -> RunResult:
    """Stores the findings that still hold as proposals, and approves what may be.

    Finders may go on looking as `seen` is consumed: that happens while the lock is free.
    """
    found: list[Proposal] = []
    to_approve: list[str] = []
    created = 0
    for bundles in paced(_bundled(seen), first=4):
        with store.read() if dry_run else store.write() as tx:
            unsettled = findings.unsettled(tx, [finding for bundle in bundles for finding in bundle])
            new = [question for question in unsettled if question.waiting is None]
            filed = iter(
                [findings.as_stored(question.finding) for question in new]
                if dry_run
                else findings.file(tx, new)
            )
            waiting = proposals.by_id(tx, (question.waiting for question in unsettled if question.waiting))
        created += len(new)
        earlier = {row.proposal.id: row for row in waiting}
        drafted = []
        for finding, _, waiting_as in unsettled:
            stored = earlier[waiting_as] if waiting_as else next(filed)
            entries = {entry.id: entry for entry in finding.entries}
            drafted.append(Case.of(stored, finding.records, entries))
        with store.read() as tx:
            for case in cases.informed(tx, drafted):
                found.append(cases.presented(case))
                wanted = not dry_run and (approve or case.proposal.kind in tx.settings.review.auto_approve)
                if wanted and auto_approval.may_approve(tx, case):
                    to_approve.append(case.proposal.id)
    step, approved = None, 0
    if to_approve:
        approver = store if approve else store.acting_as(AUTO_APPROVAL)
        step, approved = deciding.approve_many(approver, to_approve, progress, reviewed=False)
    counts = dict(Counter(proposal.kind for proposal in found))
    return RunResult(
        proposals=found, counts=counts, created=created, checked=checked, approved=approved, step=step
    )


def _bundled(seen: Iterable[Finding]) -> Iterator[list[Finding]]:
    """Equal shares of work: one finding is about two memories, and the next about hundreds."""
    bundle, size = [], 0
    for finding in seen:
        bundle.append(finding)
        size += len(finding.records) + len(finding.entries)
        if size >= _MEMBERS_IN_A_BUNDLE:
            yield bundle
            bundle, size = [], 0
    if bundle:
        yield bundle
