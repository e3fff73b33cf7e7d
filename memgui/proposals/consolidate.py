"""Consolidation: runs the finders and files what they find. It changes no memory."""

from msgspec import Struct

from memgui import phrases
from memgui.model import Proposal, Query, Step
from memgui.progress import SILENT, Progress
from memgui.proposals import deciding, duplicates
from memgui.store import proposals
from memgui.store.database import Store
from memgui.store.steps import paced

_FIRST_BATCH = 200


class Found(Struct, frozen=True):
    proposals: list[Proposal]
    """All that this run found, whether new or waiting already."""
    created: int
    approved: int = 0
    step: Step | None = None

    @property
    def message(self) -> str:
        if not self.proposals:
            return "Nothing to clean up."
        approved = f", {self.approved:,} approved" if self.approved else ""
        return f"{phrases.count(len(self.proposals), 'proposal')}, {self.created:,} new{approved}."


def consolidate(
    store: Store, *, dry_run: bool = False, approve: bool = False, progress: Progress = SILENT
) -> Found:
    findings = list(duplicates.find(store, Query(), progress))
    found: list[Proposal] = []
    unattended: list[str] = []
    created = 0
    for batch in paced(findings, _FIRST_BATCH):
        with store.read() if dry_run else store.write() as tx:
            unsettled = proposals.unsettled(tx, batch)
            new = [finding for finding, waiting in unsettled if waiting is None]
            filed = iter(map(proposals.as_proposal, new) if dry_run else proposals.file(tx, new))
        created += len(new)
        for finding, waiting in unsettled:
            found.append(proposal := waiting or next(filed))
            if approve and not dry_run and deciding.may_approve_unattended(proposal, finding.records):
                unattended.append(proposal.id)
    step = deciding.approve(store, unattended, progress=progress).step if unattended else None
    return Found(found, created, len(unattended), step)
