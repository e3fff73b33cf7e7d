"""Menus that pick one value."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from PySide6.QtCore import Qt, Signal, Slot
from PySide6.QtWidgets import QMenu, QWidget

from memgui.gui.dialogs.palette import Palette, PaletteEntry
from memgui.gui.widgets.actions import action
from memgui.gui.widgets.basics import Button, restyle
from memgui.gui.widgets.inert import literal

Options = Callable[[], Iterable[tuple[str, Any]]]
_IN_A_MENU_AT_MOST = 20
_BUTTON_WIDTH = 8


def plain_options(values: Iterable[str]) -> list[tuple[str, str]]:
    """Menu options whose texts are their values."""
    return [(value, value) for value in values]


def fill_options(
    menu: QMenu,
    owner: QWidget,
    options: Iterable[tuple[str, Any]],
    current: Any,
    choose: Callable[[Any], None],
) -> None:
    """Fill a menu with options to choose one from.

    The first few are in the menu, and its last item finds any of them by typing.
    """

    def search() -> None:
        entries = [PaletteEntry(text, partial(choose, value)) for text, value in listed]
        Palette(owner, "Choose one", "Type a name", entries).open()

    listed = list(options)
    menu.clear()
    for text, value in listed[:_IN_A_MENU_AT_MOST]:
        menu.addAction(item := action(menu, literal(text), partial(choose, value)))
        item.setCheckable(True)
        item.setChecked(value == current)
    if len(listed) > _IN_A_MENU_AT_MOST:
        menu.addSeparator()
        menu.addAction(action(menu, f"{len(listed) - _IN_A_MENU_AT_MOST:,} more…", search))


class ChoiceButton(Button):
    """A button with a menu of options, which shows the chosen one.

    None, under the label `anything`, is the choice that filters nothing.
    """

    changed = Signal()

    def __init__(self, anything: str, options: Options) -> None:
        super().__init__(anything)
        self.value: Any = None
        self._options: Options = lambda: [(anything, None), *options()]
        self.setProperty("look", "menu")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setMenu(QMenu(self))
        self.menu().aboutToShow.connect(self._fill)

    def choose(self, value: Any) -> None:
        self.value = value
        text = next((text for text, option in self._options() if option == value), str(value))
        self.setText(literal(text, _BUTTON_WIDTH))
        restyle(self, active=value is not None)
        self.changed.emit()

    @Slot()
    def _fill(self) -> None:
        fill_options(self.menu(), self, self._options(), self.value, self.choose)
