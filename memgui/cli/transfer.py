"""Commands that get memories in."""

from pathlib import Path
from typing import Any

import click

from memgui.cli.base import PATH, Run, command

_SHOWN_AT_MOST = 50


@command("import")
@click.argument("paths", metavar="PATH...", type=PATH, nargs=-1, required=True)
@click.option("--format", "file_format", type=click.Choice(["markdown", "jsonl"]), help="Else recognised.")
@click.option("--dry-run", is_flag=True, help="Count what would happen, and change nothing.")
@click.option(
    "--conflict-resolution",
    "resolution",
    type=click.Choice(["keep_newer", "keep_existing", "keep_imported"]),
    default="keep_newer",
    show_default=True,
)
def import_files(
    run: Run, paths: tuple[Path, ...], file_format: str | None, dry_run: bool, resolution: Any
) -> None:
    """Import Markdown and JSON Lines files, or folders of them."""
    from memgui.transfer.importing import import_paths

    with run.progress() as progress:
        result = import_paths(run.store, paths, file_format, resolution, dry_run=dry_run, progress=progress)
    lines = [f"{'Would import' if dry_run else 'Imported'} {result.message}"]
    lines += [f"  {skip.where}: {skip.reason}" for skip in result.skipped[:_SHOWN_AT_MOST]]
    lines += ["  --json lists the rest."] * (len(result.skipped) > _SHOWN_AT_MOST)
    run.emit(result, "\n".join(lines))
