"""Reading records: by a query, a key, an id or a subject."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Table, func, select

from memgui.domain import fields
from memgui.errors import InvalidInputError, NotFoundError
from memgui.model import AsOf, Query, Record
from memgui.store.query import filtering, searching
from memgui.store.query.ordering import listed
from memgui.store.query.packed import integers
from memgui.store.records import rows, usage
from memgui.store.schema import backlinks, events, records, texts
from memgui.store.transaction import Transaction, among
from memgui.util.times import from_micros


class Matches(NamedTuple):
    keys: Sequence[int]
    complete: bool = True
    """False if a search matched more records than it ranked."""


def changed_since(tx: Transaction, seq: int) -> Sequence[int]:
    """The keys of the records that have an event after this one."""
    return integers(tx, select(events.c.record).where(events.c.seq > seq).distinct())


def find(
    tx: Transaction,
    query: Query,
    limit: int | None = None,
    only: Sequence[int] | None = None,
    ranking: searching.Ranking = searching.scored,
) -> Matches:
    """The keys of the matching records in order, out of all records or of `only`."""
    if not query.text.strip():
        return Matches(listed(tx, query, limit, only))
    scores, complete = ranking(tx, query, None if query.sort or only is not None else limit)
    if query.sort is None and only is None:
        return Matches(list(scores), complete)
    # Any order but relevance needs no ranking, and would mislead with only some of the matches.
    keys = array("q", scores)
    keys.extend(() if complete else searching.every_match(tx, query))
    return Matches(listed(tx, query, limit, keys if only is None else set(only).intersection(keys)))


def _seen(tx: Transaction, as_of: AsOf | None, picked: Any) -> dict[int, Record]:
    """The records that `picked(table)` selects, as a reader of that moment saw them."""
    at = filtering.moment(tx, as_of)
    versions = [
        version
        for table, picks in filtering.versions(as_of)
        for version in rows.load(tx, *picks, *picked(table), table=table)
    ]
    if as_of is None:
        return {version.key: version.seen_at(at) for version in versions}
    used, then = usage.latest(tx, (version.key for version in versions), at), from_micros(at)
    return {
        version.key: rows.with_decay(
            usage.with_usage(version.seen_at(at), used.get(version.key)), tx.settings.decay, then
        )
        for version in versions
    }


def by_key(tx: Transaction, keys: Sequence[int], as_of: AsOf | None = None) -> dict[int, Record]:
    """The records with these keys, in the order given."""
    if as_of is None:
        found = {version.key: version.seen_at(tx.now_micros) for version in rows.having(tx, "key", keys)}
    else:
        found = _seen(tx, as_of, lambda table: [among(table.c.key, keys)])
    return {key: found[key] for key in keys if key in found}


def by_subject(
    tx: Transaction, subject: dict[str, str | None], as_of: AsOf | None = None, *, secrets: bool = True
) -> Record | None:
    """The active record whose fields have exactly these values: the user's own, else the latest."""
    found = _seen(tx, as_of, lambda table: [table.c[name] == value for name, value in subject.items()])
    if not secrets:
        found = {key: found[key] for key in listed(tx, Query(as_of=as_of, without_secrets=True), None, found)}
    candidates = [
        (record.origin == "user", record.updated_at, key)
        for key, record in found.items()
        if record.state == "active"
    ]
    return found[max(candidates)[-1]] if candidates else None


def with_subject_of(tx: Transaction, record: Record) -> Record | None:
    """The stored record that remembering this one would revise."""
    if not record.field:
        return None
    subject = (*fields.SUBJECT, "session_id") if record.scope == "session" else fields.SUBJECT
    return by_subject(tx, {name: getattr(record, name) for name in subject})


def resolve(tx: Transaction, given: str, *tables: Table, noun: str = "memory") -> str:
    """The whole id that is, or ends with, `given`."""
    ending = given.strip().lower()
    found: list[str] = []
    for table in (tables or (records,)) if ending else ():
        matching = (
            table.c.id == ending if len(ending) == 36 else func.substr(table.c.id, -len(ending)) == ending
        )
        found += tx.column(select(table.c.id).where(matching).limit(2))
    if not found:
        raise NotFoundError(f"No {noun} has the id “{given}”.")
    if len(found) > 1:
        raise InvalidInputError(f"More than one id ends with “{given}”. Give more of it.")
    return found[0]


def resolve_all(tx: Transaction, given: Iterable[str], *tables: Table, noun: str = "memory") -> list[str]:
    """The whole id for each given id or end of one, without repeats.

    The whole ones take one query together.
    """
    given = list(given)
    whole = {
        found
        for table in tables or (records,)
        for found in tx.column(select(table.c.id).where(among(table.c.id, given)))
    }
    return list(
        dict.fromkeys(typed if typed in whole else resolve(tx, typed, *tables, noun=noun) for typed in given)
    )


def keys_of(tx: Transaction, ids: Iterable[str]) -> Sequence[int]:
    return integers(tx, select(records.c.key).where(among(records.c.id, ids)))


def ids_of(tx: Transaction, keys: Iterable[int]) -> list[str]:
    return tx.column(select(records.c.id).where(among(records.c.key, keys)))


def by_id(tx: Transaction, ids: Iterable[str]) -> dict[str, Record]:
    return {key: version.seen_at(tx.now_micros) for key, version in rows.by_id(tx, ids).items()}


def texts_beyond_ascii(tx: Transaction) -> Iterator[tuple[int, str]]:
    """The key of each active record that has more than ASCII, with its text, title and labels."""
    written = func.concat_ws(
        "\n", *texts.c["text", "title", "metadata"], *records.c["topic", "field", "tags"]
    )
    found = select(records.c.key, written).join_from(records, texts, texts.c.id == records.c.text_id)
    beyond = func.length(written) != func.octet_length(written)
    yield from tx.execute(found.where(filtering.active(records, tx.now_micros), beyond))


def linking_to(
    tx: Transaction, ids: Iterable[str], limit: int | None = None, as_of: AsOf | None = None
) -> list[Record]:
    """The records that now have a link to one of these."""
    linking = select(backlinks.c.record).where(among(backlinks.c.target, ids)).limit(limit)
    return list(by_key(tx, integers(tx, linking), as_of).values())


def expired(tx: Transaction) -> Sequence[int]:
    """The keys of the records that are due and not yet archived, earliest first."""
    due = select(records.c.key).where(records.c.due_at <= tx.now_micros)
    return integers(tx, due.order_by(records.c.due_at))
