"""A linked file's difference as rich text, for Review and for writing back. Call it on a worker."""

import html
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from memgui import phrases
from memgui.gui.widgets import richtext
from memgui.sources.staging import FileEdit

_LOOKS = {"-": ("removed", "−"), "+": ("added", "+"), " ": ("muted", "")}


def differences(edits: Iterable[FileEdit], at_most: int, *, whole_paths: bool = True) -> str:
    """Each file's name over its changed lines, of which there are `at_most` in all."""
    parts = []
    for edit in edits:
        rows = list(_rows(edit))
        parts.append(_heading(edit, edit.path if whole_paths else "/".join(Path(edit.path).parts[-3:])))
        parts.append("".join(rows[:at_most]))
        if len(rows) > at_most:
            parts.append(
                richtext.paragraph(f"… and {phrases.count(len(rows) - at_most, 'more line')}", "muted")
            )
        at_most = max(0, at_most - len(rows))
    return "".join(parts)


def _heading(edit: FileEdit, name: str) -> str:
    before, after = (len((one.text or "").splitlines()) for one in (edit.before, edit.after))
    resized = edit.fate == "changed" and before != after
    fate = f"{before:,} → {phrases.count(after, 'line')}" if resized else f"will be {edit.fate}"
    name = richtext.escaped(name)
    return f'<p style="margin: 4px 0 6px 0">{name} <span class="muted">· {fate}</span></p>'


def _rows(edit: FileEdit) -> Iterator[str]:
    """Lines are numbered as the file has them now, so a new one has no number."""
    number = 0
    for line in edit.difference():
        if start := re.match(r"@@ -(\d+)", line):
            if number:
                yield _row("muted", "⋯", "", "")
            number = int(start[1])
        else:
            look, sign = _LOOKS[line[0]]
            yield _row(look, "" if look == "added" else str(number), sign, line[1:])
            number += look != "added"


def _row(look: str, number: str, sign: str, text: str) -> str:
    return f'<div class="{look}">{number:>4} {sign:1} {html.escape(richtext.abridged(text))}</div>'
