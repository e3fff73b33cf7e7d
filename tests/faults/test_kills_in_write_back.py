"""`kill -9` while writing back: each file is wholly old or wholly new, and the next start finishes the job."""

import os
import random
import re
import time

import pytest

import memgui
from memgui.sources.writeback import atomic_write
from tests.support import THOROUGH, other_process, sql, write

WORKER = """
import itertools, os, sys, time, memgui
sync = os.fsync
os.fsync = lambda descriptor: (time.sleep(0.004), sync(descriptor))  # a slow disk, so that kills land between
with memgui.open(sys.argv[1], actor="user") as memory:
    ports = [one.id for one in memory.list() if "port" in one.text]
    for number in itertools.count(1):
        for port in ports:
            memory.edit(port, text=f"Staging has port {number}{' for now' * (number % 2)}")
        memory.sources().write_back()
        print(number)
"""
FILES = {
    "shop/CLAUDE.md": "# Rules\n\n- {}\n- Tea is at four\n",
    "shop/AGENTS.md": "# With two names\n\n- {}\n- Lunch is at one\n",
    "notes/memory/staging.md": "---\nname: Staging\ntype: project\n---\n{}\n",
    "notes/memory/MEMORY.md": "- [Staging](staging.md)\n",
    ".hermes/memories/MEMORY.md": "{}\n§\nUses Debian",
    "graph/memory.jsonl": '{{"type":"entity","name":"a","entityType":"b","observations":["{}","Likes rain"]}}',
}


def port(number):
    return f"Staging has port {number}{' for now' * (number % 2)}"


@pytest.fixture
def files(path, home):
    made = {write(home / name, shape.format(port(0))): shape for name, shape in FILES.items()}
    os.link(home / "shop/AGENTS.md", home / "shop/other-name")
    with memgui.open(path, actor="user") as memory:
        memory.sources().add(*(one for one in made if one.name != "staging.md"))
    return made


@pytest.mark.parametrize("seed", range(200 if THOROUGH else 2))
def test_a_kill_tears_no_file_and_loses_no_change(path, home, files, seed):
    with other_process(WORKER, path) as worker:
        time.sleep(random.Random(seed).uniform(0, 0.5))
        worker.kill()
        written = int(["1", *worker.stdout.read().split()][-1])
    for file, shape in files.items():
        said = file.read_text("utf-8").rstrip("\n")
        assert said in [shape.format(port(number)).rstrip("\n") for number in (written, written + 1)]

    with memgui.open(path, actor="user") as memory:
        assert list(home.rglob("*.partial")) == []
        assert {one.state for one in memory.sources().sync()} == {"in step"}
        assert [draft.stuck for draft in memory.sources().write_back() if draft.stuck] == []
        ports = {one.source.path: one.text for one in memory.list() if "port" in one.text}
        assert (len(ports), len(memory.list(state="all"))) == (5, 9)
        assert {int(re.search(r"\d+", text)[0]) for text in ports.values()} <= {written, written + 1}
        for file, shape in files.items():
            assert file.read_text("utf-8") == shape.format(ports.get(str(file)))
    assert (home / "shop/other-name").samefile(home / "shop/AGENTS.md")
    assert sql(path, "PRAGMA integrity_check") == [("ok",)]


def test_a_file_with_two_names_is_cut_to_its_length_at_the_next_start(path, home, files, monkeypatch):
    file, sync = home / "shop/AGENTS.md", os.fsync

    def crash(descriptor):
        if os.fstat(descriptor).st_nlink > 1 and os.path.samestat(os.fstat(descriptor), file.stat()):
            raise SystemExit
        sync(descriptor)

    with memgui.open(path, actor="user") as memory, monkeypatch.context() as patched:
        memory.archive(memory.search("lunch")[0].id)
        patched.setattr(atomic_write.os, "fsync", crash)
        with pytest.raises(SystemExit):
            memory.sources().write_back()
    new = f"# With two names\n\n- {port(0)}\n"
    assert file.read_text() == new + "\n" * len("- Lunch is at one\n")
    memgui.open(path, actor="user").close()
    assert file.read_text() == new
