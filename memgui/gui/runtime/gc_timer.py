"""Frees memory, on the GUI thread: a collection on a worker could destroy Qt objects there."""

import gc
import sys

from PySide6.QtCore import QObject, QTimer

_EVERY_MS = 2000
_OBJECTS_AT_LEAST = 2000


class Collector(QTimer):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent, interval=_EVERY_MS)
        gc.disable()
        self._modules = 0
        self.timeout.connect(self._collect)

    def _collect(self) -> None:
        young, _, older_rounds = gc.get_count()
        if len(sys.modules) > self._modules:  # a library is no garbage, and looking through one is a stall
            self._modules = len(sys.modules)
            gc.freeze()
        elif young > _OBJECTS_AT_LEAST:
            gc.collect(2 if older_rounds > 100 else 1)
