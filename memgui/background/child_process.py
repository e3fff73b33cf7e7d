"""Runs a job in a child process, relaying its progress and cancellation.

Python-heavy work on a thread holds the GIL and stalls the window; in a child it cannot.
"""

import multiprocessing
import sys
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from memgui.errors import MemguiError
from memgui.model import Actor
from memgui.store.database import Store
from memgui.store.records import steps
from memgui.util.progress import Progress, ProgressStatus

if sys.platform == "win32":
    from multiprocessing.connection import PipeConnection as Connection
else:
    from multiprocessing.connection import Connection

T = TypeVar("T")

_POLL_SECONDS = 0.05


def run_if_heavy(store: Store, job: Callable[..., T], progress: Progress, *, heavy: bool) -> T:
    """Call `job(store, progress=…)`: in a child if it is `heavy`, and else here, which starts sooner."""
    return run_in_child(store, job, progress) if heavy else job(store, progress=progress)


def run_in_child(store: Store, job: Callable[..., T], progress: Progress) -> T:
    """Call `job(store, progress=…)` in a child process, and return its result.

    The job must pickle: a module's function, or a partial of one.
    """
    context = multiprocessing.get_context("spawn")  # a fork would inherit Qt and open connections
    ours, theirs = context.Pipe()
    child = context.Process(target=_serve, args=(theirs, store.path, store.actor, job))
    child.start()
    theirs.close()
    try:
        result: T = _supervise(ours, progress)
        return result
    except (EOFError, ConnectionResetError, BrokenPipeError):  # the last on Windows
        child.join()
        steps.recover(store)
        raise MemguiError("The background job stopped unexpectedly. Nothing was changed.") from None
    finally:
        ours.close()
        child.join()
        child.close()


def _supervise(pipe: "Connection[Any, Any]", progress: Progress) -> Any:
    asked_to_stop = False
    while True:
        if not asked_to_stop and progress.cancelled():
            asked_to_stop = True
            with suppress(BrokenPipeError):  # it has just finished, and its result is waiting
                pipe.send(None)
        if pipe.poll(_POLL_SECONDS):
            kind, value = pipe.recv()
            if kind == "status":
                progress.listener(value)
            elif kind == "error":
                raise value
            else:
                return value


def _serve(pipe: "Connection[Any, Any]", path: Path, actor: Actor, job: Callable[..., object]) -> None:
    last_sent = 0.0

    def relay(status: ProgressStatus) -> None:
        nonlocal last_sent
        if time.monotonic() - last_sent > _POLL_SECONDS or status.fraction is None:
            last_sent = time.monotonic()
            with suppress(BrokenPipeError):
                pipe.send(("status", status))

    try:
        with Store(path, actor) as store:
            # Anything to read means stop: either the parent said so, or it has died.
            outcome = "result", job(store, progress=Progress(relay, pipe.poll))
    except (MemguiError, OSError) as error:
        outcome = "error", error
    except Exception as error:
        # The message of an unexpected error may quote a memory; where it happened does not.
        bug = RuntimeError("A background job failed.")
        bug.add_note(
            f"{type(error).__name__} in the job:\n{''.join(traceback.format_tb(error.__traceback__))}"
        )
        outcome = "error", bug
    with suppress(BrokenPipeError):
        pipe.send(outcome)
