"""The audit export: JSON Lines with a header, the events, the recalls, and a count at the end."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from memgui.domain import fields
from memgui.errors import InvalidInputError
from memgui.formats import jsonl
from memgui.formats.entries import Blobs, LoadBlob, decode_object
from memgui.formats.text import numbered
from memgui.model import Action, Event, Record
from memgui.util import times

_Number = Annotated[int, Meta(ge=0, lt=1 << 53)]
_Time = Annotated[datetime, Meta(tz=True)]


class AuditHeader(Struct, tag="audit", kw_only=True):
    version: int = 1
    generated_at: _Time
    since: _Time | None
    until: _Time | None
    scope: str | None
    namespace: str | None


class Logged(Struct, tag="event", kw_only=True):
    """An event as the file gives it. Those of a forgotten memory have no values."""

    seq: _Number
    action: Action
    actor: str
    tool: str
    request_id: str | None
    reason: str | None
    at: _Time
    effective_at: _Time
    before: dict[str, Any] | None
    after: dict[str, Any] | None


class Use(Struct, tag="recall", kw_only=True):
    """A memory's recall figures after a recall by `actor`, or after the event `seq` set them."""

    record_id: str
    at: _Time
    recall_count: _Number
    recall_days: _Number
    last_recalled_at: _Time | None
    seq: _Number | None
    actor: str | None


class End(Struct, tag="end"):
    events: int


def is_header(first_line: dict[str, object]) -> bool:
    return first_line.get("type") == "audit" and "text" not in first_line


def write(
    header: AuditHeader, events: Iterable[Event], uses: Iterable[Use], load: LoadBlob
) -> Iterator[bytes]:
    def line(value: object) -> bytes:
        return msgspec.json.encode(value) + b"\n"

    yield line(header)
    count = 0
    for event in events:
        after = event.after and jsonl.to_object(event.after, load)
        yield line({"type": "event"} | msgspec.structs.asdict(event) | {"after": after})
        count += 1
    yield from map(line, uses)
    yield line(End(count))


def read(lines: Iterable[str]) -> Iterator[tuple[int, AuditHeader | Logged | Use]]:
    """Read an audit export. Raises at the first fault: a history with a gap would give wrong answers."""
    last_seq = count = 0
    ended = False
    for index, (number, line) in enumerate(numbered(lines)):
        try:
            found = msgspec.convert(decode_object(line), AuditHeader | Logged | Use | End)
            for value in msgspec.structs.astuple(found) if isinstance(found, Logged | Use) else ():
                if isinstance(value, datetime):
                    times.parse(value)  # refuses a year that cannot be shown
        except (InvalidInputError, msgspec.ValidationError) as error:
            raise InvalidInputError(f"line {number} is not part of an audit export: {error}") from None
        if (
            ended
            or isinstance(found, AuditHeader) != (index == 0)
            or (isinstance(found, Logged) and found.seq <= last_seq)
        ):
            raise InvalidInputError(f"line {number} is out of order")
        if isinstance(found, AuditHeader) and found.version != 1:
            raise InvalidInputError("it was made by a newer memgui")
        if isinstance(found, Logged):
            last_seq, count = found.seq, count + 1
        if not isinstance(found, End):
            yield number, found
        elif not (ended := found.events == count):
            break
    if not ended:
        raise InvalidInputError("it is cut short, or events are missing from it")


def record(values: dict[str, Any], line: int) -> tuple[Record, Blobs]:
    try:
        entry = jsonl.to_entry(dict(values), line)
        if not entry.whole or not entry.values.keys() >= {"id", "created_at"}:
            raise InvalidInputError("is not a whole memory")
    except InvalidInputError as error:
        raise InvalidInputError(f"line {line}: {error}") from None
    return fields.new_record(entry.values, "imported", entry.values["created_at"]), entry.blobs
