"""Commands that change memories by hand."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from memgui.cli.base import LAYERS, PATH, RETENTIONS, Run, command, options

if TYPE_CHECKING:
    from memgui.memories.editing import Bulk, Saved


def _json_object(context: click.Context, parameter: click.Parameter, value: str | None) -> Any:
    try:
        return value and json.loads(value)
    except (ValueError, RecursionError) as error:
        raise click.BadParameter(f"not valid JSON: {error}") from None


_field_options = options(
    *(click.option(f"--{name}") for name in ("title", "kind", "namespace", "topic", "field")),
    click.option("--tag", "--tags", "tags", multiple=True, help="Repeat it, or separate tags with commas."),
    click.option("--layer", type=click.Choice(LAYERS)),
    click.option("--scope", type=click.Choice(["user", "repository", "session"])),
    click.option("--retention", type=click.Choice(RETENTIONS)),
    click.option("--secrecy", type=click.Choice(["public", "sensitive", "secret"])),
    click.option("--origin", type=click.Choice(["user", "agent", "inferred", "imported"])),
    click.option("--important/--not-important", default=None),
    click.option("--trust", metavar="0..1"),
    click.option("--intensity", metavar="0..1"),
    click.option("--session-id", "--session", "session_id"),
    click.option("--expires-at", metavar="TIME"),
    click.option("--metadata", metavar="JSON", callback=_json_object),
    click.option("--links", metavar="JSON", callback=_json_object, help="A list of {type, target}."),
)
_reason_option = click.option("--reason", help="Why; it goes into the history.")
_ids_argument = click.argument("ids", metavar="ID...", nargs=-1, required=True)
_id_argument = click.argument("record_id", metavar="ID")


def _given(values: dict[str, Any]) -> dict[str, Any]:
    values["tags"] = ",".join(values["tags"]) if values["tags"] else None
    if values["text"] == "-":
        values["text"] = sys.stdin.read().strip("\n")
    return {name: value for name, value in values.items() if value is not None}


def _emit_saved(run: Run, saved: "Saved") -> None:
    from memgui.model import short_id

    name = short_id(saved.record.id)
    run.emit(
        saved.record,
        f"Saved {name}, revision {saved.record.revision}." if saved.step else f"{name} is unchanged.",
    )


@command("add")
@click.argument("text")
@_field_options
@click.option("--attach", "--attachments", "files", type=PATH, multiple=True, help="A file to keep with it.")
@click.option("--legal-hold", is_flag=True, default=None)
@options(
    *(click.option(f"--{name}", metavar="TIME") for name in ("created-at", "updated-at", "last-recalled-at"))
)
@options(click.option("--recall-count", metavar="N"), click.option("--id"))
def add(run: Run, files: tuple[Path, ...], **values: Any) -> None:
    """Add a memory. With "-" as TEXT, read it from standard input."""
    from memgui.memories import editing

    _emit_saved(run, editing.remember(run.store, _given(values), files))


@command("edit")
@_id_argument
@click.option("--text")
@_field_options
@_reason_option
def edit(run: Run, record_id: str, reason: str | None, **values: Any) -> None:
    """Change a memory. An empty value clears its field."""
    from memgui.memories import editing

    if not (changes := _given(values)):
        raise click.UsageError("Say what to change, such as --text.")
    _emit_saved(run, editing.edit(run.store, record_id, changes, reason=reason))


@command("revert")
@_id_argument
@click.argument("revision", type=int)
def revert(run: Run, record_id: str, revision: int) -> None:
    """Bring back an old revision's content, as a new revision."""
    from memgui.memories import editing

    _emit_saved(run, editing.restore_revision(run.store, record_id, revision))


@command("attach")
@_id_argument
@click.argument("files", metavar="FILE...", type=PATH, nargs=-1, required=True)
def attach(run: Run, record_id: str, files: tuple[Path, ...]) -> None:
    """Keep files with a memory, in the store."""
    from memgui.memories import editing

    _emit_saved(run, editing.attach(run.store, record_id, files))


@command("detach")
@_id_argument
@click.argument("name")
def detach(run: Run, record_id: str, name: str) -> None:
    """Take an attachment off a memory."""
    from memgui.memories import browsing, editing

    _emit_saved(
        run, editing.detach(run.store, record_id, browsing.attachment_named(run.store, record_id, name))
    )


@command("link")
@_id_argument
@click.argument("target")
@click.option("--type", "link_type", help="Such as supersedes or derived_from.  [default: related]")
@click.option("--remove", is_flag=True)
def link(run: Run, record_id: str, target: str, link_type: str | None, remove: bool) -> None:
    """Link a memory to another, or remove the link."""
    from memgui.memories import editing

    _emit_saved(run, (editing.unlink if remove else editing.link)(run.store, record_id, target, link_type))


def _change(run: Run, ids: tuple[str, ...], bulk: "Bulk") -> None:
    from memgui.memories import browsing, editing

    keys = browsing.keys_of(run.store, ids)
    outcome = editing.change_all(run.store, keys, bulk)
    changed = list(browsing.load(run.store, keys).values())
    run.emit(changed[0] if len(ids) == 1 else {"total": len(changed), "records": changed}, outcome.message)


@command("archive")
@_ids_argument
@_reason_option
def archive(run: Run, ids: tuple[str, ...], reason: str | None) -> None:
    """Take memories out of use. Nothing is erased."""
    from memgui.memories import editing

    _change(run, ids, editing.archiving(reason))


@command("unarchive")
@_ids_argument
def unarchive(run: Run, ids: tuple[str, ...]) -> None:
    """Bring archived memories back."""
    from memgui.memories import editing

    _change(run, ids, editing.unarchiving())


@command("retention")
@_ids_argument
@click.argument("policy", type=click.Choice(RETENTIONS))
def retention(run: Run, ids: tuple[str, ...], policy: str) -> None:
    """Set how long memories are kept."""
    from memgui.memories import editing

    _change(run, ids, editing.retaining(policy))


@command("hold")
@_ids_argument
@click.option("--release", is_flag=True)
@_reason_option
def hold(run: Run, ids: tuple[str, ...], release: bool, reason: str | None) -> None:
    """Freeze memories under a legal hold, or release them."""
    from memgui.memories import editing

    _change(run, ids, editing.releasing(reason) if release else editing.holding(reason))


@command("undo")
@click.argument("step", type=click.IntRange(1, 2**62), required=False)
def undo(run: Run, step: int | None) -> None:
    """Take back your latest step, or any step by its number."""
    from memgui.memories import editing

    with run.progress() as progress:
        outcome = editing.undo(run.store, step, progress)
    run.emit_outcome(outcome)


@command("redo")
def redo(run: Run) -> None:
    """Do again what you last undid."""
    from memgui.memories import editing

    with run.progress() as progress:
        outcome = editing.redo(run.store, progress)
    run.emit_outcome(outcome)
