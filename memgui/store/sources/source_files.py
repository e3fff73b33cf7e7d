"""The files that memories came from."""

import os
from pathlib import Path

from sqlalchemy import ColumnElement, FromClause, exists, func, select, union

from memgui.model import Source
from memgui.store.schema import file_versions, journal, past, records, sources
from memgui.store.transaction import Transaction

REPLACED = "replaced by an import"
"""Why a memory is archived when a file that covers it does not have it."""


class Ids:
    """Finds or adds the row of `sources` for each path, once per transaction."""

    def __init__(self, tx: Transaction) -> None:
        self._tx = tx
        self._known: dict[str, int] = {}

    def of(self, source: Source | None) -> int | None:
        if source is None:
            return None
        if source.path not in self._known:
            found = self._tx.scalar(select(sources.c.id).where(sources.c.path == source.path))
            self._known[source.path] = (
                found or self._tx.execute(sources.insert(), {"path": source.path}).lastrowid
            )
        return self._known[source.path]


def within(table: FromClause, place: str) -> ColumnElement[bool]:
    """The condition that a row came from a file, from anywhere in a folder, or from files of that name.

    An empty `place` means from no file.
    """
    if not place:
        return table.c.source_id.is_(None)
    path = str(Path(place).expanduser().resolve())
    folder, ending = path.rstrip(os.sep) + os.sep, os.sep + place
    matching = (
        (sources.c.path == path)
        | (func.substr(sources.c.path, 1, len(folder)) == folder)
        | (func.substr(sources.c.path, -len(ending)) == ending)
    )
    return table.c.source_id.in_(select(sources.c.id).where(matching))


def is_linked(table: FromClause) -> ColumnElement[bool]:
    """The condition that a row came from a linked file."""
    return exists().where(sources.c.id == table.c.source_id, sources.c.link.is_not(None))


def known_path(tx: Transaction, path: str, digest: str) -> str | None:
    """The path under which this file was imported before: its own, a copy's, or the one it moved from.

    The same rules in another project are other memories, unless the first project's file is gone.
    """
    if tx.scalar(select(sources.c.id).where(sources.c.path == path)):
        return path
    content = digest.partition(":")[0]
    same = select(sources.c.path, sources.c.digest).where(
        sources.c.digest.between(f"{content}:", f"{content};"), sources.c.link.is_(None)
    )
    return next(
        (row.path for row in tx.execute(same) if row.digest == digest or not Path(row.path).exists()), None
    )


def note_import(tx: Transaction, known_as: str, path: str, digest: str) -> None:
    """Record the present path and digest of an imported file that the store knows as `known_as`."""
    tx.execute(sources.update().where(sources.c.path == known_as).values(path=path, digest=digest))


def note_lines(tx: Transaction, lines: list[tuple[int, str]]) -> None:
    """Record where unchanged memories now stand in their file. That is no change to them."""
    if lines:
        tx.sql("UPDATE records SET source_line = ? WHERE id = ?", lines)


def delete_unused(tx: Transaction) -> None:
    users = past, journal, file_versions
    elsewhere = union(*(select(t.c.source_id).where(t.c.source_id.is_not(None)) for t in users))
    in_records = exists().where(records.c.source_id == sources.c.id)
    tx.execute(sources.delete().where(~in_records, sources.c.link.is_(None), sources.c.id.not_in(elsewhere)))
