"""The queue of proposals."""

from collections.abc import Sequence

from msgspec import Struct
from PySide6.QtCore import QRect, Qt, Slot
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QStackedWidget

from memgui import phrases
from memgui.gui.page import Page, split
from memgui.gui.review.pane import ProposalPane
from memgui.gui.scheduler import Scheduler
from memgui.gui.session import Session
from memgui.gui.widgets import painting
from memgui.gui.widgets.basics import ElidedLabel, EmptyState, action, button, column, label, top_bar
from memgui.gui.widgets.painting import Line
from memgui.gui.widgets.table import Column, LazyTable, Rows
from memgui.model import Proposal
from memgui.proposals import deciding
from memgui.store.database import Store


class _Row(Struct, frozen=True):
    proposal: Proposal
    headline: Line
    note: Line


def _load(store: Store, keys: Sequence[int]) -> dict[int, _Row]:
    return {
        key: _Row(
            one, Line.of(phrases.one_line(one.text)), Line(f"{phrases.count(len(one.record_ids))} say this")
        )
        for key, one in deciding.load(store, keys).items()
    }


def _paint_kind(painter: QPainter, area: QRect, row: _Row) -> None:
    painting.pill(painter, area, row.proposal.kind.capitalize(), "accent")


def _paint_text(painter: QPainter, area: QRect, row: _Row) -> None:
    painting.two_lines(painter, area, row.headline, row.note)


class ReviewPage(Page):
    def __init__(self, session: Session, scheduler: Scheduler) -> None:
        super().__init__(session)
        self._scheduler = scheduler
        self._certain: list[str] = []
        self.summary = ElidedLabel()
        self.approve_all = button("", self._approve_certain)
        self.approve_all.hide()
        self.consolidate = button("Consolidate", lambda: scheduler.run("consolidate"))
        bar = top_bar(
            label("Review", scale=1.35, strong=True), self.summary, self.approve_all, self.consolidate
        )
        columns = [
            Column[_Row]("Kind", 6.4, _paint_kind, lambda row: row.proposal.kind),
            Column[_Row]("Proposal", 0, _paint_text, lambda row: row.headline.text),
        ]
        self.table = LazyTable(session, "Proposals", columns)
        self.table.header.hide()
        self.table.setMinimumWidth(280)
        self.table.setSelectionMode(LazyTable.SelectionMode.SingleSelection)
        self.pane = ProposalPane(session)
        self.empty = EmptyState("review", button("Check now", self.consolidate.click, "primary"))
        self._body = QStackedWidget()
        self._body.addWidget(split(self.table, self.pane, (420, 730)))
        self._body.addWidget(self.empty)
        self.setLayout(column(bar, self._body, spacing=0))

        self.table.selection_changed.connect(self._on_selection)
        self.pane.later_button.clicked.connect(lambda: self._move(1))
        self.pane.done_editing.connect(self.table.setFocus)
        scheduler.jobs_changed.connect(self._show_job)
        keys = {"A": self.pane.approve, "E": self.pane.edit, "R": self.pane.reject, "S": self.pane.keep_next}
        for key, respond in (keys | {"J": lambda: self._move(1), "K": lambda: self._move(-1)}).items():
            shortcut = action(self, key, respond, key)
            shortcut.setAutoRepeat(key in "JK")  # a key held down must not approve the whole queue
            shortcut.setShortcutContext(Qt.ShortcutContext.WindowShortcut)
            self.addAction(shortcut)
        self.setFocusProxy(self.table)
        self._show_job()

    def refresh(self) -> None:
        def work(store: Store) -> tuple[Rows[_Row], list[str]]:
            queue = deciding.queue(store)
            return Rows.of(store, queue.keys, _load), queue.certain

        self.session.read("proposals", work, self._show, "search")

    def _show(self, result: tuple[Rows[_Row], list[str]]) -> None:
        rows, self._certain = result
        self.table.show_rows(rows, keep_place=True)
        if not self.table.currentIndex().isValid():
            self.table.go_to_row(0)
        self._on_selection()
        self._body.setCurrentIndex(0 if rows.keys or self.pane.editing else 1)
        waiting = f"{phrases.count(len(rows.keys), 'proposal')}. " if rows.keys else ""
        self.summary.setText(f"{waiting}Nothing changes until you approve.")
        self.approve_all.setText(f"Approve {phrases.count(len(self._certain), 'exact duplicate')}")
        self.approve_all.setVisible(len(self._certain) > 1)

    @Slot()
    def _show_job(self) -> None:
        running = "consolidate" in self._scheduler.running
        self.consolidate.setEnabled(not running)
        last = next((job.last for job in self._scheduler.jobs if job.name == "consolidate"), None)
        if running:
            self.empty.say("Checking your memories…", "Whatever turns up will wait here for your approval.")
        elif last and not last.failed:
            self.empty.say(
                "Nothing to review", f"All memories were checked for duplicates {phrases.ago(last.at)}."
            )
        else:
            self.empty.say("Nothing to review", "memgui can look for duplicates, and propose merging them.")

    @Slot()
    def _on_selection(self) -> None:
        self.pane.show_proposal(next(iter(self.table.selected_keys()), None))

    def _move(self, by: int) -> None:
        if self.table.keys and not self.pane.editing:
            self.table.go_to_row((self.table.currentIndex().row() + by) % len(self.table.keys))

    def _approve_certain(self) -> None:
        ids = self._certain
        self.session.write(lambda store, progress: deciding.approve(store, ids, progress=progress))
