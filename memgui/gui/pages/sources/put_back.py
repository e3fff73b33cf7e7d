"""The dialog in which a person picks the files to put back."""

import os
from pathlib import Path

from msgspec import Struct
from PySide6.QtCore import Qt, Slot
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem, QWidget

from memgui.domain import phrases
from memgui.gui import theme
from memgui.gui.pages.sources.dialogs import PagedDialog
from memgui.gui.runtime.session import Session
from memgui.gui.widgets import file_text, inert
from memgui.gui.widgets.basics import column, label, panel
from memgui.sources.writeback import put_back
from memgui.sources.writeback.atomic_write import FileEdit
from memgui.sources.writeback.put_back import Return

_ROWS_IN_VIEW = 5


class ListedFile(Struct, frozen=True):
    path: str
    name: str
    """Its path from the folder of its project or source."""
    missing: bool
    picked: bool
    pages: list[str]


def listed_files(found: list[Return]) -> list[ListedFile]:
    """The dialog's rows, beginning with those that need a decision. Call it on a worker."""

    def listed(planned: Return, edit: FileEdit, *, picked: bool) -> ListedFile:
        path, project = Path(edit.path), planned.link.project
        root = project if project and path.is_relative_to(project) else planned.link.path
        name = os.path.relpath(path, Path(root).parent)
        return ListedFile(edit.path, name, edit.before.text is None, picked, file_text.pages([edit]))

    left = [listed(planned, edit, picked=False) for planned in found for edit in planned.left]
    return left + [listed(planned, edit, picked=True) for planned in found for edit in planned.files]


class PutBackDialog(PagedDialog):
    def __init__(
        self, parent: QWidget, session: Session, found: list[Return], rows: list[ListedFile]
    ) -> None:
        hint = "Only ticked files are written. What they replace is kept as a version."
        super().__init__(parent, session, "Put back", hint if rows else "No file needs to be written.", "")
        self._found, self._rows = found, rows
        self._aliases = [alias.name for planned in found for alias in planned.symlinks]
        self._items: dict[str, QTreeWidgetItem] = {}
        self.files = self._list()
        if rows:
            self.add(panel(column(self.files, margins=(3, 3, 3, 3)), "card"))
            self.add_difference(220)
            self.files.currentItemChanged.connect(self._show_difference)
            self.files.setCurrentIndex(self.files.model().index(0, 0))
        self.add(*(label(note, "muted", wrap=True) for note in self._notes()))
        self._count()
        self.files.itemChanged.connect(self._on_tick)
        self.cancel_button.setText("Later")

    def _list(self) -> QTreeWidget:
        files = QTreeWidget(columnCount=2)
        files.setRootIsDecorated(False)
        files.setUniformRowHeights(True)
        files.setHeaderHidden(True)
        files.setObjectName("files")
        files.setAccessibleName("Files")
        files.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        files.header().setStretchLastSection(False)
        files.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        files.header().resizeSection(1, 14 * files.fontMetrics().height())
        for row in self._rows:
            item = self._items[row.path] = QTreeWidgetItem(files, [inert.marked(row.name)])
            item.setToolTip(0, inert.tooltip(row.path))
            item.setCheckState(0, Qt.CheckState.Checked if row.picked else Qt.CheckState.Unchecked)
            item.setTextAlignment(1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            _tell_fate(item, row)
        files.ensurePolished()
        # Half a row shows that there are more.
        files.setFixedHeight(round(files.sizeHintForRow(0) * min(len(self._rows), _ROWS_IN_VIEW + 0.5)))
        return files

    def _notes(self) -> list[str]:
        notes = [
            f"{path} has to be moved away first: {reason}."
            for planned in self._found
            for path, reason in planned.unreadable.items()
        ]
        if self._aliases:
            notes.append(f"These symbolic links are made again: {', '.join(self._aliases)}.")
        return [" ".join(notes)] if notes else []

    def _picked(self) -> set[str]:
        return {path for path, item in self._items.items() if _is_ticked(item)}

    def _count(self) -> None:
        if picked := self._picked():
            self.ok_button.setText(f"Put {phrases.count(len(picked), 'file')} back")
        else:
            self.ok_button.setText("Put back" if self._aliases else "Keep them as they are")

    @Slot(QTreeWidgetItem, int)
    def _on_tick(self, item: QTreeWidgetItem, changed_column: int) -> None:
        if changed_column == 0:
            _tell_fate(item, self._rows[self.files.indexOfTopLevelItem(item)])
            self.files.setCurrentItem(item)
            self._count()

    @Slot()
    def _show_difference(self) -> None:
        self.show_pages(self._rows[self.files.currentIndex().row()].pages)

    def confirm(self) -> None:
        picked = self._picked()
        chosen = [planned.picking(picked) for planned in self._found]
        self.run(lambda store, progress: put_back.put_back(store, chosen, progress=progress))


def _is_ticked(item: QTreeWidgetItem) -> bool:
    return item.checkState(0) == Qt.CheckState.Checked


def _tell_fate(item: QTreeWidgetItem, row: ListedFile) -> None:
    if not _is_ticked(item):
        fate, tone = "Stays missing" if row.missing else "Differs, and stays as it is", "muted"
    elif row.missing:
        fate, tone = "Will be created", "good"
    elif row.picked:
        fate, tone = "Will be restored", "good"
    else:
        fate, tone = "Will be overwritten", "warn"
    item.setText(1, fate)
    item.setForeground(1, theme.colour(tone))
