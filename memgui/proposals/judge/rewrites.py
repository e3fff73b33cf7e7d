"""The ways to rearrange a sentence that are known to keep its meaning.

No word's class is known here, so a rule is tried wherever it fits. Most results are no sentence at all,
and do no harm: a result counts only if the other memory says exactly that.
"""

import re
from collections.abc import Callable, Iterator, Set
from itertools import chain, groupby, pairwise, takewhile

from memgui.proposals.judge import harmless

Words = tuple[str, ...]
Bound = dict[str, Words]

PAUSES = frozenset(",.:-—")
_JOINING = PAUSES | harmless.CONDITIONS | harmless.SCOPING
_IN_NO_ADJUNCT = _JOINING - {"first", "last", "next"}
_NOT_IN_A_PHRASE = (_JOINING | harmless.AUXILIARIES | harmless.NEGATIONS) - {","}
_NOT_IN_A_NOUN = _NOT_IN_A_PHRASE | harmless.PREPOSITIONS | {",", "and"}
_NOT_IN_A_NAME = _NOT_IN_A_NOUN | harmless.ARTICLES | harmless.DEFINITE | harmless.QUANTIFIERS
_AROUND_A_LIST = harmless.LISTING | harmless.PREPOSITIONS | harmless.AUXILIARIES | {"every", ":", "."}
_ITEM_WORDS_AT_MOST = 2
_CLOCK = re.compile(r"\d\d?:\d\d")


def _is_phrase(words: Words) -> bool:
    """A comma in it must belong to a list."""
    last_part = tuple(takewhile(",".__ne__, reversed(words)))
    return _NOT_IN_A_PHRASE.isdisjoint(words) and (last_part == words[::-1] or "and" in last_part[1:])


def _is_time(words: Words) -> bool:
    telling = [word for word in words if word in harmless.TIMES or _CLOCK.fullmatch(word)]
    others = (word for word in words if word not in telling and not word.isdigit())
    return (
        bool(telling)
        and (words[0] in harmless.TIME_OPENERS or words[0] in harmless.WEEKDAYS)
        and (words[-1] in telling or words[-1].isdigit())
        and (harmless.TIME_OPENERS | {"the", "and"}).issuperset(others)
    )


def _is_simple(words: Words) -> bool:
    """One clause. In "before lunch", that word begins no second one."""
    if words[-2:-1] in (("before",), ("after",)):
        words = words[:-2]
    return _JOINING.isdisjoint(words) and "and" not in words


def _is_adjunct(words: Words) -> bool:
    opened = len(words) > 1 and words[0] in harmless.OPENERS
    return opened and _IN_NO_ADJUNCT.isdisjoint(words[1:]) and words[-1] not in harmless.NEGATIONS


def _is_state(words: Words) -> bool:
    """It tells how things stand. With a participle it may be one step of several."""
    return _is_simple(words) and not (harmless.STATES.isdisjoint(words) or any(map(_is_participle, words)))


def _is_participle(word: str) -> bool:
    return word in harmless.PARTICIPLES or (word.endswith("ed") and len(word) > 3)


# What each blank of a rule stands for. One that ends in "?" may stay empty.
_BLANKS: dict[str, Callable[[Words], bool]] = {
    "any": lambda words: True,
    "name": lambda words: len(words) <= 4 and _NOT_IN_A_NAME.isdisjoint(words),
    "noun": _NOT_IN_A_NOUN.isdisjoint,
    "phrase": _is_phrase,
    "definite": lambda words: _is_phrase(words) and (words[0] in harmless.DEFINITE or "'s" in words[:3]),
    "clause": _is_simple,
    "untimed": lambda words: _is_simple(words) and not any(_is_time(("on", word)) for word in words),
    "state": lambda words: _is_state(words) and words[0] not in harmless.STATES,
    "fact": lambda words: _is_state(words) and words[0] in harmless.STATES,
    "sentence": lambda words: (_JOINING - {",", "it", "its", "them"}).isdisjoint(words),
    "adjunct": lambda words: _is_adjunct(words) and words[0] not in harmless.CONDITIONS,
    "condition": lambda words: _is_adjunct(words) and words[0] in harmless.CONDITIONS and "and" not in words,
    "time": lambda words: _is_time(words) or _BLANKS["zeit"](words),
    "rest": lambda words: words[0] in harmless.PREPOSITIONS | harmless.OPENERS | PAUSES,
    "predicate": lambda words: words[0] in harmless.PREDICATES,
    "lead": lambda words: words[-1] in harmless.DEFINITE | harmless.ARTICLES | harmless.PREPOSITIONS,
    "determiner": lambda words: len(words) == 1 and words[0] in harmless.DEFINITE | harmless.QUANTIFIERS,
    "word": lambda words: len(words) == 1 and words[0] not in _NOT_IN_A_NAME,
    "zeit": lambda words: words[-1] in harmless.GERMAN_TIMES and words[:-1] in ((), ("am",), ("jeden",)),
    "standing": lambda words: len(words) == 1 and words[0] in harmless.STANDING,
    "path": lambda words: len(words) == 1 and "/" in words[0],
    "how": lambda words: words in (("never",), ("always",), ("automatically",)),
    "must": lambda words: words[0] in harmless.MODALS and words[1:] in ((), ("not",), ("never",)),
    "done": lambda words: len(words) == 1 and _is_participle(words[0]),
    "held": lambda words: len(words) == 1 and words[0] in harmless.HOLDING,
    "permitted": lambda words: len(words) == 1 and words[0] in harmless.PERMITTING,
    "says": lambda words: len(words) == 1 and words[0] in harmless.STATES - {"is"},
}

# In a result, DOES, DO and DID are forms of the participle that the rule has found. "Is" stands for "are".
_REORDERINGS = """
    ADJUNCT ,? CLAUSE                                   = CLAUSE ADJUNCT
    CONDITION , SENTENCE                                = SENTENCE CONDITION
    TIME ,? CLAUSE                                      = CLAUSE TIME
    TIME before|after NAME , CLAUSE                     = CLAUSE before|after NAME TIME
    CLAUSE TIME UNTIMED                                 = CLAUSE UNTIMED TIME
    ZEIT WORD NAME CLAUSE?                              = NAME WORD ZEIT CLAUSE
    ANY from NOUN to NOUN2 REST?                        = ANY to NOUN2 from NOUN REST
    STATE and|. STATE2                                  = STATE2 . STATE
    NOUN FACT and FACT2                                 = NOUN FACT2 and FACT
    STATE and STATE2                                    = STATE . STATE2
    CLAUSE instead of NOUN                              = CLAUSE , not NOUN
    ANY? prefer|prefers NOUN over NOUN2 REST?           = ANY prefer|prefers NOUN to NOUN2 REST
    PHRASE is DEFINITE                                  = DEFINITE is PHRASE
    PHRASE : CLAUSE                                     = PHRASE is CLAUSE
    PHRASE is|live|lives in|at PATH                     = PHRASE : PATH
    PHRASE runs|listens on port WORD                    = PHRASE port is WORD
    NOUN : no|never CLAUSE                              = no|never CLAUSE in NOUN
    NOUN : WORD it|them REST?                           = WORD NOUN REST
    NOUN has no NOUN2                                   = no NOUN2 in NOUN
    NOUN belong|belongs to NOUN2                        = NOUN is owned by NOUN2
    NOUN has NOUN2                                      = there is NOUN2 in NOUN
    CLAUSE , so  CLAUSE2                                = CLAUSE2 because CLAUSE
    there is no CLAUSE                                  = no CLAUSE
    the? user SAYS ANY                                  = SAYS ANY
    do not ANY                                          = never ANY
    always ANY                                          = ANY
    you must ANY                                        = ANY
    make|be sure to ANY                                 = ANY
    remember to ANY                                     = ANY
"""
_PASSIVES = """
    PHRASE is HOW? DONE REST? by PHRASE2 REST2?         = PHRASE2 HOW DOES PHRASE REST REST2
    PHRASE get|gets DONE REST?                          = PHRASE is DONE REST
    PHRASE STANDING by|in NOUN REST?                    = PHRASE is STANDING by|in NOUN REST
    PHRASE is DONE with|via NOUN to|from NOUN2          = PHRASE is DONE to|from NOUN2 with|via NOUN
    NOUN is used for NOUN2 in NAME                      = NOUN is used for NOUN2 by NAME
    PHRASE is not DONE by PHRASE2 REST?                 = PHRASE2 do not DO PHRASE REST
    PHRASE was|were DONE by PHRASE2 REST?               = PHRASE2 DID PHRASE REST
    PHRASE MUST be DONE by PHRASE2 REST?                = PHRASE2 MUST DO PHRASE REST
    PHRASE must|should HOW? be DONE REST?               = HOW DO PHRASE REST
    PHRASE must|should not be DONE REST?                = never DO PHRASE REST
    PHRASE is HELD in NOUN REST?                        = NOUN DOES PHRASE REST
    NOUN in NOUN2 is HELD REST                          = NOUN2 DOES NOUN REST
    PHRASE is needed for PHRASE2                        = PHRASE is needed by PHRASE2
    NOUN : NOUN2 PERMITTED                              = NOUN DOES NOUN2
"""
# These drop what ties two nouns together, so they suit only a pair that does not disagree about it.
# After a verb, "in" and "for" may belong to that: "Store logs in S3" is not "Store S3 logs".
_COMPOUNDS = """
    LEAD NAME of the? NAME2 ANY?                        = LEAD NAME2 NAME ANY
    DETERMINER? NAME of|for|in|from the? NAME2 PREDICATE = DETERMINER NAME2 NAME PREDICATE
    ANY? NAME 's ANY2                                   = ANY NAME ANY2
"""


def _rules(table: str) -> list[tuple[list[str], list[str]]]:
    sides = (line.split("=") for line in table.strip().splitlines())
    return [(pattern.split(), result.split()) for pattern, result in sides]


_RULES = _rules(_REORDERINGS), _rules(_PASSIVES), _rules(_COMPOUNDS)


def of(words: Words, wanted: Set[str], *, compounds: bool) -> Iterator[Words]:
    """What one rule makes of a text. Of a verb's possible forms, only those in `wanted` are tried."""
    yield from _rewritten(words, wanted, compounds=compounds)
    stops = [at for at, word in enumerate(words) if word == "."]
    for before, end in pairwise([-1, *stops, len(words)]) if stops else ():
        for sentence in _rewritten(words[before + 1 : end], wanted, compounds=compounds):
            yield (*words[: before + 1], *sentence, *words[end:])


def _rewritten(words: Words, wanted: Set[str], *, compounds: bool) -> Iterator[Words]:
    reorderings, passives, compounding = _RULES
    present = set(words)
    for pattern, result in reorderings + passives + (compounding if compounds else []):
        if all(_is_blank(part) or part[-1] == "?" or present & set(part.split("|")) for part in pattern):
            for bound in _matches(pattern, words, {}):
                if not _has_two_scopes(bound):
                    yield from _filled(result, bound, wanted)
    yield from _lists_in_order(words)


def _is_blank(part: str) -> bool:
    return part[0].isupper()


def _matches(pattern: list[str], words: Words, bound: Bound) -> Iterator[Bound]:
    if not pattern:
        yield from () if words else (bound,)
        return
    name, rest = pattern[0].removesuffix("?"), pattern[1:]
    if name != pattern[0]:
        yield from _matches(rest, words, bound | {name: ()})
    if not _is_blank(name):
        if words and words[0] in name.split("|"):
            yield from _matches(rest, words[1:], bound | {name: words[:1]})
        return
    fits = _BLANKS[name.lower().removesuffix("2")]
    for end in range(1, len(words) + 1) if rest else range(max(1, len(words)), len(words) + 1):
        if fits(words[:end]):
            yield from _matches(rest, words[end:], bound | {name: words[:end]})


def _has_two_scopes(bound: Bound) -> bool:
    """ "Every admin reviews one change" is not "One change is reviewed by every admin"."""
    if "DONE" not in bound and "HELD" not in bound:
        return False
    counting = [
        name
        for name, words in bound.items()
        if name.startswith(("PHRASE", "NOUN")) and (words[0] in harmless.QUANTIFIERS or words[0].isdigit())
    ]
    denied = any(not harmless.NEGATIONS.isdisjoint(words) for words in bound.values())
    return len(counting) + denied > 1


def _filled(result: list[str], bound: Bound, wanted: Set[str]) -> Iterator[Words]:
    form = next((part for part in result if part in ("DOES", "DO", "DID")), None)
    verbs = _forms((bound.get("DONE") or bound.get("HELD") or bound["PERMITTED"])[0], form) if form else set()
    for verb in verbs & wanted if form else [""]:
        yield tuple(word for part in result for word in (bound | {form or "": (verb,)}).get(part, (part,)))


def _forms(participle: str, form: str) -> set[str]:
    """Every way in which that form might be spelled."""
    if irregular := harmless.PARTICIPLES.get(participle):
        bases, past = {irregular[0]}, irregular[1]
    else:
        root = participle[:-2]
        bases, past = {root, f"{root}e", re.sub(r"(.)\1$", r"\1", root), re.sub("i$", "y", root)}, participle
    if form == "DID":
        return {past}
    conjugated = {ending for base in bases for ending in (f"{base}s", f"{base}es")}
    return bases | conjugated if form == "DOES" else bases


def _lists_in_order(words: Words) -> Iterator[Words]:
    """Sorts "C, A and B", where those are weekdays or a verb says that their order means nothing."""
    if words.count("and") != 1 or not (harmless.SCOPING | harmless.CONDITIONS).isdisjoint(words):
        return
    joint = words.index("and")
    borders = [at for at, word in enumerate(words) if word in _AROUND_A_LIST]
    start = max((at + 1 for at in borders if at < joint), default=0)
    end = min((at for at in borders if at > joint), default=len(words))
    runs = groupby(words[start:end], lambda word: word in (",", "and"))
    items = sorted(tuple(item) for separates, item in runs if not separates)
    if len(items) < 2 or max(map(len, items)) > _ITEM_WORDS_AT_MOST:
        return
    # In "red cars and bikes", the first word may go with both.
    alike = len(set(map(len, items))) == 1
    listed = alike and not harmless.LISTING.isdisjoint(words) and (not start or end == len(words))
    if listed or harmless.WEEKDAYS.issuperset(chain(*items)):
        yield (*words[:start], *chain(*items[:-1]), "and", *items[-1], *words[end:])
