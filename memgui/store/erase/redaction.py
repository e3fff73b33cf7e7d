"""Forgetting one secret out of memories that stay, wherever in the store it is written."""

from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

import msgspec
from sqlalchemy import Column, Select, Table, case, exists, func, or_, select, union

from memgui.model import Update
from memgui.store import schema
from memgui.store.erase import erased_secrets, erasure, tombstones
from memgui.store.erase.tombstones import Said
from memgui.store.query import fulltext
from memgui.store.records import rows, secret_marks, write
from memgui.store.records.steps import OpenStep
from memgui.store.review import proposal_erasure
from memgui.store.schema import events, journal, past, records, steps, texts, vectors
from memgui.store.sources import file_versions
from memgui.store.transaction import Transaction, among, to_json
from memgui.util import credentials

REDACTED = "a secret was forgotten"
_JSON_COLUMNS = ("metadata", "tags")
_IN_TEXTS, _IN_ENTRIES = texts.c["text", "title", "metadata"], journal.c["text", "topic", "metadata"]
_LABELS = ("topic", "field", "tags")
_COLUMNS: list[Column[Any]] = [
    *_IN_TEXTS,
    *_IN_ENTRIES,
    *past.c[_LABELS],
    *(events.c.reason, steps.c.reason, schema.proposals.c.reason),
]


def _readable(*columns: Any) -> Any:
    """The last column is JSON."""
    *plain, encoded = columns
    return func.concat_ws(
        "\n", *plain, func.iif(func.instr(encoded, "\\"), func.secrets_unescaped(encoded), encoded)
    )


_WHOLE_TEXT = _readable(*_IN_TEXTS)
_WHOLE_ENTRY = _readable(*journal.c["text", "metadata"])


def _define_functions(tx: Transaction) -> None:
    for function in (credentials.unescaped, credentials.without, credentials.json_without):
        tx.define(f"secrets_{function.__name__}", function)


class StoredText(NamedTuple):
    """All the text of one revision or journal entry, to be searched for secrets."""

    position: int
    owner: int | str
    """A record's key, or an entry's id."""
    text: str
    """With its title and metadata."""
    labels: str
    """The other places that `redact` cleans, such as its topic."""


def revisions_after(tx: Transaction, text_id: int, limit: int) -> list[StoredText]:
    """The next `limit` revisions after this text id, in the order written."""
    # A text is written with the version that first has it, and a change of labels writes it anew.
    found = (
        select(
            texts.c.id,
            events.c.record,
            _WHOLE_TEXT,
            func.concat_ws("\n", *records.c[_LABELS], *past.c[_LABELS]),
        )
        .join_from(texts, events, events.c.seq == texts.c.id)
        .outerjoin(records, (records.c.key == events.c.record) & (records.c.seq == texts.c.id))
        .outerjoin(past, past.c.seq == texts.c.id)
    )
    return _written(tx, found, texts.c.id, text_id, limit)


def entries_after(tx: Transaction, key: int, limit: int) -> list[StoredText]:
    """The next `limit` journal entries after this key, in the order written."""
    found = select(journal.c.key, journal.c.id, _WHOLE_ENTRY, func.coalesce(journal.c.topic, ""))
    return _written(tx, found, journal.c.key, key, limit)


def _written(
    tx: Transaction, found: Select[Any], position: Column[Any], after: int, limit: int
) -> list[StoredText]:
    _define_functions(tx)
    return list(
        map(StoredText._make, tx.execute(found.where(position > after).order_by(position).limit(limit)).all())
    )


def all_written(tx: Transaction) -> Iterator[str]:
    """Yield the text of every revision and journal entry, with the titles, metadata and labels."""
    _define_functions(tx)
    labels = (func.concat_ws("\n", *table.c[_LABELS]) for table in (records, past))
    for column in (_WHOLE_TEXT, _WHOLE_ENTRY, journal.c.topic, *labels):
        yield from filter(None, tx.execute(select(column)).scalars())


def spellings(secret: str) -> set[str]:
    """The ways in which a secret can be stored: as it is, and escaped for JSON."""
    return {_spelling(column, secret) for column in _IN_TEXTS}


def _spelling(column: Column[Any], secret: str) -> str:
    return to_json(secret)[1:-1] if column.name in _JSON_COLUMNS else secret


def _cleaned(column: Column[Any], secret: str) -> Any:
    without = func.secrets_json_without if column.name in _JSON_COLUMNS else func.secrets_without
    return without(column, secret)


def _holds(secret: str, *columns: Column[Any]) -> Any:
    return or_(
        *(
            case((func.instr(column, _spelling(column, secret)) > 0, _cleaned(column, secret) != column))
            for column in columns
        )
    )


def _version_holds(secret: str, table: Table) -> Any:
    in_its_text = exists().where(texts.c.id == table.c.text_id, _holds(secret, *_IN_TEXTS))
    return in_its_text.correlate(table) | _holds(secret, *table.c[_LABELS])


def _entry_holds(secret: str) -> Any:
    return _holds(secret, *_IN_ENTRIES)


def holders(tx: Transaction, secret: str, owners: Collection[int | str]) -> list[int | str]:
    """The record keys and entry ids among `owners` that `redact` would change."""
    _define_functions(tx)
    keys = [owner for owner in owners if isinstance(owner, int)]
    versions = (
        select(table.c.key).where(among(table.c.key, keys), _version_holds(secret, table))
        for table in (records, past)
    )
    ids = among(journal.c.id, (owner for owner in owners if isinstance(owner, str)))
    return tx.column(union(*versions)) + tx.column(select(journal.c.id).where(ids, _entry_holds(secret)))


def _without(value: Any, secret: str) -> Any:
    if value is None or isinstance(value, str):
        return value and credentials.without(value, secret)
    cleaned = msgspec.json.decode(credentials.json_without(to_json(value), secret))
    return tuple(cleaned) if isinstance(value, tuple) else cleaned


def attachments_holding(tx: Transaction, secret: str) -> int:
    """How many attached files hold a secret. They are never altered: a changed byte would ruin most kinds."""
    return int(tx.scalar(select(func.count()).where(func.instr(schema.blobs.c.data, secret.encode()) > 0)))


def redact(step: OpenStep, secret: str, *, despite_holds: bool = False) -> int:
    """Replace a secret everywhere. Returns the number of memories and entries that held it."""
    tx = step.tx
    _define_functions(tx)
    versions = {table: rows.load(tx, _version_holds(secret, table), table=table) for table in (records, past)}
    everything = [*versions[records], *versions[past]]
    keys = {version.key for version in everything}
    for owner in () if despite_holds else rows.load(tx, among(records.c.key, keys)):
        write.refuse_if_held(owner.record)
    entries = tx.execute(select(journal).where(_entry_holds(secret))).all()
    # With these, neither an import of the old line nor a restore can bring the secret back.
    held_in = [
        *(
            Said(version.record.id, version.record.text, tombstones.in_namespace(version.record.namespace))
            for version in everything
        ),
        *(Said(row.id, row.text, tombstones.in_conversation(row.session_id, None)) for row in entries),
    ]
    erased_secrets.add(tx, secret, held_in)

    edits = []
    for record in (version.record for version in versions[records]):
        changes = {name: _without(getattr(record, name), secret) for name in erased_secrets.TEXT_FIELDS}
        edit = Update(record.id, changes | {"updated_at": record.updated_at}, reason=REDACTED)
        held = [Update(record.id, {"legal_hold": value}) for value in (False, True) if record.legal_hold]
        edits += [*held[:1], edit, *held[1:]]
    step.apply(edits, may_release=despite_holds)

    for column in _COLUMNS:
        cleaned = _cleaned(column, secret)
        tx.execute(column.table.update().where(_holds(secret, column)).values({column: cleaned}))
    file_versions.redact(tx, secret)
    secret_marks.rebuild(tx, {version.record.id for version in everything})
    text_ids = {version.text_id for version in everything}
    scrubbed = {
        version.text_id: version.record
        for version in rows.load(tx, among(past.c.key, keys), among(past.c.text_id, text_ids), table=past)
    }
    tx.execute(schema.fulltext.delete().where(among(schema.fulltext.c.rowid, scrubbed)))
    tx.insert(schema.fulltext, [fulltext.index_row(*pair) for pair in scrubbed.items()], width=3)
    tx.execute(vectors.delete().where(among(vectors.c.text_id, text_ids)))
    # They point into the texts, or carry a hash of them.
    proposal_erasure.drop_details(tx, keys, (entry.key for entry in entries))
    proposal_erasure.delete_quoting(tx, [secret], however_short=True)
    step.size += len(entries) + len(versions[past])
    erasure.mark_pending(step)
    return len(keys) + len(entries)
