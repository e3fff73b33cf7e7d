"""Writing a new memory, or editing one."""

from typing import Any, get_args

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QFormLayout, QLineEdit, QWidget

from memgui.errors import ConflictError, NotFoundError
from memgui.gui.runtime.session import Session, explanation
from memgui.gui.widgets.actions import bind_keys, keys_text
from memgui.gui.widgets.basics import STRETCH, button, column, label, panel, row, scrolling
from memgui.gui.widgets.forms import MomentEdit, combo, form
from memgui.gui.widgets.text_editor import TextEditor
from memgui.memories import editing
from memgui.memories.editing import Saved
from memgui.model import Layer, Outcome, Record, Retention, Scope, Secrecy
from memgui.store.database import Store
from memgui.util import control_chars
from memgui.util.progress import Progress

_LINES = {"title": "Title", "kind": "Kind", "namespace": "Project", "topic": "Topic", "tags": "Tags"}
_CHOICES = {"scope": Scope, "layer": Layer, "secrecy": Secrecy, "retention": Retention}
_PLACEHOLDERS = {"kind": "fact", "namespace": "default", "tags": "Separated by commas"}
_AUTOMATIC = "automatic"


class Editor(QWidget):
    finished = Signal(object)
    """With the id of the memory if it is new, else None."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._record: Record | None = None
        self._revision: int | None = None
        self._initial: dict[str, Any] = {}
        self._given_lines = dict.fromkeys(_LINES, "")
        self._heading, self.problem = label(scale=1.2, strong=True), label(tone="bad", wrap=True)
        self.text = TextEditor("Text", "What should be remembered? Markdown works.")
        self.text.setMinimumHeight(110)
        self.lines = {name: QLineEdit(placeholderText=_PLACEHOLDERS.get(name, "")) for name in _LINES}
        self.choices: dict[str, QComboBox] = {name: combo(get_args(kind)) for name, kind in _CHOICES.items()}
        self.expires, self.expires_at = QCheckBox("Expires"), MomentEdit()
        self.expires.toggled.connect(self.expires_at.setEnabled)
        self.expires_at.setAccessibleName("Expires at")
        fields: QFormLayout = form(
            *((_LINES[name], widget) for name, widget in self.lines.items()),
            *((name.capitalize(), widget) for name, widget in self.choices.items()),
        )
        self.expires.setMinimumHeight(self.expires_at.fontMetrics().height() + 13)  # level with its field
        fields.addRow(self.expires, self.expires_at)
        self.save_button, self.cancel_button = (
            button("Save", self.save, "primary"),
            button("Cancel", self.cancel),
        )
        content = column(
            self._heading, self.text, self.text.pager, fields, spacing=10, margins=(18, 16, 16, 4)
        )
        content.setStretch(1, 1)
        footer = row(
            self.save_button,
            self.cancel_button,
            STRETCH,
            label(keys_text("Ctrl+Return") + " saves", "muted", 0.88),
        )
        self.setLayout(
            column(scrolling(panel(content)), column(self.problem, footer, margins=(18, 0, 16, 14)))
        )
        bind_keys(self, {"Ctrl+Return": self.save, "Ctrl+S": self.save, "Esc": self._escape})

    def begin(self, record: Record | None, namespace: str | None = None) -> None:
        """Fill the form from a memory, or clear it for a new one in `namespace`."""
        self._record, self._revision = record, record.revision if record else None
        self._heading.setText("Edit memory" if record else "New memory")
        self.text.begin(record.text if record else "")
        for name, line in self.lines.items():
            value = getattr(record, name, namespace if name == "namespace" else None)
            self._given_lines[name] = ", ".join(value) if isinstance(value, tuple) else value or ""
            line.setText(control_chars.marked(self._given_lines[name]))
            line.setCursorPosition(0)
        self.choices["retention"].clear()
        if record is None:
            self.choices["retention"].addItem(_AUTOMATIC)
        self.choices["retention"].addItems(list(get_args(Retention)))
        new = {"scope": "repository" if namespace else "user", "layer": "semantic", "secrecy": "public"}
        for name, choice in self.choices.items():
            choice.setCurrentText(getattr(record, name, new.get(name, _AUTOMATIC)))
        expires_at = record.expires_at if record else None
        self.expires.setChecked(expires_at is not None)
        self.expires_at.setEnabled(expires_at is not None)
        self.expires_at.set_moment(expires_at, days_from_now=7)
        self.problem.hide()
        self.save_button.setText("Save")
        self._initial = self._values()

    def _values(self) -> dict[str, Any]:
        values: dict[str, Any] = {"text": self.text.value}
        values |= {
            name: control_chars.unmarked(line.text(), self._given_lines[name])
            for name, line in self.lines.items()
        }
        values |= {
            name: choice.currentText()
            for name, choice in self.choices.items()
            if choice.currentText() != _AUTOMATIC
        }
        return values | {"expires_at": self.expires_at.moment() if self.expires.isChecked() else None}

    @property
    def modified(self) -> bool:
        return self._values() != self._initial

    def save(self) -> None:
        record, revision, values = self._record, self._revision, self._values()
        # Only what was touched, so that saving cannot take back another field that an agent has changed.
        changes = {name: value for name, value in values.items() if value != self._initial.get(name)}

        def work(store: Store, progress: Progress) -> Saved:
            return (
                editing.edit(store, record.id, changes, revision=revision)
                if record
                else editing.remember(store, values)
            )

        if self.save_button.isEnabled():
            self.save_button.setEnabled(False)
            self._session.write(work, self._on_saved, self._on_refused)

    def _on_saved(self, saved: Saved) -> None:
        self.save_button.setEnabled(True)
        if saved.step:
            self._session.said.emit(Outcome("Saved.", saved.step))
        self.finished.emit(None if self._record else saved.record.id)

    def _on_refused(self, error: Exception) -> None:
        self.save_button.setEnabled(True)
        message = explanation(error)
        if isinstance(error, ConflictError):
            self._revision = None
            self.save_button.setText("Save mine")
            message += " If you save yours, the other version stays in its history."
        elif isinstance(error, NotFoundError):
            self._record = None
            self.save_button.setText("Save as new")
            message = "This memory was forgotten meanwhile. You can save your text as a new one."
        self.problem.setText(message if message[:1].isupper() else f"The {message}.")
        self.problem.show()

    def cancel(self) -> None:
        self.finished.emit(None)

    def _escape(self) -> None:
        if self.modified:  # one stray key must not throw typing away
            self.cancel_button.setFocus()
        else:
            self.cancel()
