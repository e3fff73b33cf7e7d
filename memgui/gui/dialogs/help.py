"""The Help menu's two dialogs."""

from pathlib import Path

from PySide6.QtWidgets import QWidget

from memgui.gui.dialogs.base import Dialog
from memgui.gui.widgets import richtext
from memgui.gui.widgets.actions import keys_text
from memgui.gui.widgets.basics import card
from memgui.gui.widgets.richtext import RichText

# Those that no menu shows.
_KEYS = {
    "Anywhere": {"Ctrl+K": "Find any command, and see its keys"},
    "In a list of memories": {
        "E": "Edit",
        "Ctrl+Return": "Save the edit",
        "T": "Still true",
        "F": "Keep forever",
        "Del": "Archive",
        "Shift+Del": "Forget for good",
    },
    "In Review": {
        "A": "Approve",
        "E": "Edit first",
        "R": "Reject",
        "S": "Keep the next memory instead",
        "J": "Next proposal",
        "K": "Previous proposal",
    },
}


def _show(parent: QWidget, title: str, hint: str, markup: str) -> None:
    dialog, text = Dialog(parent, title, hint, "Close"), RichText(title)
    text.show_html(markup)
    dialog.add(card(text))
    dialog.cancel_button.hide()
    dialog.ok_button.setFocus()
    dialog.open()


def show_keys(parent: QWidget) -> None:
    rows: list[str] = []
    for place, keys in _KEYS.items():
        gap = 10 if rows else 0
        rows.append(f'<tr><td colspan="2" style="padding: {gap}px 0 3px 0"><b>{place}</b></td></tr>')
        for key, effect in keys.items():
            native = keys_text(key)
            rows.append(
                f'<tr><td class="muted" style="padding: 0 24px 2px 0">{native}</td><td>{effect}</td></tr>'
            )
    _show(parent, "Keyboard shortcuts", "", f'<table cellspacing="0">{"".join(rows)}</table>')


def show_about(parent: QWidget, version: str, store: Path) -> None:
    hint = "See what your AI agents remember, clean it up under your own review, and back it up."
    _show(
        parent,
        "About memgui",
        hint,
        richtext.facts({"Version": version, "Store": str(store), "Licence": "MIT"}),
    )
