import pytest
from hypothesis import given
from hypothesis import strategies as st

import memgui
from memgui.errors import ConflictError, NotFoundError
from tests.support import fresh_store, texts


def test_undo_and_redo_walk_the_history_and_only_append(memory):
    record = memory.remember("one")
    memory.edit(record.id, text="two")
    memory.edit(record.id, text="three")
    seen = []
    for step in (memory.undo, memory.undo, memory.undo, memory.redo, memory.redo, memory.undo):
        step()
        seen.append(texts(memory.list()))
    assert seen == [["two"], ["one"], [], ["one"], ["two"], ["one"]]
    assert len(memory.history(record.id)) == 9


def test_undoing_a_creation_archives_and_does_not_erase(memory):
    record = memory.remember("one")
    memory.undo()
    assert memory.show(record.id).archived_reason == "undone"


def test_undo_works_after_a_restart_and_gives_the_date_back(path, clock):
    with memgui.open(path) as memory:
        record = memory.remember("one")
        clock.advance(50)
        memory.edit(record.id, text="two")
    with memgui.open(path) as memory:
        memory.undo()
        assert (memory.show(record.id).text, memory.show(record.id).updated_at) == ("one", record.updated_at)


def test_undo_takes_the_persons_own_step_and_an_agents_only_by_id(memory, agent):
    memory.remember("mine")
    agent.remember("the agent's")
    memory.undo()
    assert texts(memory.list()) == ["the agent's"]
    with pytest.raises(NotFoundError, match="nothing to undo"):
        memory.undo()
    memory.undo(next(event.step for event in memory.history() if event.actor == "helper"))
    assert memory.list() == []


def test_undo_refuses_to_overwrite_a_later_change_but_keeps_an_unrelated_one(memory, agent):
    record = memory.remember("one")
    memory.edit(record.id, text="two")
    agent.edit(record.id, tags="later")
    memory.undo()
    assert (memory.show(record.id).text, memory.show(record.id).tags) == ("one", ("later",))
    memory.edit(record.id, text="three")
    agent.edit(record.id, text="the agent's")
    with pytest.raises(ConflictError, match="changed since"):
        memory.undo()
    assert memory.show(record.id).text == "the agent's"


def test_a_step_is_undone_once_and_a_new_step_ends_redo(memory):
    memory.remember("one")
    step = memory.history()[0].step
    memory.undo(step)
    with pytest.raises(ConflictError, match="already been undone"):
        memory.undo(step)
    memory.remember("two")
    with pytest.raises(NotFoundError, match="nothing to redo"):
        memory.redo()


@given(
    st.lists(
        st.tuples(st.sampled_from(["add", "text", "tag", "archive", "keep", "merge"]), st.integers(0, 3)),
        max_size=10,
    )
)
def test_any_steps_can_be_undone_and_redone_and_seen_as_of(actions):
    def state(memory, **when):
        return {(r.id, r.text, r.tags, r.retention, r.links, r.updated_at) for r in memory.list(**when)}

    with fresh_store() as (_, memory):
        states = [(0, set())]
        for action, number in actions:
            records = memory.list()
            chosen = records[number % len(records)].id if records else None
            if action == "add" or chosen is None:
                memory.remember(f"text {number % 2}")
            elif action == "merge":
                for proposal in memory.consolidate()[:1]:
                    memory.approve(proposal.id)
            elif action == "archive":
                memory.archive(chosen)
            else:
                changes = {
                    "text": {"text": f"text {number}"},
                    "tag": {"tags": f"t{number}"},
                    "keep": {"retention": "forever"},
                }
                memory.edit(chosen, **changes[action])
            if (seq := memory.history()[-1].seq) != states[-1][0]:
                states.append((seq, state(memory)))
        for _, expected in reversed(states[:-1]):
            memory.undo()
            assert state(memory) == expected
        for _, expected in states[1:]:
            memory.redo()
            assert state(memory) == expected
        for seq, expected in states:
            assert state(memory, as_of=seq) == expected
