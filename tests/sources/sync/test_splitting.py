"""What release 0.1.0 made one memory of unrelated blocks is split, and nothing is lost or shown by that."""

import pytest

import memgui
from memgui.errors import ConflictError
from memgui.memories import browsing, editing
from memgui.model import Query
from tests.store import version_1
from tests.store.version_1 import EXPECTED
from tests.support import change, files_holding, texts, write

RULES = EXPECTED["files"]["shop/CLAUDE.md"]
PRICES = [
    "The wholesale margin is forty percent.",
    "Rounded up",
    "| Tier | Discount |\n|---|---|\n| Gold | 12% |",
]


def earlier(words):
    return next(record for record in EXPECTED["records"] if words in record["text"])


def under(memory, topic):
    return sorted(memory.list(topic=topic), key=lambda record: record.source.line)


@pytest.fixture
def memory(path, home):
    with memgui.open(version_1.with_its_files(path, home), actor="user") as upgraded:
        upgraded.sources().sync()
        yield upgraded


def test_the_first_piece_keeps_the_history_and_all_are_kept_as_the_whole_was(memory, home):
    whole, pieces = earlier("wholesale"), under(memory, "Prices")
    assert (texts(pieces), pieces[0].id) == (PRICES, whole["id"])
    assert [event.after.text for event in memory.history(whole["id"])] == [whole["text"]] * 2 + PRICES[:1]
    assert {(piece.secrecy, piece.retention, piece.created_at) for piece in pieces} == {
        ("secret", "forever", memory.history(whole["id"])[0].after.created_at)
    }
    assert texts(under(memory, "Servers")) == ["The build server is restarted every night."]
    assert (home / "shop/CLAUDE.md").read_text() == RULES


def test_nothing_else_changes_and_a_waiting_edit_still_waits(memory, home):
    split = {earlier(words)["id"] for words in ("wholesale", "build server")}
    assert {
        record["id"]: record["revision"] for record in EXPECTED["records"] if record["id"] not in split
    } == {
        record["id"]: memory.show(record["id"]).revision
        for record in EXPECTED["records"]
        if record["id"] not in split
    }
    assert [source.state for source in memory.sources().list()] == ["in step"] * 2
    memory.sources().write_back()
    assert (home / "shop/CLAUDE.md").read_text() == RULES.replace("the first of", "the second of")


def test_a_held_memory_is_split_only_once_it_is_released(memory):
    (held,) = under(memory, "Audit")
    assert held.text == earlier("ledger")["text"]
    change(memory._store, editing.releasing(), held)
    assert texts(under(memory, "Audit"))[:2] == [
        "The ledger is closed on the last working day.",
        "Europe only",
    ]


@pytest.mark.parametrize("way", ["sync", "import"])
def test_the_pieces_of_a_forgotten_block_do_not_come_back(memory, path, home, way):
    if way == "import":
        memory.sources().remove(home / "shop")
        memory.import_files(write(home / "shop/AGENTS.md", RULES[RULES.index("## Suppliers") :]))
    assert memory.list(topic="Suppliers") == []
    assert files_holding(path.parent, "quince", "Marmalade", "Pearworks") == []


def test_importing_a_file_again_adds_no_pieces_beside_the_whole(path, home):
    with memgui.open(version_1.with_its_files(path, home), actor="user") as memory:
        memory.sources().remove(home / "shop")
        assert memory.import_files(home / "shop/CLAUDE.md").imported == 0
        assert texts(under(memory, "Prices")) == [earlier("wholesale")["text"]]


@pytest.mark.parametrize("position", [0, 2])
def test_forgetting_one_piece_reaches_the_history_and_leaves_the_others(memory, path, home, position):
    pieces = under(memory, "Prices")
    assert memory.forget(pieces[position].id).remains.records == []
    memory.forget(pieces[position].id, confirm=True)
    memory.sources().sync()
    staying = PRICES[:position] + PRICES[position + 1 :]
    versions = [listed.version.content.text for listed in memory.sources().versions(home / "shop/CLAUDE.md")]
    assert texts(under(memory, "Prices")) == staying
    assert all(text in version for text in staying for version in versions)
    assert files_holding(path.parent, forgotten := "wholesale" if position == 0 else "| Gold |") == []
    memory.restore(version_1.BACKUP, version_1.PASSPHRASE, confirm=True)
    assert files_holding(path.parent, forgotten) == []
    assert bool(memory.search("wholesale")) == (position != 0)
    assert bool(memory.search("Gold")) == (position == 0)
    assert any("replaced" in str(file) for file in files_holding(path.parent, "Rounded up"))


def test_a_piece_that_is_marked_secret_is_concealed_in_the_history_too(memory):
    change(memory._store, editing.releasing(), under(memory, "Audit")[0])
    first, second, _ = under(memory, "Audit")
    memory.edit(second.id, secrecy="secret")
    as_it_was = Query(topic="Audit", as_of=memory.history(first.id)[0].seq, without_secrets=True)
    assert (browsing.find(memory._store, as_it_was, None), memory.show(first.id).secrecy) == ([], "public")


def test_a_marker_in_the_file_archives_its_directive_and_brings_it_back(memory, home):
    marked = "<!-- observed: 2025-05-10 | status: {} -->\n\n- Prefer meetings on Mondays.\n"
    memory.sources().add(file := write(home / "workspace/USER.md", marked.format("active")))
    (record,) = memory.list(source=str(file))
    for status, state in (("superseded", "archived"), ("active", "active")):
        write(file, marked.format(status))
        assert (memory.show(record.id).state, memory.sources().write_back(record.id)) == (state, [])


def test_a_revision_from_before_the_split_is_not_written_over_the_first_piece(memory):
    first = under(memory, "Prices")[0]
    with pytest.raises(ConflictError, match=r"from before memory .* was split"):
        editing.restore_revision(memory._store, first.id, 1)
    memory.edit(first.id, text="The wholesale margin is ten percent.")
    assert editing.restore_revision(memory._store, first.id, first.revision).record.text == PRICES[0]


def test_a_piece_that_is_marked_secret_conceals_the_whole_in_a_restored_backup(memory):
    change(memory._store, editing.releasing(), under(memory, "Audit")[0])
    memory.edit(under(memory, "Audit")[1].id, secrecy="secret")
    memory.restore(version_1.BACKUP, version_1.PASSPHRASE, confirm=True)
    assert [record.secrecy for record in under(memory, "Audit")] == ["secret"]
