"""The Activity page: every event, with who, what, why and the difference."""

from collections.abc import Sequence
from datetime import timedelta
from functools import partial

from msgspec import Struct
from PySide6.QtCore import QRect, Slot
from PySide6.QtGui import QHideEvent, QPainter
from PySide6.QtWidgets import QAbstractButton

from memgui.domain import phrases
from memgui.gui.dialogs.moment import ask_range
from memgui.gui.pages.base import Page, show_one_selected, split, title_bar
from memgui.gui.runtime.session import Session
from memgui.gui.widgets import event_text, inert, painting, richtext, widths
from memgui.gui.widgets.basics import STRETCH, ElidedLabel, button, column, label, panel, row, side_pane
from memgui.gui.widgets.choice import ChoiceButton
from memgui.gui.widgets.empty import EmptyState, Fillable
from memgui.gui.widgets.painting import StyledLine
from memgui.gui.widgets.richtext import RichText
from memgui.gui.widgets.table import Column, LazyTable, Rows
from memgui.memories import browsing
from memgui.model import WINDOW_USER, Event, EventQuery, Query
from memgui.store.database import Store
from memgui.util import times

UNSEEN, _CUSTOM = "unseen", "custom"
_PERIODS = [("Since I last looked", UNSEEN), ("Last 24 hours", 1), ("Last 7 days", 7), ("Last 30 days", 30)]
_TONES = {
    "remember": "good",
    "supersede": "accent",
    "hold": "bad",
    "forget": "bad",
    "merge": "warn",
    "retract": "warn",
}
_NAMES = {"retain": "Retention", "hold": "Legal hold", "release": "Released", "revive": "Unarchived"}


class _Row(Struct, frozen=True):
    event: Event
    headline: StyledLine
    note: StyledLine


def _name(action: str) -> str:
    return _NAMES.get(action) or phrases.ACTIONS.get(action, action).capitalize()


def _badge(event: Event) -> tuple[str, str]:
    return _name(event.action), _TONES.get(event.action, "muted")


def _load(store: Store, seqs: Sequence[int]) -> dict[int, _Row]:
    return {
        event.seq: _Row(
            event,
            StyledLine.of(phrases.headline(event.after))
            if event.after
            else StyledLine("A memory that was forgotten"),
            StyledLine(phrases.one_line(phrases.happened(event) + (" · undone" if event.undone else ""))),
        )
        for event in browsing.load_events(store, seqs)
    }


def _describe(seq: int, store: Store) -> tuple[Event, str] | None:
    for event in browsing.load_events(store, [seq]):
        lines = event_text.difference(event, brief=False)
        if event.after and not (event.before and event.before.text != event.after.text):
            lines.insert(0, richtext.escaped(event.after.text[:4000]))
        facts = {
            "Who": f"{phrases.actor(event.actor)} ({event.tool})",
            "When": phrases.day_and_time(event.at),
        }
        facts |= {"Why": event.reason or "", "From": event.source or "", "Request": event.request_id or ""}
        facts |= {
            "Step": f"{event.step}: {event.step_label}{', undone' if event.undone else ''}",
            "Event": f"{event.seq}",
        }
        return event, "".join(f"<p>{line}</p>" for line in lines) + richtext.facts(facts, gap=10)
    return None


class ActivityPage(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.seen_seq = 0
        """The last event that was in the list when the user last left this page."""
        self._newest = 0
        self._actors: list[str] = []
        self._custom: EventQuery | None = None
        self._listed: object = None
        self.event_shown: Event | None = None
        self.actor = ChoiceButton(
            "Anyone", lambda: [("You" if name == WINDOW_USER.name else name, name) for name in self._actors]
        )
        self.action = ChoiceButton(
            "All actions", lambda: [(_name(action), action) for action in phrases.ACTIONS]
        )
        self.period = ChoiceButton("Any time", lambda: [*_PERIODS, ("Between dates…", _CUSTOM)])
        self.summary = ElidedLabel()
        bar = title_bar("Activity", self.summary, self.actor, self.action, self.period)
        columns = [
            Column[_Row](
                "Action",
                widths.for_pills(map(_name, phrases.ACTIONS)),
                self._paint_action,
                lambda item: item.event.action,
                optional=True,
            ),
            Column[_Row](
                "Memory", 0, self._paint_memory, lambda item: f"{item.headline.text}, {item.note.text}"
            ),
            Column.of_text(
                "When",
                widths.for_texts(f"{widths.WIDEST_DAY}, 00:00"),
                lambda item: phrases.day_and_time(item.event.at),
            ),
        ]
        self.table = LazyTable(session, "Events", columns)
        self.table.setSelectionMode(LazyTable.SelectionMode.SingleSelection)
        self.table.setMinimumWidth(400)

        self.heading, self.details = label(scale=1.2, strong=True, wrap=True), RichText("What changed")
        self.undo_button = button("Undo this step", self._undo)
        self.open_button = button("Open memory", self._open)
        self.moment_button = button("See everything as it was after this", self._look_back, "link")
        self.moment_button.setProperty("flush", True)
        buttons = row(self.undo_button, self.open_button, STRETCH), row(self.moment_button, STRETCH)
        self._pane = panel(column(self.heading, buttons[0], 2, self.details, buttons[1], spacing=10))
        self.empty = EmptyState("activity")
        side = side_pane(self._pane, at_least=300)
        self._body = Fillable(split(self.table, side, (750, 360)), self.empty, self.table)
        self.lay_out(bar, self._body, body=self._body, table=self.table)
        self.actor.changed.connect(self.refresh)
        self.action.changed.connect(self.refresh)
        self.period.changed.connect(self._on_period)
        self.table.selection_changed.connect(self._on_selection)

    def offered(self) -> Sequence[QAbstractButton]:
        return self.undo_button, self.open_button, self.moment_button

    def _paint_unseen(self, painter: QPainter, area: QRect, item: _Row) -> None:
        if item.event.seq > self.seen_seq and item.event.actor != WINDOW_USER.name:
            painting.rounded(painter, QRect(area.left() - 9, area.center().y() - 2, 5, 5), "accent", 3)

    def _paint_action(self, painter: QPainter, area: QRect, item: _Row) -> None:
        self._paint_unseen(painter, area, item)
        painting.pill(painter, area, *_badge(item.event))

    def _paint_memory(self, painter: QPainter, area: QRect, item: _Row) -> None:
        if narrow := self.table.isColumnHidden(0):
            self._paint_unseen(painter, area, item)
        tone, badge = "text" if item.event.after else "muted", _badge(item.event) if narrow else None
        painting.two_lines(painter, area, item.headline, item.note, tone, badge)

    def _query(self) -> EventQuery:
        period, custom = self.period.value, self._custom or EventQuery()
        return EventQuery(
            actor=self.actor.value,
            action=self.action.value,
            after_seq=self.seen_seq if period == UNSEEN else None,
            since=times.now() - timedelta(period) if isinstance(period, int) else custom.since,
            until=custom.until,
        )

    @Slot()
    def _on_period(self) -> None:
        self._custom = None
        if self.period.value == _CUSTOM:
            ask_range(self, self._on_range, lambda: self.period.choose(None))
        else:
            self.refresh()

    def _on_range(self, between: EventQuery) -> None:
        self._custom = between
        self.refresh()

    @Slot()
    def refresh(self) -> None:
        query = self._query()

        def work(store: Store) -> tuple[Rows[_Row], list[str]]:
            return Rows.of(store, browsing.event_seqs(store, query), _load), browsing.actors(store)

        self.session.read("events", work, self._show, "search")

    def _show(self, result: tuple[Rows[_Row], list[str]]) -> None:
        rows, self._actors = result
        listed = self.actor.value, self.action.value, self.period.value, self._custom
        show_one_selected(self.table, rows, keep_place=listed == self._listed)
        self._listed = listed
        self._newest = max([self._newest, *rows.keys[:1]])
        self._on_selection()
        self.summary.setText(phrases.count(len(rows.keys), "event") if rows.keys else "")
        self._body.set_filled(rows.keys)
        if self.period.value == UNSEEN:
            self.empty.say("You are up to date", "Nothing has changed since you last looked.")
        elif any(listed):
            self.empty.say("No events match", "Try another person or agent, action or time.")
        else:
            self.empty.say(
                "Nothing has happened yet",
                "Add or import a memory. Every change is then listed here, and can be undone.",
            )

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():  # minimising the window is not leaving the page
            self.mark_seen()

    def mark_seen(self) -> None:
        """Count the events listed so far as seen, for "Since I last looked"."""
        self.seen_seq = max(self.seen_seq, self._newest)
        self._stale = True

    @Slot()
    def _on_selection(self) -> None:
        for seq in self.table.selected_keys():
            self.session.read(self, partial(_describe, seq), self._show_event)

    def _show_event(self, described: tuple[Event, str] | None) -> None:
        self._pane.setVisible(described is not None)
        if described:
            self.event_shown, markup = described
            event = self.event_shown
            self.heading.setText(f"{_name(event.action)} by {inert.cut(phrases.actor(event.actor), 60)}")
            self.details.show_html(markup)
            self.undo_button.setText(
                f"Undo this step ({event.step_size:,} changes)" if event.step_size > 1 else "Undo this step"
            )
            self.undo_button.setVisible(event.after is not None and not event.undone)
            self.open_button.setVisible(event.record_id is not None)

    def _undo(self) -> None:
        if self.event_shown:
            self.session.undo(self.event_shown.step)

    def _open(self) -> None:
        if self.event_shown:
            self.open("memories", self.event_shown.record_id)

    def _look_back(self) -> None:
        if self.event_shown:
            self.open("memories", Query(as_of=self.event_shown.seq))
