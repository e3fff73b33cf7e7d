"""Actions, their keys, and menus of them."""

import sys
from collections.abc import Callable, Iterable, Mapping

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import (
    QMenu,
    QWidget,
)


def shortcut(keys: str) -> QKeySequence:
    """The key sequence for these keys on this platform. What a Mac calls Delete is Backspace."""
    return QKeySequence(keys.replace("Del", "Backspace") if sys.platform == "darwin" else keys)


def keys_text(keys: str) -> str:
    """The name of these keys, as this platform writes it."""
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
    """Add shortcuts that work while the focus is in this widget."""
    for keys, respond in responses.items():
        made = action(widget, keys, respond, keys)
        made.setShortcutContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
        widget.addAction(made)


def fill_menu(menu: QMenu, actions: Iterable[QAction | None]) -> QMenu:
    """Add actions to a menu, and return it. None is a separator."""
    for item in actions:
        if item:
            menu.addAction(item)
        else:
            menu.addSeparator()
    return menu
