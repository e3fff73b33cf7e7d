"""`kill -9` at a random moment: the store opens, is sound, and holds every write that was acknowledged."""

import random
import time

import pytest

import memgui
from tests.support import THOROUGH, other_process, sql, texts, write_jsonl

WORKER = """
import itertools, pathlib, sys, memgui
from memgui.backup import keys
from memgui.store import steps
keys.MEMORY_KIB = 1024
steps.FIRST_BATCH, steps._BATCH_SECONDS, steps._PAUSE_SECONDS = 100, 0.005, 0.001  # many small batches
path, work, lines = pathlib.Path(sys.argv[1]), sys.argv[2], sys.argv[3]
with memgui.open(path) as memory:
    for number in itertools.count():
        if work == "import":
            memory.import_files(lines)
            memory.undo()
        elif work == "approve":
            memory.approve(*(one.id for one in memory.proposals() or memory.consolidate()))
            memory.undo()
        elif work == "forget":
            memory.forget(memory.remember("doomed").id, confirm=True)
        memory.remember(f"acknowledged {number}", topic="acknowledged", kind="progress", layer="episodic")
        if work in ("backup", "restore"):
            backup = memory.backup(path.parent.parent / "backups", "passphrase")
        print(number)
        if work == "restore":
            memory.restore(backup, "passphrase", confirm=True)
"""
LINES = 600


@pytest.mark.parametrize("seed", range(40 if THOROUGH else 1))
@pytest.mark.parametrize("work", ["import", "approve", "forget", "backup", "restore"])
def test_a_kill_loses_nothing_and_leaves_no_half_step(path, tmp_path, work, seed):
    lines = write_jsonl(tmp_path / "a.jsonl", [{"text": f"n{n // 2}", "topic": "bulk"} for n in range(LINES)])
    if work != "import":
        with memgui.open(path) as memory:
            memory.import_files(lines)
    with other_process(WORKER, path, work, lines) as worker:
        time.sleep(random.Random(f"{work}{seed}").uniform(0, 0.4))
        worker.kill()
        acknowledged = ["0", *worker.stdout.read().split()]

    with memgui.open(path) as memory:
        kept = texts(memory.list(topic="acknowledged", state="all"))
        assert set(kept) >= {f"acknowledged {number}" for number in acknowledged}
        whole = {"import": (0, LINES), "approve": (LINES // 2, LINES)}.get(work, (LINES,))
        assert len(memory.list(topic="bulk")) in whole
        memory.remember("still writable")
        assert texts(memory.search("writable")) == ["still writable"]
    assert sql(path, "PRAGMA integrity_check") == [("ok",)]
