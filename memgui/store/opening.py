"""Finding a store, and opening it after whatever happened to the last process that used it."""

import os
from pathlib import Path

from memgui.errors import ConflictError, DamagedStoreError, StoreError
from memgui.model import Actor
from memgui.store.backup import ledger, snapshot
from memgui.store.database import Store, spare_ledger
from memgui.store.erase import erasure, spare_tombstones, temp_files
from memgui.store.records import steps, upgraded_marks
from memgui.util import times


def default_path() -> Path:
    import platformdirs

    return platformdirs.user_data_path("memgui", appauthor=False) / "memory.db"


def locate(path: str | os.PathLike[str] | None) -> Path:
    """The store's absolute path: the one given, else `MEMGUI_STORE`, else the default."""
    return Path(path or os.environ.get("MEMGUI_STORE") or default_path()).expanduser().resolve()


def open_store(path: str | os.PathLike[str] | None, actor: Actor) -> Store:
    """Open or create a store, and finish whatever a crash left half done in it."""
    store = Store(locate(path), actor)
    try:
        _tidy_up(store)
    except BaseException:
        store.close()
        raise
    return store


def is_there(path: Path) -> bool:
    """Whether a store's file exists and is not empty. SQLite would make a new store of an empty file."""
    return path.exists() and path.stat().st_size > 0


def start_afresh(path: Path, actor: Actor) -> None:
    """Make an empty store in place of one that is gone. The list of its backups gets another name."""
    if is_there(path):
        raise ConflictError(f"The store {path} is still there. Move it away first.")
    if (spare := spare_ledger(path)).exists():
        spare.rename(spare.with_stem(f"{spare.stem}-until-{times.now():%Y-%m-%d-%H%M%S-%f}"))
    Store(path, actor).close()


def _tidy_up(store: Store) -> None:
    """What cannot be done now, as on a full disk, waits for the next start. The memories can be read."""
    spares = ledger.mend_spare, spare_tombstones.mend
    for chore in (
        snapshot.sweep,
        temp_files.sweep,
        steps.recover,
        upgraded_marks.apply,
        erasure.finish,
        *spares,
    ):
        try:
            chore(store)
        except DamagedStoreError:
            raise
        except (StoreError, OSError):
            continue
