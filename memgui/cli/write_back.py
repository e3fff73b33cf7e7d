"""After a command: shows what it means for linked files, and writes that."""

import sys
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

import click

from memgui.cli.terminal import inert
from memgui.errors import ConflictError
from memgui.store.database import Store
from memgui.store.records import authorship
from memgui.store.sources import linked

if TYPE_CHECKING:
    from memgui.sources.writeback.atomic_write import FileEdit
    from memgui.sources.writeback.writing import Draft


def begin(store: Store) -> Callable[[], None] | None:
    """Returns what to call once the command has run. It writes only what this very command changed."""
    with store.read() as tx:
        if not linked.every(tx):
            return None
        first_seq = tx.last_seq()
    from memgui.sources.writeback import atomic_write

    atomic_write.repair(store)

    def finish() -> None:
        with store.read() as tx:
            own = authorship.linked_changes(tx, store.actor.request_id, first_seq)
        if not own:
            return
        from memgui.sources.writeback import writing

        if ids := writing.waiting_since(writing.pending_everywhere(store), lambda change: change.key in own):
            write(store, writing.preview(store, ids))

    return finish


def agreed(edits: Iterable["FileEdit"], others: Iterable[str] = (), *, dry_run: bool = False) -> bool:
    """Show the differences, and return whether to write them. Only a terminal is asked."""
    shown = [f"{edit.path} ({edit.fate})\n" + "\n".join(edit.difference()) for edit in edits] + [*others]
    if shown:
        click.echo(inert("\n".join(shown)), err=True)
    return not dry_run and (
        not (shown and sys.stdin.isatty()) or click.confirm("Write this?", True, err=True)
    )


def write(store: Store, drafts: list["Draft"], *, overwrite: bool = False, dry_run: bool = False) -> None:
    """Write these drafts if the user agrees. Raises for a change that cannot be written."""
    from memgui.sources.writeback import writing

    edits = [edit for draft in drafts for edit in draft.files]
    if agreed(edits, dry_run=dry_run):
        outcome = writing.write(store, drafts, overwrite=overwrite)
        if edits:
            click.echo(outcome.message, err=True)
    if stuck := [change for draft in drafts for change in draft.stuck]:
        mine = " --overwrite" if stuck[0].is_conflict else ""
        raise ConflictError(
            f"{stuck[0].message} Use “memgui sources write{mine}” or “memgui sources discard”."
        )
