import json
import os
import shutil
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import msgspec
import pytest

import memgui
from memgui.domain.diff import changed_fields
from memgui.errors import InvalidInputError
from memgui.formats import text as text_format
from memgui.model import new_id
from memgui.store.sources.import_index import ImportIndex
from memgui.transfer import plan
from tests.support import dump, posix_only, texts, write, write_jsonl

INSTEAD = "Palimem's .*; import or link Palimem's memory_service.sqlite3 instead"


def counts(result):
    return result.imported, result.updated, result.unchanged, len(result.skipped)


def test_bad_lines_are_named_and_the_good_ones_load(memory, tmp_path):
    lines = [
        '{"text": "torn',
        '{"text": "good"}',
        "",
        "[1]",
        '{"title": "x"}',
        '{"text": "x", "layer": "deep"}',
        '{"text": "x", "metadata": ' + "[" * 5000,
        '{"text": "also good"}',
    ]
    result = memory.import_files(write(tmp_path / "a.jsonl", "\n".join(lines)))
    assert texts(memory.list()) == ["good", "also good"]
    assert [skip.where for skip in result.skipped] == [
        f"a.jsonl, line {number}" for number in (1, 4, 5, 6, 7)
    ]
    for skip, cause in zip(
        result.skipped, ("not valid JSON", "not a JSON object", "no “text”", "layer", "nesting"), strict=True
    ):
        assert cause in skip.reason


def test_every_field_survives_json_lines(memory, tmp_path):
    fields = {
        "title": "T",
        "tags": ["a"],
        "metadata": {"n": [1, None]},
        "kind": "belief",
        "trust": 0.2,
        "recall_count": 4,
    }
    records = [memory.remember("one", legal_hold=True, **fields), memory.archive(memory.remember("two").id)]
    with memgui.open(tmp_path / "other.db") as other:
        other.import_files(write_jsonl(tmp_path / "a.jsonl", msgspec.to_builtins(records)))
        for record in records:
            assert changed_fields(record, other.show(record.id)) == {}
        assert other.show(records[0].id).recall_count == 4


def test_unknown_keys_and_foreign_ids_are_kept_as_metadata(memory, tmp_path):
    memory.import_files(
        write_jsonl(
            tmp_path / "a.jsonl",
            [{"Text": "one", "id": 7, "source": "chat", "state": "draft", "title": None}],
        )
    )
    assert memory.list()[0].metadata == {"id": 7, "source": "chat", "state": "draft"}


@pytest.mark.parametrize(
    "spelling",
    [
        "2026-03-15T00:00:00Z",
        "2026-03-15 01:00+01:00",
        "2026/03/15",
        "15.03.2026",
        "March 15, 2026",
        1773532800,
        1773532800000,
    ],
)
def test_dates_as_people_write_them(memory, tmp_path, spelling):
    memory.import_files(write_jsonl(tmp_path / "a.jsonl", [{"text": "x", "created_at": spelling}]))
    assert memory.list()[0].created_at.isoformat() == "2026-03-15T00:00:00+00:00"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_the_format_is_recognised_from_the_content_in_any_encoding(memory, tmp_path, encoding, monkeypatch):
    monkeypatch.setattr(text_format, "_SAMPLE_BYTES", 512)
    wanted = [f"Zoë’s café à São Paulo {'é' * number}" for number in range(40)]
    lines = "\n" + "\n\n".join(json.dumps({"text": text}, ensure_ascii=False) for text in wanted)
    (file := tmp_path / "export.txt").write_text(lines, encoding=encoding, newline="\r\n")
    memory.import_files(file)
    assert texts(memory.list()) == wanted


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.json", b'[\n {"text": "x"}\n]', "one JSON document"),
        ("export.jsonl", b'{"component_version": "1.2.0", "export_format_version": "1.0"}', INSTEAD),
        ("audit.json", b'{\n  "ok": true,\n  "tool": "memory_audit_export",\n  "records": []\n}', INSTEAD),
        ("audit.json", b'{"ok":true,"tool":"memory_audit_export","records":""}', INSTEAD),
        ("review.md", b"# Memory review queue\n\n- **Scope:** `user`\n", INSTEAD),
        ("a.png", bytes(range(256)), "not .*text"),
        ("a.jsonl", b'{"type": "entity"}\n{"type": "relation"}\n', "not memgui's JSON Lines"),
        ("a.csv", b"a,b\n1,2\n", "no header row with a column named “text”"),
    ],
)
def test_a_file_that_cannot_be_read_is_refused_with_the_cause(memory, tmp_path, name, content, cause):
    (file := tmp_path / name).write_bytes(content)
    with pytest.raises(InvalidInputError, match=f"{name} was not imported: .*{cause}"):
        memory.import_files(file)


def test_missing_oversized_and_own_files_are_refused(memory, store, tmp_path):
    huge = write(tmp_path / "huge.md", "- a line\n" * (6 << 20))
    for path, cause in (
        (tmp_path / "no.md", "does not exist"),
        (huge, "50 MiB"),
        (store.path, "store itself"),
        (store.path.parent, "no Markdown"),
    ):
        with pytest.raises(InvalidInputError, match=cause):
            memory.import_files(path)


def test_copies_are_stored_and_the_same_file_adds_nothing_wherever_it_is(memory, store, tmp_path):
    file = write_jsonl(
        tmp_path / "a.jsonl", ["same", "same", {"type": "journal", "text": "a turn", "speaker": "agent"}]
    )
    assert counts(memory.import_files(file, dry_run=True)) == (3, 0, 0, 0)
    assert memory.history() == []
    assert counts(memory.import_files(file)) == (3, 0, 0, 0)
    before = dump(store.path)
    assert (
        counts(memory.import_files(file))
        == counts(memory.import_files(shutil.copy(file, tmp_path / "b.jsonl")))
        == (0, 0, 3, 0)
    )
    assert dump(store.path) == before
    assert [(entry.speaker, entry.text) for entry in memory.journal()] == [("agent", "a turn")]


@posix_only
def test_the_same_rules_in_two_projects_are_two_memories_but_a_link_is_one(memory, tmp_path):
    for project in ("a", "b"):
        write(tmp_path / project / "AGENTS.md", "- Use pnpm.\n")
    (tmp_path / "a" / "CLAUDE.md").symlink_to("AGENTS.md")
    assert memory.import_files(tmp_path / "a").imported == memory.import_files(tmp_path / "b").imported == 1


def test_an_edited_file_takes_over_the_memories_that_it_made(memory, tmp_path):
    file = write(
        tmp_path / "MEMORY.md",
        "## A\n- Staging listens on port 5432\n- Moves elsewhere\n- Gets removed\n- Stays\n",
    )
    memory.import_files(file)
    ids = {record.text: record.id for record in memory.list()}
    write(
        file, "## A\n- Brand new thought\n- Staging listens on port 5433\n- Stays\n## B\n- Moves elsewhere\n"
    )
    assert counts(memory.import_files(file)) == (1, 2, 1, 0)
    assert memory.show(ids["Staging listens on port 5432"]).text == "Staging listens on port 5433"
    assert (memory.show(ids["Moves elsewhere"]).topic, memory.show(ids["Stays"]).source.line) == ("B", 4)
    assert memory.show(ids["Gets removed"]).state == "active"
    assert counts(memory.import_files(file)) == (0, 0, 4, 0)
    memory.undo()
    assert counts(memory.import_files(file)) == (1, 2, 1, 0)


def test_a_file_overwritten_with_other_memories_replaces_none(memory, tmp_path):
    memory.import_files(
        write_jsonl(
            tmp_path / "today.jsonl", ["Order 1001 was shipped to Lyon", "Order 1002 was shipped to Nice"]
        )
    )
    result = memory.import_files(
        write_jsonl(
            tmp_path / "today.jsonl", ["Order 1003 was shipped to Metz", "Order 1004 was shipped to Caen"]
        )
    )
    assert counts(result) == (2, 0, 0, 0)


def test_what_the_user_did_since_is_not_undone_by_importing_again(memory, tmp_path):
    file = write(tmp_path / "MEMORY.md", "- The cache lasts five minutes\n- Archive me\n")
    memory.import_files(file)
    edited, archived = memory.list()
    memory.edit(edited.id, text="The cache lasts five minutes at most")
    memory.archive(archived.id)
    assert counts(memory.import_files(file)) == (0, 0, 2, 0)
    write(file, "- The cache lasts nine minutes\n- Archive me\n")
    os.utime(file, (4e9, 4e9))  # an estimated date decides nothing
    assert counts(memory.import_files(file)) == (0, 0, 1, 1)
    assert texts(memory.list()) == ["The cache lasts five minutes at most"]


@pytest.mark.parametrize(
    ("resolution", "updated_at", "winner"),
    [
        ("keep_newer", "2026-01-05", "file"),
        ("keep_newer", "2025-12-01", "store"),
        ("keep_newer", None, "store"),
        ("keep_existing", "2026-01-05", "store"),
        ("keep_imported", "2025-12-01", "file"),
    ],
)
def test_newer_means_the_last_edit_and_a_recall_is_none(
    memory, clock, tmp_path, resolution, updated_at, winner
):
    record = memory.remember("store")
    clock.advance(20)
    memory.recall("store")
    file = write_jsonl(tmp_path / "a.jsonl", [{"id": record.id, "text": "file", "updated_at": updated_at}])
    result = memory.import_files(file, conflict_resolution=resolution)
    assert (texts(memory.list()), len(result.skipped)) == ([winner], int(winner == "store"))


def test_import_never_replaces_by_subject_and_names_a_repeated_id(memory, tmp_path):
    record = memory.remember("5432", topic="db", field="port")
    twice = {"id": new_id(), "text": "twice"}
    result = memory.import_files(
        write_jsonl(tmp_path / "a.jsonl", [{"text": "5433", "topic": "db", "field": "port"}, twice, twice])
    )
    assert (counts(result), memory.show(record.id).text) == ((2, 0, 0, 1), "5432")


def test_an_import_is_one_step_and_can_be_made_again_after_undo(memory, tmp_path):
    file = write_jsonl(tmp_path / "a.jsonl", ["one", {"type": "journal", "text": "turn"}])
    memory.import_files(file, write(tmp_path / "b.md", "- two\n"))
    memory.undo()
    assert (memory.list(), memory.journal()) == ([], [])
    assert counts(memory.import_files(file)) == (2, 0, 0, 0)
    assert (texts(memory.list()), texts(memory.journal()), len(memory.list(state="all"))) == (
        ["one"],
        ["turn"],
        2,
    )


def test_a_first_import_takes_over_nothing_that_was_written_by_hand(memory, tmp_path):
    memory.remember("Staging listens on port 5432")
    file = write(tmp_path / "MEMORY.md", "- Staging listens on port 5433\n")
    assert counts(memory.import_files(file, conflict_resolution="keep_imported")) == (1, 0, 0, 0)


def test_two_imports_of_one_file_at_once_add_it_once(memory, tmp_path):
    file = write_jsonl(tmp_path / "a.jsonl", [f"note {number}" for number in range(500)])
    with ThreadPoolExecutor(2) as pool:
        assert sorted(result.imported for result in pool.map(memory.import_files, [file, file])) == [0, 500]


def test_a_garbled_note_in_a_folder_is_skipped_and_not_taken_for_an_encrypted_archive(memory, tmp_path):
    write(tmp_path / "notes" / "good.md", "- good\n").with_name("bad.md").write_bytes(bytes(range(256)))
    result = memory.import_files(tmp_path / "notes")
    assert (result.imported, [skip.where for skip in result.skipped]) == (1, ["bad.md"])


@pytest.mark.parametrize(
    ("old", "new", "is_an_edit"),
    [
        ("Port: 5432", "Port: 5433", True),
        ("Tests need Redis", "Tests need Redis, and take about ten minutes on a laptop", True),
        ("缓存保留十分钟", "缓存保留五分钟", True),
        ("The intern is allergic to peanuts.", "The courier is allergic to peanuts.", False),
        ("Staging listens on port 5432", "Production listens on port 6000", False),
        ("Tests need Redis", "Lunch is at noon", False),
    ],
)
def test_only_an_edited_line_takes_a_memory_over(memory, tmp_path, old, new, is_an_edit):
    for text in (old, new):
        memory.import_files(write(tmp_path / "MEMORY.md", f"- {text}\n"))
    assert set(texts(memory.list())) == ({new} if is_an_edit else {old, new})


def test_renaming_a_heading_keeps_what_the_user_did(memory, tmp_path):
    bullets = "- Archive me\n- The proxy is on 8080\n- twin copy\n- twin copy\n- The cache lasts 5 minutes\n"
    memory.import_files(file := write(tmp_path / "MEMORY.md", f"## Old\n{bullets}"))
    archived, edited, *_, annotated = memory.list()
    memory.archive(archived.id)
    memory.edit(edited.id, text="The proxy is on 9090")
    memory.edit(annotated.id, metadata={"ticket": "OPS-1"})
    memory.approve(memory.consolidate()[0].id)
    assert counts(
        memory.import_files(write(file, f"## New\n{bullets.replace('5 minutes', '9 minutes')}"))
    ) == (0, 5, 0, 0)
    assert {(one.text, one.topic) for one in memory.list()} == {
        (text, "New") for text in ("The proxy is on 9090", "twin copy", "The cache lasts 9 minutes")
    }
    assert memory.show(annotated.id).metadata == {"ticket": "OPS-1"}
    assert counts(memory.import_files(file)) == (0, 0, 5, 0)


def test_a_project_that_was_renamed_adds_nothing(memory, tmp_path):
    memory.import_files(write(tmp_path / "old" / "MEMORY.md", "- Tests need Redis\n"))
    assert counts(memory.import_files((tmp_path / "old").rename(tmp_path / "new"))) == (0, 0, 1, 0)
    assert memory.list()[0].source.path == str(tmp_path.resolve() / "new" / "MEMORY.md")


def test_two_lines_with_one_id_do_not_take_turns_on_each_import(memory, tmp_path):
    same = "01890000-0000-7000-8000-000000000001"
    file = write_jsonl(tmp_path / "a.jsonl", [{"id": same, "text": "first"}, {"id": same, "text": "second"}])
    for _ in range(3):
        assert [one.reason for one in memory.import_files(file).skipped] == [
            "an earlier line has the same id"
        ]
        assert memory.show(same).text == "first"


def test_a_time_with_endless_minutes_is_skipped(memory, tmp_path):
    lines = [{"text": "odd", "created_at": f"2026-01-15 10:{'9' * 40}:00"}, {"text": "fine"}]
    result = memory.import_files(write_jsonl(tmp_path / "a.jsonl", lines))
    assert (result.imported, "is not a time" in result.skipped[0].reason) == (1, True)


def test_linking_an_export_names_the_next_step(memory, tmp_path):
    theirs = write(tmp_path / "export.jsonl", '{"component_version": "1", "export_format_version": "1.0"}')
    ours = write_jsonl(tmp_path / "a.jsonl", ["one"])
    for path, step in ((theirs, INSTEAD), (ours, "import it"), (tmp_path, "Link one of its files")):
        with pytest.raises(InvalidInputError, match=step):
            memory.sources().add(path)


def test_journal_entries_are_not_called_memories_nor_taken_for_them(memory, tmp_path):
    turns = [{"type": "journal", "text": text} for text in ("same", "other")]
    file = write_jsonl(tmp_path / "a.jsonl", [*turns, "same"])
    for _ in range(2):
        for dry_run in (True, False):
            result = memory.import_files(file, dry_run=dry_run)
            assert (result.message, result.imported) == ("1 new memory and 2 new journal entries.", 3)
        assert (texts(memory.list()), len(memory.journal())) == (["same"], 2)
        memory.undo()
    assert memory.import_files(write_jsonl(tmp_path / "b.jsonl", turns)).message == "2 new journal entries."


def test_endless_bad_lines_are_counted_and_the_first_are_listed(memory, tmp_path):
    result = memory.import_files(write(tmp_path / "a.jsonl", '{"text": "good"}\n' + "[]\n" * 10_500))
    assert (result.message, len(result.skipped)) == ("1 new memory, 10,500 skipped.", 10_001)
    assert result.skipped[-1].where == "500 more"


def test_copies_and_repeated_ids_are_told_apart_across_chunks(memory, tmp_path, monkeypatch):
    monkeypatch.setattr(plan, "_ENTRIES_AT_ONCE", 2)
    twice = {"id": new_id(), "text": "twice"}
    lines = [twice, "a", "b", "a", "c", "a", twice]
    assert counts(memory.import_files(write_jsonl(tmp_path / "a.jsonl", lines))) == (6, 0, 0, 1)
    assert counts(memory.import_files(write_jsonl(tmp_path / "a.jsonl", [*lines, "a"]))) == (1, 0, 6, 1)


def test_only_numbers_are_kept_for_each_line_of_an_earlier_import(memory, store, tmp_path):
    memory.import_files(file := write_jsonl(tmp_path / "a.jsonl", map(str, range(3000))))
    tracemalloc.start()
    earlier = ImportIndex(store, str(file.resolve()))
    size, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (len(earlier), size < 250 * 3000) == (3000, True)
