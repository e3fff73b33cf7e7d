"""The looks do not depend on the font, or on where memgui is installed."""

import shutil
from datetime import timedelta

import pytest
from PySide6.QtGui import QFont
from PySide6.QtWidgets import QCheckBox

from memgui.gui import theme
from memgui.gui.widgets import painting
from memgui.util import files, times
from tests.support import posix_only, write_jsonl


@pytest.fixture
def wide_font(qapp, themed):
    usual, wide = qapp.font(), qapp.font()
    wide.setLetterSpacing(QFont.SpacingType.PercentageSpacing, 115)
    qapp.setFont(wide)
    theme.font.cache_clear()
    yield
    qapp.setFont(usual)
    theme.font.cache_clear()


def test_row_actions_and_dates_are_whole_in_a_wide_font(wide_font, launch, memory, monkeypatch, tmp_path):
    memory.remember("fading", created_at=times.now() - timedelta(90))
    app, fits, paint = launch(), {}, painting.text

    def measured(painter, area, value, *style):
        paint(painter, area, value, *style)
        fits[value] = painter.fontMetrics().horizontalAdvance(value) <= area.width()

    monkeypatch.setattr(painting, "text", measured)
    app.go("timeline").table.grab()
    (events := app.go("activity").table).grab()
    app.drop(write_jsonl(tmp_path / "a.jsonl", [{"type": "journal", "text": "a turn"}] * 100))
    app.onward()
    app.dialog.grab()
    wanted = [
        "100 new journal entries",
        "Keep forever",
        "Still true",
        "Archive",
        "Created",
        app.cells(events, 2)[0],
    ]
    assert [text for text in wanted if not fits[text]] == []


@posix_only
def test_icons_are_found_under_a_path_with_quotes(qtbot, themed, tmp_path, monkeypatch):
    def ticked_box():
        theme.apply("dark")
        theme.apply("light")
        qtbot.addWidget(box := QCheckBox(checked=True))
        return box.grab().toImage()

    usual, odd = ticked_box(), tmp_path / 'say "hi" \\ (now)'
    shutil.copytree(files.resource("style.qss").parent, odd)
    with monkeypatch.context() as patch:
        patch.setattr(theme, "resource", lambda name: odd / name)
        moved = ticked_box()
    assert ticked_box() == usual == moved
