"""What each side has no field for travels in `metadata`, under a key of the other's."""

from datetime import datetime
from typing import Any, TypeVar

import msgspec

from memgui.formats.cma.schema import Meta
from memgui.model import JournalEntry
from memgui.util import times

T = TypeVar("T")

THEIRS = "_cerememory"
OURS = "_memgui"
NO_META = Meta(capture_status="unavailable")
# Cerememory's ticks and recalls move these, though the memory stays the same.
_RESTLESS = ("fidelity", "created_at", "updated_at", "last_accessed_at")


def split(metadata: Any, key: str) -> tuple[dict[str, Any], dict[str, Any]]:
    """The metadata without the key, and the object under it."""
    if not isinstance(metadata, dict):
        return {}, {}
    if not isinstance(metadata.get(key), dict):
        return metadata, {}
    return {name: value for name, value in metadata.items() if name != key}, dict(metadata[key])


def joined(metadata: dict[str, Any], key: str, extra: dict[str, Any]) -> dict[str, Any]:
    return metadata | {key: msgspec.to_builtins(extra)} if extra else metadata


def comparable(metadata: dict[str, Any]) -> object:
    """Equal for two states of a memory between which Cerememory only ticked or recalled it."""
    plain, kept = split(metadata, THEIRS)
    return plain, {name: value for name, value in kept.items() if name not in _RESTLESS}


def value(kept: dict[str, Any], name: str, kind: Any, usual: T) -> T:
    """A kept value, if it is valid. Anyone can edit them, and one bad value spoils a whole archive."""
    if name not in kept:
        return usual
    given = kept[name]
    if isinstance(usual, msgspec.Struct) and isinstance(given, dict):
        given = msgspec.to_builtins(usual) | given
    try:
        found: T = msgspec.convert(given, kind)
    except msgspec.ValidationError:
        return usual
    return found


def stamp(moment: datetime) -> str:
    digits = (
        "seconds"
        if not moment.microsecond
        else "microseconds"
        if moment.microsecond % 1000
        else "milliseconds"
    )
    return moment.isoformat(timespec=digits).replace("+00:00", "Z")


def exact(moment: datetime, written: str | None) -> str:
    """The time as Cerememory wrote it, nanoseconds included, unless it has changed since."""
    return (
        written
        if written and written[:19] == stamp(moment)[:19] and times.parse(written) == moment
        else stamp(moment)
    )


def finer(**written: str | None) -> dict[str, str]:
    """Those of the times that a datetime cannot hold."""
    return {
        name: stated for name, stated in written.items() if stated and stamp(times.parse(stated)) != stated
    }


def is_suppressed(entry: JournalEntry) -> bool:
    """Whether Cerememory has marked a raw entry as one that no dream may read."""
    theirs = entry.metadata.get(THEIRS)
    return isinstance(theirs, dict) and theirs.get("suppressed") is True
