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
from memgui.errors import CancelledError, DamagedStoreError, MemguiError, MissingStoreError
from memgui.model import CLI_USER
from memgui.store.database import private_folder
from memgui.store.opening import open_store
from memgui.util.progress import Progress
from tests.faults.mishaps import PAGE, cut, overwrite, wipe
from tests.support import THOROUGH, files_holding, other_process, sql, texts, write_jsonl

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
    "damage",
    [
        lambda path: cut(path, 0),
        lambda path: cut(path, path.stat().st_size - 3 * PAGE),
        lambda path: overwrite(path, 0, b"\xff" * PAGE),
        lambda path: overwrite(path, 0, b"garbage"),
        lambda path: overwrite(path, 60, b"garbage here"),
        lambda path: wipe(path, "texts"),
        lambda path: wipe(path, "local"),
        lambda path: wipe(path, "tombstones"),
    ],
    ids=["emptied", "cut", "first page", "header", "version", "texts", "local", "tombstones"],
)
def test_the_command_that_an_error_names_brings_the_latest_backup_back(path, backup, damage):
    damage(path)
    damaged = path.read_bytes()
    checked = run("doctor", "--store", path, "--json")
    assert (checked.exit_code, json.loads(checked.stdout)["sound"]) == (1, False)
    (said,) = checked.stderr.splitlines()
    _, *command = shlex.split(said.rpartition("damaged file: ")[2])
    assert command[:2] == ["restore", str(backup)]
    assert "may lose a legal hold" in said

    restored = json.loads(run(*command, "--json").stdout)
    assert Path(restored["replaced_kept_at"]).read_bytes() == damaged
    with memgui.open(path) as memory:
        assert doctor.examine(memory._store).sound
        assert len(memory.search("note", None)) == NOTES
        assert not memory.search("forgotten")
        assert memory.backups()[0].state == "tested"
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
        assert not memgui.Memory(store).search("forgotten")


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


def listing(folder):
    return {one: one.is_file() and one.read_bytes() for one in folder.rglob("*")}


@pytest.mark.parametrize("command", ["doctor", "list"])
def test_a_store_that_is_gone_is_offered_its_backup(path, backup, command):
    path.unlink()
    before = listing(path.parent)
    refused = run(command, "--store", path)
    assert (refused.exit_code, listing(path.parent)) == (1, before)
    assert ("is gone" in refused.stderr, "memgui start-afresh" in refused.stderr) == (True, True)
    assert str(backup) in refused.stderr
    with pytest.raises(MissingStoreError):
        memgui.open(path)
    assert memgui.restore(path, backup, "sesame").replaced_kept_at is None
    with memgui.open(path) as memory:
        assert (len(memory.list()), memory.search("forgotten"), len(memory.backups())) == (NOTES, [], 2)


def test_a_cancelled_restore_leaves_a_store_gone(path, backup):
    path.unlink()
    with pytest.raises(CancelledError):
        restore.restore(path, CLI_USER, backup, "sesame", progress=Progress(cancelled=path.exists))
    assert list(path.parent.iterdir()) == [private_folder(path)]


def test_starting_afresh_loses_nothing_that_a_restore_needs(path, backup):
    assert "still there" in run("start-afresh", "--store", path).stderr
    moved = path.rename(path.with_name("moved.db"))
    assert run("start-afresh", "--store", path).exit_code == 0
    assert len(list(path.parent.glob("*-private/backups-until-*.json"))) == 1
    with memgui.open(path) as memory:
        assert (memory.list(), rescue.latest_backup(path)) == ([], None)
        memory.forget(memory.remember("another").id, confirm=True)
        memory.restore(backup, "sesame")
        assert len(memory.list()) == NOTES
    moved.replace(path)
    (private_folder(path) / "tombstones.json").unlink()
    memgui.open(path).close()
    assert rescue.latest_backup(path).path == str(backup)
    assert "keeps out what you forgot" in rescue.caveat(path)


def test_a_store_with_no_backup_starts_anew(memory, path):
    memory.rotation(recent=3)
    memory.forget(memory.remember("one").id, confirm=True)
    memory.close()
    path.unlink()
    assert run("list", "--store", path).exit_code == 0


def test_doctor_makes_no_store(tmp_path):
    before = listing(tmp_path)
    checked = run("doctor", "--store", tmp_path / "new" / "typo.db")
    assert (checked.exit_code, "no store" in checked.stderr, listing(tmp_path)) == (1, True, before)


def test_the_spare_tombstones_erase_secrets_and_spare_a_kept_twin(memory, path):
    twin, kept = memory.remember("twin"), memory.remember("twin")
    memory.remember("The staging password is `Xk29!fjq0Zebra77`")
    backup = memory.backup(passphrase="sesame")
    memory.forget(twin.id, confirm=True)
    memory.approve(*(one.id for one in memory.consolidate() if one.kind == "secret"))
    memory.close()
    assert not files_holding(private_folder(path), "twin", "Zebra77")
    overwrite(path, 0, bytes(PAGE))
    assert "keeps out what you forgot" in run("restore", backup, "--store", path).stderr
    assert "forgot" not in memgui.restore(path, backup, "sesame", confirm=True).warning
    with memgui.open(path) as memory:
        assert ([one.id for one in memory.search("twin")], len(memory.list())) == ([kept.id], 2)
    assert not files_holding(path.parent, "Zebra77")


def test_with_the_spare_tombstones_lost_too_nothing_is_promised(path, backup):
    cut(path, 0)
    cut(private_folder(path) / "tombstones.json", 9)
    assert "may bring back what you forgot" in run("restore", backup, "--store", path).stderr
    assert "If you forgot" in memgui.restore(path, backup, "sesame", confirm=True).warning
