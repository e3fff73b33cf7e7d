"""memgui's JSON Lines: one record a line, or a journal entry marked `"type": "journal"`."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import IO, Any

import msgspec

from memgui.domain import fields, masks
from memgui.errors import InvalidInputError
from memgui.formats import entries, export_filter
from memgui.formats.date_order import DateOrder
from memgui.formats.entries import Blobs, Entry, Item, LoadBlob, Skip, fingerprint
from memgui.formats.export_filter import ExportFilter
from memgui.model import JournalEntry

NO_TEXT = "has no “text”"
# The store works these out for itself. A line that has them all is one of memgui's own.
_DERIVED = frozenset(("revision", "state", "fidelity", "fades_at"))
_SAYING_NOTHING = ("type", "journal"), ("type", "record"), ("state", "active")


def write(items: Iterable[Item], load: LoadBlob, only: ExportFilter | None) -> Iterator[bytes]:
    # On every line, since lines get sorted, deleted and joined with those of other files.
    mark = {export_filter.KEY: only} if only else {}
    for item in items:
        yield msgspec.json.encode(to_object(item, load) | mark) + b"\n"


def to_object(item: Item, load: LoadBlob) -> dict[str, Any]:
    values = msgspec.structs.asdict(item) | masks.note(item)
    if isinstance(item, JournalEntry):
        del values["source"]
        return {"type": "journal"} | values
    return values | {"attachments": [entries.with_data(attachment, load) for attachment in item.attachments]}


def read(stream: IO[str], name: str) -> Iterator[Entry | Skip]:
    order = DateOrder(stream, _objects)
    for number, line in _filled(order.lines()):
        try:
            yield _read_line(line, number, order)
        except InvalidInputError as error:
            yield Skip(f"{name}, line {number}", str(error))


def _filled(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(lines, 1):
        # Files that were joined with `cat` have a byte order mark where each began.
        if line := line.strip().lstrip("\ufeff"):
            yield number, line


def _objects(lines: Iterable[str]) -> Iterator[dict[str, Any]]:
    for _, line in _filled(lines):
        with suppress(InvalidInputError):
            yield entries.decode_object(line)


def _read_line(line: str, number: int, order: DateOrder) -> Entry:
    try:
        return to_entry(entries.decode_object(line), number)
    except InvalidInputError:  # hardly any line has a date in doubt, so none pays for looking
        return to_entry(order.settled(entries.decode_object(line)), number)


def to_entry(given: dict[str, Any], number: int) -> Entry:
    is_journal = given.get("type") == "journal"
    cleaners = fields.JOURNAL if is_journal else fields.RECORD
    own = {}
    only = export_filter.load(given.pop(export_filter.KEY, None))
    blobs: Blobs = ()
    if masks.KEY in given and (is_journal or given.keys() >= _DERIVED):
        del given[masks.KEY]
    if whole := not is_journal and given.keys() >= _DERIVED:
        own = entries.bookkeeping(given)
        for name in ("revision", "fidelity", "fades_at", "source"):
            given.pop(name, None)
        for name, usual in (("state", "active"), ("attachments", [])):  # most lines then have no extras
            if given.get(name) == usual:
                del given[name]
    if not given.keys() <= cleaners.keys() or ("id" in given and not fields.is_id(given["id"])):
        if not is_journal and _carries_files(given.get("attachments")):
            blobs = entries.unpacked(given.pop("attachments"))
            own["attachments"] = tuple(blob for blob, _ in blobs)
        given = _with_extras_as_metadata(given, cleaners)
    if "text" not in given:
        raise InvalidInputError(NO_TEXT)
    values = fields.clean(given, cleaners) | own
    return Entry(values, number, fingerprint(values), is_journal, blobs, whole, part=only)


def _carries_files(attachments: object) -> bool:
    return isinstance(attachments, list) and any(
        isinstance(attachment, dict) and "data" in attachment for attachment in attachments
    )


def _with_extras_as_metadata(given: dict[str, Any], cleaners: dict[str, fields.Cleaner]) -> dict[str, Any]:
    """Keys that memgui does not know, and another system's id, are kept rather than dropped."""
    known: dict[str, Any] = {}
    extras: dict[str, Any] = {}
    for key, value in given.items():
        name = key if key in cleaners else key.strip().lower()
        if name in cleaners and name not in known and (name != "id" or fields.is_id(value)):
            known[name] = value
        elif name == "state" and value == "archived" and "archived_reason" in cleaners:
            known["archived_reason"] = given.get("archived_reason") or "archived"
        elif value not in (None, []) and (name, value) not in _SAYING_NOTHING:
            extras[key] = value
    metadata = known.get("metadata") or {}
    if extras and isinstance(metadata, dict):
        known["metadata"] = metadata | {f"_{key}" if key in metadata else key: extras[key] for key in extras}
    return known
