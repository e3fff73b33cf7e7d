"""Setting up backups, and verifying or restoring one."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Slot
from PySide6.QtWidgets import QFileDialog, QLayout, QLineEdit, QWidget

from memgui.backup import create, restore, setup
from memgui.backup.restore import Contents, Restored
from memgui.errors import UnconfirmedError
from memgui.gui.dialogs.base import Dialog
from memgui.gui.session import Session
from memgui.gui.widgets.basics import button, restyle, row
from memgui.gui.widgets.forms import form, passphrase_field
from memgui.model import WINDOW_USER
from memgui.store.ledger import Backup

_ADVISED_LENGTH = 12


def _with_browse(field: QLineEdit, name: str, browse: Callable[[], str]) -> QLayout:
    field.setAccessibleName(name)
    return row(field, button("Choose…", lambda: field.setText(browse() or field.text())))


class SetupDialog(Dialog):
    def __init__(self, parent: QWidget, session: Session, folder: Path) -> None:
        hint = (
            "Backups are encrypted. You type the passphrase now, and again only to restore. "
            "It is stored nowhere, so keep it safe: without it no one can open them."
        )
        super().__init__(parent, "Set up backups", hint, "Back up now", 520)
        self._session = session
        self.passphrase, self.again, self.folder = (
            passphrase_field(),
            passphrase_field(),
            QLineEdit(str(folder)),
        )
        folder_row = _with_browse(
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
        if not first.startswith(second):
            self.tell("The two passphrases differ.")
        elif 0 < len(first) < _ADVISED_LENGTH:
            self.tell("That is short. A few unrelated words are much harder to guess.", "warn")
        else:
            self.tell("")

    def confirm(self) -> None:
        folder, passphrase = Path(self.folder.text().strip()), self.passphrase.text()
        task = self._session.job(
            lambda store, progress: create.back_up(store, folder, passphrase, progress=progress),
            self._on_made,
            self.on_failed,
        )
        self.wait_for(task)

    def _on_made(self, backup: Backup) -> None:
        self._session.say(backup.message)
        self.accept()


class RestoreDialog(Dialog):
    def __init__(self, parent: QWidget, session: Session, file: str = "") -> None:
        hint = "All of the backup is checked before anything changes. Verify does only that check."
        super().__init__(parent, "Restore a backup", hint, "Restore", 560)
        self._session = session
        self._confirmed = False
        self.file, self.passphrase = QLineEdit(file), passphrase_field()
        self.verify_button = button("Verify", self._verify)
        self.buttons.insertWidget(0, self.verify_button)
        self.add(
            form(("Backup", _with_browse(self.file, "Backup", self._browse)), ("Passphrase", self.passphrase))
        )
        for field in (self.file, self.passphrase):
            field.textChanged.connect(self._on_typed)
        (self.passphrase if file else self.file).setFocus()
        self._on_typed()

    def _browse(self) -> str:
        kinds = f"memgui backups (*{setup.SUFFIX});;All files (*)"
        return QFileDialog.getOpenFileName(self, "Choose a backup", self.file.text(), kinds)[0]

    @Slot()
    def _on_typed(self) -> None:
        self._ask_again(False)
        self.tell("")
        self.set_busy(False)

    def set_busy(self, busy: bool) -> None:
        super().set_busy(busy)
        for field in (self.file, self.passphrase):
            field.setReadOnly(busy)
        for one in (self.ok_button, self.verify_button):
            one.setEnabled(not busy and bool(self.file.text().strip() and self.passphrase.text()))

    def _ask_again(self, confirmed: bool) -> None:
        self._confirmed = confirmed
        self.ok_button.setText("Replace and restore" if confirmed else "Restore")
        restyle(self.ok_button, look="danger" if confirmed else "primary")

    def _arguments(self) -> tuple[Path, Path, str]:
        return self._session.path, Path(self.file.text().strip()).expanduser(), self.passphrase.text()

    def _verify(self) -> None:
        store, file, passphrase = self._arguments()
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
        self.tell(f"The backup is whole: {contents.summary}.", "good")

    def confirm(self) -> None:
        (store, file, passphrase), confirm = self._arguments(), self._confirmed
        self.wait_for(
            self._session.run(
                "job",
                lambda progress: restore.restore(
                    store, WINDOW_USER, file, passphrase, confirm=confirm, progress=progress
                ),
                self._on_restored,
                self.on_failed,
            )
        )

    def on_failed(self, error: Exception) -> None:
        super().on_failed(error)
        if isinstance(error, UnconfirmedError):
            self.tell(f"The backup is whole. {error} Restoring replaces it, and keeps a copy.", "warn")
            self._ask_again(True)

    def _on_restored(self, restored: Restored) -> None:
        kept = (
            f" What it replaced is kept in {restored.replaced_kept_at}." if restored.replaced_kept_at else ""
        )
        self._session.say(f"Restored {restored.contents.summary}.{kept}")
        if restored.new_file or not self._session.is_open:
            self._session.open()
        self.accept()
