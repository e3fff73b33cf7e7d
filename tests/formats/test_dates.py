"""When a note was written, by its path and its headings."""

import time
from datetime import UTC, datetime

import pytest

from memgui.domain import phrases
from memgui.formats.markdown import Reader
from memgui.util import times
from tests.support import posix_only, write


@pytest.fixture(autouse=True)
def today(monkeypatch):
    monkeypatch.setattr(times, "now", lambda: datetime(2026, 6, 15, 12, 1, tzinfo=UTC))


def dated(file, text="- A note.\n"):
    (values,) = (entry.values for entry in Reader().read(write(file, text), file.name))
    day = str(values["created_at"].date())
    return values | {
        "day": None if day == "2026-06-15" else f"≈ {day}" if values.get("date_estimated") else day
    }


@pytest.mark.parametrize(
    "name",
    [
        "2025/03/14.md", "2025/3/14.md", "2025-03/14.md", "2025/03-14.md", "2025/03/14/notes.md", "2025/March/14.md",
        "2025/03-March/14 roof.md", "2025-03-14/notes.md", "2025/03/2025-03-14.md", "20250314.md", "202503141530 idea.md",
        "2025_03_14_audit.md", "journal.2025.03.14.md", "standup 14.03.2025.md", "14-03-2025.md", "03-14-2025.md",
        "Mar 14th, 2025.md", "14 March 2025.md", "2025年3月14日.md", "2025/20250314/a.md",
    ],
)  # fmt: skip
def test_a_path_dates_its_notes_and_a_date_is_no_project(tmp_path, name):
    values = dated(tmp_path / "roof" / "memory" / name)
    assert (values["day"], values["namespace"], values.get("date_estimated")) == ("2025-03-14", "roof", None)


@pytest.mark.parametrize(
    ("name", "day"),
    [
        ("03-04-2025.md", None), ("2027-01-05.md", None), ("20251340.md", None), ("ticket-120250314.md", None),
        ("2025-03-14/CLAUDE.md", None), ("2025-03-14-shop/docs/notes.md", None), ("2025/03/notes.md", "≈ 2025-03-31"),
    ],
)  # fmt: skip
def test_a_path_that_gives_no_sure_day(tmp_path, name, day):
    assert dated(tmp_path / name)["day"] == day


@pytest.mark.parametrize(
    ("headings", "day"),
    [
        ("## 2025-03-12", "2025-03-12"), ("## Current work (2025-03-30)", "2025-03-30"),
        ("## Friday, 14 March 2025: next steps", "2025-03-14"), ("# Audit - March 14, 2025\n## Findings", "2025-03-14"),
        ("# 2025-01-01\n## Session 2025/03/14", "2025-03-14"), ("## Next goals (updated 2025-03-14)", "2025-03-14"),
        ("# 2025-01-01\n## Deadline: 2025-05-01", "2025-01-01"), ("## Done (April 2025)", "≈ 2025-04-30"),
        ("## Deadline 2025-05-01", None), ("## Tax return (due 2025-05-01)", None), ("## Launch (2025-05-01)", None),
        ("# Roadmap\n## 2025-05-01", None), ("## 2027-05-01", None), ("## 03/04/2025", None),
        ("## Stripe API 2024-06-20", None), ("## 2025-03-01 to 2025-03-07", None),
        ("## Stripe API (2023-10-16)", None), ("## MCP protocol (2024-11-05)", None), ("## Expected on 2025-05-01", None),
        ("## 2025-05-01: certificate expiry", None), ("## 2025-05-01 — scheduled for release", None),
        *((f"## {heading}", "2025-03-12") for heading in (
            "Session 12: 2025-03-12", "Sprint 4: March 12, 2025", "Changes 2025-03-12", "Deployed on 2025-03-12",
            "Lessons from 2025-03-12", "2025-03-12: token expiry bug", "2025-03-12 — scheduled jobs fixed",
            "12. März 2025", "12 mars 2025", "12 de marzo de 2025",
        )),
    ],
)  # fmt: skip
def test_a_heading_dates_its_notes_where_it_says_when_they_were_written(tmp_path, headings, day):
    assert dated(tmp_path / "MEMORY.md", f"{headings}\n- A note.\n")["day"] == day


def test_an_old_note_that_appears_later_has_its_own_date_and_an_addition_has_none(memory, tmp_path):
    folder = tmp_path / "memory"
    memory.sources().add(write(folder / "MEMORY.md", old := "## 2025-03-12\n- One.\n").parent)
    write(
        folder / "MEMORY.md", f"{old}- Added under it.\n## 2025-04-01\n- Pasted.\n## 2026-06-15\n- Fresh.\n"
    )
    write(folder / "2025/01/05.md", "- Copied in.\n")
    memory.sources().sync()
    assert {record.text: f"{record.created_at:%y-%m-%d %H}" for record in memory.list()} == {
        "One.": "25-03-12 00",
        "Added under it.": "26-06-15 12",
        "Pasted.": "25-04-01 00",
        "Fresh.": "26-06-15 12",
        "Copied in.": "25-01-05 00",
    }


@posix_only
def test_a_day_is_that_day_in_every_zone(memory, tmp_path, monkeypatch):
    write(tmp_path / "notes/2025-04-08.md", "- Named.\n")
    write(tmp_path / "notes/a.md", "## 8 April 2025\n- Headed.\n")
    write(tmp_path / "notes/b.md", "---\ndate: 2025-04-08\n---\nStated.\n")
    try:
        for zone in ("WEST+11", "EAST-14"):
            monkeypatch.setenv("TZ", zone)
            time.tzset()
            assert memory.import_files(tmp_path / "notes").updated == 0
            moments = [record.updated_at for record in memory.list()]
            assert [*map(phrases.relative, moments), *map(phrases.day_and_time, moments)] == [
                "8 Apr 2025"
            ] * 6
        assert phrases.instant(moments[0]) == "8 Apr 2025, 14:00"
        assert [phrases.ago(datetime(2026, 6, day, tzinfo=UTC)) for day in (16, 15)] == ["today", "1 day ago"]
    finally:
        monkeypatch.undo()
        time.tzset()
