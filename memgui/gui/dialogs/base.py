"""The frame that all dialogs share, and a dialog that asks for one line of text."""

from collections.abc import Callable

from PySide6.QtCore import Qt, Slot
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QDialog, QLineEdit, QScrollArea, QWidget

from memgui.gui.runtime.workers import Task
from memgui.gui.widgets import tabbing
from memgui.gui.widgets.basics import STRETCH, Item, button, column, label, panel, row, scrolling
from memgui.gui.widgets.forms import form
from memgui.gui.widgets.waiting import WaitingLine


class Dialog(QDialog):
    """A dialog with a heading, a sentence, the content, a line for progress or a problem, and buttons."""

    def __init__(self, parent: QWidget, title: str, hint: str, verb: str, width: int = 480) -> None:
        super().__init__(parent.window())
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(width)
        self.heading, self.hint = label(title, scale=1.25, strong=True), label(hint, "muted", wrap=True)
        self._waiting = WaitingLine()
        self.note = self._waiting.note
        self.cancel_button, self.ok_button = (
            button("Cancel", self.reject),
            button(verb, self.confirm, "primary"),
        )
        self.ok_button.setDefault(True)
        self._content = column(spacing=10)
        self.buttons = row(STRETCH, self.cancel_button, self.ok_button)
        parts = self.heading, self.hint, 4, self._content, self._waiting, 4, self.buttons
        layout = column(*parts, margins=(22, 20, 22, 18))
        layout.setStretchFactor(self._content, 1)
        self.setLayout(layout)
        self.hint.setVisible(bool(hint))
        self._waiting.told.connect(self._make_room)

    def add(self, *items: Item) -> None:
        self._content.addLayout(column(*items, spacing=10))

    def add_scrolling(self, *widgets: QWidget, height: int = 260) -> QScrollArea:
        """Add widgets in a card that scrolls, and return its scroll area."""
        area = scrolling(panel(column(*widgets, STRETCH, spacing=10, margins=(12, 10, 12, 10))))
        area.setMinimumHeight(height)
        self.add(panel(column(area, margins=(3, 3, 3, 3)), "card"))
        return area

    def confirm(self) -> None:
        """Respond to the main button. A subclass does its work here."""
        self.accept()

    def tell(self, message: str, tone: str = "bad") -> None:
        """Show a message under the content. An empty one hides that line."""
        self._waiting.tell(message, tone)

    def wait_for(self, task: Task) -> None:
        """Show a task's progress here. Until `done_waiting`, Cancel stops the task and not the dialog."""
        self.ok_button.setEnabled(False)
        self._waiting.begin(task)

    def done_waiting(self, error: Exception | None = None) -> None:
        """End what `wait_for` began, and show the error if there is one."""
        self.ok_button.setEnabled(True)
        self._waiting.end(error)

    def on_failed(self, error: Exception) -> None:
        self.done_waiting(error)

    def reject(self) -> None:
        if task := self._waiting.task:
            task.cancel()
        else:
            super().reject()

    @Slot()
    def _make_room(self) -> None:
        if self.isVisible():
            self.resize(self.width(), max(self.height(), self.heightForWidth(self.width())))

    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous():
            self.resize(
                self.width(), self.heightForWidth(self.width())
            )  # Qt's guess is for a narrower dialog
            if self.focusWidget() is None:
                self.focusNextChild()
        super().showEvent(event)

    def focusNextPrevChild(self, forward: bool) -> bool:
        return tabbing.move_focus(self, [self], forward=forward)


def ask_text(parent: QWidget, title: str, hint: str, prompt: str, on_text: Callable[[str], None]) -> None:
    """Open a dialog that asks for one line of text, and pass the answer to `on_text`."""
    dialog, field = Dialog(parent, title, hint, title), QLineEdit()
    dialog.add(form((prompt, field)))
    dialog.ok_button.setEnabled(False)
    field.textChanged.connect(lambda text: dialog.ok_button.setEnabled(bool(text.strip())))
    dialog.accepted.connect(lambda: on_text(field.text().strip()))
    dialog.open()
    field.setFocus()
