"""The placeholder for a list or page that has nothing to show."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QPushButton,
    QStackedWidget,
    QWidget,
)

from memgui.gui.widgets.basics import STRETCH, Icon, column, label, row


class EmptyState(QWidget):
    """Says why there is nothing here, and what to do next."""

    def __init__(self, icon: str, *buttons: QPushButton) -> None:
        super().__init__()
        for first in buttons[:1]:
            self.setFocusProxy(first)
        self.heading, self.hint = label(scale=1.2, strong=True, wrap=True), label(tone="muted", wrap=True)
        for text in (self.heading, self.hint):
            text.setAlignment(Qt.AlignmentFlag.AlignCenter)
        picture, actions = row(STRETCH, Icon(icon, "faint", 36), STRETCH), row(STRETCH, *buttons, STRETCH)
        self.setLayout(
            column(STRETCH, picture, 4, self.heading, self.hint, 8, actions, STRETCH, margins=(32, 8, 32, 8))
        )

    def say(self, heading: str, hint: str) -> None:
        self.heading.setText(heading)
        self.hint.setText(hint)


class Fillable(QStackedWidget):
    """Shows its content, or the empty state that stands in for it. The focus goes to whichever is on show."""

    def __init__(self, content: QWidget, empty: EmptyState, focus: QWidget | None = None) -> None:
        super().__init__()
        self._content, self._empty, self._focus = content, empty, focus or content
        self.addWidget(content)
        self.addWidget(empty)
        self.setFocusProxy(self._focus)

    def set_filled(self, filled: object) -> None:
        shown = self._content if filled else self._empty
        if shown is not self.currentWidget():
            focused = self.isAncestorOf(self.window().focusWidget())
            self.setCurrentWidget(shown)
            self.setFocusProxy(self._focus if filled else self._empty)
            if focused:
                self.setFocus()
