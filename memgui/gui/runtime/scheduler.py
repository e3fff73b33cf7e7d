"""Drives the service loop from the window, and shows how its chores go."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Qt, QTimer, Signal, Slot

from memgui import meaning
from memgui.background import child_process, schedule
from memgui.background.jobs import JOBS
from memgui.background.schedule import JobRun, JobStatus
from memgui.background.service import EMBED, ERASE, EVERYTHING, SYNC, Service
from memgui.errors import CancelledError
from memgui.gui.runtime.session import Session
from memgui.memories.browsing import Overview
from memgui.sources.watching import EVERY_SECONDS
from memgui.store.database import Store
from memgui.util.progress import Progress

_REFRESH_MS = 60_000  # "2 min ago" and fidelity change with no write


class Scheduler(QObject):
    jobs_changed = Signal(object)

    def __init__(self, session: Session, *, automatic: bool) -> None:
        """Set up the timers.

        Unless it is `automatic`, it only finishes erasures, and does what it is asked.
        """
        super().__init__(session)
        self._session, self._service = session, Service([ERASE])
        self.jobs: list[JobStatus] = []
        self.running: set[str] = set()
        self._is_looking = False
        self._look_timer = QTimer(
            self, interval=round(EVERY_SECONDS * 1000), timerType=Qt.TimerType.CoarseTimer
        )
        self._look_timer.timeout.connect(self._look)
        self._refresh_timer = QTimer(self, interval=_REFRESH_MS)
        self._refresh_timer.timeout.connect(session.refresh)
        session.overview_changed.connect(self._on_overview)
        session.opened.connect(self._look_timer.start)
        if automatic:
            session.opened.connect(lambda: session.after_rows(self._start))

    def _start(self) -> None:
        self._service.chores.update(EVERYTHING)
        self._refresh_timer.start()
        for job in JOBS.values():
            if job.at_start:
                self.run(job.name, announce=False)
        self.run_due()

    @Slot()
    def run_due(self) -> None:
        """Look at every chore afresh, and start those that are due."""
        self._service.start_over()
        self._session.read("due", self._service.due, self._run_all)

    @Slot()
    def _look(self) -> None:
        def on_done(names: list[str]) -> None:
            self._is_looking = False
            self._run_all(names)

        # The other reads tell of a store that cannot be read.
        if self._session.is_open and not self._is_looking:
            self._is_looking = True
            self._session.quietly(lambda store, _: self._service.due(store), on_done, lambda _: on_done([]))

    def _run_all(self, names: list[str]) -> None:
        for name in names:
            self.run(name, force=False, announce=False)

    def run(self, name: str, *, force: bool = True, announce: bool = True) -> None:
        """Start a chore on a worker.

        With `force` it runs even if not due, and with `announce` its result is shown.
        """
        if name in self.running and not force:
            return

        def on_done(result: JobRun | None) -> None:
            self._mark(name, running=False)
            if result and result.failed:
                self._session.failed.emit(f"{JOBS[name].title} failed: {result.message}")
            elif result and announce:
                self._session.say(result.message)

        work = partial(self._service.run, name, force=force)
        on_error = partial(self._on_error, name, announce)
        self._mark(name, running=True)
        if name == SYNC:
            self._session.quietly(work, on_done, on_error)
        else:
            self._session.job(work, on_done, on_error, "background")

    def index(self, folder: Path | None = None) -> None:
        """Turn meaning on, with the model from a folder or else from its hub."""

        def work(store: Store, progress: Progress) -> meaning.Indexed:
            return child_process.run_in_child(store, partial(meaning.index, folder=folder), progress)

        def on_done(result: meaning.Indexed) -> None:
            self._mark(EMBED, running=False)
            self._session.say(result.message)
            self.run("consolidate", announce=False)

        self._service.chores.add(EMBED)
        self._mark(EMBED, running=True)
        self._session.job(work, on_done, partial(self._on_error, EMBED, True), "background")

    @property
    def indexing(self) -> bool:
        return EMBED in self.running

    def _on_error(self, name: str, announce: bool, error: Exception) -> None:
        self._mark(name, running=False)
        was_cancelled = isinstance(error, CancelledError)
        if name == EMBED:
            self._service.chores.discard(EMBED)  # or it would start again at once
        if name == EMBED and was_cancelled:
            self._session.say("Paused. It goes on at the next start.")
        elif announce or not was_cancelled:
            self._session.report(error)

    def _mark(self, name: str, *, running: bool) -> None:
        (self.running.add if running else self.running.discard)(name)
        if name != SYNC:  # it runs every second, and nothing shows it
            self.jobs_changed.emit(self.jobs)

    @Slot(object)
    def _on_overview(self, overview: Overview) -> None:
        self._session.read("jobs", schedule.jobs, self._on_jobs)
        if overview.meaning.waiting:
            self._session.read("embedding due", self._service.due, self._run_all)

    def _on_jobs(self, found: list[JobStatus]) -> None:
        self.jobs = found
        self.jobs_changed.emit(found)
