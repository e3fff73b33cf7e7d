"""A text reduced to what it says. Two texts with the same reduction are the same memory.

Only what is known not to change the meaning is dropped: spacing, emphasis, contractions, "the", the
capital that opens a sentence and the stop that ends the text. Whatever is not recognised stays as written.
Being an equality, this cannot chain unlike texts together through a third.
"""

import re
import unicodedata
from collections.abc import Iterator
from itertools import filterfalse
from typing import Literal, NamedTuple

from memgui.proposals.judge import harmless
from memgui.util.words import STOP_WORDS, UNSPACED, compiled_later

_PIECE = compiled_later(
    rf"""
    (?P<exact>```.*?```|\[[ xX]\]|(?<=\n)[ \t]+(?=\S)|(?<!\S)["'][ \t]+["']|[{UNSPACED}])
    | `(?P<code>[^`\n]+)`
    | (?<![^\s{UNSPACED}])"(?!(?i:true|false|null|none|nil|yes|no|on|off)")
        (?P<quoted>[^\W\d][\w./-]*(?:\ [\w./-]+)*)"(?![^\s,;:.!{UNSPACED}])
    | (?P<run>[^\s`{UNSPACED}]+|`)
    """,
    re.VERBOSE | re.DOTALL,
)
_EMPHASIS = re.compile(r"(`+[^`]*`+)|(?<![\w*/])(\*{1,3}|_)(?=[^\s*_./])(.{1,500}?)(?<=[^\s*_/])\2(?![\w*/])")
_PREAMBLE = re.compile(
    r"\A\s*(?:(?:[-*•]|##+)\s+(?!\d))?(?:(?:note|remember|reminder|important|fyi)\s*:\s|please\s)?\s*",
    re.IGNORECASE,
)
_TYPOGRAPHY = str.maketrans(
    dict(zip("’‘“”–「」", '\'\'""-""', strict=True))
    | {"。": ". ", "、": ", ", "，": ", ", "；": "; ", "！": "! ", "—": " — ", "\ufe0f": ""}
)
_PLAIN_WORD = re.compile(r"[^\W\d_]+(?:['-][^\W\d_]+)*")
_MEASURE = re.compile(r"(-?\d[\d.,:]*)(?:(x)(?<!\b0x)(\d+))?([A-Za-z]{1,4})?")
# After anything but a word, "!" may be part of a command.
_ENDING = re.compile(r"(?:[\w'-]*?|.*?(?=[^!]\Z))([,;:]|(?<!\.)\.|(?<!\d)!+)")
_CONTRACTIONS = {"can't": "can not", "cannot": "can not", "won't": "will not"}
# All that `reduced` may drop, or put in another's place.
_DISPENSABLE = frozenset(
    {"the", "can", "ca", "cannot", "will", "wo", "not"}
    | {"note", "remember", "reminder", "important", "fyi", "please"}
)
_LETTERS = re.compile(r"[a-z]+|[^\W_]")
_WORD = compiled_later(rf"[{UNSPACED}]{{1,2}}|[^\W{UNSPACED}]+")


class Token(NamedTuple):
    text: str
    kind: Literal["word", "opening", "pause", "exact", "quoted"]
    """An "opening" is the word that begins a sentence. Code is "quoted", and may be several words."""


def rough(text: str) -> str:
    """A key that is equal wherever `reduced` is and a little more often, in a fraction of the time."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY)
    return "".join(
        filterfalse(_DISPENSABLE.__contains__, _LETTERS.findall(text.casefold().replace("n't", " ")))
    )


def words_of(text: str) -> list[str]:
    return _WORD().findall(text.lower())


def term(word: str) -> str | None:
    """The term that a word counts as. Its start stands in for its stem."""
    return None if word in STOP_WORDS else word[:6].removesuffix("s")


def terms(text: str) -> set[str | None]:
    return set(map(term, words_of(text))) - {None}


def reduced(text: str) -> str:
    said: list[str] = []
    for word, kind in tokens(text):
        if kind == "opening" and word[1:].islower():
            word = word.lower()
        if word == "not" and said[-1:] == [","] and said[-2:-1] != ["no"]:
            said.pop()
        if word != "the" or kind == "quoted":
            said.append(word)
    return " ".join(said) or text


def tokens(text: str) -> list[Token]:
    """Splits a text into plain words, pauses, and all the rest, which counts letter for letter."""
    if not text.isascii():
        # Superscripts and fractions must not be flattened into other numbers, so only widths are.
        text = unicodedata.normalize("NFC", text).translate(_TYPOGRAPHY)
        text = re.sub("[\uff01-\uff9f]+", lambda run: unicodedata.normalize("NFKC", run[0]), text)
    if "*" in text or "_" in text:
        text = _EMPHASIS.sub(lambda match: match[1] or match[3], text)
    text = _PREAMBLE.sub("", text, count=1)
    found: list[Token] = []
    for match in _PIECE().finditer(text):
        group = match.lastgroup or ""
        if group == "run":
            spaced = text[match.start() - 1 : match.start()].isspace()
            for token in _run(match[0], spaced=spaced):
                found += _word(token.text, found) if token.kind == "word" else [token]
        else:
            found.append(Token(match[group], "exact" if group == "exact" else "quoted"))
    return found[:-1] if found[-1:] == [Token(".", "pause")] else found


def _run(run: str, *, spaced: bool) -> Iterator[Token]:
    """What stands between two spaces. After a space, a dot is a folder."""
    if run == "—" or (run == "-" and spaced):
        yield Token(run, "pause")
        return
    ending = None if run == "." and spaced else _ENDING.fullmatch(run)
    core = run[: ending.start(1)] if ending else run
    if measure := _MEASURE.fullmatch(core):
        yield from (Token(part, "word" if part.isalpha() else "exact") for part in measure.groups() if part)
    elif core:
        yield Token(core, "word" if _PLAIN_WORD.fullmatch(core) else "exact")
    if ending:
        yield Token(ending[1] if ending[1] in ",:" else ".", "pause")


def _word(word: str, before: list[Token]) -> list[Token]:
    lower = word.lower()
    if lower in _CONTRACTIONS or lower.endswith("n't"):
        spelled_out = _CONTRACTIONS.get(lower) or lower.replace("n't", " not")
        return [Token(part, "word") for part in spelled_out.split()]
    if lower in harmless.IN_ANY_CASE:
        return [Token(lower, "word")]
    if not before or before[-1] == (".", "pause"):
        return [Token(word, "opening")]
    is_unit = len(word) <= 3 and before[-1].text[-1].isdigit() and lower not in harmless.NO_UNITS
    return [Token(word, "exact" if is_unit else "word")]  # 5 Mb is not 5 MB
