"""The import wizard: the files, a preview with the choices that shape it, and the result."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QRect, Slot
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QPainter
from PySide6.QtWidgets import QComboBox, QFileDialog, QStackedWidget, QWidget

from memgui.background import child_process
from memgui.domain import phrases
from memgui.gui.pages.base import loaded
from memgui.gui.runtime.session import Session
from memgui.gui.runtime.workers import Task
from memgui.gui.shell.drops import dropped_paths
from memgui.gui.widgets import painting, widths
from memgui.gui.widgets.basics import STRETCH, Count, button, column, label, panel, refill, row
from memgui.gui.widgets.empty import EmptyState
from memgui.gui.widgets.forms import choices, form, passphrase_field
from memgui.gui.widgets.painting import StyledLine
from memgui.gui.widgets.table import Column, LazyTable
from memgui.gui.wizards.base import Wizard, WizardStep
from memgui.gui.wizards.changes import FATES, ChangeList
from memgui.transfer.file_formats import IMPORTED
from memgui.transfer.importing import ImportResult, InputFile, import_paths, survey
from memgui.transfer.tally import DESCRIBED_AT_MOST, PreviewLine

_SUFFIXES = dict.fromkeys(suffix for form in IMPORTED.values() for suffix in (form.suffix, *form.found_by))
_OTHER_SUFFIXES = (".mdc", ".markdown", ".sample", ".tsv", ".json", ".sqlite3", ".db")
_FILE_KINDS = f"Memory files (*{' *'.join([*_SUFFIXES, *_OTHER_SUFFIXES])});;All files (*)"
_FORMATS = f"These formats are recognised: {', '.join(form.title for form in IMPORTED.values())}."
_STRATEGIES = {"merge": "Merge: keep what the file lacks", "replace": "Replace: archive what the file lacks"}
_REVIEW_STRATEGIES = {
    "merge": "Keep the memories of deleted lines",
    "replace": "Archive the memories of deleted lines",
}
_RESOLUTIONS = {
    "keep_newer": "Keep the newer one",
    "keep_existing": "Keep the stored one",
    "keep_imported": "Keep the file's",
}


def _about(found: InputFile) -> str:
    return found.kind.title if found.kind else f"Cannot be read: {found.problem}"


def _paint_file(painter: QPainter, area: QRect, found: InputFile) -> None:
    painting.two_lines(
        painter, area, StyledLine(found.name), StyledLine(_about(found)), "text" if found.kind else "bad"
    )


class _Files(WizardStep):
    def __init__(self, wizard: "ImportWizard") -> None:
        super().__init__(
            "Choose what to import",
            "Your files are only read, and nothing changes before you have seen a preview.",
        )
        self._wizard = wizard
        self.paths: list[Path] = []
        self.found: list[InputFile] = []
        columns = [
            Column[InputFile]("File", 0, _paint_file, lambda found: f"{found.name}: {_about(found)}"),
            Column.of_text(
                "Size", widths.for_texts("888 bytes"), lambda found: phrases.file_size(found.size)
            ),
        ]
        self.table, self.empty = LazyTable(wizard.session, "Files", columns), EmptyState("import")
        self.table.setSelectionMode(LazyTable.SelectionMode.NoSelection)
        self.empty.say("Drop files or a folder here", _FORMATS)
        self._list = QStackedWidget()
        self._list.addWidget(self.empty)
        self._list.addWidget(self.table)
        self.passphrase = passphrase_field()
        self.passphrase.setPlaceholderText("For the encrypted archive")
        self._locked = panel(column(form(("Passphrase", self.passphrase))))
        self.clear_button = button("Clear", lambda: self._show([], []))
        self._add_button = button("Add files…", self.choose_files)
        buttons = row(
            self._add_button, button("Add a folder…", self.choose_folder), STRETCH, self.clear_button
        )
        self.add(panel(column(self._list, margins=(3, 3, 3, 3)), "card"), buttons, self._locked)
        self.passphrase.textChanged.connect(self.completeChanged)
        self._show([], [])

    def initializePage(self) -> None:
        self._add_button.setFocus()

    def choose_files(self) -> None:
        self.take(
            [Path(name) for name in QFileDialog.getOpenFileNames(self, "Import memories", "", _FILE_KINDS)[0]]
        )

    def choose_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Import a memory folder"):
            self.take([Path(folder)])

    def take(self, added: list[Path]) -> None:
        if added and self.waiting.task is None:
            paths = [*self.paths, *added]
            self.wait_for(
                partial(self._wizard.session.job, lambda store, progress: survey(store, paths, progress)),
                partial(self._show, paths),
            )

    def _show(self, paths: list[Path], found: list[InputFile]) -> None:
        self.paths, self.found = paths, found
        self.table.show_rows(loaded(dict(enumerate(found))), keep_place=False)
        self._list.setCurrentIndex(bool(found))
        self.clear_button.setVisible(bool(found))
        self._locked.setVisible(self.encrypted)
        if self.encrypted:
            self.passphrase.setFocus()
        self.completeChanged.emit()

    @property
    def encrypted(self) -> bool:
        return any(file.kind and file.kind.encrypted for file in self.found)

    def ready(self) -> bool:
        return any(file.kind for file in self.found) and (not self.encrypted or bool(self.passphrase.text()))

    def leave(self) -> None:
        self._wizard.preview.prepare([file.kind.holds for file in self.found if file.kind] == ["edits"])
        self._wizard.look_ahead(self, self.advance)


class _Preview(WizardStep):
    def __init__(self, wizard: "ImportWizard") -> None:
        super().__init__("Preview", "Nothing has changed yet. The import is one step, and can be undone.")
        self._wizard = wizard
        self._worthwhile = False
        self.commits("Import")
        self.changes, self.empty = ChangeList(wizard.session), EmptyState("import")
        self._list = QStackedWidget()
        self._list.addWidget(self.changes)
        self._list.addWidget(self.empty)
        self._counts, self._more = row(spacing=6), label(tone="muted", scale=0.92)
        self.strategy, self.resolution = choices(_STRATEGIES), choices(_RESOLUTIONS)
        self.add(
            row(self._counts, STRETCH, self._more),
            self._list,
            row(form(("Strategy", self.strategy)), 12, form(("In a conflict", self.resolution))),
        )
        for choice in (self.strategy, self.resolution):
            choice.activated.connect(self._look_again)

    def prepare(self, is_review: bool) -> None:
        for index, text in enumerate((_REVIEW_STRATEGIES if is_review else _STRATEGIES).values()):
            self.strategy.setItemText(index, text)

    @Slot()
    def _look_again(self) -> None:
        self._worthwhile = False  # until the preview shows what these choices would do
        self._wizard.look_ahead(self, lambda: None)

    def show_plan(self, plan: ImportResult) -> None:
        numbers = {
            "changed": (plan.updated, "changed"),
            "conflict": (plan.conflicts, "in conflict"),
            "archived": (plan.archived, "to archive"),
            "approved": (plan.approved, "to approve"),
            "skipped": (plan.skipped_count - plan.conflicts, "skipped"),
        }
        self.pills = [Count(added, FATES["new"][1]) for added in plan.added]
        self.pills += [
            Count(f"{number:,} {what}", FATES[fate][1]) for fate, (number, what) in numbers.items() if number
        ]
        if plan.masked:
            self.pills.append(Count(f"{plan.masked:,} with masked credentials", FATES["conflict"][1]))
        if plan.unchanged:
            self.pills.append(Count(f"{plan.unchanged:,} already here"))
        refill(self._counts, self.pills)
        cut = max(plan.imported, *(number for number, _ in numbers.values())) > DESCRIBED_AT_MOST
        self._more.setText(f"The first {DESCRIBED_AT_MOST} of each are listed" if cut else "")
        self.changes.show_changes(plan.changes)
        self._list.setCurrentIndex(not plan.changes)
        self.empty.say(
            "Nothing to import",
            "The store has all of this already." if plan.unchanged else "There are no memories in it.",
        )
        self._worthwhile = bool(plan.imported or plan.updated or plan.archived or plan.approved)
        self.completeChanged.emit()

    def ready(self) -> bool:
        return self._worthwhile

    def leave(self) -> None:
        wizard = self._wizard
        self.wait_for(partial(wizard.run_import, wizard.files.paths, **wizard.chosen()), self._on_imported)

    def _on_imported(self, result: ImportResult) -> None:
        self._wizard.summary.show_result(result)
        self.advance()


class _Summary(WizardStep):
    def __init__(self, wizard: "ImportWizard") -> None:
        super().__init__("Imported")
        self._wizard = wizard
        self._step: int | None = None
        self.skipped, self._done = ChangeList(wizard.session), EmptyState("done")
        self.undo_button = button("Undo this import", self._undo)
        self._list = QStackedWidget()
        self._list.addWidget(self._done)
        self._list.addWidget(self.skipped)
        self.add(self._list, row(self.undo_button, STRETCH))

    def show_result(self, result: ImportResult) -> None:
        self._step = result.step.id if result.step else None
        self.undo_button.setVisible(self._step is not None)
        self.hint.setText(f"{result.message if result.skipped else ''} {result.warning}".strip())
        self._done.say(result.message.rstrip("."), "Nothing was skipped.")
        self.skipped.show_changes(
            [PreviewLine("skipped", skip.where, reason=skip.reason) for skip in result.skipped]
        )
        self._list.setCurrentIndex(bool(result.skipped))

    def _undo(self) -> None:
        self._wizard.session.undo(self._step)
        self._wizard.accept()


class ImportWizard(Wizard):
    def __init__(self, parent: QWidget, session: Session, run_import: Callable[..., Task]) -> None:
        super().__init__(parent, session, "Import memories", (54, 37))
        self.run_import = run_import
        self.setAcceptDrops(True)
        self.files, self.preview, self.summary = _Files(self), _Preview(self), _Summary(self)
        self.add_steps(self.files, self.preview, self.summary)

    def chosen(self) -> dict[str, Any]:
        """The user's choices, as keyword arguments of `import_paths`."""
        picked: dict[str, QComboBox] = {
            "strategy": self.preview.strategy,
            "resolution": self.preview.resolution,
        }
        passphrase = self.files.passphrase.text() if self.files.encrypted else None
        return {name: choice.currentData() for name, choice in picked.items()} | {"passphrase": passphrase}

    def look_ahead(self, step: WizardStep, then: Callable[[], None]) -> None:
        """Do a dry run while `step` waits, show it in the preview, and call `then`."""

        def show(plan: ImportResult) -> None:
            self.preview.show_plan(plan)
            then()

        job = partial(import_paths, paths=self.files.paths, dry_run=True, **self.chosen())
        step.wait_for(
            partial(
                self.session.job, lambda store, progress: child_process.run_in_child(store, job, progress)
            ),
            show,
        )

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if self.step is self.files and dropped_paths(event):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        event.acceptProposedAction()
        self.files.take(dropped_paths(event))
