"""What the window does with files and the whole store: import, back up, restore, compact, settings."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QFileDialog, QWidget

from memgui import jobs, phrases
from memgui.backup import setup
from memgui.gui.dialogs.base import show_details
from memgui.gui.dialogs.settings import SettingsDialog
from memgui.gui.scheduler import Scheduler
from memgui.gui.session import Session
from memgui.lifecycle.compact import compact
from memgui.model import Outcome
from memgui.progress import Progress
from memgui.settings import Settings
from memgui.store import config
from memgui.store.database import Store

if TYPE_CHECKING:
    from memgui.transfer.importing import Imported

_FILE_KINDS = "Memory files (*.md *.mdc *.markdown *.sample *.jsonl *.ndjson);;All files (*)"
_SKIPS_LISTED = 500


class Commands:
    def __init__(self, window: QWidget, session: Session, scheduler: Scheduler) -> None:
        self._window, self._session, self._scheduler = window, session, scheduler
        self._backing_up = False

    def choose_files(self) -> None:
        self.take(
            [
                Path(name)
                for name in QFileDialog.getOpenFileNames(self._window, "Import memories", "", _FILE_KINDS)[0]
            ]
        )

    def choose_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self._window, "Import a memory folder"):
            self.take([Path(folder)])

    def take(self, paths: list[Path]) -> None:
        """Import what was chosen or dropped; a backup is offered for restoring."""

        def work(store: Store, progress: Progress) -> "Imported":
            from memgui.transfer.importing import import_paths

            progress.report("Importing")
            return jobs.run_in_child(store, partial(import_paths, paths=paths), progress)

        if len(paths) == 1 and paths[0].suffix == setup.SUFFIX:
            self.restore(str(paths[0]))
        elif paths:
            self._session.job(work, self._on_imported)

    def _on_imported(self, result: "Imported") -> None:
        self._session.said.emit(Outcome(f"Imported {result.message}", result.step))
        if result.step:
            self._scheduler.run("consolidate", announce=False)
        if result.skipped:
            lines = "\n".join(f"{skip.where}: {skip.reason}" for skip in result.skipped[:_SKIPS_LISTED])
            title = f"{phrases.count(len(result.skipped), 'item')} skipped"
            show_details(
                self._window, title, "Everything else was imported. Fix these and import again.", lines
            )

    def back_up(self, folder: Path | None = None) -> None:
        def look(store: Store) -> setup.Setup:
            import memgui.gui.dialogs.backup  # noqa: F401  (cryptography loads slowly, so not on the GUI thread)

            return setup.setup(store)

        self._session.read("backup", look, partial(self._back_up, folder))

    def _back_up(self, folder: Path | None, current: setup.Setup) -> None:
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
        if folder := QFileDialog.getExistingDirectory(self._window, "Folder for backups from now on"):
            self.back_up(Path(folder))

    def restore(self, file: str = "") -> None:
        from memgui.gui.dialogs.backup import RestoreDialog

        latest = self._session.overview and self._session.overview.last_backup
        RestoreDialog(self._window, self._session, file or (latest.path if latest else "")).open()

    def compact(self) -> None:
        self._session.job(lambda store, progress: Outcome(compact(store, progress).message))

    def settings(self, tab: int = 0) -> None:
        def show(settings: Settings) -> None:
            dialog = SettingsDialog(self._window, self._session, self._scheduler, settings)
            dialog.tabs.setCurrentIndex(tab)
            dialog.open()

        self._session.read("settings", config.read, show)
