"""What the judge says of a pair, and the two tests of meaning that all its rules share."""

from collections.abc import Set
from typing import Literal, NamedTuple

from memgui.proposals.judge import lexicon
from memgui.proposals.judge.statement import Statement


class Verdict(NamedTuple):
    kind: Literal["duplicate", "conflict", "similar"]
    confidence: float
    reason: str
    by_meaning_only: bool = False
    nearly_the_same: bool = False
    """They share all or nearly all key words, which is worth a question wherever they stand."""


def negated_differently(first: Statement, second: Statement) -> bool:
    # "runs without X" and "won't run without X" differ; "no X" and "never, not ever" do not.
    return bool(first.negations) != bool(second.negations) or {first.negations, second.negations} == {1, 2}


def opposites(old: Set[str], new: Set[str]) -> Verdict | None:
    """A conflict if a word on one side is the opposite of one on the other."""
    listed = (
        (min(old & left), min(new & right))
        for pair in lexicon.OPPOSITES
        for left, right in (pair, pair[::-1])
        if old & left and new & right
    )
    prefixed = (
        (word, other)
        for word in sorted(old)
        for other in sorted(new)
        for prefix in lexicon.OPPOSING_PREFIXES
        if min(len(word), len(other)) > 3 and (word == prefix + other or other == prefix + word)
    )
    found = next(listed, None) or next(prefixed, None)
    return (
        Verdict("conflict", 0.9, f"They say the opposite: “{found[0]}” against “{found[1]}”.")
        if found
        else None
    )
