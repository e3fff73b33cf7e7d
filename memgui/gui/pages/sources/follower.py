"""Keeps the window in step with linked sources."""

from functools import partial

from PySide6.QtCore import QObject, Qt, QTimer, Slot

from memgui.background import child_process
from memgui.gui.runtime.session import Session
from memgui.sources import watching
from memgui.sources.sync import syncing
from memgui.sources.writeback import atomic_write
from memgui.store.database import Store
from memgui.util.progress import Progress

_HEAVY_BYTES = 200_000
_RETRY_MS = 30_000


class Follower(QObject):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self._watch: watching.Watch | None = None
        self._timer = QTimer(self, singleShot=True, timerType=Qt.TimerType.CoarseTimer)
        self._timer.timeout.connect(self._look)
        session.opened.connect(self._start)

    @Slot()
    def _start(self) -> None:
        self._watch = None
        self._timer.start(0)

    @Slot()
    def _look(self) -> None:
        self._session.quietly(self._work, self._again, self._on_error)

    def _work(self, store: Store, progress: Progress) -> None:
        if self._watch is None:
            atomic_write.repair(store)
            self._watch = watching.Watch(store)
        if changed := self._watch.changed():
            job = partial(syncing.sync, only=changed)
            if self._watch.unread_bytes(changed) > _HEAVY_BYTES:
                child_process.run_in_child(store, job, progress)
            else:
                job(store, progress=progress)

    def _again(self, _: None) -> None:
        self._timer.start(round(watching.EVERY_SECONDS * 1000))

    def _on_error(self, error: Exception) -> None:
        self._watch = None
        self._session.report(error)
        self._timer.start(_RETRY_MS)
