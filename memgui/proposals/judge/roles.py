"""Whether two texts with the same words give them the same roles."""

import re

from memgui.proposals.judge import lexicon
from memgui.proposals.judge.statement import CONTENT, Statement


def swapped(first: Statement, second: Statement) -> bool:
    """Finds two statements with the same parts in other roles.

    "A calls B" and "B calls A"; "from A to B" and "from B to A"; "A, not B" and "B, not A".
    """
    ours, theirs = _governed(first), _governed(second)
    if any(ours[word].isdisjoint(theirs[word]) for word in ours.keys() & theirs.keys()):
        return True
    old, new = (
        [term.key for term in statement.terms if term.lower != "the"] for statement in (first, second)
    )
    if sorted(old) != sorted(new):
        return False
    moved = [before for before, after in zip(old, new, strict=True) if before != after]
    if len(moved) == 2:
        at = [old.index(key) for key in moved]
        return abs(at[0] - at[1]) > 1 and not _are_listed(first, *moved)
    verbs = {term.key for term in first.terms if term.kind in ("word", "light") and term.lower.endswith("s")}
    return any(new == [*old[at + 1 :], key, *old[:at]] for at, key in enumerate(old[1:-1], 1) if key in verbs)


def numbers_swapped(first: Statement, second: Statement) -> bool:
    """The same sentence, with its numbers in another order: "0 5 * * *" and "5 0 * * *"."""
    numbers, rest = (
        [[term.key for term in statement.terms if term.kind in kinds] for statement in (first, second)]
        for kinds in (("number", "date"), ("name", "word"))
    )
    is_list = re.search(r"\d,? (?:and|or) \d", first.text)
    dates_only = not any(term.kind == "number" for term in first.terms) and len(numbers[0]) <= 3
    return (
        rest[0] == rest[1]
        and numbers[0] != numbers[1]
        and sorted(numbers[0]) == sorted(numbers[1])
        and _shape(first) == _shape(second)
        and not (is_list or dates_only)
    )


def _shape(statement: Statement) -> list[bool]:
    return [term.kind in ("number", "date") for term in statement.terms if term.kind in CONTENT]


def _are_listed(statement: Statement, *keys: str) -> bool:
    """Whether two terms are items of one enumeration, whose order means nothing."""
    one, other = (
        re.escape(next(term.written for term in statement.terms if term.key == key)) for key in keys
    )
    return bool(re.search(rf"{one}`?(?:,\s*\S+)*,?\s+(?:(?:and|or|und|et|y|и)\s+)?`?{other}", statement.text))


def _governed(statement: Statement) -> dict[str, set[str]]:
    """What follows each word that gives a direction."""
    found: dict[str, set[str]] = {}
    for index, term in enumerate(statement.terms):
        if term.lower in lexicon.DIRECTIONS:
            following = [term.key for term in statement.terms[index + 1 : index + 5] if term.kind in CONTENT]
            found.setdefault(term.lower, set()).update(
                following[: 2 if term.lower in ("before", "after") else 1]
            )
    return found
