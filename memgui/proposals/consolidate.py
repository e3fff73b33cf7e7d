"""Consolidation: looks through the memories, and files what it finds. It changes none of them."""

from collections.abc import Container, Iterator
from datetime import timedelta
from typing import Literal

from memgui import meaning
from memgui.domain import fields
from memgui.model import PROPOSAL_KINDS, Query
from memgui.proposals import filing
from memgui.proposals.declaration import all_kinds, findings_of
from memgui.proposals.filing import RunResult
from memgui.proposals.finders import pairs, secrets
from memgui.proposals.finders.runs import ConsolidationRun
from memgui.proposals.finders.sweep import Sweep
from memgui.proposals.judge.turns import Talk
from memgui.proposals.matching import passes
from memgui.sources.sync import syncing
from memgui.store.database import Store
from memgui.store.query import queries
from memgui.store.review import proposals
from memgui.store.review.findings import Finding
from memgui.util.progress import SILENT, Progress

Strategy = Literal["incremental", "full", "selective"]


def consolidate(
    store: Store,
    strategy: Strategy = "full",
    query: Query | None = None,
    *,
    min_age_hours: float = 24,
    min_access_count: int = 3,
    dry_run: bool = False,
    approve: bool = False,
    progress: Progress = SILENT,
) -> RunResult:
    """Finds and files duplicates, conflicts, secrets and the like.

    `incremental` looks at what changed since the last run, `full` at all, `selective` at `query`.
    """
    fields.one_of("strategy", strategy, Strategy)
    query = query or Query()
    syncing.sync(store, progress=progress)
    meaning.catch_up(store, progress)
    with passes.making(store, query, incremental=strategy == "incremental", dry_run=dry_run) as this:
        if not (this.incremental or dry_run):
            for kind in all_kinds():
                if kind.recheck:
                    kind.recheck(store, progress)
        exposed = secrets.find(store, this.after, this.keys if query != Query() else None, progress)
        # Other proposals quote their memories, so one that holds a secret waits until that is settled.
        hidden = secrets.in_question(store, exposed)
        talk, sweep = Talk(store), Sweep(store, query, progress, only_new=this.incremental and not approve)
        checked, paired = _paired(store, this, hidden, talk, progress)
        run = ConsolidationRun(
            sweep=sweep,
            keys=this.keys,
            talk=talk,
            exposed=exposed,
            paired=paired,
            min_age=timedelta(hours=min_age_hours),
            min_recalls=min_access_count,
        )
        with store.read() as tx:
            hidden_ids = set(queries.ids_of(tx, hidden))
        shown = (
            finding
            for finding in findings_of(run)
            if PROPOSAL_KINDS[finding.kind].is_credential
            or hidden_ids.isdisjoint(record.id for record in finding.records)
        )
        return filing.file(store, shown, checked, dry_run=dry_run, approve=approve, progress=progress)


def _paired(
    store: Store, this: passes.Pass, hidden: Container[int], talk: Talk, progress: Progress
) -> tuple[int, Iterator[Finding]]:
    """How many memories were compared, and what that found."""
    # These load numpy, which a window or a server that only imports this module has no need of.
    from memgui.proposals.matching import batches, candidates, nearby, survey
    from memgui.proposals.matching.checkpoint import Checkpoint

    with store.read() as tx:
        space = meaning.space_of(tx) if this.keys else None
    keys, about = this.keys, None
    if this.incremental:
        near = nearby.find(store, keys, space, progress).union(keys)
        with store.read() as tx:
            # A waiting proposal is found again whole, or a part of it would replace it.
            about = {*keys, *proposals.pending_with(tx, near)}
        keys = sorted(near | about)
    surveyed = survey.take(store, keys, hidden, talk, progress)
    close = [candidates.by_words(surveyed, progress)]
    if space:
        close.append(candidates.by_vectors(surveyed, space, Checkpoint(this.checkpoint), progress))
    return surveyed.checked, pairs.find(store, batches.of(surveyed, close, about), space, progress)


def routine(store: Store, progress: Progress = SILENT) -> RunResult:
    """Consolidates as the schedule does: in full where that is due, and else only the changes."""
    return consolidate(store, "full" if passes.full_is_due(store) else "incremental", progress=progress)
