"""Two texts that are one sentence but for a few words: is it another value, or another subject?"""

import re
from difflib import SequenceMatcher
from typing import NamedTuple

from memgui.proposals.judge import lexicon
from memgui.proposals.judge.statement import CONTENT, Statement, Term
from memgui.proposals.judge.verdict import Verdict, negated_differently, opposites

_UNSPACED_MANY = re.compile(lexicon.UNSPACED_MANY_VALUED)
_NO_PART_OF_THE_FRAME = ("now", "currently", "the", "a", "an")


class DifferingPlace(NamedTuple):
    """One place where they differ, with what stands before and after it in the first."""

    old: list[Term]
    new: list[Term]
    before: list[Term]
    after: list[Term]
    other_preposition: bool

    @property
    def quoted(self) -> str:
        sides = (" ".join(term.written for term in side) for side in (self.old, self.new))
        return " against ".join("“" + re.sub(r"(?<=[^\x00-\u0dff]) ", "", side)[:60] + "”" for side in sides)

    @property
    def is_quantity(self) -> bool:
        return all(
            any(term.kind in ("number", "date") for term in side)
            and all(term.kind in ("number", "date") or _is_unit(term) for term in side)
            for side in (self.old, self.new)
        )


def changes(first: Statement, second: Statement) -> list[DifferingPlace]:
    """Where two statements differ. Empty if they are not the same sentence."""
    old, new = (
        [term for term in statement.terms if term.lower not in _NO_PART_OF_THE_FRAME]
        for statement in (first, second)
    )
    matcher = SequenceMatcher(None, [term.key for term in old], [term.key for term in new], autojunk=False)
    found, same, added = [], 0, 0
    for tag, a, b, c, d in matcher.get_opcodes():
        if tag == "equal":
            same += b - a
            continue
        gone, come = ([term for term in side if term.kind in CONTENT] for side in (old[a:b], new[c:d]))
        if gone and come:
            at = [index for index, term in enumerate(first.terms) if any(term is word for word in gone)]
            prepositions = all(
                any(term.lower in lexicon.PREPOSITIONS for term in side) for side in (old[a:b], new[c:d])
            )
            found.append(
                DifferingPlace(gone, come, first.terms[: at[0]], first.terms[at[-1] + 1 :], prepositions)
            )
        elif any(term.key in second.content and term.kind != "number" for term in gone):
            return []  # words have moved
        elif len(gone + come) > 1 and not found:
            return []
        else:
            added += len(gone + come)
    # A remark may follow a changed number. After a changed word, it makes another sentence.
    if added > 1 and not all(change.is_quantity for change in found):
        return []
    return found if same >= 2 and same * 2 >= min(len(old), len(new)) else []


def judge(first: Statement, second: Statement, found: list[DifferingPlace]) -> Verdict | None:
    change, negated, single = found[0], negated_differently(first, second), len(found) == 1
    if all(change.is_quantity for change in found):
        if _numbers_the_subject(change) or _lists_a_version(first, change):
            return None
        what = "date" if change.old[0].kind == "date" else "number"
        reason = f"They have the same subject and wording, but another {what}: {change.quoted}."
        if qualifier := _qualifier(first, second, change):
            return Verdict("similar", 0.6, f"They give another {what}, but only one speaks of “{qualifier}”.")
        return Verdict("similar", 0.6, reason) if negated else Verdict("conflict", 0.9, reason)
    if single and (
        opposed := opposites({term.lower for term in change.old}, {term.lower for term in change.new})
    ):
        return (
            Verdict("similar", 0.65, f"One denies the opposite of the other: {change.quoted}.")
            if negated
            else opposed
        )
    if _is_subject(change):
        reason = f"They name another holder of the same role: {change.quoted}."
        return Verdict("conflict", 0.75, reason) if single and _holds_one_post(change) else None
    if single and (_takes_many(first, change) or _measures_something_else(change)):
        return None
    if single and not negated and _takes_one(first, change):
        return Verdict(
            "conflict", 0.8, f"They have the same subject and wording, but another value: {change.quoted}."
        )
    if not single and (found[-1].is_quantity or found[-1].old[0].kind == "name"):
        return None  # another property, with its own value
    return Verdict(
        "similar", 0.55, f"They differ only in {' and '.join(change.quoted for change in found[:2])}."
    )


def _qualifier(first: Statement, second: Statement, change: DifferingPlace) -> str | None:
    """A word that narrows only one subject: "phone number" and "work phone number"."""
    for changed, other, value in ((first, second, change.old[0]), (second, first, change.new[0])):
        for term in changed.terms[1:]:
            if (
                term is value
                or term.lower in lexicon.LINKING
                or (_is_verb(term) and term.lower.endswith("s"))
            ):
                break
            if term.kind in ("word", "name") and term.key not in other.content:
                return term.written
    return None


def _is_unit(term: Term) -> bool:
    return lexicon.SAME.get(term.lower, term.lower).removesuffix("s") in lexicon.UNITS


def _is_verb(term: Term) -> bool:
    return term.lower in lexicon.VERBS or (
        term.kind in ("light", "negation") and not term.lower.startswith("user")
    )


def _is_subject(change: DifferingPlace) -> bool:
    """Whether what differs is the thing spoken of, and not what is said of it."""
    before, after = change.before, change.after
    if not after or any(term.lower in lexicon.LINKING for term in before):
        return False
    if all(term.kind == "function" for term in before) or any(
        term.lower in lexicon.LINKING for term in after[:5]
    ):
        return True
    # Without a known verb, a word in "-s" after the first is the best sign that the subject has ended.
    conjugated = any(term.kind == "word" and term.lower.endswith("s") for term in before[1:])
    return not (conjugated or any(map(_is_verb, before))) and len(after) > len(before)


def _numbers_the_subject(change: DifferingPlace) -> bool:
    """ "Node 1 is…" and "Node 2 is…" are two things."""
    names_it = not change.before or change.before[-1].kind in ("word", "name")
    return names_it and not any(map(_is_unit, change.after[:1])) and _is_subject(change)


def _holds_one_post(change: DifferingPlace) -> bool:
    """ "X is the lead", "the X team owns the policy", "X sends all mail"."""
    following = [term.lower for term in change.after[:4]]
    if following[1:2] == ["all"]:
        return True
    verb = next((index for index, word in enumerate(following[:2]) if word in lexicon.HOLDING), None)
    return verb is not None and not lexicon.DEFINITE.isdisjoint(following[verb + 1 : verb + 2])


def _cues(statement: Statement, change: DifferingPlace) -> set[str]:
    # A first word such as "Tests" or "Reports" is a noun, unless the value follows it at once.
    return {
        term.lower for term in change.before[-4:] if term is not statement.terms[0] or len(change.before) <= 2
    }


def _lists_a_version(statement: Statement, change: DifferingPlace) -> bool:
    """ "supports Python 3.12" can be true of several; "has 3 replicas" of one."""
    listing = _cues(statement, change) & lexicon.MANY_VALUED - {"has", "have"}
    return bool(listing) and change.before[-1].kind == "name" and not statement.words & lexicon.EXCLUSIVE


def _measures_something_else(change: DifferingPlace) -> bool:
    """ "27 inch" and "144 Hz"; "seat 34A" and "gate B12"."""
    return all(
        any(term.kind == "word" for term in side)
        and any(character.isdigit() for term in side for character in term.written)
        for side in (change.old, change.new)
    )


def _takes_many(statement: Statement, change: DifferingPlace) -> bool:
    if statement.words & lexicon.EXCLUSIVE:
        return False
    if _UNSPACED_MANY.search(statement.text) or re.search(
        r"\b(?:one of|among)\b", statement.text, re.IGNORECASE
    ):
        return True
    if any(term.lower in lexicon.LISTS for term in statement.label()):
        return True
    if change.before and change.before[-1].lower in lexicon.COPULAS:
        return not _cues(statement, change).isdisjoint(lexicon.MANY_VALUED - lexicon.ALSO_NOUNS)
    indefinite = any(term.lower in ("a", "an") for term in change.before[-3:])
    modal = any(term.lower in lexicon.MODALS for term in change.before)
    return modal or indefinite or not _cues(statement, change).isdisjoint(lexicon.MANY_VALUED)


def _takes_one(statement: Statement, change: DifferingPlace) -> bool:
    if change.other_preposition or not change.before:
        return False  # "made by" and "bought from" are two facts
    named = [any(term.kind != "word" for term in side) for side in (change.old, change.new)]
    if all(named) and change.before[-1].lower in lexicon.PREPOSITIONS - {"for", "of"}:
        return True
    is_value = any(named) or not change.after or change.before[-1].kind != "word"
    cued = any(term.lower in lexicon.COPULAS or term.lower in lexicon.ONE_VALUED for term in change.before)
    return is_value and (cued or bool(statement.words & lexicon.EXCLUSIVE))
