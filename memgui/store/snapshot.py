"""Whole copies of a store: taking one, checking one, and putting one in its place."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from pysqlite3 import dbapi2 as sqlite

from memgui import files
from memgui.errors import BackupError, ConflictError, DamagedStoreError
from memgui.model import Actor
from memgui.progress import Progress
from memgui.store import migrations, soundness, steps
from memgui.store.database import Store

_PAGES_AT_ONCE = 8192
_LAST_CHANGE = "SELECT (SELECT max(id) FROM steps), (SELECT max(seq) FROM events)"
_STRUCTURE = """
    SELECT part.type, part.name, part.tbl_name, field.name, field.type, field.hidden,
        iif(part.type = 'trigger', part.sql, NULL)
    FROM sqlite_schema AS part
    LEFT JOIN pragma_table_xinfo(iif(part.type = 'table', part.name, '')) AS field
    WHERE part.name NOT LIKE 'sqlite\\_%' ESCAPE '\\'
"""


@contextmanager
def scratch(private: Path, progress: Progress) -> Iterator[Path]:
    """A private folder for unencrypted copies. It is removed afterwards, or swept after a crash."""
    with files.locked(private / "scratch.lock", progress):
        folder = Path(tempfile.mkdtemp(prefix="scratch-", dir=private))
        try:
            yield folder
        finally:
            shutil.rmtree(folder)


def sweep(private: Path) -> None:
    if any(private.glob("scratch-*")):
        with files.locked(private / "scratch.lock", wait=False) as free:
            for abandoned in private.glob("scratch-*") if free else ():
                shutil.rmtree(abandoned)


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
            source.execute("PRAGMA cache_size = -2000")  # each page is read once
            source.execute("BEGIN")
            source.execute(_LAST_CHANGE).fetchall()  # the first read fixes what the copy sees
        source.backup(copy, pages=_PAGES_AT_ONCE, progress=report)


@contextmanager
def _reading(path: Path, cache_kib: int) -> Iterator[Any]:
    with closing(sqlite.connect(f"{path.as_uri()}?immutable=1", uri=True)) as connection:
        connection.executescript(f"PRAGMA trusted_schema = OFF; PRAGMA cache_size = -{cache_kib}")
        yield connection


def check_own(path: Path) -> int:
    """Check a snapshot of this store. Returns its number of active memories."""
    try:
        with _reading(path, 2000) as copy:
            if copy.execute("PRAGMA quick_check(1)").fetchone() == ("ok",):
                return int(
                    copy.execute("SELECT count(*) FROM records WHERE archived_reason IS NULL").fetchone()[0]
                )
    except sqlite.DatabaseError:
        pass
    raise DamagedStoreError("The store is damaged, so no backup was made. Restore the latest backup.")


def open_foreign(path: Path, actor: Actor) -> Store:
    """Open a database from a backup. Anyone with the public key could have made it, so trust nothing."""
    try:
        with _reading(path, 64_000) as copy:
            if copy.execute("PRAGMA user_version").fetchone()[0] > len(migrations.MIGRATIONS):
                raise BackupError("This backup was made by a newer memgui. Upgrade memgui to open it.")
            with (
                Store(path.with_name("reference.db"), actor) as reference,
                closing(reference.connect()) as ours,
            ):
                sound = _shape(copy) == _shape(ours) and soundness.is_sound(copy)
            sound = sound and not copy.execute("SELECT 1 FROM steps WHERE last_seq IS NULL").fetchone()
    except sqlite.DatabaseError:
        sound = False
    if not sound:
        raise BackupError("The backup opens, but what is inside is not a sound memgui store.")
    return Store(path, actor)


def _shape(connection: Any) -> object:
    pragmas = ("application_id", "user_version", "page_size")
    return (
        set(connection.execute(_STRUCTURE)),
        [connection.execute(f"PRAGMA {name}").fetchone() for name in pragmas],
    )


def last_change(store: Store) -> object:
    with store.read() as tx:
        return tuple(tx.sql(_LAST_CHANGE).one())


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
