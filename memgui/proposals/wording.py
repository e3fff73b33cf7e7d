"""A text reduced to what it says. Two texts with the same reduction are the same memory.

Only what cannot change the meaning is dropped: case in plain words, spacing, emphasis, most
punctuation, articles and contractions. Numbers, negations, symbols, code and word order all stay.
Being an equality, this cannot chain unlike texts together through a third.
"""

import re
import unicodedata
from itertools import filterfalse

from memgui.words import STOP_WORDS, UNSPACED, compiled_later

_TOKEN = compiled_later(
    rf"""
    (?P<fence>```.*?```)
    | `(?P<code>[^`\n]+)`
    | (?P<box>\[[ xX]\])
    | (?P<number>(?<![\w.])[-+−]?\.?\d+(?:[.,:/-]\d+)*)(?![\w/.-]*[/_])
    | (?P<word>(?:(?<!\S)(?:--?|[.~]*/|\.|!)|_+(?=\w+_\w))?[^\W_{UNSPACED}]
        (?:[^\W{UNSPACED}]|[./\\:'@-]+(?=[^\W{UNSPACED}]))*/?)
    | (?P<other>!=|\S)
    """,
    re.VERBOSE | re.DOTALL,
)
_EMPHASIS = re.compile(r"(?<![\w*/])(\*{1,3}|_)(?=[^\s*_./])(.+?)(?<=[^\s*_/])\1(?![\w*/])")
_PREAMBLE = re.compile(
    r"\A\s*(?:[-*+]\s+)?(?:(?:note|remember|reminder|important|fyi)\s*:|please\b)?", re.IGNORECASE
)
_TYPOGRAPHY = str.maketrans("’‘“”–。、「」", '\'\'""-.,""')
_IDENTIFIER = re.compile(r"^-|[/\\_.]|^(?=.*\d).*[a-z][A-Z]")
_SILENT_MARKS = frozenset(".,;:!\"'()-—\ufe0f")
_NEGATIONS = frozenset(("no", "not", "never", "nein", "non"))
_NOT_AN_ARTICLE = re.compile(r"\b[Aa] (?=few\b|little\b)")  # "a few" and "few" are nearly opposites
_WHOLE_CONTRACTIONS = {"can't": "can not", "cannot": "can not", "won't": "will not", "&": "and"}
# All that `reduced` may drop, or put in another's place.
_DISPENSABLE = frozenset(
    [
        "a",
        "an",
        "the",
        "some",
        "and",
        "can",
        "ca",
        "cannot",
        "will",
        "wo",
        "not",
        "note",
        "remember",
        "reminder",
        "important",
        "fyi",
        "please",
    ]
)
_LETTERS = re.compile(r"[a-z]+|[^\W_]")
_WORD = compiled_later(rf"[{UNSPACED}]{{1,2}}|[^\W{UNSPACED}]+")


def rough(text: str) -> str:
    """Equal wherever `reduced` is and a little more often, in a fraction of the time."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY)
    return "".join(
        filterfalse(_DISPENSABLE.__contains__, _LETTERS.findall(text.casefold().replace("n't", " ")))
    )


def words_of(text: str) -> list[str]:
    return _WORD().findall(text.lower())


def term(word: str) -> str | None:
    """The start of a word stands in for its stem."""
    return None if word in STOP_WORDS else word[:6].removesuffix("s")


def terms(text: str) -> set[str | None]:
    return set(map(term, words_of(text))) - {None}


def reduced(text: str) -> str:
    if not text.isascii():
        # Superscripts and fractions must not be flattened into other numbers, so only widths are.
        text = unicodedata.normalize("NFC", text)
        text = re.sub("[\uff01-\uff9f]+", lambda run: unicodedata.normalize("NFKC", run[0]), text)
        text = text.translate(_TYPOGRAPHY)
    tokens: list[str] = []
    previous_kind = None
    if ("*" in text or "_" in text) and "`" not in text:
        text = _EMPHASIS.sub(r"\2", text)
    elif "*" in text:
        text = re.sub(r"(`+[^`]*`+)|\*\*", lambda match: match[1] or "", text)
    for match in _TOKEN().finditer(_NOT_AN_ARTICLE.sub("some ", _PREAMBLE.sub("", text, count=1))):
        kind = match.lastgroup or ""
        token = match[kind]
        if kind == "word":
            token = _word(token, after_number=previous_kind == "number", first=not tokens)
        elif kind == "other" and token in _SILENT_MARKS and not _is_telling(token, tokens, match):
            token = ""
        elif kind in ("box", "other"):
            token = _WHOLE_CONTRACTIONS.get(token, token.lower())
        previous_kind = kind
        if token:
            tokens.append(token)
    return " ".join(tokens) or text


def _word(word: str, *, after_number: bool, first: bool) -> str:
    if _IDENTIFIER.search(word) or (after_number and len(word) <= 3 and word not in ("the", "The")):
        return word  # -r is not -R, and 5 Mb is not 5 MB
    if word in ("a", "an") or word.lower() == "the" or (first and word in ("A", "An")):
        return ""
    word = word.lower()
    return _WHOLE_CONTRACTIONS.get(word) or word.replace("n't", " not")


def _is_telling(mark: str, tokens: list[str], match: re.Match[str]) -> bool:
    """Whether punctuation changes the meaning, as in "No, deploy", "rm .", "!ready", "(500)" and "A-"."""
    text = match.string
    before, next_one = text[max(0, match.start() - 1) : match.start()], text[match.end() : match.end() + 1]
    after = text[match.end() : match.end() + 8].lstrip()[:1]
    if tokens and mark in ",.;:" and after and tokens[-1].rpartition(" ")[2] in _NEGATIONS:
        return True
    match mark:
        case ".":
            return before.isspace()
        case "!":
            return next_one.isalpha() or next_one == "("
        case "'" | '"':
            return before.isdigit() and text.count(mark) % 2 == 1
        case "(":
            return after.isdigit()
        case "-":
            return (
                after.isdigit() or "-" in (before, next_one) or (before.isalnum() and not next_one.isalnum())
            )
    return mark == ":" and after.isdigit() and bool(tokens) and tokens[-1][-1].isdigit()
