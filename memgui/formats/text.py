"""Bytes to text."""

import io
from collections.abc import Iterable, Iterator
from pathlib import Path

from memgui.errors import InvalidInputError

_SAMPLE_BYTES = 4 << 20
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def open_text(path: Path) -> io.TextIOWrapper:
    """A text file as people save it, with "\\n" line ends. Bytes that do not decode become surrogates."""
    with path.open("rb") as stream:
        sample = stream.read(_SAMPLE_BYTES)
    end = len(sample)
    while len(sample) == _SAMPLE_BYTES and end and not sample[end - 2 : end].isascii():
        end -= 2  # a sample must not stop in the middle of a character
    encoding = _encoding(sample[:end])
    return path.open(encoding="utf_8_sig" if encoding == "utf_8" else encoding, errors="surrogateescape")


def decode(data: bytes) -> tuple[str, str]:
    """The text with its BOM and line ends, and the encoding that gives exactly these bytes back."""
    encoding = _encoding(data)
    if encoding == "utf_16":
        encoding += "_be" if data.startswith(b"\xfe\xff") else "_le"
    return data.decode(encoding), encoding


def plain(text: str) -> str:
    """What `open_text` gives for the same file."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _encoding(data: bytes) -> str:
    import charset_normalizer

    # Notes full of code and symbols look like noise to its scoring, which then refuses a good file or
    # prefers garbled Windows-1252 to valid UTF-8. So every encoding that decodes counts, in order.
    matches = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=100)
    fitting = {encoding for match in matches for encoding in match.could_be_from_charset}
    for encoding in filter(fitting.__contains__, _ENCODINGS):
        return encoding
    raise InvalidInputError("it is not text in UTF-8, UTF-16 or Windows-1252")


def numbered(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, without their ends."""
    return ((number, line.rstrip("\n")) for number, line in enumerate(lines, 1) if not line.isspace())
