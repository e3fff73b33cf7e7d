"""The frame that all dialogs share, and the two simplest."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QLineEdit, QPlainTextEdit, QProgressBar, QWidget

from memgui.errors import CancelledError
from memgui.gui.session import explanation
from memgui.gui.widgets.basics import STRETCH, Item, button, column, label, restyle, row
from memgui.gui.widgets.forms import form
from memgui.gui.workers import Task
from memgui.progress import Status


def show_fraction(bar: QProgressBar, fraction: float | None) -> None:
    bar.setRange(0, 0 if fraction is None else 1000)
    bar.setValue(round((fraction or 0) * 1000))


class Dialog(QDialog):
    """A heading, a sentence, the content, a line for progress or a problem, and the buttons."""

    def __init__(self, parent: QWidget, title: str, hint: str, verb: str, width: int = 480) -> None:
        super().__init__(parent.window())
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(width)
        self._task: Task | None = None
        self.heading, self.hint = label(title, scale=1.25, strong=True), label(hint, "muted", wrap=True)
        self.note, self._bar = label(wrap=True), QProgressBar(textVisible=False)
        self.cancel_button, self.ok_button = (
            button("Cancel", self.reject),
            button(verb, self.confirm, "primary"),
        )
        self.ok_button.setDefault(True)
        self._content = column(spacing=10)
        self.buttons = row(STRETCH, self.cancel_button, self.ok_button)
        parts = self.heading, self.hint, 4, self._content, self.note, self._bar, 4, self.buttons
        self.setLayout(column(*parts, margins=(22, 20, 22, 18)))
        self.hint.setVisible(bool(hint))
        self.note.hide()
        self._bar.hide()

    def add(self, *items: Item) -> None:
        self._content.addLayout(column(*items, spacing=10))

    def confirm(self) -> None:
        self.accept()

    def tell(self, message: str, tone: str = "bad") -> None:
        self.note.setText(message)
        restyle(self.note, tone=tone)
        self.note.setVisible(bool(message))
        self.resize(self.width(), max(self.height(), self.heightForWidth(self.width())))

    def wait_for(self, task: Task) -> None:
        """Show a task's progress here. Until `done_waiting`, Cancel stops the task and not the dialog."""
        self._task, task.on_status = task, self._on_status
        self.set_busy(True)
        self._on_status(Status("Starting"))

    def done_waiting(self) -> None:
        self._task = None
        self.set_busy(False)
        self.tell("")

    def set_busy(self, busy: bool) -> None:
        self.ok_button.setEnabled(not busy)
        self._bar.setVisible(busy)

    def on_failed(self, error: Exception) -> None:
        self.done_waiting()
        self.tell(explanation(error), "muted" if isinstance(error, CancelledError) else "bad")

    def _on_status(self, status: Status) -> None:
        self.tell(f"{status.label}…", "muted")
        show_fraction(self._bar, status.fraction)

    def reject(self) -> None:
        self._task.cancel() if self._task else super().reject()


def ask_text(parent: QWidget, title: str, hint: str, prompt: str, on_text: Callable[[str], None]) -> None:
    dialog, field = Dialog(parent, title, hint, title), QLineEdit()
    dialog.add(form((prompt, field)))
    dialog.ok_button.setEnabled(False)
    field.textChanged.connect(lambda text: dialog.ok_button.setEnabled(bool(text.strip())))
    dialog.accepted.connect(lambda: on_text(field.text().strip()))
    dialog.open()
    field.setFocus()


def show_details(parent: QWidget, title: str, hint: str, details: str) -> None:
    """Text that can be read and copied."""
    dialog, text = Dialog(parent, title, hint, "Close", 620), QPlainTextEdit(details, readOnly=True)
    text.setAccessibleName("Details")
    dialog.add(text)
    dialog.cancel_button.hide()
    dialog.open()
