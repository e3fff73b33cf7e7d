"""Which statements are close enough to be worth judging: by rare words, by their field, and by vectors."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memgui.meaning.embedding import Vectors
from memgui.meaning.space import Space
from memgui.proposals.matching.checkpoint import Checkpoint
from memgui.proposals.matching.survey import EVERYWHERE, Integers, Survey, runs
from memgui.util.progress import Progress

Flags = NDArray[np.bool_]

RAREST_TERMS = 4
# A pair of words that more statements than this share is a template, and says little about any two.
BUCKET_AT_MOST = 12
_SHARED_AT_LEAST = 0.45
_NO_TERM = (1 << 31) - 1
_SHARES = 8
_ROWS_AT_ONCE = 20_000

NOTICED_FROM = 0.3
# Cosines from which a pair is judged: with a clear lead, with some lead, and in any case.
_STANDING_OUT_FROM, _CLOSE_FROM, _ALIKE_FROM = 0.48, 0.58, 0.9
_CLEAR_LEAD, _SOME_LEAD = 0.12, 0.04
_CROWD = 20
_ASKED_AT_ONCE = 1024


class Candidates(NamedTuple):
    """Pairs of a survey's rows, each with whether nothing else is nearly as close."""

    pairs: Integers
    stand_out: Flags


def by_words(survey: Survey, progress: Progress) -> Candidates:
    """Pairs that share two of their rarest words and a good part of all, or their field."""
    keyed = np.flatnonzero(survey.subjects)
    found = [np.empty((0, 2), np.int64), *_in_one_bucket(survey.subjects[keyed], keyed)]
    rarest = _rarest(survey)
    for share in range(_SHARES):  # so that only a part of the buckets is in memory at a time
        progress.report("Comparing memories by words", share / _SHARES)
        for pairs in _in_one_bucket(*_buckets(rarest, share)):
            found += (_sharing_enough(survey, pairs[some]) for some in _slices(len(pairs)))
    return _plain(np.concatenate(found))


def _plain(pairs: Integers) -> Candidates:
    return Candidates(pairs, np.zeros(len(pairs), np.bool_))


def _slices(length: int) -> Iterator[slice]:
    return (slice(start, start + _ROWS_AT_ONCE) for start in range(0, length, _ROWS_AT_ONCE))


def _rarest(survey: Survey) -> NDArray[np.int32]:
    """For each row, its rarest terms as their places among all, the rarest first."""
    rows = np.arange(len(survey.keys))
    frequency = np.zeros(int(survey.terms.max(initial=0)) + 1, np.int64)
    for some in _slices(len(rows)):
        np.add.at(frequency, survey.terms_of(rows[some])[1], 1)
    ranks = frequency.argsort(kind="stable").argsort()
    ranks[frequency == 1] = _NO_TERM  # a word that only one has, such as its changed value, is not shared
    rarest = np.full((len(rows), RAREST_TERMS), _NO_TERM, np.int32)
    for some in _slices(len(rows)):
        places, terms = survey.terms_of(rows[some])
        in_order = np.sort(places << 32 | ranks[terms]) & _NO_TERM
        sizes = survey.sizes[some]
        for column in range(RAREST_TERMS):
            rarest[some][sizes > column, column] = in_order[
                (np.cumsum(sizes) - sizes + column)[sizes > column]
            ]
    return rarest


def _buckets(rarest: NDArray[np.int32], share: int) -> tuple[Integers, Integers]:
    """A bucket for each two of a row's rarest terms, or for its only one; and the row."""
    buckets, members = [], []
    for first, second in combinations(range(RAREST_TERMS), 2):
        needed = rarest[:, 0 if second == 1 else second] != _NO_TERM
        members.append(rows := np.flatnonzero(needed & (rarest[:, first] % _SHARES == share)))
        buckets.append(rarest[rows, first].astype(np.int64) << 32 | rarest[rows, second])
    return np.concatenate(buckets), np.concatenate(members)


def _in_one_bucket(buckets: Integers, rows: Integers) -> Iterator[Integers]:
    """Each row with the last few before it in its bucket, so that the work grows linearly."""
    order = np.lexsort((rows, buckets))
    buckets, rows = buckets[order], rows[order]
    for distance in range(1, BUCKET_AT_MOST + 1):
        earlier = np.flatnonzero(buckets[:-distance] == buckets[distance:])
        yield np.column_stack((rows[earlier], rows[earlier + distance]))


def _sharing_enough(survey: Survey, pairs: Integers) -> Integers:
    one, other = survey.projects[pairs].T
    pairs = pairs[(one == other) | (one == EVERYWHERE) | (other == EVERYWHERE)]
    places, terms = survey.terms_of(pairs.ravel())
    both = np.sort(places // 2 << 32 | terms)
    shared = np.bincount(both[1:][both[1:] == both[:-1]] >> 32, minlength=len(pairs))
    enough: Integers = pairs[shared >= _SHARED_AT_LEAST * survey.sizes[pairs].max(axis=1)]
    return enough


def by_vectors(survey: Survey, space: Space, checkpoint: Checkpoint, progress: Progress) -> Candidates:
    """Each statement with the nearest of those before it in its project, where they are notably close."""
    vectors = space.rows_at(survey.text_ids, survey.parts)
    embedded = np.flatnonzero(vectors >= 0)
    done, nearest = checkpoint.recall(survey)
    # What an earlier run has finished comes first, so that all that is new is compared with it.
    embedded = embedded[np.lexsort((~done[embedded], survey.projects[embedded]))]
    projects = [embedded[own] for own in runs(survey.projects[embedded], 1)]
    everywhere = embedded[survey.projects[embedded] == EVERYWHERE]
    work, worked = sum(len(own) * (len(own) / 2 + len(everywhere)) for own in projects), 0.0
    for own in projects:
        pool = own if survey.projects[own[0]] == EVERYWHERE else np.concatenate((everywhere, own))
        for start in range(len(pool) - len(own), len(pool), _ASKED_AT_ONCE):
            asked = np.arange(start, min(start + _ASKED_AT_ONCE, len(pool)))
            worked += float(asked.sum())
            if len(asked := asked[~done[pool[asked]]]):
                progress.report("Comparing memories by meaning", worked / work)
                found = space.neighbours(
                    vectors[pool[asked]], vectors[pool], nearest.shape[1], NOTICED_FROM, asked
                )
                nearest[pool[asked]] = np.where(found < 0, -1, pool[found])
                checkpoint.keep(survey, pool[asked], nearest[pool[asked]])
    later, column = np.nonzero(nearest >= 0)
    pairs = np.column_stack((nearest[later, column], later))
    pairs = pairs[(vectors[pairs] >= 0).all(axis=1)]
    closeness = np.empty(len(pairs), np.float32)
    for some in _slices(len(pairs)):
        closeness[some] = np.vecdot(*(space.unit(vectors[side]) for side in pairs[some].T))
    return _notable(pairs, closeness, len(survey.keys))


def _notable(pairs: Integers, closeness: Vectors, statements: int) -> Candidates:
    """In a crowded subject everything is close to everything, so the lead over the runner-up counts."""
    if statements < _CROWD:
        return _plain(pairs[closeness >= _CLOSE_FROM])
    members, values = pairs.ravel(), np.repeat(closeness, 2)
    order = np.lexsort((-values, members))
    members, values = members[order], values[order]
    beaten = np.flatnonzero(members[1:] == members[:-1]) + 1  # all but each member's closest
    runner_up = np.full(statements, NOTICED_FROM, np.float32)
    np.maximum.at(runner_up, members[beaten], values[beaten])
    lead = closeness - runner_up[pairs].max(axis=1)
    stand_out = (closeness >= _STANDING_OUT_FROM) & (lead >= _CLEAR_LEAD)
    notable = stand_out | (closeness >= _ALIKE_FROM) | ((closeness >= _CLOSE_FROM) & (lead >= _SOME_LEAD))
    return Candidates(pairs[notable], stand_out[notable])
