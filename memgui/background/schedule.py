"""The background jobs, when each is due, and how it last went.

The record of runs is in the store, so a job is due once for all windows, and is overdue after sleep.
"""

from collections.abc import Callable
from datetime import datetime, timedelta

from msgspec import Struct

from memgui.backup import setup
from memgui.domain import phrases
from memgui.errors import CancelledError, MemguiError, explain
from memgui.store.database import Store
from memgui.store.records import sessions
from memgui.store.transaction import Transaction
from memgui.util import files
from memgui.util.progress import SILENT, Progress

_RETRY_AFTER = timedelta(minutes=15)
_SESSIONS_CHECKED_AFTER = timedelta(minutes=1)


class Run(Struct, frozen=True):
    at: datetime
    message: str
    failed: bool = False


class Job(Struct, frozen=True):
    name: str
    title: str
    last: Run | None
    next_at: datetime | None
    """None while the job is off."""

    @property
    def last_result(self) -> str:
        if self.last is None:
            return "Has not run yet."
        return f"{'Failed' if self.last.failed else 'Ran'} {phrases.ago(self.last.at)}: {self.last.message}"


def _tick(store: Store, progress: Progress) -> str:
    from memgui.memories.tick import tick

    return tick(store).message


def _consolidate(store: Store, progress: Progress) -> str:
    from memgui.proposals.consolidate import routine

    return routine(store, progress).message


def _dream(store: Store, progress: Progress) -> str:
    from memgui.proposals.dream import dream

    return dream(store, only_new=True, progress=progress).message


def _back_up(store: Store, progress: Progress) -> str:
    from memgui.backup.create import back_up

    return back_up(store, progress=progress).message


_JOBS: dict[str, tuple[str, Callable[[Store, Progress], str]]] = {
    "tick": ("Decay tick", _tick),
    "consolidate": ("Consolidation", _consolidate),
    "dream": ("Dream", _dream),
    "backup": ("Backup", _back_up),
}
PYTHON_HEAVY = frozenset(("consolidate", "dream"))
"""The jobs that a window runs in a child process."""


def title(name: str) -> str:
    return _JOBS[name][0]


def jobs(store: Store) -> list[Job]:
    with store.read() as tx:
        return [_job(tx, name) for name in _JOBS]


def _job(tx: Transaction, name: str) -> Job:
    last = tx.local(f"job.{name}", Run)
    interval = timedelta(hours=getattr(tx.settings.every_hours, name))
    since = last.at if last else None
    if name == "backup":  # one made by hand counts too
        since = max(filter(None, (since, setup.last_made(tx))), default=None)
    if not interval or (name == "backup" and not setup.is_ready(tx)):
        next_at = None
    elif since is None or since > tx.now:  # never run, or the clock was set back
        next_at = tx.now
    elif last and last.failed and last.at == since:
        next_at = since + min(interval, _RETRY_AFTER)
    elif name == "dream" and tx.now - since >= _SESSIONS_CHECKED_AFTER and sessions.due_for_a_dream(tx):
        next_at = tx.now
    else:
        next_at = since + interval
    return Job(name, title(name), last, next_at)


def due(store: Store) -> list[str]:
    with store.read() as tx:
        return [name for name in _JOBS if _is_due(tx, name)]


def _is_due(tx: Transaction, name: str) -> bool:
    next_at = _job(tx, name).next_at
    return next_at is not None and next_at <= tx.now


def run(store: Store, name: str, *, force: bool = False, progress: Progress = SILENT) -> Run | None:
    """Run a job if it is due. None if it is not, or another process has it. A failure is a result."""
    with files.locked(store.private / f"{name}.lock", progress, wait=force) as ours:
        with store.read() as tx:
            if not ours or not (force or _is_due(tx, name)):
                return None
        try:
            message = _JOBS[name][1](store, progress)
        except CancelledError:
            _record(store, name, "Cancelled.", failed=False)
            raise
        except (MemguiError, OSError) as error:
            return _record(store, name, explain(error), failed=True)
        except Exception as error:
            _record(store, name, f"An unexpected {type(error).__name__} stopped it.", failed=True)
            raise
        return _record(store, name, message, failed=False)


def _record(store: Store, name: str, message: str, *, failed: bool) -> Run:
    with store.write() as tx:
        tx.set_local(f"job.{name}", result := Run(tx.now, message, failed))
    return result
