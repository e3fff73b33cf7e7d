"""A button that shows its key."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QPushButton

from memgui.gui import theme
from memgui.gui.widgets import painting


class KeyedButton(QPushButton):
    def __init__(self, text: str, key: str, on_click: Callable[[], None], look: str = "") -> None:
        super().__init__(text)
        self._key = key
        self.setProperty("look", look)
        self.setProperty("keyed", True)
        self.setAccessibleDescription(f"Key {key}")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.clicked.connect(lambda: on_click())

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        tone = "on_accent" if self.property("look") == "primary" and self.isEnabled() else "muted"
        with QPainter(self) as painter:
            painter.setOpacity(0.75)
            area = self.rect().adjusted(0, 1, -12, 0)
            painting.text(painter, area, self._key, tone, theme.font(painting.SMALL), painting.RIGHT)
