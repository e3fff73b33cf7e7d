import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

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
