"""The raw journal of conversations, turn by turn.

Entries never change; undoing the step that added them withdraws them.
"""

from collections.abc import Iterable
from typing import Any

import msgspec
from msgspec.structs import replace
from sqlalchemy import ColumnElement, false, func, select

from memgui.model import JournalEntry, Query, Source
from memgui.store import schema
from memgui.store.review import proposals
from memgui.store.schema import journal
from memgui.store.schema import sources as source_table
from memgui.store.sources import source_files
from memgui.store.transaction import Transaction, among, to_json
from memgui.util.times import from_micros, to_micros

_PRESENT = journal.c.withdrawn == 0
_OF_ENTRIES: dict[str, Any] = dict.fromkeys(("session", "topic", "source", "created_from", "created_to"))


def to_row(entry: JournalEntry, step: int, source_id: int | None) -> tuple[Any, ...]:
    source = entry.source
    return (
        *(None, step, 0, to_micros(entry.created_at)),
        *(entry.id, entry.speaker, entry.visibility, entry.secrecy),
        *(source_id, source and source.line, source and source.fingerprint),
        *(entry.session_id, entry.topic, to_json(entry.metadata) if entry.metadata else None, entry.text),
    )


def _from_row(row: Any) -> JournalEntry:
    return JournalEntry(
        id=row.id,
        text=row.text,
        session_id=row.session_id,
        speaker=row.speaker,
        topic=row.topic,
        visibility=row.visibility,
        secrecy=row.secrecy,
        created_at=from_micros(row.created_at),
        metadata=msgspec.json.decode(row.metadata or "{}"),
        source=Source(row.path, row.source_line, row.fingerprint) if row.path else None,
    )


def _load(tx: Transaction, *conditions: ColumnElement[bool]) -> list[JournalEntry]:
    whole = select(journal, source_table.c.path).outerjoin_from(
        journal, source_table, source_table.c.id == journal.c.source_id
    )
    found = tx.execute(whole.where(*conditions).order_by(journal.c.created_at, journal.c.key))
    return [_from_row(row) for row in found]


def entries(tx: Transaction, session: str | None = None) -> list[JournalEntry]:
    return _load(tx, _PRESENT, *_conditions(Query(session=session)))


def matching(tx: Transaction, query: Query, ids: list[str] | None) -> list[JournalEntry]:
    """The entries, withdrawn ones too, that a query and a list of ids both select."""
    return _load(tx, *_conditions(query), *([] if ids is None else [among(journal.c.id, ids)]))


def _conditions(query: Query) -> list[ColumnElement[bool]]:
    if replace(query, **_OF_ENTRIES) not in (Query(), Query(state="all")):
        return [false()]  # it asks for something that no entry has
    conditions = []
    if query.session is not None:
        conditions.append(journal.c.session_id == query.session)
    if query.topic is not None:
        conditions.append(schema.under_topic(journal, query.topic))
    if query.source is not None:
        conditions.append(source_files.within(journal, query.source))
    if query.created_from:
        conditions.append(journal.c.created_at >= to_micros(query.created_from))
    if query.created_to:
        conditions.append(journal.c.created_at <= to_micros(query.created_to))
    return conditions


def by_id(tx: Transaction, ids: Iterable[str]) -> dict[str, JournalEntry]:
    return {entry.id: entry for entry in _load(tx, among(journal.c.id, ids))}


def undreamed(tx: Transaction, session: str | None) -> list[JournalEntry]:
    """The entries of a conversation whose summary has been neither approved nor rejected."""
    return _load(tx, _PRESENT, journal.c.session_id == session, ~proposals.summarised("approved", "rejected"))


def dreamed_ids(tx: Transaction, ids: Iterable[str]) -> set[str]:
    """The ids among these whose entries have an approved summary."""
    return set(
        tx.column(select(journal.c.id).where(among(journal.c.id, ids), proposals.summarised("approved")))
    )


def ids_of_session(tx: Transaction, session: str | None) -> list[str]:
    """The ids of a session's entries, in order. None stands for the entries without a session."""
    found = select(journal.c.id).where(_PRESENT, journal.c.session_id == session)
    return tx.column(found.order_by(journal.c.created_at, journal.c.key))


def search(
    tx: Transaction, query: Query, wanted: Iterable[str], labels: Iterable[str], limit: int
) -> tuple[list[JournalEntry], int]:
    """The oldest entries that have all the `wanted` words, and how many match in all.

    An entry's secrecy and visibility must both be among `labels`.
    """
    labels = list(labels)
    conditions = [
        _PRESENT,
        *_conditions(query),
        journal.c.secrecy.in_(labels),
        journal.c.visibility.in_(labels),
    ]
    conditions.append(
        func.json_type(journal.c["metadata"], "$._cerememory.suppressed").is_distinct_from("true")
    )
    conditions += [func.instr(func.lower(journal.c.text), func.lower(word)) > 0 for word in wanted]
    oldest = (
        select(journal.c.key).where(*conditions).order_by(journal.c.created_at, journal.c.key).limit(limit)
    )
    return _load(tx, among(journal.c.key, tx.column(oldest))), tx.scalar(
        select(func.count()).where(*conditions)
    )


def count_undreamed(tx: Transaction) -> int:
    waiting = ~proposals.summarised("approved", "rejected")
    return int(tx.scalar(select(func.count()).where(_PRESENT, waiting)))


def last_key(tx: Transaction) -> int:
    return int(tx.scalar(select(func.max(journal.c.key))) or 0)


def count(tx: Transaction) -> int:
    return int(tx.scalar(select(func.count()).where(_PRESENT)))


def withdrawn_by_id(tx: Transaction, ids: Iterable[str]) -> dict[str, bool]:
    """For each of these entries that is stored, whether it is withdrawn."""
    found = tx.execute(select(journal.c.id, journal.c.withdrawn).where(among(journal.c.id, ids)))
    return {entry_id: bool(withdrawn) for entry_id, withdrawn in found}


def set_withdrawn(tx: Transaction, step: int, withdrawn: bool) -> int:
    """Withdraw the entries that a step added, or put them back. Returns how many there are."""
    keys = tx.column(
        journal.update().where(journal.c.step == step).values(withdrawn=withdrawn).returning(journal.c.key)
    )
    proposals.withdraw_for_entries(tx, keys)
    return len(keys)


def bring_back(tx: Transaction, ids: Iterable[str], step: int) -> int:
    """Make withdrawn entries part of a new step."""
    return tx.execute(
        journal.update().where(among(journal.c.id, ids)).values(withdrawn=0, step=step)
    ).rowcount
