"""What search takes for a word, in any script: the same for the index, a query and highlighting."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache, partial
from itertools import compress, islice

# Scripts that leave no spaces between words (Korean: before particles) are indexed by character.
UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3040-\u30fa\u30fc-\u30ff"
    "\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003134f"
)
_UNSPACED_RUN = re.compile(f"([{UNSPACED}]+)")
_SIGNED_NAME = re.compile(r"\b([A-Za-z])(\+\+|#)(?![A-Za-z])")
_SEPARATORS = re.compile(r"[\s\x00,;!?、。「」“”\"]+")
_MAX_TERMS = 64
_ACCENT = re.compile("[\u0300-\u036f]")
# No decomposition leads from these to plain letters. A soft hyphen, a tatweel and a nukta are often left out.
_PLAIN_LETTERS = str.maketrans(
    dict(zip("łøđðħıŧёѐѝأإآٱیکةى’", "loddhitееиاااايكهي'", strict=True))
    | {"æ": "ae", "œ": "oe", "þ": "th", "\xad": "", "\u0640": "", "\u093c": ""}
)
_PRIVATE_USE = 0xF0000
_RUSSIAN_WORD = re.compile(r"[а-я](?<![^\W_].)[а-я]{3,}(?![^\W_])")
_SHORTEST_STEM = 3
_LETTERS = "a-z\xdf-\u02af\u0370-\u052f\u0561-\u0586\u05d0-\u05ea\u0620-\u064a\u066e-\u06d3"
_TOKEN = re.compile(f"[0-9{_LETTERS}]+")
_NON_JOINER = "\u200c"
_ARABIC_LETTER = "[\u0620-\u06d3]"
# Persian writes the parts of a word with a non-joiner between them, with a space, or with nothing.
_IN_PARTS = re.compile(f"(?<!{_ARABIC_LETTER}){_ARABIC_LETTER}++(?:{_NON_JOINER}{_ARABIC_LETTER}++)+")
_BEYOND_ASCII = re.compile(r"(?s:.)[\u0300-\u036f\u1160-\u11ff\u3099\u309a\uff9e\uff9f]+|[^\0-\x7f]")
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
    """A function that returns the pattern, compiling it at the first call.

    A pattern with `UNSPACED` takes milliseconds to compile, which every start would pay.
    """
    return cache(partial(re.compile, pattern, flags))


_UNKNOWN_TO_SQLITE = compiled_later(
    "[\xadæðøþđħıłœŧǣǽǿ\u0300-\u036f\u0390\u03ac-\u03b0\u03ca-\u03ceёѐѝ\u0590-\u109f\u1780-\u17ff\u1f00-\u1fff]+"
)


@lru_cache(maxsize=4096)
def _bare(letter: str) -> str:
    """A lower-case letter without the marks that people leave out. Those of "й", "が" and "कि" stay."""
    if "\u0590" <= letter <= "\u074f" and unicodedata.category(letter) == "Mn":  # Hebrew, Arabic and Syriac
        return ""
    if letter < "\u0400" or "\u1e00" <= letter <= "\u1fff":  # Latin and Greek
        letter = _ACCENT.sub("", unicodedata.normalize("NFD", letter))
    return letter.translate(_PLAIN_LETTERS)


@lru_cache(maxsize=4096)
def _indexed_letter(letter: str) -> str:
    # SQLite would take a vowel sign for a space, and "दिन" for "दान". It keeps a character for private use.
    bare = _bare(letter)
    is_sign = len(bare) == 1 and unicodedata.category(bare).startswith("M")
    return f" {chr(_PRIVATE_USE + ord(bare))} " if is_sign else bare


@lru_cache(maxsize=16_384)
def _russian_stem(word: str) -> str:
    import Stemmer

    stem: str = Stemmer.Stemmer("russian", 0).stemWord(word)  # a stemmer must not be shared between threads
    return stem if len(stem) >= _SHORTEST_STEM else word


@lru_cache(maxsize=16_384)
def _stem(word: str) -> str:
    """As the index has a folded word. SQLite departs from Porter's stemmer in two endings."""
    if _RUSSIAN_WORD.fullmatch(word):
        return _russian_stem(word)
    if len(word) < _SHORTEST_STEM or not word.isascii():
        return word
    import Stemmer

    stem: str = Stemmer.Stemmer("porter", 0).stemWord(re.sub("bly$", "ble", word))
    return re.sub("(?<=.log)i$", "", stem)


def _lowered(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def _reduced(lowered: str, *, unfinished: bool = False) -> str:
    """Without the accents and endings that SQLite's tokenizer knows nothing of."""
    text = _UNKNOWN_TO_SQLITE().sub(lambda run: "".join(map(_indexed_letter, run[0])), lowered)
    if _NON_JOINER in text:
        text = _IN_PARTS.sub(lambda word: f"{word[0]} {word[0].replace(_NON_JOINER, '')}", text)
    kept_end = len(text) if unfinished else None
    return _RUSSIAN_WORD.sub(lambda word: word[0] if word.end() == kept_end else _russian_stem(word[0]), text)


def needs_more_than_sqlite(text: str) -> bool:
    """Whether `spaced` changes letters or endings in a text that SQLite's tokenizer would leave alone."""
    return _reduced(lowered := _lowered(text)) != lowered


def spaced(text: str, *, unfinished: bool = False) -> str:
    """Text as the full-text index reads it. SQLite then drops Latin accents and English endings.

    With `unfinished`, the last word is only the start of one, and keeps its ending.
    """
    if not text.isascii():
        text = _UNSPACED_RUN.sub(lambda run: f" {' '.join(run[0])} ", _lowered(text))
        text = _reduced(text, unfinished=unfinished)
    if "++" in text or "#" in text:
        text = _SIGNED_NAME.sub(lambda name: name[1] + ("sharp " if name[2] == "#" else "plusplus "), text)
    return text


def terms(query: str, *, typing: bool = False) -> list[str]:
    """The parts of a query that are worth finding, in order."""
    found: list[str] = []
    both_ways = _IN_PARTS.sub(
        lambda word: " ".join(word[0].replace(_NON_JOINER, between) for between in ("-", "")), _lowered(query)
    )
    for chunk in _SEPARATORS.split(both_ways):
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
def _folded_letter(letter: str) -> str:
    return "".join(map(_bare, _lowered(letter)))


def _folded(text: str) -> tuple[str, Sequence[int]]:
    """The text in lower case and without accents, and where in it each character of that came from."""
    if text.isascii():
        return text.lower(), range(len(text) + 1)
    pieces, origins, position = [], list[int](), 0
    for letter in _BEYOND_ASCII.finditer(text):
        pieces += [text[position : letter.start()].lower(), folded := _folded_letter(letter[0])]
        origins += [*range(position, letter.start()), *[letter.start()] * len(folded)]
        position = letter.end()
    return "".join([*pieces, text[position:].lower()]), [*origins, *range(position, len(text) + 1)]


@lru_cache(maxsize=16)
def _wanted(query: str, prefixes: bool) -> tuple[re.Pattern[str] | None, set[tuple[str, ...]]]:
    """What finds a query's terms in folded text letter for letter, and the stems of each term's words."""
    alternatives, phrases = [], set()
    for term in filter(None, (_folded(term)[0] for term in terms(query))):
        if _UNSPACED_RUN.match(term):
            alternatives.append(re.escape(term))
            continue
        letters = re.sub(f"(?<={_ARABIC_LETTER})(?={_ARABIC_LETTER})", f"{_NON_JOINER}?", re.escape(term))
        rest = f"[{_LETTERS}]*" if prefixes else f"(?![{_LETTERS}])"
        alternatives.append(f"(?<![0-9{_LETTERS}]){letters}{rest if term[-1].isalpha() else ''}")
        if not (_SIGNED_NAME.search(term) or any(map(str.isalnum, _TOKEN.sub("", term)))):
            phrases.add(tuple(map(_stem, _TOKEN.findall(term))))
    return re.compile(f"(?=({'|'.join(alternatives)}))") if alternatives else None, phrases - {()}


def _phrases_in(folded: str, phrases: set[tuple[str, ...]]) -> Iterator[tuple[int, int]]:
    starts = tuple(stem[:1] for phrase in phrases for stem in phrase)  # spares stemming most words
    tokens = list(_TOKEN.finditer(folded))
    stems = tuple(_stem(token[0]) if token[0].startswith(starts) else "" for token in tokens)
    sizes = set(map(len, phrases))
    for at in compress(range(len(stems)), stems):
        for size in sizes:
            if at + size <= len(stems) and stems[at : at + size] in phrases:
                yield tokens[at].start(), tokens[at + size - 1].end()


def matches(text: str, query: str, *, prefixes: bool = True) -> list[tuple[int, int]]:
    """The spans of `text` that the index finds for a query, in order and apart from each other.

    With `prefixes` also the words that a term only begins, as while it is typed.
    """
    pattern, phrases = _wanted(query, prefixes)
    if pattern is None:
        return []
    folded, origins = _folded(text)
    found = [*(match.span(1) for match in pattern.finditer(folded)), *_phrases_in(folded, phrases)]
    spans: list[tuple[int, int]] = []
    for first, after in sorted(found):
        start, end = origins[first], max(origins[after], origins[after - 1] + 1)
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
