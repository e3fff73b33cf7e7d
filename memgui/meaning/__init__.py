"""Search by meaning. It is off until `index` has been run, and until then nothing here loads numpy."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from memgui.domain import phrases
from memgui.errors import ModelError
from memgui.store.database import Store
from memgui.store.query import searching, vectors
from memgui.store.transaction import Transaction
from memgui.util import files
from memgui.util.progress import SILENT, Progress

if TYPE_CHECKING:
    from memgui.meaning.space import Space

BRIEF = 200
"""This many texts are embedded in a moment, without progress."""
LOCK = "embedding.lock"
"""In the private folder. After a large import, one process embeds it and not all of them."""
_FOLDER = "model_folder"


class State(Struct, frozen=True):
    """Whether search by meaning is on, and how many texts wait to be embedded."""

    enabled: bool
    waiting: int
    """Texts without a vector, counted up to one more than `BRIEF`."""


class Indexed(Struct, frozen=True):
    embedded: int
    model: str

    @property
    def message(self) -> str:
        return f"Embedded {phrases.count(self.embedded)}. Search and consolidation now go by meaning too."


def _folder(tx: Transaction) -> Path | None:
    """None if meaning is off, or the model's folder has gone; words work all the same."""
    folder = tx.local(_FOLDER, str)
    return Path(folder) if folder and Path(folder, "tokenizer.json").exists() else None


def state(tx: Transaction) -> State:
    enabled = _folder(tx) is not None
    return State(enabled, vectors.count_waiting(tx, BRIEF + 1) if enabled else 0)


def index(store: Store, folder: Path | None = None, progress: Progress = SILENT) -> Indexed:
    """Turn meaning on: fetch the model unless a folder holds it, then embed what is new."""
    from memgui.meaning import download, embedding

    with store.read() as tx:
        folder = folder.expanduser().resolve() if folder else _folder(tx)
    folder = folder or download.fetch(download.usual_folder(), progress)
    embedding.load(folder)
    with files.locked(store.private / LOCK, progress):
        with store.write() as tx:
            tx.set_local(_FOLDER, str(folder))
        return Indexed(catch_up(store, progress), str(folder))


def turn_off(store: Store) -> None:
    with store.write() as tx:
        tx.set_local(_FOLDER, None)


def catch_up(store: Store, progress: Progress = SILENT) -> int:
    """Embed the texts that have no vector. What is done stays done if this is stopped."""
    with store.read() as tx:
        folder = _folder(tx)
        total = vectors.count_waiting(tx) if folder else 0
    if not folder or not total:
        return 0
    from memgui.meaning import embedding, space

    model, done = embedding.load(folder), 0
    while True:
        with store.read() as tx:
            batch = vectors.waiting(tx, BRIEF)
        if not batch:
            return done
        progress.report("Learning the meaning of memories", min(1, done / total))
        new_rows = space.embedded(model, batch)
        with store.write() as tx:
            vectors.add(tx, new_rows)
        done += len(batch)


def catch_up_briefly(store: Store) -> None:
    """Embed the new texts before a search, if they are few. A large import is not waited for."""
    with store.read() as tx:
        waiting = state(tx).waiting
    if 0 < waiting <= BRIEF:
        with suppress(ModelError):
            catch_up(store)


def space_of(tx: Transaction) -> "Space | None":
    """The store's vectors, or None while meaning is off."""
    if (folder := _folder(tx)) is None:
        return None
    from memgui.meaning import space

    return space.of(tx, folder)


def ranking(tx: Transaction) -> searching.Ranking:
    """The function that ranks a search: by words, and by meaning too where that is on."""
    if _folder(tx) is None:
        return searching.scored
    from memgui.meaning.search import WithMeaning

    return WithMeaning(lambda: space_of(tx))


def similar(tx: Transaction, key: int, limit: int) -> list[int]:
    """The keys of the memories nearest in meaning to this one. None are found while meaning is off."""
    if (space := space_of(tx)) is None:
        return []
    from memgui.meaning import search

    return search.similar(tx, space, key, limit)
