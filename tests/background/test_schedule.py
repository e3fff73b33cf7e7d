import os
import shutil
import time
from functools import partial

import pytest

from memgui.background import child_process, schedule
from memgui.background.jobs import JOBS
from memgui.background.server_loop import ServerLoop
from memgui.background.service import ERASE, EVERYTHING, SYNC, Service
from memgui.errors import CancelledError, InvalidInputError, MemguiError
from memgui.store import config
from memgui.transfer.importing import import_paths
from memgui.util import files
from memgui.util.progress import SILENT, Progress
from tests.support import sql, write, write_jsonl


def job(store, name):
    return next(one for one in schedule.jobs(store) if one.name == name)


def test_a_job_runs_once_per_interval_and_catches_up_once_after_sleep(store, clock):
    assert schedule.run(store, "tick")
    assert schedule.run(store, "tick") is None  # as a second window would find
    assert job(store, "tick").next_at == clock.advance(hours=1)
    clock.advance(30)
    assert [bool(schedule.run(store, "tick")) for _ in range(2)] == [True, False]
    clock.advance(-400)
    assert "tick" in schedule.due(store)


def test_a_job_that_is_running_elsewhere_or_is_off_does_not_start(store):
    with files.locked(store.private / "tick.lock"):
        assert schedule.run(store, "tick") is None
    config.save(store, {"every_hours.tick": 0})
    assert "tick" not in schedule.due(store)
    assert schedule.run(store, "tick", force=True)


def test_a_failed_backup_is_shown_and_tried_again(store, memory, clock):
    assert job(store, "backup").next_at is None
    folder = memory.backup(passphrase="passphrase").parent
    assert "backup" not in schedule.due(store)
    shutil.rmtree(folder)
    clock.advance(1)
    assert schedule.run(store, "backup").failed
    assert "is gone" in job(store, "backup").last_result
    folder.mkdir()
    clock.advance(minutes=15)
    assert not schedule.run(store, "backup").failed


def test_a_child_process_relays_progress_results_and_errors(store, memory, tmp_path):
    seen = []
    work = partial(import_paths, paths=[write_jsonl(tmp_path / "a.jsonl", ["one"])])
    assert child_process.run_in_child(store, work, Progress(seen.append)).imported == 1
    assert (seen[0].label, memory.history()[0].actor) == ("Importing a.jsonl", "user")
    with pytest.raises(InvalidInputError, match="does not exist"):
        child_process.run_in_child(store, partial(import_paths, paths=[tmp_path / "no.md"]), SILENT)


def test_cancelling_a_child_takes_its_work_back(store, memory, tmp_path):
    work = partial(
        import_paths, paths=[write_jsonl(tmp_path / "a.jsonl", [f"note {n}" for n in range(60_000)])]
    )
    with pytest.raises(CancelledError):
        child_process.run_in_child(store, work, Progress(cancelled=lambda: bool(memory.list(limit=1))))
    assert memory.list(state="all") == []


def test_a_child_that_dies_is_an_error_and_not_a_hang(store):
    class Dying:
        def __reduce__(self):
            return os._exit, (9,)

    with pytest.raises(MemguiError, match="stopped unexpectedly"):
        child_process.run_in_child(store, Dying(), SILENT)


@pytest.mark.parametrize("name", JOBS)
def test_each_job_has_a_setting_and_runs_when_the_service_finds_it_due(memory, store, clock, name):
    memory.backup(passphrase="sesame")
    config.save(store, {f"every_hours.{name}": 2})
    clock.advance(hours=3)
    service = Service([name])
    assert service.due(store) == [name]
    assert not service.run(name, store, SILENT).failed
    assert job(store, name).last.message


def test_a_chore_that_fails_rests_and_the_others_go_on(store, monkeypatch):
    service = Service([SYNC, ERASE])
    assert service.due(store) == [SYNC]
    monkeypatch.setattr("memgui.sources.watching.Watch.changed", lambda watch: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        service.run(SYNC, store, SILENT)
    service.chores.update(EVERYTHING)
    assert service.due(store) == ["tick", "consolidate", "dream"]


def test_a_server_follows_linked_files_with_no_request(memory, store, home):
    config.save(store, {"every_hours.consolidate": 0, "every_hours.dream": 0})
    memory.sources().add(file := write(home / "shop/CLAUDE.md", "- Staging is on port 1.\n"))
    with ServerLoop(store, scheduled=True):
        write(file, "- Staging is on port 2.\n")
        deadline = time.monotonic() + 20
        while len(sql(store.path, "SELECT text FROM texts")) < 2 and time.monotonic() < deadline:
            time.sleep(0.02)
    assert sql(store.path, "SELECT text FROM texts")[-1] == ("Staging is on port 2.",)
