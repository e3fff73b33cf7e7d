import shutil
from datetime import timedelta
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memgui.background import schedule
from memgui.backup import rotation, status
from memgui.backup.rotation import Rotation
from memgui.errors import BackupError, InvalidInputError, PassphraseError
from memgui.store.backup.ledger import Backup
from tests.support import START, texts, write

NOTHING = {"recent": 1, "daily": 0, "weekly": 0, "monthly": 0}


def listed(hours_ago, opened=()):
    return [
        Backup(str(hours), START - timedelta(hours=hours), 1, 1, START if hours in opened else None)
        for hours in sorted(hours_ago)
    ]


def test_the_newest_of_each_day_week_and_month_stays():
    kept = rotation.reasons(listed(range(0, 24 * 100, 24), opened=[24 * 98, 24 * 99]), Rotation(1, 3, 2, 3))
    assert {int(hours) // 24: why for hours, why in kept.items()} == {
        0: "recent",
        1: "daily",
        2: "daily",
        4: "weekly",
        32: "monthly",
        98: "last tested",
    }


@given(
    st.sets(st.integers(0, 20_000), min_size=1),
    st.builds(Rotation, st.integers(1, 3), *[st.integers(0, 4)] * 3),
)
def test_the_newest_stays_and_a_second_round_deletes_nothing(hours, rules):
    backups = listed(hours, opened=[max(hours)])
    kept = rotation.reasons(backups, rules)
    assert {backups[0].path, backups[-1].path} <= kept.keys()
    assert rotation.reasons([one for one in backups if one.path in kept], rules).keys() == kept.keys()


def test_scheduled_backups_rotate_and_only_the_stores_own_files_go(memory, store, clock, tmp_path):
    first = memory.backup(passphrase="sesame")
    elsewhere = memory.backup(tmp_path / "drive")
    strangers = {
        write(first.with_name("memory-2020-01-01-000000.memgui"), "theirs"),
        write(memory.backup(), "took its name"),
    }
    memory.rotation(**NOTHING)
    for _ in range(3):
        clock.advance(2)
        assert not schedule.run(store, "backup").failed
    newest = Path(memory.backups()[0].path)
    assert (set(first.parent.iterdir()), elsewhere.exists()) == ({first, newest, *strangers}, True)
    memory.verify(newest, "sesame")
    clock.advance(1)
    assert set(first.parent.iterdir()) - {first} | {memory.backup()} == set(first.parent.iterdir())
    assert sorted(one.state for one in memory.backups()) == ["altered", "tested", "verified", "verified"]


def test_rotation_always_keeps_one(memory):
    for numbers in ({"recent": 0}, {"daily": -1}, {"yearly": 1}):
        with pytest.raises(InvalidInputError):
            memory.rotation(**numbers)
    assert memory.rotation() == Rotation()


def test_an_old_backup_brings_back_neither_its_passphrase_nor_what_was_forgotten(memory, store):
    forgotten = memory.remember("to forget")
    memory.remember("stays")
    old = memory.backup(passphrase="old")
    memory.change_passphrase("new")
    memory.rotation(**NOTHING)
    memory.forget(forgotten.id, confirm=True)
    with pytest.raises(PassphraseError):
        memory.verify(old, "new")
    memory.restore(old, "old", confirm=True)
    assert (texts(memory.list(state="all")), old.exists(), memory.rotation().recent) == (["stays"], True, 1)
    assert memory.verify(memory.backup(), "new").records == 1


def test_a_new_passphrase_counts_only_once_its_backup_is_made(memory, store, tmp_path):
    shutil.rmtree(folder := memory.backup(passphrase="old").parent)
    with pytest.raises(BackupError, match="is gone"):
        memory.change_passphrase("new")
    with pytest.raises(BackupError):
        memory.backup()
    assert status.health(store).level == "failed"
    folder.mkdir()
    memory.verify(memory.backup(), "old")
    assert status.health(store).level == "good"


def test_rotation_never_takes_what_a_restore_replaced(memory, clock):
    memory.rotation(**NOTHING)
    memory.remember("one")
    old = memory.backup(passphrase="sesame")
    memory.remember("only in the safety copy")
    clock.advance(1)
    kept = memory.restore(old, "sesame", confirm=True).replaced_kept_at
    for _ in range(2):
        clock.advance(1)
        memory.backup()
    assert [one.kept_as for one in memory.backups()] == ["recent", "pre-restore", "last tested"]
    memory.restore(kept, "sesame", confirm=True)
    assert "only in the safety copy" in texts(memory.list())
