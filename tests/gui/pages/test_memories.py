import threading
from datetime import timedelta

import pytest
from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QAbstractButton, QFileDialog, QLabel, QLineEdit

from memgui import demo
from memgui.gui import theme
from memgui.store.database import Store
from memgui.util import times
from tests.support import files_holding, texts, write_jsonl

SHIFT = Qt.KeyboardModifier.ShiftModifier


@pytest.fixture
def app(launch, memory):
    for text, kind, age in (("banana", "fact", 200), ("cherry", "decision", 60), ("apple", "fact", 1)):
        memory.remember(text, kind=kind, created_at=times.now() - timedelta(age))
    return launch()


def test_sorting_filters_and_the_empty_state(app, qtmodeltester):
    page = app.window.memories
    assert app.cells() == ["apple", "cherry", "banana"]
    assert app.cells(column=2) == ["100%", "43%", "20%"]
    for expected in (["apple", "banana", "cherry"], ["cherry", "banana", "apple"]):
        app.click_header(page.table, 0)
        assert (app.cells(), len(page.table.selected_keys())) == (expected, 1)
    app.choose(page.toolbar.filter_menus["kind"], "fact")
    assert (app.cells(), app.window.status.summary.text()) == (
        ["banana", "apple"],
        "2 memories shown · 3 memories",
    )
    qtmodeltester.check(page.table.model())
    app.type(page.toolbar.search, "cherry")
    assert page.empty.isVisible()
    app.click(page.empty.findChild(QAbstractButton))
    assert (len(app.cells()), page.toolbar.search.text()) == (3, "")


def test_bulk_actions_and_undo_from_the_keyboard(app):
    page = app.window.memories
    app.click_cell(page.table, 0)
    app.click_cell(page.table, 1, modifier=SHIFT)
    assert page.pane.heading.text() == "2 memories selected"
    app.click(page.pane.bulk_buttons[page.record_actions.keep_forever])
    assert app.cells(column=2) == ["Forever", "Forever", "20%"]
    app.press("Del")
    assert (app.cells(), app.said) == (["banana"], "Archived 2 memories.")
    app.press("T")
    assert app.cells(column=2) == ["100%"]
    app.press("Ctrl+Z")
    assert len(app.cells()) == 3
    app.press("Ctrl+Shift+Z")
    app.click(app.window.sidebar.views["archived"])
    assert app.cells() == ["apple", "cherry"]


def test_editing_shows_the_difference_and_an_old_revision_can_be_restored(app, memory):
    pane = app.window.memories.pane
    app.click(pane.detail.edit_button)
    app.type(pane.editor.text, " pie")
    app.type(pane.editor.lines["tags"], "food")
    app.press("Ctrl+Return")
    assert (app.cells()[0], memory.list()[0].tags) == ("apple pie", ("food",))
    assert theme.css("good_soft") in pane.detail.history.toHtml()
    pane.detail.history.anchorClicked.emit(QUrl("memgui:1"))
    app.settle()
    assert app.cells()[0] == "apple"


def test_a_new_memory_from_the_welcome_page(launch, memory):
    app = launch()
    app.click(app.window.welcome.write_button)
    editor = app.window.memories.pane.editor
    app.click(editor.save_button)
    assert editor.problem.text() == "The text is empty."
    app.type(editor.text, "Prefers tabs")
    app.type(editor.lines["kind"], "preference")
    app.click(editor.save_button)
    assert (app.cells(), app.cells(column=2), memory.list()[0].origin) == (
        ["Prefers tabs"],
        ["Forever"],
        "user",
    )


def test_another_process_changes_neither_the_selection_nor_the_scroll_position_nor_an_edit(
    launch, agent, tmp_path
):
    agent.import_files(write_jsonl(tmp_path / "a.jsonl", [f"note {number}" for number in range(300)]))
    app = launch()
    table, pane = app.window.memories.table, app.window.memories.pane
    table.go_to_row(150)
    app.settle()
    selected, top = table.selected_keys(), table.keys[table.rowAt(0)]
    app.click(pane.detail.edit_button)
    app.type(pane.editor.text, " mine")
    edited = agent.edit(pane.detail.record.id, tags="theirs")
    agent.remember("news")
    app.until(lambda: len(table.keys) == 301)
    app.settle()
    assert (table.selected_keys(), table.keys[table.rowAt(0)]) == (selected, top)
    assert not app.window.close()
    app.click(app.dialog.cancel_button)
    app.click(pane.editor.save_button)
    assert "changed by someone else" in pane.editor.problem.text()
    app.click(pane.editor.save_button)
    assert (agent.show(edited.id).text, agent.show(edited.id).tags) == ("note 150 mine", ("theirs",))


def test_a_long_list_loads_only_what_is_in_view_and_never_on_the_gui_thread(
    launch, memory, tmp_path, monkeypatch
):
    memory.import_files(write_jsonl(tmp_path / "a.jsonl", [f"note {number}" for number in range(5000)]))
    threads, connect = set(), Store.outside_transaction
    monkeypatch.setattr(
        Store, "outside_transaction", lambda self: threads.add(threading.current_thread()) or connect(self)
    )
    app = launch()
    table = app.window.memories.table
    app.press("End")
    table.scrollToBottom()
    app.settle()
    assert table.model().index(4999, 0).data() == "note 4999"
    assert sum(table.item(key) is not None for key in table.keys) < 200
    app.press("Ctrl+A")
    assert app.window.memories.pane.heading.text() == "5,000 memories selected"
    for page in app.window.sidebar.pages:
        app.go(page)
    assert threads
    assert threading.main_thread() not in threads


def test_as_of_is_marked_and_read_only(app, memory):
    page = app.window.memories
    memory.edit(memory.search("banana")[0].id, text="plantain")
    app.choose(page.toolbar.as_of_button.menu(), "A week ago")
    assert (app.cells(), page.toolbar.banner.isVisible()) == (["cherry", "banana"], True)
    app.click_cell(page.table, 1)
    for key in ("Del", "F", "E"):
        app.press(key)
    assert (page.pane.editing, page.pane.detail.edit_button.isVisible(), len(memory.history())) == (
        False,
        False,
        4,
    )
    app.click(page.toolbar.back_button)
    assert app.cells()[0] == "plantain"


def test_a_hold_takes_a_reason_and_leaves_only_release_on_offer(app, memory):
    page = app.window.memories
    page.record_actions.hold.trigger()
    app.type(app.dialog.findChild(QLineEdit), "audit")
    app.click(app.dialog.ok_button)
    assert (app.cells(column=2)[0], memory.history()[-1].reason) == ("Legal hold", "audit")
    assert [one.text() for one in page.record_actions.all if one and one.isVisible()] == [
        "Copy the text",
        "Release hold…",
    ]


def test_forgetting_asks_first_and_offers_the_cascade(app, memory, path):
    secret = memory.remember("qzjxkvbwpf")
    memory.remember("summary", links=[{"type": "derived_from", "target": secret.id}])
    app.type(app.window.memories.toolbar.search, "qzjxkvbwpf")
    app.click_cell(app.window.memories.table, 0)
    app.press("Shift+Del")
    assert (app.dialog.ok_button.text(), len(memory.list())) == ("Erase 1 memory", 5)
    app.dialog.cascade.click()
    app.settle()
    app.click(app.dialog.ok_button)
    assert (app.said, len(memory.list(state="all"))) == ("Erased 2 memories.", 3)
    assert files_holding(path.parent, "qzjxkvbwpf") == []


def test_links_are_made_followed_and_removed(app, memory):
    detail = app.window.memories.pane.detail
    detail.links.choose()
    app.type(app.dialog.search, "ban")
    app.click(app.dialog.ok_button)
    assert detail.links.listing.toPlainText() == "related to banana · Unlink"
    app.click(detail.links.graph, detail.links.graph.nodes()[0][0].center())
    assert (detail.record.text, detail.links.listing.toPlainText()) == ("banana", "related to apple · Unlink")
    detail.links.listing.anchorClicked.emit(QUrl("memgui:unlink/0"))
    app.settle()
    assert not any(record.links for record in memory.list())


def test_an_attached_image_is_previewed_and_saved(app, tmp_path, monkeypatch):
    image = QImage(900, 300, QImage.Format.Format_RGB32)
    image.fill(0)
    image.save(str(tmp_path / "in.png"))
    monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: ([str(tmp_path / "in.png")], ""))
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "out.png"), ""))
    attachments = app.window.memories.pane.detail.attachments
    attachments.choose()
    app.settle()
    assert [one.pixmap().width() for one in attachments.findChildren(QLabel) if one.pixmap()] == [270]
    app.click(next(one for one in attachments.findChildren(QAbstractButton) if one.text() == "Save…"))
    assert (tmp_path / "out.png").read_bytes() == (tmp_path / "in.png").read_bytes()


def test_the_demo_is_varied_and_the_theme_switches(launch, store, memory):
    demo.fill(store)
    app = launch()
    census = memory.stats()
    assert census.records > 200
    assert min(census.proposals, census.held, census.forever, census.fading_soon, census.archived) > 0
    assert len(set(texts(memory.list()))) > 200
    assert all(int(figure.text()) > 10 for figure in app.go("timeline").figures.values())
    corners = []
    for scheme in ("dark", "light"):
        app.window.menus.schemes[scheme].trigger()
        app.settle()
        corners.append(app.window.page_named("timeline").chart.grab().toImage().pixelColor(1, 1).name())
    assert corners == ["#181a1f", "#ffffff"]


@pytest.mark.parametrize("held", ["", "Ctrl+"])
def test_home_and_end_select_the_first_and_the_last_row(launch, memory, held):
    for number in range(3):
        memory.remember(f"note {number}")
    app = launch()
    table = app.window.memories.table
    for key, row in (("End", 2), ("Home", 0)):
        app.press(held + key)
        assert list(table.selected_keys()) == [table.keys[row]]


def test_enter_presses_the_button_that_has_the_focus(launch, memory):
    memory.remember("note")
    app = launch()
    app.window.memories.toolbar.new_button.setFocus()
    app.press("Return")
    assert app.window.memories.pane.editing


def test_an_edit_of_a_memory_that_was_forgotten_meanwhile_can_be_saved_as_new(launch, memory):
    record = memory.remember("before", topic="kept")
    app = launch()
    app.press("E")
    editor = app.window.memories.pane.editor
    editor.text.setPlainText("after")
    memory.forget(record.id, confirm=True)
    app.settle()
    app.click(editor.save_button)
    assert "forgotten meanwhile" in editor.problem.text()
    app.click(editor.save_button)
    assert [(one.text, one.topic) for one in memory.list()] == [("after", "kept")]


def test_projects_beyond_the_sidebar_can_be_chosen(launch, memory):
    for number in range(13):
        memory.remember(f"note {number}", namespace=f"project-{number}x")
    app = launch()
    (unlisted,) = {f"project-{number}x" for number in range(13)} - set(app.window.sidebar.projects)
    app.window.sidebar.all_projects.click()
    app.type(app.dialog.search, unlisted)
    app.dialog.search.returnPressed.emit()
    app.until(lambda: app.window.memories.query.namespace == unlisted)


def test_the_first_window_fits_the_screen(launch):
    window = launch(jobs=True).window
    assert window.height() < window.screen().availableSize().height() < 840
