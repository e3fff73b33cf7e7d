"""Whether a string could be a credential at all: what is random, and what only stands in for one."""

import re
from collections.abc import Iterator

from memgui.util.words import UNSPACED

Places = Iterator[tuple[int, int, str]]
"""Where each credential begins and ends, and what it is."""

PASSWORD, KEY = "password", "key or token"
QUOTES = "\"'`“”‘’„«»「」『』＂＇｀"
ENDS_A_VALUE = rf"\s{QUOTES}{UNSPACED}\u3000-\u303f\u30fb\uff01-\uffef،؛।—–→"
"""For a character class. Chinese and Japanese go on after a value with no space."""

# A pair of characters as words, numbers and the names made of them have it: 9 in 10 pairs of English letters.
_LETTER_PAIRS = (
    "a[bcdgilmnprstuvy]|b[aeilou]|c[acehiklortu]|d[aeiosu]|e[acdefglmnprstvx]|f[aefior]|g[aehirs]|h[aeio]"
    "|i[acdefglmnoprstvz]|ke|l[adeilostuy]|m[aeiop]|n[acdefgiost]|o[acdglmnoprstuvw]|p[aeiloprstu]|qu"
    "|r[acdeikmorstuy]|s[acehiopstu]|t[acehiorstuy]|u[aceilmnprst]|v[aei]|w[aei]|xt|ze"
)
_ORDINARY_PAIR = re.compile(rf"(?=(?![a-z][A-Z])(?i:{_LETTER_PAIRS})|\d\d|[_./-].|.[_./-])", re.ASCII)
_HEX = re.compile(r"(?=.*\d)(?=.*[a-f])[\da-f]{16,}(?:[_-][\da-f]+)*", re.ASCII | re.IGNORECASE)
UUID = re.compile(r"[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}", re.ASCII | re.IGNORECASE)
_PLACEHOLDER = re.compile(
    r"^[$<{\[(%~/.*]|^[A-Z]+(_[A-Z0-9]+)+$|^\w+://|[(•]|^[a-z_]+\[\d*(?:[\]:]|$)|\*\*|\*$|\$\{|x{4}|X{4}|\.\.\."
    r"|…|\.(?:env|json|ya?ml|toml|txt|md|py|ts|js|pem)\b"
    r"|(?i:^(?:pass(?:word|wd)?|secret|change_?me|redacted|\d+-[a-z]+)$|^your|[_-]your[_-]|placeholder"
    r"|^[a-z_.]+\.[a-z_]{0,12}(?:password|token|secret|key)\d?$"
    r"|-(?:[a-z]{4,}ed|name|id|bits?)$|[_-]here$|example|^(?:os|process|self|config|settings)\.)"
)


def is_hex(value: str) -> bool:
    return bool(_HEX.fullmatch(value))


def is_random(value: str) -> bool:
    """Whether a long value was generated. A fifth of its pairs are then ordinary, and most of a name's."""
    return is_hex(value) or (len(set(value)) > 3 and 2 * len(_ORDINARY_PAIR.findall(value)) < len(value) - 1)


def is_placeholder(value: str) -> bool:
    """Whether it names a variable or a file, or shows where a credential would go."""
    return bool(_PLACEHOLDER.search(value))
