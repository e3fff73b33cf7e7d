"""Reads what has changed in linked sources, before memories are given out. It never writes to a source."""

import threading
import time
from typing import TYPE_CHECKING

from memgui.errors import DamagedStoreError, MemguiError, explain
from memgui.store.database import Store
from memgui.store.query import memory_files
from memgui.store.sources import linked
from memgui.util.progress import SILENT, Progress

if TYPE_CHECKING:
    from memgui.sources.watching import Watch

PATIENCE_SECONDS = 1.0
"""How long a reader waits for another's sync."""
_BUSY = "They are being read just now."


class CatchUp:
    """Keeps one process's readers in step. While nothing changes, that takes only the files' stamps."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._turn = threading.Lock()
        self._watch: Watch | None = None
        self._due: set[int] = set()
        self._waited_in_vain = False

    def run(self, *, transcripts: bool = False, progress: Progress = SILENT) -> str | None:
        """Sync what has changed. Returns why the sources stay as they were last seen, if they do.

        Transcripts grow with every turn and make no memories, so only the journal's readers ask for them.
        """
        if not self._turn.acquire(timeout=PATIENCE_SECONDS):
            return _BUSY
        try:
            return self._sync(progress) if self._look(transcripts) else None
        except DamagedStoreError:
            raise
        except (MemguiError, OSError) as error:  # a full disk must not stop anyone from looking
            return explain(error)
        finally:
            self._turn.release()

    def _look(self, transcripts: bool) -> bool:
        if self._watch is None:
            with self._store.read() as tx:
                if not linked.every(tx):
                    return False
            from memgui.sources.watching import Watch

            self._watch = Watch(self._store)
        self._due.update(self._watch.changed(transcripts=transcripts))
        return bool(self._due)

    def _sync(self, progress: Progress) -> str | None:
        from memgui.sources.sync import syncing

        # Once is enough to wait for a long sync.
        deadline = time.monotonic() + (0 if self._waited_in_vain else PATIENCE_SECONDS)
        while True:
            with syncing.exclusive(self._store, wait=False) as ours:
                if ours:
                    self._waited_in_vain = False
                    for link in syncing.active(self._store):
                        if link.id in self._due:
                            syncing.sync_one(self._store, link.id, progress)
                    self._due.clear()
                    return None
            if time.monotonic() > deadline:
                self._waited_in_vain = True
                return _BUSY
            time.sleep(0.02)


def is_current(store: Store, given_id: str) -> bool:
    """Whether one memory can be given out with no look at the files that have no say in it."""
    from memgui.formats.agents import FORMATS
    from memgui.sources.sync import reading

    with store.read() as tx:
        files = memory_files.stamps_of(
            tx, given_id, [name for name, form in FORMATS.items() if form.has_index]
        )
    return files is not None and all(reading.stamp(path) == stamp for path, stamp in files)


def before_a_job(store: Store, progress: Progress) -> None:
    """Sync every source. A person can cancel, so only they wait for as long as another's sync takes."""
    from memgui.sources.sync import syncing

    if store.actor.is_person:
        syncing.sync(store, progress=progress)
    else:
        CatchUp(store).run(transcripts=True, progress=progress)
