"""Labels, buttons and layouts in the app's look. Text given to them is always shown as text."""

import sys
from collections.abc import Callable, Iterable, Mapping

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QKeySequence, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QLabel,
    QLayout,
    QMenu,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QStackedWidget,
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
    """Plain text, cut where there is more than a label should lay out."""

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
    """One line that gives way when there is no room."""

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


class Icon(QWidget):
    def __init__(self, name: str, tone: str = "muted", size: int = 16) -> None:
        super().__init__()
        self._look = name, tone, size
        self.setFixedSize(size, size)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, theme.pixmap(*self._look))


def button(
    text: str, on_click: Callable[[], object] | None = None, look: str = "", tip: str = ""
) -> QPushButton:
    made = QPushButton(inert.literal(text), autoDefault=False)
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


def shortcut(keys: str) -> QKeySequence:
    """What a Mac calls Delete is Backspace."""
    return QKeySequence(keys.replace("Del", "Backspace") if sys.platform == "darwin" else keys)


def keys_text(keys: str) -> str:
    """As this platform writes them."""
    return shortcut(keys).toString(QKeySequence.SequenceFormat.NativeText).replace("Return", "Enter")


def action(
    parent: QWidget,
    text: str,
    on_trigger: Callable[[], object],
    keys: str | QKeySequence.StandardKey | None = None,
) -> QAction:
    made = QAction(text, parent)
    made.setMenuRole(QAction.MenuRole.NoRole)  # or macOS would guess one from the text
    if isinstance(keys, str):
        made.setShortcut(shortcut(keys))
    elif keys is not None:
        made.setShortcuts(keys)
    made.triggered.connect(lambda: on_trigger())
    return made


def bind_keys(widget: QWidget, responses: Mapping[str, Callable[[], object]]) -> None:
    """Keys that work while the focus is in this widget."""
    for keys, respond in responses.items():
        made = action(widget, keys, respond, keys)
        made.setShortcutContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
        widget.addAction(made)


def fill_menu(menu: QMenu, actions: Iterable[QAction | None]) -> QMenu:
    """None is a separator."""
    for one in actions:
        menu.addAction(one) if one else menu.addSeparator()
    return menu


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
    """A layout as a widget. `look` is "card", "bar" or "banner"."""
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
    clear(layout)
    for index, widget in enumerate(widgets):
        layout.insertWidget(index, widget)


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
    """Content, or the empty state that stands in for it. The focus goes to whichever is on show."""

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
