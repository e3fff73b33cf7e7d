"""Ranking a search by words and meaning together, and finding similar memories."""

import re
from collections.abc import Callable
from itertools import islice

from memgui.errors import ModelError
from memgui.meaning.space import Space
from memgui.model import Query
from memgui.store.query import searching, vectors
from memgui.store.transaction import Transaction
from memgui.util import words

_MATCHES_FROM = 0.3
"""From this cosine a memory is a match without sharing a word."""
_SIMILAR_FROM = 0.5
_NEAREST_AT_MOST = 600
_MEANING_WEIGHT = 1.0
# In a conversation the answer is often the turn after the one that has the words, or before it.
_SPILLS = {1: 0.45, 2: 0.25}
_SPILLING_AT_MOST = 40
_EXACT_BONUS = 10
_IDENTIFIER = re.compile(r"\w[_./:#@]\w|[a-z][A-Z]|[A-Za-z]-?\d|\d[A-Za-z]|\w\+\+|^\d{4,}$")
_SHORTEST_QUERY = 3


class WithMeaning:
    """A ranking that adds closeness in meaning, nearby turns and exact identifiers to the score by words."""

    def __init__(self, space: Callable[[], Space | None]) -> None:
        self._space = space

    def __call__(self, tx: Transaction, query: Query, limit: int | None) -> tuple[dict[int, float], bool]:
        by_words, complete = searching.scored(tx, query, limit and max(limit, _NEAREST_AT_MOST))
        best = max(by_words.values(), default=1.0)
        scores = {key: score / best for key, score in by_words.items()}
        if query.as_of is None:
            leading = dict(list(scores.items())[:_SPILLING_AT_MOST])
            for key, neighbour, distance in searching.turns_around(tx, query, leading, len(_SPILLS)):
                scores[neighbour] = scores.get(neighbour, 0) + leading[key] * _SPILLS[distance]
        for key, closeness in self._by_meaning(tx, query).items():
            if key in scores or closeness >= _MATCHES_FROM:
                scores[key] = scores.get(key, 0) + closeness * _MEANING_WEIGHT
        best_by_words = list(islice(by_words, _NEAREST_AT_MOST))
        for term in _identifiers(query.text):
            for key in searching.holding_exactly(tx, query, term, best_by_words):
                scores[key] = scores.get(key, 0) + _EXACT_BONUS
        return {
            key: scores[key] for key in sorted(scores, key=scores.__getitem__, reverse=True)[:limit]
        }, complete

    def _by_meaning(self, tx: Transaction, query: Query) -> dict[int, float]:
        if (
            len(query.text.strip()) < _SHORTEST_QUERY
            or not words.terms(query.text)
            or (space := self._space()) is None
        ):
            return {}
        try:
            asked = space.model.embed([query.text])
        except ModelError:
            return {}  # a damaged model must not take search down with it
        nearest = space.nearest(space.closeness(asked)[:, 0], 0, _NEAREST_AT_MOST)
        return {key: nearest[text_id] for text_id, key in searching.owners(tx, query, nearest).items()}


def _identifiers(text: str) -> list[str]:
    terms = (term.strip("?!.,;:\"'`()\0") for term in text.split())
    # A year in a question is a description, and not the name of something.
    return [
        term
        for term in terms
        if _IDENTIFIER.search(term) and not re.fullmatch(r"(19|20)\d\d|\d\d?(st|nd|rd|th)|.*\0.*", term)
    ][:4]


def similar(tx: Transaction, space: Space, key: int, limit: int) -> list[int]:
    """The keys of the memories nearest in meaning to this one, best first."""
    rows = space.rows_of(vectors.text_ids(tx, [key]).get(key, 0))
    if not rows:
        return []
    nearest = space.nearest(space.closeness(space.unit(rows[:8])).max(axis=1), _SIMILAR_FROM, 100)
    owners = searching.owners(tx, Query(), nearest)
    return [owners[text_id] for text_id in nearest if owners.get(text_id, key) != key][:limit]
