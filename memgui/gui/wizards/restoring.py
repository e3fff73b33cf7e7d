"""The restore wizard. It shows what is inside a backup first, so stopping there is a test of it."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QLineEdit, QWidget, QWizard

from memgui.backup import restore, setup
from memgui.backup.restore import Contents, Restored
from memgui.domain import phrases
from memgui.errors import UnconfirmedError
from memgui.gui.runtime.session import Session
from memgui.gui.widgets import inert, richtext
from memgui.gui.widgets.basics import STRETCH, card, label, restyle, row
from memgui.gui.widgets.forms import form, passphrase_field, with_browse
from memgui.gui.widgets.richtext import RichText
from memgui.gui.wizards.base import Button, Wizard, WizardStep
from memgui.model import DEFAULT_NAMESPACE, WINDOW_USER
from memgui.store.query.census import Census

_PROJECTS_AT_MOST = 6


def _facts(held: Contents | Census) -> str:
    projects = [inert.cut(name, 40) for name in held.namespaces if name != DEFAULT_NAMESPACE]
    more = f" and {len(projects) - _PROJECTS_AT_MOST:,} more" if len(projects) > _PROJECTS_AT_MOST else ""
    counts = {
        "Memories": held.records,
        "Archived": held.archived,
        "Journal": held.journal_entries,
        "Proposals": held.proposals,
    }
    return richtext.facts(
        {name: f"{number:,}" for name, number in counts.items()}
        | {"Projects": ", ".join(projects[:_PROJECTS_AT_MOST]) + more}
    )


class _Choose(WizardStep):
    def __init__(self, wizard: "RestoreWizard", file: str) -> None:
        super().__init__(
            "Choose a backup", "All of it is checked, and you see what is inside, before anything changes."
        )
        self._wizard = wizard
        self.file, self.passphrase = QLineEdit(file), passphrase_field()
        self.add(
            form(("Backup", with_browse(self.file, "Backup", self._browse)), ("Passphrase", self.passphrase)),
            STRETCH,
        )
        for field in (self.file, self.passphrase):
            field.textChanged.connect(self.completeChanged)

    def _browse(self) -> str:
        kinds = f"memgui backups (*{setup.SUFFIX});;All files (*)"
        return QFileDialog.getOpenFileName(self, "Choose a backup", self.file.text(), kinds)[0]

    def arguments(self) -> tuple[Path, Path, str]:
        return self._wizard.session.path, Path(self.file.text().strip()).expanduser(), self.passphrase.text()

    def ready(self) -> bool:
        return bool(self.file.text().strip() and self.passphrase.text())

    def leave(self) -> None:
        store, file, passphrase = self.arguments()
        self.wait_for(
            partial(
                self._wizard.session.run,
                "job",
                lambda progress: (
                    restore.verify(store, WINDOW_USER, file, passphrase, progress),
                    restore.caveat(store, WINDOW_USER),
                ),
            ),
            self._on_verified,
        )

    def _on_verified(self, found: tuple[Contents, str | None]) -> None:
        self._wizard.inside.show_contents(*found)
        self.advance()


class _Inside(WizardStep):
    def __init__(self, wizard: "RestoreWizard") -> None:
        super().__init__("What is inside")
        self._wizard, self._confirmed = wizard, False
        self._caveat: str | None = None
        self.commits("Restore")
        self.theirs, self.ours, self._note = (
            RichText("In the backup"),
            RichText("In the store"),
            label(wrap=True),
        )
        self._now = card(label("In the store now", strong=True), self.ours, STRETCH)
        sides = row(card(label("In the backup", strong=True), self.theirs, STRETCH), self._now, spacing=12)
        for side in range(2):
            sides.setStretch(side, 1)
        self.add(sides, self._note, STRETCH)

    def show_contents(self, contents: Contents, caveat: str | None) -> None:
        session, self._caveat = self._wizard.session, caveat
        census = session.overview.census if session.overview and session.is_open else None
        self.hint.setText(f"The backup of {phrases.day_and_time(contents.created_at)} opens, and is whole.")
        self.theirs.show_html(_facts(contents))
        self.ours.show_html(_facts(census) if census else richtext.paragraph("It cannot be opened.", "muted"))
        self._ask(census is None or bool(caveat or census.records + census.archived + census.journal_entries))

    def _ask(self, replacing: bool) -> None:
        self._confirmed = replacing
        self.setButtonText(Button.CommitButton, "Replace and restore" if replacing else "Restore")
        restyle(self._wizard.button(Button.CommitButton), look="danger" if replacing else "primary")
        kept = "Held memories and the passphrase stay as they are, and nothing forgotten comes back."
        note = f"Restoring replaces what is in the store, and keeps a copy of it. {kept}"
        if self._caveat:
            note = f"The store is damaged or gone; whatever is left of it is kept. {self._caveat}"
        self._note.setText(note if replacing else "")
        self.guard()

    def guard(self) -> None:
        """Take the default button away while it would replace the store, so that Enter cannot."""
        wizard = self._wizard
        if wizard.currentPage() is None:  # it is closing
            return
        dangerous = self._confirmed and wizard.currentPage() is self
        wizard.setOption(QWizard.WizardOption.NoDefaultButton, dangerous)
        if dangerous:
            wizard.button(Button.CancelButton).setFocus()

    def leave(self) -> None:
        (store, file, passphrase), confirm = self._wizard.choose.arguments(), self._confirmed
        start = partial(
            self._wizard.session.run,
            "job",
            lambda progress: restore.restore(
                store, WINDOW_USER, file, passphrase, confirm=confirm, progress=progress
            ),
        )
        self.wait_for(start, self._on_restored, self._on_failed)

    def _on_failed(self, error: Exception) -> None:
        if isinstance(error, UnconfirmedError):
            self._ask(True)

    def _on_restored(self, restored: Restored) -> None:
        wizard = self._wizard
        wizard.summary.hint.setText(f"{restored.contents.summary}.")
        kept_at = restored.replaced_kept_at
        wizard.kept.show_html(
            _facts(restored.contents)
            + richtext.paragraph(f"What it replaced is kept in {kept_at}" if kept_at else "", "muted")
            + richtext.paragraph(restored.warning or "", "warn")
        )
        if restored.was_damaged or not wizard.session.is_open:
            wizard.session.open()
        self.advance()


class RestoreWizard(Wizard):
    def __init__(self, parent: QWidget, session: Session, file: str = "") -> None:
        super().__init__(parent, session, "Restore a backup", (40, 25))
        self.choose, self.inside, self.summary = _Choose(self, file), _Inside(self), WizardStep("Restored")
        self.kept = RichText("What was restored")
        self.summary.add(card(self.kept), STRETCH)
        self.add_steps(self.choose, self.inside, self.summary)
        self.currentIdChanged.connect(self.inside.guard)

    def begin(self) -> None:
        """Open the wizard, with the focus in the first field that is empty."""
        self.open()
        (self.choose.passphrase if self.choose.file.text() else self.choose.file).setFocus()
