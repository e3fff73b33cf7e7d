"""Finds the linked files in which a change could affect one memory."""

from collections.abc import Collection

from sqlalchemy import bindparam, exists, func, select

from memgui.store.schema import links, placements, records, sources, unsplit
from memgui.store.transaction import Transaction

_PLACED = (
    select(
        *sources.c["link", "path", "stamp"],
        links.c.format,
        records.c.archived_reason.is_not(None)
        | (func.coalesce(placements.c.differs, 0) == 1)
        | links.c.problem.is_not(None)
        | exists().where(unsplit.c.id == records.c.id),
    )
    .outerjoin_from(records, placements, placements.c.id == records.c.id)
    .outerjoin(sources, sources.c.id == func.coalesce(placements.c.source_id, records.c.source_id))
    .outerjoin(links, links.c.id == sources.c.link)
    .where(records.c.id == bindparam("id"))
)
_INDEXES = select(*sources.c["path", "stamp"]).where(
    sources.c.link == bindparam("link"), sources.c.path.like("%memory.md")
)


def stamps_of(
    tx: Transaction, record_id: str, formats: Collection[str]
) -> list[tuple[str, str | None]] | None:
    """The paths of a memory's file and of the indexes that may list it, with their stamps when last read.

    None where those do not settle it. An archived memory, for one, may come back in any file.
    `formats` are those in which a file and its index do settle it.
    """
    for link, path, stamp, file_format, unsettled in tx.execute(_PLACED, {"id": record_id}).all():
        if link is None and not unsettled:
            return []
        if stamp and file_format in formats and not unsettled:
            return [(path, stamp), *map(tuple, tx.execute(_INDEXES, {"link": link}))]
    return None
