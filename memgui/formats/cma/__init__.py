"""Cerememory's archives, versions 1.0 and 2.0: a header, one record a line, and a checksum."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import IO, Literal

import msgspec

from memgui.errors import InvalidInputError, LimitError
from memgui.formats import limits
from memgui.formats.cma import journal, kept, records
from memgui.formats.cma.schema import CmaHeader, MemoryRecord, RawRecord
from memgui.formats.entries import Entry, Item, LoadBlob, Skip, decode_object
from memgui.formats.export_filter import ExportFilter
from memgui.formats.text import numbered
from memgui.model import Record
from memgui.util import times

MAX_BYTES = 512 << 20
TOO_LARGE = "is over the limit of 512 MiB for a CMA archive"
_CHUNK = 1 << 20


class _Envelope(msgspec.Struct):
    kind: Literal["memory_record", "raw_journal_record"]
    data: msgspec.Raw


def is_header(first_line: dict[str, object]) -> bool:
    return first_line.keys() >= {"version", "timestamp", "record_count"} and "text" not in first_line


def read(stream: IO[str], name: str, on_line: Callable[[], None]) -> Iterator[Entry | Skip]:
    """An archive's entries. Nothing is yielded unless it is whole."""
    version = _check(stream, on_line)
    stream.seek(0)
    lines = numbered(stream)
    next(lines)
    for (number, line), _ in pairwise(lines):  # all but the footer
        try:
            yield _entry(line, number, version)
        except (InvalidInputError, msgspec.DecodeError) as error:
            yield Skip(f"{name}, line {number}", str(error).replace("`", ""))
        except UnicodeError:
            yield Skip(f"{name}, line {number}", "holds bytes that are not valid text")
        except RecursionError:
            yield Skip(f"{name}, line {number}", limits.TOO_DEEP)


def _check(stream: IO[str], on_line: Callable[[], None]) -> str:
    lines = numbered(stream)
    try:
        header = msgspec.convert(decode_object(next(lines, (0, ""))[1]), CmaHeader)
    except (InvalidInputError, msgspec.ValidationError):
        raise InvalidInputError("it does not begin with the header of a CMA archive") from None
    if header.version not in ("1.0", "2.0"):
        raise InvalidInputError(f"it is CMA version {header.version:.20}; memgui reads 1.0 and 2.0")
    digest, count, last = hashlib.sha256(), 0, next(lines, (0, ""))[1]
    for _, line in lines:
        on_line()
        digest.update(last.encode(errors="surrogateescape") + b"\n")
        count, last = count + 1, line
    try:
        checksum = decode_object(last)["checksum"]
    except (InvalidInputError, KeyError):
        raise InvalidInputError("it is cut short: the checksum at its end is missing") from None
    if count != header.record_count:
        raise InvalidInputError(f"it should hold {header.record_count:,} entries, but holds {count:,}")
    if checksum != digest.hexdigest():
        raise InvalidInputError("its checksum does not match, so it was damaged or edited")
    return header.version


def _entry(line: str, number: int, version: str) -> Entry:
    data: str | msgspec.Raw = line
    if version == "2.0":
        envelope = msgspec.json.decode(line, type=_Envelope)
        if envelope.kind == "raw_journal_record":
            return journal.from_cma(msgspec.json.decode(envelope.data, type=RawRecord), number)
        data = envelope.data
    return records.from_cma(msgspec.json.decode(data, type=MemoryRecord), number)


def write(
    items: Iterable[Item], load: LoadBlob, spool: IO[bytes], only: ExportFilter | None, *, with_journal: bool
) -> tuple[Iterator[bytes], str]:
    """The archive and its checksum. The header counts the entries, so they wait in `spool`."""
    digest, curated, raw = hashlib.sha256(), 0, 0
    for item in items:
        data: object
        if isinstance(item, Record):
            kind, data, curated = "memory_record", records.to_cma(item, load, only), curated + 1
        else:
            kind, data, raw = "raw_journal_record", journal.to_cma(item), raw + 1
        line = msgspec.json.encode({"kind": kind, "data": data} if with_journal else data) + b"\n"
        digest.update(line)
        spool.write(line)
        if spool.tell() > MAX_BYTES - 1000:
            raise LimitError(f"The export {TOO_LARGE}. Export a part at a time, or use JSON Lines.")
    now = kept.stamp(times.now())
    header = (
        CmaHeader("2.0", now, curated + raw, curated, raw) if with_journal else CmaHeader("1.0", now, curated)
    )

    def chunks() -> Iterator[bytes]:
        yield msgspec.json.encode(header) + b"\n"
        spool.seek(0)
        yield from iter(lambda: spool.read(_CHUNK), b"")
        yield msgspec.json.encode({"checksum": digest.hexdigest()}) + b"\n"

    return chunks(), digest.hexdigest()
