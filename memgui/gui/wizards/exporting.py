"""The export wizard: its choices, then where to save, and the result."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import platformdirs
from msgspec.structs import replace
from PySide6.QtCore import Slot
from PySide6.QtWidgets import QCheckBox, QFileDialog, QLineEdit, QWidget

from memgui.background import child_process
from memgui.domain import phrases
from memgui.errors import UnconfirmedError
from memgui.gui.runtime.session import Session
from memgui.gui.widgets import richtext
from memgui.gui.widgets.basics import STRETCH, card
from memgui.gui.widgets.forms import (
    form,
    with_browse,
)
from memgui.gui.widgets.richtext import RichText
from memgui.gui.wizards.base import Wizard, WizardStep
from memgui.gui.wizards.export_choices import FormatStep, ProtectionStep, WhatStep
from memgui.model import Query
from memgui.transfer.exporting import Exported, export
from memgui.transfer.file_formats import FORMATS
from memgui.util import times


class _Destination(WizardStep):
    def __init__(self, wizard: "ExportWizard") -> None:
        super().__init__(
            "Where to save it", "The file appears only once it is complete, and only you can read it."
        )
        self._wizard = wizard
        self._suggested = ""
        self.commits("Export")
        self.path, self.overwrite = QLineEdit(), QCheckBox("Replace the file that is there")
        self.add(form(("File", with_browse(self.path, "File", self._browse))), self.overwrite, STRETCH)
        self.path.textChanged.connect(self._on_typed)

    def initializePage(self) -> None:
        name = self._wizard.format.name
        if self.path.text() == self._suggested:
            stem = f"memory-{name}" if FORMATS[name].holds in ("edits", "history") else "memories"
            self._suggested = str(
                self._wizard.folder / f"{stem}-{times.now().astimezone():%Y-%m-%d}{FORMATS[name].suffix}"
            )
            self.path.setText(self._suggested)

    def _browse(self) -> str:
        chosen = FORMATS[self._wizard.format.name]
        kinds, unasked = f"{chosen.title} (*{chosen.suffix})", QFileDialog.Option.DontConfirmOverwrite
        return QFileDialog.getSaveFileName(self, "Export to", self.path.text(), kinds, options=unasked)[0]

    @Slot()
    def _on_typed(self) -> None:
        self.overwrite.setChecked(False)
        self.overwrite.hide()
        self.waiting.tell("")
        self.completeChanged.emit()

    def ready(self) -> bool:
        return bool(self.path.text().strip())

    def leave(self) -> None:
        wizard, protection = self._wizard, self._wizard.protection
        selection = wizard.what.selection()
        reveal = tuple(
            name for name, box in protection.reveal.items() if box.isChecked() and not box.isHidden()
        )
        job = partial(
            export,
            path=Path(self.path.text().strip()),
            file_format=wizard.format.name,
            selection=replace(selection, query=wizard.format.narrowed(selection.query), reveal=reveal),
            passphrase=protection.passphrase.text() if protection.encrypted else None,
            overwrite=self.overwrite.isChecked(),
        )
        start = partial(
            wizard.session.job, lambda store, progress: child_process.run_in_child(store, job, progress)
        )
        self.wait_for(start, self._on_exported, self._on_failed)

    def _on_failed(self, error: Exception) -> None:
        if isinstance(error, UnconfirmedError):
            self.overwrite.show()

    def _on_exported(self, result: Exported) -> None:
        self._wizard.summary.show_result(result)
        self.advance()


class _Summary(WizardStep):
    def __init__(self) -> None:
        super().__init__("Exported")
        self.facts = RichText("The export")
        self.add(card(self.facts), STRETCH)

    def show_result(self, result: Exported) -> None:
        again = "Edit it in any editor, then drop it on the window."
        self.hint.setText(
            again
            if FORMATS[result.format].holds == "edits"
            else "The SHA-256 shows whether a copy of the file is whole."
        )
        facts = {
            "File": result.path,
            "Format": FORMATS[result.format].title + (", encrypted" if result.encrypted else ""),
            "Holds": result.counted,
            "Left out": f"{result.left_out:,} marked secret, sealed or private" if result.left_out else "",
            "Masked": phrases.count(result.masked, "credential") if result.masked else "",
            "Size": phrases.file_size(result.size_bytes),
            "SHA-256": result.sha256,
        }
        self.facts.show_html(richtext.facts(facts))


def usual_folder() -> Path:
    """The folder to suggest for an export: Documents, or else the home folder. Call it on a worker."""
    documents = platformdirs.user_documents_path()
    return documents if documents.is_dir() else Path.home()


class ExportWizard(Wizard):
    def __init__(
        self,
        parent: QWidget,
        session: Session,
        query: Query,
        shown: int,
        selected: Sequence[int],
        folder: Path,
    ) -> None:
        """Build the wizard's steps. `query`, `shown` and `selected` are those of the list of memories."""
        super().__init__(parent, session, "Export memories", (42, 33))
        self.folder = folder
        self.what = WhatStep(session, query, shown, selected)
        self.format = FormatStep(self.what)
        self.protection = ProtectionStep(self.what, self.format)
        self.destination, self.summary = _Destination(self), _Summary()
        self.add_steps(self.what, self.format, self.protection, self.destination, self.summary)
