"""What every page has in common."""

from array import array
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from PySide6.QtCore import QPoint, Qt, Signal, Slot
from PySide6.QtGui import QAction, QShowEvent
from PySide6.QtWidgets import QAbstractButton, QAbstractItemView, QMenu, QSplitter, QWidget

from memgui.gui.runtime.session import Session
from memgui.gui.widgets.actions import action, fill_menu
from memgui.gui.widgets.basics import Item, column, label, top_bar
from memgui.gui.widgets.table import LazyTable, Rows

T = TypeVar("T")


class Target(NamedTuple):
    """Where to go: a page, and what it is to reveal."""

    page: str
    item: object = None


class Page(QWidget):
    """The base of every page.

    A page loads only while it is on show, and catches up when it is shown again.
    """

    opened = Signal(object)
    """Asks the window to go to a `Target`."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.menu = QMenu(self)
        self._stale = True
        self._table: QAbstractItemView | None = None
        session.changed.connect(self._on_changed)

    def lay_out(self, *parts: QWidget, body: QWidget, table: QAbstractItemView) -> None:
        """Put the parts one below the other.

        `body` takes the room and the focus, and `table` gets the context menu.
        """
        self._table, layout = table, column(*parts, spacing=0)
        layout.setStretchFactor(body, 1)
        self.setLayout(layout)
        self.setFocusProxy(body)
        table.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        table.customContextMenuRequested.connect(self._show_menu)

    def refresh(self) -> None:
        """Load what the page shows from the store."""
        raise NotImplementedError

    def open(self, page: str, item: object) -> None:
        """Ask the window to go to another page, and reveal an item there."""
        self.opened.emit(Target(page, item))

    def reveal(self, item: Any) -> None:
        """Show the item of a `Target`. Only a page that others lead to has this."""
        raise NotImplementedError

    @property
    def has_unsaved_edit(self) -> bool:
        return False

    def offered(self) -> Sequence[QAction | QAbstractButton | None]:
        """The actions and buttons that apply to the selection. None is a separator."""
        raise NotImplementedError

    def selection_menu(self) -> QMenu:
        """The menu of what can be done with the selection, for a right click and for the command palette."""
        self.menu.clear()
        selected = self._table and self._table.isVisible() and self._table.selectionModel().hasSelection()
        return fill_menu(self.menu, map(self._as_action, self.offered() if selected else ()))

    def _as_action(self, control: QAction | QAbstractButton | None) -> QAction | None:
        if not isinstance(control, QAbstractButton):
            return control
        made = action(self.menu, control.text(), control.click)
        made.setVisible(control.isVisible() and control.isEnabled())
        return made

    @Slot(QPoint)
    def _show_menu(self, point: QPoint) -> None:
        # Only once the row that was clicked has loaded: until then the buttons are those of the row before.
        def show(_: None) -> None:
            if self._table and not self.selection_menu().isEmpty():
                self.menu.popup(self._table.viewport().mapToGlobal(point))

        self.session.read(self.menu, lambda store: None, show)

    @Slot()
    def _on_changed(self) -> None:
        self._stale = not self.isVisible()
        if not self._stale:
            self.refresh()

    def showEvent(self, event: QShowEvent) -> None:
        if self._stale and self.session.is_open:
            self._on_changed()


def title_bar(title: str, *items: Item) -> QWidget:
    return top_bar(label(title, scale=1.35, strong=True), *items)


def split(left: QWidget, right: QWidget, sizes: tuple[int, int]) -> QSplitter:
    """Two widgets side by side with a handle between them. The wider one takes any extra room."""
    splitter = QSplitter(handleWidth=1, childrenCollapsible=False)
    for index, side in enumerate((left, right)):
        splitter.addWidget(side)
        splitter.setStretchFactor(index, int(sizes[index] == max(sizes)))
    splitter.setSizes(list(sizes))
    return splitter


def loaded(items: Mapping[int, T]) -> Rows[T]:
    """Wrap items that are all in memory as the rows of a table."""
    return Rows(array("q", items), lambda store, keys: {key: items[key] for key in keys}, items)


def show_one_selected(table: LazyTable[T], rows: Rows[T], *, keep_place: bool = True) -> None:
    """Show rows of which one is always selected: the same as before, or else the first."""
    table.show_rows(rows, keep_place=keep_place)
    if not table.currentIndex().isValid():
        table.go_to_row(0)
