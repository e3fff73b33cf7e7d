"""The pages, the projects, the ready-made views, and the backup button."""

from collections.abc import Callable
from functools import partial
from itertools import islice

from PySide6.QtCore import QRect, QSize, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QFrame, QWidget

from memgui.backup.status import BackupHealth
from memgui.gui import theme
from memgui.gui.dialogs.palette import Palette, PaletteEntry
from memgui.gui.pages.base import Target
from memgui.gui.pages.specs import PAGES
from memgui.gui.widgets import painting
from memgui.gui.widgets.basics import (
    STRETCH,
    button,
    column,
    label,
    panel,
    refill,
    restyle,
    scrolling,
)
from memgui.gui.widgets.inert import tooltip
from memgui.memories.browsing import Overview
from memgui.model import DEFAULT_NAMESPACE, Query
from memgui.sources.status import SourceStatus
from memgui.store.query.census import FADING_SOON
from memgui.util import times

_PROJECTS_AT_MOST = 12
_SOURCES_AT_MOST = 5


def _fading_soon() -> Query:
    return Query(fades_from=times.now(), fades_to=times.now() + FADING_SOON, sort="fades", descending=False)


# name: (title, icon, its query, whether a query is that view)
_VIEWS: dict[str, tuple[str, str, Callable[[], Query], Callable[[Query], bool]]] = {
    "fading_soon": ("Fading soon", "fading", _fading_soon, lambda query: query.fades_to is not None),
    "forever": (
        "Forever",
        "forever",
        lambda: Query(retention="forever"),
        lambda query: query.retention == "forever",
    ),
    "held": ("On hold", "hold", lambda: Query(held=True, state="all"), lambda query: query.held),
    "archived": (
        "Archive",
        "archive",
        lambda: Query(state="archived"),
        lambda query: query.state == "archived",
    ),
}


class NavItem(QAbstractButton):
    """One entry of the sidebar: an icon, a title and a count."""

    def __init__(self, text: str, icon: str, on_click: Callable[[], None], *, badge: bool = False) -> None:
        super().__init__()
        self.title = text
        self._icon, self._badge = icon, badge
        self.current = False
        self.show_count(0)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.clicked.connect(lambda: on_click())

    def show_count(self, count: int) -> None:
        self.count = count
        self.setAccessibleName(f"{self.title}, {count:,}" if count else self.title)
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(100, self.fontMetrics().height() + 14)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def paintEvent(self, event: QPaintEvent) -> None:
        area, figure = self.rect().adjusted(10, 0, -10, 0), f"{self.count:,}" if self.count else ""
        with QPainter(self) as painter:
            if self.current:
                painting.rounded(painter, self.rect(), "selection", 6)
            if self.hasFocus() or (self.underMouse() and not self.current):
                painting.rounded(painter, self.rect(), "muted", 6, 0.18 if self.hasFocus() else 0.08)
            painter.drawPixmap(
                area.left(),
                (self.height() - 16) // 2,
                theme.pixmap(self._icon, "accent" if self.current else "muted"),
            )
            width = painting.pill_size(figure).width()
            if figure and self._badge:
                painting.pill(
                    painter, QRect(area.right() - width + 4, 0, width, self.height()), figure, "accent"
                )
            else:
                painting.text(painter, area, figure, "muted", theme.font(0.94), painting.RIGHT)
            title = area.adjusted(25, 0, -width, 0)
            painting.text(
                painter,
                title,
                self.title,
                "accent" if self.current else "text",
                theme.font(strong=self.current),
            )


def _heading(text: str) -> QWidget:
    made = label(text.upper(), "muted", 0.82, strong=True)
    made.setContentsMargins(10, 16, 0, 5)
    return made


class Sidebar(QFrame):
    opened = Signal(object)
    """Asks the window to go to a `Target`."""

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("sidebar")
        self.setFixedWidth(self.fontMetrics().height() * 13 + 4)
        self.pages = {
            name: NavItem(spec.title, name, self._going_to(name, spec.starts_with), badge=spec.count_is_badge)
            for name, spec in PAGES.items()
        }
        self.views = {
            name: NavItem(title, icon, partial(self._open_view, query))
            for name, (title, icon, query, _) in _VIEWS.items()
        }
        self.projects: dict[str, NavItem] = {}
        self._project_list = column(spacing=1)
        self.all_projects = NavItem("All projects…", "search", self._choose_project)
        self._every_project: list[str] = []
        self._project_section = panel(
            column(_heading("Projects"), self._project_list, 1, self.all_projects, spacing=0)
        )
        self._project_section.hide()
        self.sources: dict[tuple[str, str, bool], NavItem] = {}
        self._source_list = column(spacing=1)
        self._source_section = panel(column(_heading("Linked"), self._source_list, spacing=0))
        self._source_section.hide()
        items = (
            *self.pages.values(),
            _heading("Show"),
            *self.views.values(),
            self._source_section,
            self._project_section,
        )
        self.backup_button = button("Back up now", look="primary")
        self.backup_note = label(tone="muted", scale=painting.SMALL, wrap=True)
        self.backup_note.setAlignment(Qt.AlignmentFlag.AlignCenter)
        navigation = scrolling(panel(column(*items, STRETCH, spacing=1, margins=(10, 13, 10, 0))))
        footer = column(self.backup_button, self.backup_note, spacing=7, margins=(10, 0, 10, 14))
        self.setLayout(column(navigation, footer, margins=(0, 0, 1, 0)))

    def _going_to(self, page: str, item: object) -> Callable[[], None]:
        return partial(self.opened.emit, Target(page, item))

    def _open_view(self, query: Callable[[], Query]) -> None:
        self.opened.emit(Target("memories", query()))

    def _opening(self, project: str) -> tuple[str, Callable[[], None]]:
        title = "No project" if project == DEFAULT_NAMESPACE else project
        return title, self._going_to("memories", Query(namespace=project))

    def _choose_project(self) -> None:
        entries = [PaletteEntry(*self._opening(name)) for name in self._every_project]
        Palette(self, "Projects", "Type a name", entries).open()

    def show_overview(self, overview: Overview) -> None:
        census = overview.census
        for name, spec in PAGES.items():
            if spec.count:
                self.pages[name].show_count(spec.count(census))
        for name, item in self.views.items():
            item.show_count(getattr(census, name))
        names = sorted(
            islice(census.namespaces, _PROJECTS_AT_MOST),
            key=lambda name: (name == DEFAULT_NAMESPACE, name.casefold()),
        )
        if names != list(self.projects):
            opening = zip(names, map(self._opening, names), strict=True)
            self.projects = {name: NavItem(title, "project", show) for name, (title, show) in opening}
            refill(self._project_list, self.projects.values())
        for name, item in self.projects.items():
            item.setToolTip(tooltip(item.title))
            item.show_count(census.namespaces[name])
        self._every_project = list(census.namespaces)
        self.all_projects.setVisible(len(census.namespaces) > _PROJECTS_AT_MOST)
        self._project_section.setVisible(names not in ([], [DEFAULT_NAMESPACE]))

    def show_sources(self, found: list[SourceStatus]) -> None:
        largest = sorted(
            sorted(found, key=lambda source: -source.records)[:_SOURCES_AT_MOST], key=lambda source: source.id
        )
        shown = {
            (source.name, source.path, bool(source.trouble)): source for source in largest if source.records
        }
        if list(shown) != list(self.sources):
            self.sources = {
                (name, path, troubled): NavItem(
                    name.split(" · ", 1)[-1],  # the agent's name would crowd out the rest
                    "warning" if troubled else "sources",
                    self._going_to("memories", Query(source=path)),
                )
                for name, path, troubled in shown
            }
            refill(self._source_list, self.sources.values())
        for key, item in self.sources.items():
            item.setToolTip(tooltip(f"{key[0]}: {key[1]}"))
            item.show_count(shown[key].records)
        self.pages["sources"].show_count(len(found))
        self._source_section.setVisible(bool(shown))

    def show_health(self, health: BackupHealth) -> None:
        self.backup_note.setText(health.note)
        self.backup_note.setToolTip(tooltip(health.cause))
        restyle(self.backup_note, tone={"old": "warn", "failed": "bad"}.get(health.level, "muted"))

    def mark(self, page: str, query: Query) -> None:
        """Highlight the one entry that best says what is on show."""
        current = self.pages[page]
        if page == "memories":
            views = (self.views[name] for name, (*_, is_view) in _VIEWS.items() if is_view(query))
            current = next(views, self.projects.get(query.namespace or "", current))
            current = next((item for key, item in self.sources.items() if key[1] == query.source), current)
        for item in (
            *self.pages.values(),
            *self.views.values(),
            *self.projects.values(),
            *self.sources.values(),
        ):
            item.current = item is current
            item.update()
