import hashlib

from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel

import memgui
from tests.support import texts, write, write_jsonl


def tick(app, box):
    app.click(box, QPoint(8, box.height() // 2))


def next_choice(app, combo):
    QTest.keyClick(combo, Qt.Key.Key_Down)
    app.settle()


def test_the_preview_follows_the_choices_and_the_result_lists_what_was_skipped(launch, memory, tmp_path):
    edited = memory.remember("port 5432")
    memory.hold(memory.remember("held").id)
    memory.remember("not in the file")
    app = launch()
    app.drop(write(tmp_path / "a.xyz", "?"))
    wizard = app.dialog
    assert (
        "Cannot be read: it is not Markdown" in app.cells(wizard.files.table)[0],
        app.forward.isEnabled(),
    ) == (True, False)
    app.click(wizard.files.clear_button)
    wizard.files.take([write_jsonl(tmp_path / "a.jsonl", [{"id": edited.id, "text": "port <b>5433"}, "new"])])
    app.settle()
    app.onward()
    changes = wizard.preview.changes
    assert app.cells(changes.table) == ["conflict", "new"]
    assert changes.details.toPlainText().startswith("Only in the store  ·  Only in the file\n")
    assert "5432" in changes.details.toPlainText()
    assert "<b>5433" in changes.details.toPlainText()
    next_choice(app, wizard.preview.strategy)
    assert [pill.text for pill in wizard.preview.pills] == [
        "1 new memory",
        "1 in conflict",
        "1 to archive",
        "1 skipped",
    ]
    assert len(memory.list()) == 3
    app.onward()
    assert sorted(texts(memory.list())) == ["held", "new", "port 5432"]
    assert "legal hold" in app.cells(wizard.summary.skipped.table, 1)[1]
    app.click(wizard.summary.undo_button)
    assert (app.dialog, sorted(texts(memory.list()))) == (None, ["held", "not in the file", "port 5432"])


def test_the_filter_goes_into_an_encrypted_archive_and_comes_back(launch, memory, tmp_path):
    memory.remember("staging password", secrecy="secret")
    memory.remember("something else")
    app = launch()
    app.type(app.window.memories.toolbar.search, "staging")
    app.press("Ctrl+E")
    wizard = app.dialog
    assert wizard.what.parts["filter"].isChecked()
    app.onward()
    app.onward()
    assert not wizard.protection.modes["encrypted"].isEnabled()
    wizard.back()
    tick(app, wizard.format.formats["cma"])
    app.onward()
    tick(app, wizard.protection.modes["encrypted"])
    app.type(wizard.protection.passphrase, "sesame")
    assert not app.forward.isEnabled()
    app.type(wizard.protection.again, "sesame")
    app.onward()
    file = write(tmp_path / "out.cma", "mine")
    wizard.destination.path.setText(str(file))
    app.onward()
    assert (wizard.destination.waiting.note.text(), file.read_text()) == (f"{file} exists already.", "mine")
    tick(app, wizard.destination.overwrite)
    app.onward()
    shown = wizard.summary.facts.toPlainText()
    assert ("1 record" in shown, hashlib.sha256(file.read_bytes()).hexdigest() in shown) == (True, True)
    app.onward()

    fresh = launch(tmp_path / "new.db")
    fresh.drop(file)
    assert not fresh.forward.isEnabled()
    fresh.type(fresh.dialog.files.passphrase, "sesame")
    fresh.onward()
    fresh.onward()
    with memgui.open(tmp_path / "new.db") as other:
        assert texts(other.list()) == ["staging password"]


def test_cancel_stops_the_work_and_then_the_wizard(launch, memory, tmp_path):
    app = launch()
    app.drop(write_jsonl(tmp_path / "a.jsonl", [f"note {number}" for number in range(50_000)]))
    wizard = app.dialog
    app.forward.click()
    wizard.reject()
    app.settle()
    assert (wizard.step, wizard.files.waiting.note.text()) == (
        wizard.files,
        "Cancelled. Nothing was changed.",
    )
    wizard.reject()
    assert (app.dialog, memory.history()) == (None, [])


def test_the_preview_and_the_summary_count_journal_entries_apart(launch, tmp_path):
    app = launch()
    app.drop(write_jsonl(tmp_path / "a.jsonl", ["one", "two", {"type": "journal", "text": "a turn"}]))
    app.onward()
    assert [pill.text for pill in app.dialog.preview.pills] == ["2 new memories", "1 new journal entry"]
    app.onward()
    said = [one.text() for one in app.dialog.summary.findChildren(QLabel) if one.isVisible()]
    assert "2 new memories and 1 new journal entry" in said


def test_the_wizards_say_what_is_masked(launch, memory, tmp_path):
    memory.remember("Deploy with gh" + "p_" + "k3Jx9QmZ7w" * 3 + "Tb5Rv2")
    app = launch()
    app.press("Ctrl+E")
    wizard = app.dialog
    for _ in range(3):
        app.onward()
    wizard.destination.path.setText(str(file := tmp_path / "out.jsonl"))
    app.onward()
    assert ("1 credential" in wizard.summary.facts.toPlainText(), "ghp_" in file.read_text()) == (True, False)
    app.onward()

    fresh = launch(tmp_path / "new.db")
    fresh.drop(file)
    fresh.onward()
    assert [pill.text for pill in fresh.dialog.preview.pills] == ["1 new memory", "1 with masked credentials"]
    fresh.onward()
    assert "masked in 1 new record" in fresh.dialog.summary.hint.text()
