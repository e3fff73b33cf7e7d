import json

import pytest

from memgui.errors import InvalidInputError
from memgui.model import Query
from memgui.transfer.exporting import export
from memgui.transfer.selection import Selection
from tests.support import dump, texts, write, write_jsonl


def test_replace_archives_only_what_the_file_covers(memory, store, tmp_path):
    memory.remember("in the file", namespace="shop")
    file = memory.export(tmp_path / "a.cma", "cma").path
    memory.remember("goes", namespace="shop")
    memory.hold(memory.remember("held", namespace="shop").id)
    for text, values in (
        ("other project", {"namespace": "blog"}),
        ("other layer", {"layer": "episodic"}),
        ("secret", {"secrecy": "secret"}),
    ):
        memory.remember(text, **{"namespace": "shop"} | values)
    before = dump(store.path)
    preview = memory.import_files(file, strategy="replace", dry_run=True)
    assert sorted((one.fate, one.text) for one in preview.changes) == [
        ("archived", "goes"),
        ("skipped", "held"),
    ]
    assert dump(store.path) == before
    assert memory.import_files(file, strategy="replace").archived == 1
    assert texts(memory.list(state="archived")) == ["goes"]
    memory.undo()
    assert memory.list(state="archived") == []


def test_markdown_replaces_only_its_own_lines_and_they_can_come_back(memory, tmp_path):
    file = write(tmp_path / "MEMORY.md", "- Stays\n- Goes away\n")
    memory.import_files(file, write(tmp_path / "notes.md", "- Another file\n"))
    memory.import_files(write(file, "- Stays\n"), strategy="replace")
    assert texts(memory.list(state="archived")) == ["Goes away"]
    assert memory.import_files(write(file, "- Stays\n- Goes away\n")).imported == 1
    assert len(memory.list()) == len(memory.list(state="all")) == 3


def test_a_line_that_cannot_be_read_stops_the_archiving(memory, tmp_path):
    memory.remember("may be the torn one")
    result = memory.import_files(
        write(tmp_path / "a.jsonl", '{"text": "good"}\n{"text": "torn'), strategy="replace"
    )
    assert (result.imported, result.archived, result.skipped[-1].where) == (1, 0, "replace")
    with pytest.raises(InvalidInputError, match="strategy must be"):
        memory.import_files(tmp_path / "a.jsonl", strategy="erase")


def test_the_preview_shows_the_differences_and_keep_imported_takes_them(memory, other, tmp_path):
    record = memory.remember("port 5432", tags=["db"])
    other.import_files(file := memory.export(tmp_path / "a.jsonl", "jsonl").path)
    other.edit(record.id, text="port 5433", title="Added", tags=["db", "x"])
    (change,) = other.import_files(file, conflict_resolution="keep_imported", dry_run=True).changes
    assert (change.fate, change.stored_text, change.text) == ("changed", "port 5433", "port 5432")
    assert change.fields == ["title: Added → none", "tags: db, x → db"]
    other.import_files(file, conflict_resolution="keep_imported")
    assert (other.show(record.id).text, other.show(record.id).title) == ("port 5432", None)
    (hidden,) = other.import_files(
        write_jsonl(tmp_path / "b.jsonl", [{"text": "hunter2", "secrecy": "secret"}]), dry_run=True
    ).changes
    assert "hunter2" not in repr(hidden)


@pytest.mark.parametrize("name", ["jsonl", "csv", "cma"])
@pytest.mark.parametrize(
    "only",
    [{"tag": "db"}, {"topic": "A"}, {"kind": "belief"}, {"session": "s"}, {"created_to": "2021-01-01"}],
)
def test_a_filtered_export_covers_only_what_its_filter_matches(memory, other, tmp_path, name, only):
    matching = {"tags": ["db"], "topic": "A", "kind": "belief", "session_id": "s", "created_at": "2020-01-01"}
    memory.remember("in the file", **matching)
    memory.remember("left out", secrecy="secret", **matching)
    memory.remember("likes tabs", kind="preference")
    file = memory.export(tmp_path / "a", name, **only).path
    memory.remember("goes", **matching)
    result = memory.import_files(file, strategy="replace")
    assert (result.unchanged, texts(memory.list(state="archived"))) == (1, ["goes"])
    other.import_files(file)
    assert [one.metadata for one in other.list()] == [{}]


@pytest.mark.parametrize("name", ["jsonl", "csv", "cma", "markdown"])
@pytest.mark.parametrize(
    "selection",
    [Selection(keys=[1]), *(Selection(query=one) for one in (Query(text="first"), Query(as_of=1)))],
)
def test_a_selection_covers_nothing_else_even_under_a_known_name(memory, store, tmp_path, name, selection):
    memory.import_files(file := write(tmp_path / "a", "- first\n- second\n"))
    export(store, file, name, selection, overwrite=True)
    assert memory.import_files(file, strategy="replace").archived == 0


def test_secrets_are_covered_only_by_an_export_that_had_them(memory, tmp_path):
    memory.import_files(file := write_jsonl(tmp_path / "a.jsonl", ["open", "hunter2"]))
    memory.edit(memory.search("hunter2")[0].id, secrecy="secret")
    memory.export(whole := tmp_path / "whole.jsonl", "jsonl", include=["secret"])
    memory.export(file, "jsonl", overwrite=True)
    write_jsonl(file, [json.loads(file.read_text()), {"text": "added", "secrecy": "secret"}])
    assert memory.import_files(file, strategy="replace").archived == 0
    memory.import_files(whole, strategy="replace")
    assert texts(memory.list(state="archived")) == ["added"]


@pytest.mark.parametrize("mark", ["torn", {"unknown": 1}, {"tag": ""}, 5])
def test_a_filter_that_cannot_be_read_covers_nothing(memory, tmp_path, mark):
    memory.remember("stays")
    file = write_jsonl(tmp_path / "a.jsonl", [{"text": "new", "export_filter": mark}])
    result = memory.import_files(file, strategy="replace")
    assert (result.imported, result.archived) == (1, 0)
