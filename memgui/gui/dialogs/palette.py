"""Picking one of many by typing: a command, or a value to filter by."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from PySide6.QtCore import QSize, Qt, Slot
from PySide6.QtGui import QAction, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QDialog, QHeaderView, QLineEdit, QMenu, QTreeWidget, QTreeWidgetItem, QWidget

from memgui.gui.widgets import inert
from memgui.gui.widgets.basics import column, label

_MOVES: dict[int, int] = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}
_LISTED_AT_MOST = 100


class PaletteEntry(NamedTuple):
    name: str
    run: Callable[[], object]
    keys: str = ""


def commands(place: str, actions: Iterable[QAction | None]) -> Iterator[PaletteEntry]:
    """Yield an entry for each action that can be used now, also in submenus. `place` begins its name."""
    for action in filter(None, actions):
        name = " › ".join(filter(None, (place, inert.spoken(action.text()))))
        if isinstance(menu := action.menu(), QMenu):
            yield from commands(name, menu.actions())
        elif action.text() and action.isEnabled() and action.isVisible():
            yield PaletteEntry(
                name, action.trigger, action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
            )


class Palette(QDialog):
    """A dialog whose list narrows as one types, and that runs the chosen entry."""

    def __init__(self, parent: QWidget, title: str, prompt: str, entries: Sequence[PaletteEntry]) -> None:
        super().__init__(parent.window())
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(520, 420)
        self.search = QLineEdit(placeholderText=prompt)
        self.search.setAccessibleName(prompt)
        self.found = QTreeWidget(columnCount=2)
        self.found.setRootIsDecorated(False)
        self.found.setObjectName("commands")
        self.found.setAccessibleName(title)
        self.found.setHeaderHidden(True)
        self.found.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.found.header().setStretchLastSection(False)
        self.found.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.found.header().setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)
        self._nothing = label("Nothing has these words.", "muted")
        self._nothing.setContentsMargins(10, 6, 0, 0)
        self._all, self._shown = entries, list[PaletteEntry]()
        self.setLayout(column(self.search, self._nothing, self.found, margins=(14, 14, 14, 14)))
        self.search.textChanged.connect(self._narrow)
        self.search.returnPressed.connect(self._run)
        self.found.itemClicked.connect(self._run)
        self._narrow("")

    @Slot(str)
    def _narrow(self, typed: str) -> None:
        wanted = typed.casefold().split()
        matching = (entry for entry in self._all if all(word in entry.name.casefold() for word in wanted))
        self._shown = list(islice(matching, _LISTED_AT_MOST))
        self.found.clear()
        for entry in self._shown:
            item = QTreeWidgetItem(self.found, [" ".join(inert.marked(entry.name[:200]).split()), entry.keys])
            item.setTextAlignment(1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            item.setSizeHint(0, QSize(0, 2 * self.fontMetrics().height()))
        self.found.setCurrentIndex(self.found.model().index(0, 0))
        self._nothing.setVisible(not self._shown)

    @Slot()
    def _run(self) -> None:
        if self._shown:
            chosen = self._shown[self.found.currentIndex().row()]
            self.accept()
            chosen.run()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in _MOVES and self._shown:
            row = (self.found.currentIndex().row() + _MOVES[event.key()]) % len(self._shown)
            self.found.setCurrentIndex(self.found.model().index(row, 0))
        else:
            super().keyPressEvent(event)
