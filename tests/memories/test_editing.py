import uuid

import pytest

from memgui.errors import ConflictError, InvalidInputError, NotFoundError
from memgui.memories import browsing, editing
from memgui.model import EventQuery
from tests.support import START, change, sql, write


def test_defaults(memory, agent):
    mine, theirs = memory.remember("mine"), agent.remember("theirs")
    assert uuid.UUID(mine.id).version == 7
    assert (mine.origin, mine.trust, theirs.origin, theirs.trust) == ("user", 1, "agent", 0.5)
    assert (mine.layer, mine.kind, mine.retention, mine.secrecy, mine.revision) == (
        "semantic",
        "fact",
        "standard",
        "public",
        1,
    )


@pytest.mark.parametrize(
    ("given", "retention"),
    [
        ({"layer": "working"}, "session"),
        ({"kind": "preference"}, "forever"),
        ({"kind": "pattern"}, "forever"),
        ({"important": True}, "forever"),
        ({"layer": "episodic"}, "standard"),
        ({"kind": "preference", "retention": "standard"}, "standard"),
        ({"kind": "preference", "expires_at": "2099-01-01"}, "standard"),
    ],
)
def test_automatic_retention(memory, given, retention):
    assert memory.remember("text", **given).retention == retention


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"text": " \n"}, "text is empty"),
        ({"text": "x" * (2**20 + 1)}, "1 MiB"),
        ({"text": "\udc80"}, "not valid text"),
        ({"layer": "deep"}, "layer must be one of"),
        ({"trust": float("nan")}, "from 0 to 1"),
        ({"intensity": -0.1}, "from 0 to 1"),
        ({"expires_at": "soon"}, "not a time"),
        ({"expires_at": "01/02/2027"}, "more than one date"),
        ({"metadata": [1]}, "JSON object"),
        ({"colour": "red"}, "colour"),
    ],
)
def test_bad_values_are_refused_by_name(memory, given, cause):
    with pytest.raises(InvalidInputError, match=cause):
        memory.remember(**{"text": "fine"} | given)
    assert memory.history() == []


def test_nesting_is_limited(memory):
    nested = {}
    for _ in range(99):
        nested = {"a": nested}
    assert memory.remember("deep", metadata=nested).metadata == nested
    with pytest.raises(InvalidInputError, match="100 levels"):
        memory.remember("deeper", metadata={"a": nested})


def test_the_same_subject_is_a_new_revision(memory):
    first = memory.remember("5432", topic="db", field="port", tags="kept")
    second = memory.remember("5433", topic="db", field="port")
    assert (second.id, second.revision, second.tags) == (first.id, 2, ("kept",))
    for other in (
        {"kind": "belief"},
        {"namespace": "other"},
        {"scope": "session", "session_id": "a"},
        {"scope": "session", "session_id": "b"},
    ):
        assert memory.remember("another subject", topic="db", field="port", **other).revision == 1


def test_what_was_inferred_never_replaces_what_the_user_said(memory, agent):
    memory.remember("tabs", topic="style", field="indent")
    with pytest.raises(ConflictError, match="user wrote"):
        agent.remember("spaces", topic="style", field="indent", origin="inferred")
    with pytest.raises(ConflictError, match="user wrote"):
        agent.edit(memory.list()[0].id, text="spaces", origin="inferred")


def test_only_content_moves_the_date_and_text_is_stored_once(memory, store, clock):
    record = memory.remember("one")
    clock.advance(5)
    memory.retain(record.id, "forever")
    memory.archive(record.id)
    assert sql(store.path, "SELECT count(*) FROM texts") == [(1,)]
    assert memory.edit(record.id, tags="a").updated_at == START
    assert memory.edit(record.id, text="two").updated_at == clock.moment


def test_an_edit_of_a_stale_revision_is_refused_and_an_empty_one_is_no_step(memory):
    record = memory.remember("one")
    memory.edit(record.id, text="two")
    with pytest.raises(ConflictError):
        memory.edit(record.id, text="three", revision=1)
    assert memory.edit(record.id, text="two").revision == 2


def test_events_say_who_what_and_why_and_can_be_filtered(memory, agent, store, clock):
    record = agent.remember("one")
    clock.advance(2)
    editing.edit(store, record.id, {"text": "two"}, reason="typo")
    first, second = memory.history(record.id[-6:])
    assert (first.action, first.actor, first.tool, first.before) == ("remember", "helper", "api", None)
    assert (second.action, second.actor, second.reason, second.before.text, second.after.text) == (
        "supersede",
        "user",
        "typo",
        "one",
        "two",
    )
    for query in (
        EventQuery(actor="user"),
        EventQuery(action="supersede"),
        EventQuery(since=clock.moment),
        EventQuery(after_seq=1),
    ):
        assert [event.seq for event in browsing.events(store, query)] == [2]


def test_an_id_may_be_shortened_while_it_is_unambiguous(memory):
    for start in "01":
        memory.remember("text", id=f"{start}0000000-0000-7000-8000-0000000{start}abcd")
    assert memory.show("1ABCD").id.startswith("1")
    with pytest.raises(InvalidInputError, match="More than one"):
        memory.show("abcd")
    for unknown in ("ffff", "", "%"):
        with pytest.raises(NotFoundError):
            memory.show(unknown)


def test_attachments_live_in_the_store_and_keep_a_memory_forever(memory, store, tmp_path):
    file = write(tmp_path / "plan.txt", "the plan")
    record = editing.attach(store, memory.remember("with a file").id, [file]).record
    file.unlink()
    (attachment,) = record.attachments
    assert (record.retention, attachment.media_type) == ("forever", "text/plain")
    editing.detach(store, record.id, attachment)
    memory.undo()
    browsing.save_attachment(store, attachment, file)
    assert file.read_text() == "the plan"
    with pytest.raises(InvalidInputError, match="exists already"):
        browsing.save_attachment(store, attachment, file)


def test_an_attachment_over_the_limit_is_refused(memory, tmp_path):
    with (file := tmp_path / "huge.bin").open("wb") as stream:
        stream.truncate((100 << 20) + 1)
    with pytest.raises(InvalidInputError, match="100 MiB"):
        memory.remember("too big", attachments=[file])


def test_links_show_from_both_ends(memory, store):
    old, new = memory.remember("old"), memory.remember("new")
    editing.link(store, new.id, old.id[-8:], "supersedes")

    def neighbours(record):
        detail = browsing.detail(store, browsing.keys_of(store, [record.id])[0])
        return [(one.type, one.outgoing, one.record.text) for one in detail.neighbours]

    assert (neighbours(new), neighbours(old)) == (
        [("supersedes", True, "old")],
        [("supersedes", False, "new")],
    )
    editing.unlink(store, new.id, old.id)
    assert neighbours(new) == neighbours(old) == []


def test_a_selection_skips_held_memories_and_says_so(memory, store):
    free, held = memory.remember("free"), memory.remember("held", legal_hold=True)
    assert (
        change(store, editing.tagging("x, y"), free, held).message
        == "Tagged 1 memory. 1 on legal hold stayed as before."
    )
    assert (memory.show(free.id).tags, memory.show(held.id).tags) == (("x", "y"), ())


def test_a_new_value_does_not_take_over_the_old_expiry(memory):
    memory.remember("on for now", topic="flag", field="state", expires_at="2099-01-01")
    assert memory.remember("off for good", topic="flag", field="state").expires_at is None


def test_get_prefers_the_users_own_value_to_an_agents_of_another_kind(memory, agent):
    memory.remember("5433", topic="db", field="port")
    agent.remember("9999", topic="db", field="port", kind="config")
    assert (memory.get("db", "port").text, memory.get("db", "port", kind="config").text) == ("5433", "9999")


def test_what_was_derived_follows_a_later_rise_in_secrecy(memory):
    chain = [memory.remember("source")]
    for kind in ("derived_from", "derived_from", "related"):
        chain.append(memory.remember(kind, links=[{"type": kind, "target": chain[-1].id}]))
    memory.edit(chain[0].id, secrecy="secret")
    assert [memory.show(one.id).secrecy for one in chain] == ["secret", "secret", "secret", "public"]
    memory.undo()
    assert {one.secrecy for one in memory.list()} == {"public"}
    memory.redo()
    assert memory.show(chain[2].id).secrecy == "secret"
