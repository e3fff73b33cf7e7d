"""The pane beside the list: one memory, a selection of several, or the editor."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Signal, Slot
from PySide6.QtWidgets import QGridLayout, QStackedWidget, QWidget

from memgui.domain import phrases
from memgui.gui.pages.memories import detail
from memgui.gui.pages.memories.detail import DetailView, ShownMemory
from memgui.gui.pages.memories.editor import Editor
from memgui.gui.runtime.session import Session
from memgui.gui.widgets.basics import STRETCH, button, column, label, panel
from memgui.gui.widgets.record_actions import RecordActions
from memgui.model import Query


class Pane(QStackedWidget):
    opened_memory = Signal(str)
    done_editing = Signal()

    def __init__(self, session: Session, actions: RecordActions) -> None:
        super().__init__()
        self._session, self._actions = session, actions
        self.keys: Sequence[int] = ()
        self._query = Query()
        self.detail = DetailView(session, actions)
        self.editor = Editor(session)
        self.heading = label(scale=1.2, strong=True)
        self._hint = label(tone="muted", wrap=True)
        grid = QGridLayout()
        self.bulk_buttons = {
            action: button(action.text(), action.trigger)
            for action in filter(None, actions.all)
            if action is not actions.copy
        }
        for index, bulk_button in enumerate(self.bulk_buttons.values()):
            grid.addWidget(bulk_button, *divmod(index, 2))
        self._several = panel(column(self.heading, self._hint, 6, grid, STRETCH, margins=(18, 18, 18, 18)))
        self._nothing = QWidget()
        for widget in (self._nothing, self.detail, self._several, self.editor):
            self.addWidget(widget)
        self.setMinimumWidth(self.fontMetrics().height() * 21)
        self.detail.edit_button.clicked.connect(self.edit)
        self.detail.opened_memory.connect(self.opened_memory)
        self.editor.finished.connect(self._on_edited)

    @property
    def editing(self) -> bool:
        return self.currentWidget() is self.editor

    def show_selection(self, keys: Sequence[int], query: Query) -> None:
        moved = keys != self.keys
        self.keys, self._query = keys, query
        read_only = query.as_of is not None
        self._session.cancel(self)
        self.editor.setEnabled(not read_only)
        if self.editing and (self.editor.modified or not (moved or read_only)):
            self._actions.offer(enabled=not read_only)
            return  # an unsaved edit stays until it is saved or cancelled
        if len(keys) == 1:
            self._session.read(self, partial(detail.load, keys[0], query), self._show_one)
            return
        self._actions.offer(enabled=bool(keys) and not read_only)
        self.heading.setText(f"{phrases.count(len(keys))} selected")
        self._hint.setText("The past is read-only." if read_only else "Choose what to do with all of them.")
        for bulk_button in self.bulk_buttons.values():
            bulk_button.setVisible(not read_only)
        self.setCurrentWidget(self._several if keys else self._nothing)

    def _show_one(self, shown: ShownMemory | None) -> None:
        if shown:
            self._actions.offer(shown.detail.record, enabled=self._query.as_of is None)
            self.detail.show_memory(shown, self._query)
        self.setCurrentWidget(self.detail if shown else self._nothing)

    @Slot()
    def edit(self) -> None:
        if self.currentWidget() is self.detail and self.detail.editable and self.detail.record:
            self.editor.begin(self.detail.record)
            self._open_editor()

    def new(self, namespace: str | None) -> None:
        """Open the editor for a new memory, unless it holds an unsaved edit."""
        if not (self.editing and self.editor.modified):
            self.editor.begin(None, namespace)
        self._open_editor()

    def _open_editor(self) -> None:
        self._session.cancel(self)
        self.setCurrentWidget(self.editor)
        self.editor.text.setFocus()

    @Slot(object)
    def _on_edited(self, created_id: str | None) -> None:
        self.setCurrentWidget(self.detail if self.detail.record and self.keys else self._nothing)
        self.show_selection(self.keys, self._query)
        self.done_editing.emit()
        if created_id:
            self.opened_memory.emit(created_id)
