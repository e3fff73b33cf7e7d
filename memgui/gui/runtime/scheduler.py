"""Runs the background jobs when they fall due."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal, Slot

from memgui import meaning
from memgui.background import child_process, schedule
from memgui.background.schedule import Job, Run
from memgui.errors import CancelledError
from memgui.gui.runtime.session import Session
from memgui.memories.browsing import Overview
from memgui.store.database import Store
from memgui.store.erase import erasure
from memgui.util.progress import Progress

# Timers stand still while a computer sleeps, so this asks the clock often instead of waiting long.
_CHECK_MS = 60_000
_ERASURE_RETRY_MS = 3000
_INDEX = "index"


class Scheduler(QObject):
    jobs_changed = Signal(object)

    def __init__(self, session: Session, *, automatic: bool) -> None:
        super().__init__(session)
        self._session = session
        self.jobs: list[Job] = []
        self.running: set[str] = set()
        self._follows = automatic
        """Whether new and edited memories are embedded as they come."""
        self._check = QTimer(self, interval=_CHECK_MS)
        self._check.timeout.connect(self.run_due)
        self._check.timeout.connect(session.refresh)
        self._erasure_retry = QTimer(self, singleShot=True, interval=_ERASURE_RETRY_MS)
        self._erasure_retry.timeout.connect(self._finish_erasure)
        session.overview_changed.connect(self._on_overview)
        if automatic:
            session.opened.connect(lambda: session.after_rows(self._start))

    def _start(self) -> None:
        self._check.start()
        self.run("tick", force=True, announce=False)
        self.run_due()

    @Slot()
    def run_due(self) -> None:
        self._session.read("due", schedule.due, self._run_all)

    def _run_all(self, names: list[str]) -> None:
        for name in names:
            self.run(name, force=False, announce=False)

    def run(self, name: str, *, force: bool = True, announce: bool = True) -> None:
        if name in self.running and not force:
            return
        self.running.add(name)
        job = partial(schedule.run, name=name, force=force)

        def work(store: Store, progress: Progress) -> Run | None:
            if name in schedule.PYTHON_HEAVY:
                return child_process.run_in_child(store, job, progress)
            return job(store, progress=progress)

        def on_done(result: Run | None) -> None:
            self._ended(name)
            if result and result.failed:
                self._session.failed.emit(f"{schedule.title(name)} failed: {result.message}")
            elif result and announce:
                self._session.say(result.message)

        def on_error(error: Exception) -> None:
            self._ended(name)
            if announce or not isinstance(error, CancelledError):
                self._session.report(error)

        self._session.job(work, on_done, on_error, "background")
        self.jobs_changed.emit(self.jobs)

    def _ended(self, name: str) -> None:
        self.running.discard(name)
        self.jobs_changed.emit(self.jobs)

    @Slot(object)
    def _on_overview(self, overview: Overview) -> None:
        self._session.read("jobs", schedule.jobs, self._on_jobs)
        if overview.meaning.waiting and self._follows and _INDEX not in self.running:
            self._embed(meaning.catch_up, in_child=overview.meaning.waiting > meaning.BRIEF)
        if overview.erasure_pending and not self._erasure_retry.isActive():
            self._erasure_retry.start()

    def index(self, folder: Path | None = None) -> None:
        """Turn meaning on, with the model from a folder or else from its hub."""
        self._follows = True
        self._embed(partial(meaning.index, folder=folder), in_child=True)

    @property
    def indexing(self) -> bool:
        return _INDEX in self.running

    def _embed(self, job: Callable[..., object], *, in_child: bool) -> None:
        def work(store: Store, progress: Progress) -> object:
            return child_process.run_in_child(store, job, progress) if in_child else job(store)

        def on_done(result: object) -> None:
            self._ended(_INDEX)
            if isinstance(result, meaning.Indexed):
                self._session.say(result.message)
                self.run("consolidate", announce=False)

        def on_error(error: Exception) -> None:
            self._follows = False  # or it would start again at once
            self._ended(_INDEX)
            paused = isinstance(error, CancelledError)
            self._session.say("Paused. It goes on at the next start.") if paused else self._session.report(
                error
            )

        self.running.add(_INDEX)
        self._session.job(work, on_done, on_error, "background")
        self.jobs_changed.emit(self.jobs)

    def _on_jobs(self, found: list[Job]) -> None:
        self.jobs = found
        self.jobs_changed.emit(found)

    @Slot()
    def _finish_erasure(self) -> None:
        def on_done(finished: bool) -> None:
            if not finished:
                self._erasure_retry.start()

        self._session.job(lambda store, progress: erasure.finish(store), on_done, lane="background")
