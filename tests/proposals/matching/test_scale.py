"""What keeps clean-ups quick at a million memories: query plans, statements, and what is read in full."""

import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import data
from memgui.meaning import space
from memgui.proposals.consolidate import consolidate, routine
from memgui.proposals.dream import dream
from memgui.proposals.finders.multi_search import Needles
from memgui.proposals.review import cases, deciding
from memgui.store.records import rows
from tests.store.query.test_plans import statements
from tests.support import write_jsonl

WHOLE_TABLE = re.compile(
    r"SCAN (records|past|events|texts|vectors|proposals|proposal_records|proposal_entries)\b"
    r"|SEARCH records .*\(<expr>=\?\)|SEARCH proposals .*\(state=\?\)"
)


def plans(store, work):
    """On the connection that did the work, which has its functions."""
    with statements() as seen:
        work()
    with store.read() as tx:
        return [row[3] for sql, values in seen for row in tx.sql(f"EXPLAIN QUERY PLAN {sql}", values)]


@pytest.mark.parametrize("name", ["consolidate", "dream", "approve", "reject", "reopen", "undo"])
def test_later_work_reads_no_whole_table(memory, store, name):
    for text in ("twin", "twin", "other twin", "other twin", "The password is tulip44"):
        memory.remember(text)
    _, waiting, approved = memory.consolidate()
    memory.approve(approved.id)
    memory.remember("port 5432", topic="db", field="port")
    work = {
        "consolidate": lambda: routine(store),
        "dream": lambda: dream(store, only_new=True),
        "approve": lambda: memory.approve(waiting.id),
        "reject": lambda: memory.reject(waiting.id),
        "reopen": lambda: deciding.reopen(store, approved.id),
        "undo": memory.undo,
    }[name]
    steps = plans(store, work)
    assert steps
    assert list(filter(WHOLE_TABLE.match, steps)) == []


def test_a_full_pass_reads_in_full_only_what_is_close_to_something(memory, store, tmp_path, monkeypatch):
    memory.import_files(data.write_records(tmp_path / "a.jsonl", 1500, seed=1))
    loaded, having = set(), rows.having

    def noting(*arguments):
        loaded.update(one.key for one in having(*arguments))
        return having(*arguments)

    monkeypatch.setattr(rows, "having", noting)
    with statements() as seen:
        found = consolidate(store)
    assert (found.checked, len(seen) < 80) == (1500, True)
    assert 2 * 30 < len(loaded) < 150


def test_the_queue_takes_no_more_statements_for_more_proposals(memory, store, tmp_path):
    counts = []
    for size in (2, 150):
        memory.import_files(
            write_jsonl(tmp_path / f"{size}.jsonl", [f"word{size}_{n}" for n in range(size)] * 2)
        )
        consolidate(store)
        with statements() as seen:
            assert len(cases.pending(store)) == size
            memory.approve(*cases.queue(store).together)
        counts.append(len(seen))
    assert counts[0] == counts[1]


def test_any_number_of_passwords_takes_two_readings(memory, store):
    for number in range(20):
        memory.remember(f"The password is tulip4{number}x")
    with statements() as seen:
        assert consolidate(store).counts == {"secret": 20}
    assert sum("WHERE texts.id > ?" in sql and values[-3] == 0 for sql, values in seen) == 2
    reading = [
        one for one in plans(store, lambda: consolidate(store)) if re.match("SCAN (texts|past|journal)", one)
    ]
    assert reading == []


LETTERS = st.text("abé", min_size=4, max_size=6)


@given(st.sets(LETTERS, max_size=8), st.lists(st.text("abé", max_size=12), max_size=5))
def test_needles_are_found_wherever_they_are(needles, texts):
    expected = {(index, needle) for index, text in enumerate(texts) for needle in needles if needle in text}
    assert set(Needles(needles).found_in(texts)) == expected


def test_neighbours_by_tiles_are_the_exact_ones(tmp_path, monkeypatch):
    monkeypatch.setattr(space, "_TILE_WIDTH", 16)
    matrix = np.random.default_rng(1).integers(-127, 128, (100, 8), np.int8)
    places, scales = np.arange(100), 1 / np.linalg.norm(matrix.astype(np.float32), axis=1)
    vectors = space.Space(tmp_path, places, matrix, scales)
    for row, found in enumerate(vectors.neighbours(places[40:], places, 3, 0.5, places[40:]), 40):
        closeness = vectors.unit(places[:row]) @ vectors.unit(row)
        assert set(found) - {-1} == {one for one in closeness.argsort()[-3:] if closeness[one] > 0.5}
