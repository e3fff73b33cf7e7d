"""A table that holds only keys, and loads the rows in view on a worker."""

from array import array
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Generic, TypeVar

from msgspec import Struct
from PySide6.QtCore import (
    QAbstractTableModel,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QObject,
    QPersistentModelIndex,
    QRect,
    Qt,
    QTimer,
    Signal,
)
from PySide6.QtGui import QKeyEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from memgui.gui import theme
from memgui.gui.runtime.session import Session
from memgui.gui.widgets import painting
from memgui.store.database import Store

T = TypeVar("T")
Index = QModelIndex | QPersistentModelIndex
Loader = Callable[[Store, Sequence[int]], Mapping[int, T]]

_PADDING = 12
_TEXT_LINES_AT_LEAST = 21
_ROWS_AHEAD = 40
_CACHED_AT_MOST = 3000
# Restoring a selection costs a range each, so a very scattered one is let go.
_RANGES_AT_MOST = 2000
_ROOT = QModelIndex()


class Column(Struct, Generic[T], frozen=True):
    """One column of a `LazyTable`, and how to paint an item in it."""

    title: str
    width: float
    """In lines of text, so that it follows the font. 0 takes the room that is left."""
    paint: Callable[[QPainter, QRect, T], None]
    describe: Callable[[T], str]
    """For screen readers."""
    optional: bool = False

    @staticmethod
    def of_text(
        title: str, width: float, text: Callable[[Any], str], tone: str = "muted", *, optional: bool = False
    ) -> "Column[Any]":
        """A column that shows one line of text for each item."""
        return Column(
            title,
            width,
            lambda painter, area, item: painting.text(painter, area, text(item), tone),
            text,
            optional,
        )


class Rows(Struct, Generic[T], frozen=True):
    """A query's result, made on a worker: all keys, the first rows, and how to load the others."""

    keys: Sequence[int]
    load: Loader[T]
    first: Mapping[int, T]

    @classmethod
    def of(cls, store: Store, keys: Sequence[int], load: Loader[T]) -> "Rows[T]":
        """Make the rows for these keys, loading the first of them now."""
        return cls(
            keys if isinstance(keys, array) else array("q", keys), load, load(store, keys[:_ROWS_AHEAD])
        )


class _Model(QAbstractTableModel):
    def __init__(self, columns: Sequence[Column[Any]], parent: QObject) -> None:
        super().__init__(parent)
        self.columns = columns
        self.keys: Sequence[int] = array("q")
        self.items: dict[int, Any] = {}

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.keys)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.columns)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        if role in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.AccessibleTextRole) and index.isValid():
            item = self.items.get(self.keys[index.row()])
            return "" if item is None else self.columns[index.column()].describe(item)
        return None

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole
    ) -> str | None:
        titled = orientation == Qt.Orientation.Horizontal and role == Qt.ItemDataRole.DisplayRole
        return self.columns[section].title if titled else None


class _Header(QHeaderView):
    """Painted by hand: Qt's own asks every row whether it is selected, for each repaint."""

    def __init__(self, columns: Sequence[Column[Any]]) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self._columns = columns
        self.sorted_by: tuple[int, bool] | None = None
        self.setSectionsClickable(True)
        self.setFixedHeight(self.fontMetrics().height() + 18)

    def paintSection(self, painter: QPainter, rect: QRect, section: int) -> None:
        painter.fillRect(rect, theme.colour("background"))
        painter.fillRect(rect.left(), rect.bottom(), rect.width(), 1, theme.colour("line"))
        title = self._columns[section].title
        if self.sorted_by and self.sorted_by[0] == section:
            title += " ↓" if self.sorted_by[1] else " ↑"
        painting.text(
            painter,
            rect.adjusted(_PADDING + (4 if section == 0 else 0), 0, 0, 0),
            title,
            "muted",
            theme.font(0.94),
        )


class _Delegate(QStyledItemDelegate):
    def __init__(self, model: _Model) -> None:
        super().__init__(model)
        self._model = model

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        area: QRect = option.rect
        selected = option.state & QStyle.StateFlag.State_Selected
        painter.fillRect(area, theme.colour("selection" if selected else "background"))
        painter.fillRect(area.left(), area.bottom(), area.width(), 1, theme.colour("line"))
        inside = area.adjusted(_PADDING + (4 if index.column() == 0 else 0), 0, -6, -1)
        painter.save()
        if (item := self._model.items.get(self._model.keys[index.row()])) is None:
            placeholder = QRect(inside.left(), inside.center().y() - 3, inside.width() * 2 // 3, 8)
            painting.rounded(painter, placeholder, "muted", 4, 0.1)
        else:
            self._model.columns[index.column()].paint(painter, inside, item)
        painter.restore()


class LazyTable(QTableView, Generic[T]):
    selection_changed = Signal()

    def __init__(self, session: Session, name: str, columns: Sequence[Column[T]]) -> None:
        super().__init__()
        self._session = session
        self._model = _Model(columns, self)
        self._load: Loader[T] = lambda store, keys: {}
        self._fresh: set[int] = set()
        self._loading = self._resetting = False
        self.header = _Header(columns)
        self.setAccessibleName(name)
        self.setModel(self._model)
        self.setHorizontalHeader(self.header)
        self.setItemDelegate(_Delegate(self._model))
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        line_height = self.fontMetrics().height()
        self._row_height = 2 * line_height + 17
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setDefaultSectionSize(self._row_height)
        self.verticalScrollBar().setSingleStep(self._row_height // 2)
        for section, column in enumerate(columns):
            self.header.setSectionResizeMode(
                section, QHeaderView.ResizeMode.Fixed if column.width else QHeaderView.ResizeMode.Stretch
            )
            self.header.resizeSection(section, round(column.width * line_height))
        # A click on the header sorts; by default it would also select that column in every row.
        self.header.sectionPressed.disconnect()
        self.header.sectionEntered.disconnect()
        self.selectionModel().selectionChanged.connect(self._on_selection)
        self._fetch = QTimer(self, singleShot=True, interval=0)
        self._fetch.timeout.connect(self._load_visible)

    @property
    def keys(self) -> Sequence[int]:
        return self._model.keys

    def item(self, key: int) -> T | None:
        """The item with this key, or None if it is not loaded."""
        return self._model.items.get(key)

    def selected_keys(self) -> Sequence[int]:
        # From the ranges: `selectedRows()` visits every cell.
        keys, reached = array("q"), 0
        for top, bottom in sorted(
            (span.top(), span.bottom()) for span in self.selectionModel().selection().toList()
        ):
            keys.extend(self.keys[max(top, reached) : bottom + 1])
            reached = max(reached, bottom + 1)
        return keys

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        # The text matters most, so an optional column gives way before that gets short.
        line_height, fixed = self.fontMetrics().height(), sum(column.width for column in self._model.columns)
        for section, column in enumerate(self._model.columns):
            if column.optional:
                self.setColumnHidden(
                    section, cramped := self.width() < (fixed + _TEXT_LINES_AT_LEAST) * line_height
                )
                if cramped:
                    fixed -= column.width

    def moveCursor(self, action: QTableView.CursorAction, modifiers: Qt.KeyboardModifier) -> QModelIndex:
        """Move as Qt does, but send Home and End to the first and last row, since rows are selected whole."""
        ends = {QTableView.CursorAction.MoveHome: 0, QTableView.CursorAction.MoveEnd: len(self.keys) - 1}
        return self._model.index(ends[action], 0) if action in ends else super().moveCursor(action, modifiers)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Home, Qt.Key.Key_End):  # with Ctrl, Qt leaves the selection behind
            event.setModifiers(event.modifiers() & ~Qt.KeyboardModifier.ControlModifier)
        super().keyPressEvent(event)

    def keyboardSearch(self, search: str) -> None:
        """Do nothing. Qt's search by typing would walk a million rows, most of them not loaded."""

    def show_rows(self, rows: Rows[T], *, keep_place: bool) -> None:
        """Replace the table's rows.

        With `keep_place` the selection and the scroll position follow their rows.
        """
        self._session.cancel(self)
        self._load, self._loading, self._fresh = rows.load, False, set(rows.first)
        # Rows that are out of date stay on show until they are loaded again, so nothing flickers.
        self._model.items = (self._model.items if keep_place else {}) | dict(rows.first)
        if not keep_place or rows.keys != self.keys:
            self._reset(rows.keys, keep_place)
        self.viewport().update()

    def _reset(self, keys: Sequence[int], keep_place: bool) -> None:
        selected, current_row = self.selected_keys(), self.currentIndex().row()
        current = self.keys[current_row : current_row + 1] if current_row >= 0 else ()
        top_row, offset = divmod(self.verticalScrollBar().value(), self._row_height)
        top = self.keys[top_row : top_row + 1]
        self._resetting = True
        self._model.beginResetModel()
        self._model.keys = keys
        self._model.endResetModel()
        self.updateGeometries()
        position = 0
        if keep_place:
            self._select(_ranges(keys, selected), _ranges(keys, current), current_row if selected else -1)
            if top_row or offset:  # at the very top, new rows should come into view
                position = (
                    next((first for first, _ in _ranges(keys, top)), top_row) * self._row_height + offset
                )
        self.verticalScrollBar().setValue(position)
        self._resetting = False
        self.selection_changed.emit()

    def _select(self, ranges: list[tuple[int, int]], current: list[tuple[int, int]], former_row: int) -> None:
        if not ranges and former_row >= 0 and self.keys:  # what was selected has gone: go on to the next
            ranges = [(min(former_row, len(self.keys) - 1),) * 2]
        selection, last_column = QItemSelection(), self._model.columnCount() - 1
        for first, last in ranges if len(ranges) <= _RANGES_AT_MOST else ():
            selection.select(self._model.index(first, 0), self._model.index(last, last_column))
        self.selectionModel().select(selection, QItemSelectionModel.SelectionFlag.ClearAndSelect)
        for first, _ in (current or ranges)[:1]:
            self.selectionModel().setCurrentIndex(
                self._model.index(first, 0), QItemSelectionModel.SelectionFlag.NoUpdate
            )

    def go_to_row(self, row: int) -> None:
        if 0 <= row < len(self.keys):
            flags = QItemSelectionModel.SelectionFlag.ClearAndSelect | QItemSelectionModel.SelectionFlag.Rows
            self.selectionModel().setCurrentIndex(self._model.index(row, 0), flags)

    def go_to_key(self, key: int) -> bool:
        """Select the row with this key. False if there is none."""
        for row, _ in _ranges(self.keys, [key]):
            self.go_to_row(row)
            return True
        return False

    def _on_selection(self) -> None:
        if not self._resetting:
            self.selection_changed.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self._loading and not self._fresh.issuperset(self._keys_in_view(0)):
            self._fetch.start()

    def _keys_in_view(self, ahead: int) -> Sequence[int]:
        top = self.verticalScrollBar().value() // self._row_height
        return self.keys[max(0, top - ahead) : top + self.viewport().height() // self._row_height + 2 + ahead]

    def _load_visible(self) -> None:
        wanted, load = [key for key in self._keys_in_view(_ROWS_AHEAD) if key not in self._fresh], self._load

        def on_loaded(items: Mapping[int, T]) -> None:
            if len(self._model.items) > _CACHED_AT_MOST:
                self._fresh.intersection_update(self._keys_in_view(_ROWS_AHEAD))
                self._model.items = {
                    key: item for key, item in self._model.items.items() if key in self._fresh
                }
            self._model.items.update(items)
            self._fresh.update(wanted)
            self._loading = False
            self.viewport().update()

        if wanted:
            self._loading = True
            self._session.read(self, lambda store: load(store, wanted), on_loaded)


def _ranges(keys: Sequence[int], wanted: Sequence[int]) -> list[tuple[int, int]]:
    """The first and last row of each run of wanted keys."""
    if not wanted or not keys:
        return []
    import numpy as np

    edges = np.flatnonzero(np.diff(np.isin(keys, wanted), prepend=False, append=False))
    return [(first, end - 1) for first, end in edges.reshape(-1, 2).tolist()]
