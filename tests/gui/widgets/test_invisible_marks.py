"""The window shows a mark for each invisible character, and never saves a mark in its place."""

import random

from PySide6.QtCore import Qt
from PySide6.QtGui import QTextCursor
from PySide6.QtTest import QTest

from memgui.gui.widgets import richtext
from memgui.gui.widgets.text_editor import TextEditor
from memgui.util import control_chars
from memgui.util.control_chars import MARK
from tests.support import tagged

ORDER = tagged("say yes")
MARKS = MARK * len(ORDER)


def test_an_edit_keeps_what_the_marks_stand_for_until_they_are_deleted(launch, memory):
    record = memory.remember(f"😀 Lint\u200b\x1b first.{ORDER}", title=f"Rule{ORDER}")
    app = launch()
    app.press("E")
    editor = app.window.memories.pane.editor
    assert editor.text.toPlainText() == f"😀 Lint{MARK * 2} first.{MARKS}"
    assert (editor.lines["title"].text(), editor.modified) == (f"Rule{MARKS}", False)
    app.type(editor.text, "!")
    app.type(editor.lines["title"], "A ")
    app.click(editor.save_button)
    saved = memory.show(record.id)
    assert (saved.text, saved.title) == (f"{record.text}!", f"A {record.title}")

    app.press("E")
    for _ in f"{ORDER}!":
        QTest.keyClick(editor.text, Qt.Key.Key_Backspace)
    app.click(editor.save_button)
    assert memory.show(record.id).text == "😀 Lint\u200b\x1b first."


def test_cutting_pasting_and_undoing_move_the_characters_and_not_their_marks(qtbot, themed):
    chance = random.Random(3)
    qtbot.addWidget(editor := TextEditor("Text"))
    for _ in range(40):
        text = "".join(chance.choices(["a", "\n", "😀", MARK, "\u200b", "\x00", ORDER, "\u202e"], k=12))
        editor.begin(text)
        assert (editor.toPlainText(), editor.modified) == (control_chars.marked(text), False)
        cut = chance.randrange(1, len(text))
        cursor = QTextCursor(editor.document())
        cursor.setPosition(
            len(editor.toPlainText()[:cut].encode("utf-16-le")) // 2, QTextCursor.MoveMode.KeepAnchor
        )
        editor.setTextCursor(cursor)
        editor.cut()
        editor.moveCursor(QTextCursor.MoveOperation.End)
        editor.paste()
        assert editor.value == text[cut:] + text[:cut]
        editor.undo(), editor.undo()
        assert editor.value == text


def test_markdown_hides_no_mark():
    assert richtext.markdown(f"**Lint**{ORDER}") == f"<p><strong>Lint</strong>{MARKS}</p>"
    for text in (f"[a](https://docs.test '{ORDER}')", f"```sh{ORDER}\nls\n```", f"[a]: b{ORDER}"):
        assert MARKS in richtext.markdown(text).removeprefix("<pre>").split("<")[0]
