"""One reading of the memories, kept as a few numbers for each: enough to tell which are worth comparing."""

from array import array
from collections.abc import Container, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memgui.proposals.finders import copies
from memgui.proposals.judge import context, normalise
from memgui.proposals.judge.comparing import comparable_parts
from memgui.proposals.judge.turns import Talk
from memgui.store.database import Store
from memgui.store.query import queries
from memgui.store.review import outlines
from memgui.store.review.outlines import RecordOutline
from memgui.util.progress import Progress

Integers = NDArray[np.int64]

EVERYWHERE = 0
"""The project of a memory that holds in all of them."""
_AT_ONCE = 2000
_WORDS_CACHED = 1 << 16


class Survey(NamedTuple):
    """From `keys` on, a row for each statement, oldest first: a memory, or a paragraph of a long one."""

    checked: int
    copies: dict[int, list[int]]
    """The keys in each group of copies, by the one that speaks for it. The others have no rows."""
    terms: NDArray[np.uint32]
    """Those of all statements, numbered alphabetically. One's own are `size` of these from its `start`."""
    keys: Integers
    text_ids: Integers
    parts: Integers
    projects: Integers
    subjects: Integers
    """Equal for those that give a value for one field; 0 without a field."""
    starts: Integers
    sizes: Integers

    def terms_of(self, rows: Integers) -> tuple[Integers, NDArray[np.uint32]]:
        """The terms of these rows, one after another, each with the place of its row among them."""
        sizes = self.sizes[rows]
        places = np.repeat(np.arange(len(rows)), sizes)
        before = self.starts[rows] - (np.cumsum(sizes) - sizes)
        return places, self.terms[before[places] + np.arange(len(places))]


def take(store: Store, keys: Sequence[int], hidden: Container[int], talk: Talk, progress: Progress) -> Survey:
    """Reads the memories with these keys, which are in order, into a survey."""
    numbers: dict[str | None, int] = {None: 0}  # that of the words that are no terms
    projects: dict[str | None, int] = {None: EVERYWHERE}

    @lru_cache(_WORDS_CACHED)
    def number(word: str) -> int:
        return numbers.setdefault(normalise.term(word), len(numbers))

    read, likenesses, table, terms = array("q"), array("q"), array("q"), array("I")
    for outline in _outlines(store, keys, progress):
        if outline.key in hidden:
            continue
        read.append(outline.key)
        likenesses.append(hash((outline.scope, outline.namespace, normalise.rough(outline.text))))
        project = projects.setdefault(context.project(outline), len(projects))
        for part, text in () if outline in talk else comparable_parts(outline):
            own = set(map(number, normalise.words_of(text)))
            own.discard(0)
            subject = _subject(outline) if outline.field and part is None else 0
            table.extend((outline.key, outline.text_id, part or 0, project, subject, len(terms), len(own)))
            terms.extend(own)

    groups = _copies(store, np.asarray(read), np.asarray(likenesses), progress)
    spoken_for = [key for speaker, group in groups.items() for key in group if key != speaker]
    columns = np.asarray(table).reshape(-1, 7).T
    speaking = ~np.isin(columns[0], spoken_for)
    return Survey(len(read), groups, _alphabetical(np.asarray(terms), list(numbers)), *columns[:, speaking])


def _outlines(store: Store, keys: Sequence[int], progress: Progress) -> Iterator[RecordOutline]:
    for start in range(0, len(keys), _AT_ONCE):
        progress.report("Reading the memories", start / len(keys))
        with store.read() as tx:
            found = outlines.of(tx, keys[start : start + _AT_ONCE])
        yield from found


def _subject(outline: RecordOutline) -> int:
    return hash(
        (
            outline.scope,
            outline.namespace,
            outline.scope == "session" and outline.session_id,
            outline.topic,
            outline.field,
            outline.kind,
        )
    )


def _alphabetical(terms: NDArray[np.uint32], spelled: list[str | None]) -> NDArray[np.uint32]:
    """So that which of two equally rare terms counts as the rarer does not depend on what was read first."""
    places = np.argsort(np.array([term or "" for term in spelled])).argsort().astype(np.uint32)
    for start in range(0, len(terms), 1 << 20):  # in place, since this is the largest array
        terms[start : start + (1 << 20)] = places[terms[start : start + (1 << 20)]]
    return terms


def _copies(store: Store, keys: Integers, likenesses: Integers, progress: Progress) -> dict[int, list[int]]:
    """Only the memories that are roughly like another are read in full."""
    _, classes, sizes = np.unique(likenesses, return_inverse=True, return_counts=True)
    alike = np.flatnonzero(sizes[classes] > 1)
    alike = alike[np.argsort(classes[alike], kind="stable")]
    groups = {}
    for batch in runs(classes[alike], _AT_ONCE):
        progress.report("Looking for copies", batch.start / len(alike))
        with store.read() as tx:
            records = queries.by_key(tx, keys[alike[batch]].tolist())
        key_of = {record.id: key for key, record in records.items()}
        for group in copies.groups(records.values()):
            if len(group.records) > 1:
                groups[key_of[group.speaker.id]] = [key_of[record.id] for record in group.records]
    return groups


def runs(labels: Integers, size: int, at_most: int | None = None) -> Iterator[slice]:
    """Slices of sorted labels, of `size` or a little more so that equal ones stay together."""
    start = 0
    while start < len(labels):
        end = int(np.searchsorted(labels, labels[min(start + size, len(labels)) - 1], side="right"))
        end = min(end, start + at_most) if at_most else end
        yield slice(start, end)
        start = end
