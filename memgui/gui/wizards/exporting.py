"""The export wizard: what, in which format, how protected, where to, and the result."""

from collections.abc import Sequence
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import get_args

import platformdirs
from msgspec.structs import replace
from PySide6.QtCore import Slot
from PySide6.QtWidgets import QButtonGroup, QCheckBox, QFileDialog, QLineEdit, QRadioButton, QWidget

from memgui import jobs, phrases, times
from memgui.errors import UnconfirmedError
from memgui.gui import filters
from memgui.gui.session import Session
from memgui.gui.widgets import richtext
from memgui.gui.widgets.basics import STRETCH, card, column, label, panel, row
from memgui.gui.widgets.forms import (
    MomentEdit,
    choices,
    form,
    new_passphrase_advice,
    passphrase_field,
    with_browse,
)
from memgui.gui.widgets.richtext import RichText
from memgui.gui.wizards.base import Step, Wizard, option
from memgui.model import Layer, Query
from memgui.transfer.exporting import FORMATS, Exported, export
from memgui.transfer.selection import Selection

_CONCEALED = {
    "secret": "Secret memories and journal entries",
    "sealed": "Sealed journal entries",
    "private_scratch": "Private scratch notes in the journal",
}


def _options(
    step: Step, described: dict[str, tuple[str, str]]
) -> tuple[dict[str, QRadioButton], dict[str, QWidget]]:
    """Radio buttons of which the first is chosen, and the widgets that show them."""
    made = {name: option(*texts) for name, texts in described.items()}
    group = QButtonGroup(step)
    for radio, _ in made.values():
        group.addButton(radio)
    group.buttons()[0].setChecked(True)
    return {name: pair[0] for name, pair in made.items()}, {name: pair[1] for name, pair in made.items()}


def _chosen(radios: dict[str, QRadioButton]) -> str:
    return next(name for name, radio in radios.items() if radio.isChecked())


class _What(Step):
    def __init__(self, session: Session, query: Query, shown: int, selected: Sequence[int]) -> None:
        super().__init__("What to export", "An export changes nothing in the store.")
        self._query, self._selected = query, selected
        census = session.overview.census if session.overview else None
        narrowed = replace(query, typing=False, sort=None, descending=True) != Query()
        self.parts, shown_as = _options(
            self,
            {
                "all": ("Everything", f"{phrases.count(census.records if census else 0)}."),
                "filter": (
                    "What the list shows",
                    f"{phrases.count(shown)}, by the current search and filters."
                    if narrowed
                    else "The list is not filtered.",
                ),
                "selection": (
                    "The selection",
                    f"{phrases.count(len(selected))}." if selected else "Nothing is selected.",
                ),
            },
        )
        shown_as["filter"].setEnabled(narrowed)
        shown_as["selection"].setEnabled(bool(selected))
        self.parts["selection" if len(selected) > 1 else "filter" if narrowed else "all"].setChecked(True)
        self.namespace, self.scope = (
            choices({None: anything} | {value: text for text, value in filters.options(session, name)})
            for name, anything in (("namespace", "All projects"), ("scope", "All scopes"))
        )
        self.layers = {layer: QCheckBox(layer.capitalize()) for layer in get_args(Layer)}
        self.archived = QCheckBox(f"Archived memories ({census.archived if census else 0:,})")
        self.journal = QCheckBox(f"The raw journal ({census.journal_entries if census else 0:,})")
        for box in self.layers.values():
            box.setChecked(True)
            box.toggled.connect(self.completeChanged)
        self.scope.setAccessibleName("Scope")
        self.namespace.setAccessibleName("Project")
        narrowing = form(
            ("Only", row(self.namespace, self.scope)),
            ("Layers", row(*self.layers.values(), STRETCH, spacing=14, margins=(0, 6, 0, 0))),
            ("Also", row(self.archived, self.journal, STRETCH, spacing=14, margins=(0, 6, 0, 0))),
        )
        self.add(*shown_as.values(), 8, narrowing, STRETCH)
        self.parts["all"].toggled.connect(self._on_part)
        self._on_part()

    @Slot()
    def _on_part(self) -> None:
        for widget in (self.namespace, self.scope, self.archived):
            widget.setEnabled(self.parts["all"].isChecked())

    def ready(self) -> bool:
        return self.journal.isChecked() or any(box.isChecked() for box in self.layers.values())

    def selection(self) -> Selection:
        part, layers = (
            _chosen(self.parts),
            tuple(name for name, box in self.layers.items() if box.isChecked()),
        )
        everything = Query(
            namespace=self.namespace.currentData(),
            scope=self.scope.currentData(),
            state="all" if self.archived.isChecked() else "active",
        )
        return Selection(
            query={"all": everything, "filter": self._query, "selection": Query(as_of=self._query.as_of)}[
                part
            ],
            keys=[] if not layers else list(self._selected) if part == "selection" else None,
            layers=layers if len(layers) < len(self.layers) else (),
            journal=self.journal.isChecked(),
        )


class _Format(Step):
    def __init__(self, what: _What) -> None:
        super().__init__("Format")
        self._what = what
        self.formats, self._shown = _options(
            self, {name: (one.title, one.purpose) for name, one in FORMATS.items()}
        )
        self.limited, self.start, self.end = QCheckBox("Only from"), MomentEdit(), MomentEdit()
        self.start.set_moment(None, days_from_now=-30)
        self.end.set_moment(None)
        self.start.setAccessibleName("From")
        self.end.setAccessibleName("To")
        self._period = panel(
            row(self.limited, self.start, label("to", "muted"), self.end, STRETCH, margins=(24, 0, 0, 0))
        )
        self.add(*self._shown.values(), self._period, STRETCH)
        for toggle in (self.formats["audit"], self.limited):
            toggle.toggled.connect(self._on_choice)
        self._on_choice()

    def initializePage(self) -> None:
        journal = self._what.journal.isChecked()
        self.hint.setText(
            "Only two formats can hold the raw journal."
            if journal
            else "All but the HTML report can be imported again."
        )
        for name, shown in self._shown.items():
            shown.setEnabled(FORMATS[name].holds_journal or not journal)
        if not self._shown[self.name].isEnabled():
            self.formats["jsonl"].setChecked(True)

    @Slot()
    def _on_choice(self) -> None:
        self._period.setVisible(self.name == "audit")
        for moment in (self.start, self.end):
            moment.setEnabled(self.limited.isChecked())

    @property
    def name(self) -> str:
        return _chosen(self.formats)

    def narrowed(self, query: Query) -> Query:
        if self.name != "audit" or not self.limited.isChecked():
            return query
        # The last minute is included whole.
        return replace(
            query, created_from=self.start.moment(), created_to=self.end.moment() + timedelta(minutes=1)
        )


class _Protection(Step):
    def __init__(self, what: _What, chosen_format: _Format) -> None:
        super().__init__("Encryption")
        self._what, self._format = what, chosen_format
        self.modes, self._shown = _options(
            self,
            {
                "plain": (
                    "Not encrypted",
                    "Anyone who has the file can read it, so secrets stay out unless you tick them.",
                ),
                "encrypted": (
                    "Encrypted with a passphrase",
                    "Secrets are included. Without the passphrase no one can open it.",
                ),
            },
        )
        self.reveal = {name: QCheckBox(text) for name, text in _CONCEALED.items()}
        self.passphrase, self.again = passphrase_field(), passphrase_field()
        self._secrets = panel(column(*self.reveal.values(), margins=(24, 0, 0, 0)))
        self._fields = panel(
            row(form(("Passphrase", self.passphrase), ("Once more", self.again)), margins=(24, 0, 0, 0))
        )
        self.add(self._shown["plain"], self._secrets, 6, self._shown["encrypted"], self._fields, STRETCH)
        self.modes["encrypted"].toggled.connect(self._check)
        for field in (self.passphrase, self.again):
            field.textChanged.connect(self._check)

    def initializePage(self) -> None:
        encrypts = FORMATS[self._format.name].encrypts
        self.hint.setText(
            "Cerememory opens an archive that is encrypted here."
            if encrypts
            else "Only a CMA archive can be encrypted. Go back to choose that format."
        )
        self._shown["encrypted"].setEnabled(encrypts)
        self._fields.setVisible(encrypts)
        for name, box in self.reveal.items():
            box.setVisible(name == "secret" or self._what.journal.isChecked())
        self._check()

    @property
    def encrypted(self) -> bool:
        return self.modes["encrypted"].isChecked()

    @Slot()
    def _check(self) -> None:
        self._fields.setEnabled(self.encrypted)
        self._secrets.setEnabled(not self.encrypted)
        if self.encrypted and not FORMATS[self._format.name].encrypts:
            self.waiting.tell("You chose encryption, which this format does not have. Choose again.")
        else:
            self.waiting.tell(
                *new_passphrase_advice(self.passphrase.text(), self.again.text()) if self.encrypted else ("",)
            )
        self.completeChanged.emit()

    def ready(self) -> bool:
        typed = self.passphrase.text()
        return not self.encrypted or (
            FORMATS[self._format.name].encrypts and bool(typed.strip()) and typed == self.again.text()
        )


class _Destination(Step):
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
            stem = f"memory-{name}" if name in ("review", "audit") else "memories"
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
        start = partial(wizard.session.job, lambda store, progress: jobs.run_in_child(store, job, progress))
        self.wait_for(start, self._on_exported, self._on_failed)

    def _on_failed(self, error: Exception) -> None:
        if isinstance(error, UnconfirmedError):
            self.overwrite.show()

    def _on_exported(self, result: Exported) -> None:
        self._wizard.summary.show_result(result)
        self.advance()


class _Summary(Step):
    def __init__(self) -> None:
        super().__init__("Exported")
        self.facts = RichText("The export")
        self.add(card(self.facts), STRETCH)

    def show_result(self, result: Exported) -> None:
        again = "Edit it in any editor, then drop it on the window."
        self.hint.setText(
            again if result.format == "review" else "The SHA-256 shows whether a copy of the file is whole."
        )
        facts = {
            "File": result.path,
            "Format": FORMATS[result.format].title + ", encrypted" * result.encrypted,
            "Holds": result.counted,
            "Left out": f"{result.left_out:,} marked secret, sealed or private" * bool(result.left_out),
            "Size": phrases.file_size(result.size_bytes),
            "SHA-256": result.sha256,
        }
        self.facts.show_html(richtext.facts(facts))


def usual_folder() -> Path:
    """Call it on a worker."""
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
        """`query`, `shown` and `selected` are those of the list of memories."""
        super().__init__(parent, session, "Export memories", (42, 33))
        self.folder = folder
        self.what = _What(session, query, shown, selected)
        self.format = _Format(self.what)
        self.protection = _Protection(self.what, self.format)
        self.destination, self.summary = _Destination(self), _Summary()
        self.add_steps(self.what, self.format, self.protection, self.destination, self.summary)
