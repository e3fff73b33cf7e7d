"""Opening another store, each in a window of its own."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal, Slot
from PySide6.QtWidgets import QFileDialog, QMenu, QWidget

from memgui.errors import InvalidInputError
from memgui.gui.runtime.session import Session
from memgui.gui.shell import recent_stores
from memgui.gui.widgets.actions import action
from memgui.gui.widgets.inert import literal
from memgui.store.opening import locate
from memgui.util.progress import Progress

_KINDS = "memgui stores (*.db);;All files (*)"


def _existing(path: Path) -> Path:
    if not path.is_file():  # opening would make an empty one in its place
        raise InvalidInputError(f"{path} is no longer there.")
    return locate(path)


def _unused(path: Path) -> Path:
    path = path if path.suffix else path.with_suffix(".db")
    if os.path.lexists(path):
        raise InvalidInputError(
            f"{path} exists already. Choose another name, or open it with File › Open store."
        )
    return locate(path)


class Stores(QObject):
    """The commands that choose another store. Each emits `requested` with its path."""

    requested = Signal(object)

    def __init__(self, window: QWidget, session: Session) -> None:
        super().__init__(window)
        self._window, self._session = window, session
        self.recent_menu = QMenu("Open recent", window)
        self._show_recent([])

    def remember(self) -> None:
        """Put this window's store among the recent ones, once it has opened."""
        self._session.opened.connect(self._note)

    @Slot()
    def _note(self) -> None:
        self._session.run(
            "watch", lambda progress: recent_stores.note(self._session.path), lambda _: self.look(), None
        )

    def look(self) -> None:
        """Reload the menu of recent stores, since another window may have added to the list."""
        self._session.run("watch", lambda progress: recent_stores.stores(), self._show_recent, None)

    def _show_recent(self, found: list[Path]) -> None:
        self.recent_menu.clear()
        for path in found:
            if path != self._session.path:
                name = literal(f"{path.name} in {path.parent}", 34)
                self.recent_menu.addAction(
                    action(self.recent_menu, name, partial(self._request, _existing, path))
                )
        self.recent_menu.setEnabled(not self.recent_menu.isEmpty())

    def open(self) -> None:
        folder = str(self._session.path.parent)
        if chosen := QFileDialog.getOpenFileName(self._window, "Open a store", folder, _KINDS)[0]:
            self._request(_existing, Path(chosen))

    def new(self) -> None:
        suggested, unasked = (
            str(self._session.path.with_name("new.db")),
            QFileDialog.Option.DontConfirmOverwrite,
        )
        if chosen := QFileDialog.getSaveFileName(
            self._window, "New store", suggested, _KINDS, options=unasked
        )[0]:
            self._request(_unused, Path(chosen))

    def _request(self, checked: Callable[[Path], Path], path: Path) -> None:
        def work(progress: Progress) -> Path:
            return checked(path)

        self._session.run("rows", work, self.requested.emit, None)
