"""Commands for clean-ups and meaning."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from memgui.cli.base import PATH, Run, command, filter_options, options, passphrase
from memgui.errors import PassphraseError

if TYPE_CHECKING:
    from memgui.proposals.filing import RunResult


_ids_argument = click.argument("ids", metavar="ID...", nargs=-1, required=True)
_finding_options = options(
    click.option("--dry-run", is_flag=True, help="Show what would be proposed, and store nothing."),
    click.option("--approve", is_flag=True, help="Also approve what is safe with no one looking."),
    click.option(
        "--export-review",
        type=PATH,
        metavar="FILE",
        help="Then write a review file, or renew an unedited one.",
    ),
)


def _find(
    run: Run, operation: Callable[..., "RunResult"], export_review: Path | None, **arguments: Any
) -> None:
    from memgui.cli import render

    secret = passphrase(None, ask=False)
    if export_review:
        from memgui.transfer import exporting

        try:
            exporting.check_refresh(run.store, export_review, secret)
        except PassphraseError as error:
            raise PassphraseError(f"{error} For a plain file, unset MEMGUI_PASSPHRASE.") from None
    with run.progress() as progress:
        found = operation(run.store, progress=progress, **arguments)
        exported = (
            exporting.refresh_review(run.store, export_review, secret, progress) if export_review else None
        )
    message = f"{found.message}\n{exported.message}" if exported else found.message
    run.emit(found, lambda: f"{render.proposals(found.proposals)}\n\n{message}".lstrip())


@command("consolidate")
@click.option(
    "--strategy", type=click.Choice(["incremental", "full", "selective"]), default="full", show_default=True
)
@click.option("--min-age-hours", type=click.FloatRange(0, 10**6), default=24, show_default=True)
@click.option("--min-access-count", type=click.IntRange(0, 10**9), default=3, show_default=True)
@_finding_options
@filter_options
def consolidate(run: Run, **arguments: Any) -> None:
    """Look for duplicates, conflicts, outdated notes and secrets. Filters narrow what it looks at."""
    from memgui.domain import fields
    from memgui.proposals.consolidate import consolidate

    own = ("strategy", "min_age_hours", "min_access_count", "dry_run", "approve", "export_review")
    query = fields.query("", {name: value for name, value in arguments.items() if name not in own})
    _find(run, consolidate, query=query, **{name: arguments[name] for name in own})


@command("dream")
@click.option("--session", "session_id")
@click.option("--max-groups", type=click.IntRange(0), help="Summarise only the earliest this many.")
@click.option("--secrecy-levels", default="public,sensitive", show_default=True)
@click.option("--include-private-scratch", is_flag=True)
@click.option("--include-sealed", is_flag=True)
@click.option(
    "--promote-semantic/--no-promote-semantic", default=True, help="Add lasting statements as facts."
)
@_finding_options
def dream(run: Run, secrecy_levels: str, **arguments: Any) -> None:
    """Summarise the journal, and look for what is superseded or stale."""
    from memgui.proposals.dream import dream

    _find(run, dream, secrecy_levels=secrecy_levels.split(","), **arguments)


@command("cleanup-sessions")
@_finding_options
def cleanup_sessions(run: Run, **arguments: Any) -> None:
    """Propose one session summary for each project, and prune empty and abandoned sessions."""
    from memgui.proposals.dream import cleanup_sessions

    _find(run, cleanup_sessions, **arguments)


@command("proposals")
@click.option("--decided", is_flag=True, help="List past decisions instead.")
def proposals(run: Run, decided: bool) -> None:
    """List the clean-ups that wait for review, the most harmful first."""
    from memgui.cli import render
    from memgui.proposals.review import cases

    found = (cases.decided if decided else cases.pending)(run.store)
    run.emit({"proposals": found}, lambda: render.proposals(found) or "Nothing to review.")


@command("approve")
@_ids_argument
@click.option(
    "--keep", metavar="RECORD", help="The memory to keep. For an outdated one, this means “still true”."
)
@click.option("--text", help="Your own wording for the result.")
def approve(run: Run, ids: tuple[str, ...], keep: str | None, text: str | None) -> None:
    """Approve proposals, as one step. A secret is approved alone, and that cannot be undone."""
    from memgui.proposals.review import deciding

    run.emit_outcome(deciding.approve(run.store, ids, keep, text))


@command("reject")
@_ids_argument
def reject(run: Run, ids: tuple[str, ...]) -> None:
    """Reject proposals. They stay away while the texts stay the same."""
    from memgui.proposals.review import deciding

    run.emit_outcome(deciding.reject(run.store, ids))


@command("reopen")
@click.argument("proposal_id", metavar="ID")
def reopen(run: Run, proposal_id: str) -> None:
    """Put a decided proposal back in the queue, undoing its approval."""
    from memgui.proposals.review import deciding

    run.emit_outcome(deciding.reopen(run.store, proposal_id))


@command("index")
@click.option(
    "--model",
    "folder",
    type=PATH,
    metavar="DIR",
    envvar="MEMGUI_MODEL",
    help="A folder that holds the model.",
)
@click.option("--off", is_flag=True, help="Go by words alone again.")
def index(run: Run, folder: Path | None, off: bool) -> None:
    """Turn on search by meaning: download the model (23 MB), and embed what is new."""
    from memgui import meaning

    if off:
        meaning.turn_off(run.store)
        run.emit({"embedded": 0, "model": None}, "Search and consolidation now go by words alone.")
        return
    with run.progress() as progress:
        indexed = meaning.index(run.store, folder, progress)
    run.emit(indexed, indexed.message)
