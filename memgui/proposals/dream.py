"""The dream: summaries of the journal, then the clean-up of what is superseded or stale."""

from collections.abc import Sequence
from datetime import timedelta

from msgspec.structs import replace

from memgui.domain import fields
from memgui.formats.cma.kept import is_suppressed
from memgui.memories.tick import end_session
from memgui.model import Outcome, Query
from memgui.proposals import filing
from memgui.proposals.declaration import findings_of
from memgui.proposals.filing import RunResult
from memgui.proposals.finders import summaries
from memgui.proposals.finders.runs import DreamRun
from memgui.proposals.finders.sweep import Sweep
from memgui.proposals.kinds import session_rollup
from memgui.sources.sync import catch_up
from memgui.store.database import Store
from memgui.store.records import sessions
from memgui.util.progress import SILENT, Progress

_ABANDONED_AFTER = timedelta(days=7)


def dream(
    store: Store,
    session_id: str | None = None,
    *,
    max_groups: int | None = None,
    secrecy_levels: Sequence[str] = ("public", "sensitive"),
    include_private_scratch: bool = False,
    include_sealed: bool = False,
    promote_semantic: bool = True,
    only_new: bool = False,
    dry_run: bool = False,
    approve: bool = False,
    progress: Progress = SILENT,
) -> RunResult:
    """File the proposals. Secret, sealed and scratch entries are read only when asked for by name.

    With `only_new`, what is in the queue already need not be found again.
    """
    catch_up.before_a_job(store, progress)
    levels = {fields.clean({"secrecy": level}).get("secrecy") for level in secrecy_levels}
    visible = {"normal": True, "private_scratch": include_private_scratch, "sealed": include_sealed}
    sweep = Sweep(store, Query(), progress, only_new=only_new)
    with store.read() as tx:
        due = sessions.due_for_a_dream(tx, session_id)
    undreamed = summaries.Undreamed(
        sweep,
        session_id,
        lambda entry: entry.secrecy in levels and visible[entry.visibility] and not is_suppressed(entry),
        max_groups,
    )
    findings = findings_of(DreamRun(sweep=sweep, undreamed=undreamed, promote_semantic=promote_semantic))
    found = filing.file(store, findings, undreamed.count, dry_run=dry_run, approve=approve, progress=progress)
    if not dry_run and due:
        with store.write() as tx:
            sessions.mark_dreamed(tx, (session for session in due if session not in undreamed.unfinished))
    return found


def end_session_and_dream(store: Store, session: str) -> Outcome:
    """End a session. Its dream falls due then, unless it has had one."""
    ended = end_session(store, session)
    with store.read() as tx:
        if not sessions.due_for_a_dream(tx, session):
            return ended
    return replace(
        ended, message=f"{ended.message} Its dream: {dream(store, session, only_new=True).message}"
    )


def cleanup_sessions(
    store: Store, *, dry_run: bool = False, approve: bool = False, progress: Progress = SILENT
) -> RunResult:
    """Propose one summary for each project, end abandoned sessions, and drop the empty ones."""
    findings = session_rollup.find(Sweep(store, Query(), progress, only_new=False), 2)
    found = filing.file(store, findings, 0, dry_run=dry_run, approve=approve, progress=progress)
    found = replace(found, checked=sum(len(proposal.record_ids) for proposal in found.proposals))
    if dry_run:
        return found
    with store.read() as tx:
        orphaned = sessions.abandoned(tx, _ABANDONED_AFTER)
    with store.write() as tx:
        sessions.mark_ended(tx, orphaned)
        return replace(found, sessions_pruned=len(orphaned) + sessions.delete_empty(tx))
