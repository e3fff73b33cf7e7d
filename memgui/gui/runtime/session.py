"""The window's link to its store: every read, write and job goes through here to a worker."""

import sys
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any, Literal, TypeVar

from PySide6.QtCore import QDeadlineTimer, QObject, Qt, QTimer, Signal, Slot

from memgui.errors import CancelledError, DamagedStoreError, MemguiError, explain
from memgui.gui.runtime.workers import Task, Watcher, Worker
from memgui.memories import browsing, editing
from memgui.memories.browsing import Overview
from memgui.model import WINDOW_USER, Outcome
from memgui.store.database import Store
from memgui.store.opening import open_store
from memgui.util.progress import Progress, ProgressStatus

T = TypeVar("T")

ReadLane = Literal["search", "rows", "slow"]
"""Separate threads, so that neither a slow search nor a chart holds up the rows on screen."""
OnError = Callable[[Exception], None]

_REFRESH_AGAIN_MS = 120
_CLOSING_WAIT_MS = 30


def _ignore(result: object) -> None:
    pass


class Session(QObject):
    """One window's open store, and the worker threads that read and write it."""

    opened = Signal()
    closed = Signal()
    open_failed = Signal(object)
    damaged = Signal()
    changed = Signal()
    """The store has changed, here or in another process."""
    replaced = Signal()
    """A restore has replaced the store, so keys and steps that were known mean nothing now."""
    overview_changed = Signal(object)
    said = Signal(object)
    failed = Signal(str)
    working = Signal(object, object)
    """A task and its status; the status is None once it has ended."""

    def __init__(self, path: Path, parent: QObject) -> None:
        super().__init__(parent)
        self.path = path
        self.overview: Overview | None = None
        self._store: Store | None = None
        self._watcher: Watcher | None = None
        self._workers = {
            name: Worker(self) for name in ("search", "rows", "slow", "write", "job", "background", "watch")
        }
        self._latest: dict[Hashable, Task] = {}
        self._refresh = QTimer(self, singleShot=True)
        self._refresh.timeout.connect(self._refresh_when_free)

    @property
    def is_open(self) -> bool:
        return self._watcher is not None

    @property
    def idle(self) -> bool:
        """Whether no task, refresh or look for changes is under way."""
        looking = self._watcher is not None and self._watcher.answered < self._watcher.asked
        busy = any(worker.tasks for name, worker in self._workers.items() if name != "watch")
        return not (looking or self._refresh.isActive() or busy)

    def open(self, prepare: Callable[[Store], None] = _ignore) -> None:
        """Open the store on a worker, run `prepare` on it, and emit `opened` or `open_failed`."""

        def work(progress: Progress) -> None:
            self._store = open_store(self.path, WINDOW_USER)
            prepare(self._store)

        self._drop_store()
        self._workers["write"].submit(Task(work, self._on_opened, self.open_failed.emit))

    def _on_opened(self, _: None) -> None:
        self._watcher = Watcher(self._required_store(), self)
        self._watcher.changed.connect(self._on_written)
        self._watcher.look_now()
        self._watcher.start()
        self.opened.emit()

    def close(self) -> None:
        """Stop long work, let the edits that were made reach the store, and wait for every thread."""
        self._stop_workers()
        for worker in self._workers.values():
            worker.wait()
        self._drop_store()
        self.closed.emit()

    def close_soon(self) -> None:
        """Close as `close` does, without holding up other windows while a job takes itself back."""
        self._stop_workers()
        deadline = QDeadlineTimer(_CLOSING_WAIT_MS)
        if all(worker.wait(deadline) for worker in self._workers.values()):
            self.close()
        else:
            QTimer.singleShot(_REFRESH_AGAIN_MS, self, self.close_soon)

    def _stop_workers(self) -> None:
        self._refresh.stop()
        for name, worker in self._workers.items():
            worker.stop(cancel=name != "write")

    def _drop_store(self) -> None:
        if self._watcher:
            self._watcher.stop()
            self._watcher.wait()
        if self._store:
            self._store.close()
        self._watcher = self._store = None

    def _required_store(self) -> Store:
        if self._store is None:
            raise MemguiError("The store is not open.")
        return self._store

    def read(
        self,
        channel: Hashable,
        work: Callable[[Store], T],
        on_done: Callable[[T], None],
        lane: ReadLane = "rows",
        on_error: OnError | None = None,
    ) -> None:
        """Run a query. It cancels the previous one on the same channel, whose answer is out of date."""
        self.cancel(channel)
        if self.is_open:
            task = Task(
                lambda progress: work(self._required_store()), on_done, on_error or self.report, is_query=True
            )
            self._latest[channel] = self._workers[lane].submit(task)

    def after_rows(self, then: Callable[[], None]) -> None:
        """Call `then` once the first rows have loaded.

        It is for what can wait at a start, and would compete with them for the GIL.
        """

        def queue(_: Overview) -> None:
            self.read(then, _ignore, lambda _: then(), "search")

        self.overview_changed.connect(queue, Qt.ConnectionType.SingleShotConnection)

    def cancel(self, channel: Hashable) -> None:
        """Cancel the latest query on a channel."""
        if previous := self._latest.pop(channel, None):
            previous.cancel()

    def write(
        self,
        work: Callable[[Store, Progress], T],
        on_done: Callable[[T], None] = _ignore,
        on_error: OnError | None = None,
    ) -> Task:
        """Make a change on the writing thread. An `Outcome` is announced, with Undo if it has a step."""
        return self.run("write", lambda progress: work(self._required_store(), progress), on_done, on_error)

    def job(
        self,
        work: Callable[[Store, Progress], T],
        on_done: Callable[[T], None] = _ignore,
        on_error: OnError | None = None,
        lane: Literal["job", "background"] = "job",
    ) -> Task:
        """Run long work as `write` does, but on another thread, so that edits do not queue behind it."""
        return self.run(lane, lambda progress: work(self._required_store(), progress), on_done, on_error)

    def quietly(
        self, work: Callable[[Store, Progress], T], on_done: Callable[[T], None], on_error: OnError
    ) -> None:
        """Run work without showing progress or a result.

        It is for work that nobody asked for, and that mostly finds nothing to do.
        """
        self._workers["watch"].submit(
            Task(lambda progress: work(self._required_store(), progress), on_done, on_error)
        )

    def run(
        self, lane: str, work: Callable[[Progress], T], on_done: Callable[[T], None], on_error: OnError | None
    ) -> Task:
        """Run work on a lane's thread, and announce its progress and outcome. It needs no open store."""

        def ending(deliver: Callable[[Any], None]) -> Callable[[Any], None]:
            def end(value: Any) -> None:
                self.working.emit(task, None)
                if self._watcher:
                    self._watcher.look_now()
                if isinstance(value, Outcome):
                    self.said.emit(value)
                deliver(value)
                if isinstance(value, DamagedStoreError):
                    self.damaged.emit()

            return end

        def on_status(status: ProgressStatus) -> None:
            self.working.emit(task, status)

        task = Task(work, ending(on_done), ending(on_error or self.report), on_status)
        return self._workers[lane].submit(task)

    def undo(self, step: int | None = None) -> None:
        self.write(lambda store, progress: editing.undo(store, step, progress))

    def redo(self) -> None:
        self.write(editing.redo)

    def say(self, message: str) -> None:
        """Show the user a short message."""
        self.said.emit(Outcome(message))

    def report(self, error: Exception) -> None:
        """Show the user an error, and emit `damaged` if it means that the store is."""
        if isinstance(error, CancelledError):
            self.say(str(error))
        else:
            self.failed.emit(explanation(error))
        if isinstance(error, DamagedStoreError):
            self.damaged.emit()

    @Slot()
    def _on_written(self) -> None:
        if not self._refresh.isActive():
            self._refresh.start(0)

    @Slot()
    def _refresh_when_free(self) -> None:
        # While an import writes without pause, a refresh that cancelled the last one would never finish.
        if self._workers["search"].tasks or self._workers["slow"].tasks:
            self._refresh.start(_REFRESH_AGAIN_MS)
            return
        self.read("overview", browsing.overview, self._on_overview, "slow")
        self.changed.emit()

    def refresh(self) -> None:
        """Have the window reload though nothing was written.

        Time alone changes what is shown: fidelity, expiry and "2 h ago".
        """
        self._on_written()

    def _on_overview(self, overview: Overview) -> None:
        previous, self.overview = self.overview, overview
        if previous and previous.generation != overview.generation:
            self.replaced.emit()
        self.overview_changed.emit(overview)


def explanation(error: Exception) -> str:
    """An error in plain words for the user. A bug is handed on to the exception hook."""
    if isinstance(error, MemguiError | OSError):
        return explain(error)
    sys.excepthook(type(error), error, error.__traceback__)
    return "Something unexpected went wrong."
