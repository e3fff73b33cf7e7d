"""`kill -9` at a random moment: the store opens, is sound, and holds every write that was acknowledged."""

import random
import time

import pytest

import memgui
from memgui.store import migrations
from tests.faults.later import later_migration
from tests.support import THOROUGH, other_process, sql, texts, write, write_jsonl

WORKER = """
import itertools, pathlib, sys, memgui
from memgui.backup import keys
from memgui.store.records import steps
keys.MEMORY_KIB = 1024
steps.FIRST_BATCH, steps._BATCH_SECONDS, steps._PAUSE_SECONDS = 100, 0.005, 0.001  # many small batches
path, work, lines = pathlib.Path(sys.argv[1]), sys.argv[2], sys.argv[3]
with memgui.open(path, actor="user") as memory:
    for number in itertools.count():
        if work == "import":
            memory.import_files(lines)
            memory.undo()
        elif work == "approve":
            memory.approve(*(one.id for one in memory.proposals() or memory.consolidate()))
            memory.undo()
        elif work == "write-back":
            memory.edit(memory.search("linked")[0].id, text=f"Linked as of {number}")
            memory.sources().write_back()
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
@pytest.mark.parametrize("work", ["import", "approve", "write-back", "forget", "backup", "restore"])
def test_a_kill_loses_nothing_and_leaves_no_half_step(path, tmp_path, work, seed):
    lines = write_jsonl(tmp_path / "a.jsonl", [{"text": f"n{n // 2}", "topic": "bulk"} for n in range(LINES)])
    linked = write(tmp_path / "shop" / "MEMORY.md", "- Linked at first\n- A neighbour\n")
    if work != "import":
        with memgui.open(path) as memory:
            memory.import_files(lines)
            memory.sources().add(linked)
    with other_process(WORKER, path, work, lines) as worker:
        time.sleep(random.Random(f"{work}{seed}").uniform(0, 0.4))
        worker.kill()
        acknowledged = ["0", *worker.stdout.read().split()]

    with memgui.open(path, actor="user") as memory:
        if work == "write-back":
            last = int(acknowledged[-1])
            assert linked.read_text() in [f"- Linked as of {n}\n- A neighbour\n" for n in (last, last + 1)]
            assert list(linked.parent.iterdir()) == [linked]
        kept = texts(memory.list(topic="acknowledged", state="all"))
        assert set(kept) >= {f"acknowledged {number}" for number in acknowledged}
        whole = {"import": (0, LINES), "approve": (LINES // 2, LINES)}.get(work, (LINES,))
        assert len(memory.list(topic="bulk")) in whole
        memory.remember("still writable")
        assert texts(memory.search("writable")) == ["still writable"]
        assert memory._store.is_sound()


MIGRATOR = """
import itertools, pathlib, shutil, sys, memgui
from memgui.store import migrations
from tests.faults.later import later_migration
folder, old = pathlib.Path(sys.argv[1]), sys.argv[2:]
migrations.MIGRATIONS.append(later_migration)
for number in itertools.count():
    for file in old:
        pathlib.Path(shutil.copy(file, folder / "copying")).rename(folder / f"{number}.db")
    print(number)
    memgui.open(folder / f"{number}.db").close()
"""


@pytest.mark.parametrize("seed", range(20 if THOROUGH else 1))
@pytest.mark.parametrize("records", [0, LINES], ids=["creation", "upgrade"])
def test_a_kill_in_a_migration_leaves_one_version_or_the_other(
    memory, path, tmp_path, monkeypatch, records, seed
):
    memory.import_files(write_jsonl(tmp_path / "a.jsonl", [f"n{n}" for n in range(records or 1)]))
    memory.close()
    (folder := tmp_path / "stores").mkdir()
    with other_process(MIGRATOR, folder, *[path] * bool(records)) as migrator:
        time.sleep(random.Random(f"{records}{seed}").uniform(0, 0.15))
        migrator.kill()
        last = folder / f"{['0', *migrator.stdout.read().split()][-1]}.db"

    monkeypatch.setattr(migrations, "MIGRATIONS", [*migrations.MIGRATIONS, later_migration])
    with memgui.open(last) as migrated:
        assert [one.topic for one in migrated.list()] == ["migrated"] * records
        assert migrated._store.is_sound()
        migrated.remember("still writable")
    assert sql(last, "PRAGMA user_version") == [(3,)]
    assert sql(last, "PRAGMA journal_mode") == [("wal",)]
