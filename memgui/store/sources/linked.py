"""Linked sources, their files, and where each memory stands in them."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct, structs
from sqlalchemy import ColumnElement, func, select

from memgui.store.query import filtering
from memgui.store.schema import file_versions, journal, landmarks, links, past, placements, records
from memgui.store.schema import sources as files
from memgui.store.sources import source_files
from memgui.store.transaction import Transaction, among, to_json

LOCK = "sources.lock"
"""In the private folder. Whoever syncs, writes back or changes a link holds it."""
UNREAD = {"stamp": func.iif(files.c.stamp.is_(None), None, "unread"), "read_to": None}
"""For files that were there, and must be read again whatever their stamp."""


class LinkedSource(Struct, frozen=True):
    """An agent's file, folder or database that the store follows. It is also called a link."""

    id: int
    path: str
    format: str
    agent: str
    project: str | None
    problem: str | None
    """Why it is offline."""
    paused: bool
    lost: int
    """How many memories its agent removed at a stroke, until the user has dealt with that."""
    whole_at: int | None
    symlinks: str | None


class File(Struct, frozen=True):
    """One file of a linked source, as it was last read."""

    id: int
    path: str
    stamp: str | None
    problem: str | None
    read_to: int | None
    skipped: str | None


class Placement(Struct, frozen=True):
    """Where a memory stands in a linked file, and how the two last compared."""

    id: str
    """The memory's. It outlives a forgotten memory until the file has lost it too."""
    source_id: int
    line: int
    """For a database, how many of the row's versions have been read."""
    fingerprint: int
    shape: int
    agreed: int
    """The state of the memory when it last agreed with the file."""
    seq: int
    """The memory's version at that time. If it is still that one, nothing needs comparing."""
    present: bool
    whole: bool
    differs: bool = False
    """The file has changed, and the memory could not follow."""


def every(tx: Transaction) -> list[LinkedSource]:
    return [LinkedSource(*row) for row in tx.execute(select(links).order_by(links.c.id))]


def get(tx: Transaction, link_id: int) -> LinkedSource | None:
    row = tx.execute(select(links).where(links.c.id == link_id)).first()
    return LinkedSource(*row) if row else None


def add(tx: Transaction, **values: Any) -> LinkedSource:
    return LinkedSource(*tx.execute(links.insert().values(paused=0, lost=0, **values).returning(links)).one())


def change(tx: Transaction, link_id: int, **values: Any) -> None:
    tx.execute(links.update().where(links.c.id == link_id).values(**values))


def remove(tx: Transaction, link_id: int) -> None:
    """Delete a link and its placements. The memories and the files' versions stay."""
    tx.execute(placements.delete().where(placements.c.source_id.in_(_file_ids(link_id))))
    unset = dict.fromkeys(
        ("link", "collection", "read_only", "cut", "read_to", "stamp", "problem", "skipped")
    )
    tx.execute(files.update().where(files.c.link == link_id).values(**unset))
    tx.execute(landmarks.delete().where(landmarks.c.link == link_id))
    tx.execute(links.delete().where(links.c.id == link_id))
    source_files.delete_unused(tx)


def note_landmarks(tx: Transaction, link_id: int, known_by: Iterable[str]) -> None:
    """Record what a link's project is known by, for the day when it has moved."""
    tx.insert(landmarks, [(link_id, to_json(sorted(known_by)))], verb="REPLACE")


def landmarks_of(tx: Transaction, path: str) -> frozenset[str]:
    """What the project of a linked file was known by when the link was last read."""
    noted = select(landmarks.c.places).join_from(files, landmarks, landmarks.c.link == files.c.link)
    return frozenset(msgspec.json.decode(tx.scalar(noted.where(files.c.path == path)) or "[]"))


def _file_ids(link_id: int) -> Any:
    return select(files.c.id).where(files.c.link == link_id)


def files_of(tx: Transaction, link_id: int) -> dict[str, File]:
    found = select(*files.c[File.__struct_fields__]).where(files.c.link == link_id).order_by(files.c.path)
    return {row.path: File(*row) for row in tx.execute(found)}


def owners(tx: Transaction) -> dict[str, int]:
    """By path, the id of the link that each linked file belongs to."""
    return {
        row.path: row.link
        for row in tx.execute(select(files.c.path, files.c.link).where(files.c.link.is_not(None)))
    }


def owner_of(tx: Transaction, path: str) -> int | None:
    """The id of the link that a file belongs to, if any."""
    found: int | None = tx.scalar(select(files.c.link).where(files.c.path == path))
    return found


def claim(tx: Transaction, link_id: int, paths: dict[str, bool], *, read_only: bool) -> None:
    """Make files part of a link. Those marked true are a collection of their own."""
    if paths:
        tx.sql("INSERT OR IGNORE INTO sources (path) VALUES (?)", [(path,) for path in paths])
        tx.sql(
            "UPDATE sources SET link = ?1, read_only = ?2, collection = iif(?3, -id, ?1) WHERE path = ?4",
            [(link_id, read_only, alone, path) for path, alone in paths.items()],
        )


def note(tx: Transaction, column: str, values: dict[int, Any]) -> None:
    """Set one column of files, by their ids."""
    if values:
        tx.sql(
            f"UPDATE sources SET {files.c[column].name} = ? WHERE id = ?",
            [pair[::-1] for pair in values.items()],
        )


def read_again(tx: Transaction, file_ids: Iterable[int]) -> None:
    """Mark these files as unread, so that the next sync reads them."""
    tx.execute(files.update().where(among(files.c.id, file_ids)).values(**UNREAD))


def move(tx: Transaction, link: LinkedSource, root: Path) -> None:
    """Point a link elsewhere. Its memories and versions come along."""
    for file in files_of(tx, link.id).values():
        # They may be the paths of another kind of computer.
        path = str(root.joinpath(*re.split(r"[/\\]", file.path.removeprefix(link.path))))
        if other := tx.scalar(select(files.c.id).where(files.c.path == path, files.c.id != file.id)):
            for table in (records, past, journal, file_versions):  # it was imported from there once
                tx.execute(table.update().where(table.c.source_id == other).values(source_id=file.id))
            tx.execute(files.delete().where(files.c.id == other))
        tx.execute(files.update().where(files.c.id == file.id).values(path=path, **UNREAD))
    change(tx, link.id, path=str(root), problem=None)


def _placements(tx: Transaction, *conditions: ColumnElement[bool]) -> list[Placement]:
    joined = select(placements).outerjoin_from(placements, records, records.c.id == placements.c.id)
    return [Placement(*row) for row in tx.execute(joined.where(*conditions).order_by(placements.c.line))]


def placed_in(tx: Transaction, file_ids: Iterable[int]) -> list[Placement]:
    """The placements in these files, in line order."""
    return _placements(tx, among(placements.c.source_id, file_ids))


def placed(tx: Transaction, ids: Iterable[str]) -> dict[str, Placement]:
    """The placements of these memories, by id."""
    return {placement.id: placement for placement in _placements(tx, among(placements.c.id, ids))}


def absent(tx: Transaction, link_id: int, shapes: Iterable[int]) -> list[Placement]:
    """The placements of memories that the link once had, and whose text has one of these shapes."""
    return _placements(
        tx,
        placements.c.source_id.in_(_file_ids(link_id)),
        placements.c.present == 0,
        among(placements.c.shape, shapes),
    )


def of_same_project(tx: Transaction, link: LinkedSource) -> list[int]:
    """The ids of the project's other links in the same format, but for the paused and offline ones."""
    same = (
        other
        for other in every(tx)
        if link.project and (other.project, other.format) == (link.project, link.format)
    )
    return [other.id for other in same if not (other.id == link.id or other.paused or other.problem)]


def with_shapes(
    tx: Transaction, link_ids: Iterable[int], shapes: Iterable[int]
) -> list[tuple[Placement, File]]:
    """The placements, each with its file, of memories whose text has one of these shapes.

    They are those that the links have, or once had.
    """
    theirs = {file.id: file for link_id in link_ids for file in files_of(tx, link_id).values()}
    if not theirs:
        return []
    found = _placements(tx, among(placements.c.source_id, theirs), among(placements.c.shape, shapes))
    return [(placement, theirs[placement.source_id]) for placement in found]


def changed(tx: Transaction, link_id: int) -> list[Placement]:
    """The placements whose memory has changed, or was forgotten, since the file was read."""
    touched = placements.c.seq.is_distinct_from(records.c.seq)
    return _placements(tx, placements.c.source_id.in_(_file_ids(link_id)), touched)


def in_conflict(tx: Transaction, link_id: int) -> list[Placement]:
    """The placements where the file has changed, and the memory could not follow."""
    return _placements(tx, placements.c.source_id.in_(_file_ids(link_id)), placements.c.differs == 1)


def unplaced_in(tx: Transaction, file_ids: Iterable[int]) -> list[str]:
    """The ids of the memories that an import made from these files, and that have no placement."""
    loose = records.c.id.not_in(select(placements.c.id))
    return tx.column(select(records.c.id).where(among(records.c.source_id, file_ids), loose))


def seqs(tx: Transaction, ids: Iterable[str]) -> dict[str, int]:
    """By id, the seq of each memory's current version."""
    return {
        row.id: row.seq
        for row in tx.execute(select(records.c.id, records.c.seq).where(among(records.c.id, ids)))
    }


def place(tx: Transaction, placed: Iterable[Placement]) -> None:
    tx.insert(placements, [structs.astuple(placement) for placement in placed], verb="REPLACE")


def unplace(tx: Transaction, ids: Iterable[str]) -> None:
    tx.execute(placements.delete().where(among(placements.c.id, ids)))


def _active(tx: Transaction, link_id: int, *columns: Any) -> Any:
    found = select(*columns).join_from(files, records, records.c.source_id == files.c.id)
    return found.where(files.c.link == link_id, filtering.active(records, tx.now_micros))


def count(tx: Transaction, link_id: int) -> int:
    """How many active memories a link has."""
    return int(tx.scalar(_active(tx, link_id, func.count())))


def active_ids(tx: Transaction, link_id: int) -> set[str]:
    return set(tx.column(_active(tx, link_id, records.c.id)))


def past_cut(tx: Transaction, link_id: int) -> list[str]:
    """The ids of a link's active memories that stand below the last line that its agent reads."""
    return tx.column(_active(tx, link_id, records.c.id).where(records.c.source_line > files.c.cut))
