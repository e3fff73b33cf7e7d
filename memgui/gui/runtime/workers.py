"""The threads that do the work, so that the GUI thread never does."""

import queue
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QObject, QThread, Signal, Slot

from memgui.errors import CancelledError, MemguiError
from memgui.store.database import ChangeWatcher, Store, cancellable
from memgui.util.progress import Progress, ProgressStatus

_POLL_SECONDS = 0.3
_EDIT_SECONDS = 1.0


@dataclass(eq=False)
class Task:
    """A piece of work and its callbacks.

    `work` runs on a worker. The other callables run on the GUI thread.
    """

    work: Callable[[Progress], Any]
    on_done: Callable[[Any], None]
    on_error: Callable[[Exception], None]
    on_status: Callable[[ProgressStatus], None] = lambda status: None
    is_query: bool = False
    """Cancelling interrupts its SQL, and drops its result."""
    cancelled: bool = False

    def cancel(self) -> None:
        self.cancelled = True


class Worker(QThread):
    """Runs tasks one after another."""

    _ended = Signal(object, object, object)
    _reported = Signal(object, object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.tasks: list[Task] = []
        """Submitted and not yet delivered. Only the GUI thread touches this."""
        self._queue: queue.SimpleQueue[Task | None] = queue.SimpleQueue()
        self._stopped = False
        self._ended.connect(self._deliver)
        self._reported.connect(self._deliver_status)

    def submit(self, task: Task) -> Task:
        if not self._stopped:
            self.tasks.append(task)
            self._queue.put(task)
            self.start()
        return task

    def stop(self, *, cancel: bool) -> None:
        """End the thread after its queue, and deliver no more results.

        Without `cancel`, what is queued still runs, and only a task that takes long is cancelled.
        """
        self._stopped = True
        for task in self.tasks if cancel else ():
            task.cancel()
        self._queue.put(None)

    def run(self) -> None:
        while task := self._queue.get():
            try:
                self._ended.emit(task, self._perform(task), None)
            except Exception as error:
                self._ended.emit(task, None, error)

    def _perform(self, task: Task) -> Any:
        if task.cancelled:
            raise CancelledError
        deadline = time.monotonic() + _EDIT_SECONDS
        progress = Progress(
            lambda status: self._reported.emit(task, status),
            lambda: task.cancelled or (self._stopped and time.monotonic() > deadline),
        )
        if not task.is_query:
            return task.work(progress)
        with cancellable(progress.cancelled):
            return task.work(progress)

    @Slot(object, object, object)
    def _deliver(self, task: Task, result: Any, error: Exception | None) -> None:
        self.tasks.remove(task)
        if self._stopped or (task.is_query and task.cancelled):
            return
        if error is None:
            task.on_done(result)
        else:
            task.on_error(error)

    @Slot(object, object)
    def _deliver_status(self, task: Task, status: ProgressStatus) -> None:
        if not self._stopped:
            task.on_status(status)


class Watcher(QThread):
    """Signals when anyone, in any process, has written to the store."""

    changed = Signal()

    def __init__(self, store: Store, parent: QObject) -> None:
        super().__init__(parent)
        self._store = store
        self._wake = threading.Event()
        self.asked = self.answered = 0
        """Counts of `look_now` calls made and dealt with."""

    def look_now(self) -> None:
        """Check for changes at once, without waiting for the next poll."""
        self.asked += 1
        self._wake.set()

    def stop(self) -> None:
        self.requestInterruption()
        self._wake.set()

    def run(self) -> None:
        watcher = ChangeWatcher(self._store)
        while not self.isInterruptionRequested():
            self._wake.clear()
            asked = self.asked
            try:
                if watcher.changed():
                    self.changed.emit()
            except MemguiError:
                pass  # the next query meets the same problem, and shows it
            self.answered = asked
            self._wake.wait(_POLL_SECONDS)
        watcher.close()
