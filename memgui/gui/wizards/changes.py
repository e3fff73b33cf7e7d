"""The lines of an import's preview, beside the difference that the selected one makes."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QRect, Slot
from PySide6.QtGui import QHideEvent, QPainter, QShowEvent
from PySide6.QtWidgets import QFrame

from memgui.domain import phrases
from memgui.gui.pages.base import loaded, split
from memgui.gui.runtime.session import Session
from memgui.gui.widgets import painting, richtext, widths
from memgui.gui.widgets.basics import STRETCH, column, panel, scrolling
from memgui.gui.widgets.event_text import around_change
from memgui.gui.widgets.painting import StyledLine
from memgui.gui.widgets.richtext import RichText
from memgui.gui.widgets.table import Column, LazyTable
from memgui.store.database import Store
from memgui.transfer.tally import PreviewLine

# In the order in which they need looking at.
FATES = {
    "conflict": ("Conflict", "bad"),
    "archived": ("Archive", "warn"),
    "changed": ("Changed", "accent"),
    "approved": ("Approve", "accent"),
    "skipped": ("Skipped", "muted"),
    "new": ("New", "good"),
}
_LEGEND = (
    '<p><span class="removed">Only in the store</span> &nbsp;·&nbsp; '
    '<span class="added">Only in the file</span></p>'
)


def _sentence(reason: str) -> str:
    return reason[:1].upper() + reason[1:]


def _headline(change: PreviewLine) -> str:
    return phrases.one_line(change.text) or _sentence(change.reason)


def _paint_fate(painter: QPainter, area: QRect, change: PreviewLine) -> None:
    painting.pill(painter, area, *FATES[change.fate])


def _paint_entry(painter: QPainter, area: QRect, change: PreviewLine) -> None:
    painting.two_lines(
        painter,
        area,
        StyledLine.of(_headline(change)),
        StyledLine(" · ".join(filter(None, (change.where, change.reason if change.text else "")))),
    )


def _described(change: PreviewLine, store: Store) -> str:
    parts = around_change(change.text if change.stored_text is None else change.stored_text, change.text)
    reason = richtext.paragraph(f"{_sentence(change.reason).rstrip('.')}.", "muted") if change.reason else ""
    fields = richtext.paragraph("\n".join(change.fields), "muted") if change.fields else ""
    legend = "" if change.stored_text in (None, change.text) else _LEGEND
    difference = f"{legend}<p>{richtext.difference(parts)}</p>" if parts else ""
    return difference + fields + reason + richtext.paragraph(change.where, "muted")


class ChangeList(QFrame):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.setObjectName("card")
        self._session = session
        columns = [
            Column[PreviewLine](
                "Result",
                widths.for_pills(name for name, _ in FATES.values()),
                _paint_fate,
                lambda change: change.fate,
            ),
            Column[PreviewLine]("Entry", 0, _paint_entry, _headline),
        ]
        self.table, self.details = LazyTable(session, "Changes", columns), RichText("Difference")
        self.table.setSelectionMode(LazyTable.SelectionMode.SingleSelection)
        side = scrolling(panel(column(self.details, STRETCH, margins=(14, 12, 12, 12))))
        self.setLayout(column(split(self.table, side, (520, 330)), margins=(3, 3, 3, 3)))
        self.table.selection_changed.connect(self._on_selection)

    def show_changes(self, changes: Sequence[PreviewLine]) -> None:
        ordered = dict(enumerate(sorted(changes, key=lambda change: list(FATES).index(change.fate))))
        self.table.show_rows(loaded(ordered), keep_place=False)
        self.details.show_html("")
        self.table.go_to_row(0)

    @Slot()
    def _on_selection(self) -> None:
        for key in self.table.selected_keys():
            if change := self.table.item(key):
                self._session.read(self, partial(_described, change), self.details.show_html)

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():  # its wizard may be about to go
            self._session.cancel(self)

    def showEvent(self, event: QShowEvent) -> None:
        self._on_selection()
