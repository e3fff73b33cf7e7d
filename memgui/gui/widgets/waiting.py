"""The line under a form that shows a task's progress, or a problem."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QProgressBar, QWidget

from memgui.errors import CancelledError
from memgui.gui.runtime.session import explanation
from memgui.gui.runtime.workers import Task
from memgui.gui.widgets.basics import column, label, restyle
from memgui.util.progress import ProgressStatus


def show_fraction(bar: QProgressBar, fraction: float | None) -> None:
    """Set a progress bar to a fraction, or to "busy" for None."""
    bar.setRange(0, 0 if fraction is None else 1000)
    bar.setValue(round((fraction or 0) * 1000))


class WaitingLine(QWidget):
    changed = Signal()
    """A task has begun or ended."""
    told = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.task: Task | None = None
        self.note, self._bar = label(wrap=True), QProgressBar(textVisible=False)
        self._bar.setAccessibleName("Progress")
        self.setLayout(column(self.note, self._bar, spacing=6))
        self.end()

    def tell(self, message: str, tone: str = "bad") -> None:
        """Show a message. An empty one hides the line."""
        self.note.setText(message)
        restyle(self.note, tone=tone)
        self.setHidden(not message)
        self.told.emit()

    def begin(self, task: Task) -> None:
        """Show a task's progress here."""
        self.task, task.on_status = task, self._on_status
        self._bar.show()
        self._on_status(ProgressStatus("Starting"))
        self.changed.emit()

    def end(self, error: Exception | None = None) -> None:
        """Stop showing progress, and show the error if there is one."""
        self.task = None
        self._bar.hide()
        self.tell(
            explanation(error) if error else "", "muted" if isinstance(error, CancelledError) else "bad"
        )
        self.changed.emit()

    def _on_status(self, status: ProgressStatus) -> None:
        self.tell(f"{status.label}…", "muted")
        show_fraction(self._bar, status.fraction)
