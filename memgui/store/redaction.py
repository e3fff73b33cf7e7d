"""Forgetting one secret out of memories that stay, wherever in the store it is written."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec
from sqlalchemy import Column, Table, case, func, or_, select, union

from memgui import credentials
from memgui.model import Update
from memgui.store import erasure, file_versions, fulltext, proposals, rows, schema, tombstones, write
from memgui.store.schema import events, journal, past, records, steps, texts, vectors
from memgui.store.steps import OpenStep
from memgui.store.transaction import Transaction, among, to_json

REDACTED = "a secret was forgotten"
_TEXT_FIELDS = ("text", "title", "topic", "field", "tags", "metadata")
_JSON_COLUMNS = ("metadata", "tags")
_WHOLE_TEXT = func.concat_ws("\n", *texts.c["text", "title", "metadata"])
_WHOLE_ENTRY = func.concat_ws("\n", *journal.c["text", "metadata"])
_COLUMNS: list[Column[Any]] = [
    *texts.c["text", "title", "metadata"],
    *journal.c["text", "topic", "metadata"],
    *past.c["topic", "field", "tags"],
    *(events.c.reason, steps.c.reason, schema.proposals.c.reason),
]


class Written(NamedTuple):
    """A revision's text with its title and metadata, or a journal entry's."""

    position: int
    owner: int | str
    """A record's key, or an entry's id."""
    text: str


def revisions_after(tx: Transaction, text_id: int, limit: int) -> list[Written]:
    found = select(texts.c.id, events.c.record, _WHOLE_TEXT).join_from(
        texts, events, events.c.seq == texts.c.id
    )
    return [
        Written(*row)
        for row in tx.execute(found.where(texts.c.id > text_id).order_by(texts.c.id).limit(limit))
    ]


def entries_after(tx: Transaction, key: int, limit: int) -> list[Written]:
    found = select(journal.c.key, journal.c.id, _WHOLE_ENTRY)
    return [
        Written(*row)
        for row in tx.execute(found.where(journal.c.key > key).order_by(journal.c.key).limit(limit))
    ]


def written_in(tx: Transaction, record_ids: list[str], entry_ids: list[str]) -> list[str]:
    """All that these records, in any revision, and entries hold."""
    keys = select(records.c.key).where(among(records.c.id, record_ids))
    text_ids = [select(table.c.text_id).where(table.c.key.in_(keys)) for table in (records, past)]
    entries = select(_WHOLE_ENTRY).where(among(journal.c.id, entry_ids))
    return tx.column(select(_WHOLE_TEXT).where(or_(*map(texts.c.id.in_, text_ids)))) + tx.column(entries)


def every_text(tx: Transaction) -> Iterator[str]:
    for table in (texts, journal):
        yield from tx.execute(select(table.c.text)).scalars()


def _spelling(column: Column[Any], secret: str) -> str:
    return to_json(secret)[1:-1] if column.name in _JSON_COLUMNS else secret


def _cleaned(column: Column[Any], secret: str) -> Any:
    return func.without_secret(column, _spelling(column, secret))


def _holds(secret: str, *columns: Column[Any]) -> Any:
    return or_(
        *(
            case((func.instr(column, _spelling(column, secret)) > 0, _cleaned(column, secret) != column))
            for column in columns
        )
    )


def _versions_holding(secret: str, table: Table) -> Any:
    holding = select(texts.c.id).where(_holds(secret, *texts.c["text", "title", "metadata"]))
    return table.c.text_id.in_(holding) | _holds(secret, *table.c["topic", "field", "tags"])


def holders(tx: Transaction, secret: str) -> list[int | str]:
    """The keys of the records, and the ids of the entries, that `redact` would change."""
    tx.define("without_secret", credentials.without)
    keys = (select(table.c.key).where(_versions_holding(secret, table)) for table in (records, past))
    entries = select(journal.c.id).where(_holds(secret, *journal.c["text", "topic", "metadata"]))
    return tx.column(union(*keys)) + tx.column(entries)


def _without(value: Any, secret: str) -> Any:
    if value is None or isinstance(value, str):
        return value and credentials.without(value, secret)
    cleaned = msgspec.json.decode(credentials.without(to_json(value), to_json(secret)[1:-1]))
    return tuple(cleaned) if isinstance(value, tuple) else cleaned


def attachments_holding(tx: Transaction, secret: str) -> int:
    """Attached files are never altered: a changed byte would ruin most kinds."""
    return int(tx.scalar(select(func.count()).where(func.instr(schema.blobs.c.data, secret.encode()) > 0)))


def redact(step: OpenStep, secret: str, *, despite_holds: bool = False) -> int:
    """Replace a secret everywhere. Returns the number of memories and entries that held it."""
    tx = step.tx
    tx.define("without_secret", credentials.without)
    versions = {
        table: rows.load(tx, _versions_holding(secret, table), table=table) for table in (records, past)
    }
    everything = [*versions[records], *versions[past]]
    keys = {version.key for version in everything}
    for owner in () if despite_holds else rows.load(tx, among(records.c.key, keys)):
        write.refuse_if_held(owner.record)
    entries = tx.execute(select(journal).where(_holds(secret, *journal.c["text", "topic", "metadata"]))).all()
    # With these, neither an import of the old line nor a restore can bring the secret back.
    tombstones.add(
        tx,
        [
            ("", text)
            for text in (secret, *(one.record.text for one in everything), *(one.text for one in entries))
        ],
    )

    edits = []
    for record in (version.record for version in versions[records]):
        changes = {name: _without(getattr(record, name), secret) for name in _TEXT_FIELDS}
        edit = Update(record.id, changes | {"updated_at": record.updated_at}, reason=REDACTED)
        held = [Update(record.id, {"legal_hold": value}) for value in (False, True) if record.legal_hold]
        edits += [*held[:1], edit, *held[1:]]
    step.apply(edits, may_release=despite_holds)

    for column in _COLUMNS:
        cleaned = _cleaned(column, secret)
        tx.execute(column.table.update().where(_holds(secret, column)).values({column: cleaned}))
    file_versions.redact(tx, secret)
    text_ids = {version.text_id for version in everything}
    scrubbed = {
        one.text_id: one.record
        for one in rows.load(tx, among(past.c.key, keys), among(past.c.text_id, text_ids), table=past)
    }
    tx.execute(schema.fulltext.delete().where(among(schema.fulltext.c.rowid, scrubbed)))
    tx.insert(schema.fulltext, [fulltext.index_row(*pair) for pair in scrubbed.items()], width=3)
    tx.execute(vectors.delete().where(among(vectors.c.text_id, text_ids)))
    # They point into the texts, or carry a hash of them.
    proposals.drop_details(tx, keys, (entry.key for entry in entries))
    proposals.delete_quoting(tx, [secret])
    step.size += len(entries) + len(versions[past])
    erasure.mark_pending(step)
    return len(keys) + len(entries)
