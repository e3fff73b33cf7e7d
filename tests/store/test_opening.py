import os
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import memgui
from memgui.errors import DamagedStoreError, StoreError
from memgui.store import migrations
from memgui.store.database import ChangeWatcher
from memgui.store.opening import locate
from tests.support import ROOT, sql, texts, write


def test_a_new_store_is_wal_on_a_current_sqlite(store):
    assert sql(store.path, "PRAGMA journal_mode") == [("wal",)]
    assert sql(store.path, "PRAGMA user_version") == [(2,)]
    with store.read() as tx:
        version = tx.sql("SELECT sqlite_version()").scalar()
        assert tx.sql("PRAGMA secure_delete").scalar() == 1
    assert tuple(map(int, version.split("."))) >= (3, 51, 3)  # earlier ones can corrupt a WAL


@pytest.mark.skipif(os.name != "posix", reason="file modes")
def test_everything_that_memgui_creates_is_private(memory, path):
    memory.remember("private")
    memory.backup(passphrase="a passphrase")
    for made in [path.parent, *path.parent.rglob("*")]:
        assert stat.S_IMODE(made.stat().st_mode) == (0o700 if made.is_dir() else 0o600), made


def test_a_newer_store_is_refused_untouched(path):
    memgui.open(path).close()
    sql(path, "PRAGMA user_version = 99")
    before = path.read_bytes()
    with pytest.raises(StoreError, match="newer memgui"):
        memgui.open(path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


def test_another_programs_database_is_refused_untouched(tmp_path):
    sql(other := tmp_path / "other.db", "CREATE TABLE notes (text)")
    before = other.read_bytes()
    with pytest.raises(StoreError, match="another program"):
        memgui.open(other)
    assert other.read_bytes() == before


def test_a_file_that_is_no_database_is_refused(tmp_path):
    notes = write(tmp_path / "MEMORY.md", "- a memory\n" * 50)
    with pytest.raises(DamagedStoreError, match="not a memgui store"):
        memgui.open(notes)
    assert notes.read_text() == "- a memory\n" * 50


def test_migrations_run_in_order_and_a_failed_one_leaves_the_store_whole(path, monkeypatch):
    with memgui.open(path) as memory:
        memory.remember("kept")

    def failing(tx):
        tx.sql("DELETE FROM records")
        raise StoreError("interrupted")

    known = migrations.MIGRATIONS
    monkeypatch.setattr(migrations, "MIGRATIONS", [*known, failing])
    with pytest.raises(StoreError, match="interrupted"):
        memgui.open(path)
    monkeypatch.setattr(migrations, "MIGRATIONS", [*known, lambda tx: tx.sql("CREATE TABLE added (x)")])
    with memgui.open(path) as memory:
        assert len(memory.list()) == 1
    assert sql(path, "PRAGMA user_version") == [(3,)]


def test_many_can_create_and_write_at_once(path):
    def remember(number):
        with memgui.open(path) as memory:
            for index in range(10):
                memory.remember(f"writer {number} note {index}")

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(remember, range(6)))
    assert sql(path, "SELECT count(*), count(DISTINCT seq) FROM records") == [(60, 60)]


def test_the_store_is_the_argument_else_the_variable_else_the_users_own(home, monkeypatch):
    assert locate(None).is_relative_to(home.resolve())
    monkeypatch.setenv("MEMGUI_STORE", str(home / "variable.db"))
    assert locate(None).name == "variable.db"
    assert locate(home / "argument.db").name == "argument.db"


def test_the_watcher_sees_writes_and_not_reads(store, agent):
    watcher = ChangeWatcher(store)
    watcher.changed()
    agent.search("anything")
    assert not watcher.changed()
    agent.remember("news")
    assert watcher.changed()
    watcher.close()


@pytest.mark.skipif(sys.platform != "linux", reason="only there do file dialogs release the locks")
def test_opening_the_store_as_a_plain_file_loses_no_later_write(memory, store):
    def add_elsewhere(text):
        command = [sys.executable, "-m", "memgui", "add", text, "--store", store.path]
        subprocess.run(command, check=True, capture_output=True, cwd=ROOT)

    memory.remember("before")
    memgui.open(store.path).close()
    for file in store.path.parent.glob(f"{store.path.name}*"):  # as a file dialog does, to guess its type
        if file.is_file():
            file.read_bytes()
    add_elsewhere("first")
    memory.remember("here")
    add_elsewhere("second")
    assert sorted(texts(memory.list())) == ["before", "first", "here", "second"]
    store.close()
    assert [file.name for file in store.path.parent.iterdir() if file.is_file()] == [store.path.name]


def test_a_sqlite_with_the_wal_bug_is_refused_before_anything_is_written(path, monkeypatch):
    monkeypatch.setattr("pysqlite3.dbapi2.sqlite_version_info", (3, 45, 1))
    with pytest.raises(StoreError, match=r"3\.51\.3 or newer"):
        memgui.open(path)
    assert not path.exists()
