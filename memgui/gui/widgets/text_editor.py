"""Edits a memory's text. A long one is shown a part at a time, since Qt lays text out on the GUI thread."""

import re
from bisect import bisect_left
from itertools import accumulate

from PySide6.QtCore import QMimeData, Slot
from PySide6.QtGui import QTextCharFormat, QTextCursor, QTextFormat
from PySide6.QtWidgets import QPlainTextEdit

from memgui.gui.widgets.long_text import parts
from memgui.gui.widgets.pager import Pager
from memgui.gui.widgets.painting import utf16_length
from memgui.util import control_chars

# A mark carries the code of the character that it stands for, so that it keeps it through edits and undo.
_STANDS_FOR = QTextFormat.Property.UserProperty


def _typed(raw: str) -> str:
    """`toPlainText` would do this too, but turns no-break spaces into plain ones."""
    return raw.replace("\u2029", "\n").replace("\u2028", "\n")


def _insert(cursor: QTextCursor, text: str) -> None:
    """Insert text with a mark for each control or invisible character."""
    cursor.beginEditBlock()
    for piece in re.finditer(f"{control_chars.MARK}|[^{control_chars.MARK}]+", control_chars.marked(text)):
        look = QTextCharFormat()
        if piece[0] == control_chars.MARK:
            look.setProperty(_STANDS_FOR, ord(text[piece.start()]))
        cursor.insertText(piece[0], look)
    cursor.endEditBlock()


def _selected(selection: QTextCursor) -> str:
    """The selected text, with what its marks stand for."""
    cursor, position = QTextCursor(selection), selection.selectionStart()
    pieces = _typed(selection.selectedText()).split(control_chars.MARK)
    for index, piece in enumerate(pieces[:-1]):
        cursor.setPosition(position := position + utf16_length(piece) + 1)
        code = cursor.charFormat().property(_STANDS_FOR)
        pieces[index] += control_chars.MARK if code is None else chr(code)
    return "".join(pieces)


class TextEditor(QPlainTextEdit):
    """A plain text editor that shows a long text in parts. Its owner gives `pager` a place beside it."""

    def __init__(self, name: str, placeholder: str = "") -> None:
        super().__init__(placeholderText=placeholder, tabChangesFocus=True)
        self.setAccessibleName(name)
        self.pager = Pager()
        self._parts, self._index = [""], 0
        self._begun_with = self._as_shown = ""
        self.pager.turned.connect(self._turn)

    def begin(self, text: str) -> None:
        """Start editing this text."""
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

    def _shown(self) -> str:
        everything = QTextCursor(self.document())
        everything.select(QTextCursor.SelectionType.Document)
        return _selected(everything)

    def _current(self) -> str:
        shown = self._shown()
        return self._parts[self._index] if shown == self._as_shown else shown

    def _around(self, part: str) -> str:
        return "".join([*self._parts[: self._index], part, *self._parts[self._index + 1 :]])

    def _show(self, index: int) -> None:
        self._index = index
        self.setUndoRedoEnabled(False)
        self.clear()
        _insert(self.textCursor(), self._parts[index])
        self.setUndoRedoEnabled(True)
        self.moveCursor(QTextCursor.MoveOperation.Start)
        self._as_shown = self._shown()
        self.pager.show_part(index, len(self._parts))

    @Slot(int)
    def _turn(self, index: int) -> None:
        self._parts[self._index] = self._current()
        self._show(index)

    def createMimeDataFromSelection(self) -> QMimeData:
        copied = QMimeData()
        copied.setText(_selected(self.textCursor()))
        return copied

    def insertFromMimeData(self, source: QMimeData) -> None:
        if len(parts(pasted := source.text())) == 1:
            _insert(self.textCursor(), pasted)
            self.ensureCursorVisible()
            return
        cursor, operations = self.textCursor(), QTextCursor.MoveOperation
        cursor.removeSelectedText()
        cursor.movePosition(operations.Start, QTextCursor.MoveMode.KeepAnchor)
        before = _selected(cursor)
        after = self._shown()[len(before) :]
        position = sum(map(len, self._parts[: self._index])) + len(before) + len(pasted)
        self._parts = parts(self._around(before + pasted + after))
        ends = list(accumulate(map(len, self._parts)))
        self._show(index := bisect_left(ends, position))
        part, cursor = self._parts[index], self.textCursor()
        passed = part[: len(part) - (ends[index] - position)]
        cursor.setPosition(utf16_length(passed) - passed.count("\r\n"))
        self.setTextCursor(cursor)
