import pytest

from memgui.errors import ConflictError, InvalidInputError
from memgui.proposals.consolidate import consolidate
from memgui.proposals.review import cases, deciding
from memgui.store import config
from tests.support import START, dump, texts


@pytest.fixture
def pair(agent, clock):
    first = agent.remember(
        "Tests need Redis running", tags="ci", secrecy="secret", recall_count=2, expires_at="2030-01-01"
    )
    clock.advance(10)
    return first, agent.remember("tests need Redis running.", tags="db", retention="forever", recall_count=3)


def test_finding_changes_no_memory_and_a_second_run_adds_nothing(memory, store, pair):
    before = dump(store.path)
    assert len(memory.consolidate(dry_run=True)) == 1
    assert dump(store.path) == before
    first, second = consolidate(store), consolidate(store)
    assert (first.created, second.created, second.proposals) == (1, 0, memory.proposals())
    assert dump(store.path)["records"] == before["records"]


def test_a_merge_keeps_the_strongest_of_everything(memory, pair, clock):
    other = memory.remember("elsewhere")
    memory.edit(pair[1].id, links=[{"type": "related", "target": other.id}])
    latest_copy = clock.moment
    clock.advance(5)
    memory.approve(memory.consolidate()[0].id, keep=pair[0].id[-6:])
    kept, copy = (memory.show(record.id) for record in pair)
    assert (kept.retention, kept.secrecy, kept.tags, kept.recall_count) == (
        "forever",
        "secret",
        ("ci", "db"),
        5,
    )
    assert (kept.links[0].target, kept.expires_at, kept.updated_at) == (other.id, None, latest_copy)
    assert (copy.archived_reason, copy.links[-1].target) == ("merged", kept.id)


def test_undo_brings_back_the_copy_and_the_proposal_and_keeps_later_recalls(memory, pair):
    (proposal,) = memory.consolidate()
    memory.approve(proposal.id, keep=pair[0].id, text="Start Redis before the tests")
    assert texts(memory.recall("redis")) == ["Start Redis before the tests"]
    memory.undo()
    first = memory.show(pair[0].id)
    assert (first.text, first.tags, first.recall_count, first.updated_at) == (pair[0].text, ("ci",), 3, START)
    assert (len(memory.list()), memory.proposals()) == (2, [proposal])
    memory.redo()
    assert (len(memory.list()), memory.proposals(), memory.show(first.id).recall_count) == (1, [], 6)


def test_an_edit_withdraws_a_proposal(memory, pair):
    (proposal,) = memory.consolidate()
    memory.edit(pair[0].id, text="Tests need Postgres running")
    assert memory.proposals() == []
    with pytest.raises(ConflictError, match="withdrawn"):
        memory.approve(proposal.id)


def test_an_expiry_withdraws_it_before_any_tick(memory, pair, clock):
    (proposal,) = memory.consolidate()
    clock.advance(2000)
    assert memory.proposals() == []
    with pytest.raises(ConflictError, match="withdrawn"):
        memory.approve(proposal.id)


def test_a_rejected_proposal_stays_away_until_a_text_changes(memory, pair):
    third = memory.remember("Tests need Redis running")
    memory.reject(memory.consolidate()[0].id)
    memory.undo()
    memory.reject(memory.proposals()[0].id)
    memory.edit(pair[0].id, tags="other")
    memory.archive(third.id)
    assert memory.consolidate() == []
    memory.edit(pair[0].id, text="Tests need Redis running!")
    assert len(memory.consolidate()) == 1


def test_a_new_copy_replaces_the_waiting_proposal(memory, pair):
    memory.consolidate()
    memory.remember("Tests need Redis running")
    memory.consolidate()
    assert [len(proposal.record_ids) for proposal in memory.proposals()] == [3]


def test_many_are_approved_as_one_step_and_keep_must_be_a_member(memory, pair):
    for _ in range(2):
        stranger = memory.remember("another pair")
    ids = [proposal.id for proposal in memory.consolidate()]
    with pytest.raises(InvalidInputError, match="not the id of one"):
        memory.approve(next(one.id for one in memory.proposals() if "Redis" in one.text), keep=stranger.id)
    memory.approve(*ids)
    assert len(memory.list()) == 2
    memory.undo()
    assert len(memory.list()) == 4


def test_unattended_approval_takes_only_exact_copies_that_are_not_forever(memory, store):
    for text, fields in (("exact copy", {}), ("kept copy", {"retention": "forever"})):
        memory.remember(text)
        memory.remember(text, **fields)
    memory.remember("near copy")
    memory.remember("Near copy.")
    assert consolidate(store, approve=True).approved == 1
    assert {proposal.text for proposal in memory.proposals()} == {"kept copy", "near copy"}


def test_a_merge_keeps_the_subject_that_get_asks_for(memory, agent):
    memory.remember("Staging listens on 5433")
    agent.remember("Staging listens on 5433", topic="db", field="port")
    memory.approve(memory.consolidate()[0].id)
    assert memory.get("db", "port").origin == "user"


def test_decisions_are_listed_and_can_be_reopened(memory, store, pair):
    (proposal,) = memory.consolidate()
    for decide in (memory.reject, memory.approve):
        decide(proposal.id)
        memory.undo()
        memory.redo()
        assert [one.id for one in cases.decided(store)] == [proposal.id]
        deciding.reopen(store, proposal.id)
        assert (memory.proposals(), cases.decided(store), len(memory.list())) == ([proposal], [], 2)


def test_auto_approve_takes_only_the_chosen_kinds(memory, store, clock):
    config.save(store, {"auto_approve": "promote"})
    memory.remember("twin"), memory.remember("twin")
    episode = memory.remember("often needed", layer="episodic", recall_count=3)
    clock.advance(2)
    assert consolidate(store).approved == 1
    assert (memory.show(episode.id).layer, [one.kind for one in memory.proposals()]) == (
        "semantic",
        ["duplicate"],
    )


def test_reopening_one_of_a_batch_leaves_the_others_approved(memory, store):
    for text in ("one", "one", "two", "two"):
        memory.remember(text)
    first, second = memory.consolidate()
    step = memory.approve(first.id, second.id).step
    deciding.reopen(store, first.id)
    assert [one.id for one in memory.proposals()] == [first.id]
    assert sorted(texts(memory.list())) == sorted([first.text, first.text, second.text])
    memory.undo(step.id)
    assert (len(memory.list()), len(memory.proposals())) == (4, 2)
