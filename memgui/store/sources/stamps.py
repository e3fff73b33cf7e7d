"""How far the store has read its linked files, for all of them at once."""

from collections import defaultdict
from collections.abc import Iterable

from sqlalchemy import select, union

from memgui.store.schema import placements, sources, unsplit
from memgui.store.transaction import Transaction, among


def read(tx: Transaction, link_ids: Iterable[int]) -> dict[int, dict[str, tuple[str, int]]]:
    """By link and path, each file's stamp when it was last read, and how many bytes of a log were read."""
    found = select(*sources.c["link", "path", "stamp", "read_to"]).where(
        among(sources.c.link, link_ids), sources.c.stamp.is_not(None)
    )
    by_link: dict[int, dict[str, tuple[str, int]]] = defaultdict(dict)
    for link_id, path, stamp, read_to in tx.execute(found):
        by_link[link_id][path] = stamp, read_to or 0
    return by_link


def links_held_up(tx: Transaction) -> set[int]:
    """The links with a change that a memory could not follow, or a memory that is yet to be split."""
    files = select(placements.c.source_id)
    held_up = union(
        files.where(placements.c.differs == 1), files.where(placements.c.id.in_(select(unsplit.c.id)))
    )
    return set(tx.column(select(sources.c.link).where(sources.c.id.in_(held_up))))
