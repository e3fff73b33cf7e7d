"""Drives the service loop beside a server's requests, and reads linked files before each of those."""

import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Self

from memgui.background.jobs import JOBS
from memgui.background.service import EMBED, EVERYTHING, Service
from memgui.errors import CancelledError, MemguiError, explain, whereabouts
from memgui.sources.sync.catch_up import PATIENCE_SECONDS, CatchUp
from memgui.sources.watching import EVERY_SECONDS
from memgui.store.database import Store
from memgui.util.progress import Progress

# Embedding waits for a lull in a burst of writes, but not for ever.
_LULL_SECONDS = 0.05
_PUT_OFF_AT_MOST = 40
_RETRY_SECONDS = 30


def report_bug(error: BaseException) -> str:
    """Log where an unexpected error happened, and return a message for the client."""
    print(whereabouts(error), file=sys.stderr)
    return f"An unexpected {type(error).__name__} in memgui. The server's log says where."


class ServerLoop:
    """Runs the service loop on threads of its own for the length of a `with` block."""

    def __init__(self, store: Store, *, scheduled: bool) -> None:
        """Set up the loop.

        Unless it is `scheduled`, it only embeds: a window or another server does the rest.
        """
        self._store, self._service = store, Service(EVERYTHING if scheduled else [EMBED])
        self._written, self._stopping = threading.Event(), threading.Event()
        self._progress = Progress(cancelled=self._stopping.is_set)
        self._thread = threading.Thread(target=self._loop, daemon=True)
        # A long job must hold up neither a sync nor an embedding.
        self._job_thread, self._chore_threads = ThreadPoolExecutor(1), ThreadPoolExecutor(2)
        self._started: dict[str, Future[bool]] = {}
        self._reported: set[str] = set()
        self._sources, self._reader = CatchUp(store), ThreadPoolExecutor(1)
        self._overdue: Future[str | None] | None = None

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._stopping.set()
        self._written.set()
        self._thread.join()
        for threads in (self._job_thread, self._chore_threads, self._reader):
            threads.shutdown(cancel_futures=True)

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
        """Wake the loop, because a request has written to the store."""
        self._written.set()

    def _loop(self) -> None:
        while not self._stopping.is_set():
            if not self._attempt(self._start_due):
                self._stopping.wait(_RETRY_SECONDS)
            for _ in range(_PUT_OFF_AT_MOST if self._written.wait(EVERY_SECONDS) else 0):
                self._written.clear()
                time.sleep(_LULL_SECONDS)
                if not self._written.is_set():
                    break

    def _start_due(self) -> None:
        for name in self._service.due(self._store):
            if name not in self._started or self._started[name].done():
                threads = self._job_thread if name in JOBS else self._chore_threads
                self._started[name] = threads.submit(self._attempt, partial(self._run, name))

    def _run(self, name: str) -> None:
        if (run := self._service.run(name, self._store, self._progress)) and run.failed:
            print(f"memgui: {JOBS[name].title} failed: {run.message}", file=sys.stderr)

    def _attempt(self, work: Callable[[], object]) -> bool:
        try:
            work()
            return True
        except CancelledError:
            pass
        except (MemguiError, OSError) as error:
            if (problem := explain(error)) not in self._reported:  # it is tried again and again
                self._reported.add(problem)
                print(f"memgui: {problem}", file=sys.stderr)
        except Exception as error:
            report_bug(error)
        return False
