"""An agent directly changes only what an agent stored through memgui."""

import pytest

import memgui
from memgui.access import agent_writes, approval, identity
from memgui.errors import InvalidInputError, UnconfirmedError
from memgui.memories import browsing, recall
from memgui.model import Link
from memgui.proposals.dream import dream, end_session_and_dream
from memgui.store import config
from tests.support import texts, write, write_jsonl

SAID = {"text": "Port is 1", "topic": "db", "field": "port"}


@pytest.fixture
def coder(store):
    return store.acting_as(identity.client("coder", "mcp"))


def own(coder, **values):
    return agent_writes.remember(coder, SAID | values).record


def handed_over(memory, coder, agent, folder):
    with memgui.open(folder / "other.db") as other:
        other.remember(**SAID)
        other.export(folder / "audit.jsonl", "audit")
    agent.import_files(folder / "audit.jsonl")


def merged_into(memory, coder, agent, folder):
    kept, _ = own(coder), memory.remember(SAID["text"], trust=0.5)
    memory.approve(memory.consolidate()[0].id, keep=kept.id)


def imported_over(memory, coder, agent, folder):
    line = SAID | {"id": own(coder, text="Port is 0").id, "origin": "agent"}
    agent.import_files(write_jsonl(folder / "a.jsonl", [line]), conflict_resolution="keep_imported")


PROTECTED = {
    "imported": lambda memory, coder, agent, folder: memory.import_files(write_jsonl(folder / "a.jsonl", [SAID])),
    "claims to be an agent's": lambda memory, coder, agent, folder: agent.import_files(
        write_jsonl(folder / "a.jsonl", [SAID | {"origin": "agent"}])
    ),
    "from a review file": lambda memory, coder, agent, folder: agent.import_files(
        write(folder / "a.md", "# Memory review — default (user scope)\n\n## db\n- port: Port is 1\n")
    ),
    "from an audit export": handed_over,
    "changed by an import": imported_over,
    "typed": lambda memory, coder, agent, folder: memory.remember(**SAID, origin="agent"),
    "tagged": lambda memory, coder, agent, folder: memory.edit(own(coder).id, tags=["kept"]),
    "brought back": lambda memory, coder, agent, folder: memory.unarchive(
        agent_writes.archive(coder, own(coder).id).record.id
    ),
    "forever": lambda memory, coder, agent, folder: own(coder, retention="forever"),
    "important": lambda memory, coder, agent, folder: own(coder, kind="preference", important=True),
    "merged into": merged_into,
}  # fmt: skip


@pytest.mark.parametrize("how", PROTECTED)
def test_any_other_change_is_a_proposal(memory, coder, agent, tmp_path, how):
    PROTECTED[how](memory, coder, agent, tmp_path)
    (before,) = memory.list()
    for changes in ({"text": "Port is 2"}, {"retention": "session"}, {"secrecy": "secret"}, {"tags": ["x"]}):
        assert agent_writes.update(coder, before.id, changes).proposal
    assert agent_writes.remember(coder, SAID | {"text": "Port is 3", "kind": before.kind}).proposal
    assert agent_writes.archive(coder, before.id).proposal
    assert [(one.id, one.revision) for one in memory.list()] == [(before.id, before.revision)]


def test_an_agent_corrects_what_agents_stored(memory, coder, agent):
    for record in (own(coder), agent.remember("From a script")):
        assert agent_writes.update(coder, record.id, {"text": "Changed"}).proposal is None
        assert agent_writes.archive(coder, record.id).record.state == "archived"
    assert memory.proposals() == []


def test_a_preference_takes_only_a_new_value_and_only_until_it_is_confirmed(memory, store, coder):
    liked = own(coder, kind="preference")
    again = SAID | {"kind": "preference", "text": "Port is 2"}
    assert agent_writes.update(coder, liked.id, {"text": "Changed"}).proposal
    assert agent_writes.archive(coder, liked.id).proposal
    assert agent_writes.remember(coder, again | {"retention": "session"}).proposal
    assert agent_writes.remember(coder, again).proposal is None
    recall.still_true(store, browsing.keys_of(store, [liked.id]))
    assert agent_writes.remember(coder, again | {"text": "Port is 3"}).proposal
    assert memory.show(liked.id).text == "Port is 2"


def test_a_hold_waits_for_the_user(memory, coder):
    new = agent_writes.remember(coder, {"text": "Evidence", "legal_hold": True})
    changed = agent_writes.update(coder, own(coder).id, {"text": "Port is 2", "legal_hold": True})
    assert [(one.text, one.legal_hold) for one in memory.list()] == [
        ("Port is 1", False),
        ("Evidence", False),
    ]
    assert new.hold.changes == ("Changes its legal hold: no → yes",)
    memory.approve(new.hold.id)
    memory.approve(changed.proposal.id)
    assert [(one.text, one.legal_hold) for one in memory.list()] == [("Port is 2", True), ("Evidence", True)]


def test_a_proposal_holds_no_secret_text(coder):
    with pytest.raises(InvalidInputError, match="cannot hold a secret"):
        agent_writes.update(coder, own(coder).id, {"text": "Hush", "secrecy": "secret", "legal_hold": True})


def test_neither_a_link_nor_a_sessions_end_archives_what_was_imported(memory, store, coder, tmp_path):
    line = {"text": "Ship on weekdays", "origin": "agent", "retention": "session", "session_id": "s"}
    memory.import_files(write_jsonl(tmp_path / "a.jsonl", [line]))
    config.save(store, {"agents_may_approve": True})
    agent_writes.remember(
        coder, {"text": "Ship whenever", "links": [Link("supersedes", memory.list()[0].id)]}
    )
    with pytest.raises(UnconfirmedError):
        approval.approve(coder, [dream(coder).proposals[0].id])
    end_session_and_dream(coder, "s")
    assert "Ship on weekdays" in texts(memory.list())


def test_a_summary_that_an_agent_accepted_is_not_its_own(memory, store, coder):
    config.save(store, {"agents_may_approve": True})
    agent_writes.journal(coder, [{"text": "The billing service moves to Postgres 17.", "session_id": "s"}])
    approval.approve(coder, [dream(coder).proposals[0].id])
    assert agent_writes.update(coder, memory.list()[0].id, {"text": "Nothing moves"}).proposal


def test_hiding_its_own_copy_hides_the_users_only_once_approved(memory, coder):
    mine, copy = memory.remember(SAID["text"]), own(coder)
    proposal = agent_writes.update(coder, copy.id, {"secrecy": "secret"}).proposal
    assert {record.secrecy for record in memory.list()} == {"public"}
    memory.approve(proposal.id)
    assert memory.show(mine.id).secrecy == "secret"
