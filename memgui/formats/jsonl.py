"""memgui's JSON Lines: one record a line, or a journal entry marked `"type": "journal"`."""

from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from memgui import fields
from memgui.errors import InvalidInputError
from memgui.formats.entries import Entry, Skip, fingerprint

NO_TEXT = "has no “text”"
# The store works these out for itself.
_DERIVED = frozenset(("revision", "state", "fidelity", "fades_at"))
_decode = msgspec.json.Decoder().decode


def read(lines: Iterable[str], name: str) -> Iterator[Entry | Skip]:
    for number, line in enumerate(lines, 1):
        # Files that were joined with `cat` have a byte order mark where each began.
        if line := line.strip().lstrip("\ufeff"):
            try:
                yield _entry(line, number)
            except InvalidInputError as error:
                yield Skip(f"{name}, line {number}", str(error))


def _entry(line: str, number: int) -> Entry:
    try:
        given = _decode(line)
    except msgspec.DecodeError as error:
        raise InvalidInputError(f"not valid JSON: {str(error).removeprefix('JSON is malformed: ')}") from None
    except UnicodeError:
        raise InvalidInputError("holds bytes that are not valid text") from None
    except RecursionError:
        raise InvalidInputError(f"is over the limit of {fields.MAX_NESTING} levels of nesting") from None
    if not isinstance(given, dict):
        raise InvalidInputError("not a JSON object")
    is_journal = given.get("type") == "journal"
    cleaners = fields.JOURNAL if is_journal else fields.RECORD
    if not given.keys() <= cleaners.keys() or ("id" in given and not fields.is_id(given["id"])):
        given = _with_extras_as_metadata(given, cleaners)
    if "text" not in given:
        raise InvalidInputError(NO_TEXT)
    values = fields.clean(given, cleaners)
    return Entry(values, number, fingerprint(values), is_journal)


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
        elif value not in (None, []) and not _is_ours(name, value, given):
            extras[key] = value
    metadata = known.get("metadata") or {}
    if extras and isinstance(metadata, dict):
        known["metadata"] = metadata | {f"_{key}" if key in metadata else key: extras[key] for key in extras}
    return known


def _is_ours(name: str, value: Any, given: dict[str, Any]) -> bool:
    if name == "type":
        return value in ("journal", "record")
    return (name in _DERIVED and given.keys() >= _DERIVED) or (name, value) == ("state", "active")
