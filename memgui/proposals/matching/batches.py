"""Candidates in batches that can be judged one at a time, since no two batches are about one memory."""

from collections.abc import Collection, Iterator

import numpy as np

from memgui.proposals.finders.pairs import Batch
from memgui.proposals.matching.candidates import Candidates
from memgui.proposals.matching.survey import Integers, Survey, runs

_PAIRS_AT_ONCE = 500
# Thousands of memories from one template all hang together. Only then is a memory in several batches.
_PAIRS_AT_MOST = 50_000


def of(survey: Survey, found: list[Candidates], about: Collection[int] | None) -> Iterator[Batch]:
    """Divides the candidates into batches. With `about`, only pairs that one of those records is in."""
    pairs, stand_out = _distinct(found)
    keys, parts = survey.keys[pairs], survey.parts[pairs]
    # A group of copies is paired with itself, so that it gets a batch even if nothing else is close to it.
    groups = np.repeat(np.fromiter(survey.copies, np.int64), 2).reshape(-1, 2)
    keys, parts = np.concatenate((keys, groups)), np.concatenate((parts, np.zeros_like(groups)))
    stand_out = np.concatenate((stand_out, np.zeros(len(groups), np.bool_)))
    labels = _connected(keys)
    order = np.lexsort((keys[:, 1], labels))
    if about is not None:
        speakers = [speaker for speaker, group in survey.copies.items() if any(key in about for key in group)]
        order = order[np.isin(keys[order], [*about, *speakers]).any(axis=1)]
    for run in runs(labels[order], _PAIRS_AT_ONCE, _PAIRS_AT_MOST):
        some = order[run]
        speaking = np.unique(keys[some]).tolist()
        yield Batch(
            sorted(key for speaker in speaking for key in survey.copies.get(speaker, [speaker])),
            [
                ((first, part), (second, other_part), stands_out)
                for (first, second), (part, other_part), stands_out in zip(
                    keys[some].tolist(), parts[some].tolist(), stand_out[some].tolist(), strict=True
                )
            ],
            (run.start / len(order), run.stop / len(order)),
        )


def _distinct(found: list[Candidates]) -> Candidates:
    pairs, stand_out = (np.concatenate(column) for column in zip(*found, strict=True))
    packed = pairs.min(axis=1) << 32 | pairs.max(axis=1)
    distinct = np.unique(packed)
    return Candidates(np.column_stack(np.divmod(distinct, 1 << 32)), np.isin(distinct, packed[stand_out]))


def _connected(pairs: Integers) -> Integers:
    """A label for each pair: the same for all that a chain of shared members joins."""
    members, ends = np.unique(pairs, return_inverse=True)
    roots = np.arange(len(members))
    while len(apart := roots[ends[roots[ends[:, 0]] != roots[ends[:, 1]]]]):
        np.minimum.at(roots, apart.max(axis=1), apart.min(axis=1))
        while ((higher := roots[roots]) != roots).any():
            roots = higher
    return roots[ends[:, 0]]
