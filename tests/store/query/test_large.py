"""What a large store does differently gives the same results as the plain way."""

import random
from collections import Counter
from contextlib import closing
from datetime import timedelta
from itertools import product
from typing import get_args

import pytest

from memgui.access import agent_reads
from memgui.memories import browsing
from memgui.memories.timeline import timeline
from memgui.model import Layer, Query, Sort
from memgui.store import integrity
from memgui.store.query import counting, decay_spans, layer_totals, packed
from memgui.util import times
from tests.store.query.test_plans import statements
from tests.support import write_jsonl


@pytest.fixture
def varied(memory, store, clock):
    """Memories in several blocks of keys, with ties in every order, and some of every change."""
    chance = random.Random(3)
    for number in range(60):
        if number % 12 == 11:
            with store.write() as tx:
                tx.sql(
                    "UPDATE sqlite_sequence SET seq = seq + ? WHERE name = 'events'",
                    (40_000 * (number // 12 + 1),),
                )
        record = memory.remember(
            f"{'記' * 14 * (number % 3 == 0)}{chance.choice('abC')} note",
            kind=chance.choice(["fact", "artifact", "preference", "éa"]),
            namespace=chance.choice(["shop", "blog"]),
            secrecy=chance.choice(["public", "public", "secret"]),
            created_at=times.now() - timedelta(20 * chance.randrange(8)),
            expires_at=chance.choice([None, None, times.now() + timedelta(chance.randint(1, 3))]),
        )
        chance.choice(
            [
                lambda one: None,
                lambda one: memory.recall("note", limit=2),
                lambda one: memory.edit(one, kind="decision"),
                lambda one: (memory.edit(one, namespace="gone"), memory.undo()),
                memory.archive,
                memory.hold,
            ]
        )(record.id)
    clock.advance(2.5)
    return store


def test_every_order_is_the_same_in_small_parts_and_with_a_limit(varied, monkeypatch):
    queries = [
        Query(sort=sort, descending=descending, **view)
        for sort, descending in product(get_args(Sort), (True, False))
        for view in ({}, {"kind": "fact"}, {"kind": "none"}, {"state": "all"}, {"as_of": 200_000})
    ]
    plain = [list(browsing.matches(varied, query).keys) for query in queries]
    monkeypatch.setattr(packed, "_CHARACTERS_AT_ONCE", 7)
    for query, keys in zip(queries, plain, strict=True):
        assert list(browsing.matches(varied, query).keys) == keys
        assert browsing.find(varied, query, 7) == browsing.find(varied, query)[:7]
    kinds = [one.kind for one in browsing.find(varied, Query(sort="kind", descending=False))]
    assert kinds == sorted(kinds)


def test_counts_agree_with_the_records_and_keep_nothing_of_a_forgotten_one(varied, memory):
    memory.forget(memory.remember("passing", namespace="zanzibar").id, confirm=True)
    soon = {"fades_from": times.now(), "fades_to": times.now() + timedelta(30)}
    views = ({}, {"held": True}, {"namespace": "shop"}, {"without_secrets": True}, {"source": ""}, soon)
    for state, view in product(("active", "archived", "all"), views):
        found = browsing.find(varied, query := Query(state=state, **view))
        with varied.read() as tx:
            assert counting.count(tx, query) == len(found)
            assert counting.tally(tx, query, "kind") == Counter(one.kind for one in found)
    with closing(varied.connect()) as connection:
        assert integrity.is_sound(connection)
        assert {name for (name,) in connection.execute("SELECT namespace FROM tallies")} == {"shop", "blog"}
        connection.execute(
            "UPDATE tallies SET size = size + 1 WHERE rowid = (SELECT min(rowid) FROM tallies)"
        )
        assert not integrity.is_sound(connection)


def test_the_timeline_is_the_same_in_parts(varied, monkeypatch):
    whole = timeline(varied, Query())
    monkeypatch.setattr(decay_spans, "_RECORDS_AT_ONCE", 7)
    parts = timeline(varied, Query())
    assert [parts.at(index) for index in range(361)] == [whole.at(index) for index in range(361)]
    assert sum(whole.now().values()) == browsing.stats(varied).records


def test_hundreds_of_kinds_sort_without_a_statement_that_names_them_all(memory, store, tmp_path):
    lines = [{"text": "note", "kind": f"k{number * 7 % 300}"} for number in range(300)]
    memory.import_files(write_jsonl(tmp_path / "a.jsonl", lines))
    with statements() as seen:
        found = browsing.find(store, Query(sort="kind", descending=False))
    assert [one.kind for one in found] == sorted(line["kind"] for line in lines)
    assert max(len(values) for _, values in seen) < 100


def test_merged_copies_do_not_hide_the_memory_that_was_kept(memory, store, tmp_path):
    memory.import_files(write_jsonl(tmp_path / "a.jsonl", ["Staging listens on port 5433"] * 600))
    (proposal,) = memory.consolidate()
    memory.approve(proposal.id)
    close = agent_reads.close_to(store, memory.remember("Staging listens on port 5434"))
    assert [(one.record.id, one.relation) for one in close] == [(proposal.keep, "conflict")]


def test_the_totals_of_each_layer_are_those_of_its_memories(varied, memory, clock):
    link = {"type": "related", "target": memory.list()[0].id}
    memory.remember("felt", layer="emotional", intensity=0.37, recall_count=3, links=[link])
    clock.advance(60.5)
    with varied.read() as tx:
        totals = layer_totals.totals(tx)
    for layer in get_args(Layer):
        own = [(1, one.fidelity, one.recall_count, len(one.links)) for one in memory.list(layer=layer)]
        assert totals[layer] == pytest.approx(list(map(sum, zip((0,) * 4, *own, strict=True))), rel=0.01)
