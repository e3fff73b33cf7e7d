"""The search field, the filters, and the "As of" control with its banner."""

from datetime import datetime, timedelta
from functools import partial
from typing import Any

from PySide6.QtCore import Signal, Slot
from PySide6.QtWidgets import QLineEdit, QMenu, QWidget

from memgui.domain import phrases
from memgui.gui import theme
from memgui.gui.dialogs.moment import ask_moment
from memgui.gui.runtime.session import Session
from memgui.gui.widgets import filters
from memgui.gui.widgets.actions import action, bind_keys
from memgui.gui.widgets.basics import (
    STRETCH,
    ElidedLabel,
    Icon,
    button,
    column,
    menu_button,
    panel,
    refill,
    restyle,
    row,
    top_bar,
)
from memgui.gui.widgets.choice import fill_options
from memgui.gui.widgets.inert import literal
from memgui.model import AsOf, Query
from memgui.util import times

_FILTERS = {"kind": "Kind", "retention": "Retention", "layer": "Layer", "scope": "Scope"}
_FILTERS |= {"namespace": "Project", "source": "Source"}
_CHIP_WIDTH = 15
_MOMENTS = {"An hour ago": 1 / 24, "Yesterday": 1, "A week ago": 7, "A month ago": 30}


def _moment(as_of: AsOf) -> str:
    return phrases.instant(as_of) if isinstance(as_of, datetime) else f"event {as_of:,}"


class Toolbar(QWidget):
    narrowed = Signal(object)
    """The fields of the query to change."""
    cleared = Signal()
    entered_list = Signal()

    def __init__(self, session: Session, import_menu: QMenu) -> None:
        super().__init__()
        self._session = session
        self._query = Query()
        self._chips_shown: list[tuple[str, dict[str, Any]]] = []
        self.search = QLineEdit(placeholderText="Search memories")
        self._clear = action(self.search, "Clear", partial(self._on_typed, ""))
        self._clear.setIcon(theme.icon("close"))
        self.search.addAction(self._clear, QLineEdit.ActionPosition.TrailingPosition)
        self.search.setAccessibleName("Search memories")
        self.search.addAction(theme.icon("search"), QLineEdit.ActionPosition.LeadingPosition).setText(
            "Search"
        )
        self.search.setProperty("look", "search")
        self.search.textEdited.connect(self._on_typed)
        self.search.returnPressed.connect(self.entered_list)
        bind_keys(self.search, {"Down": self.entered_list.emit, "Esc": partial(self._on_typed, "")})

        self.filter_button, self.as_of_button = menu_button("Filter"), menu_button("As of: now")
        self.filter_menus = {
            name: self.filter_button.menu().addMenu(title) for name, title in _FILTERS.items()
        }
        for name, menu in self.filter_menus.items():
            menu.aboutToShow.connect(partial(self._fill_filter, name))
        self._fill_moments(self.as_of_button.menu())
        self.new_button = button("+ New")
        self.new_button.setAccessibleName("New memory")
        bar = top_bar(
            self.search,
            self.filter_button,
            self.as_of_button,
            menu_button("Import, export", import_menu),
            self.new_button,
        )

        self._chips = row(STRETCH, spacing=4)
        self.chip_bar = panel(
            row(self._chips, button("Clear all", self.cleared.emit, "quiet"), margins=(12, 5, 12, 5)), "bar"
        )
        self.banner_text = ElidedLabel("text")
        self.back_button = button("Back to now", lambda: self.narrowed.emit({"as_of": None}), "link")
        self.banner = panel(
            row(Icon("fading", "warn"), self.banner_text, self.back_button, margins=(16, 6, 12, 6)), "banner"
        )
        self.setLayout(column(bar, self.banner, self.chip_bar, spacing=0))
        self.show_query(self._query)

    def show_query(self, query: Query) -> None:
        self._query = query
        self._clear.setVisible(bool(query.text))
        if self.search.text() != query.text:
            self.search.setText(query.text)
        if (chips := _chips(query)) != self._chips_shown:
            self._chips_shown = chips
            refill(self._chips, [self._chip(*chip) for chip in chips])
        self.chip_bar.setVisible(bool(chips))
        restyle(self.filter_button, active=any(getattr(query, name) is not None for name in _FILTERS))
        restyle(self.as_of_button, active=query.as_of is not None)
        self.banner.setVisible(query.as_of is not None)
        moment = "now" if query.as_of is None else _moment(query.as_of)
        self.as_of_button.setText(literal(f"As of: {moment}"))
        self.banner_text.setText(f"This is the past: what was remembered as of {moment}. It is read-only.")

    def _chip(self, text: str, reset: dict[str, Any]) -> QWidget:
        made = button(f"✕  {text}", partial(self.narrowed.emit, reset), "link", f"Remove this filter. {text}")
        made.setText(literal(f"✕  {text}", _CHIP_WIDTH))
        made.setMinimumWidth(1)  # many filters share the room there is
        made.setAccessibleName(f"Remove the filter {text}")
        return made

    @Slot(str)
    def _on_typed(self, text: str) -> None:
        self.narrowed.emit({"text": text})

    def _fill_filter(self, name: str) -> None:
        options, current = [("Any", None), *filters.options(self._session, name)], getattr(self._query, name)
        fill_options(
            self.filter_menus[name], self, options, current, lambda value: self.narrowed.emit({name: value})
        )

    def _fill_moments(self, menu: QMenu) -> None:
        def choose(as_of: AsOf | None) -> None:
            self.narrowed.emit({"as_of": as_of})

        def go_back(days: float) -> None:
            choose(times.now() - timedelta(days))

        menu.addAction(action(self, "Now", partial(choose, None)))
        menu.addSeparator()
        menu.addActions([action(self, text, partial(go_back, days)) for text, days in _MOMENTS.items()])
        menu.addSeparator()
        menu.addAction(action(self, "Choose a moment…", lambda: ask_moment(self, self._query.as_of, choose)))


def _chips(query: Query) -> list[tuple[str, dict[str, Any]]]:
    """Each active filter in words, with the change that lifts it."""
    chips: list[tuple[str, dict[str, Any]]] = []
    for name, title in _FILTERS.items():
        if (value := getattr(query, name)) is not None:
            chips.append(
                (f"{title}: {filters.source_name(value) if name == 'source' else value}", {name: None})
            )
    if query.state == "archived":
        chips.append(("Archived", {"state": "active"}))
    if query.held:
        chips.append(("On legal hold", {"held": False, "state": "active"}))
    if query.fades_from and query.fades_to:
        lifted = {"fades_from": None, "fades_to": None, "sort": None, "descending": True}
        chips.append((f"Fades {phrases.day(query.fades_from)} to {phrases.day(query.fades_to)}", lifted))
    return chips
