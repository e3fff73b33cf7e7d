"""Review, Timeline, Activity, Settings and the background jobs."""

import shutil
from datetime import timedelta

import pytest
from PySide6.QtCore import QPointF, QUrl
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog

from memgui import demo
from memgui.cli import root
from memgui.gui.pages.specs import PAGES
from memgui.store import config
from memgui.util import times
from memgui.util.files import resource
from tests.gui.driver import LEFT, PLAIN
from tests.support import sql, texts, write_jsonl


@pytest.fixture
def review(launch, memory):
    for text in ("alpha copy", "alpha copy", "beta copy", "beta copy", "gamma copy", "Gamma copy!"):
        memory.remember(text)
    app = launch()
    page = app.go("review")
    assert page.empty.isVisible()
    app.click(page.consolidate)
    return app, page


def test_review_from_the_keyboard(review, memory):
    app, page = review
    assert app.cells(page.table, 1) == ["alpha copy", "beta copy", "gamma copy"]
    app.press("R")
    app.press("J")
    app.press("S")
    app.press("A")
    assert "Gamma copy!" in texts(memory.list())
    app.press("E")
    app.type(page.pane.editor, " are joined")  # its letters must not act as shortcuts
    app.press("Ctrl+Return")
    assert sorted(texts(memory.list())) == ["Gamma copy!", "alpha copy", "alpha copy", "beta copy are joined"]
    assert "secrets: checked just now" in page.empty.hint.text()
    for _ in range(3):
        app.press("Ctrl+Z")
    assert len(app.cells(page.table)) == 3


def test_only_exact_duplicates_are_approved_together(review, memory):
    app, page = review
    assert page.approve_all.text() == "Approve 2 exact duplicates"
    app.click(page.approve_all)
    assert app.cells(page.table, 1) == ["gamma copy"]
    app.go("memories")
    app.press("A")
    assert len(memory.proposals()) == 1


@pytest.fixture
def aged(memory):
    for text, age, layer in (
        ("fresh", 1, "semantic"),
        ("soon", 90, "semantic"),
        ("sooner", 95, "episodic"),
        ("gone", 200, "semantic"),
    ):
        memory.remember(text, layer=layer, created_at=times.now() - timedelta(age))


def test_the_timeline_counts_hovers_drags_and_acts(launch, aged, qtbot):
    app = launch()
    page = app.go("timeline")

    def figures():
        return [int(figure.text()) for figure in page.figures.values()]

    def point(days_from_now):
        moment = times.to_micros(times.now() + timedelta(days_from_now))
        return page.chart.view.mapFromScene(page.chart.plot.getViewBox().mapViewToScene(QPointF(moment, 1)))

    assert (figures(), app.cells(page.table)) == ([0, 1, 2, 1], ["sooner", "soon"])
    viewport = page.chart.view.viewport()
    QTest.mouseMove(viewport, point(150))
    app.until(lambda: figures() == [0, 0, 0, 4])
    assert page.moment.text().endswith("forecast")

    QTest.mousePress(viewport, LEFT, PLAIN, point(8))
    for day in (40, 80, 120):
        qtbot.wait(30)  # the chart ignores moves that come faster
        QTest.mouseMove(viewport, point(day))
    QTest.mouseRelease(viewport, LEFT, PLAIN, point(120))
    app.settle()
    assert app.cells(page.table) == ["soon", "fresh"]
    app.click_cell(page.table, 0, column=3)
    assert (app.said, app.cells(page.table)) == ("Keeping 1 memory forever.", ["fresh"])
    app.click(page.open_button)
    assert app.cells() == ["fresh"]
    app.go("timeline")
    app.choose(page.filters["layer"].menu(), "episodic")
    assert figures() == [0, 0, 1, 0]


def test_activity_filters_undoes_and_remembers_what_was_seen(launch, memory, agent):
    record = memory.remember("port 5432")
    first = launch(jobs=True)
    first.go("activity")
    first.close()
    agent.edit(record.id, text="port 5433")

    app = launch()
    page = app.go("activity")
    assert app.cells(page.table) == ["supersede", "remember"]
    for choice, text in (
        (page.period, "Since I last looked"),
        (page.actor, "helper"),
        (page.action, "Edited"),
    ):
        app.choose(choice.menu(), text)
        assert app.cells(page.table) == ["supersede"]
        choice.choose(None)
    app.settle()
    assert all(part in page.details.toPlainText() for part in ("5432", "5433", "helper"))
    app.click(page.undo_button)
    assert texts(memory.list()) == ["port 5432"]
    app.click(page.moment_button)
    assert (app.cells(), app.window.memories.toolbar.banner.isVisible()) == (["port 5433"], True)


def test_settings_preview_the_decay_before_saving(launch, aged, store):
    app = launch()
    app.press("Ctrl+,")
    dialog = app.dialog
    dialog.numbers["decay.grace_days"].setValue(100)
    dialog.modes["mode.episodic"].setCurrentText("Human")
    app.settle()
    assert (dialog.effects["fresh"].text(), dialog.effects["faded"].text()) == ("1 → 3", "1")
    assert config.read(store).decay.grace_days == 30
    app.click(dialog.ok_button)
    assert (config.read(store).decay.grace_days, app.cells(column=2)[1]) == (100, "100%")
    assert "Mixed" in app.window.status.schedule_button.text()


def test_the_tick_runs_at_start_and_again_after_an_hour_once_for_two_windows(launch, memory, store, clock):
    config.save(store, {"every_hours.consolidate": 0, "every_hours.dream": 0})
    for hours in (1, 3):
        memory.remember("expiring", expires_at=clock.moment + timedelta(hours=hours))
    clock.advance(hours=2)
    apps = [launch(jobs=True), launch(jobs=True)]
    assert sql(store.path, "SELECT count(archived_reason) FROM records") == [(1,)]
    clock.advance(hours=9)
    for app in apps:
        app.window.scheduler.run_due()
    for app in apps:
        app.settle()
    # A second run would have found nothing, and said so.
    app.until(lambda: app.window.scheduler.jobs[0].last.at == clock.moment)
    assert app.window.scheduler.jobs[0].last.message.startswith("1 memory expired")
    assert app.window.status.schedule_button.text().endswith("next tick in 1 h")


def test_a_failed_job_is_shown_and_the_others_go_on(launch, memory, clock):
    memory.remember("twin"), memory.remember("twin")
    shutil.rmtree(memory.backup(passphrase="sesame").parent)
    clock.advance(2)
    app = launch(jobs=True)
    assert app.said.startswith("Backup failed: The backup folder")
    assert (app.window.status.schedule_button.text(), len(memory.proposals())) == ("Backup failed", 1)


@pytest.mark.parametrize("stop", ["cancel", "close"])
def test_an_import_shows_progress_and_stopping_it_leaves_nothing(launch, memory, tmp_path, stop):
    app = launch()
    app.window.commands.take(
        [write_jsonl(tmp_path / "a.jsonl", [f"note {number}" for number in range(150_000)])]
    )
    app.until(lambda: app.window.memories.table.keys)
    assert app.window.status.activity.text() == "Importing a.jsonl…"
    if stop == "cancel":
        app.click(app.window.status.cancel_button)
        assert app.said == "Cancelled. Nothing was changed."
    else:
        app.close()
    assert memory.list(state="all") == []


def select(app, page, kind):
    app.choose(page.kind.menu(), next(text for text, value in page._kinds() if value == kind))


def test_every_kind_in_the_demo_can_be_decided_and_reopened(launch, store, memory):
    demo.fill(store)
    app = launch()
    page = app.go("review")
    waiting = [proposal.kind for proposal in memory.proposals()]
    assert app.cells(page.table)[:3] == waiting[:3] == ["secret", "conflict", "correction"]
    assert "tulip" not in page.pane.passage.toPlainText() + app.cells(page.table, 1)[0]
    app.press("A")
    assert memory.search("tulip")
    app.click(app.dialog.ok_button)
    assert memory.search("tulip") == []
    for kind in dict.fromkeys(waiting[1:]):
        select(app, page, kind)
        before = len(memory.proposals())
        app.press("A")
        assert len(memory.proposals()) < before, kind
    select(app, page, "decided")
    app.click(page.pane.reopen_button)
    assert app.said.startswith("Undid")


def test_a_conflict_without_dates_waits_for_a_choice_and_typing_is_not_lost(launch, memory, clock):
    for port in (5432, 5433):
        memory.remember(f"Staging listens on port {port}")
    memory.consolidate()
    app = launch()
    page = app.go("review")
    app.press("A")
    assert (len(memory.list()), page.pane.approve_button.isEnabled()) == (2, False)
    app.click(list(page.pane.cards.keep_buttons.values())[1])
    app.press("E")
    app.type(page.pane.editor, " now")
    app.press("Esc")
    assert not app.window.close()
    app.click(app.dialog.cancel_button)
    app.click(page.pane.save_button)
    assert texts(memory.list()) == ["Staging listens on port 5433 now"]


def test_the_journal_masks_dreams_and_is_reached_from_a_summary(launch, memory, tmp_path):
    turns = [{"text": "We moved billing to Postgres today."}, {"text": "qzjxkvbwpf", "visibility": "sealed"}]
    lines = [{"type": "journal", "session_id": "old", "created_at": "2025-01-01"} | turn for turn in turns]
    memory.import_files(
        write_jsonl(tmp_path / "a.jsonl", [*lines, {"type": "journal", "session_id": "new", "text": "Hello"}])
    )
    app = launch()
    page = app.go("journal")
    app.click_cell(page.table, 1)
    assert "This entry is sealed" in page.transcript.toPlainText()
    first, sealed = memory.journal("old")
    page.transcript.commanded.emit(f"reveal/{sealed.id}")
    app.settle()
    assert "qzjxkvbwpf" in page.transcript.toPlainText()
    app.click(page.dream_button)
    app.click_cell(page.table, 0)

    app.go("review").pane.passage.anchorClicked.emit(QUrl(f"memgui:{first.id}"))
    app.settle()
    shown = page.transcript.toPlainText()
    assert (page.isVisible(), "billing" in shown, "qzjxkvbwpf" in shown) == (True, True, False)
    page.transcript.commanded.emit(f"forget/{sealed.id}")
    app.settle()
    app.click(app.dialog.ok_button)
    assert app.said == "Erased 1 journal entry."


def test_meaning_is_offered_turned_on_and_follows_new_memories(launch, memory, agent, model, monkeypatch):
    memory.remember("The user is allergic to peanuts")
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(model))
    app = launch()
    page = app.window.memories
    app.type(page.toolbar.search, "food intolerance")
    assert (app.cells(), page.meaning.isVisible()) == ([], True)
    app.click(page.meaning.folder_button)
    assert (len(app.cells()), page.meaning.isVisible()) == (1, False)
    agent.remember("The user cannot eat nuts")
    app.until(lambda: len(page.table.keys) == 2 and page.pane.detail.similar.isVisible())


@pytest.mark.parametrize("name", PAGES)
def test_each_page_has_its_icon_its_menu_item_and_its_option(launch, memory, name):
    memory.remember("Something to show")
    app = launch()
    app.command(PAGES[name].title)
    assert app.window.stack.currentWidget() is app.window.pages[name]
    assert app.window.sidebar.pages[name].current
    assert app.window.pages[name].selection_menu() is app.window.pages[name].menu
    assert resource(f"icons/{name}.svg").exists()
    assert (
        name in next(option for option in root.commands["gui"].params if option.name == "page").type.choices
    )
