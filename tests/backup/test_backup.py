import io
import random
import shutil
import unicodedata

import pytest

import memgui
from memgui.backup import container, create, restore, setup
from memgui.backup.keys import BackupKey, Derivation
from memgui.errors import BackupError, CancelledError, DamagedStoreError, PassphraseError, UnconfirmedError
from memgui.model import CLI_USER
from memgui.store import config, migrations
from memgui.util import times
from memgui.util.progress import Progress
from tests.faults.later import later_migration
from tests.support import dump, files_holding, other_process, sql, texts, write, write_jsonl

PASSPHRASE = "corrèct horse"
OWN_TABLES = ("local", "ledger", "sqlite_sequence")


@pytest.fixture
def backup(memory, store, tmp_path):
    memory.import_files(
        write_jsonl(tmp_path / "a.jsonl", ["qzjxkvbwpf", "qzjxkvbwpf", {"type": "journal", "text": "turn"}])
    )
    memory.edit(memory.remember("one", attachments=[write(tmp_path / "f.txt", "file")]).id, text="two")
    memory.consolidate()
    config.save(store, {"mode.episodic": "human"})
    return memory.backup(tmp_path / "backups", PASSPHRASE)


def test_every_table_comes_back_from_the_file_and_passphrase_alone(store, backup, other):
    assert other.restore(backup, unicodedata.normalize("NFD", PASSPHRASE)).contents.records == 3
    assert dump(other._store.path, OWN_TABLES) == dump(store.path, OWN_TABLES)
    assert len(other.search("qzjxkvbwpf")) == 2
    assert not setup.setup(other._store).ready


def test_later_backups_need_no_secret_and_none_is_kept(memory, store, backup):
    second = memory.backup()
    assert second.parent == backup.parent
    assert memory.verify(second, PASSPHRASE).records == 3
    assert all(one.opened_at for one in memory.backups())
    assert (
        files_holding(store.path.parent, "horse")
        == files_holding(backup.parent, "horse", "qzjxkvbwpf", "SQLite")
        == []
    )
    assert not list(store.private.glob("scratch-*"))


def test_a_passphrase_is_needed_first_and_checked_later(memory):
    for missing in (None, "", " "):
        with pytest.raises(PassphraseError):
            memory.backup(passphrase=missing)
    memory.backup(passphrase=PASSPHRASE)
    with pytest.raises(PassphraseError, match="not this store's"):
        memory.backup(passphrase="another")


def test_a_wrong_passphrase_a_flipped_byte_or_a_cut_file_changes_nothing(memory, store, backup, tmp_path):
    whole, before, chance = backup.read_bytes(), dump(store.path, ()), random.Random(1)
    with pytest.raises(PassphraseError, match="wrong"):
        memory.restore(backup, "wrong", confirm=True)
    flips = [*range(0, 200, 3), *chance.sample(range(len(whole)), 20), len(whole) - 1]
    damaged = [whole[:at] + bytes([whole[at] ^ 1 << chance.randrange(8)]) + whole[at + 1 :] for at in flips]
    damaged += [
        whole[:length] for length in (0, 5, 60, 138, 170, len(whole) // 2, len(whole) - 16, len(whole) - 1)
    ]
    for content in [*damaged, whole + b"\0"]:
        (file := tmp_path / "damaged.memgui").write_bytes(content)
        with pytest.raises(BackupError, match="damaged"):
            memory.restore(file, PASSPHRASE, confirm=True)
    assert dump(store.path, ()) == before
    assert not list(store.private.glob("scratch-*"))


def test_restoring_over_memories_takes_confirmation_and_keeps_them(memory, agent, store, backup, other):
    memory.remember("written after the backup")
    with pytest.raises(UnconfirmedError):
        memory.restore(backup, PASSPHRASE)
    kept = memory.restore(backup, PASSPHRASE, confirm=True).replaced_kept_at
    assert agent.search("written") == []  # a process that was attached sees the restored store
    assert len(memory.backups()) == 2
    other.restore(kept, PASSPHRASE)
    assert other.search("written")


def test_without_a_passphrase_the_replaced_store_is_kept_in_the_private_folder(backup, other):
    other.remember("only here")
    with memgui.open(other.restore(backup, PASSPHRASE, confirm=True).replaced_kept_at) as kept:
        assert texts(kept.list()) == ["only here"]


def test_a_restore_keeps_the_current_key(backup, other):
    other.backup(passphrase="the other's own")
    other.restore(backup, PASSPHRASE)
    assert other.verify(other.backup(), "the other's own").records == 3


def test_what_an_agent_writes_during_a_restore_is_in_the_safety_copy(store, agent, backup, other):
    pending = ["written during the restore"]

    def interfere(status):
        if status.label == "Verifying" and pending:
            agent.remember(pending.pop())

    result = restore.restore(
        store.path, CLI_USER, backup, PASSPHRASE, confirm=True, progress=Progress(interfere)
    )
    other.restore(result.replaced_kept_at, PASSPHRASE)
    assert other.search("during")


@pytest.mark.parametrize("damage", ["header", "middle"])
def test_a_damaged_store_is_set_aside_and_not_backed_up(memory, store, backup, damage):
    memory.close()
    content = bytearray(store.path.read_bytes())
    start = 0 if damage == "header" else 4096
    content[start : start + 4096] = b"\xff" * 4096
    store.path.write_bytes(content)
    with pytest.raises(DamagedStoreError), memgui.open(store.path) as damaged:
        damaged.backup()
    assert list(backup.parent.iterdir()) == [backup]
    with pytest.raises(UnconfirmedError, match="damaged"):
        restore.restore(store.path, CLI_USER, backup, PASSPHRASE)
    assert restore.restore(store.path, CLI_USER, backup, PASSPHRASE, confirm=True).was_damaged
    assert len(memory.list()) == 3
    assert len(list(store.private.glob("replaced-*.db"))) == 1


def forged(path, content, derivation=None):
    key = BackupKey.create(PASSPHRASE)
    with path.open("wb") as target:
        header = container.BackupHeader(derivation or key.derivation, times.now(), len(content))
        container.write(io.BytesIO(content), target, header, key, lambda done: None)
    return path


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("CREATE TRIGGER t AFTER INSERT ON records BEGIN DELETE FROM past; END", "not a sound"),
        ("DROP INDEX records_id", "not a sound"),
        ("UPDATE records SET tags = 'not JSON'", "not a sound"),
        ("UPDATE records SET retention = 'never'", "not a sound"),
        ("DELETE FROM texts", "not a sound"),
        ("PRAGMA user_version = 9", "newer memgui"),
    ],
)
def test_what_is_inside_a_backup_is_not_trusted(memory, store, backup, other, tmp_path, statement, cause):
    memory.close()
    sql(copy := shutil.copy(store.path, tmp_path / "copy.db"), statement)
    with pytest.raises(BackupError, match=cause):
        other.restore(forged(tmp_path / "forged", copy.read_bytes()), PASSPHRASE)
    assert other.list() == []


def test_a_backup_of_an_older_version_is_checked_and_then_migrated(
    memory, path, backup, tmp_path, monkeypatch
):
    memory.close()
    sql(
        copy := shutil.copy(path, tmp_path / "copy.db"),
        "CREATE TRIGGER t AFTER UPDATE ON records BEGIN DELETE FROM past; END",
    )
    monkeypatch.setattr(migrations, "MIGRATIONS", [*migrations.MIGRATIONS, later_migration])
    with memgui.open(path) as upgraded:
        with pytest.raises(BackupError, match="not a sound"):
            upgraded.restore(forged(tmp_path / "forged", copy.read_bytes()), PASSPHRASE, confirm=True)
        upgraded.remember("only in the later version")
        kept = upgraded.restore(backup, PASSPHRASE, confirm=True).replaced_kept_at
        assert [one.topic for one in upgraded.list()] == ["migrated"] * 3
        assert sql(path, "SELECT user_version, count(*) FROM pragma_user_version, added") == [(3, 3)]
        assert upgraded.verify(kept, PASSPHRASE).records == 4


def test_a_header_cannot_ask_for_more_than_the_limits(other, tmp_path):
    for greedy in (Derivation(bytes(16), 2**20 + 1), Derivation(bytes(16), 1024, passes=11)):
        with pytest.raises(BackupError, match="limit"):
            other.verify(forged(tmp_path / "forged", b"x", derivation=greedy), PASSPHRASE)


def test_a_damaged_key_or_a_vanished_folder_stops_a_backup(memory, store, backup):
    shutil.rmtree(backup.parent)
    with pytest.raises(BackupError, match="is gone"):
        memory.backup()
    sql(
        store.path,
        "UPDATE local SET value = json_set(value, '$.derivation.passes', 2) WHERE name = 'backup_key'",
    )
    with pytest.raises(BackupError, match="key in the store is damaged"):
        memory.backup(backup.parent)
    assert list(backup.parent.iterdir()) == []


@pytest.mark.parametrize("stage", ["Taking a snapshot", "Encrypting"])
def test_a_cancelled_backup_leaves_no_file(store, backup, stage):
    seen = []
    with pytest.raises(CancelledError):
        create.back_up(
            store, progress=Progress(lambda status: seen.append(status.label), lambda: stage in seen)
        )
    assert list(backup.parent.iterdir()) == [backup]
    assert not list(store.private.glob("scratch-*"))


STALLED_BACKUP = """
import sys, memgui
from memgui.backup.create import back_up
from memgui.util.progress import Progress
def stall(status):
    if status.label == "Verifying":
        print("half way"); sys.stdin.readline()
back_up(memgui.open(sys.argv[1])._store, progress=Progress(stall))
"""


def test_a_killed_backup_is_swept_up_and_a_running_one_is_not(memory, store, backup):
    with other_process(STALLED_BACKUP, store.path):
        memgui.open(store.path).close()
        assert list(store.private.glob("scratch-*"))
        assert memory.forget(memory.search("two")[0].id, confirm=True).erasure_pending
    memgui.open(store.path).close()
    assert not list(store.private.glob("scratch-*"))
    second = memory.backup()
    assert set(backup.parent.iterdir()) == {backup, second}


def test_no_backup_is_made_that_a_restore_would_refuse(memory, store, backup):
    sql(store.path, "UPDATE records SET layer = 'garbled'")
    with pytest.raises(DamagedStoreError, match="no backup was made"):
        memory.backup()
    assert list(backup.parent.iterdir()) == [backup]
