"""The main window: it puts the parts together, and passes their signals on."""

from pathlib import Path

from msgspec import Struct
from PySide6.QtCore import QByteArray, Signal, Slot
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QIcon
from PySide6.QtWidgets import QMainWindow, QStackedWidget, QWidget

from memgui import phrases
from memgui.backup import status
from memgui.browsing import Overview
from memgui.files import resource
from memgui.gui import theme
from memgui.gui.activity import ActivityPage
from memgui.gui.backups import BackupsPage
from memgui.gui.commands import Commands
from memgui.gui.dialogs.base import Dialog
from memgui.gui.drops import dropped_paths
from memgui.gui.journal import JournalPage
from memgui.gui.memories.page import MemoriesPage
from memgui.gui.menus import Menus
from memgui.gui.review.page import ReviewPage
from memgui.gui.scheduler import Scheduler
from memgui.gui.session import Session, explanation
from memgui.gui.sidebar import Sidebar
from memgui.gui.sources.actions import SourceActions
from memgui.gui.sources.follower import Follower
from memgui.gui.sources.page import SourcesPage
from memgui.gui.status import StatusLine
from memgui.gui.timeline.page import TimelinePage
from memgui.gui.welcome import Welcome
from memgui.gui.widgets.basics import EmptyState, button, column, panel, row
from memgui.gui.widgets.toast import Toast
from memgui.model import AsOf, JournalEntry, Query
from memgui.sources.status import Standing
from memgui.store import config

_STATE = "window"


class _State(Struct, frozen=True):
    geometry: bytes
    scheme: str
    activity_seen: int


class MainWindow(QMainWindow):
    demo_requested = Signal()
    closed = Signal()

    def __init__(self, path: Path, title: str = "memgui", *, unattended: bool = False) -> None:
        """An `unattended` window only looks: it runs no jobs and remembers nothing."""
        super().__init__()
        self._unattended, self._discard_edit = unattended, False
        self._page, self._counted = "memories", ""
        self.setWindowTitle(title)
        self.setWindowIcon(QIcon(str(resource("icons/memgui.svg"))))
        self.setAcceptDrops(True)
        self.resize(1360, 840)
        self.session = session = Session(path, self)
        self.scheduler = Scheduler(session, automatic=not unattended)
        self.commands = commands = Commands(self, session, self.scheduler)
        self.menus = Menus(self)
        self.sidebar, self.status = Sidebar(), StatusLine(session, self.scheduler)
        self.memories = MemoriesPage(session, self.scheduler, self.menus.import_menu)
        self.timeline, self.review = (
            TimelinePage(session, self.scheduler),
            ReviewPage(session, self.scheduler),
        )
        self.journal, self.activity = JournalPage(session), ActivityPage(session)
        self.backups = BackupsPage(session, commands)
        # A reviewer goes from one proposal to the next, and writes them back together.
        self.linked = SourceActions(self, session, self.scheduler, lambda: self._page != "review")
        self.sources = SourcesPage(session, self.linked)
        self._follower = None if unattended else Follower(session)
        self._looked_for_sources = unattended
        self.pages: dict[str, QWidget] = {name: getattr(self, name) for name in self.sidebar.pages}
        self.welcome = Welcome(
            commands.choose_files,
            commands.choose_folder,
            commands.restore,
            self.demo_requested.emit,
            self.new_memory,
            self.linked.offer_links,
        )
        self.problem = EmptyState(
            "warning", button("Try again", session.open), button("Restore a backup…", commands.restore)
        )
        self.stack = QStackedWidget()
        for page in (*self.pages.values(), self.welcome, self.problem):
            self.stack.addWidget(page)
        content = panel(column(self.stack))
        self.toast = Toast(session, content)
        self.setCentralWidget(
            panel(row(self.sidebar, column(self.linked.banner, content, self.status, spacing=0), spacing=0))
        )
        self._connect()
        self.show_page("memories")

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
        for opened_query in (
            self.sidebar.opened_query,
            self.sources.opened_query,
            self.timeline.opened_query,
        ):
            opened_query.connect(self._show_query)
        for opened_memory in (
            self.sources.opened_memory,
            self.timeline.opened_memory,
            self.activity.opened_memory,
        ):
            opened_memory.connect(self._show_memory)
        for opened_entry in (self.review.pane.opened_entry, self.memories.pane.detail.opened_entry):
            opened_entry.connect(self._show_entry)

    @Slot(str)
    def show_page(self, name: str) -> None:
        if name != self._page:
            self.toast.leave_page()
        self._page = name
        self._arrange()
        self.pages[name].setFocus()

    @Slot()
    def _arrange(self) -> None:
        if self.stack.currentWidget() is self.problem and not self.session.is_open:
            return
        census = self.session.overview.census if self.session.overview else None
        empty = census is not None and not census.records and not census.archived
        welcoming = self._page == "memories" and empty and not self.memories.pane.editing
        self.stack.setCurrentWidget(self.welcome if welcoming else self.pages[self._page])
        if welcoming and not self._looked_for_sources:
            self._looked_for_sources = True
            self.linked.discover(self.welcome.show_found)
        self.sidebar.mark(self._page, self.memories.query)
        in_the_past = self._page == "memories" and self.memories.query.as_of is not None
        for item in (self.menus.undo, self.menus.redo):
            item.setEnabled(not in_the_past)
        total = phrases.count(census.records) if census else "Opening…"
        listed = self._page == "memories" and self._counted not in ("", total) and not welcoming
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
        self.session.read(_STATE, lambda store: config.read_local(store, _STATE, _State), self._restore_state)

    def _restore_state(self, state: _State | None) -> None:
        if state:
            self.activity.seen_seq = state.activity_seen
            if not self._unattended:
                self.restoreGeometry(QByteArray(state.geometry))
            if state.scheme != "system":
                self.menus.schemes[state.scheme].trigger()

    @Slot(object)
    def _on_open_failed(self, error: Exception) -> None:
        self.problem.say("The store cannot be opened", explanation(error))
        self.status.summary.setText("")
        self.stack.setCurrentWidget(self.problem)

    @Slot(object)
    def _on_overview(self, overview: Overview) -> None:
        self.sidebar.show_overview(overview)
        self.menus.show_overview(overview)
        self.session.read("backup health", status.health, self.sidebar.show_health)
        self.activity.seen_seq = min(self.activity.seen_seq, overview.last_seq)  # a restore can go back
        self._arrange()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if dropped_paths(event):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        event.acceptProposedAction()
        paths = dropped_paths(event)
        self.linked.take(paths, lambda: self.commands.offer(paths))

    def closeEvent(self, event: QCloseEvent) -> None:
        pane = self.memories.pane
        unsaved = (
            "memories" if pane.editing and pane.editor.modified else "review" * self.review.pane.modified
        )
        if unsaved and not self._discard_edit:
            event.ignore()
            self.show_page(unsaved)
            self._ask_about_edit()
            return
        if self.session.is_open and not self._unattended:
            self.activity.mark_seen()
            state = _State(bytes(self.saveGeometry().data()), theme.current().scheme, self.activity.seen_seq)
            self.session.write(lambda store, progress: config.save_local(store, _STATE, state))
        self.hide()  # at once, while a job that was running takes itself back
        self.session.close()
        self.closed.emit()

    def _ask_about_edit(self) -> None:
        def discard() -> None:
            self._discard_edit = True
            self.close()

        dialog = Dialog(
            self, "Your edit is not saved", "If you quit now, it is lost.", "Discard and quit", 400
        )
        dialog.cancel_button.setText("Keep editing")
        dialog.cancel_button.setDefault(True)
        dialog.accepted.connect(discard)
        dialog.open()
