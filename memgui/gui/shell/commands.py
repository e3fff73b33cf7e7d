"""What the window does with files and the whole store: import, export, backups, upkeep, settings."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtWidgets import QFileDialog, QWidget

from memgui.background import child_process
from memgui.backup import setup
from memgui.domain.settings import Settings
from memgui.gui.dialogs.doctor import DoctorDialog
from memgui.gui.dialogs.help import show_about
from memgui.gui.dialogs.settings import SettingsDialog
from memgui.gui.runtime.scheduler import Scheduler
from memgui.gui.runtime.session import OnError, Session
from memgui.gui.runtime.workers import Task
from memgui.memories.compact import compact
from memgui.model import Outcome, Query
from memgui.store import config
from memgui.store.database import Store
from memgui.util.progress import Progress

if TYPE_CHECKING:
    from memgui.gui.wizards.importing import ImportWizard
    from memgui.gui.wizards.restoring import RestoreWizard
    from memgui.transfer.importing import ImportResult


class Commands:
    def __init__(self, window: QWidget, session: Session, scheduler: Scheduler) -> None:
        self._window, self._session, self._scheduler = window, session, scheduler
        self._backing_up = False

    def start_import(self, then: Callable[["ImportWizard"], None] = lambda wizard: None) -> None:
        """Open the import wizard, and pass it to `then`."""

        def load(store: Store) -> type["ImportWizard"]:
            from memgui.gui.wizards.importing import ImportWizard  # it loads every format, so on a worker

            return ImportWizard

        def show(make: type["ImportWizard"]) -> None:
            wizard = make(self._window, self._session, self.take)
            wizard.show()
            then(wizard)

        self._session.read("import", load, show)

    def choose_files(self) -> None:
        self.start_import(lambda wizard: wizard.files.choose_files())

    def choose_folder(self) -> None:
        self.start_import(lambda wizard: wizard.files.choose_folder())

    def offer(self, paths: list[Path]) -> None:
        """Show what was dropped in the import wizard, or a backup in the restore wizard."""
        if len(paths) == 1 and paths[0].suffix == setup.SUFFIX:
            self.restore(str(paths[0]))
        elif paths:
            self.start_import(lambda wizard: wizard.files.take(paths))

    def take(
        self,
        paths: list[Path],
        on_done: Callable[["ImportResult"], None] = lambda result: None,
        on_error: OnError | None = None,
        **options: Any,
    ) -> Task:
        """Import these paths, then look for clean-ups among what came in."""

        def work(store: Store, progress: Progress) -> "ImportResult":
            from memgui.transfer.importing import import_paths

            progress.report("Importing")
            return child_process.run_in_child(store, partial(import_paths, paths=paths, **options), progress)

        def on_imported(result: "ImportResult") -> None:
            self._session.said.emit(Outcome(f"Imported {result.message}", result.step))
            if result.step:
                self._scheduler.run("consolidate", announce=False)
            on_done(result)

        return self._session.job(work, on_imported, on_error)

    def export(self, query: Query, shown: int, selected: Sequence[int]) -> None:
        def load(store: Store) -> Callable[[], QWidget]:
            from memgui.gui.wizards.exporting import ExportWizard, usual_folder

            return partial(ExportWizard, self._window, self._session, query, shown, selected, usual_folder())

        self._session.read("export", load, lambda make: make().show())

    def _with_setup(self, then: Callable[[setup.BackupSetup], None]) -> None:
        def look(store: Store) -> setup.BackupSetup:
            import memgui.gui.dialogs.backup  # noqa: F401  (cryptography loads slowly, so not on the GUI thread)

            return setup.setup(store)

        self._session.read("backup", look, then)

    def back_up(self, folder: Path | None = None) -> None:
        """Make a backup, asking for a passphrase first if none is set."""
        self._with_setup(partial(self._back_up, folder))

    def change_passphrase(self) -> None:
        def show(current: setup.BackupSetup) -> None:
            from memgui.gui.dialogs.backup import SetupDialog

            SetupDialog(self._window, self._session, current.folder, changing=current.ready).open()

        self._with_setup(show)

    def test_restore(self, file: str) -> None:
        def show(current: setup.BackupSetup) -> None:
            from memgui.gui.dialogs.backup import TrialDialog

            TrialDialog(self._window, self._session, Path(file)).open()

        self._with_setup(show)

    def _back_up(self, folder: Path | None, current: setup.BackupSetup) -> None:
        from memgui.backup import create
        from memgui.gui.dialogs.backup import SetupDialog

        def work(store: Store, progress: Progress) -> Outcome:
            try:
                return Outcome(create.back_up(store, folder, remember_folder=True, progress=progress).message)
            finally:
                self._backing_up = False

        if not current.ready:
            SetupDialog(self._window, self._session, folder or current.folder).open()
        elif not self._backing_up:  # a double click makes one backup
            self._backing_up = True
            self._session.job(work)

    def back_up_elsewhere(self) -> None:
        """Ask for a new backup folder, and make a backup there."""
        if folder := QFileDialog.getExistingDirectory(self._window, "Folder for backups from now on"):
            self.back_up(Path(folder))

    def restore(self, file: str = "") -> None:
        def load(progress: Progress) -> type["RestoreWizard"]:
            from memgui.gui.wizards.restoring import RestoreWizard  # it loads cryptography, so on a worker

            return RestoreWizard

        latest = self._session.overview and self._session.overview.last_backup
        file = file or (latest.path if latest else "")
        self._session.run("rows", load, lambda make: make(self._window, self._session, file).begin(), None)

    def check(self) -> None:
        """Open the dialog that checks the store."""
        DoctorDialog(self._window, self._session).open()

    def about(self) -> None:
        def version(progress: Progress) -> str:
            from importlib.metadata import version

            return version("memgui")

        self._session.run(
            "rows", version, lambda found: show_about(self._window, found, self._session.path), None
        )

    def compact(self) -> None:
        self._session.job(lambda store, progress: Outcome(compact(store, progress).message))

    def settings(self, tab: int = 0) -> None:
        def show(settings: Settings) -> None:
            dialog = SettingsDialog(self._window, self._session, self._scheduler, settings)
            dialog.tabs.setCurrentIndex(tab)
            dialog.open()

        self._session.read("settings", config.read, show)
