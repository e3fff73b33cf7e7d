"""Finding a store, and opening it after whatever happened to the last process that used it."""

import os
from pathlib import Path

from memgui.errors import DamagedStoreError, StoreError
from memgui.model import Actor
from memgui.store import erasure, leftovers, snapshot, steps
from memgui.store.database import Store


def default_path() -> Path:
    import platformdirs

    return platformdirs.user_data_path("memgui", appauthor=False) / "memory.db"


def locate(path: str | os.PathLike[str] | None) -> Path:
    return Path(path or os.environ.get("MEMGUI_STORE") or default_path()).expanduser().resolve()


def open_store(path: str | os.PathLike[str] | None, actor: Actor) -> Store:
    store = Store(locate(path), actor)
    try:
        _tidy_up(store)
    except BaseException:
        store.close()
        raise
    return store


def _tidy_up(store: Store) -> None:
    """What cannot be done now, as on a full disk, waits for the next start. The memories can be read."""
    for chore in (snapshot.sweep, leftovers.sweep, steps.recover, erasure.finish):
        try:
            chore(store)
        except DamagedStoreError:
            raise
        except (StoreError, OSError):
            continue
