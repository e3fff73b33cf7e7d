"""The service loop: what memgui does by itself while a window is open or a server runs.

Whoever drives it asks what is due about once a second, and runs each chore on a thread of its choice.
"""

import time
from collections.abc import Iterable
from functools import partial

from memgui import meaning
from memgui.background import child_process, schedule
from memgui.background.jobs import JOBS
from memgui.background.schedule import JobRun
from memgui.errors import CancelledError
from memgui.sources import watching
from memgui.sources.sync import syncing
from memgui.sources.writeback import atomic_write
from memgui.store.database import Store
from memgui.store.erase import erasure
from memgui.util import files
from memgui.util.progress import SILENT, Progress

SYNC, EMBED, ERASE = "sync", "embed", "erase"
EVERYTHING = (SYNC, EMBED, ERASE, *JOBS)
_SCHEDULE = "schedule"
_SCHEDULE_READ_EVERY, _RETRY_IF_BUSY, _RETRY_IF_FAILED = 15, 3, 30  # seconds
_HEAVY_BYTES = 200_000


class Service:
    """Says which chores are due (sync, embed, erase and the scheduled jobs), and runs them."""

    def __init__(self, chores: Iterable[str]) -> None:
        self.chores = set(chores)
        """What `due` may name. `run` does any chore."""
        self._resting_until: dict[str, float] = {}
        self._watch: watching.Watch | None = None

    def start_over(self) -> None:
        """Look at everything again at once, as for a store that has just been opened."""
        self._resting_until, self._watch = {}, None

    def due(self, store: Store) -> list[str]:
        """The chores that have something to do now."""
        with store.read() as tx:
            waiting = {SYNC: True, EMBED: meaning.state(tx).waiting, ERASE: erasure.pending(tx)}
        found = [name for name, is_waiting in waiting.items() if is_waiting]
        if not self.chores.isdisjoint(JOBS) and self._is_awake(_SCHEDULE):
            self._rest(_SCHEDULE, _SCHEDULE_READ_EVERY)
            found += schedule.due(store)
        return [name for name in found if name in self.chores and self._is_awake(name)]

    def run(self, name: str, store: Store, progress: Progress, *, force: bool = False) -> JobRun | None:
        """Do a chore. Only a scheduled job has a result, and only it can be forced before it is due."""
        if name in JOBS:
            job = partial(schedule.run, name=name, force=force)
            return child_process.run_if_heavy(store, job, progress, heavy=JOBS[name].heavy)
        chore = {SYNC: self._sync, EMBED: _embed, ERASE: _erase}[name]
        try:
            if not chore(store, progress):
                self._rest(name, _RETRY_IF_BUSY)
        except CancelledError:
            raise
        except Exception:
            self._rest(name, _RETRY_IF_FAILED)
            raise
        return None

    def _sync(self, store: Store, progress: Progress) -> bool:
        # A watch that has failed may count as seen what was never read.
        watch, self._watch = self._watch, None
        if watch is None:
            atomic_write.repair(store)
            watch = watching.Watch(store)
        if changed := watch.changed():
            heavy = watch.unread_bytes(changed) > _HEAVY_BYTES
            child_process.run_if_heavy(store, partial(syncing.sync, only=changed), progress, heavy=heavy)
        self._watch = watch
        return True

    def _is_awake(self, name: str) -> bool:
        return time.monotonic() >= self._resting_until.get(name, 0)

    def _rest(self, name: str, seconds: float) -> None:
        self._resting_until[name] = time.monotonic() + seconds


def _embed(store: Store, progress: Progress) -> bool:
    with files.locked(store.private / meaning.LOCK, wait=False) as ours:
        if ours:
            with store.read() as tx:
                heavy = meaning.state(tx).waiting > meaning.BRIEF
            # A few texts are done before a progress bar could be read.
            child_process.run_if_heavy(store, meaning.catch_up, progress if heavy else SILENT, heavy=heavy)
    return ours


def _erase(store: Store, progress: Progress) -> bool:
    return erasure.finish(store)
