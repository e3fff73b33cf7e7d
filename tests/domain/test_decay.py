import shutil
from datetime import timedelta
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import memgui
from memgui.domain.decay import Decay
from memgui.errors import InvalidInputError
from memgui.memories import browsing, recall, timeline
from memgui.model import Query
from memgui.store import config
from memgui.util import times
from tests.support import START, Clock, fresh_store, sql, texts


@pytest.mark.parametrize(("day", "fidelity"), [(0, 1), (30, 1), (37, 0.707), (51, 0.5), (100.8, 0.3)])
def test_the_curve(memory, clock, day, fidelity):
    record = memory.remember("unused")
    clock.advance(day)
    assert memory.show(record.id).fidelity == pytest.approx(fidelity, abs=0.001)
    assert (record.fades_at - START) / times.DAY == pytest.approx(100.8, abs=0.05)


def test_age_alone_removes_and_alters_nothing(memory, clock):
    faded, kept = (
        memory.remember("古い記憶\nsecond line"),
        memory.remember("kept", retention="forever", expires_at="2026-02-01"),
    )
    clock.advance(20_000)
    assert (memory.tick().faded, memory.tick().faded) == (1, 0)
    assert {record.text for record in memory.list()} == {faded.text, kept.text}
    assert (memory.show(kept.id).fidelity, len(memory.history())) == (1, 2)


def test_looking_is_not_using(memory, store, clock):
    record = memory.remember("heron", topic="t", field="f")
    clock.advance(51)
    memory.search("heron"), memory.list(), memory.get("t", "f"), memory.recall("heron", as_of=1)
    browsing.detail(store, 1)
    assert (memory.show(record.id).recall_count, round(memory.show(record.id).fidelity, 2)) == (0, 0.5)


def test_a_recall_reinforces_once_a_day_and_is_no_revision_or_step(memory, store, clock):
    record = memory.remember("heron")
    clock.advance(51)
    memory.recall("heron")
    recall.still_true(store, [1])
    after = memory.show(record.id)
    assert (after.fidelity, after.recall_count, after.recall_days, after.revision, after.updated_at) == (
        1,
        2,
        1,
        1,
        START,
    )
    clock.advance(30 + 3 * 7 * 1.5)
    assert memory.show(record.id).fidelity == pytest.approx(0.5)
    assert memory.undo().message == "Undid “Add a memory”."


def test_human_mode_is_per_layer_and_only_for_recall(memory, store, clock):
    memory.remember("heron heron faded", layer="episodic")
    memory.remember("heron heron old but semantic")
    clock.advance(150)
    memory.remember("heron heron fading", layer="episodic")
    clock.advance(60)
    memory.remember("a fresh note that mentions a heron", layer="episodic")
    recall.set_mode(store, "human", "episodic")
    assert len(memory.search("heron")) == 4
    assert texts(memory.recall("heron")) == [
        "heron heron old but semantic",
        "a fresh note that mentions a heron",
        "heron heron fading",
    ]


def test_session_memories_go_after_a_day_or_with_their_session(memory, clock):
    timed, ended = (
        memory.remember("timed", layer="working"),
        memory.remember("ended", layer="working", session_id="s"),
    )
    memory.remember("standard", session_id="s")
    memory.end_session("s")
    assert memory.show(ended.id).archived_reason == "session ended"
    clock.advance(hours=23)
    memory.edit(timed.id, text="timed, and changed")
    clock.advance(hours=23)
    assert len(memory.list()) == 2
    clock.advance(hours=1)
    assert (texts(memory.list()), memory.show(timed.id).archived_reason) == (["standard"], "expired")
    assert memory.tick().expired == 1


def test_an_expired_memory_can_be_brought_back(memory, clock):
    record = memory.remember("short-lived", expires_at=START + timedelta(1))
    clock.advance(2)
    assert (memory.unarchive(record.id).state, memory.show(record.id).expires_at) == ("active", None)


def test_changing_the_constants_moves_every_fading_date(memory, store, clock):
    memory.remember("one")
    config.save(store, {"decay.grace_days": "0", "decay.faded_below": 0.25})
    assert sql(store.path, "SELECT fades_at FROM records") == [(times.to_micros(START + timedelta(7 * 15)),)]
    for bad in ({"decay.exponent": 0}, {"decay.nonsense": 1}, {"mode.semantic": "robot"}):
        with pytest.raises(InvalidInputError):
            config.save(store, bad)


def test_the_extreme_constants_and_recall_counts_stay_within_the_calendar(memory, store):
    config.save(
        store,
        {
            "decay.exponent": 0.35,
            "decay.faded_below": 0.15,
            "decay.recall_growth": 10,
            "decay.grace_days": 3650,
        },
    )
    assert memory.remember("much used", recall_count=10**9, created_at="2999-01-01").fades_at.year < 9999


LIVES = st.lists(
    st.tuples(
        st.sampled_from(
            ["add", "forever", "working", "expiring", "imported", "recall", "edit", "archive", "unarchive"]
        ),
        st.integers(0, 5),
        st.floats(0.01, 60),
    ),
    min_size=1,
    max_size=12,
)


def live(memory, clock, life):
    for action, number, days in life:
        records = memory.list(state="all")
        chosen = records[number % len(records)].id if records else None
        new = {
            "forever": {"retention": "forever"},
            "working": {"layer": "working"},
            "expiring": {"expires_at": clock.moment + timedelta(number * 20.3 + 1)},
            "imported": {
                "created_at": clock.moment - timedelta(90),
                "recall_count": number,
                "last_recalled_at": clock.moment - timedelta(40),
            },
        }
        if action in ("add", *new) or chosen is None:
            memory.remember(f"word{number}", intensity=number / 5, **new.get(action, {}))
        elif action == "recall":
            memory.recall(f"word{number}")
        elif action == "edit":
            memory.edit(chosen, text=f"word{number} at {clock.moment}")
        else:
            getattr(memory, action)(chosen)
        clock.advance(days)


def bands(records):
    found = [Decay().band(record) for record in records]
    return {band: found.count(band) for band in ("forever", "fresh", "fading", "faded")}


@settings(max_examples=4)
@given(LIVES.filter(lambda life: any(action == "expiring" for action, *_ in life)))
def test_one_tick_and_a_thousand_leave_the_same_store(life):
    clock = Clock()
    with patch.object(times, "now", clock.now), fresh_store() as (store, memory):
        live(memory, clock, life)
        memory.close()
        twin_path = shutil.copy(store.path, store.path.with_name("twin.db"))
        expired = 0
        for _ in range(1000):
            clock.advance(0.3)
            expired += memory.tick().expired
        with memgui.open(twin_path) as twin:
            assert twin.tick().expired == expired
            assert twin.list(state="all") == memory.list(state="all")
            assert [(e.seq, e.action, e.effective_at) for e in twin.history()] == [
                (e.seq, e.action, e.effective_at) for e in memory.history()
            ]


@settings(max_examples=25)
@given(LIVES)
def test_the_timeline_is_what_was_and_the_forecast_what_then_happens(life):
    clock = Clock()
    with patch.object(times, "now", clock.now), fresh_store() as (store, memory):
        live(memory, clock, life)
        drawn = timeline.timeline(store, Query())
        assert drawn.now() == bands(memory.list())
        for index in range(1, len(drawn.times), 23):
            moment = times.from_micros(int(drawn.times[index]))
            if index <= drawn.today:
                assert drawn.at(index) == bands(memory.list(as_of=moment))
            else:
                clock.moment = moment
                memory.tick()
                assert drawn.at(index) == bands(memory.list())


def test_the_timeline_filters_and_an_empty_store_draws_zeros(memory, store):
    assert sum(timeline.timeline(store, Query()).now().values()) == 0
    memory.remember("one", namespace="a")
    memory.remember("two", namespace="b", layer="episodic")
    for query in (Query(namespace="a"), Query(layer="episodic")):
        assert timeline.timeline(store, query).now()["fresh"] == 1


def test_a_curve_drops_and_returns_to_one_at_a_recall(memory, store, clock):
    memory.remember("heron")
    recalled = times.to_micros(clock.advance(51))
    memory.recall("heron")
    curve = timeline.curve(store, 1, clock.advance(10) + timedelta(200), clock.moment)
    assert list(np.round(curve.fidelity[curve.times == recalled], 3)) == [0.5, 1]
    assert curve.fidelity[-1] == pytest.approx((1 + 180 / 10.5) ** -0.5)
