"""Which format a file is in, by its content before its name."""

import mimetypes
import re
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from memgui.errors import InvalidInputError
from memgui.formats import agents, audit, cma, csv_file, review_file
from memgui.formats.agents import palimem
from memgui.formats.entries import decode_object
from memgui.formats.markdown import places
from memgui.formats.text import NOT_TEXT, open_text
from memgui.sources.sync import reading

FORMATS = {
    "markdown": "Markdown",
    "jsonl": "JSON Lines",
    "csv": "CSV",
    "cma": "CMA archive",
    "review": "Review file",
    "audit": "Audit export",
}
JSONL_ENDINGS = (".jsonl", ".ndjson")
_SIGNATURES = {
    b"MEMGUIBK": "it is a memgui backup; restore it instead",
    b"SQLite format 3": "it is a SQLite database of no agent that memgui knows, not a text file",
    b"PK\x03\x04": "it is a workbook or a ZIP file, not text; save it as CSV, or unpack it",
    b"\x1f\x8b\x08": "it is compressed, not text; unpack it first",
    b"%PDF-": "it is a PDF, not a text file",
}
_SMALLEST_SEALED = 100


class Kind(Struct, frozen=True):
    format: str
    encrypted: bool = False

    @property
    def title(self) -> str:
        return (
            FORMATS.get(self.format) or agents.FORMATS[self.format].title
        ) + ", encrypted" * self.encrypted


def recognise(path: Path, given: str | None = None) -> Kind:
    if given not in (None, "cma"):
        return Kind(given or "")
    if not given and (theirs := reading.recognise(path)):
        return Kind(theirs.name)
    try:
        with open_text(path) as stream:
            head = stream.read(1 << 16)
    except (InvalidInputError, UnicodeError):
        return _binary(path, given)
    if "\0" in head[:40] or len(re.findall("[\x00-\x08\x0e-\x1a]", head)) > len(head) / 50:
        return _binary(path, given)
    if not given and (reason := palimem.refusal(head)):
        raise InvalidInputError(reason)
    return Kind(given or _text_format(path, [line for line in head.split("\n") if line.strip()][:50]))


def _binary(path: Path, given: str | None) -> Kind:
    """Nothing marks an encrypted archive as one, so it is whatever is not known to be something else."""
    with path.open("rb") as stream:
        start = stream.read(_SMALLEST_SEALED)
    for signature, reason in _SIGNATURES.items():
        if start.startswith(signature) and not given:
            raise InvalidInputError(reason)
    media = (mimetypes.guess_type(path.name)[0] or "").startswith(("image/", "audio/", "video/"))
    # Ciphertext has control bytes and hardly two bytes alike, unlike text in an encoding that memgui lacks.
    is_text = path.suffix != ".cma" and not re.search(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]", start)
    if len(set(start)) < 0.6 * _SMALLEST_SEALED or (
        not given and (is_text or media or places.is_markdown(path))
    ):
        raise InvalidInputError(NOT_TEXT)
    return Kind("cma", encrypted=True)


def _text_format(path: Path, lines: list[str]) -> str:
    first, suffix = lines[0].strip() if lines else "", path.suffix.lower()
    with suppress(InvalidInputError):
        opening = decode_object(first)
        if opening:
            return "cma" if cma.is_header(opening) else "audit" if audit.is_header(opening) else "jsonl"
    if any(review_file.TITLE.match(line) for line in lines[:5]) or any(
        line.startswith(review_file.MARK) for line in lines
    ):
        return "review"
    if places.is_markdown(path):
        return "markdown"
    if first and (first in "[{" or first.startswith("[{")):
        raise InvalidInputError(
            "it is one JSON document; rewrite it as JSON Lines, one object with a “text” on each line"
        )
    if suffix == ".cma":
        return "cma"
    if suffix in JSONL_ENDINGS or any(line.lstrip().startswith('{"') for line in lines[:5]):
        return "jsonl"
    header = csv_file.find_header(lines[:5])
    if suffix in (".csv", ".tsv") or (header and header[1] != "|" and len(header[2]) > 1):
        return "csv"
    if suffix in ("", ".txt", ".bak"):
        return "markdown"
    raise InvalidInputError("it is not Markdown, JSON Lines, CSV or a CMA archive; save it as one of them")
