"""Commands for the life of a memory: recall, ticks, sessions and forgetting."""

from typing import TYPE_CHECKING, Any

import click

from memgui.cli.base import LAYERS, Run, as_of_option, command, filter_options

if TYPE_CHECKING:
    from memgui.memories.forget import Preview

_SHOWN_AT_MOST = 20


@command("recall")
@click.argument("query", nargs=-1, required=True)
@click.option("--limit", type=click.IntRange(1, 10_000), default=10, show_default=True)
@as_of_option
@filter_options
def recall(run: Run, query: tuple[str, ...], limit: int, **filters: Any) -> None:
    """Search as an agent does, which reinforces what is found."""
    from memgui.cli import render
    from memgui.domain import fields
    from memgui.memories.recall import recall

    found = recall(run.store, fields.query(" ".join(query), filters), limit)
    run.emit({"total": len(found), "records": found}, lambda: render.records(found))


@command("still-true")
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
def still_true(run: Run, ids: tuple[str, ...]) -> None:
    """Confirm memories, which reinforces them as a recall does."""
    from memgui.memories import browsing
    from memgui.memories.recall import still_true

    run.emit_outcome(still_true(run.store, browsing.keys_of(run.store, ids)))


@command("tick")
@click.option("--tick-duration-seconds", type=float, expose_value=False, hidden=True)
def tick(run: Run) -> None:
    """Archive what has expired, and count what has faded."""
    from memgui.memories.tick import tick

    result = tick(run.store)
    run.emit(result, result.message)


@command("mode")
@click.argument("mode", type=click.Choice(["human", "perfect"]), required=False)
@click.option("--layer", type=click.Choice(LAYERS), help="Only this layer.")
def mode(run: Run, mode: str | None, layer: str | None) -> None:
    """Show or set whether recall favours what is fresh (human) or not (perfect)."""
    from memgui.cli import render
    from memgui.memories.recall import set_mode
    from memgui.store import config

    modes = set_mode(run.store, mode, layer) if mode else config.read(run.store).mode
    run.emit({"modes": modes}, lambda: render.table((name, getattr(modes, name)) for name in LAYERS))


@command("end-session")
@click.argument("session")
def end_session(run: Run, session: str) -> None:
    """Archive the memories that were kept only for a session, and dream it if that is due."""
    from memgui.proposals.dream import end_session_and_dream

    run.emit_outcome(end_session_and_dream(run.store, session))


@command("forget")
@click.argument("ids", metavar="[ID...]", nargs=-1)
@filter_options
@click.option("--from", "created_from", metavar="TIME", help="Created at or after.")
@click.option("--to", "created_to", metavar="TIME", help="Created at or before.")
@click.option("--cascade", is_flag=True, help="Also what was derived from them.")
@click.option("--confirm", is_flag=True, help="Really erase. There is no undo.")
def forget(run: Run, ids: tuple[str, ...], cascade: bool, confirm: bool, **filters: Any) -> None:
    """Erase memories and journal entries for good. Only a preview without --confirm."""
    from memgui.errors import UnfinishedErasureError
    from memgui.memories import forget

    preview = forget.preview(run.store, ids, forget.selection(filters), cascade=cascade)
    result = forget.ForgetResult(0, 0, erasure_pending=False)
    if confirm:
        with run.progress() as progress:
            result = forget.forget(run.store, preview.ids, progress)
    remains = preview.remains
    # Ids only: what has just been erased must not land in a log.
    data = {
        "records_deleted": result.records_deleted,
        "journal_entries_deleted": result.journal_entries_deleted,
        "erasure_pending": result.erasure_pending,
        "selected": preview.ids,
        "derived": [record.id for record in preview.derived],
        "held": [record.id for record in preview.held],
        "still_held_by": {
            "records": [record.id for record in remains.records],
            "journal_entries": [entry.id for entry in remains.journal_entries],
            "files": remains.files,
            "backups": remains.backups,
            "complete": remains.complete,
        },
    }
    run.emit(data, lambda: _forget_report(preview, result.message if confirm else None))
    if result.erasure_pending:
        raise UnfinishedErasureError(
            "The erasure is not finished. Close whatever is reading the store, then run `memgui tick`."
        )


def _forget_report(preview: "Preview", result: str | None) -> str:
    from memgui.memories.forget import sections

    lines = [result or f"This would erase {preview.subject}."]
    for heading, items in sections(preview)[bool(result) :]:
        if items:
            lines += ["", f"{heading}:", *(f"  {item}" for item in items[:_SHOWN_AT_MOST])]
            lines += [f"  and {len(items) - _SHOWN_AT_MOST:,} more"] * (len(items) > _SHOWN_AT_MOST)
    if not result and preview.ids:
        lines += ["", "Nothing was erased. Add --confirm to erase; there is no undo."]
    return "\n".join(lines)
