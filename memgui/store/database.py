"""Connections and transactions on one SQLite file that many processes share."""

import copy
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self

from pysqlite3 import dbapi2 as sqlite
from sqlalchemy import Connection, create_engine
from sqlalchemy.exc import DBAPIError
from sqlalchemy.pool import QueuePool

from memgui import files
from memgui.errors import CancelledError, DamagedStoreError, InvalidInputError, MemguiError, StoreError
from memgui.model import Actor
from memgui.store import migrations
from memgui.store.presence import Presence
from memgui.store.transaction import Transaction

BUSY_SECONDS = 30
_PRAGMAS = """
    PRAGMA secure_delete = ON;
    PRAGMA synchronous = FULL;
    PRAGMA fullfsync = ON;
    PRAGMA trusted_schema = OFF;
    PRAGMA cache_size = -16000;
    PRAGMA journal_size_limit = 33554432;
"""
_PROBLEMS: dict[str, tuple[type[StoreError], str]] = {
    "is locked": (StoreError, "is locked by another program; try again in a moment"),
    "disk is full": (StoreError, "cannot grow, because the disk is full"),
    "readonly": (StoreError, "is read-only"),
    "unable to open": (StoreError, "cannot be opened; check the path and its permissions"),
    "disk I/O error": (StoreError, "cannot be read or written; check the disk and its free space"),
    "not a database": (DamagedStoreError, "is not a memgui store, or is damaged"),
    "malformed": (DamagedStoreError, "is damaged; restore a backup"),
    "corrupt": (DamagedStoreError, "is damaged; restore a backup"),
}
_thread = threading.local()


@contextmanager
def cancellable(cancelled: Callable[[], bool]) -> Iterator[None]:
    """Within this block, this thread's queries stop as soon as `cancelled()` is true."""
    _thread.cancelled = cancelled
    try:
        yield
    finally:
        _thread.cancelled = None


def private_folder(store_path: Path) -> Path:
    """Where a store keeps its locks, snapshots and set-aside files. Made on first use."""
    return store_path.with_name(store_path.name + "-private")


class Store:
    """A store, as used by one actor. Threads may share it."""

    def __init__(self, path: Path, actor: Actor) -> None:
        self.path = path.expanduser().resolve()
        self.actor = actor
        self.private = private_folder(self.path)
        files.private_folder(self.path.parent)
        with suppress(FileExistsError):  # SQLite gives its side files the mode of this one
            files.create_private(self.path).close()
        self._engine = create_engine(
            "sqlite://",
            module=sqlite,
            creator=self.connect,
            poolclass=QueuePool,
            max_overflow=-1,
            pool_use_lifo=True,  # the connection with the warm cache
            isolation_level="AUTOCOMMIT",  # transactions are begun by hand, to choose their lock
            hide_parameters=True,  # or error messages would quote memories
        )
        self._presence = Presence.at(self.path)
        try:
            self._bring_up_to_date()
            self._presence.join(self._engine, self.path)
        except BaseException:
            self.close()
            raise

    def connect(self) -> Any:
        """A driver connection of the caller's own."""
        connection = sqlite.connect(
            str(self.path), timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        try:
            connection.executescript(_PRAGMAS)
        except sqlite.Error:
            connection.close()
            raise
        return connection

    def acting_as(self, actor: Actor) -> Self:
        other = copy.copy(self)
        other.actor = actor
        return other

    def close(self) -> None:
        with self._presence.leaving(self._engine):
            self._engine.dispose()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @contextmanager
    def read(self) -> Iterator[Transaction]:
        """A consistent view. Keep it short: an open reader holds up erasure."""
        with self._transaction("BEGIN", getattr(_thread, "cancelled", None)) as tx:
            yield tx

    @contextmanager
    def write(self) -> Iterator[Transaction]:
        # Taking the lock later, after a read, can fail at once whatever the timeout.
        with self._transaction("BEGIN IMMEDIATE", None) as tx:
            yield tx

    @contextmanager
    def outside_transaction(self) -> Iterator[Connection]:
        """For the statements that SQLite refuses inside a transaction."""
        with self.plain_errors(), self._engine.connect() as connection:
            yield connection

    @contextmanager
    def plain_errors(self) -> Iterator[None]:
        """Turn the database errors that a user can act on into plain words."""
        try:
            yield
        except (DBAPIError, sqlite.Error) as error:
            if (problem := self._problem(str(getattr(error, "orig", error)))) is None:
                raise
            raise problem from None
        except OverflowError:
            raise InvalidInputError("A number is too large.") from None
        except UnicodeEncodeError:
            raise InvalidInputError("A value holds bytes that are not valid text.") from None

    def refuse_own_file(self, path: Path) -> None:
        """Reading the store as a plain file would release this process's locks on it."""
        if str(path.resolve()) in (f"{self.path}{ending}" for ending in ("", "-wal", "-shm")):
            raise InvalidInputError(f"{path} is the open store itself.")

    def _problem(self, message: str) -> MemguiError | None:
        if message == "interrupted":
            return CancelledError()
        causes = (
            kind(f"{self.path} {cause}.") for sign, (kind, cause) in _PROBLEMS.items() if sign in message
        )
        return next(causes, None)

    @contextmanager
    def _transaction(self, begin: str, cancelled: Callable[[], bool] | None) -> Iterator[Transaction]:
        with self.outside_transaction() as connection:
            driver: Any = connection.connection.driver_connection
            driver.execute(begin)
            if cancelled:
                driver.set_progress_handler(cancelled, 200_000)
            try:
                yield Transaction(connection)
                driver.commit()
            finally:
                driver.set_progress_handler(None, 0)
                driver.rollback()

    def _bring_up_to_date(self) -> None:
        with self.read() as tx:
            if migrations.version(tx, self.path) == len(migrations.MIGRATIONS):
                return
        self._use_wal()
        with self.write() as tx:
            migrations.migrate(tx, self.path)

    def _use_wal(self) -> None:
        # This pragma ignores the busy timeout, and several processes may be creating the store at once.
        deadline = time.monotonic() + BUSY_SECONDS
        with self.outside_transaction() as connection:
            while True:
                try:
                    connection.exec_driver_sql("PRAGMA journal_mode = WAL").all()
                    return
                except DBAPIError as error:
                    if "locked" not in str(error.orig) or time.monotonic() > deadline:
                        raise
                    time.sleep(0.02)


class ChangeWatcher:
    """Tells whether anyone has written since it last looked. SQLite sends no signal, so this polls."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._connection = store.connect()  # versions from different connections cannot be compared
        self._seen: int | None = None

    def changed(self) -> bool:
        with self._store.plain_errors():
            previous, (self._seen,) = self._seen, self._connection.execute("PRAGMA data_version").fetchone()
        return bool(previous != self._seen)

    def close(self) -> None:
        self._connection.close()
