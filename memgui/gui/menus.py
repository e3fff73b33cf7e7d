"""The menu bar."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenu

from memgui.browsing import Overview
from memgui.gui import theme
from memgui.gui.dialogs.connect import ConnectDialog
from memgui.gui.dialogs.palette import Palette
from memgui.gui.sidebar import PAGES
from memgui.gui.widgets.basics import action, fill_menu, literal

if TYPE_CHECKING:
    from memgui.gui.window import MainWindow

Key = QKeySequence.StandardKey


class Menus:
    def __init__(self, window: "MainWindow") -> None:
        make, commands, bar = partial(action, window), window.commands, window.menuBar()
        imports = [
            make("Import…", commands.start_import, "Ctrl+O"),
            make("Import a folder…", commands.choose_folder, "Ctrl+Shift+O"),
            make("Export…", window.export, "Ctrl+E"),
        ]
        self.import_menu = fill_menu(QMenu(window), imports)
        backups = [
            make("Back up now", commands.back_up, "Ctrl+B"),
            make("Back up to another folder…", commands.back_up_elsewhere),
            make("Restore a backup…", commands.restore),
        ]
        upkeep = [
            make("Connect an agent…", lambda: ConnectDialog(window, window.session.path).open()),
            make("Check the store…", commands.check),
            make("Compact the store", commands.compact),
            make("Settings…", commands.settings, "Ctrl+,"),
        ]
        new, close = make("New memory", window.new_memory, Key.New), make("Quit", window.close, "Ctrl+Q")
        fill_menu(bar.addMenu("&File"), [new, *imports, None, *backups, None, *upkeep, None, close])

        self.undo, self.redo = make("Undo", window.session.undo, Key.Undo), make("Redo", window.session.redo)
        self.redo.setShortcuts([QKeySequence("Ctrl+Shift+Z"), QKeySequence("Ctrl+Y")])
        fill_menu(
            bar.addMenu("&Edit"), [self.undo, self.redo, None, make("Search", window.focus_search, Key.Find)]
        )

        pages = [
            make(name.capitalize(), partial(window.show_page, name), f"Ctrl+{number}")
            for number, name in enumerate(PAGES, 1)
        ]
        pages.append(make("All commands…", lambda: Palette(window).open(), "Ctrl+K"))
        appearance = fill_menu(bar.addMenu("&View"), [*pages, None]).addMenu("Appearance")
        group = QActionGroup(window)
        self.schemes = {
            scheme: make(scheme.capitalize(), partial(theme.apply, scheme)) for scheme in theme.SCHEMES
        }
        for scheme, item in self.schemes.items():
            item.setCheckable(True)
            item.setChecked(scheme == theme.current().scheme)
            appearance.addAction(group.addAction(item))
        fill_menu(bar.addMenu("&Help"), [make("Open the demo", window.demo_requested.emit)])

    def show_overview(self, overview: Overview) -> None:
        for item, verb, step in ((self.undo, "Undo", overview.undo), (self.redo, "Redo", overview.redo)):
            item.setText(literal(f"{verb} “{step.label.rpartition(': ')[2]}”" if step else verb))
