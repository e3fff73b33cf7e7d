"""A linked file's difference as rich text, for Review and for writing back. Call it on a worker."""

import html
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from memgui.domain import phrases
from memgui.gui.widgets import richtext
from memgui.gui.widgets.long_text import parts
from memgui.sources.writeback.atomic_write import FileEdit

LINES_IN_A_PAGE = 200
_MARKUP_IN_A_PAGE = 10_000
_LOOKS = {"-": ("removed", "−"), "+": ("added", "+"), " ": ("muted", "")}


def pages(edits: Iterable[FileEdit], notes: Iterable[str] = (), *, whole_paths: bool = True) -> list[str]:
    """Render changes to files as pages of markup that are quick to lay out.

    The notes come first, then each file's name over its changed lines.
    """
    pieces = [richtext.paragraph(richtext.abridged(note)) for note in notes]
    for edit in edits:
        name = edit.path if whole_paths else "/".join(Path(edit.path).parts[-3:])
        rows = _rows(edit)
        pieces += [_heading(edit, name) + next(rows, ""), *rows]
    found: list[list[str]] = []
    size = 0
    for piece in pieces:
        size += len(piece)
        if not found or len(found[-1]) == LINES_IN_A_PAGE or size > _MARKUP_IN_A_PAGE:
            found.append([])
            size = len(piece)
        found[-1].append(piece)
    return list(map("".join, found))


def _heading(edit: FileEdit, name: str) -> str:
    before, after = (len((content.text or "").splitlines()) for content in (edit.before, edit.after))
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
            first, *rest = parts(line[1:])
            yield _row(look, "" if look == "added" else str(number), sign, first)
            yield from (_row(look, "", "…", more) for more in rest)
            number += look != "added"


def _row(look: str, number: str, sign: str, text: str) -> str:
    return f'<div class="{look}">{number:>4} {sign:1} {html.escape(text)}</div>'
