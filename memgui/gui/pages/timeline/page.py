"""The Timeline page itself: today's counts by band, the chart, and the memories that fade in a range."""

from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from functools import partial
from typing import TYPE_CHECKING

from msgspec.structs import replace
from PySide6.QtCore import QModelIndex, Qt, Slot
from PySide6.QtGui import QAction, QPainter, QPaintEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from memgui.domain import phrases
from memgui.gui import theme
from memgui.gui.pages.base import Page, title_bar
from memgui.gui.runtime.scheduler import Scheduler
from memgui.gui.runtime.session import Session
from memgui.gui.widgets import filters, painting, record_rows, widths
from memgui.gui.widgets.basics import STRETCH, ElidedLabel, button, card, column, label, panel, refill, row
from memgui.gui.widgets.choice import ChoiceButton
from memgui.gui.widgets.empty import EmptyState, Fillable
from memgui.gui.widgets.record_actions import RecordActions
from memgui.gui.widgets.record_rows import RecordRow
from memgui.gui.widgets.table import Column, LazyTable, Rows
from memgui.model import Query
from memgui.store.database import Store
from memgui.store.query.census import FADING_SOON
from memgui.util import times

if TYPE_CHECKING:
    from memgui.gui.pages.timeline.chart import StackedChart
    from memgui.memories.timeline import DecayTimeline

_SPANS = [("3 months", timedelta(91)), ("1 year", timedelta(365)), ("3 years", timedelta(1096))]
_FILTERS = {"source": "All sources", "namespace": "All projects", "layer": "All layers"}
_LINKS = "Keep forever", "Still true", "Archive"


class _Swatch(QWidget):
    def __init__(self, tone: str) -> None:
        super().__init__()
        self._tone = tone
        self.setFixedSize(10, 10)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painting.rounded(painter, self.rect(), self._tone, 2, 0.8)


def _fades(record_row: RecordRow) -> str:
    return phrases.relative(record_row.record.fades_at) if record_row.record.fades_at else ""


def _link(text: str) -> Column[RecordRow]:
    return Column.of_text("", widths.for_texts(text), lambda _: text, "accent")


def _load(query: Query, span: timedelta | None, store: Store) -> "DecayTimeline":
    import memgui.gui.pages.timeline.chart  # noqa: F401  (slow the first time, and so done on the worker)
    from memgui.memories.timeline import timeline

    return timeline(store, query, span)


class TimelinePage(Page):
    def __init__(self, session: Session, scheduler: Scheduler, start_import: Callable[[], None]) -> None:
        super().__init__(session)
        self.chart: StackedChart | None = None
        self._range: tuple[datetime, datetime] | None = None
        self._listed: object = None
        self.filters = {
            name: ChoiceButton(text, partial(filters.options, session, name))
            for name, text in _FILTERS.items()
        }
        self.span = ChoiceButton("All time", lambda: _SPANS)
        self.tick_button = button(
            "Run decay tick",
            lambda: scheduler.run("tick"),
            tip="Archive what has expired, and count what has faded",
        )
        self.moment = ElidedLabel()
        bar = title_bar(
            "Timeline",
            self.moment,
            *self.filters.values(),
            self.span,
            self.tick_button,
        )

        self.figures = {band: label("–", scale=1.7, strong=True) for band in theme.BAND_TONES}
        tiles = [
            card(
                row(
                    _Swatch(theme.BAND_TONES[band]),
                    label("Forever or held" if band == "forever" else band.capitalize(), "muted"),
                    STRETCH,
                    spacing=6,
                ),
                figure,
                spacing=2,
            )
            for band, figure in self.figures.items()
        ]
        self._chart_slot = column(margins=(12, 8, 18, 6))
        fades = Column.of_text("Fades", widths.for_texts(widths.WIDEST_DAY), _fades)
        columns = [record_rows.MEMORY, record_rows.FIDELITY, fades, *map(_link, _LINKS)]
        self.table = LazyTable(session, "Memories that fade in the range", columns)
        self.table.header.hide()
        self.record_actions = RecordActions(session, self.table, self.table.selected_keys)
        self.record_actions.unarchive.setVisible(False)  # what fades is neither archived nor held
        self.record_actions.release.setVisible(False)
        self.heading = label(scale=1.06, strong=True)
        self._none_fade = label(
            "Drag across the chart to see what fades in another stretch of time.", "muted"
        )
        self._none_fade.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._list = QStackedWidget()
        self._list.addWidget(self.table)
        self._list.addWidget(self._none_fade)
        self.open_button = button("Open in Memories", lambda: self.open("memories", self._fading()), "link")
        heading = panel(row(self.heading, STRETCH, self.open_button, margins=(0, 0, 0, 8)), "bar")
        content = column(
            row(*tiles, spacing=12),
            panel(self._chart_slot, "card"),
            column(heading, self._list, spacing=0),
            spacing=12,
            margins=(16, 16, 16, 0),
        )
        content.setStretch(1, 7)
        content.setStretch(2, 5)
        self.empty = EmptyState("timeline", button("Import…", start_import, "primary"))
        self.empty.say(
            "No memories to chart",
            "This shows how memories fade, and what will fade next. Import some, or widen the filters above.",
        )
        self._body = Fillable(panel(content), self.empty, self.table)
        self.lay_out(bar, self._body, body=self._body, table=self.table)

        for choice in (*self.filters.values(), self.span):
            choice.changed.connect(self.refresh)
        self.table.clicked.connect(self._on_clicked)
        self.table.doubleClicked.connect(self._open_memory)

    def offered(self) -> Sequence[QAction | None]:
        return self.record_actions.all

    def _query(self) -> Query:
        return Query(**{name: choice.value for name, choice in self.filters.items()})

    def _chosen(self) -> tuple[datetime, datetime]:
        return self._range or (times.now(), times.now() + FADING_SOON)

    def _fading(self) -> Query:
        start, end = self._chosen()
        return replace(self._query(), fades_from=start, fades_to=end, sort="fades", descending=False)

    @Slot()
    def refresh(self) -> None:
        self.session.read("timeline", partial(_load, self._query(), self.span.value), self._show, "slow")
        self._load_list()

    def _show(self, timeline: "DecayTimeline") -> None:
        from memgui.gui.pages.timeline.chart import StackedChart

        if self.chart is None:
            self.chart = StackedChart()
            self.chart.hovered.connect(self._show_figures)
            self.chart.range_chosen.connect(self._choose_range)
            refill(self._chart_slot, [self.chart])
        start, end = map(times.to_micros, self._chosen())
        self.chart.show_timeline(timeline, (start, end))
        self._body.set_filled(any(counts.any() for counts in timeline.counts.values()))
        self._show_figures(None)

    @Slot(object)
    def _show_figures(self, index: int | None) -> None:
        if self.chart and (timeline := self.chart.timeline):
            for band, count in (timeline.now() if index is None else timeline.at(index)).items():
                self.figures[band].setText(f"{count:,}")
            day = "" if index is None else phrases.day(times.from_micros(int(timeline.times[index])))
            self.moment.setText(day + (", forecast" if index is not None and index > timeline.today else ""))

    @Slot(object, object)
    def _choose_range(self, start: int, end: int) -> None:
        self._range = times.from_micros(start), times.from_micros(end)
        self._load_list()

    def _load_list(self) -> None:
        query = self._fading()
        self.session.read(
            "fading", lambda store: record_rows.query_rows(store, query)[0], self._show_list, "search"
        )

    def _show_list(self, rows: Rows[RecordRow]) -> None:
        listed = self._query(), self._range
        self.table.show_rows(rows, keep_place=listed == self._listed)
        self._listed = listed
        start, end = self._chosen()
        when = f"from {phrases.day(start)} to {phrases.day(end)}" if self._range else "in the next 30 days"
        verb = "faded" if end < times.now() else "fades" if len(rows.keys) == 1 else "fade"
        self.heading.setText(f"{phrases.count(len(rows.keys)) if rows.keys else 'No memories'} {verb} {when}")
        self._list.setCurrentWidget(self.table if rows.keys else self._none_fade)
        self.open_button.setVisible(bool(rows.keys))

    @Slot(QModelIndex)
    def _on_clicked(self, index: QModelIndex) -> None:
        actions = self.record_actions
        if (link := index.column() - 3) >= 0:
            self.table.go_to_row(index.row())
            (actions.keep_forever, actions.still_true, actions.archive)[link].trigger()

    @Slot(QModelIndex)
    def _open_memory(self, index: QModelIndex) -> None:
        if index.column() < 3 and (item := self.table.item(self.table.keys[index.row()])):
            self.open("memories", item.record.id)
