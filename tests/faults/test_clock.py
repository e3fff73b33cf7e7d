"""The clock is set back a year."""

from pathlib import Path

import pytest

from memgui.background import schedule
from memgui.backup import status
from tests.support import START, texts


def test_history_as_of_and_undo_go_by_the_order_of_changes(memory, clock):
    record = memory.remember("first")
    clock.advance(-365)
    memory.edit(record.id, text="second")
    memory.edit(record.id, text="third")
    events = memory.history()
    assert [one.after.text for one in events] == ["first", "second", "third"]
    assert [memory.show(record.id, as_of=one.seq).text for one in events] == ["first", "second", "third"]
    assert texts(memory.list(as_of=START)) == ["third"]
    memory.undo()
    assert [(one.text, one.fidelity) for one in memory.search("second")] == [("second", 1)]


def test_nothing_expires_early_and_nothing_archived_comes_back(memory, clock):
    memory.remember("over", retention="session")
    clock.advance(2)
    memory.remember("current", retention="session")
    assert memory.tick().expired == 1
    clock.advance(-365)
    assert (memory.tick().expired, memory.tick().faded, texts(memory.list())) == (0, 0, ["current"])


@pytest.mark.parametrize("job", ["tick", "backup"])
def test_a_job_runs_once_and_then_keeps_its_interval(memory, store, clock, job):
    memory.backup(passphrase="sesame")
    schedule.run(store, job)
    clock.advance(-365)
    assert status.health(store).level == "old"
    assert not schedule.run(store, job).failed
    clock.advance(minutes=1)
    assert job not in schedule.due(store)
    clock.advance(2)
    assert job in schedule.due(store)


def test_rotation_keeps_the_backups_that_were_made_last(memory, clock):
    memory.rotation(recent=2, daily=0, weekly=0, monthly=0)
    tested = memory.backup(passphrase="sesame")
    assert len({tested, memory.backup(), memory.backup()}) == 3  # in the same second
    clock.advance(-365)
    made = []
    for _ in range(3):
        clock.advance(minutes=1)
        made.append(memory.backup())
    assert [Path(one.path) for one in memory.backups()] == [made[2], made[1], tested]
    assert set(tested.parent.iterdir()) == {made[2], made[1], tested}


def test_a_backup_is_known_by_what_it_holds_and_by_its_passphrase(memory, clock):
    memory.backup(passphrase="old")
    clock.advance(1)
    record = memory.remember("in the second backup")
    clock.advance(-365)
    second = memory.change_passphrase("new")
    assert [one.earlier_passphrase for one in memory.backups()] == [False, True]
    assert memory.forget(record.id).remains.backups == [str(second)]
