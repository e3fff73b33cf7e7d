"""Connections and transactions on one SQLite file that many processes share."""

import copy
import os
import shutil
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, Self

from pysqlite3 import dbapi2 as sqlite
from sqlalchemy import Connection, create_engine
from sqlalchemy.exc import DBAPIError
from sqlalchemy.pool import QueuePool

from memgui.errors import (
    CancelledError,
    DamagedStoreError,
    InvalidInputError,
    MemguiError,
    MissingStoreError,
    StoreError,
)
from memgui.model import Actor
from memgui.store import migrations
from memgui.store.file_locks import Presence
from memgui.store.transaction import Transaction
from memgui.util import files

BUSY_SECONDS = 30
SET_ASIDE = "replaced-*.db"
"""The unencrypted copies that a restore or an upgrade keeps, in the private folder, of what it replaces."""
SCRATCH = "scratch-*"
"""The folders there in which a job keeps its own temporary files."""
_STEPS_BETWEEN_LOOKS = 200_000  # of a query, at whether it is cancelled
# The wheels have a newer one. Where there is no wheel, pip links whatever the system has.
_SAFE_SQLITE = 3, 51, 3
_FULL = "The disk that holds {path} is full. Free some space and try again."
# By SQLite's wording, since the driver gives no code for what fails in a backup.
_PROBLEMS: dict[str, tuple[type[MemguiError], str]] = {
    "interrupted": (CancelledError, str(CancelledError())),
    "is locked": (StoreError, "The store {path} is locked by another program; try again in a moment."),
    "disk is full": (StoreError, _FULL),
    "readonly": (StoreError, "The store needs to write to {read_only}, which is read-only."),
    "unable to open": (StoreError, "The store {path} cannot be opened; check the path and its permissions."),
    "disk I/O error": (StoreError, "The store {path} cannot be used; check the disk and its free space."),
    "not a database": (DamagedStoreError, "The file {path} is not a memgui store, or is damaged."),
    "Could not decode": (DamagedStoreError, DamagedStoreError.WORDING),
    "malformed": (DamagedStoreError, DamagedStoreError.WORDING),
    "corrupt": (DamagedStoreError, DamagedStoreError.WORDING),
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


def spare_ledger(store_path: Path) -> Path:
    """It is there once the store has made a backup."""
    return private_folder(store_path) / "backups.json"


def is_store_file(store_path: Path, path: Path) -> bool:
    """Whether a path leads to the store or one of SQLite's side files, also one that is not there now."""
    return any(
        files.is_same(path, Path(f"{store_path}{ending}")) for ending in ("", "-wal", "-shm", "-journal")
    )


class Store:
    """A store, as used by one actor. Threads may share it."""

    _PRAGMAS = """
        PRAGMA secure_delete = ON;
        PRAGMA synchronous = FULL;
        PRAGMA fullfsync = ON;
        PRAGMA trusted_schema = OFF;
        PRAGMA journal_size_limit = 33554432;
    """

    def __init__(self, path: Path, actor: Actor) -> None:
        if sqlite.sqlite_version_info < _SAFE_SQLITE:
            raise StoreError(
                f"The package pysqlite3 was built with SQLite {sqlite.sqlite_version}, which can damage a "
                f"store that programs share. Build it with {'.'.join(map(str, _SAFE_SQLITE))} or newer."
            )
        self.path = path.expanduser().resolve()
        self.actor = actor
        self.private = private_folder(self.path)
        if not self.path.exists():
            if spare_ledger(self.path).exists():
                raise MissingStoreError.at(self.path)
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
            connection.executescript(self._PRAGMAS)
        except BaseException:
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
            migrations.refuse_other_version(tx.store_version(), self.path)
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
        except (MemguiError, OSError):
            raise
        except Exception as error:
            if problem := self._named(getattr(error, "orig", error)):
                raise problem from None
            if not self.is_sound():  # garbled rows fail in any way, and only a check tells that from a bug
                raise DamagedStoreError.at(self.path) from None
            raise

    def is_sound(self) -> bool:
        """Check every page and row."""
        from memgui.store import integrity

        try:
            with closing(self.connect()) as connection:
                connection.set_progress_handler(getattr(_thread, "cancelled", None), _STEPS_BETWEEN_LOOKS)
                return integrity.is_sound(connection)
        except integrity.UNREADABLE as error:
            if (problem := self._named(error)) and not isinstance(problem, DamagedStoreError):
                raise problem from None
            return False

    def require_room(self, size: int) -> None:
        """Refuse unless this much stays free once the WAL has been moved into the file."""
        size += sum(one.stat().st_size for one in self._files()[1:] if one.exists())
        if shutil.disk_usage(self.path.parent).free < size:
            raise StoreError(_FULL.format(path=self.path))

    def refuse_own_file(self, path: Path) -> None:
        """Refuse the store's files under any name, and its private folder but for the scratch folders there.

        Writing one would destroy it, and reading it would release this process's locks on it.
        """
        if is_store_file(self.path, path):
            raise InvalidInputError(f"{path} is the open store itself.")
        real = Path(os.path.realpath(path))
        inside = next(
            (part for part in (real, *real.parents) if files.is_same(part.parent, self.private)), None
        )
        if files.is_same(real, self.private) or (inside and not inside.match(SCRATCH)):
            raise InvalidInputError(f"{path} is in the store's private folder.")

    def _named(self, error: Exception) -> MemguiError | None:
        if isinstance(error, UnicodeEncodeError):
            return InvalidInputError("A value holds bytes that are not valid text.")
        if isinstance(error, OverflowError):
            return InvalidInputError("A number is too large.")
        said = str(error).partition("'")[0] if isinstance(error, sqlite.Error) else ""  # not what it quotes
        for kind, wording in (problem for sign, problem in _PROBLEMS.items() if sign in said):
            needed = self.path.parent, *self._files()
            closed = (one for one in needed if one.exists() and not os.access(one, os.W_OK))
            return kind(wording.format(path=self.path, read_only=next(closed, self.path)))
        return None

    def _files(self) -> list[Path]:
        return [Path(f"{self.path}{ending}") for ending in ("", "-wal", "-shm")]

    @contextmanager
    def _transaction(self, begin: str, cancelled: Callable[[], bool] | None) -> Iterator[Transaction]:
        with self.outside_transaction() as connection:
            driver: Any = connection.connection.driver_connection
            driver.execute(begin)
            if cancelled:
                driver.set_progress_handler(cancelled, _STEPS_BETWEEN_LOOKS)
            try:
                yield Transaction(connection)
                driver.commit()
            finally:
                driver.set_progress_handler(None, 0)
                driver.rollback()

    def _bring_up_to_date(self) -> None:
        with self.read() as tx:
            version = migrations.version(tx, self.path, was_a_store=spare_ledger(self.path).exists())
        if version == len(migrations.MIGRATIONS):
            return
        self._use_wal()
        with self._transaction("BEGIN IMMEDIATE", None) as tx:
            # Another process may have been quicker.
            if 0 < (version := migrations.version(tx, self.path)) < len(migrations.MIGRATIONS):
                self._keep_as_it_is(version)
            migrations.migrate(tx, self.path)

    def _keep_as_it_is(self, version: int) -> None:
        """Copy the store, under its write lock. An upgrade that is tried again writes over its own copy."""
        unfinished = files.private_folder(self.private) / "upgrading.partial"
        unfinished.unlink(missing_ok=True)
        try:
            files.create_private(unfinished).close()
            with closing(self.connect()) as source, closing(sqlite.connect(str(unfinished))) as target:
                target.execute("PRAGMA journal_mode = OFF")
                source.backup(target)
            unfinished.replace(self.private / SET_ASIDE.replace("*", f"version-{version}"))
            files.sync_folder(self.private)
        finally:
            unfinished.unlink(missing_ok=True)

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


class Copy(Store):
    """A copy of a store, of which an upgrade need not keep another."""

    def _keep_as_it_is(self, version: int) -> None:
        pass


class ChangeWatcher:
    """Tells whether anyone has written since it last looked. SQLite sends no signal, so this polls."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._connection: Any = None  # one for good: different connections' versions cannot be compared
        self._seen: int | None = None

    def changed(self) -> bool:
        with self._store.plain_errors():
            self._connection = self._connection or self._store.connect()
            previous, (self._seen,) = self._seen, self._connection.execute("PRAGMA data_version").fetchone()
        return bool(previous != self._seen)

    def close(self) -> None:
        if self._connection:
            self._connection.close()
