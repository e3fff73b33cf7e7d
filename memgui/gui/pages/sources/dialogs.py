"""Choosing what to link, and seeing a file's difference before it is written."""

from collections.abc import Callable

from PySide6.QtCore import Slot
from PySide6.QtWidgets import QCheckBox, QWidget

from memgui.domain import phrases
from memgui.gui.dialogs.base import Dialog
from memgui.gui.runtime.session import Session
from memgui.gui.widgets.basics import (
    STRETCH,
    ElidedLabel,
    Pill,
    button,
    column,
    label,
    panel,
    row,
)
from memgui.gui.widgets.inert import literal
from memgui.gui.widgets.pager import Pager
from memgui.gui.widgets.richtext import RichText
from memgui.model import Outcome
from memgui.sources import discovery
from memgui.sources.discovery import Candidate
from memgui.store.database import Store
from memgui.util.progress import Progress

Work = Callable[[Store, Progress], Outcome]


class WorkDialog(Dialog):
    def __init__(self, parent: QWidget, session: Session, title: str, hint: str, verb: str) -> None:
        super().__init__(parent, title, hint, verb, 720)
        self._session = session

    def run(self, work: Work) -> None:
        self.wait_for(self._session.job(work, lambda outcome: self.accept(), self.on_failed))

    def offer(self, text: str, on_click: Callable[[], object]) -> None:
        """Another way out, apart from the usual two."""
        self.other_button = button(text, on_click)
        self.buttons.insertWidget(0, self.other_button)


class PagedDialog(WorkDialog):
    """One that shows a difference, a page at a time."""

    def add_difference(self, height: int) -> None:
        self.difference, self.pager = RichText("The difference"), Pager()
        self._scroll = self.add_scrolling(self.difference, height=height)
        self.add(self.pager)
        self.pager.turned.connect(self._turn)

    def show_pages(self, pages: list[str]) -> None:
        self._pages = pages or [""]
        self.pager.show_part(0, len(self._pages))
        self._turn(0)

    @Slot(int)
    def _turn(self, index: int) -> None:
        self.difference.show_html(self._pages[index])
        self._scroll.verticalScrollBar().setValue(0)


class DifferenceDialog(PagedDialog):
    def __init__(
        self, parent: QWidget, session: Session, title: str, hint: str, pages: list[str], work: Work
    ) -> None:
        super().__init__(parent, session, title, hint, title)
        self._work = work
        self.add_difference(360)
        self.show_pages(pages)
        self.cancel_button.setText("Later")
        self.ok_button.setFocus()

    def confirm(self) -> None:
        self.run(self._work)


class OfferDialog(WorkDialog):
    def __init__(
        self,
        parent: QWidget,
        session: Session,
        found: list[Candidate],
        link: Callable[[list[Candidate]], Work],
    ) -> None:
        hint = "memgui follows what you link. It writes only your own changes, after showing them."
        super().__init__(parent, session, discovery.headline(found), hint, "Link")
        self.setWindowTitle("Link agents' memory")
        self._link, self.boxes = link, {candidate: QCheckBox() for candidate in found}
        if all(candidate.linked or candidate.is_journal for candidate in found):
            self.heading.setText("No new memories found")
        self.add_scrolling(*(self._line(candidate, box) for candidate, box in self.boxes.items()))
        self._count()

    def _line(self, candidate: Candidate, box: QCheckBox) -> QWidget:
        box.setText(
            literal(discovery.name(candidate.agent, candidate.path, candidate.project, candidate.format), 20)
        )
        box.setEnabled(not candidate.linked)
        box.setChecked(not (candidate.linked or candidate.is_journal or candidate.problem))
        box.toggled.connect(self._count)
        marks = (
            ("Linked", "good", candidate.linked),
            ("Project gone", "warn", candidate.project_gone),
            ("Into the journal", "muted", candidate.is_journal),
        )
        amount = label(
            phrases.count(candidate.records, "conversation" if candidate.is_journal else "memory"), "muted"
        )
        path = ElidedLabel("bad" if candidate.problem else "muted", 0.92)
        path.setText(f"{candidate.path}: {candidate.problem}" if candidate.problem else candidate.path)
        top = row(box, *(Pill(text, tone) for text, tone, shown in marks if shown), STRETCH, amount)
        return panel(column(top, row(24, path, spacing=0), spacing=1))

    def _count(self) -> None:
        self.ok_button.setEnabled(any(box.isChecked() for box in self.boxes.values()))

    def confirm(self) -> None:
        self.run(self._link([candidate for candidate, box in self.boxes.items() if box.isChecked()]))
