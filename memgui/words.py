"""What search takes for a word, in any script: the same for the index, a query and highlighting."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache, lru_cache, partial
from itertools import islice

# Scripts that leave no spaces between words (Korean: before particles) are indexed by character.
UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3040-\u30fa\u30fc-\u30ff"
    "\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003134f"
)
_UNSPACED_RUN = re.compile(f"([{UNSPACED}]+)")
_SIGNED_NAME = re.compile(r"\b([A-Za-z])(\+\+|#)(?![A-Za-z])")
_SEPARATORS = re.compile(r"[\s\x00,;!?、。「」“”\"]+")
_MAX_TERMS = 64
STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a about an and any are as at be been but by can could did do does for from had has have he her
        him his how i if in into is it its me my of on or our she should so than that the their them then
        there these they this to us was we were what when where which who whom why will with would you
        your""",
    )
)


def compiled_later(pattern: str, flags: int = 0) -> Callable[[], re.Pattern[str]]:
    """A pattern with `UNSPACED` takes milliseconds to compile, which every start would pay."""
    return cache(partial(re.compile, pattern, flags))


def spaced(text: str) -> str:
    """Text as the full-text index reads it. SQLite then drops accents and reduces words to stems."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).casefold()
        text = _UNSPACED_RUN.sub(lambda run: f" {' '.join(run[0])} ", text)
    if "++" in text or "#" in text:
        text = _SIGNED_NAME.sub(lambda name: name[1] + ("sharp " if name[2] == "#" else "plusplus "), text)
    return text


def terms(query: str, *, typing: bool = False) -> list[str]:
    """The parts of a query that are worth finding, in order."""
    found: list[str] = []
    for chunk in _SEPARATORS.split(unicodedata.normalize("NFKC", query).casefold()):
        for part in _UNSPACED_RUN.split(chunk):
            if len(part) > 2 and _UNSPACED_RUN.match(part):
                # Without spaces a run may be a word or a whole question; its pairs find either.
                found += [part[start : start + 2] for start in range(len(part) - 1)]
            elif any(character.isalnum() for character in part):
                found.append(part.strip("()[]{}<>*`'.:"))
    unfinished = found[-1] if typing and found else None
    telling = [term for term in found if term not in STOP_WORDS or term == unfinished]
    return list(dict.fromkeys(telling or found))[:_MAX_TERMS]


@lru_cache(maxsize=4096)
def _fold(character: str) -> str:
    return unicodedata.normalize("NFKD", character)[0].lower()[0].replace("’", "'")


def _folded(text: str) -> str:
    """Lower case without accents, and of the same length, so that positions carry over."""
    return text.lower() if text.isascii() else "".join(map(_fold, text))


@lru_cache(maxsize=16)
def _pattern(query: str) -> re.Pattern[str] | None:
    alternatives = []
    for term in terms(query):
        if _UNSPACED_RUN.match(term):
            alternatives.append(re.escape(_folded(term)))
        else:
            stem = re.sub(r"(?<=[a-z]{3})(ing|ed|ies|es|s|e|y)$", "", _folded(term))
            alternatives.append(f"(?<![a-z0-9]){re.escape(stem)}{'[a-z]*' * stem[-1].isalpha()}")
    return re.compile(f"(?=({'|'.join(alternatives)}))") if alternatives else None


def matches(text: str, query: str) -> list[tuple[int, int]]:
    """The spans of `text` to highlight for a query, in order and apart from each other."""
    pattern = _pattern(query)
    spans: list[tuple[int, int]] = []
    for match in pattern.finditer(_folded(text)) if pattern else ():
        start, end = match.span(1)
        if spans and start <= spans[-1][1]:
            spans[-1] = spans[-1][0], max(end, spans[-1][1])
        else:
            spans.append((start, end))
    return spans


_PARAGRAPH = re.compile(r"(?:^[ \t]*(```|~~~)(?s:.*?)^[ \t]*\1.*\n?|^.*\S.*\n?)+", re.MULTILINE)
PARAGRAPHS_AT_MOST = 60


def paragraphs(text: str) -> list[tuple[int, int]]:
    """Where the first paragraphs of a text begin and end. A code block is never split."""
    if "\n" not in text:
        return [(0, len(text))]
    found = islice(_PARAGRAPH.finditer(text), PARAGRAPHS_AT_MOST)
    return [(match.start(), match.start() + len(match[0].rstrip())) for match in found] or [(0, len(text))]


_WORD = compiled_later(rf"[{UNSPACED}]|[^\W{UNSPACED}]+")


def key_words(text: str) -> list[str]:
    """The words by which two notes are told to be alike, in order."""
    return [word for word in _WORD().findall(text[:2000].lower()) if word not in STOP_WORDS]
