"""Turns the past of a database's row into edits, each with the date that the database gives it."""

from collections.abc import Iterable, Set
from datetime import datetime
from typing import Any, NamedTuple

from msgspec.structs import replace

from memgui.domain import fields
from memgui.formats.entries import Entry
from memgui.model import EXPIRED, REMOVED, UNDONE, Create, Edit, Record, Source, Update
from memgui.store.erase import erased_secrets, tombstones
from memgui.store.erase.erased_secrets import ErasedSecrets
from memgui.store.erase.tombstones import Said, said_in_row
from memgui.store.sources.source_files import REPLACED
from memgui.store.transaction import Transaction

_FOLLOWED = ("text", "title", "topic", "kind", "trust", "expires_at")


class ForgottenRows(NamedTuple):
    """What is to stay out of some rows."""

    stopped: Set[Said]
    secrets: ErasedSecrets

    def stops(self, entry: Entry, path: str) -> bool:
        return (
            bool(self.stopped)
            and said_in_row(entry.values, path, is_journal=entry.is_journal) in self.stopped
        )


def _said_earlier(entry: Entry) -> list[Said]:
    return [said_in_row(entry.values | {"text": values["text"]}) for values in entry.earlier]


def forgotten_of(tx: Transaction, entries: Iterable[Entry], path: str) -> ForgottenRows:
    said = (
        text
        for entry in entries
        for text in (*_said_earlier(entry), said_in_row(entry.values, path, is_journal=entry.is_journal))
    )
    return ForgottenRows(tombstones.stopping(tx, said), erased_secrets.load(tx))


def states(entry: Entry, forgotten: ForgottenRows, seen: int = 0) -> list[dict[str, Any]]:
    """A row's states after the first `seen`, or else the present one."""
    earlier = list(zip(entry.earlier, _said_earlier(entry), strict=True))[seen:]
    kept = [values for values, said in earlier if said not in forgotten.stopped]
    return list(map(forgotten.secrets.cleaned, [*kept, entry.values]))


def created(entry: Entry, source: Source, now: datetime, forgotten: ForgottenRows) -> list[Edit]:
    first, *later = states(entry, forgotten)
    record = fields.new_record(first, "imported", now, source)
    reasons = {values.get("archived_reason", "") for values in (first, *later)}
    return [Create(record), *following(record, later, source, reasons)]


def following(
    record: Record, later: Iterable[dict[str, Any]], source: Source, own_reasons: Set[str]
) -> list[Edit]:
    """The edits that take a record through later states. `own_reasons` are the source's for archiving.

    They need `may_release`: a hold that came and went in the other store does so here too.
    """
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
        by_source = reason in (None, REMOVED, UNDONE, REPLACED, EXPIRED) or reason in own_reasons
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
