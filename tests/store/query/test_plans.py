"""What keeps a million memories quick: query plans, and numbers of statements."""

import re
from contextlib import closing, contextmanager

import pytest
from sqlalchemy import Engine, event

from memgui.background import schedule
from memgui.memories import browsing
from memgui.model import Query
from tests.support import write_jsonl

LARGE_TABLE = re.compile(r"SCAN (records|past|events|texts|usage|backlinks|journal|vectors)\b")


@contextmanager
def statements():
    seen = []

    def note(connection, cursor, statement, values, context, many):
        seen.append((statement, values[0] if many else values))

    event.listen(Engine, "before_cursor_execute", note)
    try:
        yield seen
    finally:
        event.remove(Engine, "before_cursor_execute", note)


def plans(store, work):
    with statements() as seen:
        work()
    with closing(store.connect()) as connection:
        return [
            row[3] for sql, values in seen for row in connection.execute(f"EXPLAIN QUERY PLAN {sql}", values)
        ]


@pytest.mark.parametrize(
    "name", ["remember", "edit", "undo", "approve", "tick", "search", "recall", "get", "list"]
)
def test_a_small_operation_scans_no_large_table(memory, store, name):
    record = memory.remember("port 5432", topic="db", field="port")
    memory.remember("twin"), memory.remember("twin")
    (proposal,) = memory.consolidate()
    work = {
        "remember": lambda: memory.remember("5433", topic="db", field="port"),
        "edit": lambda: memory.edit(record.id, text="port 5433"),
        "approve": lambda: memory.approve(proposal.id),
        "search": lambda: memory.search("port"),
        "recall": lambda: memory.recall("port"),
        "list": lambda: browsing.listing(store, Query(kind="fact"), 5),
        "get": lambda: memory.get("db", "port"),
    }.get(name, getattr(memory, name))
    steps = plans(store, work)
    assert steps
    assert list(filter(LARGE_TABLE.match, steps)) == []


def test_the_whole_list_reads_only_an_index_and_other_views_only_the_table(store):
    def scans(**query):
        found = plans(store, lambda: browsing.matches(store, Query(**query)))
        return [one for one in found if "records" in one]

    assert scans() == ["SCAN records USING COVERING INDEX records_changed"]
    assert scans(kind="decision") == scans(sort="kind") == scans(sort="fidelity") == ["SCAN records"]


def test_dates_are_read_block_by_block_from_their_indexes(store, memory):
    by_change = "SEARCH records USING COVERING INDEX records_changed (<expr>=?)"
    by_fading = "SEARCH records USING COVERING INDEX records_fading (<expr>=? AND fades_at>? AND fades_at<?)"
    assert by_change in plans(store, lambda: memory.list(5))
    assert by_fading in plans(store, memory.stats)


def test_an_import_takes_no_more_statements_for_more_lines(memory, tmp_path):
    counts = []
    for size in (10, 10, 1000):
        file = write_jsonl(tmp_path / f"{len(counts)}.jsonl", [f"{len(counts)} {n}" for n in range(size)])
        with statements() as seen:
            memory.import_files(file)
        counts.append(len(seen))
    assert counts[2] <= counts[1] + 5


def test_checking_the_schedule_does_not_read_through_the_journal(store, clock):
    schedule.run(store, "dream")
    clock.advance(minutes=2)
    steps = [one for one in plans(store, lambda: schedule.due(store)) if "journal" in one]
    assert steps
    assert all("session_id=?" in one or ("COVERING" in one and "SEARCH" in one) for one in steps)
