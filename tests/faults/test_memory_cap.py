"""What is past a limit is refused by a process that has far less memory than obeying would take."""

import io
import subprocess

import pytest

from memgui.backup import container
from memgui.backup.keys import BackupKey, Derivation
from memgui.util import times
from tests.faults.mishaps import confined, linux, thorough
from tests.servers.clients import http_server, mcp_agent
from tests.support import ROOT, THOROUGH, texts

pytestmark = linux
MIB = 1 << 20
CAP = 768 * MIB


class Zeros(io.RawIOBase):
    def __init__(self, start, size):
        self._start, self._left = start, size

    def read(self, size):
        chunk = self._start.ljust(min(size, self._left), b"\0")
        self._start, self._left = b"", self._left - len(chunk)
        return chunk

    def tell(self):
        return 0


def refusal(path, size, *, start=b"", derivation=None, monkeypatch):
    key, file = BackupKey.create("sesame"), path.parent / "forged.memgui"
    with file.open("wb") as target:
        header = container.BackupHeader(derivation or key.derivation, times.now(), size)
        container.write(Zeros(start, size), target, header, key, lambda done: None)
    assert file.stat().st_size < MIB
    monkeypatch.setenv("MEMGUI_PASSPHRASE", "sesame")
    command = [*confined(RLIMIT_AS=CAP, RLIMIT_FSIZE=4 * MIB), "restore", file, "--store", path]
    done = subprocess.run(command, capture_output=True, text=True, cwd=ROOT)
    assert (done.returncode, len(done.stderr.splitlines())) == (1, 1), done.stderr
    return done.stderr


@pytest.mark.parametrize("like_a_store", [True, pytest.param(False, marks=thorough)])
def test_a_small_backup_that_unpacks_hugely_is_not_unpacked(store, path, monkeypatch, like_a_store):
    store.close()
    start = path.read_bytes() * like_a_store
    size = 2 * CAP if THOROUGH else 64 * MIB
    assert "not a sound memgui store" in refusal(path, size, start=start, monkeypatch=monkeypatch)


@thorough
@pytest.mark.parametrize(
    ("memory_kib", "passes", "cause"),
    [
        (MIB, 1, "1,024 MiB of memory, which is more than is free"),
        (2**32 - 1, 1, "limit of 1 GiB"),
        (1024, 2**32 - 1, "10 passes"),
    ],
)
def test_a_header_that_asks_too_much_of_argon2(store, path, monkeypatch, memory_kib, passes, cause):
    greedy = Derivation(bytes(16), memory_kib, passes)
    assert cause in refusal(path, 1, derivation=greedy, monkeypatch=monkeypatch)


def test_http_bodies(memory, path):
    def with_metadata(value):
        return b'{"content": "x", "metadata": {"a": %b}}' % value

    with http_server(path, start=confined(RLIMIT_AS=CAP)) as http:
        for body, limit in (
            (b" " * (64 * MIB + 1), "64 MiB"),
            ((b" " * MIB for _ in range(100)), "64 MiB"),
            (with_metadata(b"[" * 100 + b"]" * 100), "100 levels"),
            (with_metadata(b"[" * MIB + b"]" * MIB), "100 levels"),
            (with_metadata(b"[%b[]]" % (b"[]," * 15 * MIB)), "brackets"),
        ):
            reply = http.post("/api/v1/memory", content=body)
            assert (reply.is_client_error, limit in reply.json()["message"]) == (True, True), reply.text
        http.post("/api/v1/memory", json={"content": "still here"})
    assert texts(memory.list()) == ["still here"]


@thorough
def test_mcp_arguments(memory, path):
    nested = {}
    for _ in range(100):
        nested = {"a": nested}
    with mcp_agent(path, start=confined(RLIMIT_AS=CAP)) as agent:
        assert "100 levels" in agent.refusal("remember", text="x", metadata=nested)
        assert "1 MiB" in agent.refusal("remember", text="x" * 20 * MIB)
        agent("remember", text="still here")
    assert texts(memory.list()) == ["still here"]
