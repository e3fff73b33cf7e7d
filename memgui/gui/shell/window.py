"""The main window: it puts the parts together, and passes their signals on."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from PySide6.QtCore import QEvent, QMargins, QSize, Signal, Slot
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDragLeaveEvent, QDropEvent, QIcon
from PySide6.QtWidgets import QMainWindow, QStackedWidget

from memgui.backup import status
from memgui.domain import phrases
from memgui.gui import theme
from memgui.gui.dialogs.base import Dialog
from memgui.gui.pages.activity import ActivityPage
from memgui.gui.pages.backups import BackupsPage
from memgui.gui.pages.base import Page
from memgui.gui.pages.memories.page import MemoriesPage
from memgui.gui.pages.sources.actions import SourceActions
from memgui.gui.pages.sources.follower import Follower
from memgui.gui.pages.sources.page import SourcesPage
from memgui.gui.runtime.scheduler import Scheduler
from memgui.gui.runtime.session import Session, explanation
from memgui.gui.shell import window_state
from memgui.gui.shell.commands import Commands
from memgui.gui.shell.drops import DropHint, dropped_paths
from memgui.gui.shell.menus import Menus
from memgui.gui.shell.sidebar import Sidebar
from memgui.gui.shell.status import StatusLine
from memgui.gui.shell.stores import Stores
from memgui.gui.shell.welcome import Welcome
from memgui.gui.shell.window_state import Remembered
from memgui.gui.widgets import inert, tabbing
from memgui.gui.widgets.basics import button, column, panel, row
from memgui.gui.widgets.empty import EmptyState
from memgui.gui.widgets.toast import Toast
from memgui.memories.browsing import Overview
from memgui.model import AsOf, JournalEntry, Query
from memgui.sources.status import Standing
from memgui.util.files import resource

if TYPE_CHECKING:
    from memgui.gui.pages.journal import JournalPage
    from memgui.gui.pages.review.page import ReviewPage
    from memgui.gui.pages.timeline.page import TimelinePage

P = TypeVar("P", bound=Page)

_SIZE = QSize(1360, 840)
_FRAME = QMargins(4, 36, 4, 4)


class MainWindow(QMainWindow):
    demo_requested = Signal()

    def __init__(self, path: Path, title: str = "", *, unattended: bool = False) -> None:
        """An `unattended` window only looks: it runs no jobs and remembers nothing."""
        super().__init__()
        self._unattended, self._discard_edit = unattended, False
        self.page, self._counted = "memories", ""
        self._page_was_chosen = False
        self.remembered: Remembered | None = None
        self.setWindowTitle(title or f"{inert.marked(path.name)} – memgui")
        self.setWindowIcon(QIcon(str(resource("icons/memgui.svg"))))
        self.setAcceptDrops(True)
        self.resize(_SIZE if unattended else _SIZE.boundedTo(self.screen().availableSize().shrunkBy(_FRAME)))
        self.session = Session(path, self)
        self.scheduler = Scheduler(self.session, automatic=not unattended)
        self.commands = Commands(self, self.session, self.scheduler)
        self._follower = None if unattended else Follower(self.session)
        self._looked_for_sources = unattended
        with theme.unstyled():
            self._build()
        self._connect()
        self._arrange()
        self.memories.setFocus()

    def _build(self) -> None:
        session, commands = self.session, self.commands
        self.stores = Stores(self, session)
        self.sidebar, self.status = Sidebar(), StatusLine(session, self.scheduler)
        # A reviewer goes from one proposal to the next, and writes them back together.
        self.linked = SourceActions(self, session, self.scheduler, lambda: self.page != "review")
        self.menus = Menus(self)
        self.memories = MemoriesPage(session, self.scheduler, self.menus.import_menu)
        self.activity = ActivityPage(session)
        self.pages: dict[str, Page] = {"memories": self.memories, "activity": self.activity}
        """Those built so far. The others wait for their first use, so as not to delay the launch."""
        self.welcome = Welcome(
            commands.choose_files,
            commands.choose_folder,
            commands.restore,
            self.demo_requested.emit,
            self.new_memory,
            self.linked.offer_links,
        )
        self.problem = EmptyState(
            "warning",
            button("Try again", session.open),
            button("Restore a backup…", commands.restore),
            button("Open another store…", self.stores.open),
        )
        self.stack = QStackedWidget()
        for page in (*self.pages.values(), self.welcome, self.problem):
            self.stack.addWidget(page)
        content = panel(column(self.stack))
        self.toast, self.drop_hint = Toast(session, content), DropHint(content)
        self.setCentralWidget(
            panel(row(self.sidebar, column(self.linked.banner, content, self.status, spacing=0), spacing=0))
        )

    def _connect(self) -> None:
        self.session.opened.connect(self._on_opened)
        self.session.open_failed.connect(self._on_open_failed)
        self.session.overview_changed.connect(self._on_overview)
        self.sidebar.opened_page.connect(self.show_page)
        self.sidebar.backup_button.clicked.connect(lambda: self.commands.back_up())
        self.status.schedule_button.clicked.connect(lambda: self.commands.settings(tab=2))
        self.memories.query_changed.connect(self._arrange)
        self.memories.counted.connect(self._on_counted)
        self.memories.pane.done_editing.connect(self._arrange)
        self.activity.opened_moment.connect(self._show_moment)
        self.linked.shown.connect(self._on_sources)
        self.linked.opened_source.connect(self._show_source)
        self.sidebar.opened_query.connect(self._show_query)
        self.activity.opened_memory.connect(self._show_memory)
        self.memories.pane.detail.opened_entry.connect(self._show_entry)

    @cached_property
    def timeline(self) -> "TimelinePage":
        from memgui.gui.pages.timeline.page import TimelinePage

        page = TimelinePage(self.session, self.scheduler, self.commands.start_import)
        page.opened_query.connect(self._show_query)
        page.opened_memory.connect(self._show_memory)
        return self._added("timeline", page)

    @cached_property
    def review(self) -> "ReviewPage":
        from memgui.gui.pages.review.page import ReviewPage

        page = ReviewPage(self.session, self.scheduler)
        page.pane.opened_entry.connect(self._show_entry)
        return self._added("review", page)

    @cached_property
    def journal(self) -> "JournalPage":
        from memgui.gui.pages.journal import JournalPage

        return self._added("journal", JournalPage(self.session, self.commands.start_import))

    @cached_property
    def backups(self) -> BackupsPage:
        return self._added("backups", BackupsPage(self.session, self.commands))

    @cached_property
    def sources(self) -> SourcesPage:
        page = SourcesPage(self.session, self.linked)
        page.opened_query.connect(self._show_query)
        page.opened_memory.connect(self._show_memory)
        return self._added("sources", page)

    def _added(self, name: str, page: P) -> P:
        self.pages[name] = page
        self.stack.addWidget(page)
        if self.remembered:
            self.remembered.arrange_page(name, page)
        return page

    @Slot(str)
    def show_page(self, name: str) -> None:
        if name != self.page:
            self.toast.leave_page()
        self.page, self._page_was_chosen = name, True
        self._arrange()
        if shown := self.stack.currentWidget():
            shown.setFocus()

    @Slot()
    def _arrange(self) -> None:
        if self.stack.currentWidget() is self.problem and not self.session.is_open:
            return
        census = self.session.overview.census if self.session.overview else None
        empty = census is not None and not census.records and not census.archived
        welcoming = self.page == "memories" and empty and not self.memories.pane.editing
        if (
            shown := self.welcome if welcoming else getattr(self, self.page)
        ) is not self.stack.currentWidget():
            self.stack.setCurrentWidget(shown)
            shown.setFocus()
        if welcoming and not self._looked_for_sources:
            self._looked_for_sources = True
            self.linked.discover(self.welcome.show_found)
        self.sidebar.mark(self.page, self.memories.query)
        in_the_past = self.page == "memories" and self.memories.query.as_of is not None
        for item in (self.menus.undo, self.menus.redo):
            item.setEnabled(not in_the_past)
        total = phrases.count(census.records) if census else "Opening…"
        listed = self.page == "memories" and self._counted not in ("", total) and not welcoming
        watched = sum(one.state != "paused" for one in self.linked.standings)
        total += f" · watching {phrases.count(watched, 'source')}" * bool(watched)
        self.status.summary.setText(f"{self._counted} shown · {total}" if listed else total)

    @Slot(object)
    def _on_sources(self, found: list[Standing]) -> None:
        self.sidebar.show_sources(found)
        self._arrange()

    @Slot(int)
    def _show_source(self, link_id: int) -> None:
        self.show_page("sources")
        self.sources.table.go_to_key(link_id)

    def focus_search(self) -> None:
        self.show_page("memories")
        self.memories.toolbar.search.setFocus()
        self.memories.toolbar.search.selectAll()

    def export(self) -> None:
        table = self.memories.table
        self.commands.export(self.memories.query, len(table.keys), table.selected_keys())

    def new_memory(self) -> None:
        self.memories.new_memory()
        self.show_page("memories")
        self.memories.pane.editor.text.setFocus()

    @Slot(object)
    def _show_query(self, query: Query) -> None:
        self.memories.set_query(query)
        self.show_page("memories")

    @Slot(object)
    def _show_moment(self, as_of: AsOf) -> None:
        self._show_query(Query(as_of=as_of))

    @Slot(str)
    def _show_memory(self, record_id: str) -> None:
        self.show_page("memories")
        self.memories.reveal(record_id)

    @Slot(object)
    def _show_entry(self, entry: JournalEntry) -> None:
        self.show_page("journal")
        self.journal.reveal(entry)

    @Slot(str)
    def _on_counted(self, counted: str) -> None:
        self._counted = counted
        self._arrange()

    @Slot()
    def _on_opened(self) -> None:
        self.sidebar.setEnabled(True)
        self.session.read("remembered", window_state.read, self._restore)

    def _restore(self, state: Remembered | None) -> None:
        if state is None:
            return
        self.activity.seen_seq = state.activity_seen
        if state.scheme != "system" and state.scheme in self.menus.schemes:
            self.menus.schemes[state.scheme].trigger()
        if not self._unattended:
            self.remembered = state
            state.arrange(self)
            if not self._page_was_chosen and state.page in self.sidebar.pages:
                self.show_page(state.page)

    @Slot(object)
    def _on_open_failed(self, error: Exception) -> None:
        self.problem.say("The store cannot be opened", explanation(error))
        self.status.summary.setText("")
        self.sidebar.setEnabled(False)
        self.stack.setCurrentWidget(self.problem)
        self.problem.setFocus()

    @Slot(object)
    def _on_overview(self, overview: Overview) -> None:
        self.sidebar.show_overview(overview)
        self.menus.show_overview(overview)
        self.session.read("backup health", status.health, self.sidebar.show_health)
        self.activity.seen_seq = min(self.activity.seen_seq, overview.last_seq)  # a restore can go back
        self._arrange()

    def focusNextPrevChild(self, forward: bool) -> bool:
        return tabbing.move_focus(self, (self.centralWidget(), self.toast), forward=forward)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.ActivationChange and self.isActiveWindow() and not self._unattended:
            self.stores.look()
        super().changeEvent(event)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if dropped_paths(event):
            event.acceptProposedAction()
            self.drop_hint.cover()

    def dragLeaveEvent(self, event: QDragLeaveEvent) -> None:
        self.drop_hint.hide()

    def dropEvent(self, event: QDropEvent) -> None:
        event.acceptProposedAction()
        self.drop_hint.hide()
        paths = dropped_paths(event)
        self.linked.take(paths, lambda: self.commands.offer(paths))

    def closeEvent(self, event: QCloseEvent) -> None:
        pane = self.memories.pane
        edits = {"memories": pane.editing and pane.editor.modified, "review": self.review.pane.modified}
        unsaved = next((page for page, modified in edits.items() if modified), None)
        if unsaved and not self._discard_edit:
            event.ignore()
            self.show_page(unsaved)
            self._ask_about_edit()
            return
        if self.session.is_open and not self._unattended:
            self.activity.mark_seen()
            state = Remembered.of(self)
            self.session.write(lambda store, progress: state.save(store))
        self.hide()  # at once, while a job that was running takes itself back
        self.session.close_soon()

    def _ask_about_edit(self) -> None:
        def discard() -> None:
            self._discard_edit = True
            self.close()

        dialog = Dialog(
            self,
            "Your edit is not saved",
            "If you close the window now, it is lost.",
            "Discard and close",
            400,
        )
        dialog.cancel_button.setText("Keep editing")
        dialog.cancel_button.setDefault(True)
        dialog.accepted.connect(discard)
        dialog.open()
