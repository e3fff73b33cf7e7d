"""Labels, buttons and layouts in the app's look. Text given to them is always shown as text."""

from collections.abc import Callable, Iterable

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QFontMetrics, QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QLabel,
    QLayout,
    QMenu,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QWidget,
)

from memgui.gui import theme
from memgui.gui.widgets import inert, painting

STRETCH = None
Item = QWidget | QLayout | int | None
"""In a row or column: a widget, a layout, a gap in pixels, or STRETCH."""
Margins = tuple[int, int, int, int]
_LABEL_AT_MOST = 700


def restyle(widget: QWidget, **properties: object) -> None:
    """Set the properties that the style sheet selects on."""
    changed = {name: value for name, value in properties.items() if widget.property(name) != value}
    for name, value in changed.items():
        widget.setProperty(name, value)
    if changed:
        widget.style().unpolish(widget)
        widget.style().polish(widget)


class Label(QLabel):
    """A label of plain text, cut where there is more than a label should lay out."""

    def __init__(self, text: str, *, wrap: bool) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
        self.setText(text)

    def setText(self, text: str) -> None:
        self._given, shown = text, inert.cut(text, _LABEL_AT_MOST)
        super().setText(inert.breakable(shown) if self.wordWrap() else inert.marked(shown))

    def text(self) -> str:
        return self._given


def label(
    text: str = "", tone: str = "", scale: float = 1.0, *, strong: bool = False, wrap: bool = False
) -> QLabel:
    made = Label(text, wrap=wrap)
    made.setFont(theme.font(scale, strong=strong))
    made.setProperty("tone", tone)
    if wrap:
        made.setMinimumWidth(40)  # or one long word would widen the window
    return made


class ElidedLabel(QLabel):
    """A label of one line, which ends in "…" when there is no room."""

    def __init__(self, tone: str = "muted", scale: float = 1.0, *, strong: bool = False) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self._tone = tone
        self.setFont(theme.font(scale, strong=strong))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def setText(self, text: str) -> None:
        super().setText(" ".join(inert.marked(text[:_LABEL_AT_MOST]).split()))
        self.setToolTip(inert.tooltip(text))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            align = self.alignment() | Qt.AlignmentFlag.AlignVCenter
            painting.text(painter, self.rect(), self.text(), self._tone, self.font(), align)


class Pill(QWidget):
    """A short text on a rounded, tinted background."""

    def __init__(self, text: str = "", tone: str = "muted") -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.text, self._tone = text, tone
        self.setAccessibleName(text)

    def sizeHint(self) -> QSize:
        return painting.pill_size(self.text)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painting.pill(painter, self.rect(), self.text, self._tone)


class Count(Pill):
    """A pill of memgui's own words, which is never cut short."""

    def sizeHint(self) -> QSize:
        words = QFontMetrics(theme.font(painting.SMALL)).horizontalAdvance(self.text)
        return painting.pill_size("") + QSize(words, 0)

    def paintEvent(self, event: QPaintEvent) -> None:
        font, centre = theme.font(painting.SMALL), Qt.AlignmentFlag.AlignCenter
        with QPainter(self) as painter:
            painting.rounded(painter, self.rect(), self._tone, self.height() / 2, 0.15)
            painting.text(painter, self.rect(), self.text, self._tone, font, centre)


class Icon(QWidget):
    def __init__(self, name: str, tone: str = "muted", size: int = 16) -> None:
        super().__init__()
        self._look = name, tone, size
        self.setFixedSize(size, size)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, theme.pixmap(*self._look))


class Button(QPushButton):
    """A button that Enter presses while it has the focus, in a window as in a dialog."""

    def __init__(self, text: str) -> None:
        super().__init__(text, autoDefault=False)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.click()
        else:
            super().keyPressEvent(event)


def button(
    text: str, on_click: Callable[[], object] | None = None, look: str = "", tip: str = ""
) -> QPushButton:
    made = Button(inert.literal(text))
    made.setProperty("look", look)
    made.setToolTip(inert.tooltip(tip))
    made.setCursor(Qt.CursorShape.PointingHandCursor)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    if on_click:
        made.clicked.connect(lambda: on_click())
    return made


def menu_button(text: str, menu: QMenu | None = None) -> QPushButton:
    made = button(text, look="menu")
    made.setMenu(menu or QMenu(made))
    return made


def _box(
    direction: QBoxLayout.Direction, items: Iterable[Item], spacing: int, margins: Margins
) -> QBoxLayout:
    layout = QBoxLayout(direction)
    layout.setSpacing(spacing)
    layout.setContentsMargins(*margins)
    for item in items:
        if item is STRETCH:
            layout.addStretch(1)
        elif isinstance(item, int):
            layout.addSpacing(item)
        elif isinstance(item, QWidget):
            fills = isinstance(item, ElidedLabel) and direction == QBoxLayout.Direction.LeftToRight
            layout.addWidget(item, int(fills))
        else:
            layout.addLayout(item)
    return layout


def row(*items: Item, spacing: int = 8, margins: Margins = (0, 0, 0, 0)) -> QBoxLayout:
    return _box(QBoxLayout.Direction.LeftToRight, items, spacing, margins)


def column(*items: Item, spacing: int = 8, margins: Margins = (0, 0, 0, 0)) -> QBoxLayout:
    return _box(QBoxLayout.Direction.TopToBottom, items, spacing, margins)


def panel(layout: QLayout, look: str = "") -> QFrame:
    """Wrap a layout in a widget. `look` is "card", "bar" or "banner"."""
    made = QFrame()
    made.setObjectName(look)
    made.setLayout(layout)
    return made


def card(*items: Item, spacing: int = 8) -> QFrame:
    return panel(column(*items, spacing=spacing, margins=(14, 12, 14, 12)), "card")


def top_bar(*items: Item) -> QFrame:
    bar = panel(row(*items, margins=(16, 0, 16, 0)), "bar")
    bar.setFixedHeight(bar.fontMetrics().height() + 40)
    return bar


def scrolling(content: QWidget) -> QScrollArea:
    area = QScrollArea(widgetResizable=True)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(content)
    return area


def side_pane(*items: Item, spacing: int = 10, at_least: int = 0) -> QScrollArea:
    """A scrolling column, to go beside a list."""
    area = scrolling(panel(column(*items, STRETCH, spacing=spacing, margins=(18, 16, 16, 16))))
    area.setMinimumWidth(at_least)
    return area


def clear(layout: QLayout) -> None:
    """Delete a layout's widgets. Any stretch stays."""
    for index in reversed(range(layout.count())):
        if (item := layout.itemAt(index)) and (old := item.widget()):
            layout.removeWidget(old)
            old.hide()
            old.deleteLater()


def refill(layout: QBoxLayout, widgets: Iterable[QWidget]) -> None:
    """Replace a layout's widgets with these."""
    clear(layout)
    for index, widget in enumerate(widgets):
        layout.insertWidget(index, widget)
