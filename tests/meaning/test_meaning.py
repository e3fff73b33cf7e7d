import shutil
import subprocess
import sys

import pytest

import memgui
from memgui import meaning
from memgui.errors import CancelledError, ModelError
from memgui.memories import browsing
from memgui.model import Actor
from memgui.util.progress import Progress
from tests.store.query.test_plans import statements
from tests.support import ROOT, sql, texts, write, write_jsonl

NOTES = [
    "The user is allergic to peanuts",
    "Invoices go out on the first of the month",
    "Deploys happen on Tuesdays",
]


@pytest.fixture
def indexed(memory, store, model):
    for note in NOTES:
        memory.remember(note)
    assert memory.search("dietary restrictions, nuts") == []
    assert meaning.index(store, model).embedded == 3
    return memory


def test_search_finds_other_words_and_not_nonsense(indexed):
    assert (
        texts(indexed.search("dietary restrictions, nuts"))
        == texts(indexed.recall("food allergy"))
        == NOTES[:1]
    )
    assert indexed.search("xylophone zebra") == []
    assert indexed.search("food allergy", kind="decision") == []


def test_new_edited_and_forgotten_memories_follow_by_themselves(indexed, store):
    record = indexed.remember("The cat sleeps on the sofa")
    assert texts(indexed.search("kitten napping")) == [record.text]
    indexed.edit(record.id, text="The car is parked in the garage")
    assert (indexed.search("kitten napping"), len(indexed.search("where do we keep our vehicle"))) == ([], 1)
    assert texts(indexed.search("kitten napping", as_of=4)) == [record.text]
    indexed.forget(record.id, confirm=True)
    assert (
        indexed.search("where do we keep our vehicle"),
        sql(store.path, "SELECT count(*) FROM vectors"),
    ) == ([], [(3,)])


def test_a_long_memory_is_found_by_any_paragraph(indexed):
    record = indexed.remember(
        "Filler about build tools and compilers.\n\n" * 40 + "The cat sleeps on the sofa"
    )
    assert [hit.id for hit in indexed.search("kitten napping")] == [record.id]


def test_an_exact_identifier_ranks_first(indexed):
    for text in (
        "Retry errors: a connection reset error means the connection was reset",
        "Saw ERR_CONN_RESET once",
        "err conn reset, err conn reset",
    ):
        indexed.remember(text)
    assert (
        indexed.search("what is the connection reset error ERR_CONN_RESET?")[0].text
        == "Saw ERR_CONN_RESET once"
    )


def test_the_answer_in_the_next_turn_is_found(indexed):
    for text, session in (
        ("Which pet did you adopt?", "s"),
        ("Unrelated remark", "other"),
        ("Her name is Biscuit", "s"),
    ):
        indexed.remember(text, session_id=session)
    assert texts(indexed.search("adopt")) == ["Which pet did you adopt?", "Her name is Biscuit"]


def test_similar_memories(indexed, store):
    indexed.remember("The user cannot eat peanuts")
    meaning.catch_up(store)
    assert texts(browsing.similar(store, 1)) == ["The user cannot eat peanuts"]


def test_the_vectors_are_read_once_whoever_asks(indexed, store):
    indexed.search("food allergy")
    with statements() as seen:
        assert memgui.Memory(store.acting_as(Actor("helper", "mcp"))).search("food allergy")
    assert [values[0] for sql, values in seen if "FROM vectors WHERE id >" in sql] == [len(NOTES)]


def test_embedding_resumes_where_it_was_stopped(memory, store, model, tmp_path):
    memory.import_files(write_jsonl(tmp_path / "a.jsonl", [f"note {number}" for number in range(450)]))
    seen = []
    with pytest.raises(CancelledError):
        meaning.index(store, model, Progress(seen.append, lambda: bool(seen)))
    assert (meaning.index(store).embedded, meaning.index(store).embedded) == (250, 0)


def test_a_restore_brings_the_vectors_and_drops_the_cached_ones(indexed):
    backup = indexed.backup(passphrase="passphrase")
    indexed.remember("The cat sleeps on the sofa")
    assert indexed.search("kitten napping")
    indexed.restore(backup, "passphrase", confirm=True)
    indexed.remember("The car is parked in the garage")
    assert (
        indexed.search("kitten napping"),
        len(indexed.search("where do we keep our vehicle")),
        len(indexed.search("food allergy")),
    ) == ([], 1, 1)


def test_without_its_model_everything_works_on_words(memory, store, model, tmp_path):
    memory.remember(NOTES[0])
    meaning.index(store, folder := shutil.copytree(model, tmp_path / "model"))
    shutil.rmtree(folder)
    assert (len(memory.search("peanuts")), memory.consolidate()) == (1, [])
    with pytest.raises(ModelError, match="does not hold"):
        meaning.index(store, tmp_path)
    write(folder / "tokenizer.json", "{}"), write(folder / "model.onnx", "junk")
    with pytest.raises(ModelError, match="does not hold a working"):
        meaning.index(store, shutil.move(folder, tmp_path / "broken"))


def test_offline_the_download_fails_in_plain_words(path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    done = subprocess.run(
        [sys.executable, "-m", "memgui", "index", "--store", path], capture_output=True, text=True, cwd=ROOT
    )
    assert (done.returncode, len(done.stderr.splitlines())) == (1, 1)
    assert "still works on words" in done.stderr


def test_the_runtime_leaves_no_telemetry_behind(path, model, home, monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    for command in (["add", "a note"], ["index", "--model", model]):
        subprocess.run(
            [sys.executable, "-m", "memgui", *command, "--store", path],
            check=True,
            capture_output=True,
            cwd=ROOT,
        )
    assert list(home.iterdir()) == []  # with telemetry on, it stores a device id here
