"""Big changes: many short transactions that stand or fall together."""

import pytest

import memgui
from memgui.errors import CancelledError
from memgui.memories import browsing, editing
from memgui.model import Query, Update
from memgui.store.records.steps import FIRST_BATCH, Intent, change_in_batches
from memgui.transfer.importing import import_paths
from memgui.util.progress import Progress
from tests.support import dump, other_process, sql, texts, write_jsonl

MANY = FIRST_BATCH * 3 + 500


@pytest.fixture
def big_file(tmp_path):
    turns = [{"type": "journal", "text": "a turn"}, {"text": "recalled", "recall_count": 2}]
    return write_jsonl(tmp_path / "big.jsonl", [*turns, *(f"bulk note {n}" for n in range(MANY))])


def test_a_cancelled_import_leaves_nothing(store, memory, big_file):
    memory.remember("before")
    before = dump(store.path)
    with pytest.raises(CancelledError):
        import_paths(store, [big_file], progress=Progress(cancelled=lambda: memory.stats().records > 1))
    assert dump(store.path) == before
    assert memory.search("bulk") == []
    assert sql(store.path, "PRAGMA integrity_check") == [("ok",)]


def test_a_rolled_back_step_leaves_the_proposals_as_they_were(store, memory, agent):
    notes = [memory.remember(text) for text in ("one", "one", "two", "two", "three", "three")]
    untouched = [one for one in memory.consolidate() if one.text == "one"]
    memory.edit(notes[4].id, tags=["withdrawn before"])

    def edits():
        yield from (Update(notes[2 * (n % 3)].id, {"kind": "belief"}) for n in range(FIRST_BATCH))
        agent.edit(notes[3].id, text="the agent's")
        raise CancelledError

    with pytest.raises(CancelledError):
        change_in_batches(store, Intent("Refile"), edits(), lambda step, batch: step.apply(batch))
    assert memory.proposals() == untouched


def test_a_failed_bulk_edit_is_rolled_back_and_keeps_what_others_did_meanwhile(
    store, memory, agent, big_file
):
    memory.import_files(big_file)
    records = memory.list()
    target = memory.remember("target")
    memory.edit(records[2].id, links=[{"type": "related", "target": target.id}])

    def edits():
        yield from (
            Update(record.id, {"text": "overwritten", "links": ()}) for record in records[:FIRST_BATCH]
        )
        agent.edit(records[5].id, text="the agent's")
        agent.recall("overwritten", limit=1)
        raise OSError("the disk went away")

    with pytest.raises(OSError, match="went away"):
        change_in_batches(store, Intent("Overwrite"), edits(), lambda step, batch: step.apply(batch))
    assert memory.search("overwritten") == []
    assert memory.show(records[5].id).text == "the agent's"
    assert sum(record.recall_count for record in memory.list()) == 3
    assert len(browsing.detail(store, browsing.keys_of(store, [target.id])[0]).neighbours) == 1


STALLED_IMPORT = """
import sys, memgui
from pathlib import Path
from memgui.util.progress import Progress
from memgui.transfer.importing import import_paths
memory = memgui.open(sys.argv[1])
def stall(status):
    if memory.stats().records:
        print("half way"); sys.stdin.readline()
import_paths(memory._store, [Path(sys.argv[2])], progress=Progress(stall))
"""


def test_others_write_during_an_open_step_and_a_crash_is_rolled_back_at_the_next_start(path, big_file):
    with other_process(STALLED_IMPORT, path, big_file), memgui.open(path) as memory:
        memory.remember("written meanwhile")
        assert memory.stats().records > FIRST_BATCH / 2  # opening left the live step alone
    with memgui.open(path) as memory:
        assert texts(memory.list(state="all")) == ["written meanwhile"]
        assert (len(memory.history()), memory.journal()) == (1, [])


def test_a_big_change_is_one_undo_step(store, memory, big_file):
    memory.import_files(big_file)
    outcome = editing.change_all(store, browsing.matches(store, Query()).keys, editing.archiving())
    assert (outcome.step.size, memory.stats().records) == (MANY + 1, 0)
    memory.undo()
    assert memory.stats().records == MANY + 1
    memory.undo()
    assert (memory.stats().records, memory.stats().journal_entries) == (0, 0)
