"""Busy writers, full disks, folders that vanish and processes that are killed."""

import shutil
import subprocess
import sys

import pytest

import memgui
from memgui.backup import create
from memgui.errors import BackupError
from memgui.util.progress import Progress
from tests.support import ROOT, dump, files_holding, other_process, sql, write_jsonl

OWN_TABLES = ("local", "ledger", "sqlite_sequence")
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs resource limits, or to delete open files")


@pytest.fixture
def backup(memory, tmp_path):
    memory.import_files(write_jsonl(tmp_path / "a.jsonl", [f"qzjxkvbwpf {number}" for number in range(300)]))
    made = memory.backup(tmp_path / "backups", "sesame")
    memory.remember("after the backup")
    return made


def assert_whole_and_clean(store, backup, before):
    memgui.open(store.path).close()
    assert (dump(store.path, OWN_TABLES), sql(store.path, "PRAGMA integrity_check")) == (before, [("ok",)])
    assert not list(store.private.glob("scratch-*"))
    assert files_holding(backup.parent, "qzjxkvbwpf", "SQLite") == []


WRITER = """
import itertools, sys, time, memgui
memory = memgui.open(sys.argv[1])
for number in itertools.count():
    memory.remember(f"written {number}")
    time.sleep(0.002)
    if number == 5: print("writing")
"""


def test_a_backup_beside_a_writer_has_the_rows_in_the_wal(memory, store, backup, other):
    with other_process(WRITER, store.path):
        made = memory.backup()
    in_file = sql(
        shutil.copy(store.path, backup.with_name("without-wal")), "SELECT count(*) FROM sqlite_schema"
    )
    other.restore(made, "sesame")
    restored, live = dump(other._store.path, OWN_TABLES), dump(store.path, OWN_TABLES)
    assert (in_file, len(restored["records"]) >= 307) == ([(0,)], True)
    del restored["tallies"], live["tallies"]  # the one table whose rows change in place
    assert restored == {name: rows[: len(restored[name])] for name, rows in live.items()}
    assert len({len(restored[name]) for name in ("records", "events", "texts")}) == 1


# `stage` is when the mishap comes. A limit on file sizes makes writes fail as a full disk does.
MISHAP = """
import os, signal, sys, pathlib, memgui
from memgui.backup import create, restore
from memgui.util.progress import Progress
path, backup, work, stage, mishap = sys.argv[1:]
def strike(status):
    if status.label == stage and mishap == "kill":
        os.kill(os.getpid(), signal.SIGKILL)
    elif status.label == stage:
        import resource
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
store = memgui.open(path)._store
try:
    if work == "backup":
        create.back_up(store, progress=Progress(strike))
    else:
        restore.restore(store.path, store.actor, pathlib.Path(backup), "sesame", confirm=True, progress=Progress(strike))
except (memgui.MemguiError, OSError):
    sys.exit(3)
"""


@posix
@pytest.mark.parametrize(
    ("work", "stage", "mishap"),
    [
        ("backup", "Encrypting", "full"),
        ("backup", "Encrypting", "kill"),
        ("restore", "Decrypting", "full"),
        ("restore", "Restoring", "full"),
        ("restore", "Restoring", "kill"),
    ],
)
def test_a_full_disk_or_a_kill_leaves_the_old_state(memory, store, backup, work, stage, mishap):
    before = dump(store.path, OWN_TABLES)
    done = subprocess.run([sys.executable, "-c", MISHAP, store.path, backup, work, stage, mishap], cwd=ROOT)
    assert done.returncode == (-9 if mishap == "kill" else 3)
    assert_whole_and_clean(store, backup, before)
    memory.backup()
    assert {str(file) for file in backup.parent.iterdir()} == {one.path for one in memory.backups()}


@posix
def test_a_folder_that_vanishes_half_way_is_named(memory, store, backup):
    def unplug(status):
        if status.label == "Encrypting":
            shutil.rmtree(backup.parent, ignore_errors=True)

    before = dump(store.path, OWN_TABLES)
    with pytest.raises(BackupError, match="the folder is gone"):
        create.back_up(store, progress=Progress(unplug))
    assert_whole_and_clean(store, backup, before)
    assert (len(memory.backups()), backup.parent.exists()) == (1, False)
