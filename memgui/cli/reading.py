"""Commands that only look."""

from pathlib import Path
from typing import Any

import click

from memgui.cli.base import PATH, Run, as_of_option, command, filter_options, options

_LIMIT = click.IntRange(0, 2**31)
_listing_options = options(
    click.option("--state", type=click.Choice(["active", "archived", "all"]), default="active"),
    as_of_option,
    filter_options,
)


def _list(run: Run, text: str, limit: int | None, filters: dict[str, Any]) -> None:
    from memgui.cli import render
    from memgui.domain import fields
    from memgui.memories import browsing

    found = browsing.listing(run.store, fields.query(text, filters), limit)
    run.emit(found, lambda: render.records(found.records, found.total))


@command("list")
@click.option("--limit", type=_LIMIT, help="At most this many.  [default: 50, or all with --json]")
@_listing_options
def list_records(run: Run, limit: int | None, **filters: Any) -> None:
    """List memories, the latest change first."""
    _list(run, "", 50 if limit is None and not run.as_json else limit, filters)


@command("search")
@click.argument("query", nargs=-1, required=True)
@click.option("--limit", type=_LIMIT, default=20, show_default=True)
@_listing_options
def search(run: Run, query: tuple[str, ...], limit: int, **filters: Any) -> None:
    """Find memories by words or a question."""
    if text := " ".join(query).strip():
        _list(run, text, limit, filters)
    else:
        run.emit({"total": 0, "records": []}, "No memories.")


@command("show")
@click.argument("record_id", metavar="ID")
@as_of_option
def show(run: Run, record_id: str, as_of: str | None) -> None:
    """Show one memory in full."""
    from memgui.cli import render
    from memgui.memories import browsing
    from memgui.util import times

    record = browsing.show(run.store, record_id, times.parse_as_of(as_of))
    run.emit(record, lambda: render.record(record))


@command("get")
@click.option("--topic", required=True)
@click.option("--field", required=True)
@options(*(click.option(f"--{name}") for name in ("scope", "namespace", "kind")), as_of_option)
def get(run: Run, topic: str, field: str, as_of: str | None, **narrowed: str | None) -> None:
    """Print the memory for a topic and field."""
    from memgui.memories import browsing
    from memgui.util import times

    record = browsing.get(run.store, topic, field, times.parse_as_of(as_of), **narrowed)
    run.emit(record, record.text)


@command("history")
@click.argument("record_id", metavar="[ID]", required=False)
@click.option("--actor")
@click.option("--action", help="Such as remember, supersede, retract, merge, hold or forget.")
@click.option("--from", "since", metavar="TIME")
@click.option("--to", "until", metavar="TIME")
@click.option("--limit", type=_LIMIT, help="Only the latest.  [default: 50, or all with --json]")
def history(run: Run, record_id: str | None, limit: int | None, **filters: str | None) -> None:
    """Show who changed what, and why."""
    from memgui.cli import render
    from memgui.domain import fields
    from memgui.memories import browsing

    query = fields.event_query(filters | {"record_id": record_id and browsing.resolve(run.store, record_id)})
    events = browsing.events(run.store, query, 50 if limit is None and not run.as_json else limit)
    run.emit({"events": events}, lambda: render.events(events))


@command("journal")
@click.option("--session")
@click.option("--reveal", is_flag=True, help="Show secret and sealed entries too, and mask no credential.")
def journal(run: Run, session: str | None, reveal: bool) -> None:
    """Print the raw journal."""
    from memgui.cli import render
    from memgui.domain import phrases
    from memgui.masking.masker import Masker
    from memgui.memories import browsing

    masker = Masker(run.store, reveal=reveal)
    entries = masker.items(browsing.journal_entries(run.store, session))
    note = (
        f"\nMasked {phrases.count(masker.count, 'credential')}; --reveal masks none." if masker.count else ""
    )
    run.emit(
        {"total": len(entries), "masked": masker.count, "entries": entries},
        lambda: render.journal(entries, reveal=reveal) + note,
    )


@command("stats")
def stats(run: Run) -> None:
    """Count what the store holds."""
    from memgui.cli import render
    from memgui.memories import browsing

    counts = browsing.stats(run.store)
    labelled = {
        "Memories": counts.records,
        "Kept forever": counts.forever,
        "On legal hold": counts.held,
        "Fading within 30 days": counts.fading_soon,
        "Archived": counts.archived,
        "Journal entries": counts.journal_entries,
        "Proposals to review": counts.proposals,
    }
    rows = [("Store", str(run.store.path)), *((label, f"{number:,}") for label, number in labelled.items())]
    run.emit(counts, lambda: render.table(rows))


@command("attachment")
@click.argument("record_id", metavar="ID")
@click.argument("name")
@click.option("--output", type=PATH, required=True, help="A new file to write.")
def attachment(run: Run, record_id: str, name: str, output: Path) -> None:
    """Save a memory's attachment to a file."""
    from memgui.memories import browsing

    browsing.save_attachment(run.store, browsing.attachment_named(run.store, record_id, name), output)
    run.emit({"path": str(output)}, f"Saved {output}.")
