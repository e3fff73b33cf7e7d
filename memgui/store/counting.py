"""How many records a query has."""

from typing import NamedTuple

from sqlalchemy import Table, func, select

from memgui import times
from memgui.model import Query
from memgui.store import schema, searching
from memgui.store.filtering import by_fading_date, filters, moment, views
from memgui.store.schema import records, tallies
from memgui.store.transaction import Transaction


def _counted_in(query: Query) -> Table:
    """`tallies`, if it has every column that the query asks about."""
    asked = query.as_of, query.topic, query.tag, query.session, query.created_from, query.created_to
    ever_secret = query.without_secrets and query.state != "active"
    simple = all(one is None for one in (*asked, query.fades_from, query.fades_to)) and not ever_secret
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
        .where(*conditions, *[schema.IN_ANY_BLOCK] * (table is records and by_fading_date(query)))
        for table, conditions in views(query, moment(tx, query.as_of))
    )
    return sum(map(tx.scalar, counts))


def tally(tx: Transaction, query: Query, field: str) -> dict[str, int]:
    """How many of the records that match now have each value of a tallied field, the commonest first."""
    table = _counted_in(query)
    size = func.sum(tallies.c.size) if table is tallies else func.count()
    counted = select(table.c[field], size).where(*filters(table, query, tx.now_micros))
    return dict(map(tuple, tx.execute(counted.group_by(table.c[field]).order_by(size.desc()))))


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
