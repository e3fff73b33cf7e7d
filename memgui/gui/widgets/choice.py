"""Menus that pick one value."""

from collections.abc import Callable, Iterable
from typing import Any

from PySide6.QtCore import Signal, Slot
from PySide6.QtWidgets import QMenu, QPushButton

from memgui.gui.widgets.basics import literal, restyle

Options = Callable[[], Iterable[tuple[str, Any]]]
_OPTIONS_AT_MOST = 60


def plain_options(values: Iterable[str]) -> list[tuple[str, str]]:
    return [(value, value) for value in values]


def add_options(
    menu: QMenu, options: Iterable[tuple[str, Any]], current: Any, choose: Callable[[Any], None]
) -> None:
    for text, value in list(options)[:_OPTIONS_AT_MOST]:
        item = menu.addAction(literal(text[:80]))
        item.setCheckable(True)
        item.setChecked(value == current)
        item.triggered.connect(lambda _=False, value=value: choose(value))


class ChoiceButton(QPushButton):
    """Shows what is chosen. None, under the label `anything`, is the choice that filters nothing."""

    changed = Signal()

    def __init__(self, anything: str, options: Options) -> None:
        super().__init__(anything)
        self.value: Any = None
        self._options: Options = lambda: [(anything, None), *options()]
        self.setProperty("look", "menu")
        self.setMenu(QMenu(self))
        self.menu().aboutToShow.connect(self._fill)

    def choose(self, value: Any) -> None:
        self.value = value
        self.setText(literal(next((text for text, one in self._options() if one == value), str(value))[:24]))
        restyle(self, active=value is not None)
        self.changed.emit()

    @Slot()
    def _fill(self) -> None:
        self.menu().clear()
        add_options(self.menu(), self._options(), self.value, self.choose)
