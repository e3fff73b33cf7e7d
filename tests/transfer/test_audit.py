import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

import memgui
from memgui.errors import CancelledError, InvalidInputError
from memgui.model import Actor
from memgui.store.records import steps
from memgui.transfer.importing import import_paths
from memgui.util.progress import Progress
from tests.support import dump, fresh_store, texts, write
from tests.transfer.samples import fill


def events(result):
    with open(result.path, encoding="utf-8") as stream:  # noqa: PTH123
        return [line for line in map(json.loads, stream) if line["type"] == "event"]


def test_it_has_the_events_of_a_time_and_a_place_with_their_provenance(memory, store, clock, tmp_path):
    helper = memgui.Memory(store.acting_as(Actor("helper", "mcp", "r-7")))
    record = memory.remember("5432", namespace="shop")
    since = clock.advance(1)
    helper.edit(record.id, text="5433")
    helper.remember("elsewhere")
    memory.hold(record.id)
    until = clock.advance(1)
    clock.advance(1)
    memory.remember("too late", namespace="shop")
    found = events(
        memory.export(
            tmp_path / "a", "audit", namespace="shop", scope="user", created_from=since, created_to=until
        )
    )
    named = ("seq", "action", "actor", "tool", "request_id", "source", "legal_hold")
    assert [[one[name] for name in named] for one in found] == [
        [2, "supersede", "helper", "mcp", "r-7", None, False],
        [4, "hold", "user", "cli", None, None, True],
    ]
    assert (found[0]["before"]["text"], found[0]["after"]["text"]) == ("5432", "5433")


def test_an_empty_store_takes_the_history_over(memory, agent, other, clock, tmp_path):
    fill(memory, tmp_path)
    moments = [clock.now()]
    gone, kept = agent.remember("to forget"), agent.remember("port 1", retention="session")
    for change in (
        lambda: agent.edit(kept.id, text="port 2"), lambda: agent.recall("port"), lambda: memory.forget(gone.id, confirm=True),
        lambda: memory.edit(kept.id, tags=["x"]), memory.undo, memory.tick, memory.tick, memory.tick,
    ):  # fmt: skip
        moments.append(clock.advance(hours=11))
        change()
    file = memory.export(tmp_path / "a.jsonl", "audit", include=["secret"]).path
    assert other.import_files(file).imported == 7
    for as_of in (*moments, *range(memory.history()[-1].seq + 1), None):
        assert other.list(state="all", as_of=as_of) == memory.list(state="all", as_of=as_of), as_of
    ours, theirs = (
        [
            replace(one, step=0, step_label="", step_size=0, step_purpose=None, undone=False)
            for one in side.history()
        ]
        for side in (memory, other)
    )
    assert ours == theirs
    assert texts(other.search("1", as_of=moments[0], layer="semantic")) == ["port 1"]
    assert other.import_files(file).unchanged == 7
    other.remember("next")
    assert other.history()[-1].seq == memory.history()[-1].seq + 1


def test_a_handover_is_one_step_and_cancelled_it_leaves_nothing(memory, other, tmp_path, monkeypatch):
    for number in range(4):
        memory.edit(
            memory.remember(f"note {number}", attachments=[write(tmp_path / "f", "x")]).id, text="edited"
        )
    file, before = tmp_path / memory.export(tmp_path / "a.jsonl", "audit").path, dump(other._store.path)
    monkeypatch.setattr(steps, "FIRST_BATCH", 3)
    with pytest.raises(CancelledError):
        import_paths(other._store, [file], progress=Progress(cancelled=lambda: bool(other.history())))
    assert dump(other._store.path) == before
    other.import_files(file)
    assert texts(other.list(as_of=3)) == ["note 1", "edited"]
    other.undo()
    assert other.list() == []


def test_what_cannot_be_handed_over_is_refused_with_the_cause(memory, other, tmp_path):
    memory.edit(memory.remember("one").id, text="two")
    whole = tmp_path / memory.export(tmp_path / "a", "audit").path
    lines = whole.read_text(encoding="utf-8").splitlines(keepends=True)
    for file, cause in (
        (memory.export(tmp_path / "b", "audit", created_from="2020-01-01").path, "from its start"),
        (write(tmp_path / "c", "".join(lines[:-1])), "cut short"),
        (write(tmp_path / "d", "".join(lines[:1] + lines[2:])), "events are missing"),
    ):
        with pytest.raises(InvalidInputError, match=cause):
            other.import_files(file)
    other.remember("mine")
    with pytest.raises(InvalidInputError, match="only an empty store"):
        other.import_files(whole)


@settings(max_examples=12)
@given(
    st.lists(
        st.tuples(
            st.sampled_from(["remember", "edit", "archive", "unarchive", "undo", "recall"]), st.integers(0, 3)
        ),
        max_size=15,
    )
)
def test_any_history_gives_the_same_answers_afterwards(actions):
    with fresh_store() as (store, memory), fresh_store() as (_, other):
        ids = [memory.remember("note").id]
        for number, (name, pick) in enumerate(actions):
            chosen = ids[pick % len(ids)]
            with suppress(memgui.MemguiError):
                if name == "remember":
                    ids.append(memory.remember(f"note {number}").id)
                elif name == "edit":
                    memory.edit(chosen, text=f"note {number}")
                else:
                    getattr(memory, name)(*{"undo": (), "recall": ("note",)}.get(name, (chosen,)))
        other.import_files(memory.export(store.path.with_name("audit"), "audit").path)
        for as_of in (moment for event in memory.history() for moment in (event.seq, event.at)):
            assert other.list(state="all", as_of=as_of) == memory.list(state="all", as_of=as_of)
