"""How many records a query has."""

from sqlalchemy import Table, func, select

from memgui.model import Query
from memgui.store import schema
from memgui.store.query import searching
from memgui.store.query.filtering import by_fading_date, filters, moment, views
from memgui.store.schema import records, tallies
from memgui.store.transaction import Transaction


def _counted_in(query: Query) -> Table:
    """`tallies`, if it has every column that the query asks about."""
    asked = query.as_of, query.topic, query.tag, query.session, query.created_from, query.created_to
    ever_secret = query.without_secrets and query.state != "active"
    simple = all(value is None for value in (*asked, query.fades_from, query.fades_to)) and not ever_secret
    return tallies if simple else records


def count(tx: Transaction, query: Query) -> int:
    if query.text.strip():
        return searching.count(tx, query)
    if _counted_in(query) is tallies:
        return int(
            tx.scalar(select(func.total(tallies.c.size)).where(*filters(tallies, query, tx.now_micros)))
        )
    counts = (
        select(func.count())
        .select_from(table)
        .where(*conditions, *([schema.IN_ANY_BLOCK] if table is records and by_fading_date(query) else []))
        for table, conditions in views(query, moment(tx, query.as_of))
    )
    return sum(map(tx.scalar, counts))


def tally(tx: Transaction, query: Query, field: str) -> dict[str, int]:
    """How many of the records that match now have each value of a tallied field, the commonest first."""
    table = _counted_in(query)
    size = func.sum(tallies.c.size) if table is tallies else func.count()
    counted = select(table.c[field], size).where(*filters(table, query, tx.now_micros))
    return dict(map(tuple, tx.execute(counted.group_by(table.c[field]).order_by(size.desc()))))
