"""Finding and ranking records by their words."""

import math
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import Any, TypeVar

import msgspec
from sqlalchemy import ColumnElement, Select, Table, bindparam, func, literal_column, select, text

from memgui.model import Query
from memgui.store import fulltext, schema
from memgui.store.filtering import Conditions, filters, moment, views
from memgui.store.packed import integers
from memgui.store.schema import events, records, texts
from memgui.store.transaction import GIVEN, Transaction, to_json

T = TypeVar("T")

RANKED_AT_MOST = 20_000
"""Where more records than this match a search, those stored last are ranked."""
_SCREENFUL = 30
_SHARING_AT_MOST = 500
_NEWER_THAN_ALL = (1 << 63) - 1

# Building a statement takes longer than running it, so those of a search are kept, with these blanks.
_AT: ColumnElement[int] = bindparam("at")

# A match in the title, topic or tags counts for less than one in the text. Whole numbers print faster.
_SCORE: ColumnElement[int] = literal_column("CAST(-1e12 * bm25(fulltext, 1.0, 0.6) AS INTEGER)")


def _kept(build: Callable[..., T]) -> Callable[..., T]:
    """Keep what `build` makes of a query's filters. Not for a source, whose path is resolved each time."""
    cached = lru_cache(32)(build)
    return lambda query, *rest: (build if query.source else cached)(
        msgspec.structs.replace(query, text=""), *rest
    )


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
    statements, text_id = [], schema.fulltext.c.rowid
    for table, conditions in views(query, _AT):
        conditions.append(text_id < bindparam("before"))
        hits = _hits(table, conditions, bindparam("terms"), table.c.key, _SCORE.label("score"), text_id)
        key, score, found_id = hits.order_by(text_id.desc()).limit(bindparam("most")).subquery().c
        statements.append(
            select(func.json_group_array(key), func.json_group_array(score), func.min(found_id))
        )
    return statements


def scored(tx: Transaction, query: Query, limit: int | None = None) -> tuple[dict[int, float], bool]:
    """The relevance of each matching record, best first, and whether all matches were ranked."""
    scores, complete = _ranked(tx, query, expressions := fulltext.expressions(tx, query))
    if not expressions.every_word and len(scores) < _SCREENFUL:  # what the filters leave has other words
        scores, complete = _ranked(tx, query, fulltext.expressions(tx, query, every_word=True))
    best = sorted(scores, key=scores.__getitem__, reverse=True)[:limit]
    return {key: scores[key] for key in best}, complete


def _ranked(
    tx: Transaction, query: Query, expressions: fulltext.Expressions
) -> tuple[dict[int, float], bool]:
    terms, complete = expressions
    at = moment(tx, query.as_of)
    most = RANKED_AT_MOST if complete else RANKED_AT_MOST // 4  # the next key replaces such a ranking
    scores: dict[int, float] = {}
    for table, conditions in () if terms else views(query, at):
        keys = _containing(tx, table, conditions, query.text.strip(), RANKED_AT_MOST)
        scores |= dict.fromkeys(keys, 1.0)
        complete = complete and len(keys) < RANKED_AT_MOST
    for statement in _scoring(query) if terms else ():
        before = _NEWER_THAN_ALL
        for operator in (" OR ", " AND "):
            blanks = {"at": at, "terms": operator.join(terms), "most": most, "before": before}
            *packed, before = tx.execute(statement, blanks).one()
            keys, values = map(msgspec.json.decode, packed)
            scores.update(zip(keys, values, strict=True))
            full = len(keys) == most
            complete = complete and not full
            # When a common word fills the ranking, older records that have every word still belong in it.
            if not full or len(terms) == 1:
                break
    return scores, complete


@_kept
def _owning(query: Query) -> Iterable[Select[Any]]:
    return [
        select(func.json_group_array(events.c.seq), func.json_group_array(table.c.key))
        .join_from(events, table, (table.c.key == events.c.record) & (table.c.text_id + 0 == events.c.seq))
        .where(events.c.seq.in_(GIVEN), *conditions)
        for table, conditions in views(query, _AT)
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
        for table, conditions in views(query, moment(tx, query.as_of))
        for key in tx.column(_hits(table, [*conditions, literal], phrase, table.c.key).limit(200))
    ]


def _containing(
    tx: Transaction, table: Table, conditions: Conditions, symbols: str, most: int | None
) -> Sequence[int]:
    """The index has no symbols or emoji, so a query of nothing else is looked for directly."""
    found = select(table.c.key).join_from(table, texts, texts.c.id == table.c.text_id)
    found = found.where(*conditions, func.instr(texts.c.text, symbols) > 0)
    return integers(tx, found.order_by(table.c.key.desc()).limit(most))


_NEWEST_WITH = text(
    "SELECT json_group_array(rowid) FROM "
    "(SELECT rowid FROM fulltext WHERE fulltext MATCH :words ORDER BY rowid DESC LIMIT :most)"
)


def sharing_most(tx: Transaction, query: Query, terms: Sequence[str], limit: int) -> list[int]:
    """The records that have most of these words. It seldom takes longer in a large store."""
    shares: dict[int, float] = defaultdict(float)

    def credit(phrases: list[str]) -> int:
        blanks = {"words": " AND ".join(phrases), "most": _SHARING_AT_MOST}
        found = msgspec.json.decode(tx.execute(_NEWEST_WITH, blanks).scalar_one())
        weight = len(phrases) / math.log(len(found) + 8)  # a rare word counts for up to three common ones
        for text_id in found:
            shares[text_id] += weight
        return len(found)

    common = [phrase for phrase in map(fulltext.phrase, terms) if credit([phrase]) == _SHARING_AT_MOST]
    if len(common) > 1:  # alone, these lead only to new records
        credit(common)
    best = sorted(shares, key=shares.__getitem__, reverse=True)[: _SHARING_AT_MOST // 5]
    keys = owners(tx, query, best)
    if len(keys) < limit and len(best) < len(shares):  # old revisions or archived copies have crowded it
        return list(scored(tx, msgspec.structs.replace(query, text=" ".join(terms)), limit)[0])
    return [keys[text_id] for text_id in best if text_id in keys][:limit]


def every_match(tx: Transaction, query: Query) -> Sequence[int]:
    """The keys of all records that match, in no order."""
    terms, found = fulltext.expressions(tx, query, every_word=True).terms, array("q")
    for table, conditions in views(query, moment(tx, query.as_of)):
        if terms:
            found.extend(integers(tx, _hits(table, conditions, " OR ".join(terms), table.c.key)))
        else:
            found.extend(_containing(tx, table, conditions, query.text.strip(), None))
    return found


def count(tx: Transaction, query: Query) -> int:
    """How many records match, however many of them are ranked."""
    if not (terms := fulltext.expressions(tx, query).terms):
        return len(every_match(tx, query))
    found = views(query, moment(tx, query.as_of))
    return sum(tx.scalar(_hits(*view, " OR ".join(terms), func.count())) for view in found)


Ranking = Callable[[Transaction, Query, int | None], tuple[dict[int, float], bool]]
"""What `scored` is: search with meaning has the same shape."""
