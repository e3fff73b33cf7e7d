"""A legal hold, tried against every operation."""

from contextlib import suppress

import pytest

from memgui.domain.diff import changed_fields
from memgui.errors import HeldError
from memgui.memories import browsing, editing
from memgui.memories.compact import compact
from tests.support import START, change, write, write_jsonl


@pytest.fixture
def held(memory, clock, tmp_path):
    """Everything about it invites a change: it expires, has a copy, a dead link and a proposal."""
    fields = {
        "topic": "law",
        "field": "term",
        "session_id": "s",
        "retention": "session",
        "origin": "inferred",
    }
    gone = memory.remember("link target")
    record = memory.remember(
        "first", expires_at="2026-01-01T18:00Z", links=[{"type": "derived_from", "target": gone.id}], **fields
    )
    memory.backup(tmp_path / "backups", "passphrase")
    memory.edit(record.id, text="invoices are kept ten years")
    memory.remember("invoices are kept ten years", topic="law")
    assert memory.consolidate()
    return memory.hold(record.id, "audit")


ATTEMPTS = {
    "edit": lambda m, s, r, t: m.edit(r.id, text="changed"),
    "supersede": lambda m, s, r, t: m.remember("changed", topic="law", field="term"),
    "archive": lambda m, s, r, t: m.archive(r.id),
    "retention": lambda m, s, r, t: m.retain(r.id, "standard"),
    "bulk": lambda m, s, r, t: change(s, editing.archiving(), *m.list()),
    "attach": lambda m, s, r, t: editing.attach(s, r.id, [write(t / "f.txt", "x")]),
    "unlink": lambda m, s, r, t: editing.unlink(s, r.id, r.links[0].target),
    "old revision": lambda m, s, r, t: editing.restore_revision(s, r.id, 1),
    "undo the hold": lambda m, s, r, t: m.undo(),
    "undo its edit": lambda m, s, r, t: m.undo(m.history(r.id)[1].step),
    "undo its creation": lambda m, s, r, t: m.undo(m.history(r.id)[0].step),
    "merge": lambda m, s, r, t: [m.approve(one.id) for one in [*m.proposals(), *m.consolidate()]],
    "tick": lambda m, s, r, t: m.tick(),
    "end session": lambda m, s, r, t: m.end_session("s"),
    "import": lambda m, s, r, t: m.import_files(
        write_jsonl(t / "a.jsonl", [{"id": r.id, "text": "changed", "legal_hold": False}]),
        conflict_resolution="keep_imported",
    ),
    "forget": lambda m, s, r, t: m.forget(r.id, confirm=True),
    "forget by filter": lambda m, s, r, t: m.forget(topic="law", confirm=True),
    "cascade, then compact": lambda m, s, r, t: (
        m.forget(r.links[0].target, cascade=True, confirm=True),
        compact(s),
    ),
    "restore": lambda m, s, r, t: m.restore(next((t / "backups").iterdir()), "passphrase", confirm=True),
}


@pytest.mark.parametrize("attempt", ATTEMPTS)
def test_nothing_touches_a_held_memory(memory, store, held, clock, tmp_path, attempt):
    clock.advance(400)
    with suppress(HeldError):
        ATTEMPTS[attempt](memory, store, held, tmp_path)
    after = memory.show(held.id)
    assert changed_fields(held, after) == {}
    assert (after.state, after.fidelity, after.updated_at) == ("active", 1, START)


def test_only_a_person_releases_and_the_reasons_are_kept(memory, agent, store, held):
    with pytest.raises(HeldError, match="Only a person"):
        change(agent._store, editing.releasing(), held)
    change(store, editing.releasing("audit closed"), held)
    assert [(e.action, e.reason, e.legal_hold) for e in memory.history(held.id)[-2:]] == [
        ("hold", "audit", True),
        ("release", "audit closed", False),
    ]
    assert memory.edit(held.id, text="free again").text == "free again"


def test_a_restore_keeps_a_held_memory_that_the_backup_lacks(memory, store, tmp_path):
    backup = memory.backup(passphrase="passphrase")
    record = memory.remember(
        "evidence", legal_hold=True, attachments=[write(tmp_path / "proof.txt", "proof")]
    )
    memory.restore(backup, "passphrase", confirm=True)
    assert changed_fields(record, memory.show(record.id)) == {}
    assert browsing.attachment_data(store, record.attachments[0]) == b"proof"


def test_undo_gets_past_a_hold_once_it_is_released(memory, store):
    record = memory.remember("text")
    memory.hold(record.id, "audit")
    change(store, editing.releasing("done"), record)
    assert memory.undo().message == "Undid “Add a memory”."


def test_a_restore_keeps_a_held_memorys_whole_history(memory, agent):
    record = memory.remember("v1")
    backup = memory.backup(passphrase="passphrase")
    agent.edit(record.id, text="v2")
    memory.edit(record.id, text="v3")
    memory.hold(record.id, "audit")

    def story():
        return [
            (one.action, one.actor, one.reason, one.at, one.after.text) for one in memory.history(record.id)
        ]

    before = story()
    memory.restore(backup, "passphrase", confirm=True)
    assert story() == before


def test_an_import_passes_over_a_held_memory_that_it_would_bring_back(memory, tmp_path):
    memory.import_files(file := write_jsonl(tmp_path / "a.jsonl", ["held", "free"]))
    memory.undo()
    memory.hold(memory.search("held", state="all")[0].id)
    assert memory.import_files(file).imported == 1
    assert [record.text for record in memory.list()] == ["free"]
