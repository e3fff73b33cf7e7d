"""Keeps other processes aware that this one has the store open, whatever else it does with the file.

SQLite says so with POSIX locks, which a process loses when any of its code closes the file: a file
dialog does, to guess the type. The next process to leave would then delete the WAL in use, and later
writes would be lost. So the same bytes are also locked in Linux's way that only its owner can release.
On Windows the locks already work so, and on macOS file dialogs run in a process of their own.
"""

import struct
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from io import FileIO
from pathlib import Path
from weakref import WeakValueDictionary

# SQLite's "shared" range in the store, and the byte that marks its WAL index as in use.
_RANGES = {"": (0x40000002, 510), "-shm": (128, 1)}
_mutex = threading.Lock()
# One for each file, since closing a second would itself release SQLite's locks.
_by_inode: WeakValueDictionary[tuple[int, int], "Presence"] = WeakValueDictionary()


class Presence:
    """This process's extra locks on one store's files, shared by all who have it open."""

    def __init__(self) -> None:
        self._holders: set[int] = set()
        self._files: dict[str, FileIO] = {}

    @classmethod
    def at(cls, path: Path) -> "Presence":
        """The one `Presence` for the file at this path."""
        status = path.stat()
        with _mutex:
            return _by_inode.setdefault((status.st_dev, status.st_ino), cls())

    def join(self, holder: object, path: Path) -> None:
        """Add a holder, and take the locks. Call it with a connection open, so that the WAL index exists."""
        with _mutex, suppress(OSError):  # a read-only folder has no index, and no writers
            self._holders.add(id(holder))
            for ending in (
                ending for ending in _RANGES if ending not in self._files and sys.platform == "linux"
            ):
                self._files[ending] = FileIO(f"{path}{ending}")
                _lock(self._files[ending], *_RANGES[ending], held=True)

    @contextmanager
    def leaving(self, holder: object) -> Iterator[None]:
        """Remove a holder, and release the locks if it was the last.

        Close the connections within this block: the last one must be free to tidy the WAL away.
        """
        with _mutex, ExitStack() as afterwards:
            self._holders.discard(id(holder))
            while self._files and not self._holders:
                ending, file = self._files.popitem()
                _lock(afterwards.enter_context(file), *_RANGES[ending], held=False)
            yield


def _lock(file: FileIO, start: int, length: int, *, held: bool) -> None:
    if sys.platform == "linux":
        import fcntl

        kind = fcntl.F_RDLCK if held else fcntl.F_UNLCK
        with suppress(OSError):  # some network file systems have no such locks
            fcntl.fcntl(file, fcntl.F_OFD_SETLK, struct.pack("hhqqi4x", kind, 0, start, length, 0))
