"""A store that is cut short or garbled: plain words, the latest backup, and the damaged file kept."""

import json
import random
import shlex
from contextlib import suppress
from pathlib import Path

import pytest
from click.testing import CliRunner

import memgui
from memgui import doctor
from memgui.backup import rescue, restore
from memgui.cli import root
from memgui.errors import DamagedStoreError, MemguiError
from memgui.model import CLI_USER
from memgui.store.opening import open_store
from tests.faults.mishaps import PAGE, cut, overwrite, wipe
from tests.support import THOROUGH, other_process, sql, texts, write_jsonl

NOTES = 200


@pytest.fixture
def backup(memory, tmp_path):
    """After it, one memory was forgotten and one added. The store is closed."""
    notes = [{"text": f"note {number}", "tags": ["a"], "metadata": {"n": number}} for number in range(NOTES)]
    memory.import_files(write_jsonl(tmp_path / "a.jsonl", notes))
    forgotten = memory.remember("forgotten")
    memory.backup(tmp_path / "my  backups", "sesame")
    made = memory.backup()
    memory.forget(forgotten.id, confirm=True)
    memory.remember("after the backup")
    memory.close()
    return made


def run(*arguments):
    return CliRunner().invoke(root, list(map(str, arguments)), env={"MEMGUI_PASSPHRASE": "sesame"})


@pytest.mark.parametrize(
    ("damage", "forgetting_is_known"),
    [
        (lambda path: cut(path, 0), False),
        (lambda path: cut(path, path.stat().st_size - 3 * PAGE), True),
        (lambda path: overwrite(path, 0, b"\xff" * PAGE), False),
        (lambda path: overwrite(path, 0, b"garbage"), True),
        (lambda path: overwrite(path, 60, b"garbage here"), True),
        (lambda path: wipe(path, "texts"), True),
        (lambda path: wipe(path, "local"), True),
    ],
    ids=["emptied", "cut", "first page", "header", "version", "texts", "local"],
)
def test_the_command_that_an_error_names_brings_the_latest_backup_back(
    path, backup, damage, forgetting_is_known
):
    damage(path)
    damaged = path.read_bytes()
    checked = run("doctor", "--store", path, "--json")
    assert (checked.exit_code, json.loads(checked.stdout)["sound"]) == (1, False)
    (said,) = checked.stderr.splitlines()
    _, *command = shlex.split(said.rpartition("damaged file: ")[2])
    assert command[:2] == ["restore", str(backup)]

    restored = json.loads(run(*command, "--json").stdout)
    assert Path(restored["replaced_kept_at"]).read_bytes() == damaged
    with memgui.open(path) as memory:
        assert doctor.examine(memory._store).sound
        assert len(memory.search("note", None)) == NOTES
        assert restored["warning"] or (forgetting_is_known and not memory.search("forgotten"))
        assert not (forgetting_is_known and memory.search("forgotten"))
        assert memory.backup().parent == backup.parent  # with no passphrase, so the schedule goes on
        assert len(memory.backups()) == 3


@pytest.mark.parametrize("seed", range(300 if THOROUGH else 2))
def test_garbage_anywhere_is_called_damage_and_can_be_restored_over(path, backup, seed):
    chance = random.Random(seed)
    size = path.stat().st_size
    for _ in range(chance.choice([1, 3, 20])):
        start = chance.randrange(chance.choice([100, PAGE, size, size, size, size]))
        overwrite(path, start, chance.randbytes(chance.choice([1, 8, 200, PAGE])))
    if chance.random() < 0.2:
        cut(path, chance.randrange(size))
    with suppress(MemguiError), memgui.open(path) as memory:
        for use in (memory.list, memory.history, memory.stats, memory.tick, memory.backups):
            with suppress(MemguiError):
                use()
        for use in (memory.recall, memory.remember):
            with suppress(MemguiError):
                use("note 7")
        doctor.examine(memory._store)
    restore.restore(path, CLI_USER, backup, "sesame", confirm=True)
    with open_store(path, CLI_USER) as store:
        assert doctor.examine(store).sound
        assert len(memgui.Memory(store).search("note", None)) == NOTES


AGENT = """
import sys, memgui
with memgui.open(sys.argv[1]) as memory:
    print("attached")
    for line in sys.stdin:
        print(memory.remember(line.strip()).text)
"""


def test_an_agent_that_is_attached_writes_to_the_restored_store(path, backup):
    wipe(path, "journal")
    with other_process(AGENT, path) as agent, memgui.open(path) as memory:

        def remember(text):
            print(text, file=agent.stdin, flush=True)
            assert agent.stdout.readline() == f"{text}\n"

        remember("only in the WAL")
        with pytest.raises(DamagedStoreError):
            memory.journal()
        kept_at = memory.restore(backup, "sesame", confirm=True).replaced_kept_at
        remember("afterwards")
        assert (texts(memory.search("afterwards")), memory.journal()) == (["afterwards"], [])
    assert ("only in the WAL",) in sql(kept_at, "SELECT text FROM texts")


def test_the_offer_skips_what_is_gone_and_what_a_restore_replaced(memory, path, backup):
    memory.restore(backup, "sesame", confirm=True)
    assert rescue.latest_backup(path).path == str(backup)
    backup.unlink()
    assert rescue.latest_backup(path).path == memory.backups()[-1].path


def test_a_store_that_was_deleted_starts_anew(path, backup):
    path.unlink()
    with memgui.open(path) as memory:
        assert (memory.list(), rescue.latest_backup(path)) == ([], None)
