"""Linking and unlinking a source as steps, which undo takes back like any other."""

import os
from collections.abc import Iterable

import msgspec
from msgspec.structs import replace
from sqlalchemy import select, union

from memgui.errors import ConflictError
from memgui.store.records.steps import OpenStep
from memgui.store.schema import (
    events,
    journal,
    links,
    records,
    sources,
    step_links,
    steps,
    unlinked_placements,
)
from memgui.store.sources import linked
from memgui.store.sources.linked import LinkedSource, Placement
from memgui.store.transaction import Transaction, among, to_json


def note(step: OpenStep, changed: Iterable[tuple[LinkedSource, int | None]], *, linked: bool) -> None:
    """Record that a step linked or unlinked these sources, each with the step in which it was first read."""
    new_rows = [
        (step.id, link.path, link.format, link.agent, link.project, linked, first_sync)
        for link, first_sync in changed
    ]
    step.tx.insert(step_links, new_rows)
    step.size += len(new_rows)


def unlink(tx: Transaction, step_id: int, link: LinkedSource) -> None:
    """Remove a link, and keep for undo how its memories stand in their files."""
    own = {row.id: row for row in tx.execute(select(sources).where(sources.c.link == link.id))}
    new_rows = [
        (placed.id, step_id, link.path, file.path, file.read_only, file.collection < 0, to_json(placed))
        for placed in linked.placed_in(tx, own)
        for file in [own[placed.source_id]]
    ]
    tx.insert(unlinked_placements, new_rows, verb="REPLACE")
    linked.remove(tx, link.id)


def _link_again(tx: Transaction, step_id: int, link: LinkedSource) -> None:
    own = (unlinked_placements.c.step == step_id) & (unlinked_placements.c.link == link.path)
    kept = tx.execute(unlinked_placements.delete().where(own).returning(unlinked_placements)).all()
    taken, elsewhere = linked.owners(tx), linked.placed(tx, (row.id for row in kept))
    if kept := [row for row in kept if row.file not in taken and row.id not in elsewhere]:
        linked.claim(tx, link.id, {row.file: row.alone for row in kept}, read_only=kept[0].read_only)
        files = linked.files_of(tx, link.id)
        linked.place(tx, (_placement(row.placement, files[row.file].id) for row in kept))


def _placement(stored: str, source_id: int) -> Placement:
    return replace(msgspec.convert(msgspec.json.decode(stored), Placement, strict=False), source_id=source_id)


def has_links(tx: Transaction, step_id: int) -> bool:
    """Whether a step linked or unlinked any source."""
    return tx.scalar(select(step_links.c.step).where(step_links.c.step == step_id).limit(1)) is not None


def syncs(tx: Transaction, step_id: int) -> set[int]:
    """The steps in which the sources that a step linked were read, then and since."""
    found: set[int] = set()
    for row in tx.execute(
        select(step_links).where(step_links.c.step == step_id, step_links.c.linked == 1)
    ).all():
        inside = (sources.c.path == row.path) | sources.c.path.startswith(row.path + os.sep, autoescape=True)
        others = select(links.c.id).where(links.c.path != row.path)
        files = select(sources.c.id).where(inside, sources.c.link.is_(None) | sources.c.link.not_in(others))
        keys = select(records.c.key).where(records.c.source_id.in_(files))
        changing = select(events.c.step).where(events.c.step > step_id, events.c.record.in_(keys))
        adding = select(journal.c.step).where(journal.c.step > step_id, journal.c.source_id.in_(files))
        later = select(steps.c.id).where(steps.c.id.in_(union(changing, adding)), steps.c.tool == "sync")
        found.update(tx.column(later.where(steps.c.reverted_by.is_(None))), filter(None, [row.first_sync]))
    return found


def set_undone(tx: Transaction, step_id: int, undone: bool) -> int:
    """Undo or redo a step's linking and unlinking. Returns how many sources it has."""
    own = tx.execute(select(step_links).where(step_links.c.step == step_id)).all()
    present = {link.path: link for link in linked.every(tx)} if own else {}
    for row in own:
        wanted = bool(row.linked) != undone
        if wanted == (row.path in present):
            since = "linked again" if wanted else "moved or unlinked"
            raise ConflictError(f"That cannot be undone: {row.path} has been {since} since.")
        if wanted:
            link = linked.add(tx, path=row.path, format=row.format, agent=row.agent, project=row.project)
            _link_again(tx, step_id, link)
        else:
            unlink(tx, step_id, present[row.path])
    return len(own)


def make_final(tx: Transaction) -> None:
    """Make every step that linked or unlinked a source impossible to undo or redo.

    This is for a restored backup, whose paths nothing may read until the person says so.
    """
    tx.execute(unlinked_placements.delete())
    theirs = tx.column(step_links.delete().returning(step_links.c.step))
    tx.execute(
        steps.update().where(among(steps.c.id, theirs) | among(steps.c.root, theirs)).values(kind="final")
    )
