"""Turns the past of a database's row into edits, each with the date that the database gives it."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

from msgspec.structs import replace

from memgui import fields
from memgui.formats.entries import Entry
from memgui.model import EXPIRED, REMOVED, UNDONE, Create, Edit, Record, Source, Update
from memgui.store.sources import REPLACED
from memgui.store.tombstones import Tombstones

_FOLLOWED = ("text", "title", "topic", "kind", "trust", "expires_at")


def states(entry: Entry, forgotten: Tombstones, seen: int = 0) -> list[dict[str, Any]]:
    """Those after the first `seen`, or else the present one."""
    earlier = [one for one in entry.earlier[seen:] if not (forgotten and forgotten.cover(one["text"]))]
    return list(map(forgotten.cleaned, [*earlier, entry.values]))


def created(entry: Entry, source: Source, now: datetime, forgotten: Tombstones) -> list[Edit]:
    first, *later = states(entry, forgotten)
    record = fields.new_record(first, "imported", now, source)
    return [Create(record), *following(record, later, source)]


def following(record: Record, later: Iterable[dict[str, Any]], source: Source, agent: str = "") -> list[Edit]:
    """They need `may_release`: a hold that came and went in the other store does so here too."""
    edits: list[Edit] = []
    for values in later:
        when, reason = values.get("updated_at"), record.archived_reason
        wanted = {name: values[name] for name in _FOLLOWED if name in values}
        wanted |= {
            name: tuple(dict.fromkeys([*getattr(record, name), *values.get(name, ())]))
            for name in ("tags", "links")
        }
        wanted["metadata"] = values.get("metadata", record.metadata)
        if "legal_hold" in values:  # every version says how it is kept
            wanted |= {"expires_at": values.get("expires_at")}
            wanted |= {"retention": values["retention"]} if wanted["expires_at"] != record.expires_at else {}
        # What the user archived stays so, until the source says something new.
        by_source = reason in (None, REMOVED, UNDONE, REPLACED, EXPIRED) or agent in (reason or "")
        if by_source or values["text"] != record.text:
            wanted["archived_reason"] = values.get("archived_reason")
        changes = {name: value for name, value in wanted.items() if getattr(record, name) != value}
        if changes.keys() & {"text", "title", "metadata"}:
            changes |= {"source": source} | ({"updated_at": when, "date_estimated": False} if when else {})
        held = values.get("legal_hold", False)
        steps: list[dict[str, Any]] = [{"legal_hold": False}] * (
            record.legal_hold and bool(changes or not held)
        )
        steps += [
            changes,
            {"expires_at": values.get("expires_at", record.expires_at)}
            if reason and values.get("expires_at")
            else {},
        ]
        steps += [{"legal_hold": True}] * held
        for step in filter(None, steps):
            edits.append(Update(record.id, step, effective_at=when))
            record = replace(record, **step)
    return edits
