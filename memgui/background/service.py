"""What a server does beside its requests: it reads linked files, embeds, and can run the scheduled jobs."""

import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Self

from memgui import meaning
from memgui.background import child_process, schedule
from memgui.errors import CancelledError, MemguiError, explain, whereabouts
from memgui.sources.sync.catch_up import PATIENCE_SECONDS, CatchUp
from memgui.store.database import Store
from memgui.util import files
from memgui.util.progress import Progress

_JOBS_CHECKED_SECONDS = 15
# Embedding waits for a lull in a burst of writes, but not for ever.
_LULL_SECONDS = 0.05
_PUT_OFF_AT_MOST = 40


def report_bug(error: BaseException) -> str:
    """Log where it happened. Returns what to answer."""
    print(whereabouts(error), file=sys.stderr)
    return f"An unexpected {type(error).__name__} in memgui. The server's log says where."


class Upkeep:
    def __init__(self, store: Store, *, scheduled: bool) -> None:
        self._store = store
        self._written, self._stopping = threading.Event(), threading.Event()
        self._progress = Progress(cancelled=self._stopping.is_set)
        loops = [self._embed, self._run_jobs] if scheduled else [self._embed]
        self._threads = [threading.Thread(target=loop, daemon=True) for loop in loops]
        self._sources, self._reader = CatchUp(store), ThreadPoolExecutor(1)
        self._overdue: Future[str | None] | None = None

    def __enter__(self) -> Self:
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._stopping.set()
        self._written.set()
        for thread in self._threads:
            thread.join()
        self._reader.shutdown(cancel_futures=True)

    def catch_up(self, *, transcripts: bool = False) -> bool:
        """Read what has changed in linked sources. False if that takes long, and goes on after this call."""
        if self._overdue and not self._overdue.done():
            return False
        reading = self._reader.submit(self._sources.run, transcripts=transcripts, progress=self._progress)
        try:
            return reading.result(2 * PATIENCE_SECONDS) is None
        except TimeoutError:
            self._overdue = reading
            return False

    def written(self) -> None:
        self._written.set()

    def _embed(self) -> None:
        while not self._stopping.is_set():
            self._attempt(self._embed_new)
            self._written.wait()
            for _ in range(_PUT_OFF_AT_MOST):
                self._written.clear()
                time.sleep(_LULL_SECONDS)
                if not self._written.is_set():
                    break

    def _embed_new(self) -> None:
        # After a large import, one server embeds it and not all of them.
        with files.locked(self._store.private / "embedding.lock", wait=False) as ours:
            if ours:
                meaning.catch_up(self._store, self._progress)

    def _run_jobs(self) -> None:
        while not self._stopping.is_set():
            self._attempt(self._run_due)
            self.written()  # other processes write too
            self._stopping.wait(_JOBS_CHECKED_SECONDS)

    def _run_due(self) -> None:
        for name in schedule.due(self._store):
            self._progress.report(name)
            job = partial(schedule.run, name=name)
            if name in schedule.PYTHON_HEAVY:
                run = child_process.run_in_child(self._store, job, self._progress)
            else:
                run = job(self._store, progress=self._progress)
            if run and run.failed:
                print(f"memgui: {schedule.title(name)} failed: {run.message}", file=sys.stderr)

    def _attempt(self, work: Callable[[], object]) -> None:
        try:
            work()
        except CancelledError:
            pass
        except (MemguiError, OSError) as error:
            print(f"memgui: {explain(error)}", file=sys.stderr)
        except Exception as error:
            report_bug(error)
