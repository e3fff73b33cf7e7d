"""The menu bar, and the palette that finds its commands."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QApplication, QMainWindow, QMenu

from memgui.gui import theme
from memgui.gui.dialogs import palette
from memgui.gui.dialogs.connect import ConnectDialog
from memgui.gui.dialogs.help import show_keys
from memgui.gui.dialogs.palette import Palette
from memgui.gui.pages.specs import PAGES, Parts
from memgui.gui.shell.sidebar import Sidebar
from memgui.gui.shell.stores import Stores
from memgui.gui.widgets.actions import action, fill_menu
from memgui.gui.widgets.inert import literal
from memgui.gui.widgets.record_actions import RecordActions
from memgui.memories.browsing import Overview

Key = QKeySequence.StandardKey
Role = QAction.MenuRole
Items = list[QAction | None]


def _with_role(item: QAction, role: Role) -> QAction:
    """macOS moves it to the application's menu."""
    item.setMenuRole(role)
    return item


def _in_focus(method: str) -> None:
    focused = QApplication.focusWidget()
    if respond := getattr(focused, method, None):
        respond()
    elif method == "copy" and focused and (actions := focused.findChild(RecordActions)):
        actions.copy.trigger()


class WindowActions(NamedTuple):
    """What the menus ask of the window itself."""

    show_page: Callable[[str], None]
    new_memory: Callable[[], None]
    focus_search: Callable[[], None]
    export: Callable[[], None]
    open_demo: Callable[[], None]
    selection_menu: Callable[[], QMenu]


class Menus:
    def __init__(
        self, window: QMainWindow, parts: Parts, own: WindowActions, stores: Stores, sidebar: Sidebar
    ) -> None:
        self._window, self._make = window, partial(action, window)
        self._parts, self._own, self._stores, self._sidebar = parts, own, stores, sidebar
        self.import_menu = fill_menu(parts.import_menu, self._transfers())
        self.undo = self._make("Undo", parts.session.undo, Key.Undo)
        self.redo = self._make("Redo", parts.session.redo, Key.Redo)
        self.schemes = {
            name: self._make(name.capitalize(), partial(theme.apply, name)) for name in theme.SCHEMES
        }
        menus = {
            "&File": self._file,
            "&Edit": self._edit,
            "&View": self._view,
            "&Tools": self._tools,
            "&Help": self._help,
        }
        for title, items in menus.items():
            fill_menu(window.menuBar().addMenu(title), items())

    def _transfers(self) -> Items:
        make, commands = self._make, self._parts.commands
        return [
            make("Import…", commands.start_import, "Ctrl+I"),
            make("Import a folder…", commands.choose_folder, "Ctrl+Shift+I"),
            make("Export…", self._own.export, "Ctrl+E"),
        ]

    def _file(self) -> Items:
        make, window, commands = self._make, self._window, self._parts.commands
        return [
            make("New memory", self._own.new_memory, Key.New),
            *self.import_menu.actions(),
            None,
            make("New store…", self._stores.new),
            make("Open store…", self._stores.open, Key.Open),
            self._stores.recent_menu.menuAction(),
            None,
            make("Back up now", commands.back_up, "Ctrl+B"),
            make("Back up to another folder…", commands.back_up_elsewhere),
            make("Restore a backup…", commands.restore),
            None,
            make("Connect an agent…", lambda: ConnectDialog(window, self._parts.session.path).open()),
            make("Check the store…", commands.check),
            make("Compact the store", commands.compact),
            None,
            make("Close window", window.close, Key.Close),
            # Qt has no standard key for Quit or Settings on Windows. These are the standard ones on a Mac.
            _with_role(make("Quit", QApplication.closeAllWindows, "Ctrl+Q"), Role.QuitRole),
        ]

    def _edit(self) -> Items:
        make = self._make
        return [
            self.undo,
            self.redo,
            None,
            make("Cut", partial(_in_focus, "cut"), "Ctrl+X"),  # not Key.Cut, whose Shift+Del is Forget here
            make("Copy", partial(_in_focus, "copy"), Key.Copy),
            make("Paste", partial(_in_focus, "paste"), Key.Paste),
            make("Select all", partial(_in_focus, "selectAll"), Key.SelectAll),
            None,
            make("Search", self._own.focus_search, Key.Find),
            None,
            _with_role(make("Settings…", self._parts.commands.settings, "Ctrl+,"), Role.PreferencesRole),
        ]

    def _view(self) -> Items:
        make, window = self._make, self._window
        appearance, group = QMenu("Appearance", window), QActionGroup(window)
        for scheme, item in self.schemes.items():
            item.setCheckable(True)
            item.setChecked(scheme == theme.current().scheme)
            appearance.addAction(group.addAction(item))
        return [
            *(
                make(spec.title, partial(self._own.show_page, spec.name), f"Ctrl+{key}")
                for key, spec in enumerate(PAGES.values(), 1)
            ),
            None,
            *(make(item.title, item.click) for item in self._sidebar.views.values()),
            None,
            make("All commands…", self._open_palette, "Ctrl+K"),
            appearance.menuAction(),
        ]

    def _tools(self) -> Items:
        make, linked, run = self._make, self._parts.linked, self._parts.scheduler.run
        return [
            make("Consolidate: find duplicates and conflicts", partial(run, "consolidate")),
            make("Dream: summarise the journal", partial(run, "dream")),
            make("Decay tick: archive what has expired", partial(run, "tick")),
            None,
            make("Find agents' memory…", linked.discover),
            make("Link a project or folder…", linked.choose_folder),
            make("Link a file…", linked.choose_file),
        ]

    def _help(self) -> Items:
        make, window = self._make, self._window
        return [
            make("Keyboard shortcuts", partial(show_keys, window), Key.HelpContents),
            make("Open the demo", self._own.open_demo),
            _with_role(make("About memgui", self._parts.commands.about), Role.AboutRole),
        ]

    def _open_palette(self) -> None:
        window = self._window
        entries = [
            *palette.commands("", window.menuBar().actions()),
            *palette.commands("Selection", self._own.selection_menu().actions()),
        ]
        Palette(window, "Commands", "Type a command", entries).open()

    def show_overview(self, overview: Overview) -> None:
        for item, verb, step in ((self.undo, "Undo", overview.undo), (self.redo, "Redo", overview.redo)):
            item.setText(literal(f"{verb} “{step.label}”" if step else verb))
