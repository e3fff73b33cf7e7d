"""Every command of the menu bar, found by typing."""

from collections.abc import Iterator

from PySide6.QtCore import QSize, Qt, Slot
from PySide6.QtGui import QAction, QKeyEvent, QKeySequence
from PySide6.QtWidgets import (
    QDialog,
    QHeaderView,
    QLineEdit,
    QMainWindow,
    QMenu,
    QTreeWidget,
    QTreeWidgetItem,
)

from memgui.gui.widgets.basics import column, label

_MOVES: dict[int, int] = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}


def _plain(text: str) -> str:
    return "&".join(part.replace("&", "") for part in text.split("&&"))


def _commands(window: QMainWindow) -> Iterator[tuple[str, QAction]]:
    for menu in window.menuBar().findChildren(QMenu):
        for action in menu.actions():
            if action.isEnabled() and action.text() and not action.menu():
                yield f"{_plain(menu.title())} › {_plain(action.text())}", action


class Palette(QDialog):
    def __init__(self, window: QMainWindow) -> None:
        super().__init__(window)
        self.setWindowTitle("Commands")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(520, 420)
        self.search = QLineEdit(placeholderText="Type a command")
        self.search.setAccessibleName("Command")
        self.found = QTreeWidget(columnCount=2)
        self.found.setRootIsDecorated(False)
        self.found.setObjectName("commands")
        self.found.setAccessibleName("Commands")
        self.found.setHeaderHidden(True)
        self.found.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.found.header().setStretchLastSection(False)
        self.found.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.found.header().setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)
        self._nothing = label("No command has these words.", "muted")
        self._all, self._shown = list(_commands(window)), list[QAction]()
        self.setLayout(column(self.search, self._nothing, self.found, margins=(14, 14, 14, 14)))
        self.search.textChanged.connect(self._narrow)
        self.search.returnPressed.connect(self._run)
        self.found.itemClicked.connect(self._run)
        self._narrow("")

    @Slot(str)
    def _narrow(self, typed: str) -> None:
        wanted = typed.casefold().split()
        matching = [one for one in self._all if all(word in one[0].casefold() for word in wanted)]
        self._shown = [action for _, action in matching]
        self.found.clear()
        for name, action in matching:
            keys = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
            item = QTreeWidgetItem(self.found, [name, keys])
            item.setTextAlignment(1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            item.setSizeHint(0, QSize(0, 2 * self.fontMetrics().height()))
        self.found.setCurrentIndex(self.found.model().index(0, 0))
        self._nothing.setVisible(not matching)

    @Slot()
    def _run(self) -> None:
        if self._shown:
            action = self._shown[self.found.currentIndex().row()]
            self.accept()
            action.trigger()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in _MOVES and self._shown:
            row = (self.found.currentIndex().row() + _MOVES[event.key()]) % len(self._shown)
            self.found.setCurrentIndex(self.found.model().index(row, 0))
        else:
            super().keyPressEvent(event)
