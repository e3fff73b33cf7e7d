"""Helpers that tests share."""

import json
import os
import subprocess
import sys
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from pysqlite3 import dbapi2 as sqlite

import memgui
from memgui.memories import browsing, editing
from memgui.model import CLI_USER
from memgui.store.opening import open_store

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"
needs_samples = pytest.mark.skipif(
    not SHARED.is_dir(), reason="the sample files are not beside this checkout"
)
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files, signals or limits")
THOROUGH = bool(os.environ.get("THOROUGH"))
"""The long run of the random tests."""
START = datetime(2026, 1, 1, 12, tzinfo=UTC)


class Clock:
    def __init__(self):
        self.moment = START

    def now(self):
        return self.moment

    def advance(self, days=0, **other):
        self.moment += timedelta(days, **other)
        return self.moment


@contextmanager
def fresh_store():
    """For property tests, which need a new store for each example."""
    with TemporaryDirectory() as folder, open_store(Path(folder, "memory.db"), CLI_USER) as store:
        yield store, memgui.Memory(store)


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8", newline="")
    return path


def write_jsonl(path, lines):
    return write(
        path, "".join(json.dumps({"text": one} if isinstance(one, str) else one) + "\n" for one in lines)
    )


def texts(records):
    return [record.text for record in records]


def change(store, bulk, *records):
    return editing.change_all(store, browsing.keys_of(store, [record.id for record in records]), bulk)


def sql(path, statement):
    with closing(sqlite.connect(str(path), isolation_level=None)) as connection:
        return connection.execute(statement).fetchall()


def dump(path, without=("local", "sqlite_sequence")):
    """Every row of every ordinary table."""
    names = [name for (name,) in sql(path, "SELECT name FROM sqlite_schema WHERE type = 'table'")]
    kept = [name for name in names if name not in without and not name.startswith("fulltext")]
    return {name: sql(path, f"SELECT * FROM {name}") for name in kept}


def files_holding(folder, *needles):
    """Searched by another process: opening a store's file here would release this process's locks."""
    script = (
        "import pathlib, sys\n"
        "for file in pathlib.Path(sys.argv[1]).rglob('*'):\n"
        "    data = file.read_bytes().lower() if file.is_file() else b''\n"
        "    for needle in sys.argv[2:]:\n"
        "        if needle.lower().encode() in data: print(file.name, needle)\n"
    )
    return subprocess.check_output([sys.executable, "-c", script, folder, *needles], text=True).splitlines()


@contextmanager
def other_process(script, *arguments):
    """Runs until its first line of output, and is killed at the end."""
    command = [sys.executable, "-u", "-c", script, *map(str, arguments)]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, cwd=ROOT
    ) as process:
        try:
            assert process.stdout.readline()
            yield process
        finally:
            process.kill()


def tagged(text):
    """ASCII as Unicode tag characters, which an agent reads and no font draws."""
    return "".join(chr(0xE0000 + ord(character)) for character in text)
