"""The queue of proposals, grouped by kind with the most harmful first."""

from collections.abc import Sequence

from msgspec import Struct
from PySide6.QtCore import QRect, Slot
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QAbstractButton

from memgui.domain import phrases
from memgui.gui.pages.base import Page, show_one_selected, split, title_bar
from memgui.gui.pages.review.pane import ProposalPane
from memgui.gui.runtime.scheduler import Scheduler
from memgui.gui.runtime.session import Session
from memgui.gui.widgets import painting, widths
from memgui.gui.widgets.actions import action
from memgui.gui.widgets.basics import ElidedLabel, button
from memgui.gui.widgets.choice import ChoiceButton
from memgui.gui.widgets.empty import EmptyState, Fillable
from memgui.gui.widgets.meaning_offer import MeaningOffer
from memgui.gui.widgets.painting import StyledLine
from memgui.gui.widgets.table import Column, LazyTable, Rows
from memgui.model import Proposal
from memgui.proposals.case import Case
from memgui.proposals.declaration import all_kinds, kind_named
from memgui.proposals.review import cases, deciding
from memgui.proposals.review.cases import Queue
from memgui.store.database import Store

DECIDED = "decided"
_CHECKS = {
    "consolidate": "Duplicates, conflicts, outdated notes and secrets",
    "dream": "The journal, and what is superseded or stale",
}


class _Row(Struct, frozen=True):
    proposal: Proposal
    headline: StyledLine
    note: StyledLine


def _note(case: Case) -> str:
    proposal = case.proposal
    return case.kind.note(case) if proposal.state == "pending" else f"{proposal.state} · {proposal.reason}"


def _load(store: Store, keys: Sequence[int]) -> dict[int, _Row]:
    return {
        key: _Row(case.proposal, StyledLine.of(case.kind.headline(case)), StyledLine.of(_note(case)))
        for key, case in cases.load(store, keys).items()
    }


def _paint_kind(painter: QPainter, area: QRect, row: _Row) -> None:
    labels = kind_named(row.proposal.kind).labels
    painting.pill(painter, area.adjusted(0, 0, 10, 0), labels.title, labels.tone)


class ReviewPage(Page):
    def __init__(self, session: Session, scheduler: Scheduler) -> None:
        super().__init__(session)
        self._scheduler = scheduler
        self._queue = Queue([], [], {})
        self.summary = ElidedLabel()
        self.kind = ChoiceButton("All kinds", self._kinds)
        self.approve_all = button("", self._approve_many)
        self.approve_all.hide()
        self.dream = button(
            "Dream",
            lambda: scheduler.run("dream"),
            tip="Summarise the journal, and look for what is superseded or stale",
        )
        self.consolidate = button(
            "Consolidate",
            lambda: scheduler.run("consolidate"),
            tip="Look for duplicates, conflicts, outdated notes and secrets",
        )
        controls = self.kind, self.approve_all, self.dream, self.consolidate
        bar = title_bar("Review", self.summary, *controls)
        columns = [
            Column[_Row](
                "Kind",
                widths.for_pills(kind.labels.title for kind in all_kinds()),
                _paint_kind,
                lambda row: row.proposal.kind,
                optional=True,
            ),
            Column[_Row]("Proposal", 0, self._paint_text, lambda row: row.headline.text),
        ]
        self.table = LazyTable(session, "Proposals", columns)
        self.table.header.hide()
        self.table.setMinimumWidth(260)
        self.table.setSelectionMode(LazyTable.SelectionMode.SingleSelection)
        self.pane = ProposalPane(session)
        self.pane.opened_entry.connect(lambda entry: self.open("journal", entry))
        self.empty = EmptyState("review", button("Check now", self._check_all, "primary"))
        self._body = Fillable(split(self.table, self.pane, (440, 710)), self.empty, self.table)
        self.meaning = MeaningOffer(session, scheduler)
        self.lay_out(bar, self.meaning, self._body, body=self._body, table=self.table)

        self.kind.changed.connect(self.refresh)
        self.table.selection_changed.connect(self._on_selection)
        self.pane.put_off.connect(lambda: self._move(1))
        self.pane.done_editing.connect(self.table.setFocus)
        scheduler.jobs_changed.connect(self._show_jobs)
        keys = {"A": self.pane.approve, "E": self.pane.edit, "R": self.pane.reject, "S": self.pane.keep_next}
        for key, respond in (keys | {"J": lambda: self._move(1), "K": lambda: self._move(-1)}).items():
            shortcut = action(self, key, respond, key)
            shortcut.setAutoRepeat(key in "JK")  # a key held down must not approve the whole queue
            self.addAction(shortcut)
        self._show_jobs()

    def offered(self) -> Sequence[QAbstractButton]:
        pane = self.pane
        return (
            pane.approve_button,
            pane.edit_button,
            pane.reject_button,
            pane.later_button,
            pane.reopen_button,
        )

    def _paint_text(self, painter: QPainter, area: QRect, row: _Row) -> None:
        # A narrow queue has no column for the kind, so that the headline gets the whole width.
        labels = kind_named(row.proposal.kind).labels
        badge = (labels.title, labels.tone) if self.table.isColumnHidden(0) else None
        painting.two_lines(painter, area, row.headline, row.note, badge=badge)

    def _kinds(self) -> list[tuple[str, str]]:
        waiting = [
            (f"{kind_named(kind).labels.title} ({count:,})", kind)
            for kind, count in self._queue.counts.items()
        ]
        return [*waiting, ("Past decisions", DECIDED)]

    @property
    def has_unsaved_edit(self) -> bool:
        return self.pane.modified

    @Slot()
    def refresh(self) -> None:
        kind = self.kind.value

        def work(store: Store) -> tuple[Rows[_Row], Queue]:
            queue = cases.queue(store, decided=True) if kind == DECIDED else cases.queue(store, kind)
            return Rows.of(store, queue.keys, _load), queue

        self.session.read("proposals", work, self._show, "search")

    def _show(self, result: tuple[Rows[_Row], Queue]) -> None:
        rows, self._queue = result
        kind, together = self.kind.value, len(self._queue.together)
        if kind not in (None, DECIDED):
            if not rows.keys:  # that kind is done: on to the others
                self.kind.choose(None)
                return
            self.kind.setText(kind_named(kind).labels.title)
        show_one_selected(self.table, rows)
        self._on_selection()
        self._body.set_filled(rows.keys or self.pane.editing)
        if kind == DECIDED:
            self.summary.setText(phrases.count(len(rows.keys), "decision"))
        elif rows.keys:
            self.summary.setText(f"{phrases.count(len(rows.keys), 'proposal')} for you to decide")
        else:
            self.summary.setText("Nothing changes until you approve.")
        self.approve_all.setText(
            f"Approve {together:,} of these"
            if kind
            else f"Approve {phrases.count(together, 'exact duplicate')}"
        )
        self.approve_all.setVisible(together > 1)
        self._show_jobs()

    @Slot()
    def _show_jobs(self) -> None:
        running = self._scheduler.running
        self.consolidate.setEnabled("consolidate" not in running)
        self.dream.setEnabled("dream" not in running)
        last = {job.name: job.last for job in self._scheduler.jobs if job.last and not job.last.failed}
        checks = (
            f"{what}: {f'checked {phrases.ago(last[name].at)}' if name in last else 'not checked yet'}."
            for name, what in _CHECKS.items()
        )
        if self.kind.value == DECIDED:
            self.empty.say(
                "No decisions yet", "What you approve or reject is listed here, and can be reopened."
            )
        elif running & _CHECKS.keys():
            self.empty.say("Checking your memories…", "Whatever turns up will wait here for your approval.")
        else:
            self.empty.say("Nothing to review", "\n".join(checks))

    def _check_all(self) -> None:
        for name in _CHECKS:
            self._scheduler.run(name)

    @Slot()
    def _on_selection(self) -> None:
        self.pane.show_proposal(next(iter(self.table.selected_keys()), None))

    def _move(self, by: int) -> None:
        if self.table.keys and not self.pane.editing:
            self.table.go_to_row((self.table.currentIndex().row() + by) % len(self.table.keys))

    def _approve_many(self) -> None:
        ids = self._queue.together
        self.session.write(lambda store, progress: deciding.approve(store, ids, progress=progress))
