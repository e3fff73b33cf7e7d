"""What an unfinished comparison by meaning has found so far, so that the next run can go on from there.

The work is quadratic in the size of a project: seconds at 100,000 memories, many minutes at a million.
"""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from memgui.proposals.matching.survey import Integers, Survey
from memgui.util import files, words

_NEIGHBOURS = 3
# A statement and its nearest, each named by its text's id and its part. The file holds no words.
_ROW_BYTES = 8 * (1 + _NEIGHBOURS)


class Checkpoint:
    """A file that only grows. Without a path, nothing is kept."""

    def __init__(self, path: Path | None) -> None:
        self._path = path

    def recall(self, survey: Survey) -> tuple[NDArray[np.bool_], Integers]:
        """Which of the rows are done, and the nearest rows of each; -1 where there is none."""
        done = np.zeros(len(survey.keys), np.bool_)
        nearest = np.full((len(done), _NEIGHBOURS), -1)
        if self._path is None or not done.size:
            return done, nearest
        if not self._path.exists():
            files.create_private(self._path).close()
        with self._path.open("r+b") as file:
            # A kill may have cut the last row short.
            file.truncate(self._path.stat().st_size // _ROW_BYTES * _ROW_BYTES)
            kept = np.fromfile(file, np.int64).reshape(-1, 1 + _NEIGHBOURS)
        names = _names(survey, np.arange(len(done)))
        order = np.argsort(names)
        rows = order[np.searchsorted(names, kept, sorter=order).clip(max=len(names) - 1)]
        # A row is done again if it, or one of its nearest, has changed or gone.
        intact = ((names[rows] == kept) | (kept < 0)).all(axis=1)
        rows = np.where(kept < 0, -1, rows)[intact]
        done[rows[:, 0]], nearest[rows[:, 0]] = True, rows[:, 1:]
        return done, nearest

    def keep(self, survey: Survey, rows: Integers, nearest: Integers) -> None:
        if self._path:
            found = np.column_stack((rows, nearest))
            with self._path.open("ab") as file:
                file.write(np.where(found < 0, -1, _names(survey, found)).tobytes())


def _names(survey: Survey, rows: Integers) -> Integers:
    return survey.text_ids[rows] * words.PARAGRAPHS_AT_MOST + survey.parts[rows]
