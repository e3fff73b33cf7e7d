"""The status line: what is on show, the work in progress, and what runs next."""

from typing import get_args

from PySide6.QtCore import Slot
from PySide6.QtWidgets import QFrame, QProgressBar

from memgui.domain import phrases
from memgui.gui import theme
from memgui.gui.runtime.scheduler import Scheduler
from memgui.gui.runtime.session import Session
from memgui.gui.runtime.workers import Task
from memgui.gui.widgets.basics import ElidedLabel, button, label, panel, restyle, row
from memgui.gui.widgets.waiting import show_fraction
from memgui.model import Layer
from memgui.util.progress import ProgressStatus


class StatusLine(QFrame):
    def __init__(self, session: Session, scheduler: Scheduler) -> None:
        super().__init__()
        self.setObjectName("status")
        self.setFixedHeight(self.fontMetrics().height() + 15)
        self._session, self._scheduler = session, scheduler
        self._running: dict[Task, ProgressStatus] = {}
        self.summary, self.activity = ElidedLabel(scale=0.92), label(tone="muted", scale=0.92)
        self._bar = QProgressBar(textVisible=False)
        self._bar.setFixedWidth(140)
        self._bar.setAccessibleName("Progress")
        self.cancel_button, self.schedule_button = (
            button("Cancel", self._cancel, "link"),
            button("", look="quiet"),
        )
        for small in (self.cancel_button, self.schedule_button):
            small.setFont(theme.font(0.92))
        self.schedule_button.setToolTip("See the background jobs")
        self.schedule_button.setAccessibleName("Background jobs")
        self.work = panel(row(self.activity, self._bar, self.cancel_button))
        self.setLayout(row(self.summary, self.work, self.schedule_button, margins=(16, 1, 12, 0)))
        self.work.hide()
        session.working.connect(self._on_working)
        scheduler.jobs_changed.connect(self._show_schedule)

    @Slot(object, object)
    def _on_working(self, task: Task, status: ProgressStatus | None) -> None:
        if status is None:
            self._running.pop(task, None)
        else:
            self._running[task] = status
        self.work.setVisible(bool(self._running))
        self.schedule_button.setVisible(not self._running)
        for shown in list(self._running.values())[-1:]:
            self.activity.setText(f"{shown.label[:40]}…")
            show_fraction(self._bar, shown.fraction)

    def _cancel(self) -> None:
        for task in list(self._running)[-1:]:
            task.cancel()

    @Slot()
    def _show_schedule(self) -> None:
        if (overview := self._session.overview) is None:
            return
        jobs = {job.name: job for job in self._scheduler.jobs}
        problems = [
            f"{job.title} failed" for job in jobs.values() if job.last and job.last.failed and job.next_at
        ]
        if overview.erasure_pending:
            problems.append("Erasure not finished: something is reading the store")
        human = len(overview.human_layers)
        mode = {0: "Perfect", len(get_args(Layer)): "Human"}.get(human, "Mixed")
        parts = [f"Recall mode: {mode}"]
        if "tick" in jobs and (next_tick := jobs["tick"].next_at):
            parts.append(f"next tick {phrases.due(next_tick)}")
        self.schedule_button.setText(" · ".join(problems or parts))
        restyle(self.schedule_button, tone="bad" if problems else "")
