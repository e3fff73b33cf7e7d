import csv
import hashlib

import pytest
from hypothesis import given, settings

import memgui
from memgui.domain.diff import changed_fields
from memgui.errors import CancelledError, InvalidInputError, PassphraseError, UnconfirmedError
from memgui.formats import escaping
from memgui.proposals.review import cases
from memgui.transfer import selection
from memgui.transfer.exporting import export
from memgui.transfer.file_formats import FORMATS
from memgui.transfer.selection import CONCEALED, Selection
from memgui.util.progress import Progress
from tests.support import files_holding, fresh_store, other_process, posix_only, texts, write
from tests.transfer.samples import TEXTS, fill, same_memories


def test_json_lines_loses_nothing(memory, other, tmp_path):
    fill(memory, tmp_path)
    result = memory.export(file := tmp_path / "a.jsonl", "jsonl", include_raw_journal=True, include=CONCEALED)
    content = file.read_bytes()
    assert (result.record_count, result.size_bytes, result.checksum) == (
        8,
        len(content),
        hashlib.sha256(content).hexdigest(),
    )
    other.import_files(file)
    same_memories(memory, other)
    assert other.import_files(file).unchanged == memory.import_files(file).unchanged == 8


@pytest.mark.parametrize("name", FORMATS)
def test_secrets_stay_out_unless_named_and_a_passphrase_never_gives_plaintext(memory, tmp_path, name):
    def holds(text):
        return any(
            form in file.read_text(encoding="utf-8")
            for form in (text, str(list(text.encode()))[1:-1].replace(" ", ""))
        )

    fill(memory, tmp_path)
    memory.edit(memory.remember("hunter2").id, secrecy="secret")
    memory.consolidate()
    file, journal = tmp_path / "out", FORMATS[name].holds_journal
    assert memory.export(file, name, include_raw_journal=journal).left_out == 2 + journal
    assert (holds("From a file"), holds("hunter2"), holds("under seal")) == (True, False, False)
    assert (
        memory.export(file, name, include_raw_journal=journal, include=["secret"], overwrite=True).left_out
        == journal
    )
    assert (holds("hunter2"), holds("under seal")) == (True, False)
    with pytest.raises(PassphraseError):
        memory.export(tmp_path / "never", name, passphrase="" if name == "cma" else "sesame")
    assert not (tmp_path / "never").exists()


def test_a_memory_that_became_secret_stays_out_of_the_past_too(memory, tmp_path):
    memory.edit(memory.remember("hunter2").id, secrecy="secret")
    result = memory.export(tmp_path / "a", "jsonl", as_of=1)
    assert (result.record_count, result.left_out) == (0, 1)


def test_a_file_is_replaced_only_on_request_and_only_by_a_whole_one(memory, store, tmp_path):
    memory.remember("one")
    file, seen = write(tmp_path / "out" / "a.jsonl", "mine"), []
    with pytest.raises(UnconfirmedError, match="exists already"):
        memory.export(file, "jsonl")
    with pytest.raises(CancelledError):
        export(store, file, "jsonl", overwrite=True, progress=Progress(seen.append, lambda: bool(seen)))
    for path, cause in (
        (store.path, "store itself"),
        (file.parent, "not a file"),
        (tmp_path / "no" / "a", "does not exist"),
    ):
        with pytest.raises(InvalidInputError, match=cause):
            memory.export(path, "jsonl", overwrite=True)
    assert (list(file.parent.iterdir()), file.read_text()) == ([file], "mine")


@posix_only
def test_an_export_is_private(memory, tmp_path):
    memory.export(file := tmp_path / "a.jsonl", "jsonl")
    assert file.stat().st_mode & 0o777 == 0o600


def test_the_next_start_removes_what_a_killed_export_had_written(memory, store, tmp_path):
    script = """
import pathlib, sys, memgui
from memgui.util.progress import Progress
from memgui.transfer.exporting import export
stop = Progress(lambda status: status.label == "Finishing" and input("written\\n"))
export(memgui.open(sys.argv[1])._store, pathlib.Path(sys.argv[2]), "jsonl", progress=stop)
"""
    memory.remember("quokka " * 10_000)
    (folder := tmp_path / "out").mkdir()
    with other_process(script, store.path, folder / "a.jsonl"):
        memgui.open(store.path).close()
        assert len(files_holding(folder, "quokka")) == 1
    assert [one.suffix for one in folder.iterdir()] == [".partial"]
    memgui.open(store.path).close()
    assert list(folder.iterdir()) == []


def test_a_filter_a_selection_and_layers_narrow_an_export(memory, store, tmp_path):
    fill(memory, tmp_path)
    assert memory.export(tmp_path / "a", "csv", namespace="shop").record_count == 1
    assert export(store, tmp_path / "b", "csv", Selection(layers=("working", "procedural"))).record_count == 2
    assert export(store, tmp_path / "c", "audit", Selection(keys=[1])).record_count == 2
    with pytest.raises(InvalidInputError, match="raw journal"):
        memory.export(tmp_path / "d", "csv", include_raw_journal=True)


@given(TEXTS)
def test_escaping_can_be_taken_back(text):
    if all(character.isprintable() for character in text):
        assert escaping.unescape(escaping.escape(text)) == text


def test_no_cell_runs_as_a_formula_and_the_rows_import_again(memory, other, tmp_path):
    fill(memory, tmp_path)
    for text in ("+1", "-1", "@A1", " =A1", "\tx", "'=1", "'quoted"):
        memory.remember(text, topic="=A1", tags=["=A1"])
    file = tmp_path / memory.export(tmp_path / "a.csv", "csv").path
    assert file.read_bytes().startswith(b"\xef\xbb\xbf")
    with file.open(encoding="utf-8-sig", newline="") as stream:
        assert [
            cell for row in csv.reader(stream) for cell in row if cell.lstrip(" ").startswith(tuple("=+-@\t"))
        ] == []
    assert other.import_files(file).imported == 11
    for record in other.list():
        assert changed_fields(memory.show(record.id), record).keys() <= {"attachments"}


def test_a_row_edited_in_a_spreadsheet_is_a_revision_unless_the_memory_moved_on(memory, tmp_path):
    memory.remember("port 1")
    moved_on = memory.remember("port 2")
    file = tmp_path / memory.export(tmp_path / "a.csv", "csv").path
    memory.edit(moved_on.id, text="port 3")
    result = memory.import_files(write(file, file.read_text(encoding="utf-8").replace("port ", "gate ")))
    assert (result.updated, result.conflicts, sorted(texts(memory.list()))) == (1, 1, ["gate 1", "port 3"])


@settings(max_examples=15)
@given(TEXTS)
def test_any_text_survives_csv_but_for_its_line_ends(text):
    with fresh_store() as (store, memory), fresh_store() as (_, other):
        memory.remember(text)
        other.import_files(memory.export(store.path.with_name("a.csv"), "csv").path)
        assert texts(other.list()) == [text.replace("\r\n", "\n").replace("\r", "\n")]
        assert memory.import_files(store.path.with_name("a.csv")).unchanged == 1


@pytest.mark.parametrize(
    ("content", "encoding"),
    [
        ('text,created_at,trust\n"Zoë, a\nb",2026-03-15,0.5\n', "utf-8"),
        ('My notes\n\nText;Created At;Trust\n\n"Zoë, a\nb";15.03.2026;0,5\n;;\n', "cp1252"),
        ('```csv\ntext,created_at,trust\n"Zoë, a\nb",2026-03-15,0.5\n```\n', "utf-8"),
        ('text\tcreated_at\ttrust\t\n"Zoë, a\nb"\tMarch 15, 2026\t0.5\t\n', "utf-16"),
        (
            'sep=;\ntext; created_at; trust\n"Zoë, a\nb"; 2026/03/15; 0.5\ntext; created_at; trust',
            "utf-8-sig",
        ),
    ],
)
def test_csv_as_spreadsheets_save_it(memory, tmp_path, content, encoding):
    (file := tmp_path / "notes.txt").write_text(content, encoding=encoding, newline="\r\n")
    assert memory.import_files(file).skipped == []
    assert [(one.text, f"{one.created_at:%F}", one.trust, one.metadata) for one in memory.list()] == [
        ("Zoë, a\nb", "2026-03-15", 0.5, {})
    ]


def test_doubtful_rows_are_named_with_the_cause(memory, tmp_path):
    result = memory.import_files(
        write(tmp_path / "a.csv", 'text,created_at\ngood,\nx,01/02/2026\na, b,2026-01-01\n"open,\n')
    )
    assert texts(memory.list()) == ["good"]
    for skip, (line, cause) in zip(
        result.skipped, ((3, "more than one date"), (4, "more cells"), (5, "quotation marks")), strict=True
    ):
        assert (skip.where, cause in skip.reason) == (f"a.csv, line {line}", True)


@pytest.mark.parametrize("name", ["markdown", "review"])
def test_markdown_comes_into_a_fresh_store_as_it_left(memory, other, tmp_path, name):
    def said(side):
        names = ["scope", "namespace", "topic", "field", "text"] + ["title"] * (name == "markdown")
        return {tuple(getattr(one, name) for name in names) for one in side.list()}

    awkward = ["<script>\\<b> ![a](x.png)", "Note: no field", "**Bold**\nno title", "a\n\n## b\n- c\n\n    d"]
    for text in awkward:
        memory.remember(text)
        memory.remember(text, title="<i>A** title", scope="repository", namespace="<shop>", topic="A > <B>")
        for field in ("port", "a: b", "more than three words", "<url>:"):
            memory.remember(text, field=field, topic=f"Topic {awkward.index(text)}")
    file = memory.export(tmp_path / "a.md", name).path
    assert other.import_files(file).skipped == []
    assert said(other) == said(memory)
    assert other.import_files(file).unchanged == 24


def test_an_edited_markdown_export_imports_again(memory, other, tmp_path):
    memory.remember("Staging listens on port 5432", title="Port")
    other.import_files(file := tmp_path / memory.export(tmp_path / "a.md", "markdown").path)
    write(file, file.read_text(encoding="utf-8").replace("5432", "5433") + "\nA new\nparagraph\n")
    result = other.import_files(file)
    assert (result.imported, result.updated) == (1, 1)
    assert sorted(texts(other.list())) == ["A new\nparagraph", "Staging listens on port 5433"]


def test_proposals_are_read_a_few_at_a_time(memory, tmp_path, monkeypatch):
    for text in ("alpha", "beta", "gamma") * 2:
        memory.remember(f"{text} copy")
    memory.consolidate()
    sizes, load = [], cases.load
    monkeypatch.setattr(selection, "_AT_ONCE", 2)
    monkeypatch.setattr(cases, "load", lambda store, keys: sizes.append(len(keys)) or load(store, keys))
    memory.export(file := tmp_path / "review.md", "review")
    assert (sizes, file.read_text(encoding="utf-8").count("- [ ] duplicate")) == ([2, 1], 3)
