"""Whole copies of a store: taking one, and putting one in its place."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from pysqlite3 import dbapi2 as sqlite

from memgui.errors import ConflictError, DamagedStoreError
from memgui.store.database import SCRATCH, Store
from memgui.store.records import steps
from memgui.util import files
from memgui.util.progress import Progress

_PAGES_AT_ONCE = 8192
_LOCK = "scratch.lock"
_LAST_CHANGE = "SELECT (SELECT max(id) FROM steps), (SELECT max(seq) FROM events)"


@contextmanager
def scratch(private: Path, progress: Progress) -> Iterator[Path]:
    """A private folder for unencrypted copies. It is removed afterwards, or swept after a crash."""
    with files.locked(private / _LOCK, progress):
        folder = Path(tempfile.mkdtemp(prefix=SCRATCH.removesuffix("*"), dir=private))
        try:
            yield folder
        finally:
            shutil.rmtree(folder)


@contextmanager
def no_copies(store: Store) -> Iterator[bool]:
    """Remove the copies that a crash left, and let no new one begin. Yields false if one is in use."""
    with files.locked(store.private / _LOCK, wait=False) as free:
        for abandoned in store.private.glob(SCRATCH) if free else ():
            shutil.rmtree(abandoned)
        yield free


def sweep(store: Store) -> None:
    """Remove the scratch folders that a crash left."""
    if any(store.private.glob(SCRATCH)):
        with no_copies(store):
            pass


def take(store: Store, target: Path, progress: Progress) -> None:
    """Copy the store as it is between two steps. Other processes go on writing meanwhile."""

    def report(_status: int, remaining: int, total: int) -> None:
        progress.report("Taking a snapshot", 1 - remaining / total)

    files.create_private(target).close()
    with (
        store.plain_errors(),
        closing(store.connect()) as source,
        closing(sqlite.connect(str(target))) as copy,
    ):
        copy.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
        with steps.no_open_steps(store, progress):
            source.execute("BEGIN")
            source.execute(_LAST_CHANGE).fetchall()  # the first read fixes what the copy sees
        source.backup(copy, pages=_PAGES_AT_ONCE, progress=report)


def last_change(store: Store) -> object:
    """A value that differs after any change to a memory. None if the store is too damaged to say."""
    with suppress(DamagedStoreError), store.read() as tx:
        return tuple(tx.sql(_LAST_CHANGE).one())
    return None  # where these cannot be read, nobody can write a step either


def put_in_place(staged: Store, store: Store, unless_changed_since: object, progress: Progress) -> bool:
    """Replace the store's contents in one transaction, which is safe for attached processes.

    Returns false, with nothing changed, if someone has written since `last_change` was read.
    """

    def report(_status: int, remaining: int, total: int) -> None:
        if remaining:  # the write lock is held, and stopping still rolls everything back
            if last_change(store) != unless_changed_since:
                raise ConflictError
            progress.report("Restoring", 1 - remaining / total)

    with store.plain_errors(), closing(staged.connect()) as source, closing(store.connect()) as target:
        pages = source.execute("PRAGMA page_count").fetchone()[0]
        try:
            source.backup(target, pages=min(_PAGES_AT_ONCE, pages - 1), progress=report)
        except ConflictError:
            return False
    return True
