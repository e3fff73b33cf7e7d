"""The Journal page: each session as a conversation. Secret and sealed entries are masked until asked for."""

from collections.abc import Callable, Sequence
from functools import partial

from msgspec.structs import replace
from PySide6.QtCore import QRect, Slot
from PySide6.QtGui import QHideEvent, QPainter
from PySide6.QtWidgets import QAbstractButton

from memgui.background import child_process
from memgui.domain import phrases
from memgui.gui.dialogs.forget import ForgetDialog
from memgui.gui.pages import journal_text
from memgui.gui.pages.base import Page, loaded, show_one_selected, split, title_bar
from memgui.gui.pages.journal_text import View
from memgui.gui.runtime.session import Session
from memgui.gui.widgets import painting
from memgui.gui.widgets.basics import ElidedLabel, button, side_pane
from memgui.gui.widgets.empty import EmptyState, Fillable
from memgui.gui.widgets.painting import StyledLine
from memgui.gui.widgets.richtext import RichText
from memgui.gui.widgets.table import Column, LazyTable, Rows
from memgui.memories import browsing
from memgui.model import JournalEntry, Outcome
from memgui.proposals import dream
from memgui.proposals.filing import RunResult
from memgui.store.database import Store
from memgui.store.records.sessions import Conversation
from memgui.util.progress import Progress

_NO_SESSION = "Without a session"


def _paint(painter: QPainter, area: QRect, conversation: Conversation) -> None:
    facts = [phrases.count(conversation.turns, "turn"), phrases.relative(conversation.last_at)]
    if dreamed := conversation.dreamed_turns:
        facts.append("dreamed" if dreamed == conversation.turns else f"{dreamed:,} dreamed")
    painting.two_lines(
        painter, area, StyledLine(conversation.session_id or _NO_SESSION), StyledLine(" · ".join(facts))
    )


def _sessions(store: Store) -> Rows[Conversation]:
    return loaded(
        {hash(conversation.session_id): conversation for conversation in browsing.conversations(store)}
    )


class JournalPage(Page):
    def __init__(self, session: Session, start_import: Callable[[], None]) -> None:
        super().__init__(session)
        self._view: View | None = None
        self._wanted: JournalEntry | None = None
        self.summary = ElidedLabel()
        self.dream_button = button(
            "Dream this session", self._dream, tip="Propose a summary of it, for your review"
        )
        self.end_button = button(
            "End session", self._end, tip="Archive its short-lived memories, and summarise it"
        )
        self.clean_button = button(
            "Clean up sessions",
            lambda: self._find(dream.cleanup_sessions),
            tip="Propose to merge the summaries that have piled up",
        )
        bar = title_bar("Journal", self.summary, self.dream_button, self.end_button, self.clean_button)
        name = Column[Conversation](
            "Session", 0, _paint, lambda conversation: conversation.session_id or _NO_SESSION
        )
        self.table = LazyTable(session, "Sessions", [name])
        self.table.header.hide()
        self.table.setMinimumWidth(180)
        self.table.setSelectionMode(LazyTable.SelectionMode.SingleSelection)
        self.transcript = RichText("Conversation", 1.04)
        self._scroll = side_pane(self.transcript)
        self.empty = EmptyState("journal", button("Import…", start_import, "primary"))
        self.empty.say(
            "The journal is empty",
            "It holds agents' conversations turn by turn, for memgui to summarise.\n"
            "Connected agents add to it, and you can import transcripts.",
        )
        self._body = Fillable(split(self.table, self._scroll, (220, 930)), self.empty, self.table)
        self.lay_out(bar, self._body, body=self._body, table=self.table)
        self.table.selection_changed.connect(self._on_selection)
        self.transcript.commanded.connect(self._obey)

    def offered(self) -> Sequence[QAbstractButton]:
        return self.dream_button, self.end_button

    def reveal(self, item: JournalEntry) -> None:
        """Go to an entry, and mark it."""
        self._wanted = item
        self.refresh()

    def refresh(self) -> None:
        self.session.read("journal", _sessions, self._show, "search")

    def _show(self, rows: Rows[Conversation]) -> None:
        show_one_selected(self.table, rows)
        wanted, self._wanted = self._wanted, None
        if wanted and self.table.go_to_key(hash(wanted.session_id)):
            self._view = View(wanted.session_id, marked=wanted.id)
        self._on_selection()
        self._body.set_filled(rows.keys)
        self.summary.setText(phrases.count(len(rows.keys), "session") if rows.keys else "")

    @Slot()
    def _on_selection(self) -> None:
        current = next(map(self.table.item, self.table.selected_keys()), None)
        self.dream_button.setVisible(current is not None)
        self.end_button.setVisible(current is not None and current.session_id is not None)
        if current:
            same = self._view is not None and self._view.session == current.session_id
            self._look(self._view if same and self._view else View(current.session_id))

    def _look(self, view: View, *, from_top: bool = False) -> None:
        def show(result: tuple[int, str]) -> None:
            if from_top or view.start is None:
                self._scroll.verticalScrollBar().setValue(0)
            self._view = replace(view, start=result[0])
            self.transcript.show_html(result[1])

        self._view = view
        self.session.read(self, partial(journal_text.stretch, view), show)

    def hideEvent(self, event: QHideEvent) -> None:
        if self._view and self._view.revealed:  # what was shown on request is masked again on the way out
            self._look(replace(self._view, revealed=frozenset()))

    @Slot(str)
    def _obey(self, command: str) -> None:
        if (view := self._view) is None:
            return
        match command.split("/"):
            case "forget", entry_id:
                ForgetDialog(self, self.session, ids=[entry_id]).open()
            case "reveal", entry_id:
                self._look(replace(view, revealed=view.revealed | {entry_id}))
            case "whole", entry_id:
                self._look(replace(view, whole=entry_id))
            case "from", start:
                self._look(replace(view, start=int(start)), from_top=True)

    def _find(self, job: Callable[..., RunResult]) -> None:
        def work(store: Store, progress: Progress) -> Outcome:
            found = child_process.run_in_child(store, job, progress)
            return Outcome(found.message + (" See the Review page." if found.proposals else ""), found.step)

        self.session.job(work)

    def _dream(self) -> None:
        if self._view:
            self._find(partial(dream.dream, session_id=self._view.session))

    def _end(self) -> None:
        if self._view and (name := self._view.session):
            self.session.job(lambda store, progress: dream.end_session_and_dream(store, name))
