"""From findings to proposals in the queue. This holds the write lock only to file them."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

from memgui import phrases
from memgui.diff import changed_fields
from memgui.model import Proposal, Step, Update
from memgui.progress import Progress
from memgui.proposals import cases, deciding, effects
from memgui.proposals.effects import Case
from memgui.store import history, proposals
from memgui.store.database import Store
from memgui.store.proposals import Finding
from memgui.store.steps import paced

_FIRST_BATCH = 200


class Found(Struct, frozen=True, kw_only=True):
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
        pruned = f" Pruned {phrases.count(self.sessions_pruned, 'session')}." * bool(self.sessions_pruned)
        if not self.proposals:
            return f"Checked {self.checked:,}; nothing to clean up.{pruned}"
        approved = f", {self.approved:,} approved" if self.approved else ""
        return (
            f"Checked {self.checked:,}: {phrases.count(len(self.proposals), 'proposal')}, "
            f"{self.created:,} new{approved}.{pruned}"
        )


def needs_no_person(store: Store, case: Case, now: datetime) -> bool:
    """An agent must not change the user's memory by storing a copy whose fields a merge would carry over."""
    if not deciding.may_approve_unattended(case, now):
        return False
    if all(record.origin not in ("agent", "inferred") for record in case.records):
        return True
    with store.read() as tx:
        own = {record.id: record for record in case.records if history.is_the_users(tx, record)}
    return not any(
        changed_fields(own[edit.record_id], replace(own[edit.record_id], **edit.changes))
        for edit in effects.edits(case, now)
        if isinstance(edit, Update) and edit.record_id in own
    )


def file(
    store: Store,
    findings: Iterable[Finding],
    checked: int,
    *,
    dry_run: bool,
    approve: bool,
    progress: Progress,
) -> Found:
    found: list[Proposal] = []
    unattended: list[str] = []
    created = 0
    for batch in paced(findings, _FIRST_BATCH):
        with store.read() if dry_run else store.write() as tx:
            unsettled = proposals.unsettled(tx, batch)
            new = [finding for finding, waiting in unsettled if waiting is None]
            filed = iter(map(proposals.as_stored, new) if dry_run else proposals.file(tx, new))
            earlier = {
                one.proposal.id: one for one in proposals.by_id(tx, (one for _, one in unsettled if one))
            }
            automatic = tx.settings.review.auto_approve
        created += len(new)
        for finding, waiting in unsettled:
            proposal, details = earlier[waiting] if waiting else next(filed)
            case = Case(
                proposal,
                details,
                finding.records,
                {entry.id: entry for entry in finding.entries},
                proposal.keep,
            )
            found.append(cases.presented(case))
            if (
                (approve or finding.kind in automatic)
                and not dry_run
                and needs_no_person(store, case, tx.now)
            ):
                unattended.append(proposal.id)
    step, approved = deciding.approve_many(store, unattended, progress) if unattended else (None, 0)
    counts = dict(Counter(proposal.kind for proposal in found))
    return Found(
        proposals=found, counts=counts, created=created, checked=checked, approved=approved, step=step
    )
