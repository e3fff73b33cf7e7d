"""The export wizard's choices: what, in which format, and how protected."""

from collections.abc import Sequence
from datetime import timedelta
from functools import partial
from typing import get_args

from msgspec.structs import replace
from PySide6.QtCore import Slot
from PySide6.QtWidgets import QCheckBox

from memgui.domain import phrases
from memgui.gui.runtime.session import Session
from memgui.gui.widgets import filters
from memgui.gui.widgets.basics import STRETCH, column, label, panel, row
from memgui.gui.widgets.choice import ChoiceButton
from memgui.gui.widgets.forms import (
    MomentEdit,
    form,
    new_passphrase_advice,
    passphrase_field,
)
from memgui.gui.wizards.base import Options, WizardStep
from memgui.model import Layer, Query
from memgui.transfer.file_formats import FORMATS
from memgui.transfer.selection import Selection

_CONCEALED = {
    "secret": "Include secrets, and mask no credentials",
    "sealed": "Include sealed journal entries",
    "private_scratch": "Include private scratch notes in the journal",
}


class WhatStep(WizardStep):
    def __init__(self, session: Session, query: Query, shown: int, selected: Sequence[int]) -> None:
        super().__init__("What to export", "An export changes nothing in the store.")
        self._query, self._selected = query, selected
        census = session.overview.census if session.overview else None
        narrowed = replace(query, typing=False, sort=None, descending=True) != Query()
        self.parts = Options(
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
        self.parts.rows["filter"].setEnabled(narrowed)
        self.parts.rows["selection"].setEnabled(bool(selected))
        self.parts["selection" if len(selected) > 1 else "filter" if narrowed else "all"].setChecked(True)
        self.namespace = ChoiceButton("All projects", partial(filters.options, session, "namespace"))
        self.scope = ChoiceButton("All scopes", partial(filters.options, session, "scope"))
        self.layers = {layer: QCheckBox(layer.capitalize()) for layer in get_args(Layer)}
        self.archived = QCheckBox(f"Archived memories ({census.archived if census else 0:,})")
        self.journal = QCheckBox(f"The raw journal ({census.journal_entries if census else 0:,})")
        for box in self.layers.values():
            box.setChecked(True)
            box.toggled.connect(self.completeChanged)
        narrowing = form(
            ("Only", row(self.namespace, self.scope, STRETCH)),
            ("Layers", row(*self.layers.values(), STRETCH, spacing=14, margins=(0, 6, 0, 0))),
            ("Also", row(self.archived, self.journal, STRETCH, spacing=14, margins=(0, 6, 0, 0))),
        )
        self.add(*self.parts.rows.values(), 8, narrowing, STRETCH)
        self.parts["all"].toggled.connect(self._on_part)
        self._on_part()

    @Slot()
    def _on_part(self) -> None:
        for widget in (self.namespace, self.scope, self.archived):
            widget.setEnabled(self.parts["all"].isChecked())

    def ready(self) -> bool:
        return self.journal.isChecked() or any(box.isChecked() for box in self.layers.values())

    def selection(self) -> Selection:
        part = self.parts.chosen
        layers = tuple(name for name, box in self.layers.items() if box.isChecked())
        everything = Query(
            namespace=self.namespace.value,
            scope=self.scope.value,
            state="all" if self.archived.isChecked() else "active",
        )
        queries = {"all": everything, "filter": self._query, "selection": Query(as_of=self._query.as_of)}
        return Selection(
            query=queries[part],
            keys=[] if not layers else list(self._selected) if part == "selection" else None,
            layers=layers if len(layers) < len(self.layers) else (),
            journal=self.journal.isChecked(),
        )


class FormatStep(WizardStep):
    def __init__(self, what: WhatStep) -> None:
        super().__init__("Format")
        self._what = what
        self.formats = Options(
            self, {name: (offered.title, offered.purpose) for name, offered in FORMATS.items()}
        )
        self.limited, self.start, self.end = QCheckBox("Only from"), MomentEdit(), MomentEdit()
        self.start.set_moment(None, days_from_now=-30)
        self.end.set_moment(None)
        self.start.setAccessibleName("From")
        self.end.setAccessibleName("To")
        self._period = panel(
            row(self.limited, self.start, label("to", "muted"), self.end, STRETCH, margins=(24, 0, 0, 0))
        )
        self.add(*self.formats.rows.values(), self._period, STRETCH)
        for toggle in (*(self.formats[name] for name in FORMATS), self.limited):
            toggle.toggled.connect(self._on_choice)
        self._on_choice()

    def initializePage(self) -> None:
        journal = self._what.journal.isChecked()
        self.hint.setText(
            "Only two formats can hold the raw journal."
            if journal
            else "All but the HTML report can be imported again."
        )
        for name, shown in self.formats.rows.items():
            shown.setEnabled(FORMATS[name].holds_journal or not journal)
        if not self.formats.rows[self.name].isEnabled():
            self.formats[next(name for name, form in FORMATS.items() if form.holds_journal)].setChecked(True)

    @Slot()
    def _on_choice(self) -> None:
        self._period.setVisible(self._holds_history)
        for moment in (self.start, self.end):
            moment.setEnabled(self.limited.isChecked())

    @property
    def name(self) -> str:
        return self.formats.chosen

    @property
    def _holds_history(self) -> bool:
        return FORMATS[self.name].holds == "history"

    def narrowed(self, query: Query) -> Query:
        """The query, limited to the chosen period if the format holds history."""
        if not self._holds_history or not self.limited.isChecked():
            return query
        # The last minute is included whole.
        return replace(
            query, created_from=self.start.moment(), created_to=self.end.moment() + timedelta(minutes=1)
        )


class ProtectionStep(WizardStep):
    def __init__(self, what: WhatStep, chosen_format: FormatStep) -> None:
        super().__init__("Encryption")
        self._what, self._format = what, chosen_format
        self.modes = Options(
            self,
            {
                "plain": (
                    "Not encrypted",
                    "Anyone who has the file can read it, so secrets stay out and credentials are masked.",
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
        self.add(
            self.modes.rows["plain"], self._secrets, 6, self.modes.rows["encrypted"], self._fields, STRETCH
        )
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
        self.modes.rows["encrypted"].setEnabled(encrypts)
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
        elif self.encrypted:
            self.waiting.tell(*new_passphrase_advice(self.passphrase.text(), self.again.text()))
        else:
            self.waiting.tell("")
        self.completeChanged.emit()

    def ready(self) -> bool:
        typed = self.passphrase.text()
        return not self.encrypted or (
            FORMATS[self._format.name].encrypts and bool(typed.strip()) and typed == self.again.text()
        )
