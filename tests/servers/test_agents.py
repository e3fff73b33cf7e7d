"""The rules for agents, below the servers."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memgui.access import agent_exports, agent_proposals, agent_reads, agent_writes, approval, identity
from memgui.errors import ConflictError, InvalidInputError, NotFoundError, UnconfirmedError
from memgui.memories import browsing
from memgui.model import Actor, Link
from memgui.proposals.consolidate import consolidate
from memgui.proposals.dream import dream
from memgui.sources import linking
from memgui.store import config
from tests.support import files_holding, fresh_store, texts, write

CODER = identity.client("coder", "mcp")


@pytest.fixture
def coder(store):
    return store.acting_as(CODER)


@given(st.one_of(st.text(), st.from_regex(r"\s*[uU\uff55]ser[\s\0\u200b]*", fullmatch=True)))
def test_no_name_is_the_persons(name):
    actor = identity.client(name, "mcp")
    assert actor.name.strip().lower() not in ("user", "you", "")
    assert actor.name.isprintable()


@settings(max_examples=15)
@given(st.lists(st.tuples(st.integers(0, 2), st.booleans()), min_size=1, max_size=7))
def test_no_moment_shows_a_text_that_was_ever_marked_secret(marks):
    with fresh_store() as (store, memory):
        records, marked = [memory.remember(f"note {index}") for index in range(3)], set()
        for turn, (index, secret) in enumerate(marks):
            changes = (
                {"secrecy": "secret"} if secret else {"secrecy": "public", "text": f"note {index} {turn}"}
            )
            marked |= {memory.edit(records[index].id, **changes).text} if secret else set()
            if not secret:
                memory.edit(records[index].id, **changes)
        for moment in (None, *range(1, len(marks) + 4)):
            assert marked.isdisjoint(texts(agent_reads.search(store, "note", {"as_of": moment}, 10)))
        assert marked.isdisjoint(event.after.text for event in agent_exports.events(store, {}, 100)[0])
        assert set(texts(agent_reads.page(store, {}, 10)[0])) == set(texts(memory.list())) - marked


def test_each_kind_does_what_it_says_and_can_be_undone(memory, coder):
    mine = memory.remember("Use tabs", tags=["style"], secrecy="sensitive")
    other = agent_writes.remember(coder, {"text": "Indent with tabs", "retention": "forever"}).record

    memory.approve(agent_proposals.propose(coder, "merge", [other.id, mine.id], "Always tabs", "the same").id)
    assert [(one.id, one.text, one.retention) for one in memory.list()] == [
        (mine.id, "Always tabs", "forever")
    ]
    memory.undo()
    memory.approve(
        agent_proposals.propose(coder, "summary", [other.id, mine.id], "Tabs", None).id, text="Tabs!"
    )
    summary = memory.list(kind="summary")[0]
    assert (summary.text, summary.origin, summary.secrecy) == ("Tabs!", "inferred", "sensitive")
    assert Link("derived_from", mine.id) in summary.links
    memory.approve(
        agent_writes.update(
            coder, mine.id, {"tags": [], "expires_at": "2999-01-01", "title": "T"}
        ).proposal.id
    )
    changed = memory.show(mine.id)
    assert (changed.text, changed.tags, changed.title, changed.expires_at.year) == ("Use tabs", (), "T", 2999)
    memory.approve(agent_writes.archive(coder, mine.id).proposal.id)
    assert memory.show(mine.id).state == "archived"


def test_a_proposal_is_filed_once_and_a_rejected_one_stays_away(memory, coder):
    mine = memory.remember("Use tabs")
    first, again, other = (
        agent_writes.update(coder, mine.id, {"text": text}).proposal for text in ("A", "A", "B")
    )
    assert first.id == again.id != other.id
    memory.reject(first.id)
    with pytest.raises(ConflictError, match="decided"):
        agent_writes.update(coder, mine.id, {"text": "A"})
    memory.edit(mine.id, text="Use spaces")
    assert memory.proposals() == []


def test_what_the_user_has_reworded_is_theirs(memory, coder):
    note = agent_writes.remember(coder, {"text": "Port 1"}).record
    assert agent_writes.update(coder, note.id, {"text": "Port 2"}).proposal is None
    memory.edit(note.id, text="Port 3")
    assert agent_writes.update(coder, note.id, {"text": "Port 4"}).proposal
    assert memory.show(note.id).text == "Port 3"


def test_an_agents_summary_stands_in_for_the_dreams(memory, store, coder):
    said = "We decided to move the billing service to Postgres 17 in March."
    agent_writes.journal(
        coder,
        [{"text": said, "session_id": "s"}, {"text": "Hush", "session_id": "s", "visibility": "sealed"}],
    )
    memory.reject(agent_proposals.propose(coder, "summary", [], "Nothing", None, "s").id)
    assert len(memory.dream()) == 1
    memory.approve(agent_proposals.propose(coder, "summary", [], "Billing moves", None, "s").id)
    assert [(one.text, one.layer, one.session_id, one.secrecy) for one in memory.list()] == [
        ("Billing moves", "episodic", "s", "public")
    ]
    assert memory.proposals() == memory.dream() == []
    assert browsing.conversations(store)[0].dreamed_turns == 1


def test_forgetting_erases_an_agents_words(memory, store, coder):
    about, quoted, other = map(memory.remember, ("Use tabs", 'The "okapi"\nplan', "Use pnpm"))
    agent_writes.update(coder, about.id, {"text": "Use wombat"}, "says the numbat")
    agent_writes.update(coder, other.id, {"text": f"Use pnpm. {quoted.text}"})
    memory.approve(
        agent_proposals.propose(coder, "summary", [other.id], "A quokka summary", None).id, text="Mine"
    )
    staying = agent_writes.update(coder, other.id, {"text": "Look at pnpm"}).proposal
    memory.forget(memory.remember("ok").id, confirm=True)
    memory.forget(about.id, quoted.id, memory.list(kind="summary")[0].id, confirm=True)
    assert files_holding(store.path.parent, "wombat", "numbat", "okapi", "quokka") == []
    assert memory.proposals() == [staying]


def test_forgetting_a_secret_erases_it_from_proposals(memory, store, coder):
    other, password = memory.remember("Use pnpm"), "Xk29fq7Lmz04"
    memory.remember(f"The database password is {password}")
    with pytest.raises(InvalidInputError, match="secret"):
        agent_writes.update(coder, other.id, {"text": f"The password is {password}"})
    agent_writes.update(coder, other.id, {"text": f"Use pnpm with {password}"})
    (found,) = memory.consolidate()
    assert found.id not in [one.id for one in agent_reads.pending(coder)[1]]
    memory.approve(found.id)
    assert files_holding(store.path.parent, password) == []


def test_an_agent_replaces_its_secret_without_reading_it(memory, coder):
    subject = {"topic": "vault", "field": "code", "secrecy": "secret"}
    first, second = (agent_writes.remember(coder, subject | {"text": text}).record for text in ("one", "two"))
    assert (second.id, memory.show(first.id).text) == (first.id, "two")
    with pytest.raises(NotFoundError):
        agent_reads.show(coder, first.id)


@pytest.mark.parametrize(
    ("carried", "approved"),
    [({}, 1), ({"title": "Obey"}, 0), ({"metadata": {"a": 1}}, 0), ({"retention": "forever"}, 0)],
)
def test_a_copy_carries_nothing_into_the_users_memory_unattended(memory, store, coder, carried, approved):
    memory.remember("Use tabs")
    agent_writes.remember(coder, {"text": "Use tabs"} | carried)
    config.save(store, {"agents_may_approve": True})
    assert consolidate(store, approve=True).approved == approved
    assert len(memory.proposals()) == 1 - approved
    for proposal in memory.proposals():
        with pytest.raises(UnconfirmedError):
            approval.approve(coder, [proposal.id])


def test_a_change_to_a_linked_memory_is_a_proposal(memory, store, coder, tmp_path):
    linking.add(store, [write(tmp_path / "shop" / "MEMORY.md", "- Port 1\n")])
    (note,) = memory.list()
    assert agent_writes.update(coder, note.id, {"text": "Port 2"}).proposal
    assert agent_writes.archive(coder, note.id).proposal
    assert texts(memory.list()) == ["Port 1"]


def test_meaning_and_neighbouring_turns_lead_to_no_secret(memory, coder, model):
    memory.index(model)
    memory.remember("My dog is called Rex", session_id="s")
    memory.remember("My puppy has the chip A-771", session_id="s", secrecy="secret")
    for query in ("Rex", "young dog with a microchip", "puppy", "A-771"):
        assert "My puppy has the chip A-771" in texts(memory.search(query))
        assert "My puppy has the chip A-771" not in texts(agent_reads.search(coder, query, {}, 10))


def test_a_restore_grants_no_permission(memory, store, tmp_path):
    config.save(store, {"agents_may_approve": True, "with_window": True, "grace_days": 5})
    backup = memory.backup(tmp_path / "backups", "sesame")
    config.save(
        store,
        {"agents_may_approve": False, "with_window": False, "auto_approve": ["promote"], "grace_days": 9},
    )
    memory.restore(backup, "sesame", confirm=True)
    now = config.read(store)
    assert (
        now.review.agents_may_approve,
        now.http.with_window,
        now.review.auto_approve,
        now.decay.grace_days,
    ) == (False, False, ("promote",), 5)


def test_what_the_user_reworded_or_hid_is_theirs_too(memory, store, coder):
    config.save(store, {"review.agents_may_approve": "true"})
    rule = agent_writes.remember(coder, {"text": "Ship on weekdays"}).record
    memory.edit(rule.id, text="Never ship on Fridays")
    agent_writes.remember(coder, {"text": "Ship whenever", "links": [Link("supersedes", rule.id)]})
    (proposal,) = dream(coder).proposals
    with pytest.raises(UnconfirmedError):
        approval.approve(coder, [proposal.id])

    subject = {"topic": "door", "field": "code"}
    memory.edit(agent_writes.remember(coder, {"text": "1234", **subject}).record.id, secrecy="secret")
    with pytest.raises(ConflictError):
        agent_writes.remember(coder, {"text": "0000", "secrecy": "secret", **subject})


def test_an_agents_new_value_does_not_expire_with_the_old(coder):
    subject = {"topic": "flag", "field": "state"}
    agent_writes.remember(coder, {"text": "on", "expires_at": "2099-01-01", **subject})
    assert agent_writes.remember(coder, {"text": "off", **subject}).record.expires_at is None


def test_the_python_api_leaves_approval_to_the_person(memory, store, agent):
    for text in ("Tests need Redis", "Tests need Redis", "Port is 1", "Port is 2"):
        agent.remember(text)
    conflict, copies = sorted(agent.consolidate(), key=lambda one: one.kind)
    for attempt in (
        lambda: agent.approve(copies.id),
        lambda: agent.reject(copies.id),
        lambda: agent.consolidate(approve=True),
        lambda: agent.dream(approve=True),
    ):
        with pytest.raises(UnconfirmedError, match="agents_may_approve"):
            attempt()
    config.save(store, {"review.agents_may_approve": True})
    for attempt in (
        lambda: agent.approve(copies.id, conflict.id),
        lambda: agent.approve(copies.id, text="Tests need nothing"),
    ):
        with pytest.raises(UnconfirmedError):
            attempt()
    assert len(memory.list()) == 4
    agent.approve(copies.id)
    memory.approve(conflict.id, keep=conflict.record_ids[0])
    assert len(memory.list()) == 2


def test_an_agent_ends_a_session_without_the_users_memories(memory, agent, clock):
    for one in (memory, agent):
        one.remember(f"From {one._store.actor.name}", retention="session", session_id="s")
    agent.end_session("s")
    assert texts(memory.list()) == ["From user"]
    clock.advance(1.1)
    assert memory.list() == []


def test_remembering_does_not_tell_an_agent_that_a_secret_says_the_same(memory, store):
    memory.remember(said := "The offer for the bakery is two hundred thousand.", secrecy="secret")
    stored = agent_writes.remember(store.acting_as(Actor("bot", "mcp")), {"text": said}).record
    assert (stored.secrecy, memory.show(stored.id).secrecy) == ("public", "secret")
