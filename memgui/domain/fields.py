"""Turns the field values that people, files and agents give into valid records."""

import re
from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Any, get_args

import msgspec

from memgui.errors import InvalidInputError, LimitError
from memgui.model import (
    Action,
    EventQuery,
    JournalEntry,
    Layer,
    Link,
    Origin,
    Query,
    Record,
    Retention,
    Scope,
    Secrecy,
    Source,
    State,
    Visibility,
    new_id,
)
from memgui.util import times

MAX_TEXT_BYTES = 1 << 20
MAX_NESTING = 100
SUBJECT = ("scope", "namespace", "topic", "field", "kind")
"""The fields that say what a memory is about. With `field` set, they are its key."""
_MAX_LABEL_CHARACTERS = 4000
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_FLAGS = dict.fromkeys(("true", "yes", "1"), True) | dict.fromkeys(("false", "no", "0"), False)

Cleaner = Callable[[Any], Any]


def is_id(value: object) -> bool:
    return isinstance(value, str) and _UUID.fullmatch(value) is not None


def _id(value: Any) -> str:
    if not is_id(value):
        raise InvalidInputError("must be a UUID")
    return str(value).lower()


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise InvalidInputError("must be text")
    if not value or value.isspace():
        raise InvalidInputError("is empty")
    if len(value.encode()) > MAX_TEXT_BYTES:
        raise LimitError("is over the limit of 1 MiB")
    return value


def _label(value: Any) -> str:
    label = _text(str(value) if type(value) in (int, float) else value).strip()
    if len(label) > _MAX_LABEL_CHARACTERS:
        raise LimitError(f"is over the limit of {_MAX_LABEL_CHARACTERS:,} characters")
    return label


def _choice(choices: Any) -> Cleaner:
    allowed = get_args(choices)

    def clean_choice(value: Any) -> str:
        if type(value) is str and value in allowed:
            return value
        if (choice := str(value).strip().lower()) not in allowed:
            raise InvalidInputError(f"must be one of {', '.join(allowed)}, not “{value!s:.40}”")
        return choice

    return clean_choice


def _flag(value: Any) -> bool:
    if type(value) is bool:
        return value
    if (flag := _FLAGS.get(str(value).strip().lower())) is None:
        raise InvalidInputError("must be true or false")
    return flag


def _number(kind: type[int] | type[float], highest: int) -> Cleaner:
    def clean_number(value: Any) -> float:
        try:
            if 0 <= (number := float(value)) <= highest and kind(number) == number:
                return kind(number)
        except (TypeError, ValueError, OverflowError):
            pass
        raise InvalidInputError(f"must be a {'whole ' * (kind is int)}number from 0 to {highest:,}")

    return clean_number


def _tags(value: Any) -> tuple[str, ...]:
    tags = value.split(",") if isinstance(value, str) else value
    if not isinstance(tags, list | tuple):
        raise InvalidInputError("must be a list of words")
    return tuple(dict.fromkeys(_label(tag) for tag in tags if not _is_blank(tag)))


def _links(value: Any) -> tuple[Link, ...]:
    if value == []:
        return ()
    try:
        links = msgspec.convert(value, tuple[Link, ...], from_attributes=True)
    except msgspec.ValidationError:
        raise InvalidInputError("must be a list of {type, target}") from None
    return tuple(dict.fromkeys(Link(_label(link.type).lower(), _id(link.target)) for link in links))


def _metadata(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InvalidInputError("must be a JSON object")
    try:
        encoded = msgspec.json.encode(value)
    except (TypeError, RecursionError):
        raise InvalidInputError("must hold only JSON values") from None
    if len(encoded) > MAX_TEXT_BYTES:
        raise LimitError("is over the limit of 1 MiB")
    stored: dict[str, Any] = msgspec.json.decode(encoded)
    if encoded.count(b"{") + encoded.count(b"[") > MAX_NESTING and _depth(stored) > MAX_NESTING:
        raise LimitError(f"is over the limit of {MAX_NESTING} levels of nesting")
    return stored


def _depth(value: Any) -> int:
    depth, level = 0, [value]
    while level := [item for item in level if isinstance(item, dict | list)]:
        depth += 1
        level = [child for item in level for child in (item.values() if isinstance(item, dict) else item)]
    return depth


def _is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


_SHARED: dict[str, Cleaner] = {
    "text": _text,
    "topic": _label,
    "session_id": _label,
    "secrecy": _choice(Secrecy),
    "metadata": _metadata,
}
EDITABLE: dict[str, Cleaner] = _SHARED | {
    "title": _label,
    "tags": _tags,
    "links": _links,
    "layer": _choice(Layer),
    "kind": lambda value: _label(value).lower(),
    "scope": _choice(Scope),
    "namespace": _label,
    "field": _label,
    "retention": _choice(Retention),
    "important": _flag,
    "origin": _choice(Origin),
    "trust": _number(float, 1),
    "intensity": _number(float, 1),
    "expires_at": times.parse,
}
RECORD: dict[str, Cleaner] = EDITABLE | {
    "id": _id,
    "legal_hold": _flag,
    "created_at": times.parse,
    "updated_at": times.parse,
    "date_estimated": _flag,
    "last_recalled_at": times.parse,
    "recall_count": _number(int, 10**9),
    "recall_days": _number(int, 10**9),
    "archived_reason": _label,
}
JOURNAL: dict[str, Cleaner] = _SHARED | {
    "id": _id,
    "speaker": _label,
    "visibility": _choice(Visibility),
    "created_at": times.parse,
}
_FILTERS: dict[str, Cleaner] = {
    **{name: EDITABLE[name] for name in ("scope", "namespace", "topic", "kind", "layer", "retention")},
    **dict.fromkeys(("tag", "session"), _label),
    "source": str,
    "state": _choice(State),
    "held": _flag,
    "created_from": times.parse,
    "created_to": times.parse_end,
    "as_of": times.parse_as_of,
}
_DEFAULTS = {
    field.name: field.default_factory() if callable(field.default_factory) else field.default
    for field in msgspec.structs.fields(Record)
}


def clean(given: Mapping[str, Any], cleaners: dict[str, Cleaner] = RECORD) -> dict[str, Any]:
    """The valid form of each field. Blank ones are left out, so that defaults apply."""
    values = {}
    for name, value in given.items():
        if (cleaner := cleaners.get(name)) is None:
            raise InvalidInputError(f"“{name}” is not a field that can be given here")
        if _is_blank(value) and name != "text":
            continue
        try:
            values[name] = cleaner(value)
        except InvalidInputError as error:
            raise type(error)(f"{name} {error}") from None
        except UnicodeEncodeError:
            raise InvalidInputError(f"{name} holds bytes that are not valid text") from None
    return values


def one_of(name: str, given: str, choices: Any) -> None:
    """Refuse an argument that is not among a `Literal`'s values."""
    if given not in get_args(choices):
        raise InvalidInputError(f"The {name} must be one of {', '.join(get_args(choices))}.")


def clean_changes(given: Mapping[str, Any]) -> dict[str, Any]:
    """The valid form of an edit, in which a blank value resets its field."""
    values = clean(given, EDITABLE)
    return {name: values.get(name, _DEFAULTS[name]) for name in given}


def query(text: str, filters: Mapping[str, Any]) -> Query:
    for name, value in filters.items():
        # An unset shell variable must not widen a selection, least of all one to forget.
        if value is not None and _is_blank(value):
            raise InvalidInputError(f"{name} is empty")
    return Query(text=text.encode(errors="replace").decode(), **clean(filters, _FILTERS))


def event_query(filters: Mapping[str, Any]) -> EventQuery:
    cleaners = {"record_id": _id, "actor": _label, "action": _choice(Action)}
    return EventQuery(**clean(filters, cleaners | {"since": times.parse, "until": times.parse_end}))


def _is_for_keeping(values: Mapping[str, Any]) -> bool:
    return bool(values.get("important") or values.get("attachments"))


def with_implied_retention(changes: dict[str, Any]) -> dict[str, Any]:
    return {"retention": "forever"} | changes if _is_for_keeping(changes) else changes


def default_retention(values: Mapping[str, Any]) -> Retention:
    if _is_for_keeping(values):
        return "forever"
    if values.get("layer") == "working":
        return "session"
    # Someone who sets an expiry does not mean "forever", whatever the kind.
    if values.get("kind") in ("preference", "pattern") and not values.get("expires_at"):
        return "forever"
    return "standard"


def new_record(values: dict[str, Any], origin: Origin, now: datetime, source: Source | None = None) -> Record:
    """A record from cleaned values, with every default filled in."""
    created_at = values.get("created_at") or values.get("updated_at") or now
    origin = values.get("origin", origin)
    defaults: dict[str, Any] = {
        "id": values.get("id") or new_id(),
        "origin": origin,
        "trust": 1.0 if origin == "user" else 0.5,
        "retention": default_retention(values),
        "created_at": created_at,
        "updated_at": created_at,
        "recall_days": values.get("recall_count", 0),
        "source": source,
    }
    return Record(**defaults | values)


def new_entry(values: dict[str, Any], now: datetime, source: Source | None = None) -> JournalEntry:
    defaults: dict[str, Any] = {"id": new_id(), "created_at": now, "source": source}
    return JournalEntry(**defaults | values)


def as_new_value(values: Mapping[str, Any]) -> dict[str, Any]:
    """The changes when a subject is remembered again. The old value's expiry must not take the new one."""
    return {"expires_at": None, **values}
