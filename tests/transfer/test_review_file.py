import re

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from memgui.cli import root
from tests.support import dump, fresh_store, texts, write
from tests.transfer.samples import TEXTS


@pytest.fixture
def edited(memory, tmp_path):
    """Exports the review file, and gives a function that makes replacements in it."""
    place = {"scope": "repository", "namespace": "shop", "topic": "db"}
    memory.remember("5432", field="port", **place)
    memory.remember("Run:\n\n```sh\nmake <seed>\n```", kind="belief", **place)
    for text in ("Zoë’s copy", "Zoë’s copy", "Old news"):
        memory.remember(text)
    memory.consolidate()
    memory.export(file := tmp_path / "review.md", "review")
    original = file.read_text(encoding="utf-8")

    def edit(*pairs):
        text = original
        for old, new in pairs:
            assert old in text
            text = text.replace(old, new)
        return write(file, text)

    return edit


def test_the_layout(edited):
    text = edited().read_text(encoding="utf-8")
    assert re.match(r"# Memory review — default \(user scope\)\nGenerated: 20", text)
    assert "# Memory review — shop (repository scope)\n\n## db\n- port: 5432 (fact, seq 1)\n" in text
    assert "\n- [ ] duplicate: " in text


def test_edits_new_lines_ticks_and_deletions_are_one_step(memory, edited):
    before = texts(memory.list())
    file = edited(
        ("5432 (fact, seq 1)", "5433 (fact, seq 1)\n* host: db.internal (belief)"),
        ("make", "just"),
        ("- [ ]", "- [X]"),
        ("- Old news (fact, seq 5)\n", ""),
    )
    preview = memory.import_files(file, dry_run=True)
    assert [one.fate for one in preview.changes] == ["changed", "new", "changed", "skipped", "approved"]
    assert "its line was deleted" in preview.skipped[0].reason
    result = memory.import_files(file, strategy="replace")
    assert (result.imported, result.updated, result.approved, result.archived, result.skipped) == (
        1,
        2,
        1,
        1,
        [],
    )
    assert sorted(texts(memory.list())) == [
        "5433",
        "Run:\n\n```sh\njust <seed>\n```",
        "Zoë’s copy",
        "db.internal",
    ]
    host = memory.get("db", "host", scope="repository", namespace="shop")
    assert (host.kind, host.origin, memory.get("db", "port").revision) == ("belief", "user", 2)
    assert memory.import_files(file, strategy="replace").step is None
    memory.undo()
    assert (texts(memory.list()), len(memory.proposals())) == (before, 1)


def test_a_memory_that_changed_since_is_a_conflict(memory, edited):
    port, old = memory.get("db", "port"), memory.search("news")[0]
    memory.edit(port.id, text="6000")
    memory.edit(old.id, text="Fresh news")
    assert memory.import_files(edited()).skipped == []
    file = edited(("5432", "5433"), ("- Old news (fact, seq 5)\n", ""))
    assert memory.import_files(file, strategy="replace").conflicts == 2
    assert (memory.show(port.id).text, memory.show(old.id).state) == ("6000", "active")
    assert memory.import_files(file, conflict_resolution="keep_imported").updated == 1


def test_holds_tombstones_and_agents_are_respected(memory, agent, edited):
    memory.hold(memory.get("db", "port").id)
    memory.forget(memory.search("news")[0].id, confirm=True)
    result = agent.import_files(
        edited(("5432", "5433"), ("Old news", "Older news"), ("- [ ]", "- [x]")),
        conflict_resolution="keep_imported",
    )
    assert [skip.reason for skip in result.skipped] == [
        "it was forgotten",
        "the memory is on legal hold",
        "only a person can approve a proposal",
    ]
    assert result.step is None


def test_a_moved_line_changes_its_topic_and_a_copied_one_is_new(memory, edited):
    line = "- port: 5432 (fact, seq 1)\n"
    result = memory.import_files(
        edited((f"## db\n{line}", f"## ports\n- spare: 1 (fact, seq 1)\n{line}## db\n"))
    )
    assert (result.imported, result.updated, memory.get("ports", "port").revision) == (1, 1, 2)


def test_in_another_store_the_numbers_mean_nothing(other, edited):
    other.remember("unrelated")
    assert other.import_files(edited(), strategy="replace").imported == 5
    assert (len(other.list()), other.import_files(edited()).unchanged) == (6, 5)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_saving_it_in_an_editor_changes_nothing(memory, store, edited, encoding):
    file, before = edited(("\n  ", "\n\t"), (")\n", ")  \n\n")), dump(store.path)
    file.write_text(file.read_text(encoding="utf-8"), encoding=encoding, newline="\r\n")
    result = memory.import_files(file, strategy="replace")
    assert (result.unchanged, result.skipped, dump(store.path)) == (5, [], before)


@settings(max_examples=30)
@given(
    st.lists(
        st.fixed_dictionaries(
            {"text": TEXTS}, optional=dict.fromkeys(("field", "topic", "kind", "namespace"), TEXTS)
        ),
        min_size=1,
        max_size=4,
    )
)
def test_an_untouched_file_changes_nothing(memories):
    with fresh_store() as (store, memory):
        for values in memories:
            memory.remember(**values)
        result = memory.import_files(
            memory.export(store.path.with_name("a.md"), "review").path, strategy="replace"
        )
        assert (result.unchanged, result.skipped, result.step) == (len(memory.list()), [], None)


def without_the_list(file):
    return write(file, file.read_text(encoding="utf-8").partition("<!-- memgui lines")[0])


@pytest.mark.parametrize(("seqs", "the_list"), [(False, True), (True, False)])
def test_a_changed_line_is_a_revision_without_its_seq_or_the_list(memory, edited, seqs, the_list):
    file = edited(("5432", "5444"), ("Old news", "Old news, retold"), ("make", "just"))
    if not seqs:
        write(file, re.sub(r"\(\w+, seq \d+\)", "", file.read_text(encoding="utf-8")))
    result = memory.import_files(file if the_list else without_the_list(file), strategy="replace")
    assert (result.imported, result.updated, result.archived, result.skipped) == (0, 3, 0, [])
    assert (memory.get("db", "port").text, memory.search("seed")[0].kind) == ("5444", "belief")
    again = memory.import_files(file, strategy="replace")
    assert (again.unchanged, again.skipped, again.step) == (5, [], None)


def test_a_line_without_its_seq_still_meets_a_later_change_as_a_conflict(memory, edited):
    memory.edit(memory.get("db", "port").id, text="6000")
    result = memory.import_files(edited(("5432 (fact, seq 1)", "5444")))
    assert (result.imported, result.conflicts, memory.get("db", "port").text) == (0, 1, "6000")


def test_a_field_never_gets_a_second_value(memory, edited):
    assert memory.import_files(edited(("seq 1)", "seq 1)\n- port: 1"))).conflicts == 1
    file = without_the_list(edited(("5432 (fact, seq 1)", "5444")))
    assert memory.import_files(file).conflicts == 1
    assert memory.import_files(file, conflict_resolution="keep_imported").updated == 1
    assert (len(memory.list()), memory.get("db", "port").text) == (5, "5444")


def test_without_the_list_another_stores_numbers_overwrite_nothing(other, edited):
    other.remember("unrelated")
    assert other.import_files(without_the_list(edited())).imported == 5
    result = other.import_files(without_the_list(edited(("Old news", "Something else"))))
    assert (result.imported, result.updated, "unrelated" in texts(other.list())) == (1, 0, True)


@pytest.mark.parametrize("command", ["consolidate", "dream", "cleanup-sessions"])
def test_a_job_replaces_only_an_unedited_review_file(memory, store, tmp_path, command):
    def run(file, **environment):
        arguments = [command, "--export-review", str(file), "--store", str(store.path)]
        return CliRunner().invoke(root, arguments, env=environment)

    memory.remember("a copy")
    file = tmp_path / "review.md"
    assert run(file).exit_code == 0
    memory.remember("newer")
    assert (run(file).exit_code, "newer" in file.read_text(encoding="utf-8")) == (0, True)
    memory.remember("a copy")
    before = dump(store.path)
    for content in (file.read_bytes().replace(b"newer", b"edited"), file.read_bytes() + b"- x", b"\xff", b""):
        file.write_bytes(content)
        result = run(file)
        assert (result.exit_code, "exists already" in result.output, file.read_bytes()) == (1, True, content)
    result = run(new := tmp_path / "new.md", MEMGUI_PASSPHRASE="sesame")
    assert (result.exit_code, "unset MEMGUI_PASSPHRASE" in result.output, new.exists()) == (1, True, False)
    assert (run(tmp_path / "no" / "a.md").exit_code, dump(store.path)) == (1, before)


def test_a_guessed_field_or_seq_neither_shows_nor_changes_a_secret(memory, tmp_path):
    memory.remember("hunter2", field="password", secrecy="secret")
    file = write(tmp_path / "a.md", "# Memory review — default (user scope)\n- password: x (fact, seq 1)\n")
    preview = memory.import_files(file, conflict_resolution="keep_imported", dry_run=True)
    assert ([one.fate for one in preview.changes], "hunter2" in repr(preview)) == (["skipped"], False)
