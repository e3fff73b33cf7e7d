"""Tells a copy from a contradiction from two things that are both true, by looking at what differs.

Embeddings find pairs that are close, but "port 5432" and "port 5433" are as close as two copies.
Two texts are copies only if `sameness` knows each of their differences to be harmless. Of any others, the
judge asks where the difference lies and what it is; what it cannot tell is left to the person.
"""

import re

from memgui.proposals.judge import frame, lexicon, roles, sameness
from memgui.proposals.judge.statement import Statement, Term
from memgui.proposals.judge.verdict import Verdict, negated_differently, opposites

__all__ = ["RULES", "Verdict", "judge", "lost_facts"]

RULES = 2
"""The edition of the rules. Raising it makes the next consolidation look at everything again."""

_DIFFERING_AT_MOST = 6
_QUOTED_AT_MOST = 4
# Cosines: nearly the same words; close; and close enough where they name the same thing.
_CLOSE, _NEAR, _RELATED = 0.85, 0.67, 0.58


def judge(
    first: Statement, second: Statement, closeness: float | None, *, stand_out: bool = False
) -> Verdict | None:
    """How two statements relate, or None if they are best left alone.

    `closeness` is their cosine, where there is a model. They `stand_out` if nothing else is nearly as close.
    """
    lost, gained = first.missing_from(second), second.missing_from(first)
    if len(lost + gained) <= _DIFFERING_AT_MOST and first.content and sameness.same(first.text, second.text):
        return Verdict(
            "duplicate", 0.9, "They have the same names, numbers and key words; only the phrasing differs."
        )
    if not lost and not gained:
        return _same_words(first, second) if first.content else None
    if len(lost + gained) == 1 and (opposed := opposites(first.surplus(second), second.surplus(first))):
        return opposed  # "on" is no key word, and "off" is
    if _are_two_events(first, second, lost, gained):
        return None
    if max(len(lost), len(gained)) <= _DIFFERING_AT_MOST and (changes := frame.changes(first, second)):
        return frame.judge(first, second, changes)
    return _nearly_the_same(first, second, lost, gained, closeness) or _paraphrased(
        first, second, lost, gained, closeness, stand_out
    )


def lost_facts(kept: str, removed: str) -> list[str]:
    """The names, numbers and dates of one text that the other does not have."""
    missing = Statement(removed).missing_from(Statement(kept))
    return list(dict.fromkeys(term.written for term in missing if term.kind != "word"))


def _same_words(first: Statement, second: Statement) -> Verdict:
    if negated_differently(first, second):
        negated = max(first, second, key=lambda statement: statement.negations)
        word = next(term.written for term in negated.terms if term.kind == "negation")
        return Verdict(
            "conflict", 0.92, f"The wording is the same, but one says “{word}” and the other does not."
        )
    if opposed := opposites(first.surplus(second), second.surplus(first)):
        return opposed
    if roles.swapped(first, second):
        return Verdict("conflict", 0.75, "They have the same words, but two of them have changed places.")
    if roles.numbers_swapped(first, second):
        return Verdict("conflict", 0.8, "They have the same numbers, but in other places.")
    return _unsure(first, second, 0.7)


def _unsure(first: Statement, second: Statement, confidence: float) -> Verdict:
    """For texts so alike that one may be a copy of the other, or its opposite."""
    words = [f"“{word[:60]}”" for word in sameness.differing(first.text, second.text)]
    how = ", ".join(words[:_QUOTED_AT_MOST]) + (" and more" if words[_QUOTED_AT_MOST:] else "")
    reason = f"They differ in {how or 'order or punctuation'}, so they may not make the same claim."
    return Verdict("similar", confidence, reason, nearly_the_same=True)


def _is_past(statement: Statement) -> bool:
    if statement.words & lexicon.PAST or re.search("した|了", statement.text):
        return True
    present = statement.words & {"is", "are", "will", "be", "ist", "es", "est"}
    return not present and any(term.lower.endswith(("ed", "ó", "ил", "ал")) for term in statement.terms)


def _are_two_events(first: Statement, second: Statement, lost: list[Term], gained: list[Term]) -> bool:
    if not all(any(term.kind == "date" for term in side) for side in (lost, gained)):
        return False
    open_with_dates = all(
        any(term.kind == "date" for term in statement.label() or statement.terms[:2])
        for statement in (first, second)
    )
    return open_with_dates or _is_past(first) or _is_past(second)


def _overlap(first: Statement, second: Statement) -> tuple[int, float]:
    shared = len(first.content.keys() & second.content.keys())
    return shared, shared / max(len(first.content), len(second.content))


def _nearly_the_same(
    first: Statement, second: Statement, lost: list[Term], gained: list[Term], closeness: float | None
) -> Verdict | None:
    """Put another way, with a word or two that only one has."""
    (shared, overlap), differing = _overlap(first, second), lost + gained
    close = overlap >= 0.75 if closeness is None else closeness >= _CLOSE and overlap >= 0.6
    if not close or len(differing) > 2 or shared < 3:
        return None
    quoted = " and ".join(f"“{term.written}”" for term in differing)
    if negated_differently(first, second):
        return Verdict("conflict", 0.7, "The wording is nearly the same, but one denies what the other says.")
    if opposed := opposites(first.surplus(second), second.surplus(first)):
        return opposed
    if lost and gained and all(term.kind == "number" for term in differing):
        return Verdict("conflict", 0.75, f"They say the same with another number: {quoted}.")
    return _unsure(first, second, 0.65)


def _paraphrased(
    first: Statement,
    second: Statement,
    lost: list[Term],
    gained: list[Term],
    closeness: float | None,
    stand_out: bool,
) -> Verdict | None:
    shared, overlap = _overlap(first, second)
    if closeness is None:
        return (
            Verdict("similar", 0.5, "They share most of their key words.")
            if overlap >= 0.7 and shared >= 4
            else None
        )
    both = first.content.keys() & second.content.keys()
    names = [
        term.written for term in (*first.terms, *second.terms) if term.kind == "name" and term.key in both
    ]
    if names or ("user" in first.words and "user" in second.words):
        needed = _RELATED
    else:  # where each names something that the other does not, they are probably about two things
        needed = _NEAR + 0.08 * all(any(term.kind == "name" for term in side) for side in (lost, gained))
    if closeness < needed and not stand_out:
        return None
    subject = f" about “{names[0]}”" if names else ""
    return Verdict(
        "similar", round(closeness * 0.6, 2), f"They say something very close{subject} in other words.", True
    )
