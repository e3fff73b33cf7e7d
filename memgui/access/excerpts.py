"""The part of a long text that an agent gets: where it matches the query best, or else its start."""

import re
from bisect import bisect_left
from collections import Counter

from memgui.util import words

LENGTH = 500
_LEAD_IN = 150
_SENTENCE_END = re.compile(r"[.!?]\s+|[。！？\n]\s*")


def excerpt(text: str, query: str = "") -> str:
    if len(text) <= LENGTH:
        return text
    start = _start(text, query)
    part = text[start : start + LENGTH]
    rest = len(text) - len(part)
    return f"{'…' if start else ''}{part}{'…' if start < rest else ''} ({rest:,} more characters)"


def _start(text: str, query: str) -> int:
    """Each word of the query counts once in a stretch, and the more the less the text repeats it."""
    spans = words.matches(text, query, prefixes=False) or words.matches(text, query)
    if not spans or spans[-1][1] <= LENGTH:
        return 0
    found = [text[start:end].casefold() for start, end in spans]
    times, ends = Counter(found), [end for _, end in spans]

    def within(first: int) -> int:
        return max(first + 1, bisect_left(ends, spans[first][0] + LENGTH - _LEAD_IN + 1))

    def worth(first: int) -> float:
        return sum(1 / times[word] ** 0.5 for word in sorted(set(found[first : within(first)])))

    best = max(range(len(spans)), key=worth)
    if ends[within(best) - 1] <= LENGTH:
        return 0
    match_start = spans[best][0]
    earliest = max(0, min(match_start - _LEAD_IN, len(text) - LENGTH))
    sentence = _SENTENCE_END.search(text, earliest, match_start)
    return sentence.end() if sentence else text.find(" ", earliest, match_start) + 1 or earliest
