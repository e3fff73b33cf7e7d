"""A full disk, a read-only folder and a locked store: plain words, nothing lost, and it goes on afterwards."""

import shutil
import subprocess
import sys
from contextlib import ExitStack, closing, contextmanager

import pytest

import memgui
from memgui import doctor
from memgui.domain import fields
from memgui.errors import StoreError
from memgui.model import Create
from memgui.store import database
from memgui.store.erase import erasure
from memgui.store.records import steps
from memgui.transfer.importing import import_paths
from memgui.util.progress import Progress
from tests.faults.mishaps import confined, linux, thorough, wipe
from tests.servers.clients import http_server, mcp_agent
from tests.support import ROOT, files_holding, sql, texts, write_jsonl

ROOM = 600_000
TOO_MUCH = "many words " * 80_000
SHORT_OF_MEMORY = """
from memgui.cli import main
from memgui.store.database import Store
Store._PRAGMAS += "PRAGMA cache_size = 50; PRAGMA hard_heap_limit = 4500000"
main()
"""


@contextmanager
def locked(store):
    with closing(store.connect()) as other:
        other.execute("BEGIN IMMEDIATE")
        yield


@contextmanager
def full_disk():
    """No file can be written beyond its first 40 kB, which is room for the WAL's index and little else."""
    import resource

    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_an_import_that_fills_the_disk_is_taken_back(memory, path, tmp_path, monkeypatch):
    memory.remember("kept")
    lines = write_jsonl(tmp_path / "a.jsonl", [f"note {number}" for number in range(6000)])
    monkeypatch.setattr(database.Store, "_PRAGMAS", f"{database.Store._PRAGMAS} PRAGMA max_page_count = 400")
    with memgui.open(path) as cramped, pytest.raises(StoreError, match=r"The disk that holds .* is full"):
        cramped.import_files(lines)
    assert (texts(memory.list(state="all")), memory._store.is_sound()) == (["kept"], True)


def test_an_import_stops_while_there_is_room_to_take_it_back(memory, tmp_path, monkeypatch):
    lines = write_jsonl(tmp_path / "a.jsonl", [f"note {number}" for number in range(2500)])
    roomy = shutil.disk_usage(tmp_path)
    monkeypatch.setattr(
        shutil, "disk_usage", lambda path: roomy._replace(free=10**6) if memory.list(1) else roomy
    )
    with pytest.raises(StoreError, match=r"The disk that holds .* is full"):
        memory.import_files(lines)
    assert memory.list(state="all") == []


@linux
def test_a_step_that_cannot_be_taken_back_says_so_and_the_next_tick_does_it(memory, store, tmp_path):
    lines = write_jsonl(tmp_path / "a.jsonl", [f"note {number}" for number in range(2500)])
    with (
        ExitStack() as meanwhile,
        pytest.raises(StoreError, match=r"free space.* Part of “Import 1 file” is"),
    ):
        filling = Progress(lambda status: memory.list(1) and meanwhile.enter_context(full_disk()))
        import_paths(store, [lines], progress=filling)
    assert memory.list(1)
    memory.tick()
    assert memory.list(state="all") == []


@linux
def test_an_erasure_that_has_too_little_memory_says_so_and_keeps_no_one_out(memory, path):
    memory.remember("kept", metadata={"padding": TOO_MUCH})
    for _ in range(5):
        memory.edit(memory.list()[0].id, tags=[f"tag {len(memory.history())}"])
    record = memory.remember("qzjxkvbwpf")
    forgetting, searching = (
        subprocess.run(
            [sys.executable, "-c", SHORT_OF_MEMORY, *words, "--store", path], capture_output=True, text=True
        )
        for words in (["forget", record.id, "--confirm"], ["stats"])
    )
    assert "not erased from disk yet. Rewriting the store takes about" in forgetting.stderr
    assert (forgetting.returncode, searching.returncode) == (1, 0)
    memory.tick()
    assert files_holding(path.parent, "qzjxkvbwpf") == []


@linux
def test_what_waits_to_be_tidied_up_does_not_keep_a_full_store_from_being_read(
    memory, store, path, monkeypatch
):
    memory.remember("kept")
    with monkeypatch.context() as cut_short:
        cut_short.setattr(erasure, "finish", lambda *given: False)
        memory.forget(memory.remember("qzjxkvbwpf").id, confirm=True)
    with store.write() as tx:  # as a crash leaves it
        step = steps.OpenStep(store, tx, steps.Intent("Import"))
        step.apply([Create(fields.new_record({"text": "half"}, "imported", tx.now))])
    with full_disk(), memgui.open(path) as cramped:
        assert texts(cramped.search("kept")) == ["kept"]
        findings = {one.name: one.level for one in doctor.examine(cramped._store).checks}
        with pytest.raises(StoreError, match="free space"):
            cramped.remember("no room")
    assert (findings["Store"], findings["Privacy"]) == ("warning", "warning")
    memgui.open(path).close()
    assert (texts(memory.list(state="all")), files_holding(path.parent, "qzjxkvbwpf")) == (["kept"], [])


def test_a_locked_store_can_be_read_and_says_why_it_cannot_be_written(memory, store, path, monkeypatch):
    memory.remember("kept")
    monkeypatch.setattr(database, "BUSY_SECONDS", 0.05)
    with locked(store), memgui.open(path) as waiting:
        assert texts(waiting.search("kept")) == ["kept"]
        with pytest.raises(StoreError, match="locked by another program"):
            waiting.remember("not now")


@linux
@pytest.mark.parametrize(
    "ending", [None, pytest.param("", marks=thorough), pytest.param("-shm", marks=thorough)]
)
def test_what_is_read_only_is_named(memory, path, ending):
    memory.remember("kept")
    memory.close()
    closed = path.parent if ending is None else path.with_name(path.name + ending)
    closed.touch()
    if ending:
        closed.write_bytes(bytes(32768))  # as a reader of a read-only store leaves it
    closed.chmod(0o500)
    done = subprocess.run(
        [*confined(), "add", "new", "--store", path], capture_output=True, text=True, cwd=ROOT
    )
    closed.chmod(0o700)
    assert (done.returncode, done.stderr) == (
        1,
        f"memgui: The store needs to write to {closed}, which is read-only.\n",
    )
    assert sql(path, "SELECT text FROM texts") == [("kept",)]


@contextmanager
def over_mcp(path, start):
    with mcp_agent(path, start=start) as agent:
        yield lambda text: agent.attempt("remember", text=text)[1]


@contextmanager
def over_http(path, start):
    with http_server(path, start=start) as client:
        yield lambda text: client.post("/api/v1/memory", json={"content": text}).text


@thorough
@linux
@pytest.mark.parametrize("server", [over_http, over_mcp])
def test_a_server_says_what_is_wrong_and_goes_on(memory, store, path, server):
    memory.close()
    with server(path, confined(RLIMIT_FSIZE=ROOM)) as remember:
        assert "free space" in remember(TOO_MUCH)
        with locked(store):
            assert "locked by another program" in remember("not now")
        remember("there is room for this")
    assert texts(memory.list()) == ["there is room for this"]


@thorough
@linux
@pytest.mark.parametrize("server", [over_http, over_mcp])
def test_a_server_names_damage_and_goes_on_after_the_restore(memory, path, server):
    backup = memory.backup(passphrase="sesame")
    memory.close()
    wipe(path, "texts")
    with server(path, confined()) as remember:
        assert "is damaged; restore a backup" in remember("refused")
        memory.restore(backup, "sesame", confirm=True)
        remember("stored")
    assert texts(memory.list()) == ["stored"]
    memory.close()
