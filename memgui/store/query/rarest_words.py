"""Ranking in the index alone, for a search that matches more texts than can be read.

Scoring a text takes a third of the time of looking its record up, so only the best are looked up afterwards.
"""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate, combinations
from typing import NamedTuple

import msgspec

from memgui.store.query.fulltext import SCORE
from memgui.store.transaction import Transaction, to_json

_COMBINED_AT_MOST = 4
_MATCHING = "FROM fulltext WHERE fulltext MATCH ?"
# The plus keeps SQLite from running the whole query again for each of these texts.
_AMONG = "AND rowid >= ? AND +rowid IN (SELECT value FROM json_each(?))"


class Leading(NamedTuple):
    """The best-scoring texts of a search."""

    scores: dict[int, float]
    """By the id of the text, best first."""
    exact: bool
    """Every match was scored."""


def size(tx: Transaction, expression: str) -> int:
    """How many texts match, old revisions included."""
    return int(tx.sql(f"SELECT count(*) {_MATCHING}", (expression,)).scalar_one())


def leading(tx: Transaction, sizes: dict[str, int], wanted: int, scored_at_most: int) -> Leading:
    """The best texts for these terms, given how many texts have each."""
    chosen = _promising(tx, sizes, wanted, scored_at_most)
    among, blanks = (_AMONG, (min(chosen), to_json(list(chosen)))) if chosen else ("", ())
    best = f"SELECT rowid AS id, {SCORE} AS score {_MATCHING} {among} ORDER BY score DESC, id DESC LIMIT ?"
    packed = tx.sql(
        f"SELECT json_group_array(id), json_group_array(score) FROM ({best})",
        (" OR ".join(sizes), *blanks, wanted),
    )
    return Leading(dict(zip(*map(msgspec.json.decode, packed.one()), strict=True)), exact=not chosen)


def _promising(tx: Transaction, sizes: dict[str, int], wanted: int, room: int) -> set[int]:
    """The texts that can rank first: those with a rare term or several common ones. Empty for all of them."""
    terms = sorted(filter(sizes.__getitem__, sizes), key=sizes.__getitem__)
    totals = list(accumulate(sizes[term] for term in terms))
    rare = bisect_right(totals, min(4 * wanted, room))
    chosen = _sharing_most(tx, terms[rare:], enough := wanted // 10, room)
    if len(chosen) <= enough:  # few texts have several of the words, so a single one can lead
        if totals[-1] <= room:
            return set()
        if (wider := bisect_right(totals, room)) > rare:
            rare, chosen = wider, chosen | _sharing_most(tx, terms[wider:], enough, room)
    if rare:
        chosen |= newest(tx, " OR ".join(terms[:rare]), room)
    return chosen if len(chosen) >= wanted else chosen | newest(tx, terms[rare], wanted)


def _sharing_most(tx: Transaction, terms: Sequence[str], enough: int, room: int) -> set[int]:
    """The texts with all of the rarest few terms, then with fewer, down to two or until there are enough."""
    chosen, terms = set[int](), terms[:_COMBINED_AT_MOST]
    for together in range(len(terms), 1, -1):
        if len(chosen) <= enough:
            either = (f"({' AND '.join(some)})" for some in combinations(terms, together))
            chosen |= newest(tx, " OR ".join(either), room)
    return chosen


def newest(tx: Transaction, expression: str, most: int) -> set[int]:
    """The ids of the texts that match, or of so many of those stored last."""
    found = f"SELECT json_group_array(rowid) FROM (SELECT rowid {_MATCHING} ORDER BY rowid DESC LIMIT ?)"
    return msgspec.json.decode(tx.sql(found, (expression, most)).scalar_one(), type=set[int])
