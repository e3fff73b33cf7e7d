"""Setting the backup passphrase, and testing a backup with it."""

from pathlib import Path

from PySide6.QtCore import Slot
from PySide6.QtWidgets import QFileDialog, QLineEdit, QWidget

from memgui.backup import create, restore
from memgui.backup.restore import Contents
from memgui.gui.dialogs.base import Dialog
from memgui.gui.runtime.session import Session
from memgui.gui.widgets.forms import form, new_passphrase_advice, passphrase_field, with_browse
from memgui.model import WINDOW_USER
from memgui.store.backup.ledger import Backup

_FIRST = (
    "Backups are encrypted. You type the passphrase now, and again only to restore. "
    "It is stored nowhere, so keep it safe: without it no one can open them."
)
_CHANGING = f"A backup is made with the new passphrase now, and later ones use it too. {create.OLDER_FILES}"


class SetupDialog(Dialog):
    """Asks for a new passphrase and a folder, and makes a backup with them."""

    def __init__(self, parent: QWidget, session: Session, folder: Path, *, changing: bool = False) -> None:
        title, hint = ("Change the backup passphrase", _CHANGING) if changing else ("Set up backups", _FIRST)
        super().__init__(parent, title, hint, "Change and back up" if changing else "Back up now", 520)
        self._session, self._changing = session, changing
        self.passphrase, self.again, self.folder = (
            passphrase_field(),
            passphrase_field(),
            QLineEdit(str(folder)),
        )
        folder_row = with_browse(
            self.folder, "Folder", lambda: QFileDialog.getExistingDirectory(self, "Folder for backups")
        )
        self.add(form(("Passphrase", self.passphrase), ("Once more", self.again), ("Folder", folder_row)))
        for field in (self.passphrase, self.again, self.folder):
            field.textChanged.connect(self._check)
        self.passphrase.setFocus()
        self._check()

    @Slot()
    def _check(self) -> None:
        first, second = self.passphrase.text(), self.again.text()
        self.ok_button.setEnabled(bool(first.strip() and first == second and self.folder.text().strip()))
        self.tell(*new_passphrase_advice(first, second))

    def confirm(self) -> None:
        folder, passphrase = Path(self.folder.text().strip()), self.passphrase.text()
        make = create.change_passphrase if self._changing else create.back_up
        task = self._session.job(
            lambda store, progress: make(store, folder=folder, passphrase=passphrase, progress=progress),
            self._on_made,
            self.on_failed,
        )
        self.wait_for(task)

    def _on_made(self, backup: Backup) -> None:
        self._session.say(backup.message)
        self.accept()


class TrialDialog(Dialog):
    """Asks for the passphrase, and checks a backup without restoring it."""

    def __init__(self, parent: QWidget, session: Session, file: Path) -> None:
        hint = "The backup is decrypted and checked as a restore would do it. Nothing in the store changes."
        super().__init__(parent, "Test a restore", hint, "Test")
        self._session, self._file = session, file
        self.passphrase = passphrase_field()
        self.add(form(("Passphrase", self.passphrase)))
        self.passphrase.setFocus()

    def confirm(self) -> None:
        store, file, passphrase = self._session.path, self._file, self.passphrase.text()
        self.wait_for(
            self._session.run(
                "job",
                lambda progress: restore.verify(store, WINDOW_USER, file, passphrase, progress),
                self._on_verified,
                self.on_failed,
            )
        )

    def _on_verified(self, contents: Contents) -> None:
        self.done_waiting()
        self.tell(f"The passphrase is right, and the backup is whole: {contents.summary}.", "good")
        self.ok_button.hide()
        self.cancel_button.setText("Done")
        self.cancel_button.setDefault(True)
