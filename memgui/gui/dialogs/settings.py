"""Settings: the decay curve with a preview, recall modes, the background jobs, review and agents."""

from functools import partial
from typing import Any, get_args

from PySide6.QtCore import Qt, Slot
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QCheckBox, QDoubleSpinBox, QGridLayout, QSpinBox, QTabWidget, QWidget

from memgui.access import identity
from memgui.background.schedule import JobStatus
from memgui.domain import phrases
from memgui.domain.decay import Band, Decay
from memgui.domain.settings import Settings
from memgui.errors import MemguiError
from memgui.gui.dialogs.base import Dialog
from memgui.gui.dialogs.connect import ConnectDialog
from memgui.gui.runtime.http_process import Server
from memgui.gui.runtime.scheduler import Scheduler
from memgui.gui.runtime.session import Session
from memgui.gui.widgets.basics import STRETCH, Item, button, card, column, label, panel, restyle, row
from memgui.gui.widgets.forms import choices, form
from memgui.gui.widgets.meaning_offer import MeaningOffer
from memgui.model import Layer, Outcome, Query, RecallMode
from memgui.store import config
from memgui.store.database import Store
from memgui.util import times
from memgui.util.progress import Progress

_DECAY = {
    "decay.grace_days": ("Stays at 100% for", " days", 1),
    "decay.stability_days": ("Then fades on a scale of", " days", 1),
    "decay.recall_growth": ("Each recall multiplies that by", "", 0.1),
    "decay.max_stability_days": ("Up to", " days", 30),
    "decay.exponent": ("Steepness", "", 0.05),
    "decay.fresh_above": ("Fresh above", "", 0.05),
    "decay.faded_below": ("Faded below", "", 0.05),
}
_MODES: dict[RecallMode, str] = {"perfect": "Perfect", "human": "Human"}
Counts = dict[Band, int]


class _Number(QDoubleSpinBox):
    def __init__(self, value: float, suffix: str, step: float) -> None:
        super().__init__(suffix=suffix, singleStep=step, maximum=10_000)
        self.setButtonSymbols(QDoubleSpinBox.ButtonSymbols.NoButtons)
        self.setValue(value)

    def textFromValue(self, value: float) -> str:
        return f"{value:g}".replace(".", self.locale().decimalPoint())


def _following(job: JobStatus) -> str:
    if job.next_at is None:
        return "Not scheduled."
    return "Due now." if job.next_at <= times.now() else f"Next {phrases.relative(job.next_at)}."


def _tab(hint: str, *items: Item) -> QWidget:
    return panel(column(label(hint, "muted", wrap=True), *items, STRETCH, spacing=12, margins=(0, 14, 0, 0)))


class SettingsDialog(Dialog):
    def __init__(self, parent: QWidget, session: Session, scheduler: Scheduler, settings: Settings) -> None:
        super().__init__(parent, "Settings", "", "Save", 660)
        self._session, self._scheduler, self._settings = session, scheduler, settings
        values = settings.flat()
        self.numbers = {
            name: _Number(values[name], suffix, step) for name, (_, suffix, step) in _DECAY.items()
        }
        self.modes = {f"mode.{layer}": choices(_MODES) for layer in get_args(Layer)}
        for name, choice in self.modes.items():
            choice.setMinimumWidth(180)
            choice.setCurrentIndex(choice.findData(values[name]))
        self.tabs = QTabWidget()
        self.tabs.tabBar().setAccessibleName("Sections")
        self.tabs.addTab(self._decay_tab(), "Decay")
        self.tabs.addTab(self._recall_tab(), "Recall")
        self.tabs.addTab(self._jobs_tab(values), "Background jobs")
        self.tabs.addTab(self._review_tab(settings), "Review")
        self.tabs.addTab(self._agents_tab(settings), "Agents")
        self.add(self.tabs)
        scheduler.jobs_changed.connect(self._show_jobs)
        self.finished.connect(self._stop_loading)
        self._show_jobs()
        self._preview()

    def _decay_tab(self) -> QWidget:
        for number in self.numbers.values():
            number.valueChanged.connect(self._preview)
        self.lifetime = label(wrap=True)
        self.effects = {band: label(strong=True) for band in ("fresh", "fading", "faded")}
        effects = form(*((band.capitalize(), text) for band, text in self.effects.items()))
        preview = card(label("With these settings", strong=True), self.lifetime, 4, effects, STRETCH)
        preview.setFixedWidth(260)
        fields = column(
            form(*((_DECAY[name][0], number) for name, number in self.numbers.items())),
            row(button("Use the defaults", self._reset, "link"), STRETCH),
        )
        return _tab(
            "Fading never removes or alters a memory. It shows what has gone unused.",
            row(fields, preview, spacing=20),
        )

    def _recall_tab(self) -> QWidget:
        hint = (
            "How an agent's recall ranks each layer. Perfect goes by relevance alone. "
            "Human favours what is fresh and leaves out what has faded. Search always finds everything."
        )
        return _tab(
            hint,
            row(
                form(
                    *(
                        (name.removeprefix("mode.").capitalize(), choice)
                        for name, choice in self.modes.items()
                    )
                ),
                STRETCH,
            ),
        )

    def _review_tab(self, settings: Settings) -> QWidget:
        from memgui.proposals.declaration import all_kinds, kind_named  # the launch must not load the finders

        self.personal_data = QCheckBox("Treat e-mail addresses, phone, card and account numbers as secrets")
        self.personal_data.setChecked(settings.review.personal_data)
        self.automatic = {
            kind.name: QCheckBox(kind.labels.title) for kind in all_kinds() if not kind.always_asks
        }
        grid = QGridLayout()
        for index, (kind, box) in enumerate(self.automatic.items()):
            box.setChecked(kind in settings.review.auto_approve)
            box.setToolTip(kind_named(kind).labels.heading)
            grid.addWidget(box, *divmod(index, 3))
        limits = (
            "Even then, whatever needs a choice, touches a forever memory or removes knowledge waits for you."
        )
        offer = MeaningOffer(self._session, self._scheduler, always=True)
        return _tab(
            "Nothing is approved without you, unless you allow it here.",
            label("Approve by itself", strong=True),
            grid,
            label(limits, "muted", wrap=True),
            label("What is looked for", strong=True),
            self.personal_data,
            offer,
        )

    def _agents_tab(self, settings: Settings) -> QWidget:
        self.agents_may_approve = QCheckBox("Let agents accept and reject what memgui has found")
        self.agents_may_approve.setChecked(settings.review.agents_may_approve)
        self.serving = QCheckBox("Serve it while this window is open, on port")
        self.serving.setChecked(settings.http.with_window)
        self.port = QSpinBox(minimum=1, maximum=65535, value=settings.http.port)
        self.port.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
        self.port.setAccessibleName("Port")
        self.token_button, self.server_state = button("Copy the token", self._copy_token), label(wrap=True)
        self._server = self._session.findChild(Server)
        if self._server:
            self._server.state_changed.connect(self._show_server)
        self._show_server()
        connect = button("Connect an agent…", lambda: ConnectDialog(self, self._session.path).open())
        limits = "An agent's own proposals, and whatever needs a choice, still wait for you."
        reach = "For programs on this computer. Whoever has the token can read, change and erase."
        return _tab(
            "Agents use this store over MCP, and scripts over HTTP.",
            card(
                row(label("MCP", strong=True), STRETCH, connect),
                self.agents_may_approve,
                label(limits, "muted", wrap=True),
            ),
            card(
                row(label("HTTP API", strong=True), STRETCH, self.token_button),
                row(self.serving, self.port, STRETCH),
                label(reach, "muted", wrap=True),
                self.server_state,
            ),
        )

    @Slot()
    def _show_server(self) -> None:
        self.server_state.setText(self._server.state if self._server else "")
        self.server_state.setVisible(bool(self.server_state.text()))
        restyle(self.server_state, tone="bad" if self._server and self._server.failed else "good")

    def _copy_token(self) -> None:
        def copy(token: str) -> None:
            QGuiApplication.clipboard().setText(token)
            self._session.say("Copied the token.")

        self._session.write(lambda store, progress: identity.token(store), copy)

    def _jobs_tab(self, values: dict[str, Any]) -> QWidget:
        grid = QGridLayout()
        grid.setColumnStretch(0, 1)
        grid.setVerticalSpacing(14)
        self.job_notes, self.run_buttons = {}, {}
        for index, job in enumerate(self._scheduler.jobs):
            name = f"every_hours.{job.name}"
            self.numbers[name] = hours = _Number(values[name], " h", 1)
            hours.setPrefix("every ")
            hours.setSpecialValueText("off")
            hours.setAccessibleName(f"Hours between runs: {job.title}")
            self.job_notes[job.name] = label(scale=0.94, wrap=True)
            self.run_buttons[job.name] = button("Run now", partial(self._scheduler.run, job.name))
            self.run_buttons[job.name].setAccessibleName(f"Run now: {job.title}")
            grid.addLayout(
                column(label(job.title, strong=True), self.job_notes[job.name], spacing=2), index, 0
            )
            grid.addWidget(hours, index, 1, Qt.AlignmentFlag.AlignTop)
            grid.addWidget(self.run_buttons[job.name], index, 2, Qt.AlignmentFlag.AlignTop)
        return _tab(
            "They run while memgui is open or serving, and catch up after sleep. 0 hours turns one off.",
            grid,
        )

    @Slot()
    def _show_jobs(self) -> None:
        for job in self._scheduler.jobs:
            running = job.name in self._scheduler.running
            self.job_notes[job.name].setText(
                "Running…" if running else f"{job.last_result} {_following(job)}"
            )
            restyle(self.job_notes[job.name], tone="bad" if job.last and job.last.failed else "muted")
            self.run_buttons[job.name].setEnabled(not running)

    def _changes(self) -> dict[str, Any]:
        values: dict[str, Any] = {name: number.value() for name, number in self.numbers.items()}
        values |= {name: choice.currentData() for name, choice in self.modes.items()}
        values["review.personal_data"] = self.personal_data.isChecked()
        values["review.agents_may_approve"] = self.agents_may_approve.isChecked()
        values |= {"http.with_window": self.serving.isChecked(), "http.port": self.port.value()}
        chosen, before = (
            [kind for kind, box in self.automatic.items() if box.isChecked()],
            self._settings.review.auto_approve,
        )
        stored = self._settings.flat()
        if set(chosen) != set(before):
            values["review.auto_approve"] = chosen
        return {name: value for name, value in values.items() if value != stored[name]}

    def _reset(self) -> None:
        for name, value in Settings().flat("decay").items():
            self.numbers[name].setValue(value)

    @Slot()
    def _preview(self) -> None:
        try:
            decay = self._settings.changed(self._changes()).decay
        except MemguiError as error:
            self.tell(str(error))
            return
        self.tell("")
        days = (round(decay.lifetime(0, recalls).total_seconds() / 86400) for recalls in (0, 3))
        self.lifetime.setText(
            "An unused memory fades after {:,} days, and one recalled on three days after {:,}.".format(*days)
        )
        self._session.read(self, partial(_counts, (self._settings.decay, decay)), self._show_effects, "slow")

    def _show_effects(self, counts: list[Counts]) -> None:
        before, after = counts
        for band in after.keys() & self.effects.keys():
            changed = f"{before[band]:,} → " if before[band] != after[band] else ""
            self.effects[band].setText(f"{changed}{after[band]:,}")

    @Slot()
    def _stop_loading(self) -> None:
        self._session.cancel(self)

    def confirm(self) -> None:
        def save(store: Store, progress: Progress) -> Outcome:
            config.save(store, changes, progress)
            return Outcome("Settings saved.")

        if changes := self._changes():
            self.wait_for(self._session.write(save, lambda _: self.accept(), self.on_failed))
        else:
            self.accept()


def _counts(decays: tuple[Decay, ...], store: Store) -> list[Counts]:
    from memgui.memories.timeline import timeline

    return [timeline(store, Query(), decay=decay).now() for decay in decays]
