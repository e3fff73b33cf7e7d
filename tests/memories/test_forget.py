import random

import pytest

from memgui.access import agent_writes
from memgui.errors import ConflictError, InvalidInputError
from memgui.memories import editing
from memgui.memories.compact import compact
from memgui.store.erase import erasure
from tests.support import change, files_holding, other_process, sql, texts, write, write_jsonl

ATTACHED = "import sys, memgui; memory = memgui.open(sys.argv[1]); print(memory.search('note')); sys.stdin.readline()"
HALF_DONE = """
import pathlib, sys, memgui
from memgui.util.progress import SILENT
from memgui.store.erase import temp_files
from memgui.store.backup import snapshot
store = memgui.open(sys.argv[1])._store
with snapshot.scratch(store.private, SILENT) as folder, temp_files.written_whole(store, pathlib.Path(sys.argv[2])) as file:
    snapshot.take(store, folder / "snapshot.db", SILENT)
    file.write(b"qzjxkvbwpf")
    file.flush()
    print("half done")
    sys.stdin.readline()
"""
READING = """
import sys
from pysqlite3 import dbapi2
connection = dbapi2.connect(sys.argv[1], isolation_level=None)
connection.execute("BEGIN")
print(connection.execute("SELECT count(*) FROM texts").fetchall())
sys.stdin.readline()
"""


def nonsense(chance, length=12):
    """Only consonants, so that stemming leaves the word as it is."""
    return "".join(chance.choices("bcfghjkmnpqvwxz", k=length))


def test_no_byte_of_a_forgotten_memory_is_left(store, memory, tmp_path):
    chance = random.Random(1)
    memory.import_files(write_jsonl(tmp_path / "a.jsonl", [f"note {nonsense(chance)}" for _ in range(1500)]))
    # One long prefix, so that the index's page keys must spell these words out.
    planted = [f"qqzzxxjjvvkkww{nonsense(chance, 6)}" for _ in range(1500)]
    others = [nonsense(chance) for _ in range(7)]
    first, title, tag, topic, meta, reason, attached = others
    with other_process(ATTACHED, store.path):
        record = memory.remember(first, title=title, tags=[tag], topic=topic, metadata={"k": meta})
        editing.attach(store, record.id, [write(tmp_path / "file.txt", attached)])
        editing.edit(store, record.id, {"text": " ".join(planted)}, reason=reason)
        copy = memory.remember(" ".join(planted), attachments=[tmp_path / "file.txt"])
        with store.write() as tx:
            erasure.optimize_index(tx)
        assert any(b"qqzzxxjjvvkkww" in term for (term,) in sql(store.path, "SELECT term FROM fulltext_idx"))
        memory.approve(memory.consolidate()[0].id, keep=record.id)
        memory.recall(planted[0])
        assert files_holding(store.path.parent, "qqzzxxjjvvkkww")

        result = memory.forget(record.id, confirm=True)
        assert (result.records_deleted, result.erasure_pending) == (2, False)
        assert files_holding(store.path.parent, "qqzzxxjj", *others) == []
    assert len(memory.list(state="all")) == 1500
    assert sql(store.path, "PRAGMA integrity_check") == [("ok",)]
    assert [event.after for event in memory.history() if event.reason == f"id {copy.id}"] == [None]


@pytest.mark.parametrize("seed", range(3))
def test_no_stale_copy_survives_when_rows_have_been_moved_between_pages(store, memory, tmp_path, seed):
    chance = random.Random(seed)
    secrets = [[nonsense(chance), nonsense(chance)] for _ in range(900)]
    lines = [{"text": f"{text} {'x' * chance.randrange(400)}", "topic": topic} for text, topic in secrets]
    memory.import_files(write_jsonl(tmp_path / "a.jsonl", lines))
    records = memory.list()
    change(store, editing.tagging("a tag that makes rows grow"), *chance.sample(records, 400))
    chance.shuffle(records)
    for start in range(0, 800, 100):
        going = records[start : start + 100]
        assert not memory.forget(*(record.id for record in going), confirm=True).erasure_pending
        assert (
            files_holding(store.path.parent, *(word for one in going for word in (one.text[:12], one.topic)))
            == []
        )


def test_an_erasure_that_a_reader_blocks_is_reported_and_finished_later(store, memory):
    record = memory.remember("password qzjxkvbwpf")
    with other_process(READING, store.path):
        result = memory.forget(record.id, confirm=True)
        assert result.erasure_pending
        assert "not erased from disk yet" in result.message
        memory.remember("writers are not locked out")
    memory.tick()
    assert files_holding(store.path.parent, "qzjxkvbwpf") == []


def test_without_confirm_it_is_a_preview_that_lists_what_remains(store, memory, tmp_path):
    memory.remember("older")
    memory.backup(passphrase="before it existed")
    file = write(tmp_path / "MEMORY.md", "- the password is hunter2\n")
    memory.import_files(file)
    (record,) = memory.search("hunter2")
    quoting = memory.remember("Remember: the password is hunter2!")
    memory.edit(quoting.id, text="no longer quoted")
    memory.import_files(
        write_jsonl(tmp_path / "j.jsonl", [{"type": "journal", "text": "so the password is hunter2"}])
    )
    backup = memory.backup()
    remains = memory.forget(record.id).remains
    assert [one.id for one in remains.records] == [quoting.id]
    assert (len(remains.journal_entries), remains.files, remains.backups) == (
        1,
        [str(file.resolve())],
        [str(backup)],
    )
    assert memory.search("hunter2")


def test_selectors_narrow_each_other_and_none_is_refused(memory, clock, tmp_path):
    lines = [
        {"text": f"{layer} {day}", "layer": layer, "created_at": f"2025-01-0{day}T10:00"}
        for layer in ("semantic", "episodic")
        for day in (1, 2, 3)
    ]
    memory.import_files(
        write_jsonl(
            tmp_path / "a.jsonl", [*lines, {"type": "journal", "text": "turn", "created_at": "2025-01-02"}]
        )
    )
    assert memory.forget(memory.search("semantic")[0].id, layer="episodic").ids == []
    result = memory.forget(layer="episodic", created_from="2025-01-02", created_to="2025-01-02", confirm=True)
    assert (result.records_deleted, result.journal_entries_deleted, len(memory.list())) == (1, 0, 5)
    assert memory.forget(created_from="2025-01-02", confirm=True).journal_entries_deleted == 1
    for selectors in ({}, {"namespace": ""}, {"cascade": True}):
        with pytest.raises(InvalidInputError):
            memory.forget(confirm=True, **selectors)


def test_cascade_takes_what_was_derived_and_nothing_merely_linked(memory):
    source = memory.remember("source")
    summary = memory.remember("summary", links=[{"type": "derived_from", "target": source.id}])
    memory.remember("summary of the summary", links=[{"type": "derived_from", "target": summary.id}])
    memory.remember("related", links=[{"type": "related", "target": source.id}])
    preview = memory.forget(source.id)
    assert (texts(preview.records), len(preview.derived)) == (["source"], 2)
    memory.forget(source.id, cascade=True, confirm=True)
    assert texts(memory.list(state="all")) == ["related"]


def test_a_topic_selects_journal_entries_as_it_does_memories(memory, tmp_path):
    memory.import_files(
        write_jsonl(
            tmp_path / "a.jsonl",
            [{"type": kind, "text": "card", "topic": "Money > Billing"} for kind in ("journal", "record")],
        )
    )
    result = memory.forget(topic="billing", confirm=True)
    assert (result.records_deleted, result.journal_entries_deleted) == (1, 1)


def test_a_forgotten_section_does_not_come_back_by_growing(memory, tmp_path):
    file = write(tmp_path / "CLAUDE.md", "## Stack\n- Python 3.12\n- db password qzjxkvbwpf\n- Redis cache\n")
    memory.import_files(file)
    memory.forget(memory.list()[0].id, confirm=True)
    write(file, file.read_text() + "- Celery\n")
    assert (len(memory.import_files(file).skipped), memory.list()) == (1, [])


def test_the_preview_looks_in_titles_and_metadata_and_undo_passes_over_what_is_gone(memory):
    memory.remember("one", title="hunter2zz")
    memory.remember("two", metadata={"login": "hunter2zz"})
    record = memory.remember("hunter2zz")
    assert texts(memory.forget(record.id).remains.records) == ["one", "two"]
    memory.forget(record.id, confirm=True)
    memory.undo()
    assert texts(memory.list()) == ["one"]


def test_neither_import_restore_nor_undo_revives_it(store, memory, tmp_path):
    file = write_jsonl(
        tmp_path / "a.jsonl",
        ["qzjxkvbwpf is secret", "harmless", {"type": "journal", "text": "wwkkzz", "session_id": "s"}],
    )
    memory.import_files(file)
    backup = memory.backup(tmp_path / "backups", "passphrase")
    (record,) = memory.search("qzjxkvbwpf")
    memory.forget(record.id, confirm=True)
    memory.forget(session="s", confirm=True)
    with pytest.raises(ConflictError, match="cannot be undone"):
        memory.undo(memory.history()[-1].step)
    other = write_jsonl(
        tmp_path / "b.jsonl", [{"id": record.id, "text": "reworded"}, "qzjxkvbwpf  is\nsecret"]
    )
    assert [skip.reason for skip in memory.import_files(file, other).skipped] == ["it was forgotten"] * 4
    memory.restore(backup, "passphrase", confirm=True)
    assert (texts(memory.list(state="all")), memory.journal()) == (["harmless"], [])
    assert files_holding(store.path.parent, "qzjxkvbwpf", "wwkkzz") == []


def test_a_restore_keeps_a_twin_that_was_not_forgotten(memory):
    forgotten, twin = memory.remember("same text"), memory.remember("same text")
    memory.forget(forgotten.id, confirm=True)
    memory.restore(memory.backup(passphrase="passphrase"), "passphrase", confirm=True)
    assert [record.id for record in memory.list()] == [twin.id]


def test_compact_drops_dead_links_and_wins_space(store, memory):
    gone, kept = memory.remember("gone"), memory.remember("kept")
    linking = memory.remember(
        "linking", links=[{"type": "related", "target": one.id} for one in (gone, kept)]
    )
    memory.forget(gone.id, confirm=True)
    sql(store.path, "CREATE TABLE padding AS SELECT zeroblob(700000)")
    sql(store.path, "DROP TABLE padding")
    result = compact(store)
    assert [link.target for link in memory.show(linking.id).links] == [kept.id]
    assert result.bytes_before - result.bytes_after > 600_000
    assert (result.bytes_after, texts(memory.search("kept"))) == (store.path.stat().st_size, ["kept"])


def test_trust_falls_by_elapsed_time_however_often_compact_runs(store, memory, clock):
    guess = memory.remember("a guess", origin="inferred")
    spared = [memory.remember("said"), memory.remember("kept guess", origin="inferred", retention="forever")]
    for _ in range(10):
        clock.advance(10)
        compact(store)
    assert memory.show(guess.id).trust == 0.35
    assert [memory.show(one.id).trust for one in spared] == [1, 0.5]
    memory.recall("guess")
    clock.advance(29)
    assert compact(store).trust_lowered == 0


@pytest.mark.parametrize(
    ("selectors", "selected"),
    [
        ({"namespace": "shop"}, ["archived", "in use"]),
        ({"namespace": "shop", "state": "archived"}, ["archived"]),
        ({"namespace": "shop", "state": "active"}, ["in use"]),
        ({"session": "s", "state": "archived"}, []),
        ({"as_of": 1}, ["archived"]),
        ({"held": True}, []),
    ],
)
def test_no_filter_is_dropped_from_a_selection(memory, store, selectors, selected):
    memory.archive(memory.remember("archived", namespace="shop").id)
    memory.remember("in use", namespace="shop")
    agent_writes.journal(store, [{"text": "a turn", "session_id": "s"}])
    preview = memory.forget(**selectors)
    assert sorted(texts(preview.records + preview.journal_entries)) == selected


def test_the_name_of_a_session_goes_with_its_last_memory(memory, store):
    record = memory.remember("note", session_id="qzjxkvbwpf")
    memory.end_session("qzjxkvbwpf")
    memory.forget(record.id, confirm=True)
    assert files_holding(store.path.parent, "qzjxkvbwpf") == []


def test_what_a_killed_backup_and_export_left_goes_too_without_a_restart(memory, store, tmp_path):
    record = memory.remember("qzjxkvbwpf")
    with other_process(HALF_DONE, store.path, tmp_path / "export.md"):
        assert len(files_holding(tmp_path, "qzjxkvbwpf")) == 3
    assert not memory.forget(record.id, confirm=True).erasure_pending
    assert files_holding(tmp_path, "qzjxkvbwpf") == []
