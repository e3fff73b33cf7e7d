"""The main window: it puts the parts together, and passes their signals on."""

from pathlib import Path

from PySide6.QtCore import QByteArray, QEvent, QMargins, QSize, Signal, Slot
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDragLeaveEvent, QDropEvent, QIcon
from PySide6.QtWidgets import QMainWindow, QMenu, QStackedWidget

from memgui.backup import status
from memgui.domain import phrases
from memgui.gui import theme
from memgui.gui.dialogs.base import Dialog
from memgui.gui.pages import specs
from memgui.gui.pages.base import Page, Target
from memgui.gui.pages.sources.actions import SourceActions
from memgui.gui.pages.specs import PAGES, Parts
from memgui.gui.runtime.scheduler import Scheduler
from memgui.gui.runtime.session import Session, explanation
from memgui.gui.shell import window_state
from memgui.gui.shell.commands import Commands
from memgui.gui.shell.drops import DropHint, dropped_paths
from memgui.gui.shell.menus import Menus, WindowActions
from memgui.gui.shell.sidebar import Sidebar
from memgui.gui.shell.status import StatusLine
from memgui.gui.shell.stores import Stores
from memgui.gui.shell.welcome import Welcome
from memgui.gui.shell.window_state import WindowState
from memgui.gui.widgets import inert, tabbing
from memgui.gui.widgets.basics import button, column, panel, row
from memgui.gui.widgets.empty import EmptyState
from memgui.gui.widgets.toast import Toast
from memgui.memories.browsing import Overview
from memgui.sources.status import SourceStatus
from memgui.util.files import resource

_SIZE = QSize(1360, 840)
_FRAME = QMargins(4, 36, 4, 4)


class MainWindow(QMainWindow):
    demo_requested = Signal()

    def __init__(self, path: Path, title: str = "", *, unattended: bool = False) -> None:
        """Build a window for the store at `path`.

        An `unattended` window only looks: it runs no jobs and remembers nothing.
        """
        super().__init__()
        self._unattended, self._discard_edit = unattended, False
        self.page, self._counted = "memories", ""
        self._page_was_chosen = False
        self._last_state: WindowState | None = None
        self.setWindowTitle(title or f"{inert.marked(path.name)} – memgui")
        self.setWindowIcon(QIcon(str(resource("icons/memgui.svg"))))
        self.setAcceptDrops(True)
        self.resize(_SIZE if unattended else _SIZE.boundedTo(self.screen().availableSize().shrunkBy(_FRAME)))
        self.session = Session(path, self)
        self.scheduler = Scheduler(self.session, automatic=not unattended)
        self.commands = Commands(self, self.session, self.scheduler)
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
        self.linked = SourceActions(
            self, session, self.scheduler, lambda: not PAGES[self.page].collects_write_backs
        )
        self._parts = parts = Parts(session, self.scheduler, commands, self.linked, QMenu(self))
        own = WindowActions(
            self.show_page,
            self.new_memory,
            self.focus_search,
            self.export,
            self.demo_requested.emit,
            lambda: self.page_named(self.page).selection_menu(),
        )
        self.menus = Menus(self, parts, own, self.stores, self.sidebar)
        self.stack = QStackedWidget()
        self.pages: dict[str, Page] = {}
        """Those built so far."""
        # The window itself reads these two, so they cannot wait for their first use.
        self.memories, self.activity = specs.memories_page(parts), specs.activity_page(parts)
        self._add("memories", self.memories)
        self._add("activity", self.activity)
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
        for page in (self.welcome, self.problem):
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
        self.sidebar.opened.connect(self.go_to)
        self.sidebar.backup_button.clicked.connect(lambda: self.commands.back_up())
        self.status.schedule_button.clicked.connect(lambda: self.commands.settings(tab=2))
        self.memories.query_changed.connect(self._arrange)
        self.memories.counted.connect(self._on_counted)
        self.memories.pane.done_editing.connect(self._arrange)
        self.linked.shown.connect(self._on_sources)
        self.linked.opened_source.connect(lambda link_id: self.go_to(Target("sources", link_id)))

    def page_named(self, name: str) -> Page:
        """The page with this name, which is built now if this is its first use."""
        if name not in self.pages:
            self._add(name, PAGES[name].make(self._parts))
        return self.pages[name]

    def _add(self, name: str, page: Page) -> None:
        self.pages[name] = page
        self.stack.addWidget(page)
        page.opened.connect(self.go_to)
        if self._last_state:
            self._last_state.arrange_page(name, page)

    @Slot(object)
    def go_to(self, target: Target) -> None:
        if target.item is not None:
            self.page_named(target.page).reveal(target.item)
        self.show_page(target.page)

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
        shown = self.welcome if welcoming else self.page_named(self.page)
        if shown is not self.stack.currentWidget():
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
        watched = sum(source.state != "paused" for source in self.linked.standings)
        if watched:
            total += f" · watching {phrases.count(watched, 'source')}"
        self.status.summary.setText(f"{self._counted} shown · {total}" if listed else total)

    @Slot(object)
    def _on_sources(self, found: list[SourceStatus]) -> None:
        self.sidebar.show_sources(found)
        self._arrange()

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

    @Slot(str)
    def _on_counted(self, counted: str) -> None:
        self._counted = counted
        self._arrange()

    @Slot()
    def _on_opened(self) -> None:
        self.sidebar.setEnabled(True)
        self.session.read("remembered", window_state.read, self._restore)

    def _restore(self, state: WindowState | None) -> None:
        if state is None:
            return
        self.activity.seen_seq = state.activity_seen
        if state.scheme != "system" and state.scheme in self.menus.schemes:
            self.menus.schemes[state.scheme].trigger()
        if not self._unattended:
            self._last_state = state
            self.restoreGeometry(QByteArray(state.geometry))
            for name, page in self.pages.items():
                state.arrange_page(name, page)
            self.memories.sort(state.sort, descending=state.descending)
            if not self._page_was_chosen and state.page in PAGES:
                self.show_page(state.page)

    def _state(self) -> WindowState:
        unbuilt = self._last_state.splitters if self._last_state else {}
        return WindowState(
            geometry=bytes(self.saveGeometry().data()),
            scheme=theme.current().scheme,
            activity_seen=self.activity.seen_seq,
            page=self.page,
            splitters=unbuilt | window_state.splitters_of(self.pages),
            sort=self.memories.query.sort,
            descending=self.memories.query.descending,
        )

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
        unsaved = next((name for name, page in self.pages.items() if page.has_unsaved_edit), None)
        if unsaved and not self._discard_edit:
            event.ignore()
            self.show_page(unsaved)
            self._ask_about_edit()
            return
        if self.session.is_open and not self._unattended:
            self.activity.mark_seen()
            state = self._state()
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
