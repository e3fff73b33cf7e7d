"""The dialog for an unexpected exception, and the hook that opens it."""

import sys
from types import TracebackType

from PySide6.QtCore import QObject, Qt, Signal, Slot
from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import QApplication, QMainWindow, QPlainTextEdit, QWidget

from memgui.errors import whereabouts
from memgui.gui.dialogs.base import Dialog
from memgui.gui.widgets.basics import button


class BugDialog(Dialog):
    def __init__(self, parent: QWidget, details: str) -> None:
        hint = "What was saved is safe. These details hold no memory text, and help to find the fault."
        super().__init__(parent, "Something went wrong in memgui", hint, "Close", 620)
        self.details = QPlainTextEdit(details, readOnly=True)
        self.details.setAccessibleName("Details")
        self.details.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.add(self.details)
        self.copy_button = button("Copy details", self._copy)
        self.buttons.insertWidget(0, self.copy_button)
        self.cancel_button.hide()

    def _copy(self) -> None:
        QApplication.clipboard().setText(self.details.toPlainText())
        self.tell("Copied.", "muted")


class BugHook(QObject):
    """Logs an uncaught exception, and shows it in a dialog on the GUI thread.

    It is for `sys.excepthook`, which is called on any thread, and even in the middle of painting.
    """

    _happened = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._shown: set[str] = set()
        self._happened.connect(self._show, Qt.ConnectionType.QueuedConnection)

    def __call__(self, kind: type[BaseException], bug: BaseException, trace: TracebackType | None) -> None:
        print(details := whereabouts(bug), file=sys.stderr)
        self._happened.emit(details)

    @Slot(str)
    def _show(self, details: str) -> None:
        windows = [widget for widget in QApplication.topLevelWidgets() if isinstance(widget, QMainWindow)]
        parent = QApplication.activeWindow() or next(filter(QWidget.isVisible, windows), None)
        if parent and details not in self._shown:  # one that a timer repeats must not bury the window
            self._shown.add(details)
            BugDialog(parent, details).open()
