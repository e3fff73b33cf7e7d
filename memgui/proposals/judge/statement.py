"""A text as the judge reads it: a row of terms, each of a class."""

import re
import threading
import unicodedata
from collections import Counter
from typing import Literal, NamedTuple

import Stemmer

from memgui.proposals.judge import lexicon
from memgui.util.words import UNSPACED, compiled_later

Class = Literal["number", "date", "name", "word", "light", "function", "negation"]
CONTENT = ("number", "date", "name", "word")

_TOKEN = compiled_later(
    rf"""
    `(?P<code>[^`\s=]+)`
    | (?P<date>\b\d{{4}}-\d\d(?:-\d\d)?\b|\b\d\d?[./]\d\d?[./]\d{{4}}\b|\b[QH][1-4]\b|\d+[年月日])
    | (?P<number>(?:(?<![\w.])-)?(?:\bv)?\d+(?:[.,:]\d+|-\d{{3,}})*)(?:st|nd|rd|th)?
        (?![\w.]*[_/-][A-Za-z_]\w*[_/.-]|[A-Za-z]+\d)
    | (?P<unspaced_negation>{lexicon.UNSPACED_NEGATION})
    | (?P<katakana>[\u30a1-\u30fa\u30fc]+)
    | (?P<character>[{UNSPACED}])
    | (?P<word>(?:[#@]|~/|--?|\.{{0,2}}/|\.)?(?:[^\W{UNSPACED}]+(?:[-./:@]+[^\W{UNSPACED}]+)*)(?:\+\+|\#)?)
    | (?P<mark>[:=—→?]|!=|(?<![-=])>|[%€$£<≤≥✅❌])
    """,
    re.VERBOSE,
)
_CONTRACTIONS = re.compile(r"\b(?:(ca)n(?:'|no)t|(wo)n't)|n't|'s\b", re.IGNORECASE)
_PHRASES = re.compile(rf"\b({'|'.join(lexicon.PHRASES)})s?\b", re.IGNORECASE)
# As in 320x180, and _emphasis_.
_SPLIT = re.compile(r"(?<=[1-9])x(?=\d)|(?<=\d0)x(?=\d)|(?<!\S)_([^\s_][^_]*)_(?!\w)")
_IDENTIFIER = re.compile(r"^[#@~./-]|[_./:@=+#\d]|[a-z][A-Z]")
_local = threading.local()


class Term(NamedTuple):
    key: str
    """Equal for two spellings of the same thing."""
    written: str
    lower: str
    kind: Class


class Statement:
    __slots__ = ("content", "negations", "terms", "text", "words")

    def __init__(self, text: str) -> None:
        self.text = text
        self.terms = _terms(text)
        self.content = Counter(term.key for term in self.terms if term.kind in CONTENT)
        self.negations = sum(term.kind == "negation" for term in self.terms)
        self.words = frozenset(term.lower for term in self.terms)

    def missing_from(self, other: "Statement") -> list[Term]:
        """The content of this one that the other lacks."""
        return [term for term in self.terms if term.kind in CONTENT and term.key not in other.content]

    def surplus(self, other: "Statement") -> set[str]:
        """The words that this one has more often than the other."""
        return set(Counter(term.lower for term in self.terms) - Counter(term.lower for term in other.terms))

    def label(self) -> list[Term]:
        """What stands before the colon of "Label: value"."""
        return next((self.terms[:at] for at, term in enumerate(self.terms) if term.lower == ":"), [])


def stem(word: str) -> str:
    return root(lexicon.SAME.get(word, word))


def root(word: str) -> str:
    """Returns a word without its English ending."""
    if not hasattr(_local, "stemmer"):  # a stemmer must not be shared between threads
        _local.stemmer = Stemmer.Stemmer("english", 100_000)
    stemmed: str = _local.stemmer.stemWord(word)
    return stemmed


def _expanded(match: re.Match[str]) -> str:
    return "" if match[0].lower() == "'s" else "can not" if match[1] else "will not" if match[2] else " not"


def _terms(text: str) -> list[Term]:
    text = unicodedata.normalize("NFKC", text).replace("’", "'").replace("**", "")
    text = _SPLIT.sub(lambda match: " x " if match[1] is None else match[1], text)
    text = _PHRASES.sub(lambda match: lexicon.PHRASES[match[1].lower()], _CONTRACTIONS.sub(_expanded, text))
    shouted = text.isupper()
    terms: list[Term] = []
    for match in _TOKEN().finditer(text):
        group = match.lastgroup or ""
        written = match[group]
        lower = written.lower()
        if group == "word" or (group == "code" and written.isalpha()):
            opens = (
                not text[: match.start()].rstrip(" \"'(").strip("-")
                or text[: match.start()].rstrip()[-1] in ".:?!;"
            )
            named = group == "code" or (
                not shouted and not written.islower() and not (opens and written.istitle())
            )
            terms += _words(written, named)
        elif group == "number":
            terms.append(_number(written, text[match.end() : match.end() + 4]))
        elif group == "character":
            terms.append(
                Term(lower, written, lower, "function" if lower in lexicon.UNSPACED_FUNCTION else "word")
            )
        elif group == "mark":
            terms.append(Term(stem(lower), written, lower, "function" if lower in ":=—→?" else "word"))
        else:
            kind: Class = (
                "date" if group == "date" else "negation" if group == "unspaced_negation" else "name"
            )
            terms.append(Term(lower.rstrip("/"), written, lower, kind))
    return _with_dates(terms)


def _words(written: str, named: bool) -> list[Term]:
    lower = written.lower()
    if lower in lexicon.NEGATIONS:
        return [Term("not", written, lower, "negation")]
    if lower in lexicon.NUMBERS:
        return [Term(lexicon.NUMBERS[lower], written, lower, "number")]
    if lower in lexicon.FUNCTION and not (named and len(written) == 1 and written != "I"):
        return [Term(lower, written, lower, "function")]
    if lower in lexicon.LIGHT:
        return [Term(stem(lower), written, lower, "light")]
    if _IDENTIFIER.search(written) and lower not in lexicon.SAME:
        return [Term(lower, written, lower, "name")]
    if "-" in lower and lower.rpartition("-")[2] not in ("in", "out", "on", "off", "up"):
        return [term for part in written.split("-") if part for term in _words(part, named)]
    return [Term(stem(lower), written, lower, "name" if named and lower not in lexicon.SAME else "word")]


def _number(written: str, following: str) -> Term:
    key = re.sub(r",(?=\d{3}\b)", "", written.removeprefix("v"))
    if clock := re.fullmatch(r"0?(\d\d?)(?::00|(:\d\d))?", key):
        hour = int(clock[1]) % 12 + 12 if following.lower().lstrip().startswith("pm") else clock[1]
        key = f"{hour}{clock[2] or ''}"
    return Term(key, written, written, "number")


def _with_dates(terms: list[Term]) -> list[Term]:
    """Months, the days beside them, and years."""
    for index, term in enumerate(terms):
        near = range(max(0, index - 2), min(len(terms), index + 3))
        if term.lower in lexicon.MONTHS and (
            term.kind == "name" or any(terms[at].kind == "number" for at in near)
        ):
            terms[index] = term._replace(key=lexicon.MONTHS[term.lower], kind="date")
            for at in near:
                between = terms[min(at, index) + 1 : max(at, index)]
                if (
                    terms[at].kind == "number"
                    and terms[at].key.isdigit()
                    and all(term.lower in ("de", "of") for term in between)
                ):
                    terms[at] = terms[at]._replace(kind="date")
        elif (
            term.kind == "number"
            and re.fullmatch(r"(19|20)\d\d", term.written)
            and index
            and terms[index - 1].kind in ("function", "date")
        ):
            terms[index] = term._replace(kind="date")
        elif term.lower == "pm":
            terms[index] = term._replace(kind="function")
    return terms
