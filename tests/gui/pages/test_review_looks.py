"""What the Review and Journal pages show, and that it fits."""

import re
from datetime import timedelta

import pytest
from PySide6.QtWidgets import QLabel, QScrollArea, QSplitter

from memgui import demo
from memgui.gui.widgets import event_text, richtext
from memgui.gui.widgets.basics import Pill
from memgui.gui.widgets.richtext import RichText
from memgui.util import times
from tests.support import write_jsonl


def test_every_proposal_fits_a_small_window(launch, store, memory):
    demo.fill(store)
    for word in ("and", "or"):
        memory.remember(f"Deploys need approval from Ann {word} Bob.")
    for port, days in ((7001, 400), (7002, 300)):
        text = f"{'Some background on the relay. ' * 30}\n\nThe relay listens on port {port}"
        memory.remember(text.replace("Some", str(days)), created_at=times.now() - timedelta(days))
    memory.consolidate()
    app = launch()
    app.window.resize(1024, 700)
    page = app.go("review")
    area = page.pane.findChild(QScrollArea)
    splitter = page.findChild(QSplitter)
    splitter.setSizes([1, 1000])
    app.settle()
    assert page.table.isColumnHidden(0)
    splitter.setSizes([1000, 1])
    app.settle()
    for _ in page.table.keys:
        assert area.widget().width() <= area.viewport().width(), page.pane.heading.text()
        app.press("J")


def test_a_conflict_shows_secrecy_code_and_plain_effects(launch, memory):
    for port, days, secrecy in ((5432, 9, "secret"), (5433, 1, "public")):
        when = times.now() - timedelta(days)
        memory.remember(f"Staging listens on port `{port}`", secrecy=secrecy, created_at=when)
    memory.consolidate()
    pane = launch().go("review").pane
    assert {
        one.findChild(RichText).toPlainText(): [pill.text for pill in one.findChildren(Pill)]
        for one in pane.cards.shown
    } == {"Staging listens on port 5432": ["secret"], "Staging listens on port 5433": []}
    assert pane.effects.toPlainText().endswith("Notes that the kept memory replaces the other.")


def test_a_corrected_memory_is_not_called_the_one_to_keep(launch, memory):
    memory.remember("The product cache lasts 10 minutes")
    memory.remember("CORRECTION: the product cache lasts 5 minutes")
    memory.dream()
    pane = launch().go("review").pane
    assert [one.findChild(QLabel).text() for one in pane.cards.shown] == ["Original", "Correction"]


@pytest.mark.parametrize(
    ("text", "markup"),
    [
        ("run `a <b>`", "run <code>a &lt;b&gt;</code>"),
        ("```sh\nif x\n  y\n```", "<code>if x<br>  y</code>"),
        ("a lone ` stays", "a lone ` stays"),
    ],
)
def test_backticks_mark_code(text, markup):
    assert richtext.with_code(text) == markup


def test_the_journal_keeps_code_opens_long_turns_and_takes_no_commands_from_them(launch, memory, tmp_path):
    turns = ["```\nif x:\n    y()\n```\n[click](memgui:from/x)", "word " * 400 + "finale"]
    memory.import_files(
        write_jsonl(tmp_path / "a.jsonl", [{"type": "journal", "text": one} for one in turns])
    )
    app = launch()
    app.window.resize(1024, 700)
    page = app.go("journal")
    shown = page.transcript.toPlainText()
    assert ("if x:\n    y()" in shown, "`" in shown, "finale" in shown) == (True, False, False)
    assert "from/x" not in page.transcript.toHtml()
    assert page.table.width() < page.width() * 0.3
    page.transcript.commanded.emit(f"whole/{memory.journal()[1].id}")
    app.settle()
    assert "finale" in page.transcript.toPlainText()


def test_a_conflict_among_three_says_so(launch, memory):
    for port in (5431, 5432, 5433):
        memory.remember(f"Staging listens on port {port}", created_at=times.now() - timedelta(5440 - port))
    memory.consolidate()
    pane = launch().go("review").pane
    assert (pane.heading.text(), pane.reject_button.text()) == ("3 memories disagree", "Keep all")


def test_a_long_session_is_read_a_stretch_at_a_time(launch, memory, tmp_path):
    turns = [{"type": "journal", "text": f"turn {number}."} for number in range(500)]
    memory.import_files(write_jsonl(tmp_path / "a.jsonl", turns))
    app = launch()
    transcript = app.go("journal").transcript
    assert transcript.toPlainText().endswith("470 later turns · Go to the end")
    transcript.commanded.emit("from/470")
    app.settle()
    assert re.findall(r"turn (\d+)", transcript.toPlainText()) == [str(one) for one in range(470, 500)]


def test_a_change_deep_in_a_long_text_is_shown():
    before = "word " * 100_000
    parts = event_text.around_change(f"{before}old {before}", f"{before}new {before}")
    assert [part for part in parts if part[0] != "same"] == [("removed", "old"), ("added", "new")]
    assert len(parts[0][1]) < 500
