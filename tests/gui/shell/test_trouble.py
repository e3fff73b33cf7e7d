"""What the window does about a damaged store, a bug, and being closed at a bad moment."""

import sys
import threading
from threading import Thread

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel, QPushButton

import memgui
from memgui.gui.dialogs.bug import BugHook
from memgui.gui.dialogs.damage import DamageOffer
from memgui.gui.runtime import workers
from memgui.memories import editing
from tests.faults.mishaps import cut, wipe
from tests.support import sql, texts, write_jsonl


@pytest.fixture
def app(launch):
    return launch()


@pytest.mark.parametrize("at_the_start", [True, False])
def test_a_damaged_store_is_offered_its_latest_backup(launch, memory, path, at_the_start):
    memory.remember("backed up")
    backup = memory.backup(passphrase="sesame")
    memory.close()
    cut(path, 9000) if at_the_start else wipe(path, "texts")
    app = launch()
    window = app.window
    DamageOffer(window, window.session, window.commands.restore)
    window.session.open()
    app.until(lambda: app.dialog)
    app.settle()
    assert (window.session.is_open, "holds 1 memory" in app.dialog.hint.text()) == (not at_the_start, True)
    app.click(app.dialog.ok_button)
    assert app.dialog.choose.file.text() == str(backup)
    app.type(app.dialog.choose.passphrase, "sesame")
    while app.dialog:
        app.onward()
    assert app.cells() == ["backed up"]
    assert len(list(path.parent.glob("*-private/replaced-*.db"))) == 1


@pytest.mark.parametrize("afresh", [True, False])
def test_a_store_that_is_gone_is_offered_its_backup_or_a_fresh_start(launch, memory, path, afresh):
    memory.remember("backed up")
    memory.backup(passphrase="sesame")
    memory.close()
    path.unlink()
    app = launch()
    window = app.window
    DamageOffer(window, window.session, window.commands.restore)
    window.session.open()
    app.until(lambda: app.dialog)
    assert app.dialog.heading.text() == "The store is gone"
    assert app.dialog.focusWidget() is app.dialog.ok_button
    if afresh:
        app.click(next(one for one in app.dialog.findChildren(QPushButton) if one.text() == "Start afresh"))
        assert (window.session.is_open, window.session.overview.census.records) == (True, 0)
        return
    app.click(app.dialog.ok_button)
    app.type(app.dialog.choose.passphrase, "sesame")
    app.onward()
    said = " ".join(one.text() for one in app.dialog.inside.findChildren(QLabel))
    assert ("may lose a legal hold" in said, "Held memories" in said) == (True, False)
    while app.dialog:
        app.onward()
    assert app.cells() == ["backed up"]


def test_enter_does_not_replace_the_store(app, memory):
    backup = memory.backup(passphrase="sesame")
    memory.remember("after the backup")
    app.until(lambda: app.window.session.overview.census.records)
    app.window.commands.restore(str(backup))
    app.until(lambda: app.dialog)
    wizard = app.dialog
    app.type(wizard.choose.passphrase, "sesame")
    for page in (wizard.choose, wizard.inside):
        assert wizard.step is page
        QTest.keyClick(wizard.focusWidget(), Qt.Key.Key_Return)
        app.settle()
    assert (app.dialog, texts(memory.list())) == (None, ["after the backup"])


def test_a_bug_on_any_thread_shows_details_to_copy_and_no_memory_text(app, memory, monkeypatch, capsys):
    text = memory.remember("qzjxkvbwpf").text
    monkeypatch.setattr(sys, "excepthook", hook := BugHook(app.window))
    for _ in range(2):
        app.window.session.write(lambda store, progress: int(text))
    app.until(lambda: app.dialog)
    app.settle()
    app.click(app.dialog.copy_button)
    copied = QApplication.clipboard().text()
    assert ("ValueError" in copied, "workers.py" in copied) == (True, True)
    assert text not in copied + app.said + capsys.readouterr().err
    app.click(app.dialog.ok_button)
    assert not app.dialog  # the same bug again opened no second one

    Thread(target=hook, args=(KeyError, KeyError(text), None)).start()
    app.until(lambda: app.dialog)
    assert app.dialog.details.toPlainText() == "KeyError\n"


def test_closing_in_mid_import_takes_it_back_and_saves_the_last_edit(app, path, tmp_path):
    lines = write_jsonl(tmp_path / "a.jsonl", [f"note {number}" for number in range(30_000)])
    app.window.commands.take([lines])
    app.until(lambda: sql(path, "SELECT 1 FROM records LIMIT 1"))
    app.window.session.write(lambda store, progress: memgui.Memory(store).remember("typed last"))
    app.close()
    assert sql(path, "SELECT count(*), count(last_seq) FROM steps") == [(1, 1)]
    with memgui.open(path) as memory:
        assert texts(memory.list(state="all")) == ["typed last"]


def test_closing_takes_a_long_change_back_and_holds_up_no_other_window(app, memory, tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "_EDIT_SECONDS", 0)
    memory.import_files(write_jsonl(tmp_path / "a.jsonl", [f"note {number}" for number in range(2500)]))
    app.until(lambda: len(app.window.memories.table.keys) >= 2500)
    begun, closed, keys = threading.Event(), threading.Event(), app.window.memories.table.keys

    def slowly(record):
        begun.set()
        assert closed.wait(30)
        return {"archived_reason": "archived"}

    bulk = editing.Bulk("Archive {}", "Archived {}", slowly)
    app.window.session.write(lambda store, progress: editing.change_all(store, keys, bulk, progress))
    app.until(begun.is_set)
    assert app.window.close()
    closed.set()
    app.until(lambda: not app.window.session.is_open)
    assert memory.stats().archived == 0
