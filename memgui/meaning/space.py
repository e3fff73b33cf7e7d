"""A store's vectors in memory, as one matrix of bytes."""

import threading
from pathlib import Path
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from memgui.meaning import embedding
from memgui.meaning.embedding import DIMENSIONS, Model, Vectors
from memgui.store.backup import carry_over
from memgui.store.query import vectors
from memgui.store.transaction import Transaction
from memgui.util import words

_ROWS_AT_ONCE = 512  # as floats they fit in the processor's cache
_TILE_WIDTH = 1024
_READ_AT_ONCE = 5000

Rows = NDArray[np.int64]


def embedded(model: Model, texts: list[tuple[int, str]]) -> list[tuple[int, int, bytes]]:
    """The rows to store for these texts: one for each paragraph."""
    parts = [
        (text_id, part, text[start:end])
        for text_id, text in texts
        for part, (start, end) in enumerate(words.paragraphs(text))
    ]
    exact = model.embed([text for *_, text in parts])
    small = np.rint(exact * (127 / np.abs(exact).max(axis=1, keepdims=True))).astype(np.int8)
    return [(text_id, part, row.tobytes()) for (text_id, part, _), row in zip(parts, small, strict=True)]


class Space(NamedTuple):
    """The vectors of a store, one row for each paragraph.

    Rows are in the order of their texts, and of the paragraphs within each.
    """

    folder: Path
    text_ids: NDArray[np.int64]
    matrix: NDArray[np.int8]
    scales: NDArray[np.float32]

    @property
    def model(self) -> Model:
        return embedding.load(self.folder)

    def unit(self, rows: Any) -> Vectors:
        """These rows as unit vectors."""
        vectors: Vectors = self.matrix[rows] * self.scales[rows][..., None]
        return vectors

    def rows_of(self, text_id: int) -> range:
        """The rows of a text's paragraphs."""
        return range(*np.searchsorted(self.text_ids, [text_id, text_id + 1]).tolist())

    def rows_at(self, text_ids: Rows, parts: Rows) -> Rows:
        """The row of each of these paragraphs, or -1 if it has none yet."""
        rows = np.searchsorted(self.text_ids, text_ids) + parts
        return np.where(rows < np.searchsorted(self.text_ids, text_ids, side="right"), rows, -1)

    def neighbours(
        self, asked: Rows, pool: Rows, count: int, at_least: float, before: Rows | None = None
    ) -> Rows:
        """For each row asked, the places in `pool` of its nearest, in no order; -1 where there are too few.

        With `before`, each looks only at the places before its own there. Exact, a tile at a time.
        """
        vectors, pool = self.unit(asked), pool if before is None else pool[: before.max()]
        found, closeness = (
            np.full((len(asked), count), -1),
            np.full((len(asked), count), at_least, np.float32),
        )
        for start in range(0, len(pool), _TILE_WIDTH):
            tile = vectors @ self.unit(pool[start : start + _TILE_WIDTH]).T
            if before is not None and start + _TILE_WIDTH > before.min():
                tile[np.arange(start, start + tile.shape[1]) >= before[:, None]] = -1
            rows = np.flatnonzero(tile.max(axis=1) > closeness.min(axis=1))
            while len(rows):  # each round, a row's best in the tile takes the place of its worst so far
                best, worst = tile[rows].argmax(axis=1), closeness[rows].argmin(axis=1)
                closer = tile[rows, best] > closeness[rows, worst]
                rows, best, worst = rows[closer], best[closer], worst[closer]
                found[rows, worst], closeness[rows, worst] = start + best, tile[rows, best]
                tile[rows, best] = -1
        return found

    def closeness(self, asked: Vectors) -> Vectors:
        """The cosine of every row with each of the vectors asked about: rows by asked."""
        found = np.empty((len(self.matrix), len(asked)), np.float32)
        for start in range(0, len(found), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            np.matmul(self.matrix[rows].astype(np.float32), asked.T, out=found[rows])
        found *= self.scales[:, None]
        return found

    def nearest(self, closeness: Vectors, at_least: float, limit: int) -> dict[int, float]:
        """The closest texts by one column of `closeness`, best first."""
        rows = np.flatnonzero(closeness >= at_least)
        if len(rows) > limit:
            rows = rows[np.argpartition(closeness[rows], -limit)[-limit:]]
        found: dict[int, float] = {}
        for row in rows[np.argsort(-closeness[rows], kind="stable")].tolist():
            found.setdefault(int(self.text_ids[row]), float(closeness[row]))
        return found


class _Cache:
    """Grows as vectors are added. A row whose text is gone stays, and matches no record."""

    def __init__(self, generation: str | None) -> None:
        self.generation, self.last_id, self.size = generation, 0, 0
        self.arrays: list[Any] = [
            np.empty(0, np.int64),
            np.empty((0, DIMENSIONS), np.int8),
            np.empty(0, np.float32),
        ]

    def extend(self, tx: Transaction) -> None:
        while found := vectors.after(tx, self.last_id, _READ_AT_ONCE):
            ids, text_ids, _, blobs = zip(*found, strict=True)
            matrix = np.frombuffer(b"".join(blobs), np.int8).reshape(-1, DIMENSIONS)
            end = self.size + len(ids)
            for position, added in enumerate(
                (text_ids, matrix, 1 / np.linalg.norm(matrix.astype(np.float32), axis=1))
            ):
                if end > len(old := self.arrays[position]):
                    self.arrays[position] = np.empty((end * 3 // 2, *old.shape[1:]), old.dtype)
                    self.arrays[position][: self.size] = old[: self.size]
                self.arrays[position][self.size : end] = added
            self.size, self.last_id = end, ids[-1]


_lock = threading.Lock()
# By engine, which a store shares with all that `acting_as` makes of it.
_cached: WeakKeyDictionary[object, _Cache] = WeakKeyDictionary()


def of(tx: Transaction, folder: Path) -> Space:
    """The store's vectors. They are cached, so only those added since the last call are read."""
    generation = tx.local(carry_over.GENERATION, str)
    with _lock:
        cache = _cached.get(tx.connection.engine)
        if cache is None or cache.generation != generation:
            cache = _cached[tx.connection.engine] = _Cache(generation)
        cache.extend(tx)
        return Space(folder, *(array[: cache.size] for array in cache.arrays))
