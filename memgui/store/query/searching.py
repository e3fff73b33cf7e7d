"""Finding and ranking records by their words."""

import math
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import Any, TypeVar

import msgspec
from sqlalchemy import ColumnElement, Select, Table, bindparam, func, literal_column, select

from memgui.model import Query
from memgui.store import schema
from memgui.store.query import fulltext, rarest_words
from memgui.store.query.filtering import Conditions, filters, moment, views
from memgui.store.query.packed import integers
from memgui.store.schema import events, records, texts
from memgui.store.transaction import GIVEN, Transaction, among, to_json

T = TypeVar("T")

RANKED_AT_MOST = 20_000
"""Where more records than this match a search, it gives only the best, or as many as its limit asks for."""
_SCORED_AT_MOST = 100_000
"""Where more texts than this match, those with the rarest words, or with most of them, are scored."""
_LOOKED_UP_AT_ONCE = 1000
_EXACT_AT_MOST = 200
_ALL = -1
_SCREENFUL = 30
_SHARING_AT_MOST = 500

# Building a statement takes longer than running it, so those of a search are kept, with these blanks.
_AT: ColumnElement[int] = bindparam("at")

_SCORE: ColumnElement[int] = literal_column(fulltext.SCORE)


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
    statements = []
    for table, conditions in views(query, _AT):
        hits = _hits(table, conditions, bindparam("terms"), table.c.key, _SCORE.label("score"))
        key, score = hits.order_by(schema.fulltext.c.rowid.desc()).limit(bindparam("most")).subquery().c
        statements.append(select(func.json_group_array(key), func.json_group_array(score)))
    return statements


def scored(tx: Transaction, query: Query, limit: int | None = None) -> tuple[dict[int, float], bool]:
    """The relevance of the matching records, best first, and whether only `limit` left any out."""
    scores, complete = _ranked(tx, query, expressions := fulltext.expressions(tx, query), limit)
    if not expressions.every_word and len(scores) < _SCREENFUL:  # what the filters leave has other words
        scores, complete = _ranked(tx, query, fulltext.expressions(tx, query, every_word=True), limit)
    best = sorted(scores, key=scores.__getitem__, reverse=True)[:limit]
    return {key: scores[key] for key in best}, complete


def _ranked(
    tx: Transaction, query: Query, expressions: fulltext.Expressions, limit: int | None
) -> tuple[dict[int, float], bool]:
    at, scores = moment(tx, query.as_of), dict[int, float]()
    if not expressions.terms:
        for table, conditions in views(query, at):
            keys = _containing(tx, table, conditions, query.text.strip(), RANKED_AT_MOST)
            scores |= dict.fromkeys(keys, 1.0)
        return scores, len(scores) < RANKED_AT_MOST
    # A letter or two alone have no best match, and the next key replaces what they find.
    first_letters = len(expressions.terms) == 1 and not expressions.every_word
    may_be_many = not first_letters and tx.last_seq() > RANKED_AT_MOST
    if may_be_many and (best := _best_of_many(tx, query, expressions, limit)):
        return best, False
    most = RANKED_AT_MOST // 4 if first_letters else _ALL
    blanks = {"at": at, "terms": " OR ".join(expressions.terms), "most": most}
    for statement in _scoring(query):
        scores.update(zip(*map(msgspec.json.decode, tx.execute(statement, blanks).one()), strict=True))
    return scores, expressions.every_word


def _best_of_many(
    tx: Transaction, query: Query, expressions: fulltext.Expressions, limit: int | None
) -> dict[int, float]:
    """The best matches. Nothing if the words, or the filters, leave few enough to rank them all."""
    wanted = max(RANKED_AT_MOST // 4, 2 * (limit or 0))
    most = RANKED_AT_MOST if expressions.every_word else wanted
    counted = expressions.terms if expressions.every_word else expressions.terms[:-1]
    sizes = {term: rarest_words.size(tx, term) for term in counted}
    sizes.setdefault(expressions.terms[-1], tx.last_seq())  # known to be common, and slow to count
    if (matches := sum(sizes.values())) <= max(most, wanted):
        return {}
    room = _SCORED_AT_MOST if expressions.every_word else most
    if len(sizes) == 1:  # only scoring tells its matches apart, unless most texts have it and it says nothing
        room = max(room, tx.last_seq() // 2)
    if (
        not expressions.every_word
        and _SCREENFUL <= (finished := sum(map(sizes.__getitem__, counted))) <= RANKED_AT_MOST
    ):
        # The finished words lead. The letters being typed only rank their matches, until the next key.
        either = " OR ".join(counted)
        sizes, room = {f"({either}) AND ({either} OR {expressions.terms[-1]})": finished}, finished
    leading = rarest_words.leading(tx, sizes, wanted, room)
    text_ids, scores = list(leading.scores), dict[int, float]()
    for start in range(0, len(text_ids), _LOOKED_UP_AT_ONCE):
        keys = owners(tx, query, batch := text_ids[start : start + _LOOKED_UP_AT_ONCE])
        scores |= {keys[text_id]: leading.scores[text_id] for text_id in batch if text_id in keys}
        share = len(scores) / (start + len(batch))
        if limit and len(scores) >= limit and (leading.exact or share * matches > most):
            return scores
    return scores if not limit and len(scores) * matches > most * len(text_ids) else {}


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
    """The records up to `reach` before and after these in their session, as (key, neighbour, distance)."""
    blanks = {"at": tx.now_micros, "given": to_json(list(keys))}
    return [
        (key, neighbour, distance)
        for distance in range(1, reach + 1)
        for key, *neighbours in tx.execute(_neighbours(query, distance), blanks)
        for neighbour in neighbours
        if neighbour
    ]


def holding_exactly(tx: Transaction, query: Query, term: str, leading: Iterable[int]) -> list[int]:
    """The records whose text has this very term, and not just its words. Of many, those in `leading`."""

    def has_it(table: Table) -> ColumnElement[bool]:
        written = select(texts.c.text).where(texts.c.id == table.c.text_id).scalar_subquery()
        return func.instr(func.lower(written), term.lower()) > 0

    found = []
    for table, conditions in views(query, moment(tx, query.as_of)):
        conditions.append(has_it(table))
        keys = tx.column(_hits(table, conditions, fulltext.phrase(term), table.c.key).limit(_EXACT_AT_MOST))
        if len(keys) == _EXACT_AT_MOST:
            keys = tx.column(select(table.c.key).where(among(table.c.key, leading), *conditions))
        found += keys
    return found


def _containing(
    tx: Transaction, table: Table, conditions: Conditions, symbols: str, most: int | None
) -> Sequence[int]:
    """The index has no symbols or emoji, so a query of nothing else is looked for directly."""
    found = select(table.c.key).join_from(table, texts, texts.c.id == table.c.text_id)
    found = found.where(*conditions, func.instr(texts.c.text, symbols) > 0)
    return integers(tx, found.order_by(table.c.key.desc()).limit(most))


def sharing_most(tx: Transaction, query: Query, terms: Sequence[str], limit: int) -> list[int]:
    """The records that have most of these words. It seldom takes longer in a large store."""
    shares: dict[int, float] = defaultdict(float)

    def credit(phrases: list[str]) -> int:
        found = sorted(rarest_words.newest(tx, " AND ".join(phrases), _SHARING_AT_MOST), reverse=True)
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
