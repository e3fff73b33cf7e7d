"""A column's own values say whether its dates have the day or the month first."""

import random
from datetime import date

import pytest

from tests.support import write, write_jsonl


def imported(memory, folder, columns, rows):
    lines = [["text", *columns], *([f"Row {number}", *row] for number, row in enumerate(rows))]
    done = memory.import_files(write(folder / "rows.csv", "".join(";".join(line) + "\n" for line in lines)))
    return sorted(memory.list(state="all"), key=lambda record: record.source.line), done.skipped


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (["03.02.2026"], ["2026-02-03"]),
        (["3. 2. 2026 14:30", "24.03.26"], ["2026-02-03", "2026-03-24"]),
        (["03.02.2026", "01.15.2026"], ["2026-03-02", "2026-01-15"]),
        (["03/02/2026", "2026-01-02", "15/01/2026"], ["2026-02-03", "2026-01-02", "2026-01-15"]),
        (["3/2/26 9:30 PM", "1/15/26 8:00 AM"], ["2026-03-02", "2026-01-15"]),
        (
            ["Tue 03-02-2026 09:00+01:00", "15-01-2026", "04-04-2026"],
            ["2026-02-03", "2026-01-15", "2026-04-04"],
        ),
    ],
)
def test_a_column_settles_its_order(memory, tmp_path, given, expected):
    records, skipped = imported(memory, tmp_path, ["Created at"], [[value] for value in given])
    assert ([str(record.created_at.date()) for record in records], skipped) == (expected, [])


@pytest.mark.parametrize(
    ("others", "cause"),
    [
        (["04/04/2026"], "no date in its column shows"),
        (["15.01.2026"], "no date in its column shows"),
        (["15/01/2026", "01/16/2026"], "both the day first (15/01/2026) and the month first (01/16/2026)"),
    ],
)
def test_a_date_that_stays_in_doubt_is_refused_with_the_cause(memory, tmp_path, others, cause):
    records, (skip,) = imported(
        memory, tmp_path, ["created_at"], [[value] for value in ("03/02/2026", *others)]
    )
    assert (len(records), skip.where) == (len(others), "rows.csv, line 2")
    assert "created_at “03/02/2026”" in skip.reason
    assert cause in skip.reason


def test_each_column_has_its_own_order_however_late_it_shows(memory, tmp_path):
    chance = random.Random(0)
    days = [date(2025, chance.randint(1, 12), chance.randint(1, 12)) for _ in range(300)] + [
        date(2025, 1, 31)
    ]
    later = [day.replace(year=2090) for day in days]
    rows = [[f"{day:%d/%m/%Y}", f"{end:%m/%d/%Y}"] for day, end in zip(days, later, strict=True)]
    records, _ = imported(memory, tmp_path, ["created_at", "expires_at"], rows)
    assert [(record.created_at.date(), record.expires_at.date()) for record in records] == list(
        zip(days, later, strict=True)
    )


def test_json_lines_settle_their_order_too(memory, tmp_path):
    lines = [
        {"text": "Early", "Created_At": "03/02/2026"},
        {"text": ""},
        {"text": "Late", "created_at": "15/02/2026"},
    ]
    done = memory.import_files(write_jsonl(tmp_path / "rows.jsonl", lines))
    assert ([skip.where for skip in done.skipped], done.imported) == (["rows.jsonl, line 2"], 2)
    assert {record.created_at.month for record in memory.list()} == {2}
