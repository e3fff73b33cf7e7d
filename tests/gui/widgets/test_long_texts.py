"""However long a text is, Qt gets only a little of it to lay out, and none of it is lost."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QTextCursor
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from memgui.gui.widgets import richtext
from memgui.gui.widgets.file_text import LINES_IN_A_PAGE
from memgui.gui.widgets.long_text import LINE_AT_MOST, MIXED_LINE_AT_MOST, PART_AT_MOST, parts
from memgui.memories import editing
from tests.support import texts, write


@pytest.mark.parametrize(
    "unit",
    ["W", "\n", "a word ", "aש", "a line\r\n", "x" * 5999 + "\r\n", "x" * 5999 + "\n", "\u2028", "a\u2029"],
)
def test_parts_are_small_and_join_to_the_text(unit):
    found = parts(text := unit * (200_000 // len(unit)))
    assert "".join(found) == text
    assert not any(one.endswith("\r") for one in found)
    assert max(map(len, found)) <= PART_AT_MOST
    longest = max(len(line) for one in found for line in one.split("\n"))
    assert longest <= (MIXED_LINE_AT_MOST if "ש" in unit else LINE_AT_MOST)


def test_a_usual_text_is_one_part():
    for text in ("", "a\n", "A paragraph. " * 200, "A line.\n" * 2000):
        assert parts(text) == [text]


def test_a_pane_shows_less_of_a_text_that_keeps_changing_direction():
    assert richtext.markdown("שלום " * 3000).count("ש") == 3000
    assert richtext.markdown("aש" * 3000).count("ש") < 1000


def test_a_huge_memory_is_edited_a_part_at_a_time_and_saved_whole(launch, memory):
    text = "W" * 2 * LINE_AT_MOST + "no\u00a0break\u2028and\r\n" * 40_000 + "end"
    record = memory.remember(text)
    app = launch()
    app.press("E")
    editor = app.window.memories.pane.editor
    assert (editor.text.toPlainText(), editor.modified) == ("W" * LINE_AT_MOST, False)
    app.type(editor.text, "first")
    app.click(editor.text.pager.next_button)
    app.type(editor.text, "second")
    app.click(editor.text.pager.previous_button)
    assert editor.text.toPlainText().startswith("firstW")
    app.click(editor.save_button)
    assert memory.show(record.id).text == f"first{text[:LINE_AT_MOST]}second{text[LINE_AT_MOST:]}"


def test_a_huge_paste_is_split_too_and_typing_goes_on_after_it(launch, memory):
    memory.remember("😀 old tail")
    app = launch()
    app.press("E")
    editor = app.window.memories.pane.editor
    editor.text.moveCursor(QTextCursor.MoveOperation.Start)
    assert (editor.text.find("old"), editor.text.pager.isVisible()) == (True, False)
    QApplication.clipboard().setText(pasted := "😀 word " * 20_000)
    editor.text.paste()
    assert (len(editor.text.toPlainText()) <= LINE_AT_MOST, editor.text.pager.isVisible()) == (True, True)
    app.type(editor.text, "typed")
    app.click(editor.save_button)
    assert texts(memory.list()) == [f"😀 {pasted}typed tail"]


def test_a_huge_wording_in_review_is_saved_whole(launch, memory):
    for _ in range(2):
        memory.remember(text := "copy " * 10_000 + "end")
    memory.consolidate()
    app = launch()
    pane = app.go("review").pane
    app.press("E")
    app.type(pane.editor, "A ")
    app.click(pane.editor.pager.next_button)
    assert (pane.modified, len(pane.editor.toPlainText()) <= LINE_AT_MOST) == (True, True)
    app.click(pane.save_button)
    assert texts(memory.list()) == [f"A {text}"]


def test_all_of_a_long_difference_can_be_read_a_page_at_a_time(launch, memory, store, tmp_path):
    lines = [f"Host {number} is up." for number in range(450)] + ["endless " * 5000 + "but for this"]
    memory.sources().add(write(tmp_path / "MEMORY.md", f"```\n{chr(10).join(lines)}\n```\n"))
    editing.edit(store, memory.list()[0].id, {"text": "The hosts have moved."})
    app = launch()
    app.window.linked.write_back()
    app.settle()
    dialog = app.dialog
    seen = [dialog.difference.toPlainText()]
    while dialog.pager.next_button.isEnabled():
        app.click(dialog.pager.next_button)
        seen.append(dialog.difference.toPlainText())
    assert max(one.count("\n") for one in seen) <= LINES_IN_A_PAGE
    assert max(map(len, seen)) <= PART_AT_MOST
    assert all(line in "".join(seen) for line in [*lines[:-1], "but for this", "The hosts have moved."])
    dialog.pager.number.selectAll()
    app.type(dialog.pager.number, "1")
    QTest.keyClick(dialog.pager.number, Qt.Key.Key_Return)
    app.settle()
    assert (app.dialog, dialog.difference.toPlainText()) == (dialog, seen[0])
