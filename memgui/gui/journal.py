"""The Journal page: each session as a conversation. Secret and sealed entries are masked until asked for."""

from array import array
from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QRect, Slot
from PySide6.QtGui import QHideEvent, QPainter
from PySide6.QtWidgets import QStackedWidget

from memgui import browsing, credentials, jobs, phrases
from memgui.gui.dialogs.forget import ForgetDialog
from memgui.gui.page import Page, split
from memgui.gui.session import Session
from memgui.gui.widgets import painting, richtext
from memgui.gui.widgets.basics import (
    STRETCH,
    ElidedLabel,
    EmptyState,
    button,
    column,
    label,
    panel,
    scrolling,
    top_bar,
)
from memgui.gui.widgets.painting import Line
from memgui.gui.widgets.richtext import RichText
from memgui.gui.widgets.table import Column, LazyTable, Rows
from memgui.model import JournalEntry, Outcome
from memgui.progress import Progress
from memgui.proposals import dream, summarise
from memgui.proposals.filing import Found
from memgui.store.database import Store
from memgui.store.sessions import Conversation

_TURNS_AT_ONCE = 60
_TURN_AT_MOST = 1500
_NO_SESSION = "Without a session"


def _paint(painter: QPainter, area: QRect, one: Conversation) -> None:
    dreamed = (
        "dreamed"
        if one.dreamed_turns == one.turns
        else f"{one.dreamed_turns:,} dreamed"
        if one.dreamed_turns
        else ""
    )
    facts = filter(None, (phrases.count(one.turns, "turn"), phrases.relative(one.last_at), dreamed))
    painting.two_lines(painter, area, Line(one.session_id or _NO_SESSION), Line(" · ".join(facts)))


def _key(one: Conversation) -> int:
    return hash(one.session_id)


def _turn(entry: JournalEntry, *, dreamed: bool, revealed: bool, whole: bool, marked: bool) -> str:
    name = summarise.speaker(entry)
    text = entry.text.removeprefix(f"{name}: ")
    why = "secret" if entry.secrecy == "secret" else entry.visibility.replace("_", " ")
    masked = text if revealed else credentials.masked(text, personal_data=False)
    if whole or len(masked) <= _TURN_AT_MOST:
        body = richtext.markdown(masked, "")
    else:
        rest = richtext.command_link("Show the rest", f"whole/{entry.id}")
        body = f"{richtext.markdown(masked[:_TURN_AT_MOST] + '…')}<p>{rest}</p>"
    if entry.concealed and not revealed:
        body = richtext.paragraph(f"This entry is {why}.", "muted")
    links = [richtext.command_link("Show", f"reveal/{entry.id}")] * (
        not revealed and (entry.concealed or masked != text)
    )
    links += [richtext.command_link("Forget…", f"forget/{entry.id}").replace("<a ", '<a class="muted" ')]
    facts = [
        phrases.day_and_time(entry.created_at),
        *[entry.topic or ""] * bool(entry.topic),
        *["dreamed"] * dreamed,
    ]
    header = (
        f'<b>{richtext.escaped(name)}</b> <span class="muted">&nbsp; '
        f"{richtext.escaped(' · '.join(facts))} · </span>{' · '.join(links)}"
    )
    look = "marked" if marked else "own" if name == "user" else ""
    bubble = (
        f'<td class="{look}" style="padding: 9px 12px"><p style="margin-bottom: 3px"><a '
        f'name="{entry.id}"></a><small>{header}</small></p>{body}</td>'
    )
    return f'<table width="100%" cellspacing="0" style="margin-bottom: 4px"><tr>{bubble}</tr></table>'


def _transcript(
    session: str | None,
    start: int | None,
    wanted: str | None,
    revealed: frozenset[str],
    whole: str | None,
    store: Store,
) -> tuple[int, str]:
    """The first turn shown, and the markup. Without `start` it begins at the wanted entry."""
    entries, dreamed = browsing.conversation(store, session)
    if start is None:
        start = max(0, next((index for index, entry in enumerate(entries) if entry.id == wanted), 0) - 2)
    start = min(start, max(0, len(entries) - 1))
    end = start + _TURNS_AT_ONCE
    turns = (
        _turn(
            one,
            dreamed=one.id in dreamed,
            revealed=one.id in revealed,
            whole=one.id == whole,
            marked=one.id == wanted,
        )
        for one in entries[start:end]
    )
    earlier = richtext.command_link(
        phrases.count(start, "earlier turn"), f"from/{max(0, start - _TURNS_AT_ONCE)}"
    )
    later = richtext.command_link(phrases.count(len(entries) - end, "later turn"), f"from/{end}")
    return start, f"<p>{earlier}</p>" * bool(start) + "".join(turns) + f"<p><br>{later}</p>" * (
        end < len(entries)
    )


class JournalPage(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._conversation: Conversation | None = None
        self._wanted: JournalEntry | None = None
        self._start: int | None = None
        self._revealed: set[str] = set()
        self._whole: str | None = None  # one at a time, since laying out many long turns would stall
        self.summary = ElidedLabel()
        self.dream_button, self.end_button = (
            button("Dream this session", self._dream),
            button("End session", self._end),
        )
        self.clean_button = button("Clean up sessions", lambda: self._find(dream.cleanup_sessions))
        bar = top_bar(
            label("Journal", scale=1.35, strong=True),
            self.summary,
            self.dream_button,
            self.end_button,
            self.clean_button,
        )
        self.table = LazyTable(
            session,
            "Sessions",
            [Column[Conversation]("Session", 0, _paint, lambda one: one.session_id or _NO_SESSION)],
        )
        self.table.header.hide()
        self.table.setMinimumWidth(180)
        self.table.setSelectionMode(LazyTable.SelectionMode.SingleSelection)
        self.transcript = RichText("Conversation", 1.04)
        self._scroll = scrolling(panel(column(self.transcript, STRETCH, margins=(20, 16, 20, 16))))
        self.empty = EmptyState("journal")
        self.empty.say(
            "The journal is empty",
            (
                "It holds agents' conversations turn by turn. Import some "
                "as JSON Lines, and a dream will summarise them."
            ),
        )
        self._body = QStackedWidget()
        self._body.addWidget(split(self.table, self._scroll, (220, 930)))
        self._body.addWidget(self.empty)
        self.setLayout(column(bar, self._body, spacing=0))
        self.table.selection_changed.connect(self._on_selection)
        self.transcript.commanded.connect(self._obey)
        self.setFocusProxy(self.table)

    def reveal(self, entry: JournalEntry) -> None:
        """Go to an entry, and mark it."""
        self._wanted, self._conversation = entry, None
        self.refresh()

    def refresh(self) -> None:
        def work(store: Store) -> Rows[Conversation]:
            found = {_key(one): one for one in browsing.conversations(store)}

            def load(store: Store, keys: Sequence[int]) -> dict[int, Conversation]:
                return {key: found[key] for key in keys}

            return Rows(array("q", found), load, found)

        self.session.read("journal", work, self._show, "search")

    def _show(self, rows: Rows[Conversation]) -> None:
        going_to = self._wanted if self._conversation is None else None
        self.table.show_rows(rows, keep_place=True)
        if going_to:
            self.table.go_to_key(hash(going_to.session_id))
        if not self.table.currentIndex().isValid():
            self.table.go_to_row(0)
        self._on_selection()
        self._body.setCurrentIndex(0 if rows.keys else 1)
        self.summary.setText(phrases.count(len(rows.keys), "session") if rows.keys else "")

    @Slot()
    def _on_selection(self) -> None:
        previous = self._conversation
        self._conversation = current = next(
            filter(None, map(self.table.item, self.table.selected_keys())), None
        )
        self.dream_button.setVisible(current is not None)
        self.end_button.setVisible(current is not None and current.session_id is not None)
        if current and (previous is None or previous.session_id != current.session_id):
            self._start = None
            self._revealed.clear()
        self._load_transcript()

    def _load_transcript(self) -> None:
        if self._conversation:
            wanted = self._wanted.id if self._wanted else None
            work = partial(
                _transcript,
                self._conversation.session_id,
                self._start,
                wanted,
                frozenset(self._revealed),
                self._whole,
            )
            self.session.read(self, work, self._show_transcript)

    def _show_transcript(self, result: tuple[int, str]) -> None:
        if self._start is None:
            self._scroll.verticalScrollBar().setValue(0)
        self._start, markup = result
        self.transcript.show_html(markup)

    def hideEvent(self, event: QHideEvent) -> None:
        if self._revealed:  # what was shown on request is masked again on the way out
            self._revealed.clear()
            self._load_transcript()

    @Slot(str)
    def _obey(self, command: str) -> None:
        verb, _, value = command.partition("/")
        if verb == "forget":
            ForgetDialog(self, self.session, ids=[value]).open()
            return
        if verb == "reveal":
            self._revealed.add(value)
        elif verb == "whole":
            self._whole = value
        else:
            self._start = int(value)
            self._scroll.verticalScrollBar().setValue(0)
        self._load_transcript()

    def _find(self, job: Callable[..., Found]) -> None:
        def work(store: Store, progress: Progress) -> Outcome:
            found = jobs.run_in_child(store, job, progress)
            return Outcome(found.message + " See the Review page." * bool(found.proposals), found.step)

        self.session.job(work)

    def _dream(self) -> None:
        if self._conversation:
            self._find(partial(dream.dream, session_id=self._conversation.session_id))

    def _end(self) -> None:
        if self._conversation and (name := self._conversation.session_id):
            self.session.job(lambda store, progress: dream.end_session_and_dream(store, name))
