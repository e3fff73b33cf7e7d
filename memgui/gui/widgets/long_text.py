"""Splits a text into parts that Qt lays out quickly, whatever their shape."""

import re

PART_AT_MOST = 20_000
LINE_AT_MOST, MIXED_LINE_AT_MOST = 6000, 2000
"""Wrapping a line takes time with the square of its length, and far more where it changes direction."""
RIGHT_TO_LEFT = re.compile(
    "[\u0590-\u08ff\u200f\u202b\u202e\u2067\ufb1d-\ufdff\ufe70-\ufefc"
    "\U00010800-\U00010fff\U0001e800-\U0001efff]"
)


def parts(text: str) -> list[str]:
    """Split a text into parts that join to it again. Each ends after a line if it can, else after a word."""
    longest = MIXED_LINE_AT_MOST if not text.isascii() and RIGHT_TO_LEFT.search(text) else LINE_AT_MOST
    found, start = list[str](), 0
    while start < len(text) or not found:
        end, limit = start, min(len(text), start + PART_AT_MOST)
        while line_end := text.rfind("\n", end, min(end + longest, limit)) + 1:
            end = line_end
        if limit == len(text) and limit - end <= longest:
            end = limit
        elif end + longest <= limit:  # the next line is too long for any part
            cut = end + longest
            end = text.rfind(" ", end, cut) + 1 or cut - (text[cut - 1] == "\r")
        found.append(text[start:end])
        start = end
    return found
