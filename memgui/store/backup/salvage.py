"""A store that is damaged: keeping it as it is, and opening it far enough to be read and written over."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from memgui.errors import DamagedStoreError
from memgui.model import Actor
from memgui.store.database import Store
from memgui.util import files

# The parts of SQLite's header that are the same in every store: offset, and bytes.
_CONSTANTS = {
    0: b"SQLite format 3\0" + bytes.fromhex("1000 02 02 00 40 20 20"),  # pages of 4,096 bytes, in WAL mode
    44: bytes.fromhex("00000004 00000000 00000000 00000001"),  # schema format 4, no auto-vacuum, UTF-8
    64: bytes(4),  # no incremental vacuum
}
_HEADER_SIZE = 100


class DamagedStore(Store):
    """A damaged store, opened to read what can still be read. The rest raises `DamagedStoreError`."""

    # With this, SQLite puts up with a file that is cut short and with a schema that it cannot parse.
    _PRAGMAS = f"PRAGMA writable_schema = ON; {Store._PRAGMAS}"

    def __init__(self, path: Path, actor: Actor) -> None:
        # Open to the very end, since closing it releases SQLite's locks.
        self._file = path.open("r+b", buffering=0)
        super().__init__(path, actor)

    def close(self) -> None:
        super().close()
        self._file.close()

    def _bring_up_to_date(self) -> None:
        with suppress(DamagedStoreError), self.read() as tx:
            tx.sql("PRAGMA user_version").all()

    def set_aside(self, target: Path, scratch: Path) -> Path:
        """Copy the store's files to `target` as they are.

        Only then mend the header, without which SQLite writes nothing.
        """
        # The WAL first: a checkpoint meanwhile only moves its pages into the file.
        if (wal := Path(f"{self.path}-wal")).exists():
            with wal.open("rb") as source, files.written_whole(scratch / "damaged-wal") as copy:
                shutil.copyfileobj(source, copy)
        with files.written_whole(scratch / "damaged") as copy:
            self._file.seek(0)
            shutil.copyfileobj(self._file, copy)
        for copied in sorted(scratch.glob("damaged*")):
            copied.rename(f"{target}{copied.name.removeprefix('damaged')}")
        files.sync_folder(target.parent)
        self.mend_header()
        return target

    def mend_header(self) -> None:
        """Overwrite the parts of the file's header that are the same in every store."""
        self._engine.dispose()  # its connections remember the header
        for offset, constant in _CONSTANTS.items():
            self._file.seek(offset)
            self._file.write(constant)


@contextmanager
def stand_in(path: Path, actor: Actor) -> Iterator[DamagedStore]:
    """Yield an empty file to restore into, for a store that is gone. If nothing is written, it goes again."""
    files.create_private(path).close()
    try:
        with DamagedStore(path, actor) as wreck:
            wreck.mend_header()
            yield wreck
    finally:
        if path.stat().st_size < _HEADER_SIZE:
            path.unlink()
