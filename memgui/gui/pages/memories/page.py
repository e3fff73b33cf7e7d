"""The Memories page itself: search, filters and the list of memories."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from msgspec.structs import replace
from PySide6.QtCore import Signal, Slot
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QAbstractButton, QMenu

from memgui.domain import phrases
from memgui.gui.pages.base import Page, split
from memgui.gui.pages.memories.pane import Pane
from memgui.gui.pages.memories.toolbar import Toolbar
from memgui.gui.runtime.scheduler import Scheduler
from memgui.gui.runtime.session import Session
from memgui.gui.widgets import record_rows
from memgui.gui.widgets.actions import bind_keys
from memgui.gui.widgets.basics import button
from memgui.gui.widgets.empty import EmptyState, Fillable
from memgui.gui.widgets.meaning_offer import MeaningOffer
from memgui.gui.widgets.record_actions import RecordActions
from memgui.gui.widgets.record_rows import RecordRow
from memgui.gui.widgets.table import LazyTable, Rows
from memgui.memories import browsing
from memgui.model import Query, Sort
from memgui.store.database import Store

_SORTS: tuple[Sort, ...] = ("text", "kind", "fidelity", "changed")


class MemoriesPage(Page):
    query_changed = Signal()
    counted = Signal(str)

    def __init__(self, session: Session, scheduler: Scheduler, import_menu: QMenu) -> None:
        super().__init__(session)
        self.query = Query(typing=True)
        self._shown: Query | None = None
        self._only_start = False
        """The table has the start of a long list, and the rest is on its way."""
        self._wanted_key: int | None = None
        self.table = LazyTable(session, "Memories", record_rows.columns())
        self.record_actions = RecordActions(session, self.table, lambda: self.pane.keys)
        self.pane: Pane = Pane(session, self.record_actions)
        self.toolbar = Toolbar(session, import_menu)
        self.empty = EmptyState("search", button("Show all memories", self.show_all))
        self._list = Fillable(self.table, self.empty)
        self._list.setMinimumWidth(380)
        self.meaning = MeaningOffer(session, scheduler)
        self.meaning.want(False)
        body = split(self._list, self.pane, (750, 400))
        body.setFocusProxy(self._list)
        self.lay_out(self.toolbar, body, self.meaning, body=body, table=self.table)

        self.toolbar.narrowed.connect(self._narrow)
        self.toolbar.cleared.connect(self.show_all)
        self.toolbar.new_button.clicked.connect(self.new_memory)
        self.toolbar.entered_list.connect(self._focus_list)
        self.table.selection_changed.connect(self._on_selection)
        self.table.header.sectionClicked.connect(self._sort_by)
        self.table.doubleClicked.connect(self.pane.edit)
        bind_keys(self.table, dict.fromkeys(("E", "Return", "F2"), self.pane.edit))
        self.pane.opened_memory.connect(self._select)
        self.pane.detail.opened_entry.connect(lambda entry: self.open("journal", entry))
        self.pane.done_editing.connect(self.table.setFocus)
        session.replaced.connect(self._start_over)
        self._mark_sort()

    def offered(self) -> Sequence[QAction | QAbstractButton | None]:
        return self.pane.detail.edit_button, *self.record_actions.all

    def set_query(self, query: Query) -> None:
        self.query = replace(query, typing=True)
        self.toolbar.show_query(self.query)
        self._mark_sort()
        self.query_changed.emit()
        self.refresh()

    @Slot()
    def show_all(self) -> None:
        self.set_query(Query(as_of=self.query.as_of))

    @Slot()
    def new_memory(self) -> None:
        if self.query.as_of is not None:
            self._narrow({"as_of": None})
        self.pane.new(self.query.namespace)

    @property
    def has_unsaved_edit(self) -> bool:
        return self.pane.editing and self.pane.editor.modified

    def reveal(self, item: Query | str) -> None:
        """List a query's memories, or select the one with this id."""
        self.set_query(item) if isinstance(item, Query) else self._select(item)

    @Slot(str)
    def _select(self, record_id: str) -> None:
        """Select a memory, widening the list if that is what it takes."""

        def found(result: tuple[int, str]) -> None:
            key, state = result
            if self._shown != self.query or not self.table.go_to_key(key):
                self._wanted_key = key
                self.set_query(Query(state="active" if state == "active" else "archived"))

        def locate(store: Store) -> tuple[int, str]:
            return browsing.keys_of(store, [record_id])[0], browsing.show(store, record_id).state

        self.session.read("reveal", locate, found)

    @Slot(object)
    def _narrow(self, changes: dict[str, Any]) -> None:
        if "text" in changes and not self.query.text:  # a new search starts with its best match
            changes = changes | {"sort": None, "descending": True}
        self.set_query(replace(self.query, **changes))

    def sort(self, sort: Sort | None, *, descending: bool) -> None:
        if sort in _SORTS:
            self._narrow({"sort": sort, "descending": descending})

    @Slot(int)
    def _sort_by(self, section: int) -> None:
        current = self.table.header.sorted_by
        descending = not current[1] if current and current[0] == section else _SORTS[section] == "changed"
        self.sort(_SORTS[section], descending=descending)

    def _mark_sort(self) -> None:
        sort = self.query.sort or (None if self.query.text.strip() else "changed")
        self.table.header.sorted_by = (_SORTS.index(sort), self.query.descending) if sort in _SORTS else None
        self.table.header.viewport().update()

    @Slot()
    def _start_over(self) -> None:
        self._shown = None
        self.set_query(Query())

    def refresh(self) -> None:
        query = self.query

        def show(result: tuple[Rows[RecordRow], bool]) -> None:
            self._show(query, *result)

        def show_start(rows: Rows[RecordRow]) -> None:
            if rows.keys:
                self._show_rows(query, rows)
                self._only_start = True

        self.session.cancel("first memories")
        if query != self._shown and not query.text.strip():
            start = partial(record_rows.first_rows, query=query)
            # One after the other: side by side, a sort by text took twice as long to show anything.
            self.session.read("first memories", start, show_start, "search")
        self.session.read("memories", partial(record_rows.query_rows, query=query), show, "search")

    def _show_rows(self, query: Query, rows: Rows[RecordRow]) -> None:
        same, self._shown = query == self._shown, query
        all_wanted = same and self._only_start and len(self.table.selected_keys()) == len(self.table.keys)
        self._only_start = False
        self.table.show_rows(rows, keep_place=same)
        if all_wanted:
            self.table.selectAll()
        elif not self.table.currentIndex().isValid():
            self.table.go_to_row(0)
        self._on_selection()
        self._list.set_filled(rows.keys)

    def _show(self, query: Query, rows: Rows[RecordRow], complete: bool) -> None:
        self._show_rows(query, rows)
        wanted, self._wanted_key = self._wanted_key, None
        if wanted:
            self.table.go_to_key(wanted)
        self.meaning.want(bool(query.text.strip()) and not rows.keys)
        if query.text.strip():
            self.empty.say("No memory matches", "Try fewer or other words, or clear the filters.")
        elif query.as_of is not None:
            self.empty.say("Nothing was remembered then", "Choose a later moment, or clear the filters.")
        else:
            self.empty.say("Nothing here", "No memory fits this view. Import a file, or add one with New.")
        noun = "result" if query.text.strip() else "memory"
        counted = phrases.count(len(rows.keys), noun)
        self.counted.emit(counted if complete else f"{len(rows.keys):,} of many results")

    @Slot()
    def _on_selection(self) -> None:
        self.pane.show_selection(self.table.selected_keys(), self._shown or self.query)

    @Slot()
    def _focus_list(self) -> None:
        self.table.setFocus()
