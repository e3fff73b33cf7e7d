"""Which pairs of statements are close enough to be worth judging: by vectors, and by rare words."""

import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import TYPE_CHECKING

from memgui import words
from memgui.progress import Progress

if TYPE_CHECKING:
    from memgui.meaning.embedding import Vectors

NOTICED_FROM = 0.3
# Cosines from which a pair is judged: with a clear lead, with some lead, and in any case.
_STANDING_OUT_FROM, _CLOSE_FROM, _ALIKE_FROM = 0.48, 0.58, 0.9
_CLEAR_LEAD, _SOME_LEAD = 0.12, 0.04
_CROWD = 20
_NEIGHBOURS = 3
_TILE_CELLS = 12_000_000
_RAREST_TERMS = 4
# A pair of words that more statements than this share is a template, and says little about any two.
_BUCKET_AT_MOST = 12
_SHARED_AT_LEAST = 0.45
_TERM = re.compile(rf"[{words.UNSPACED}]{{1,2}}|[^\W{words.UNSPACED}]+")


def by_vectors(vectors: "Vectors", first_row: int, progress: Progress) -> Iterator[tuple[int, int, float]]:
    """Each row from `first_row` on, with its nearest earlier rows. Exact, in tiles of the lower triangle."""
    import numpy as np

    height = max(16, min(1024, _TILE_CELLS // max(1, len(vectors))))
    for top in range(first_row, len(vectors), height):
        progress.report("Comparing memories by meaning", (top / len(vectors)) ** 2)
        tile = vectors[top : top + height] @ vectors[: top + height].T
        rows = np.arange(len(tile))
        tile[:, top:][np.triu_indices(len(tile))] = -1
        for _ in range(_NEIGHBOURS):
            nearest = tile.argmax(axis=1)
            closeness = tile[rows, nearest]
            close = closeness >= NOTICED_FROM
            if not close.any():
                break
            yield from zip(
                nearest[close].tolist(), (rows[close] + top).tolist(), closeness[close].tolist(), strict=True
            )
            tile[rows, nearest] = -1


def notable(closeness: dict[tuple[int, int], float], statements: int) -> dict[tuple[int, int], bool]:
    """The pairs worth judging, each with whether it stands out.

    In a crowded subject everything is close to everything, so what counts is the lead over the runner-up.
    """
    if statements < _CROWD:
        return {pair: False for pair, value in closeness.items() if value >= _CLOSE_FROM}
    best, second = (
        defaultdict[int, float](lambda: NOTICED_FROM),
        defaultdict[int, float](lambda: NOTICED_FROM),
    )
    for pair, value in closeness.items():
        for member in pair:
            second[member], best[member] = sorted((second[member], best[member], value))[1:]
    found = {}
    for pair, value in closeness.items():
        lead = value - max(second[pair[0]], second[pair[1]])
        stands_out = value >= _STANDING_OUT_FROM and lead >= _CLEAR_LEAD
        if stands_out or value >= _ALIKE_FROM or (value >= _CLOSE_FROM and lead >= _SOME_LEAD):
            found[pair] = stands_out
    return found


def terms(text: str) -> frozenset[str]:
    """Rough and quick: the start of a word stands in for its stem."""
    return frozenset(
        sys.intern(term[:6].removesuffix("s"))
        for term in _TERM.findall(text.lower())
        if term not in words.STOP_WORDS
    )


def by_words(term_sets: Sequence[frozenset[str]]) -> set[tuple[int, int]]:
    """Pairs that share two of their rarest words, and a good part of all. The work grows linearly."""
    frequency = Counter(term for one in term_sets for term in one)
    buckets: dict[int, list[int]] = defaultdict(list)
    for index, one in enumerate(term_sets):
        # A word that only this statement has, such as its changed value, cannot be shared.
        rarest = sorted((count, term) for term in one if (count := frequency[term]) > 1)[:_RAREST_TERMS]
        for pair in combinations(rarest, min(2, len(rarest))) if rarest else ():
            buckets[hash(pair)].append(index)
    return {
        (first, second)
        for bucket in buckets.values()
        for position, second in enumerate(bucket)
        for first in bucket[max(0, position - _BUCKET_AT_MOST) : position]
        if len(term_sets[first] & term_sets[second])
        >= _SHARED_AT_LEAST * max(len(term_sets[first]), len(term_sets[second]))
    }
