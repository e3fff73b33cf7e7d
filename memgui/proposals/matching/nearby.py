"""For a pass over a few changed memories: all that they might repeat or contradict."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from memgui.meaning.space import Space
from memgui.model import Query
from memgui.proposals.judge import context
from memgui.proposals.judge.comparing import comparable_parts
from memgui.proposals.matching.candidates import BUCKET_AT_MOST, NOTICED_FROM, RAREST_TERMS
from memgui.store.database import Store
from memgui.store.query import fulltext, searching
from memgui.store.review import outlines
from memgui.store.review.outlines import RecordOutline
from memgui.store.transaction import Transaction
from memgui.util import words
from memgui.util.progress import Progress

_AT_ONCE = 100
_NEAREST = 24
_MATCHES = BUCKET_AT_MOST + 1  # one of them is the memory itself
_RARE = 30
_OPENING_LENGTH = 400


def find(store: Store, changed: Sequence[int], space: Space | None, progress: Progress) -> set[int]:
    keys: set[int] = set()
    counts: dict[str, int] = {}
    for start in range(0, len(changed), _AT_ONCE):
        progress.report("Looking around what has changed", start / len(changed))
        with store.read() as tx:
            some = outlines.of(tx, changed[start : start + _AT_ONCE])
            for outline in some:
                for expression in _expressions(tx, outline, counts):
                    keys.update(outlines.newest_matching(tx, expression, context.project(outline), _MATCHES))
                if outline.field:
                    keys.update(outlines.newest_with_subject_of(tx, outline, _MATCHES))
        if space and (asked := [row for outline in some for row in space.rows_of(outline.text_id)]):
            nearest = space.neighbours(np.array(asked), np.arange(len(space.matrix)), _NEAREST, NOTICED_FROM)
            with store.read() as tx:
                keys.update(
                    searching.owners(tx, Query(), space.text_ids[nearest[nearest >= 0]].tolist()).values()
                )
    return keys


def _expressions(tx: Transaction, outline: RecordOutline, counts: dict[str, int]) -> Iterator[str]:
    """All its words, which a copy has too; then each two of its rarest, as a full pass pairs them."""
    if everything := _phrases(outline.text[:_OPENING_LENGTH]):
        yield " AND ".join(everything)
    for _, text in comparable_parts(outline):
        phrases = _phrases(text)
        counts |= {phrase: _count(tx, phrase) for phrase in phrases if phrase not in counts}
        shared = (phrase for phrase in phrases if counts[phrase] > 1)
        rarest = sorted(shared, key=lambda phrase: (counts[phrase], -len(phrase)))[:RAREST_TERMS]
        yield from map(" AND ".join, combinations(rarest, 2)) if len(rarest) > 1 else rarest


def _phrases(text: str) -> list[str]:
    return [fulltext.phrase(term) for term in words.terms(text)]


def _count(tx: Transaction, phrase: str) -> int:
    count = outlines.count_matching(tx, phrase)
    # A word may be in many revisions of one memory and nowhere else. That can be seen only where it is rare.
    return len(outlines.newest_matching(tx, phrase, None, count)) if 1 < count <= _RARE else count
