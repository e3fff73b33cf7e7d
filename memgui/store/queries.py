"""Finding records, now or at any moment in history."""

from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

import msgspec
from sqlalchemy import (
    ColumnElement,
    FromClause,
    Select,
    Table,
    bindparam,
    exists,
    func,
    literal_column,
    select,
    union,
    union_all,
)

from memgui import fields, times
from memgui.errors import InvalidInputError, NotFoundError
from memgui.model import MERGED, AsOf, Query, Record
from memgui.store import fulltext, rows, schema, sources, usage
from memgui.store.schema import backlinks, events, past, records, texts
from memgui.store.transaction import GIVEN, Transaction, among, to_json
from memgui.times import from_micros, to_micros

RANKED_AT_MOST = 20_000
"""Where more records than this match a search, the newest are ranked."""

T = TypeVar("T")
Conditions = list[ColumnElement[bool]]
Moment = int | ColumnElement[int]

# Building a statement takes longer than running it, so those of a search are kept, with these blanks.
_AT: ColumnElement[int] = bindparam("at")

# A match in the title, topic or tags counts for less than one in the text.
_SCORE: ColumnElement[float] = literal_column("-bm25(fulltext, 1.0, 0.6)")


class Matches(NamedTuple):
    keys: Sequence[int]
    complete: bool = True
    """False if a search matched more records than it ranked."""


def integers(tx: Transaction, statement: Select[Any]) -> Sequence[int]:
    """One column of whole numbers, in order. SQLite packs them, so Python builds no row for each."""
    packed = tx.scalar(select(func.json_group_array(statement.subquery().c[0])))
    return array("q", msgspec.json.decode(packed))


def moment(tx: Transaction, as_of: AsOf | None) -> int:
    """The time from which a view sees the store."""
    if as_of is None:
        return tx.now_micros
    if isinstance(as_of, datetime):
        return to_micros(as_of)
    at = tx.scalar(select(events.c.at).where(events.c.seq <= as_of).order_by(events.c.seq.desc()).limit(1))
    return int(at or 0)


def _versions(as_of: AsOf | None) -> Iterator[tuple[Table, Conditions]]:
    """The tables that hold the versions of that moment, each with what picks them."""
    if as_of is None:
        yield records, []
    elif isinstance(as_of, datetime):
        at = to_micros(as_of)
        yield records, [records.c.since <= at]
        yield past, [past.c.since <= at, past.c.until > at]
    else:
        yield records, [records.c.seq <= as_of]
        yield past, [past.c.seq <= as_of, past.c.until_seq > as_of]


def active(table: FromClause, at: Moment) -> ColumnElement[bool]:
    return table.c.archived_reason.is_(None) & (table.c.due_at.is_(None) | (table.c.due_at > at))


def _ever_secret() -> Select[Any]:
    """The keys of the records that are or were secret, and of the copies merged into those."""
    marked = union(*(select(t.c.key).where(t.c.secrecy == "secret") for t in (records.alias(), past.alias())))
    found = select(marked.subquery().c.key).cte(recursive=True, nesting=True)
    kept, copy = records.alias(), records.alias()
    copies = (
        select(copy.c.key)
        .join_from(found, kept, kept.c.key == found.c.key)
        .join(backlinks, backlinks.c.target == kept.c.id)
        .join(copy, copy.c.key == backlinks.c.record)
        .where(copy.c.archived_reason == MERGED)
    )
    return select(found.union(copies).c.key)


def filters(table: FromClause, query: Query, at: Moment) -> Conditions:
    """Everything in a query but its text and its moment."""
    equal = {"scope": query.scope, "namespace": query.namespace, "kind": query.kind, "layer": query.layer}
    equal |= {"retention": query.retention, "session_id": query.session}
    conditions = [table.c[name] == value for name, value in equal.items() if value is not None]
    if query.state != "all":
        conditions.append(active(table, at) if query.state == "active" else ~active(table, at))
    if query.topic is not None:
        conditions.append(schema.under_topic(table, query.topic))
    if query.tag is not None:
        tag = func.json_each(table.c.tags).table_valued("value")
        conditions += [table.c.tags.is_not(None), exists(select(tag.c.value).where(tag.c.value == query.tag))]
    if query.source is not None:
        conditions.append(sources.within(table, query.source))
    if query.held:
        conditions.append(table.c.legal_hold == 1)
    if query.without_secrets:
        now_only = query.state == "active" and query.as_of is None
        conditions.append(table.c.secrecy != "secret" if now_only else table.c.key.not_in(_ever_secret()))
    for column, start, end in (
        (table.c.created_at, query.created_from, query.created_to),
        (table.c.fades_at, query.fades_from, query.fades_to),
    ):
        conditions += [column >= to_micros(start)] if start else []
        conditions += [column <= to_micros(end)] if end else []
    return conditions


def _views(tx: Transaction, query: Query) -> list[tuple[Table, Conditions]]:
    return _views_at(query, moment(tx, query.as_of))


def _kept(build: Callable[..., T]) -> Callable[..., T]:
    """Keep what `build` makes of a query's filters. Not for a source, whose path depends on the moment."""
    cached = lru_cache(32)(build)
    return lambda query, *rest: (build if query.source else cached)(
        msgspec.structs.replace(query, text=""), *rest
    )


def _views_at(query: Query, at: Moment) -> list[tuple[Table, Conditions]]:
    return [(table, picks + filters(table, query, at)) for table, picks in _versions(query.as_of)]


def _sort_value(tx: Transaction, table: Table, query: Query) -> ColumnElement[Any]:
    match query.sort:
        case "kind":
            return table.c.kind
        case "text":
            start = func.ltrim(func.substr(func.coalesce(texts.c.title, texts.c.text), 1, 40), "-*#>`[ ")
            return select(func.lower(start)).where(texts.c.id == table.c.text_id).scalar_subquery()
        case "fades":
            return func.coalesce(table.c.fades_at, 1 << 62)
        case "fidelity":
            # The share of its decline that a record has behind it orders records as fidelity does.
            decline = schema.last_used(table) + tx.settings.decay.grace_days * times.MICROS_PER_DAY
            return func.coalesce((decline - moment(tx, query.as_of)) / (table.c.fades_at - decline), 1e9)
        case _:
            return table.c.updated_at


def _listed(tx: Transaction, query: Query, limit: int | None, only: Iterable[int] | None) -> Sequence[int]:
    parts = []
    for table, conditions in _views(tx, query):
        value = _sort_value(tx, table, query)
        conditions += [] if only is None else [among(table.c.key, only)]
        if value is table.c.updated_at and limit is None and len(conditions) > 1:
            value += 0  # to filter every row, reading the table is ten times as fast as following the dates
        parts.append(select(table.c.key, value.label("value")).where(*conditions))
    found = (union_all(*parts) if len(parts) > 1 else parts[0]).subquery()
    order = (found.c.value.desc(), found.c.key) if query.descending else (found.c.value, found.c.key.desc())
    return integers(tx, select(found.c.key).order_by(*order).limit(limit))


def _hits(table: Table, conditions: Conditions, expression: Any, *columns: Any) -> Select[Any]:
    index = schema.fulltext
    return (
        select(*columns)
        .join_from(index, events, events.c.seq == index.c.rowid)
        .join(table, (table.c.key == events.c.record) & (table.c.text_id + 0 == index.c.rowid))
        .where(index.c.fulltext.match(expression), *conditions)
    )


@_kept
def _scoring(query: Query) -> Iterable[Select[Any]]:
    statements = []
    for table, conditions in _views_at(query, _AT):
        hits = _hits(table, conditions, bindparam("terms"), table.c.key, _SCORE.label("score"))
        newest = hits.order_by(schema.fulltext.c.rowid.desc()).limit(bindparam("most")).subquery()
        statements.append(select(func.json_group_array(newest.c.key), func.json_group_array(newest.c.score)))
    return statements


def scored(tx: Transaction, query: Query, limit: int | None = None) -> tuple[dict[int, float], bool]:
    """The relevance of each matching record, best first, and whether all matches were ranked."""
    terms = fulltext.expressions(query.text, typing=query.typing)
    scores: dict[int, float] = {}
    complete = True
    for table, conditions in () if terms else _views(tx, query):
        scores |= dict.fromkeys(_containing(tx, table, conditions, query.text.strip()), 1.0)
    for statement in _scoring(query) if terms else ():
        for operator in (" OR ", " AND "):
            blanks = {"at": moment(tx, query.as_of), "terms": operator.join(terms), "most": RANKED_AT_MOST}
            keys, values = map(msgspec.json.decode, tx.execute(statement, blanks).one())
            scores.update(zip(keys, values, strict=True))
            complete = complete and len(keys) < RANKED_AT_MOST
            # When a common word fills the ranking, older records that have every word still belong in it.
            if complete or len(terms) == 1:
                break
    best = sorted(scores, key=scores.__getitem__, reverse=True)[:limit]
    return {key: scores[key] for key in best}, complete


@_kept
def _owning(query: Query) -> Iterable[Select[Any]]:
    return [
        select(func.json_group_array(events.c.seq), func.json_group_array(table.c.key))
        .join_from(events, table, (table.c.key == events.c.record) & (table.c.text_id + 0 == events.c.seq))
        .where(events.c.seq.in_(GIVEN), *conditions)
        for table, conditions in _views_at(query, _AT)
    ]


def owners(tx: Transaction, query: Query, text_ids: Iterable[int]) -> dict[int, int]:
    """For each of these texts that a record matching the filters has at that moment, the record's key."""
    found: dict[int, int] = {}
    blanks = {"at": moment(tx, query.as_of), "given": to_json(list(text_ids))}
    for statement in _owning(query):
        found.update(zip(*map(msgspec.json.decode, tx.execute(statement, blanks).one()), strict=True))
    return found


@_kept
def _neighbours(query: Query, distance: int) -> Select[Any]:
    other, near = records.alias("other"), []
    conditions = filters(other, query, _AT)
    for side, order in (
        (other.c.key < records.c.key, other.c.key.desc()),
        (other.c.key > records.c.key, other.c.key),
    ):
        same = select(other.c.key).where(other.c.session_id == records.c.session_id, side, *conditions)
        near.append(same.order_by(order).limit(1).offset(distance - 1).scalar_subquery())
    return select(records.c.key, *near).where(records.c.key.in_(GIVEN), records.c.session_id.is_not(None))


def turns_around(
    tx: Transaction, query: Query, keys: Iterable[int], reach: int
) -> list[tuple[int, int, int]]:
    """(key, neighbour, distance) for the records just before and after these in their session."""
    blanks = {"at": tx.now_micros, "given": to_json(list(keys))}
    return [
        (key, neighbour, distance)
        for distance in range(1, reach + 1)
        for key, *neighbours in tx.execute(_neighbours(query, distance), blanks)
        for neighbour in neighbours
        if neighbour
    ]


def holding_exactly(tx: Transaction, query: Query, term: str) -> list[int]:
    """The records whose text has this very term, and not just its words."""
    literal = (
        func.instr(
            func.lower(select(texts.c.text).where(texts.c.id == events.c.seq).scalar_subquery()), term.lower()
        )
        > 0
    )
    phrase = fulltext.phrase(term)
    return [
        key
        for table, conditions in _views(tx, query)
        for key in tx.column(_hits(table, [*conditions, literal], phrase, table.c.key).limit(200))
    ]


def with_field(tx: Transaction, field: str, topic: str | None) -> Sequence[int]:
    return integers(tx, select(records.c.key).where(records.c.field == field, records.c.topic == topic))


def changed_since(tx: Transaction, seq: int) -> Sequence[int]:
    return integers(tx, select(events.c.record).where(events.c.seq > seq).distinct())


def _containing(tx: Transaction, table: Table, conditions: Conditions, symbols: str) -> Sequence[int]:
    """The index has no symbols or emoji, so a query of nothing else is looked for directly."""
    found = select(table.c.key).join_from(table, texts, texts.c.id == table.c.text_id)
    found = found.where(*conditions, func.instr(texts.c.text, symbols) > 0)
    return integers(tx, found.order_by(table.c.key.desc()).limit(RANKED_AT_MOST))


Ranking = Callable[[Transaction, Query, int | None], tuple[dict[int, float], bool]]
"""What `scored` is: search with meaning has the same shape."""


def find(
    tx: Transaction,
    query: Query,
    limit: int | None = None,
    only: Sequence[int] | None = None,
    ranking: Ranking = scored,
) -> Matches:
    """The keys of the matching records in order, out of all records or of `only`."""
    if not query.text.strip():
        return Matches(_listed(tx, query, limit, only))
    scores, complete = ranking(tx, query, None if query.sort or only is not None else limit)
    if only is not None:
        return Matches(_listed(tx, query, limit, scores.keys() & only), complete)
    return Matches(_listed(tx, query, limit, scores) if query.sort else list(scores), complete)


def count(tx: Transaction, query: Query) -> int:
    terms = fulltext.expressions(query.text, typing=query.typing)
    if query.text.strip() and not terms:
        return len(find(tx, query).keys)
    counts = (
        _hits(table, conditions, " OR ".join(terms), func.count())
        if terms
        else select(func.count()).select_from(table).where(*conditions)
        for table, conditions in _views(tx, query)
    )
    return sum(map(tx.scalar, counts))


def _seen(tx: Transaction, as_of: AsOf | None, picked: Any) -> dict[int, Record]:
    """The records that `picked(table)` selects, as a reader of that moment saw them."""
    at = moment(tx, as_of)
    versions = [
        one for table, picks in _versions(as_of) for one in rows.load(tx, *picks, *picked(table), table=table)
    ]
    if as_of is None:
        return {version.key: version.seen_at(at) for version in versions}
    used, then = usage.latest(tx, (version.key for version in versions), at), from_micros(at)
    return {
        one.key: rows.with_decay(
            usage.with_usage(one.seen_at(at), used.get(one.key)), tx.settings.decay, then
        )
        for one in versions
    }


def by_key(tx: Transaction, keys: Sequence[int], as_of: AsOf | None = None) -> dict[int, Record]:
    """The records with these keys, in the order given."""
    if as_of is None:
        found = {one.key: one.seen_at(tx.now_micros) for one in rows.having(tx, "key", keys)}
    else:
        found = _seen(tx, as_of, lambda table: [among(table.c.key, keys)])
    return {key: found[key] for key in keys if key in found}


def by_subject(
    tx: Transaction, subject: dict[str, str | None], as_of: AsOf | None = None, *, secrets: bool = True
) -> Record | None:
    """The active record whose fields have exactly these values: the user's own, else the latest."""
    found = _seen(tx, as_of, lambda table: [table.c[name] == value for name, value in subject.items()])
    if not secrets:
        found = {
            key: found[key] for key in _listed(tx, Query(as_of=as_of, without_secrets=True), None, found)
        }
    candidates = [
        (one.origin == "user", one.updated_at, key) for key, one in found.items() if one.state == "active"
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
    """`resolve` for many ids, without repeats. The whole ones take one query together."""
    given = list(given)
    whole = {
        found
        for table in tables or (records,)
        for found in tx.column(select(table.c.id).where(among(table.c.id, given)))
    }
    return list(dict.fromkeys(one if one in whole else resolve(tx, one, *tables, noun=noun) for one in given))


def keys_of(tx: Transaction, ids: Iterable[str]) -> Sequence[int]:
    return integers(tx, select(records.c.key).where(among(records.c.id, ids)))


def ids_of(tx: Transaction, keys: Iterable[int]) -> list[str]:
    return tx.column(select(records.c.id).where(among(records.c.key, keys)))


def by_id(tx: Transaction, ids: Iterable[str]) -> dict[str, Record]:
    return {key: version.seen_at(tx.now_micros) for key, version in rows.by_id(tx, ids).items()}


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


def tally(tx: Transaction, query: Query, field: str) -> dict[str, int]:
    """How many of the records that match now have each value of a field, the commonest first."""
    counted = select(records.c[field], func.count()).where(*filters(records, query, tx.now_micros))
    return dict(map(tuple, tx.execute(counted.group_by(records.c[field]).order_by(func.count().desc()))))


class Cohort(NamedTuple):
    """Records of one layer that decay alike."""

    layer: str
    size: int
    fidelity: float
    recalls: int
    links: int


def cohorts(tx: Transaction, query: Query) -> list[Cohort]:
    idle_days = (tx.now_micros - schema.last_used(records)) / float(times.MICROS_PER_DAY)
    idle = func.iif(records.c.fades_at.is_(None), 0, func.round(idle_days))
    alike = records.c.layer, idle, records.c.intensity, records.c.recall_days
    sums = func.count(), func.sum(records.c.recall_count), func.total(func.json_array_length(records.c.links))
    found = select(*alike, *sums).where(*filters(records, query, tx.now_micros)).group_by(*alike)
    decay = tx.settings.decay
    return [
        Cohort(layer, size, decay.fidelity_after(days, decay.stability(intensity, used)), recalls, int(links))
        for layer, days, intensity, used, size, recalls, links in tx.execute(found)
    ]
