"""Converts records to their rows in the store, and loads them back."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from functools import cache
from typing import Any

import msgspec
from msgspec.structs import force_setattr
from sqlalchemy import ColumnElement, Select, Table, select

from memgui.domain.decay import Decay
from memgui.model import EXPIRED, Attachment, Link, Record, Source
from memgui.store import schema
from memgui.store.transaction import GIVEN, Transaction, to_json
from memgui.util.times import from_micros, to_micros

SESSION_LIFETIME = timedelta(hours=24)

_tags = msgspec.json.Decoder(tuple[str, ...]).decode
_links = msgspec.json.Decoder(tuple[Link, ...]).decode
_attachments = msgspec.json.Decoder(tuple[Attachment, ...]).decode


class Version(msgspec.Struct, frozen=True, gc=False):
    """A record exactly as stored, with the bookkeeping of its row."""

    key: int
    seq: int
    since: int
    text_id: int
    due_at: int | None
    record: Record

    def holding(self, record: Record) -> "Version":
        """This version with another record in it."""
        return msgspec.structs.replace(self, record=record)

    def seen_at(self, moment_micros: int) -> Record:
        """The record as readers see it: archived from the moment it expires, tick or no tick."""
        if self.due_at is not None and self.due_at <= moment_micros:
            return msgspec.structs.replace(self.record, state="archived", archived_reason=EXPIRED)
        return self.record


def due_at(record: Record, now: datetime) -> int | None:
    """When a record that is written now expires."""
    if record.permanent or record.archived_reason:
        return None
    deadline = record.expires_at
    if record.retention == "session":
        deadline = min(now + SESSION_LIFETIME, deadline or now + SESSION_LIFETIME)
    return to_micros(deadline) if deadline else None


def to_row(version: Version, decay: Decay, source_id: int | None) -> tuple[Any, ...]:
    record = version.record
    fades_at, source = decay.fades_at(record), record.source
    return (
        version.key,
        version.seq,
        version.since,
        version.text_id,
        version.due_at,
        fades_at and to_micros(fades_at),
        record.archived_reason,
        to_micros(record.created_at),
        to_micros(record.updated_at),
        record.last_recalled_at and to_micros(record.last_recalled_at),
        record.expires_at and to_micros(record.expires_at),
        record.recall_count,
        record.recall_days,
        record.revision,
        # The driver binds an int directly, and a bool only after looking for an adapter.
        int(record.legal_hold),
        int(record.important),
        int(record.date_estimated),
        record.trust,
        record.intensity,
        record.retention,
        record.layer,
        record.kind,
        record.scope,
        record.namespace,
        record.secrecy,
        record.origin,
        record.id,
        source_id,
        source and source.line,
        source and source.fingerprint,
        record.session_id,
        record.field,
        record.topic,
        to_json(record.tags) if record.tags else None,
        to_json(record.links) if record.links else None,
        to_json(record.attachments) if record.attachments else None,
    )


def with_decay(record: Record, decay: Decay, at: datetime) -> Record:
    """Fill in the derived fields of a record that no one else holds yet."""
    force_setattr(record, "fidelity", decay.fidelity(record, at))
    force_setattr(record, "fades_at", decay.fades_at(record))
    force_setattr(record, "state", "archived" if record.archived_reason else "active")
    return record


def _from_row(row: Any, decay: Decay, at: datetime) -> Version:
    (
        key, seq, since, text_id, due, _fades_at, archived_reason,
        created_at, updated_at, last_recalled_at, expires_at, recall_count, recall_days, revision,
        legal_hold, important, date_estimated, trust, intensity,
        retention, layer, kind, scope, namespace, secrecy, origin, record_id,
        _source_id, line, fingerprint, session_id, field, topic, tags, links, attachments,
        text, title, metadata, path, collection, read_only, cut,
    ) = row  # fmt: skip
    source = Source(path, line, fingerprint) if path else None
    if collection is not None:
        source = Source(
            path, line, fingerprint, True, bool(read_only), cut is not None and line > cut, collection
        )
    record = Record(
        id=record_id,
        revision=revision,
        text=text,
        title=title,
        tags=_tags(tags) if tags else (),
        metadata=msgspec.json.decode(metadata) if metadata else {},
        attachments=_attachments(attachments) if attachments else (),
        links=_links(links) if links else (),
        layer=layer,
        kind=kind,
        scope=scope,
        namespace=namespace,
        topic=topic,
        field=field,
        retention=retention,
        legal_hold=bool(legal_hold),
        important=bool(important),
        secrecy=secrecy,
        origin=origin,
        trust=trust,
        intensity=intensity,
        session_id=session_id,
        created_at=from_micros(created_at),
        updated_at=from_micros(updated_at),
        date_estimated=bool(date_estimated),
        expires_at=None if expires_at is None else from_micros(expires_at),
        last_recalled_at=None if last_recalled_at is None else from_micros(last_recalled_at),
        recall_count=recall_count,
        recall_days=recall_days,
        archived_reason=archived_reason,
        source=source,
    )
    return Version(key, seq, since, text_id, due, with_decay(record, decay, at))


@cache
def _whole(table: Table) -> Select[Any]:
    texts, sources = schema.texts, schema.sources
    columns = [table.c[column.name] for column in schema.records.columns]
    return (
        select(
            *columns,
            *texts.c["text", "title", "metadata"],
            *sources.c["path", "collection", "read_only", "cut"],
        )
        .join_from(table, texts, texts.c.id == table.c.text_id)
        .outerjoin(sources, sources.c.id == table.c.source_id)
    )


def load(tx: Transaction, *conditions: ColumnElement[bool], table: Table = schema.records) -> list[Version]:
    """The versions in `table` that meet these conditions."""
    decay = tx.settings.decay
    return [_from_row(row, decay, tx.now) for row in tx.execute(_whole(table).where(*conditions)).all()]


@cache
def _having(name: str) -> Select[Any]:
    return _whole(schema.records).where(schema.records.c[name].in_(GIVEN)).order_by(schema.records.c.key + 0)


def having(tx: Transaction, name: str, values: Iterable[int] | Iterable[str]) -> list[Version]:
    """The records with one of these values in a column, oldest first. The statement is kept, for speed."""
    found = tx.execute(_having(name), {"given": to_json(list(values))}).all()
    return [_from_row(row, tx.settings.decay, tx.now) for row in found]


def by_id(tx: Transaction, ids: Iterable[str]) -> dict[str, Version]:
    return {version.record.id: version for version in having(tx, "id", ids)}
