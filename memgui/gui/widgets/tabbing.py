"""Tab visits widgets in the order of the layout.

Qt's own order is that of creation, which puts whatever was refilled last. It also stops at each page that
hands its focus to a list, and so goes round in circles there.
"""

from collections.abc import Iterable, Iterator

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QBoxLayout, QLayout, QScrollArea, QSplitter, QTabWidget, QWidget


def move_focus(window: QWidget, parts: Iterable[QWidget | None], *, forward: bool) -> bool:
    """Move the focus to the next or previous widget in `parts`.

    False if there is none. It is for a window's `focusNextPrevChild`, which Qt also calls when what has the
    focus is hidden.
    """
    stops = [stop for part in parts for stop in _stops(part)][:: 1 if forward else -1]
    focused = window.focusWidget()
    after = stops.index(focused) + 1 if focused in stops else 0
    usable = (stop for stop in stops[after:] + stops[:after] if stop.isEnabled() and stop.isVisibleTo(window))
    if (target := next(usable, None)) is None:
        return False
    target.setFocus(Qt.FocusReason.TabFocusReason if forward else Qt.FocusReason.BacktabFocusReason)
    for area in window.findChildren(QScrollArea):
        if area.isAncestorOf(target) and target.visibleRegion().isEmpty():
            area.ensureWidgetVisible(target)
    return True


def _stops(part: QWidget | QLayout | None) -> Iterator[QWidget]:
    inside: list[QWidget | QLayout | None] = []
    match part:
        case QLayout():
            items = filter(None, map(part.itemAt, range(part.count())))
            inside = [item.widget() or item.layout() for item in items]
            if isinstance(part, QBoxLayout) and part.direction() == QBoxLayout.Direction.BottomToTop:
                inside.reverse()
        case QSplitter():
            inside = [part.widget(index) for index in range(part.count())]
        case QScrollArea():
            inside = [part.widget()]
        case QTabWidget():
            inside = [part.tabBar(), part.currentWidget()]
        case QWidget() if part.focusPolicy() & Qt.FocusPolicy.TabFocus and not part.layout():
            yield part
        case QWidget():
            inside = [part.layout()]
    for child in inside:
        yield from _stops(child)
