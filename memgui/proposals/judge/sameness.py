"""Whether two texts are known to say the same. Nothing else makes a duplicate.

They do if known spellings and known rearrangements lead from both to one sentence. An unknown word,
another tense or preposition, or another order is therefore a difference, in any language.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence, Set
from itertools import islice, pairwise

from memgui.proposals.judge import harmless, lexicon, normalise, rewrites
from memgui.proposals.judge.normalise import Token
from memgui.proposals.judge.rewrites import PAUSES, Words
from memgui.proposals.judge.statement import root

_REARRANGED_WORDS_AT_MOST = 40
_REWRITES_AT_MOST = 3
_FORMS_AT_MOST = 200
_LONGEST_SPELLING = 3
_ASIDE = re.compile(r"(?<!\band)(?<!\bor)(?<!\bnot) \((?![^)]*\bor\b)([^\W\d][\w ,'-]+)\)(?=[.!]?\s*\Z)")
_CLOCK = re.compile(r"(\d\d?)(:\d\d)?")
_SIGNED = re.compile(r"([~$€]?)(\d[\d.,]*)([%€]?)")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:,\d{3})+")
_PLAIN = ("word", "opening")
_STRENGTHS = {"": 0, ",": 1, "-": 2, "—": 2, ":": 2, ".": 3}
_IRREGULAR = {
    form: present for done, (present, past) in harmless.PARTICIPLES.items() for form in (done, past)
}
_TIES = harmless.PREPOSITIONS | {"'s"}
# With `harmless.IDIOMS`, all that a rearrangement may add or drop.
_GRAMMAR = (
    PAUSES
    | _TIES
    | harmless.ARTICLES
    | harmless.AUXILIARIES
    | {"and", "not", "never", "always", "instead", "there", "you", "it", "them", "so", "because"}
)


def same(first: str, second: str) -> bool:
    """Whether every difference between two texts is known to be harmless."""
    if first == second or normalise.reduced(first) == normalise.reduced(second):
        return True
    ours, theirs = (normalise.tokens(_ASIDE.sub(r", \1", text)) for text in (first, second))
    english = any(token.text.lower() in harmless.ENGLISH for token in (*ours, *theirs))
    literal = _literal_words(ours) | _literal_words(theirs)
    old, new = (_spelled_alike(tokens, literal, english=english) for tokens in (ours, theirs))
    return (
        _roots(old) == _roots(new)
        and not _disagree({"must", "should"}.intersection(old), {"must", "should"}.intersection(new))
        and _quotes_kept(ours, theirs)
        and _quotes_kept(theirs, ours)
        and _capitals_agree(ours, theirs, literal)
        and _articles_agree(old, new)
        and _meet(old, new, english=english)
    )


def differing(first: str, second: str) -> list[str]:
    """The words and signs that one text has more often than the other, as they are written."""
    ours, theirs = (Counter(normalise.reduced(text).split()) for text in (first, second))
    return [word for word in (ours - theirs) + (theirs - ours) if word not in PAUSES]


def _disagree(ours: Set[str], theirs: Set[str]) -> bool:
    """Where a rearrangement drops such words, it must not drop one from each text."""
    return bool(ours - theirs and theirs - ours)


def _literal_words(tokens: list[Token]) -> set[str]:
    """Those that may be a name or a value, where "prod" is not "production", in lower case."""
    words = [token.text.lower() for token in tokens]
    found = {word for text, kind in tokens if kind == "quoted" for word in text.lower().split()}
    for at, token in enumerate(tokens):
        if words[at] in harmless.NAMING:
            found.update(words[max(0, at - 1) : at + 2])
        if at and words[at] in harmless.PLACE_NAMES and words[at - 1] in harmless.PLACING:
            found.add(words[at])
        if token.kind == "quoted" or "_" in token.text or words[at] in harmless.NAMING:
            following = words[at + 1 : at + 4]
            found.update(value for link, value in pairwise(following) if link in ("to", "is", ":", "="))
    return found - harmless.NAMING - _GRAMMAR


def _spelled_alike(tokens: list[Token], literal: Set[str], *, english: bool) -> Words:
    words = [word for token in tokens for word in _parts(token)]
    if english:
        words = [word if word in literal else _number(word) for word in words]
    spelled: list[str] = []
    at = 0
    while at < len(words):
        size, usual = _usual_spelling(words, at, literal)
        spelled += usual
        at += size
    return tuple(_clocks(spelled))


def _parts(token: Token) -> list[str]:
    if token.kind == "quoted":
        return [word.lower() if word.isalpha() else word for word in token.text.split(" ")]
    if token.kind not in _PLAIN:
        if signed := _SIGNED.fullmatch(token.text):
            sign, number, unit = signed.groups()
            return list(filter(None, (sign, number, unit) if sign == "~" else (number, sign, unit)))
        return [":" if token.text == "=" else token.text]
    word = token.text.lower()
    if word.endswith("'s") and (word,) not in harmless.SPELLINGS:
        return [word[:-2], "'s"]
    parts = word.split("-")
    if parts[1:] and (
        not harmless.HYPHENATED.isdisjoint(parts) or (parts[0] != "re" and word.endswith("ed"))
    ):
        return parts
    return ["do" if word == "does" else word]


def _number(word: str) -> str:
    return word.replace(",", "") if _THOUSANDS.fullmatch(word) else harmless.NUMBERS.get(word, word)


def _usual_spelling(words: list[str], at: int, literal: Set[str]) -> tuple[int, Words]:
    """How many of the words from `at` on are one expression, and how that is usually written."""
    for size in range(min(_LONGEST_SPELLING, len(words) - at), 0, -1):
        phrase = tuple(words[at : at + size])
        if at and words[at - 1][-1:].isdigit() and phrase in harmless.AFTER_NUMBERS:
            return size, harmless.AFTER_NUMBERS[phrase]
        if "".join(words[at + size : at + size + 1])[:1].isdigit() and phrase in harmless.BEFORE_NUMBERS:
            return size, harmless.BEFORE_NUMBERS[phrase]
        usual = harmless.SPELLINGS.get(phrase)
        # A text that has both spellings may mean two things by them.
        both = (set(usual or ()) - set(phrase) - _GRAMMAR).intersection(words)
        if usual and not both and (size > 1 or phrase[0] not in literal):
            return size, usual
    return 1, (words[at],)


def _clocks(words: list[str]) -> Iterator[str]:
    """ "9 pm" as "21:00". A bare "9:30" may be either, so it stays."""
    for before, word, after in zip(["", *words], words, [*words[1:], ""], strict=False):
        if (clock := _CLOCK.fullmatch(word)) and after in ("am", "pm") and int(clock[1]) <= 12:
            yield f"{int(clock[1]) % 12 + (12 if after == 'pm' else 0):02}{clock[2] or ':00'}"
        elif not (word in ("am", "pm") and (hour := _CLOCK.fullmatch(before)) and int(hour[1]) <= 12):
            yield word


def _roots(words: Words) -> set[str]:
    """Equal wherever a rearrangement could lead from one to the other, and quick to work out."""
    kept = set(words) - _GRAMMAR - harmless.IDIOMS
    return {root(_IRREGULAR.get(word, word)) for word in kept}


def _quotes_kept(quoting: list[Token], other: list[Token]) -> bool:
    """What one has in quotes or as code, the other must have letter for letter."""
    written = f" {' '.join(token.text for token in other)} "
    quoted = Counter(token.text for token in quoting if token.kind == "quoted")
    return all(
        len(re.findall(f" {re.escape(text)}(?= )", written)) >= count for text, count in quoted.items()
    )


def _capitals_agree(ours: list[Token], theirs: list[Token], literal: Set[str]) -> bool:
    """A word in another case may be another name. Several in a row are a way of writing, as in a title."""
    old, new = _spellings(ours), _spellings(theirs)
    changed = {word for word in old.keys() & new.keys() if not _cased_alike(old[word], new[word])}
    shouted = any(_is_shouted(tokens) for tokens in (ours, theirs))
    titled = len(changed) > 1 and any(
        _is_title(tokens) or changed <= _capitalised_in_a_row(tokens) for tokens in (ours, theirs)
    )
    by_style = shouted or titled or _is_whispered(ours) != _is_whispered(theirs)
    for word in changed:
        plain = {spelling for spelling in old[word] + new[word] if spelling[1:].islower() or shouted}
        known = word in harmless.PROPER_NAMES or (by_style and plain == {*old[word], *new[word]})
        if not known or len({*old[word]}) + len({*new[word]}) > 2 or (word in literal and not shouted):
            return False
    return True


def _cased_alike(old: list[str], new: list[str]) -> bool:
    if old and new:
        return old == new
    return all(spelling[1:].islower() or len(spelling) == 1 for spelling in old + new)


def _spellings(tokens: list[Token]) -> dict[str, list[str]]:
    """How each word is written, in turn. The capital that opens a sentence says nothing."""
    found = defaultdict[str, list[str]](list)
    for text, kind in tokens:
        plain = re.findall(r"[^\W\d_]+", text) if kind in _PLAIN else ()
        for word in filter(str.isalpha, text.split()) if kind == "quoted" else plain:
            spellings = found[word.lower()]
            if kind == "opening" and (word[1:].islower() or word in ("A", "I")):
                continue
            if word not in spellings[-1:]:
                spellings.append(word)
    return found


def _is_shouted(tokens: list[Token]) -> bool:
    words = [text for text, kind in tokens if kind in _PLAIN and text not in harmless.IN_ANY_CASE]
    return len(words) > 2 and all(word.isupper() or word == "can" for word in words)


def _is_title(tokens: list[Token]) -> bool:
    small = _GRAMMAR | harmless.IN_ANY_CASE | {"or"}
    return all(text[0].isupper() or text in small for text, kind in tokens if kind in _PLAIN)


def _capitalised_in_a_row(tokens: list[Token]) -> set[str]:
    pairs = (
        pair for pair in pairwise(tokens) if all(kind == "word" and text.istitle() for text, kind in pair)
    )
    return {token.text.lower() for pair in pairs for token in pair}


def _is_whispered(tokens: list[Token]) -> bool:
    return all(text.islower() for text, kind in tokens if kind in _PLAIN)


def _articles_agree(old: Words, new: Words) -> bool:
    """One may leave an article out. But "a maintainer" is not "the maintainer"."""
    ours, theirs = (
        {(article == "the", word) for article, word in pairwise(words) if article in harmless.ARTICLES}
        for words in (old, new)
    )
    return not any((not definite, word) in theirs - ours for definite, word in ours - theirs)


def _meet(old: Words, new: Words, *, english: bool) -> bool:
    """Whether some form of the one is a form of the other."""
    if not english and old[:1] != new[:1] and not harmless.ENGLISH_OPENERS.isdisjoint(old[:1] + new[:1]):
        return False  # "in" is Dutch too, where the words that forbid a move are not known
    ours, theirs = (
        {"of" if word == "'s" else word for word in _TIES.intersection(text)} for text in (old, new)
    )
    compounds = not _disagree(ours - {"by"}, theirs - {"by"})
    seen = defaultdict(list)
    for form in islice(_forms(old, set(new), compounds=compounds), _FORMS_AT_MOST):
        words, pauses = _bare(form, english=english)
        seen[words].append(pauses)
    for form in islice(_forms(new, set(old), compounds=compounds), _FORMS_AT_MOST):
        words, pauses = _bare(form, english=english)
        if any(_pauses_agree(words, pauses, other, english=english) for other in seen.get(words, ())):
            return True
    return False


def _forms(words: Words, wanted: Set[str], *, compounds: bool) -> Iterator[Words]:
    """The sentence itself, then its rearrangements, the nearest first."""
    yield words
    seen, latest = {words}, [words]
    for _ in range(_REWRITES_AT_MOST if len(words) <= _REARRANGED_WORDS_AT_MOST else 0):
        earlier, latest = latest, []
        for form in (new for old in earlier for new in rewrites.of(old, wanted, compounds=compounds)):
            if form not in seen:
                seen.add(form)
                latest.append(form)
                yield form


def _bare(form: Words, *, english: bool) -> tuple[Words, list[str]]:
    """Without articles and pauses; and the pause before each word, and after the last."""
    words, pauses = list[str](), [""]
    for word, following in zip(form, (*form[1:], "."), strict=False):
        if word in PAUSES:
            pauses[-1] += word
        elif not _is_article(word, following, english=english):
            words.append(word)
            pauses.append("")
    return tuple(words), pauses


def _is_article(word: str, following: str, *, english: bool) -> bool:
    """Not as in "plan A", "set a to 5" or "a few", which is nearly the opposite of "few"."""
    if word not in harmless.ARTICLES or not (english or word == "the"):
        return False
    return following not in _GRAMMAR and following not in ("few", "little", "or")


def _pauses_agree(words: Words, ours: Sequence[str], theirs: Sequence[str], *, english: bool) -> bool:
    """One text may have stronger punctuation throughout. A pause that moves regroups the words."""
    stronger = set()
    for at, marks in enumerate(zip(ours, theirs, strict=True)):
        if marks[0] == marks[1]:
            continue
        if not (0 < at < len(words) and _STRENGTHS.keys() >= set(marks)):
            return False
        weak, strong = sorted(marks, key=_STRENGTHS.__getitem__)
        if not _may_differ(words[:at], weak, strong, words[at:], english=english):
            return False
        if _STRENGTHS[weak] != _STRENGTHS[strong]:
            stronger.add(strong == marks[0])
    return len(stronger) <= 1


def _may_differ(before: Words, weak: str, strong: str, after: Words, *, english: bool) -> bool:
    denying = lexicon.NEGATIONS | harmless.NEGATIONS
    if before[-1] in denying or (before[-1][-1:].isdigit() and after[0][:1].isdigit()):
        return False  # "No, deploy", and "3 - 5"
    if _STRENGTHS[weak] == _STRENGTHS[strong]:
        return True
    if weak:  # "Do not commit, push or deploy" forbids all three
        return english and (denying.isdisjoint(before) or {"and", "or", "nor"}.isdisjoint(after))
    if strong in ".-":
        return False
    opened = before[0] in harmless.OPENERS and len(before) > 1 and after[0] not in denying
    # Not as in "Error: handling is off".
    labelled = english and strong == ":" and harmless.PREDICATES.isdisjoint(after)
    dated = before[-1] in harmless.WEEKDAYS and after[0][:1].isdigit()
    return opened or dated or after[0] in harmless.CONNECTIVES or labelled
