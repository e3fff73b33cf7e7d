"""The dream: summaries of the journal, then the clean-up of what is superseded or stale."""

from collections.abc import Sequence
from datetime import timedelta

from msgspec.structs import replace

from memgui import fields
from memgui.formats.cma.kept import is_suppressed
from memgui.lifecycle.tick import end_session
from memgui.model import Outcome
from memgui.progress import SILENT, Progress
from memgui.proposals import filing
from memgui.proposals.filing import Found
from memgui.proposals.finders import corrections, replaced, summaries, unused
from memgui.sources import syncing
from memgui.store import journal, sessions
from memgui.store.database import Store

ABANDONED_AFTER = timedelta(days=7)
_PILED_UP = 3


def dream(
    store: Store,
    session_id: str | None = None,
    *,
    max_groups: int | None = None,
    secrecy_levels: Sequence[str] = ("public", "sensitive"),
    include_private_scratch: bool = False,
    include_sealed: bool = False,
    promote_semantic: bool = True,
    dry_run: bool = False,
    approve: bool = False,
    progress: Progress = SILENT,
) -> Found:
    """File the proposals. Secret, sealed and scratch entries are read only when asked for by name."""
    syncing.sync(store, progress=progress)
    levels = {fields.clean({"secrecy": level}).get("secrecy") for level in secrecy_levels}
    visible = {"normal": True, "private_scratch": include_private_scratch, "sealed": include_sealed}
    with store.read() as tx:
        entries = [
            one
            for one in journal.undreamed(tx, session_id)
            if one.secrecy in levels and visible[one.visibility] and not is_suppressed(one)
        ]
        due = [one for one in sessions.due_for_a_dream(tx) if session_id in (None, one)]
    groups = summaries.groups(entries)
    findings = list(summaries.find(groups[:max_groups], promote_semantic=promote_semantic, progress=progress))
    progress.report("Looking for what is superseded or stale")
    with store.read() as tx:
        findings += [
            *replaced.find(tx),
            *corrections.find(tx),
            *unused.stale_progress(tx),
            *unused.stale_inferred(tx),
        ]
        findings += unused.session_rollup(tx, _PILED_UP)
    found = filing.file(store, findings, len(entries), dry_run=dry_run, approve=approve, progress=progress)
    if not dry_run and due:
        unfinished = (
            {group[0].session_id for group in groups[max_groups:]} if max_groups is not None else set()
        )
        with store.write() as tx:
            sessions.mark_dreamed(tx, (one for one in due if one not in unfinished))
    return found


def end_session_and_dream(store: Store, session: str) -> Outcome:
    """End a session. Its dream falls due then, unless it has had one."""
    ended = end_session(store, session)
    with store.read() as tx:
        if session not in sessions.due_for_a_dream(tx):
            return ended
    return replace(ended, message=f"{ended.message} Its dream: {dream(store, session).message}")


def cleanup_sessions(
    store: Store, *, dry_run: bool = False, approve: bool = False, progress: Progress = SILENT
) -> Found:
    """Propose one summary for each project, end abandoned sessions, and drop the empty ones."""
    with store.read() as tx:
        findings, orphaned = list(unused.session_rollup(tx, 2)), sessions.abandoned(tx, ABANDONED_AFTER)
    found = filing.file(
        store,
        findings,
        sum(len(one.records) for one in findings),
        dry_run=dry_run,
        approve=approve,
        progress=progress,
    )
    if dry_run:
        return found
    with store.write() as tx:
        sessions.mark_ended(tx, orphaned)
        return replace(found, sessions_pruned=len(orphaned) + sessions.delete_empty(tx))
