"""Edits a memory's text. A long one is shown a part at a time, since Qt lays text out on the GUI thread."""

from bisect import bisect_left
from itertools import accumulate

from PySide6.QtCore import QMimeData, Slot
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QPlainTextEdit

from memgui.gui.widgets.long_text import parts
from memgui.gui.widgets.pager import Pager
from memgui.gui.widgets.painting import utf16_length


def _typed(raw: str) -> str:
    """`toPlainText` would do this too, but turns no-break spaces into plain ones."""
    return raw.replace("\u2029", "\n").replace("\u2028", "\n")


class TextEditor(QPlainTextEdit):
    """Its owner gives `pager` a place beside it."""

    def __init__(self, name: str, placeholder: str = "") -> None:
        super().__init__(placeholderText=placeholder, tabChangesFocus=True)
        self.setAccessibleName(name)
        self.pager = Pager()
        self._parts, self._index = [""], 0
        self._begun_with = self._as_shown = ""
        self.pager.turned.connect(self._turn)

    def begin(self, text: str) -> None:
        self._begun_with, self._parts = text, parts(text)
        self._show(0)
        if len(self._parts) == 1:
            self.moveCursor(QTextCursor.MoveOperation.End)

    @property
    def value(self) -> str:
        """The whole text. A part that was not edited is as it was given, line ends included."""
        return self._around(self._current())

    @property
    def modified(self) -> bool:
        return self.value != self._begun_with

    def _current(self) -> str:
        raw = self.document().toRawText()
        return self._parts[self._index] if raw == self._as_shown else _typed(raw)

    def _around(self, part: str) -> str:
        return "".join([*self._parts[: self._index], part, *self._parts[self._index + 1 :]])

    def _show(self, index: int) -> None:
        self._index = index
        self.setPlainText(self._parts[index])
        self._as_shown = self.document().toRawText()
        self.pager.show_part(index, len(self._parts))

    @Slot(int)
    def _turn(self, index: int) -> None:
        self._parts[self._index] = self._current()
        self._show(index)

    def insertFromMimeData(self, source: QMimeData) -> None:
        if len(parts(pasted := source.text())) == 1:
            super().insertFromMimeData(source)
            return
        cursor, operations = self.textCursor(), QTextCursor.MoveOperation
        cursor.removeSelectedText()
        cursor.movePosition(operations.Start, QTextCursor.MoveMode.KeepAnchor)
        before = _typed(cursor.selectedText())
        after = _typed(self.document().toRawText())[len(before) :]
        position = sum(map(len, self._parts[: self._index])) + len(before) + len(pasted)
        self._parts = parts(self._around(before + pasted + after))
        ends = list(accumulate(map(len, self._parts)))
        self._show(index := bisect_left(ends, position))
        part, cursor = self._parts[index], self.textCursor()
        passed = part[: len(part) - (ends[index] - position)]
        cursor.setPosition(utf16_length(passed) - passed.count("\r\n"))
        self.setTextCursor(cursor)
