"""Finds credentials, and on request personal data, in text. Nothing here uses the network.

A credential shows by its shape (`keys`), its place in a command (`commands`) or its label (`stated`).
"""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

import msgspec

from memgui.util.words import UNSPACED, compiled_later

FORGOTTEN = "[forgotten]"
JSON_STRING = r'"(?:[^"\\]|\\.)*"'
_JSON_VALUE = re.compile(rf"{JSON_STRING}|[\w.+-]+")
_MASK = "••••••••"
_UNMISTAKABLE_LENGTH = 16
_MAY_BE_A_WORD = re.compile(r"[A-Za-z][a-z_.-]{0,18}|[A-Za-z]{1,12}|\d{1,6}")
_WORD_START, _WORD_END = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))", "(?![A-Za-z0-9])"
_UNSPACED_LETTER = compiled_later(f"[{UNSPACED}]")
_PERSONAL = {
    "e-mail address": (
        r"(?<![\w.:/+-])(?!git@)[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)*\.(?!png"
        r"|jpe?g|svg|webp|gif)[A-Za-z]{2,}\b"
    ),
    "phone number": (
        r"(?<![\w.])(?:\+\d{1,3}(?:[ .-]?\(?\d{1,4}\)?){2,5}(?<=\d\d)"
        r"|\(?\d{3}\)?[ .-]\d{3}[ .-]\d{4})(?!\w)"
    ),
    "card number": r"(?<![\w.-])[3-6](?:[ -]?\d){14,15}(?![\w-])",
    "bank account": r"\b[A-Z]{2}\d\d(?: ?[A-Z0-9]{4}){3,7}(?: ?[A-Z0-9]{1,3})?\b",
    "social security number": r"\b\d{3}-\d\d-\d{4}\b",
}


class Secret(NamedTuple):
    """A credential or a piece of personal data, and what kind it is."""

    value: str
    what: str


def find(text: str, *, personal_data: bool = False) -> list[Secret]:
    """The credentials in a text, each once and the longest first."""
    places = [*_credentials(text), *(_personal(text) if personal_data else ())]
    if not places:
        return []
    found: dict[str, Secret] = {}
    reached = 0
    for start, end, what in sorted(places, key=lambda place: (place[0], -place[1])):
        if end > reached:  # not a part of the one before
            found.setdefault(text[start:end], Secret(text[start:end], what))
            reached = end
    return sorted(found.values(), key=lambda secret: -len(secret.value))


def under(label: str, text: str) -> list[Secret]:
    """The credentials that show only by a text's field, title or heading.

    One that could be an ordinary word is left out, since it could not be told from that word to erase it.
    """
    from memgui.util.credentials import stated

    found = (Secret(text[start:end], what) for start, end, what in stated.under(label, text))
    return [secret for secret in found if stands_out(secret.value)]


@cache
def _finders() -> tuple[Callable[[str], Iterator[tuple[int, int, str]]], ...]:
    from memgui.util.credentials import commands, keys, stated  # no start should wait for their patterns

    return keys.find, commands.find, stated.find


def _credentials(text: str) -> list[tuple[int, int, str]]:
    """Where each begins and ends, and what it is."""
    by_shape, *by_context = _finders()
    places = list(by_shape(text))
    key_ends = {start: end for start, end, _ in places}
    for finder in by_context:
        for start, end, what in finder(text):
            # A key's shape tells its end from the punctuation after it, which a password could have.
            if start not in key_ends or any(map(str.isalnum, text[key_ends[start] : end])):
                places.append((start, end, what))
    return places


def _personal(text: str) -> Iterator[tuple[int, int, str]]:
    text = _UNSPACED_LETTER().sub(" ", text)  # or it would count as part of an address or a number
    for what, pattern in _PERSONAL.items():
        for match in re.finditer(pattern, text):
            digits = [int(digit) for digit in reversed(match[0]) if digit.isdecimal()]
            luhn = sum(digits[::2]) + sum(sum(divmod(digit * 2, 10)) for digit in digits[1::2])
            if (what != "card number" or luhn % 10 == 0) and (what == "e-mail address" or len(digits) >= 8):
                yield match.start(), match.end(), what


def without(text: str, value: str, replacement: str = FORGOTTEN) -> str:
    """The text with one secret taken out, and with everything that only resembles it left in."""
    may_be_a_word = _MAY_BE_A_WORD.fullmatch(value)  # "postgres" is a secret only where it stands as one
    if len(value) >= _UNMISTAKABLE_LENGTH and not may_be_a_word:
        return text.replace(value, replacement)
    starts = {start for start, end, _ in _credentials(text) if text[start:end] == value}
    if not may_be_a_word:
        whole = f"{_WORD_START}{re.escape(value)}{_WORD_END}"
        starts.update(match.start() for match in re.finditer(whole, text))
    return re.sub(re.escape(value), lambda match: replacement if match.start() in starts else match[0], text)


def stands_out(value: str) -> bool:
    """Whether a secret is one word, and can be told from ordinary ones wherever it stands."""
    return value.split() == [value] and not _MAY_BE_A_WORD.fullmatch(value)


def words_of(text: str, size: int) -> list[str]:
    """The stretches of this length in a text that could be a secret which `stands_out`."""
    return [
        word
        for run in text.split()
        if len(run) >= size
        for word in re.findall(rf"{_WORD_START}(?=(.{{{size}}}){_WORD_END})", run)
        if not _MAY_BE_A_WORD.fullmatch(word)
    ]


def unescaped(encoded: str) -> str:
    """JSON with its strings as they read, since escapes would hide a secret or become part of it."""
    return re.sub(JSON_STRING, lambda string: f'"{msgspec.json.decode(string[0])}"', encoded)


def json_without(encoded: str, value: str) -> str:
    """JSON with one secret taken out. It stays valid: a number that is the secret becomes a string."""

    def cleaned(token: re.Match[str]) -> str:
        said = msgspec.json.decode(token[0]) if token[0].startswith('"') else token[0]
        left = without(said, value)
        return token[0] if left == said else msgspec.json.encode(left).decode()

    encoded = _JSON_VALUE.sub(cleaned, encoded)
    return without(encoded, value) if _MAY_BE_A_WORD.fullmatch(value) else encoded  # its key may mark it


def masked(text: str, *, personal_data: bool = True) -> str:
    """The text with dots in place of each secret."""
    for secret in find(text, personal_data=personal_data):
        text = without(text, secret.value, _MASK)
    return text
