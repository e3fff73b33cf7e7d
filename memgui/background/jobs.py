"""The scheduled jobs. Each one's interval is the setting `every_hours.<name>`."""

from collections.abc import Callable
from datetime import datetime

from msgspec import Struct

from memgui.backup import setup
from memgui.store.database import Store
from memgui.store.records import sessions
from memgui.store.transaction import Transaction
from memgui.util.progress import Progress


class Job(Struct, frozen=True):
    """A piece of upkeep that runs on a schedule, such as the backup."""

    name: str
    title: str
    run: Callable[[Store, Progress], str]
    """Does the work, and says how it went."""
    heavy: bool = False
    """It holds the GIL for long, so a window or a server runs it in a child process."""
    at_start: bool = False
    """A window runs it as it opens, due or not."""
    is_set_up: Callable[[Transaction], bool] = lambda tx: True
    done_by_hand_at: Callable[[Transaction], datetime | None] = lambda tx: None
    is_due_early: Callable[[Transaction], object] = lambda tx: False


def _tick(store: Store, progress: Progress) -> str:
    from memgui.memories.tick import tick

    return tick(store).message


def _consolidate(store: Store, progress: Progress) -> str:
    from memgui.proposals.consolidate import routine

    return routine(store, progress).message


def _dream(store: Store, progress: Progress) -> str:
    from memgui.proposals.dream import dream

    return dream(store, only_new=True, progress=progress).message


def _back_up(store: Store, progress: Progress) -> str:
    from memgui.backup.create import back_up

    return back_up(store, progress=progress).message


JOBS = {
    job.name: job
    for job in (
        Job("tick", "Decay tick", _tick, at_start=True),
        Job("consolidate", "Consolidation", _consolidate, heavy=True),
        Job("dream", "Dream", _dream, heavy=True, is_due_early=sessions.due_for_a_dream),
        Job("backup", "Backup", _back_up, is_set_up=setup.is_ready, done_by_hand_at=setup.last_made),
    )
}
