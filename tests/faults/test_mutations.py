"""Damaged copies of every format: a clear refusal or an import, and never another exception."""

import random
from contextlib import suppress

import pytest

from memgui.errors import MemguiError
from tests.support import THOROUGH, fresh_store, sql, write_jsonl

SPLICES = [b"\0", b"\xff\xfe", b'"', b"{", b"[" * 200, b"null", b"-1", b"1e999", b"9" * 30, b"\\ud800", b"\r"]
SPLICES += [b"\n---\n", b"<!--", b",", b"true", b"0000-00-00", b"[]", b"{}", b'""']


def mutated(data, dice):
    for _ in range(dice.randint(1, 3)):
        at, length = dice.randrange(len(data) + 1), dice.choice([0, 1, 1, 4, 30, len(data)])
        replacement = dice.choice([*SPLICES, b"", dice.randbytes(1), data[dice.randint(0, at) : at]])
        data = data[:at] + replacement + data[at + length :]
    return data


@pytest.mark.parametrize("name", ["jsonl", "csv", "markdown", "review", "audit", "cma"])
def test_a_damaged_export_is_refused_or_read(memory, tmp_path, name):
    first = memory.remember(
        "Port is 5432\n\n- é 日本", topic="db", field="port", tags=["a"], metadata={"k": [1]}
    )
    memory.edit(first.id, text="Port is 5433", title="Port")
    memory.remember("Second", expires_at="2099-01-01", links=[{"type": "related", "target": first.id}])
    memory.import_files(write_jsonl(tmp_path / "turn.jsonl", [{"type": "journal", "text": "Hello"}]))
    file = tmp_path / f"export.{'md' if name in ('markdown', 'review') else name}"
    memory.export(file, name, include_raw_journal=name in ("jsonl", "cma"))
    whole, dice = file.read_bytes(), random.Random(name)
    for _ in range(400 if THOROUGH else 25):
        file.write_bytes(mutated(whole, dice))
        with fresh_store() as (store, other):
            with suppress(MemguiError):
                other.import_files(file)
            assert len(other.list()) == other.stats().records
            assert len(other.history()) >= len(other.list())
            assert sql(store.path, "SELECT * FROM steps WHERE last_seq IS NULL") == []


def test_a_damaged_backup_is_always_refused(memory, tmp_path):
    memory.remember("kept")
    whole, dice = memory.backup(tmp_path / "backups", "passphrase").read_bytes(), random.Random(1)
    for _ in range(500 if THOROUGH else 25):
        split = dice.choice([200, len(whole)])  # half of the damage goes to the header
        if (damaged := mutated(whole[:split], dice) + whole[split:]) != whole:
            (tmp_path / "damaged").write_bytes(damaged)
            with pytest.raises(MemguiError):
                memory.verify(tmp_path / "damaged", "passphrase")
