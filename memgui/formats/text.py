"""Bytes to text."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from memgui.errors import InvalidInputError
from memgui.formats import stray_bytes

_SAMPLE_BYTES = 4 << 20
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
NOT_TEXT = "it is not text in UTF-8, UTF-16 or Windows-1252"
# In Windows-1252, a letter before closing punctuation can happen to be valid UTF-8. No word ends in "â".
_VALID_BY_CHANCE = re.compile(
    rb"(?<![\x80-\xbf])[\xc6-\xe1\xe3-\xef][\x85\x91-\x94\x96\x97\x99\xa0\xab\xae\xbb]+"
)
_CUT_CHARACTER = re.compile(
    rb"(?<![\x80-\xff])[\xf0-\xf4][\x80-\xbf]{2}(?![\x80-\xff])|[\xc2-\xf4][\x80-\xbf]{0,2}\Z"
)
_FEW_STRAYS = 3
_ACCENT = r"[^\x00-\x7f\xa0«»‘’“”„…–—•€§°×·©®™£]"
# Western languages have their accents among plain letters. Other scripts, misread, have runs of them.
_MISREAD = re.compile(rf"{_ACCENT}{{3,}}|(?<![A-Za-z]){_ACCENT}{{2}}(?![A-Za-z])|ƒ|(?<=[a-z])[³¿¹](?=[a-z])")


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
    elif encoding == "cp1252" and _is_meant_as_utf_8(data):
        encoding = "utf_8"
    try:
        return data.decode(encoding), encoding
    except UnicodeDecodeError:
        return stray_bytes.decode(data)


def _is_meant_as_utf_8(data: bytes) -> bool:
    """JSON always is. So is a file whose only odd bytes are a few pasted signs, and no letters."""
    odd = data.translate(None, bytes(range(128))).decode("cp1252", "replace")
    return data.lstrip().startswith(b'{"') or (len(odd) <= _FEW_STRAYS and not any(map(str.isalpha, odd)))


def encode(text: str, encoding: str) -> bytes:
    return stray_bytes.encode(text, encoding) if stray_bytes.are_noted_in(encoding) else text.encode(encoding)


def healed(text: str) -> str:
    """The real text, where release 0.1.0 has read UTF-8 as Windows-1252."""
    try:
        return text if text.isascii() else stray_bytes.readable(stray_bytes.escaped(text.encode("cp1252")))
    except UnicodeEncodeError:
        return text


def garbled(text: str) -> str:
    """The opposite: what that release made of this text."""
    return text if text.isascii() else text.encode().decode("cp1252", "replace")


def read_passphrase(path: Path) -> str:
    """However little it looks like a language: it has to read the same for as long as there are backups."""
    encoding = _fitting(path.read_bytes())
    if encoding is None:
        raise InvalidInputError(NOT_TEXT)
    return path.read_text("utf_8_sig" if encoding == "utf_8" else encoding).rstrip("\n")


def plain(text: str) -> str:
    """What `open_text` gives for the same file."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _fitting(data: bytes) -> str | None:
    import charset_normalizer

    # Notes full of code and symbols look like noise to its scoring, which then refuses a good file or
    # prefers garbled Windows-1252 to valid UTF-8. So every encoding that decodes counts, in order.
    matches = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=100)
    fitting = {encoding for match in matches for encoding in match.could_be_from_charset}
    return next(filter(fitting.__contains__, _ENCODINGS), None)


def _encoding(data: bytes) -> str:
    """Nearly any bytes decode as Windows-1252, so that alone does not show that they are."""
    if data.startswith(codecs.BOM_UTF8):
        return "utf_8"
    if (fitting := _fitting(data)) in ("utf_8", "utf_16"):
        return fitting
    sure = stray_bytes.escaped(_VALID_BY_CHANCE.sub(b"", data))
    stray = len(stray_bytes.STRAY.findall(sure))
    proper = len(sure) - len(sure.encode("ascii", "ignore")) - stray
    odd = b"\n".join(
        line for line in data.splitlines() if stray_bytes.STRAY.search(stray_bytes.escaped(line))
    )
    western = _CUT_CHARACTER.sub(b"", odd).decode("cp1252", "replace")
    is_foreign = "\ufffd" in western or 3 * sum(len(set(run)) for run in _MISREAD.findall(western)) > stray
    if is_foreign and stray > max(proper, 2):
        raise InvalidInputError(f"{NOT_TEXT}; save it as UTF-8")
    return "utf_8" if proper or is_foreign or not fitting else "cp1252"


def numbered(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, without their ends."""
    return ((number, line.rstrip("\n")) for number, line in enumerate(lines, 1) if not line.isspace())
