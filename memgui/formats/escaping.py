"""Memory text inside an export: it stays in its place, runs nothing, and links only to the web."""

import re

_CONTROL_RANGES = r"\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f"
CONTROLS = re.compile(f"[{_CONTROL_RANGES}]")
"""What a terminal would obey."""
WEB = "(?i:https?://|mailto:)"
# The start of HTML or an image, and the end of the label of a definition or of a link that is not to the web.
_LIVE = re.compile(rf"(?<!\\)(\\*)(?:<(?=[A-Za-z/!?])|\](?=:|\((?!{WEB})))|(?<=!)(\\*)\[")
_MAY_BE_LIVE = re.compile(r"[<\[\]]")
_RULE = re.compile(r"[- \t]*")
_ESCAPE_SIGN = "␛"
_TO_SPELL = re.compile(f"[{_CONTROL_RANGES}{_ESCAPE_SIGN}]")
_SPELLED = re.compile(f"{_ESCAPE_SIGN}([0-9a-f]{{4}})")
_RAW_IN_JSON = re.compile(rb"\xc2([\x80-\x9f])")


def without_controls(text: str) -> str:
    return CONTROLS.sub("\ufffd", text)


def spell_controls(text: str) -> str:
    """Spell out control characters, for a file that must give them back and has no escapes."""
    return _TO_SPELL.sub(lambda found: f"{_ESCAPE_SIGN}{ord(found[0]):04x}", text)


def unspell_controls(text: str) -> str:
    def plain(found: re.Match[str]) -> str:
        character = chr(int(found[1], 16))
        return character if _TO_SPELL.match(character) else found[0]

    return _SPELLED.sub(plain, text) if _ESCAPE_SIGN in text else text


def inert_json(encoded: bytes) -> bytes:
    """Escape the control characters that JSON leaves raw: it escapes only those below the space."""
    return _RAW_IN_JSON.sub(lambda found: b"\\u%04x" % found[1][0], encoded).replace(b"\x7f", b"\\u007f")


def escape(text: str) -> str:
    """Escape a text for Markdown."""
    text = without_controls(text)
    if not _MAY_BE_LIVE.search(text):
        return text
    return _LIVE.sub(lambda found: 2 * found[0][:-1] + "\\" + found[0][-1], text)


def unescape(text: str) -> str:
    def plain(found: re.Match[str]) -> str:
        slashes = len(found[0]) - 1
        return "\\" * (slashes // 2 if slashes % 2 else slashes) + found[0][-1]

    return _LIVE.sub(plain, text)


def inline(text: str) -> str:
    return escape(" ".join(text.split()))


def label(field: str) -> str:
    """A field, escaped for the colon that will follow it."""
    return inline(f"{field}:")[:-1]


def unlabel(escaped: str) -> str:
    return unescape(f"{escaped}:")[:-1]


def bullet(escaped: str) -> str:
    first, *rest = re.split(r"\r\n|\r|\n", escaped)
    marker = "*" if _RULE.fullmatch(first) else "-"  # dashes alone would be a rule, and no bullet
    return f"{marker} {first}\n" + "".join(f"  {line}\n" if line else "\n" for line in rest)
