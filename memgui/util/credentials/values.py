"""Whether a string could be a credential at all: what is random, and what only stands in for one."""

import re
from collections.abc import Iterator

from memgui.util.words import UNSPACED

Places = Iterator[tuple[int, int, str]]
"""Where each credential begins and ends, and what it is."""

PASSWORD, KEY, IN_AN_ADDRESS = "password", "key or token", "password in an address"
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
_SAYS_PLACEHOLDER = re.compile(
    r"^[A-Z]+(_[A-Z0-9]+)+$|^\w+://|^(?:~|\.\.?|/[a-z]{3,})/|•|^\*\*|\*\*\*|\*\*$|x{4}|X{4}|\.\.\.|…"
    r"|\$\{(?:[A-Z_]{2}|[a-z_]{3}|\w+\})|^\$?\{\{|^\[(?:masked|forgotten)"
    r"|\.(?:env|json|ya?ml|toml|txt|md|py|tsx?|jsx?|pem)\b"
    r"|(?i:^(?:pass(?:word|wd)?|secret|change_?me|redacted|\d+-[a-z]+)$|^your|[_-]your[_-]|placeholder"
    r"|^[a-z_.]+\.[a-z_]{0,12}(?:password|token|secret|key)\d?$"
    r"|-(?:[a-z]{4,}ed|name|id|bits?)$|[_-]here$|example|^(?:os|process|self|config|settings)\.)"
)
# A space or a quote ends a value, so a bracket may be left open.
_PLACEHOLDER_SHAPE = re.compile(
    r"""\$\w(?:[\w./:\\$]|->?)*|%\w+%  # a variable
    |[$%\#]?[<{\[(][\w\s.,:|/$=?*'"<>{}\[\]()-]*  # in brackets
    |[\w.:/-]+(?:<[\w\s-]+>|\{[^\W\d]\w*\})[\w.:/<>{}-]*  # with a gap to fill
    |[^\W\d][\w.:$-]*[(\[<][\w\s.,:|/$=*'"<>\[\]()-]*  # a call, an index or a type
    |[~/.][\w./-]*|[\w./-]*(?:[_./-]\*|\*[_./-])[\w./*-]*  # a path, or a pattern for names
    """,
    re.VERBOSE,
)
_DIGIT_IN_A_WORD = re.compile(r"[A-Za-z\[(](?!64|256|8s|2e|18n|2fa)\d+[a-z]")
_WORDS_OF_A_NAME = re.compile(r"(?:[A-Z]?[a-z]{2,}+|[A-Z]{2,}+|v\d|k8s|\d{1,4}+(?![a-z])|[_./-])++")
_WORD_OF_A_NAME = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")
_WORDS_OF_CODE = re.compile(
    r"""str(?:ing)?|bytes|text|char|id|type|field|input|form|hash(?:ed|er)?|reset|forgot|change|update|[gs]et
    |check|verify|validat(?:e|or)|confirm|handler?|service|policy|encoder?|src|lib|apps?|packages|docs|tests
    |creds|credentials|tls|certs?|config|registry|pull|db|colou?r|primary|font|spac(?:e|ing)|size|radius
    |shadow|border|bg|surface|brand|gr[ae]y|sm|md|lg|xl""",
    re.IGNORECASE | re.VERBOSE,
)


def is_hex(value: str) -> bool:
    return bool(_HEX.fullmatch(value))


def is_random(value: str) -> bool:
    """Whether a long value was generated. A fifth of its pairs are then ordinary, and most of a name's."""
    return is_hex(value) or (len(set(value)) > 3 and 2 * len(_ORDINARY_PAIR.findall(value)) < len(value) - 1)


def is_placeholder(value: str) -> bool:
    """Whether a value names a variable or a file, or shows where a credential would go."""
    if _SAYS_PLACEHOLDER.search(value):
        return True
    return bool(_PLACEHOLDER_SHAPE.fullmatch(value)) and not _is_scrambled(value)


def _is_scrambled(value: str) -> bool:
    """Whether it is spelled as no name is, so that its signs are there by chance."""
    letters = "".join(filter(str.isalnum, value))
    in_one_case = letters.islower() or letters.isupper()
    return bool(_DIGIT_IN_A_WORD.search(value)) or (
        len(letters) >= 10
        and not in_one_case
        and is_random(letters)
        and not _WORDS_OF_A_NAME.fullmatch(letters)
    )


def is_name(value: str) -> bool:
    """Whether a value is several plain words, one of which is common in code: `SecretStr`, `db-creds-v2`."""
    parts = _WORD_OF_A_NAME.findall(value) if _WORDS_OF_A_NAME.fullmatch(value) else []
    return len(parts) > 1 and any(map(_WORDS_OF_CODE.fullmatch, parts))
