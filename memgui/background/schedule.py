"""When each background job is due, and how it last went.

The record of runs is in the store, so a job is due once for all windows, and is overdue after sleep.
"""

from datetime import datetime, timedelta

from msgspec import Struct

from memgui.background.jobs import JOBS, Job
from memgui.domain import phrases
from memgui.errors import CancelledError, MemguiError, explain
from memgui.store.database import Store
from memgui.store.transaction import Transaction
from memgui.util import files
from memgui.util.progress import SILENT, Progress

_RETRY_AFTER = timedelta(minutes=15)
_EARLY_AFTER = timedelta(minutes=1)


class JobRun(Struct, frozen=True):
    """When a job ran, and how that went."""

    at: datetime
    message: str
    failed: bool = False


class JobStatus(Struct, frozen=True):
    """A job's last run, and when its next is due."""

    name: str
    title: str
    last: JobRun | None
    next_at: datetime | None
    """None while the job is off."""

    @property
    def last_result(self) -> str:
        """How the last run went, as a sentence."""
        if self.last is None:
            return "Has not run yet."
        return f"{'Failed' if self.last.failed else 'Ran'} {phrases.ago(self.last.at)}: {self.last.message}"


def jobs(store: Store) -> list[JobStatus]:
    with store.read() as tx:
        return [_status(tx, job) for job in JOBS.values()]


def _status(tx: Transaction, job: Job) -> JobStatus:
    last = tx.local(f"job.{job.name}", JobRun)
    interval = timedelta(hours=getattr(tx.settings.every_hours, job.name))
    since = max(filter(None, (last.at if last else None, job.done_by_hand_at(tx))), default=None)
    if not (interval and job.is_set_up(tx)):
        next_at = None
    elif since is None or since > tx.now:  # never run, or the clock was set back
        next_at = tx.now
    elif last and last.failed and last.at == since:
        next_at = since + min(interval, _RETRY_AFTER)
    elif tx.now - since >= _EARLY_AFTER and job.is_due_early(tx):
        next_at = tx.now
    else:
        next_at = since + interval
    return JobStatus(job.name, job.title, last, next_at)


def due(store: Store) -> list[str]:
    """The names of the jobs that are due now."""
    with store.read() as tx:
        return [name for name in JOBS if _is_due(tx, name)]


def _is_due(tx: Transaction, name: str) -> bool:
    next_at = _status(tx, JOBS[name]).next_at
    return next_at is not None and next_at <= tx.now


def run(store: Store, name: str, *, force: bool = False, progress: Progress = SILENT) -> JobRun | None:
    """Run a job if it is due. None if it is not, or another process has it. A failure is a result."""
    with files.locked(store.private / f"{name}.lock", progress, wait=force) as ours:
        with store.read() as tx:
            if not ours or not (force or _is_due(tx, name)):
                return None
        try:
            message = JOBS[name].run(store, progress)
        except CancelledError:
            _record(store, name, "Cancelled.", failed=False)
            raise
        except (MemguiError, OSError) as error:
            return _record(store, name, explain(error), failed=True)
        except Exception as error:
            _record(store, name, f"An unexpected {type(error).__name__} stopped it.", failed=True)
            raise
        return _record(store, name, message, failed=False)


def _record(store: Store, name: str, message: str, *, failed: bool) -> JobRun:
    with store.write() as tx:
        tx.set_local(f"job.{name}", result := JobRun(tx.now, message, failed))
    return result
