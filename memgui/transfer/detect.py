"""Which format a file is in, by its content before its name."""

import mimetypes
import re
from pathlib import Path

from msgspec import Struct

from memgui.errors import InvalidInputError
from memgui.formats import agents
from memgui.formats.markdown import places
from memgui.formats.text import NOT_TEXT, open_text
from memgui.sources.sync import reading
from memgui.transfer.file_formats import CMA, IMPORTED, Clue, FileFormat

_SIGNATURES = {
    b"MEMGUIBK": "it is a memgui backup; restore it instead",
    b"SQLite format 3": "it is a SQLite database of no agent that memgui knows, not a text file",
    b"PK\x03\x04": "it is a workbook or a ZIP file, not text; save it as CSV, or unpack it",
    b"\x1f\x8b\x08": "it is compressed, not text; unpack it first",
    b"%PDF-": "it is a PDF, not a text file",
}
_SMALLEST_SEALED = 100


class Detected(Struct, frozen=True):
    """The format that a file was found to be in."""

    format: str
    """The name of a file format, or else of an agent's."""
    encrypted: bool = False

    @property
    def file_format(self) -> FileFormat | None:
        return IMPORTED.get(self.format)

    @property
    def holds(self) -> str:
        """What the file holds, as `FileFormat.holds` names it."""
        return self.file_format.holds if self.file_format else "rows"

    @property
    def title(self) -> str:
        title = (self.file_format or agents.FORMATS[self.format]).title
        return f"{title}, encrypted" if self.encrypted else title


def recognise(path: Path, given: str | None = None) -> Detected:
    """Detect a file's format. With one `given`, only whether it is encrypted is left to tell."""
    if given and not IMPORTED[given].encrypts:
        return Detected(given)
    if not given and (theirs := reading.recognise(path)):
        return Detected(theirs.name)
    try:
        with open_text(path) as stream:
            head = stream.read(1 << 16)
    except (InvalidInputError, UnicodeError):
        return _binary(path, given)
    if "\0" in head[:40] or len(re.findall("[\x00-\x08\x0e-\x1a]", head)) > len(head) / 50:
        return _binary(path, given)
    if not given and (reason := agents.refusal(head)):
        raise InvalidInputError(reason)
    return Detected(given or _text_format(path, [line for line in head.split("\n") if line.strip()][:50]))


def _binary(path: Path, given: str | None) -> Detected:
    """Nothing marks an encrypted archive as one, so it is whatever is not known to be something else."""
    with path.open("rb") as stream:
        start = stream.read(_SMALLEST_SEALED)
    for signature, reason in _SIGNATURES.items():
        if start.startswith(signature) and not given:
            raise InvalidInputError(reason)
    media = (mimetypes.guess_type(path.name)[0] or "").startswith(("image/", "audio/", "video/"))
    # Ciphertext has control bytes and hardly two bytes alike, unlike text in an encoding that memgui lacks.
    is_text = path.suffix != CMA.suffix and not re.search(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]", start)
    if len(set(start)) < 0.6 * _SMALLEST_SEALED or (
        not given and (is_text or media or places.is_markdown(path))
    ):
        raise InvalidInputError(NOT_TEXT)
    return Detected(CMA.name, encrypted=True)


def _text_format(path: Path, lines: list[str]) -> str:
    clues = {name: form.sniff(path, lines) for name, form in IMPORTED.items()}
    surest, first = max(clues, key=clues.__getitem__), lines[0].strip() if lines else ""
    if clues[surest] < Clue.NAMED and first and (first in "[{" or first.startswith("[{")):
        raise InvalidInputError(
            "it is one JSON document; rewrite it as JSON Lines, one object with a “text” on each line"
        )
    if not clues[surest]:
        raise InvalidInputError(
            "it is not Markdown, JSON Lines, CSV or a CMA archive; save it as one of them"
        )
    return surest
