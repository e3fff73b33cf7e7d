"""Commands for clean-ups."""

import click

from memgui.cli.base import Run, command

_ids_argument = click.argument("ids", metavar="ID...", nargs=-1, required=True)


@command("consolidate")
@click.option("--dry-run", is_flag=True, help="Show what would be proposed, and store nothing.")
@click.option("--approve", is_flag=True, help="Also approve what is safe with no one looking.")
def consolidate(run: Run, dry_run: bool, approve: bool) -> None:
    """Look for duplicates, and propose merging them."""
    from memgui.cli import render
    from memgui.proposals.consolidate import consolidate

    with run.progress() as progress:
        found = consolidate(run.store, dry_run=dry_run, approve=approve, progress=progress)
    run.emit(found, lambda: f"{render.proposals(found.proposals)}\n\n{found.message}".lstrip())


@command("proposals")
def proposals(run: Run) -> None:
    """List the clean-ups that wait for review."""
    from memgui.cli import render
    from memgui.proposals import deciding

    waiting = deciding.pending(run.store)
    run.emit({"proposals": waiting}, lambda: render.proposals(waiting) or "Nothing to review.")


@command("approve")
@_ids_argument
@click.option("--keep", metavar="RECORD", help="The memory to keep, if not the suggested one.")
@click.option("--text", help="New wording for the memory that is kept.")
def approve(run: Run, ids: tuple[str, ...], keep: str | None, text: str | None) -> None:
    """Approve proposals, as one step that can be undone."""
    from memgui.proposals import deciding

    run.emit_outcome(deciding.approve(run.store, ids, keep, text))


@command("reject")
@_ids_argument
def reject(run: Run, ids: tuple[str, ...]) -> None:
    """Reject proposals. They stay away while the texts stay the same."""
    from memgui.proposals import deciding

    run.emit_outcome(deciding.reject(run.store, ids))
