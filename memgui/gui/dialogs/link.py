"""Linking a memory to another one."""

from PySide6.QtCore import Slot
from PySide6.QtWidgets import QLineEdit, QWidget

from memgui.gui.dialogs.base import Dialog
from memgui.gui.runtime.session import Session
from memgui.gui.widgets import record_rows
from memgui.gui.widgets.basics import column, panel
from memgui.gui.widgets.forms import combo, form
from memgui.gui.widgets.record_rows import RecordRow
from memgui.gui.widgets.table import LazyTable, Rows
from memgui.memories import editing
from memgui.model import Outcome, Query


class LinkDialog(Dialog):
    def __init__(self, parent: QWidget, session: Session, record_id: str) -> None:
        super().__init__(
            parent, "Link to a memory", "The link shows under Related, on both memories.", "Link", 560
        )
        self._session, self._record_id = session, record_id
        self.link_type = combo(["related", "supersedes", "derived_from", "duplicate"])
        self.link_type.setEditable(True)
        self.search = QLineEdit(placeholderText="Search memories")
        self.table = LazyTable(session, "Memories to link to", [record_rows.MEMORY])
        self.table.header.hide()
        self.table.setSelectionMode(LazyTable.SelectionMode.SingleSelection)
        self.table.setMinimumHeight(250)
        self.add(
            form(("Type", self.link_type), ("Memory", self.search)),
            panel(column(self.table, margins=(3, 3, 3, 3)), "card"),
        )
        self.search.textChanged.connect(self._find)
        self.table.doubleClicked.connect(self.confirm)
        self.finished.connect(self._stop_loading)
        self.search.setFocus()
        self._find("")

    @Slot(str)
    def _find(self, text: str) -> None:
        self._session.read(
            self,
            lambda store: record_rows.query_rows(store, Query(text=text, typing=True))[0],
            self._show,
            "search",
        )

    def _show(self, rows: Rows[RecordRow]) -> None:
        self.table.show_rows(rows, keep_place=False)
        first = next(iter(rows.first.values()), None)
        self.table.go_to_row(int(first is not None and first.record.id == self._record_id))  # not to itself
        self.ok_button.setEnabled(self.table.currentIndex().isValid())

    @Slot()
    def _stop_loading(self) -> None:
        self._session.cancel(self)
        self._session.cancel(self.table)

    def confirm(self) -> None:
        if (chosen := next(map(self.table.item, self.table.selected_keys()), None)) is None:
            return
        link = self._record_id, chosen.record.id, self.link_type.currentText()
        task = self._session.write(
            lambda store, progress: Outcome("Linked.", editing.link(store, *link).step),
            lambda _: self.accept(),
            self.on_failed,
        )
        self.wait_for(task)
