"""Says what just happened, and offers to undo it."""

from PySide6.QtCore import QEvent, QObject, QTimer, Slot
from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent
from PySide6.QtWidgets import QFrame, QWidget

from memgui.gui import theme
from memgui.gui.runtime.session import Session
from memgui.gui.widgets import inert
from memgui.gui.widgets.basics import button, label, restyle, row
from memgui.model import Outcome, Step

_SHOWN_MS = 9000
_WIDEST = 620
_ABOVE_A_STRIP = 46
_TEXT_AT_MOST = 500


class Toast(QFrame):
    def __init__(self, session: Session, over: QWidget) -> None:
        super().__init__(over)
        self.setObjectName("toast")
        self._session, self._over = session, over
        self._step: Step | None = None
        self.message = label(wrap=True)
        self.undo_button = button("Undo", self._undo, "link")
        self.undo_button.setFont(theme.font(strong=True))
        dismiss = button("", self.hide, "quiet")
        dismiss.setIcon(theme.icon("close"))
        dismiss.setAccessibleName("Dismiss")
        layout = row(self.message, self.undo_button, dismiss, margins=(14, 9, 8, 9))
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self._timer = QTimer(self, singleShot=True, interval=_SHOWN_MS)
        self._timer.timeout.connect(self._expire)
        self.hide()
        over.installEventFilter(self)
        session.said.connect(self._say)
        session.failed.connect(self._fail)
        session.replaced.connect(self.undo_button.hide)

    @Slot(object)
    def _say(self, outcome: Outcome) -> None:
        self._show(outcome.message, outcome.step, failed=False)
        self._timer.start()

    @Slot(str)
    def _fail(self, message: str) -> None:
        self._show(message, None, failed=True)
        self._timer.stop()  # a failure waits to be read

    def _show(self, message: str, step: Step | None, *, failed: bool) -> None:
        self._step = step
        self.message.setText(inert.cut(message, _TEXT_AT_MOST))
        self.undo_button.setText("Redo" if step and step.purpose == "undo" else "Undo")
        self.undo_button.setVisible(step is not None)
        restyle(self, failed=failed)
        self.show()
        self.raise_()
        self._place()
        QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self, message))

    def leave_page(self) -> None:
        if self.property("failed"):
            self.hide()

    def _undo(self) -> None:
        if self._step:
            self._session.undo(self._step.id)
        self.hide()

    @Slot()
    def _expire(self) -> None:
        if self.underMouse():
            self._timer.start()
        else:
            self.hide()

    def _place(self) -> None:
        wanted = self.fontMetrics().horizontalAdvance(self.message.text()) + 80 + 60 * bool(self._step)
        width = min(wanted, _WIDEST, self._over.width() * 55 // 100)
        height = self.heightForWidth(width)
        # On the left, over a list: the panes on the right have their buttons at the bottom.
        self.setGeometry(18, self._over.height() - height - _ABOVE_A_STRIP, width, height)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._place()
        return False
