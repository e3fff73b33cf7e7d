"""UTF-8 with stray bytes in it, as where another program has added a line in Windows-1252.

A stray byte reads as its Windows-1252 character, so the text is ordinary text wherever it goes. Which
characters were such bytes is noted in the name of the encoding, by line, so that edits elsewhere keep them.
"""

import re
import zlib
from collections import Counter
from collections.abc import Iterator
from itertools import count

import msgspec

from memgui.formats.entries import Skip

_PREFIX = "utf_8 "
STRAY = re.compile("[\udc80-\udcff]")
_NOT_ASCII = re.compile("[^\x00-\x7f\ufeff]")
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
# Windows itself reads its five unassigned bytes as the controls of the same number.
_READABLE = {0xDC00 + byte: bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(128, 256)}
_ESCAPED = {character: chr(escape) for escape, character in _READABLE.items()}


def escaped(data: bytes) -> str:
    return data.decode("utf_8", "surrogateescape")


def readable(text: str) -> str:
    return text.translate(_READABLE)


def decode(data: bytes) -> tuple[str, str]:
    lines = _LINE.findall(escaped(data))
    shown = list(map(readable, lines))
    positions = {
        key: [at for at, character in enumerate(_NOT_ASCII.findall(lines[index])) if STRAY.match(character)]
        for index, key in _keys(shown)
        if STRAY.search(lines[index])
    }
    return "".join(shown), _PREFIX + msgspec.json.encode(positions).decode()


def are_noted_in(encoding: str) -> bool:
    return encoding.startswith(_PREFIX)


def encode(text: str, encoding: str) -> bytes:
    """A line that has been changed since it was read becomes UTF-8."""
    lines, positions = _LINE.findall(text), _positions(encoding)
    for index, key in _keys(lines):
        if key in positions:
            lines[index] = _with_strays(lines[index], set(positions[key]))
    return "".join(lines).encode("utf_8", "surrogateescape")


def notices(text: str, encoding: str, name: str) -> list[Skip]:
    """Names each line that has a stray byte."""
    if not are_noted_in(encoding):
        return []
    positions = _positions(encoding)
    return [
        Skip(f"{name}, line {index + 1}", "it has bytes that are not UTF-8, and were read as Windows-1252")
        for index, key in _keys(_LINE.findall(text))
        if key in positions
    ]


def _positions(encoding: str) -> dict[str, list[int]]:
    try:
        return msgspec.json.decode(encoding.removeprefix(_PREFIX), type=dict[str, list[int]])
    except msgspec.DecodeError:  # a backup can say anything
        return {}


def _keys(lines: list[str]) -> Iterator[tuple[int, str]]:
    """Knows a line by its text wherever it moves, and of several that read alike, by which one it is."""
    sums = {
        index: zlib.crc32(line.strip("\ufeff \t\r\n").encode())
        for index, line in enumerate(lines)
        if not line.isascii()
    }
    total, seen = Counter(sums.values()), Counter[int]()
    for index, checksum in sums.items():
        seen[checksum] += 1
        yield index, f"{checksum:x}:{seen[checksum]}/{total[checksum]}"


def _with_strays(line: str, positions: set[int]) -> str:
    at = count()
    return _NOT_ASCII.sub(
        lambda found: _ESCAPED.get(found[0], found[0]) if next(at) in positions else found[0], line
    )
