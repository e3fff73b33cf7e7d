"""Linking and unlinking a source as steps, which undo takes back like any other."""

from collections.abc import Iterable

from sqlalchemy import select

from memgui.errors import ConflictError
from memgui.store.records.steps import OpenStep
from memgui.store.schema import step_links, steps
from memgui.store.sources import linked
from memgui.store.sources.linked import Link
from memgui.store.transaction import Transaction, among


def note(step: OpenStep, changed: Iterable[tuple[Link, int | None]], *, linked: bool) -> None:
    """Say that a step linked or unlinked these, each with the step in which it was first read."""
    new_rows = [
        (step.id, link.path, link.format, link.agent, link.project, linked, first_sync)
        for link, first_sync in changed
    ]
    step.tx.insert(step_links, new_rows)
    step.size += len(new_rows)


def first_syncs(tx: Transaction, step_id: int) -> list[int | None]:
    """One for each source that a step linked or unlinked."""
    return tx.column(select(step_links.c.first_sync).where(step_links.c.step == step_id))


def set_undone(tx: Transaction, step_id: int, undone: bool) -> int:
    """Link or unlink a step's sources. Returns how many there are."""
    own = tx.execute(select(step_links).where(step_links.c.step == step_id)).all()
    present = {link.path: link for link in linked.every(tx)} if own else {}
    for row in own:
        wanted = bool(row.linked) != undone
        if wanted == (row.path in present):
            since = "linked again" if wanted else "moved or unlinked"
            raise ConflictError(f"That cannot be undone: {row.path} has been {since} since.")
        if wanted:
            linked.add(tx, path=row.path, format=row.format, agent=row.agent, project=row.project)
        else:
            linked.remove(tx, present[row.path].id)
    return len(own)


def make_final(tx: Transaction) -> None:
    """For a restored backup, whose paths nothing may read until the person says so."""
    theirs = tx.column(step_links.delete().returning(step_links.c.step))
    tx.execute(
        steps.update().where(among(steps.c.id, theirs) | among(steps.c.root, theirs)).values(kind="final")
    )
