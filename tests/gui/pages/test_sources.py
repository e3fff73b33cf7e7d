from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QDesktopServices
from PySide6.QtTest import QTest

from memgui.sources import linking
from tests.sources.writeback.test_write_back import RULES
from tests.support import sql, write


def test_find_link_follow_write_back_and_put_back(launch, home):
    file = write(home / ".claude/CLAUDE.md", RULES)
    app = launch(jobs=True)
    window = app.window
    app.until(window.welcome.link_button.isVisible)
    assert window.welcome.headline.text() == "Found 3 memories from 1 agent"
    app.click(window.welcome.link_button)
    app.click(app.dialog.ok_button)
    write(file, edited := RULES.replace("5432", "5433"))
    app.until(lambda: app.cells()[:1] == ["Staging listens on port 5433"])

    app.click_cell(window.memories.table, 0)
    app.press("Del")
    assert ("3 − - Staging" in app.dialog.difference.toPlainText(), file.read_text()) == (True, edited)
    app.click(app.dialog.ok_button)
    assert "Staging" not in file.read_text()
    app.press("Ctrl+Z")
    app.click(app.dialog.ok_button)
    assert file.read_text() == edited

    write(file, "")
    app.until(lambda: window.linked.banner.isVisible() and "3 memories went" in window.linked.notice.text())
    app.click(window.linked.notice_button)
    app.click(window.page_named("sources").put_back_button)
    app.click(app.dialog.ok_button)
    assert (file.read_text(), window.linked.banner.isVisible()) == (edited, False)


def test_review_shows_the_files_difference_and_the_file_opens_in_an_editor(
    launch, memory, store, tmp_path, monkeypatch
):
    file = write(tmp_path / "shop" / "CLAUDE.md", f"{RULES}- Deploys are on Tuesdays\n")
    linking.add(store, [file])
    memory.consolidate()
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: opened.append(url.toLocalFile()) or False)
    app, opened = launch(), []
    app.window.memories.pane.detail.open_action.trigger()
    assert ([Path(one) for one in opened], "no program" in app.said) == ([file], True)
    heading, *lines = app.go("review").pane.in_files.toPlainText().splitlines()
    assert heading.endswith("/shop/CLAUDE.md · 6 → 5 lines")
    assert lines[-2:] == ["   5   - Never push to main", "   6 − - Deploys are on Tuesdays"]


def test_review_warns_when_the_pick_is_one_that_the_agent_does_not_read(launch, memory, store, home):
    rule = "- Deploys are on Tuesdays\n"
    file = write(home / ".claude/projects/-shop/memory/MEMORY.md", rule + "\n" * 210 + rule)
    linking.add(store, [file.parent])
    memory.consolidate()
    app = launch()
    pane = app.go("review").pane
    assert not pane.warning.isVisible()
    app.click(next(button for key, button in pane.cards.keep_buttons.items() if key != pane.case.keep))
    assert (pane.warning.isVisible(), "out of the agent's view" in pane.warning.text()) == (True, True)


def test_resuming_a_source_does_not_ask_to_write_what_was_waiting(launch, store, tmp_path):
    linking.add(store, [file := write(tmp_path / "shop" / "CLAUDE.md", RULES)])
    app = launch()
    app.press("Del")
    app.click(app.dialog.cancel_button)
    for paused in (1, 0):
        sql(store.path, f"UPDATE links SET paused = {paused}")
        app.until(lambda paused=paused: (app.window.linked.standings[0].state == "paused") == paused)
        app.settle()
    assert (app.dialog, app.window.linked.banner.isVisible(), file.read_text()) == (None, True, RULES)


def test_putting_back_lists_the_files_and_writes_only_those_that_are_ticked(launch, store, tmp_path):
    files = [write(tmp_path / "shop" / name, RULES) for name in ("AGENTS.md", "CLAUDE.md", "GEMINI.md")]
    linking.add(store, [tmp_path / "shop"])
    sql(store.path, "UPDATE links SET paused = 1")
    files[0].unlink()
    write(files[1], f"{RULES}- Tea is at four\n")
    write(files[2], newer := f"{RULES}- Lunch is at one\n")
    app = launch()
    app.window.linked.put_back(tmp_path / "shop")
    app.settle()
    dialog = app.dialog
    assert [Path(name).name for name in app.cells(dialog.files)] == ["CLAUDE.md", "GEMINI.md", "AGENTS.md"]
    assert app.cells(dialog.files, 1) == ["Differs, and stays as it is"] * 2 + ["Will be created"]
    assert "− - Tea is at four" in dialog.difference.toPlainText()
    QTest.keyClick(dialog.files, Qt.Key.Key_Space)
    QTest.keyClick(dialog.files, Qt.Key.Key_Down)
    assert (app.cells(dialog.files, 1)[0], dialog.ok_button.text()) == (
        "Will be overwritten",
        "Put 2 files back",
    )
    assert "− - Lunch is at one" in dialog.difference.toPlainText()
    app.click(dialog.ok_button)
    assert [file.read_text() for file in files] == [RULES, RULES, newer]


def test_a_dropped_project_without_agents_files_says_so(launch, memory, tmp_path):
    write(tmp_path / "lib/package.json", "{}")
    write(tmp_path / "lib/README.md", RULES)
    app = launch()
    app.drop(tmp_path / "lib")
    assert (app.dialog.heading.text(), "no agent's files" in app.dialog.hint.text()) == (
        "Nothing to link",
        True,
    )
    app.click(app.dialog.cancel_button)
    assert (app.dialog, memory.sources().list()) == (None, [])


def test_the_banner_leads_to_the_source_that_it_names(launch, memory, home):
    files = [write(home / name / "CLAUDE.md", RULES) for name in ("alpha", "beta")]
    memory.sources().add(*files)
    write(files[1], "")
    memory.sources().sync()
    app = launch()
    app.click(app.window.linked.notice_button)
    assert app.window.page_named("sources").selected.path == str(files[1])
