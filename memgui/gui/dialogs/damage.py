"""Offers the latest backup when the store turns out to be damaged or gone, at the start or later."""

from collections.abc import Callable

from PySide6.QtCore import QObject, Slot
from PySide6.QtWidgets import QWidget

from memgui.backup import rescue
from memgui.domain import phrases
from memgui.errors import DamagedStoreError
from memgui.gui.dialogs.base import Dialog
from memgui.gui.runtime.session import Session
from memgui.gui.widgets.basics import button
from memgui.model import WINDOW_USER
from memgui.store import opening
from memgui.store.backup.ledger import Backup

_KEPT = "Restoring keeps the damaged file, so that nothing in it is lost."
_GONE = "If you moved the file, you can move it back. Starting afresh leaves the backups where they are."


class DamageOffer(QObject):
    def __init__(self, window: QWidget, session: Session, restore: Callable[[str], None]) -> None:
        super().__init__(window)
        self._window, self._session, self._restore = window, session, restore
        self._made = False
        """Every query may meet the same damage, and one offer is enough."""
        session.opened.connect(self._on_opened)
        session.open_failed.connect(self._on_open_failed)
        session.damaged.connect(self._on_damaged)

    @Slot()
    def _on_opened(self) -> None:
        self._made = False

    @Slot(object)
    def _on_open_failed(self, error: Exception) -> None:
        if isinstance(error, DamagedStoreError):
            self._look()

    @Slot()
    def _on_damaged(self) -> None:
        if not self._made:
            self._look()

    def _look(self) -> None:
        self._made, path = True, self._session.path
        self._session.run(
            "rows", lambda progress: (rescue.latest_backup(path), opening.is_there(path)), self._show, None
        )

    def _show(self, seen: tuple[Backup | None, bool]) -> None:
        latest, is_there = seen
        found, verb = "memgui knows of no backup of it, but you can choose one.", "Choose a backup…"
        if latest:
            made, verb = phrases.day_and_time(latest.created_at), "Restore this backup…"
            found = f"The latest backup is of {made}, and holds {phrases.count(latest.records)}."
        if is_there:
            dialog = Dialog(self._window, "The store is damaged", f"{found} {_KEPT}", verb)
        else:
            dialog = Dialog(self._window, "The store is gone", f"{found} {_GONE}", verb)
            dialog.buttons.insertWidget(0, button("Start afresh", lambda: self._start_afresh(dialog)))
        dialog.cancel_button.setText("Not now")
        dialog.accepted.connect(lambda: self._restore(latest.path if latest else ""))
        dialog.ok_button.setFocus()  # Enter must not start afresh
        dialog.open()

    def _start_afresh(self, dialog: Dialog) -> None:
        session = self._session
        dialog.reject()
        session.run(
            "write",
            lambda progress: opening.start_afresh(session.path, WINDOW_USER),
            lambda _: session.open(),
            None,
        )
