"""The dialog that checks the store, and shows what it found."""

from PySide6.QtWidgets import QWidget

from memgui import doctor
from memgui.gui.dialogs.base import Dialog
from memgui.gui.runtime.session import Session
from memgui.gui.widgets.basics import column, label, panel
from memgui.gui.widgets.forms import form

_TONES = {"good": "", "warning": "warn", "fault": "bad"}


class DoctorDialog(Dialog):
    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent, "Check the store", "This only looks. It changes nothing.", "Close", 620)
        self._session, self._findings = session, column()
        self.add_scrolling(panel(self._findings), height=190)
        self.wait_for(session.job(doctor.examine, self._show, self.on_failed))

    def _show(self, diagnosis: doctor.Diagnosis) -> None:
        self.done_waiting()
        self.heading.setText("The store is sound" if diagnosis.sound else "The store is damaged")
        rows = (
            (check.name, label(check.finding, _TONES[check.level], wrap=True)) for check in diagnosis.checks
        )
        self._findings.addLayout(form(*rows))
        self.cancel_button.hide()
        self.ok_button.setFocus()
        if not diagnosis.sound:
            self.finished.connect(lambda: self._session.damaged.emit())
