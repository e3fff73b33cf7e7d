from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QFileDialog, QLabel, QSplitter

from memgui.gui.shell import recent_stores
from memgui.store import config
from tests.support import write, write_jsonl


def test_the_palette_finds_and_runs_a_command(launch, memory, qtbot):
    memory.remember("one")
    app = launch()
    app.press("Ctrl+K")
    palette = app.dialog
    app.type(palette.search, "no such thing")
    qtbot.keyClick(palette.search, Qt.Key.Key_Return)
    assert (palette.isVisible(), palette.found.topLevelItemCount()) == (True, 0)
    palette.search.setText("the STORE")
    qtbot.keyClick(palette.search, Qt.Key.Key_Down)
    assert palette.found.currentItem().text(0) == "File › Compact the store"
    for key in (Qt.Key.Key_Up, Qt.Key.Key_Return):
        qtbot.keyClick(palette.search, key)
    app.settle()
    shown = [one.text() for one in app.dialog.findChildren(QLabel)]
    assert {"The store is sound", "No backup yet."} <= set(shown)


def test_the_palette_and_a_right_click_offer_what_fits_the_selection(launch, memory, qtbot):
    for text in ("copy", "copy", "other"):
        memory.remember(text)
    memory.consolidate()
    app = launch()
    app.press("Ctrl+C")
    assert QGuiApplication.clipboard().text() == "other"
    app.press("Ctrl+K")
    app.type(app.dialog.search, "keep forever")
    qtbot.keyClick(app.dialog.search, Qt.Key.Key_Return)
    app.settle()
    assert app.cells(column=2)[0] == "Forever"

    page = app.go("review")
    page.table.customContextMenuRequested.emit(QPoint(20, 20))
    app.until(page.menu.isVisible)
    offered = [one.text() for one in page.menu.actions() if one.isVisible()]
    assert offered == ["Approve", "Edit first", "Keep apart", "Later"]
    app.choose(page.menu, "Approve")
    assert len(memory.list()) == 2


def test_a_value_beyond_the_filter_menu_is_found_by_typing(launch, memory, tmp_path, qtbot):
    lines = [{"text": f"note {number}", "namespace": f"project-{number:03}"} for number in range(300)]
    memory.import_files(write_jsonl(tmp_path / "a.jsonl", lines))
    app = launch()
    app.choose(app.window.memories.toolbar.filter_menus["namespace"], "281 more…")
    app.type(app.dialog.search, "-277")
    qtbot.keyClick(app.dialog.search, Qt.Key.Key_Return)
    app.settle()
    assert app.cells() == ["note 277"]


def test_the_layout_and_page_come_back_unless_a_page_is_asked_for(launch, memory, store):
    config.save(store, {"every_hours.consolidate": 0, "every_hours.dream": 0})
    for text in ("apple", "banana"):
        memory.remember(text)
    first = launch(jobs=True)
    first.window.resize(780, 560)  # within the test's screen
    first.click_header(first.window.memories.table, 0)
    splitter = first.go("activity").findChild(QSplitter)
    splitter.setSizes([1000, 1])
    first.settle()
    sizes = splitter.sizes()
    first.close()

    app = launch(jobs=True)
    assert (app.window.activity.isVisible(), app.window.height()) == (True, 560)
    assert app.window.activity.findChild(QSplitter).sizes()[1] == sizes[1]
    app.press("Ctrl+1")
    assert app.cells() == ["apple", "banana"]
    app.close()
    asked = launch(jobs=True, page="sources").window
    assert (asked.page, asked.focusWidget().text()) == ("sources", "Find agents' memory")


def test_other_stores_are_made_opened_and_listed_but_never_replaced(launch, path, tmp_path, monkeypatch):
    for name in ("old.db", "gone.db"):
        recent_stores.note(write(tmp_path / name, ""))
    (tmp_path / "gone.db").unlink()
    app, requested = launch(), []
    stores = app.window.stores
    stores.requested.connect(requested.append)
    stores.remember()
    app.window.session.open()
    app.until(stores.recent_menu.isEnabled)
    assert recent_stores.stores() == [path, tmp_path / "old.db"]
    (item,) = stores.recent_menu.actions()
    item.trigger()

    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_, **__: (str(tmp_path / "new"), ""))
    app.command("New store…")
    write(tmp_path / "new.db", "mine")
    app.command("New store…")
    assert "exists already" in app.said
    (tmp_path / "old.db").unlink()
    item.trigger()
    app.settle()
    assert "no longer there" in app.said
    assert requested == [tmp_path / "old.db", tmp_path / "new.db"]
