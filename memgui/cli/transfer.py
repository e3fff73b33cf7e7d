"""Commands that get memories in and out."""

import sys
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from memgui.cli.base import (
    PATH,
    LateChoice,
    Run,
    as_of_option,
    command,
    filter_options,
    passphrase,
    passphrase_option,
)
from memgui.errors import MemguiError, PassphraseError, UnconfirmedError

if TYPE_CHECKING:
    from memgui.transfer.importing import ImportResult

_SHOWN_AT_MOST = 50
_PROMPT = "Archive passphrase"


def _formats(*, imported: bool) -> Iterable[str]:
    from memgui.transfer.file_formats import FORMATS, IMPORTED

    return IMPORTED if imported else FORMATS


@command("import")
@click.argument("paths", metavar="PATH...", type=PATH, nargs=-1, required=True)
@click.option(
    "--format",
    "file_format",
    type=LateChoice(partial(_formats, imported=True)),
    help="Else recognised.",
)
@click.option("--dry-run", is_flag=True, help="Show what would happen, and change nothing.")
@click.option(
    "--strategy",
    type=click.Choice(["merge", "replace"]),
    default="merge",
    help="replace also archives what the file covers and does not have.",
)
@click.option(
    "--conflict-resolution",
    "resolution",
    type=click.Choice(["keep_newer", "keep_existing", "keep_imported"]),
    default="keep_newer",
    show_default=True,
)
@passphrase_option
def import_files(run: Run, /, passphrase_file: Path | None, **options: Any) -> None:
    """Import files or folders: Markdown, JSON Lines, CSV, CMA, a review file or an audit export."""
    from memgui.transfer.importing import import_paths

    def attempt(secret: str | None) -> "ImportResult":
        with run.progress() as progress:
            return import_paths(run.store, passphrase=secret, progress=progress, **options)

    given = passphrase(passphrase_file, ask=False)
    try:
        result = attempt(given)
    except PassphraseError as error:
        if given is not None:
            raise
        if not sys.stdin.isatty():
            raise PassphraseError(f"{error} Use --passphrase-file or MEMGUI_PASSPHRASE.") from None
        result = attempt(passphrase(None, prompt=_PROMPT))
    run.emit(result, partial(_described, result, options["dry_run"]))


def _described(result: "ImportResult", dry_run: bool) -> str:
    from memgui.domain import phrases
    from memgui.domain.diff import in_context, word_diff

    marks = {"same": "{}", "removed": "[-{}-]", "added": "{{+{}+}}"}
    details = [f"  {skip.where}: {skip.reason}" for skip in result.skipped]
    for change in result.changes:
        if change.fate not in ("new", "skipped"):
            parts = in_context(word_diff(change.stored_text or change.text, change.text))
            text = (
                phrases.one_line(change.text, 80)
                if len(parts) == 1
                else "".join(marks[kind].format(part) for kind, part in parts)
            )
            details.append(
                f"  {change.fate}: {change.where}: {'; '.join([' '.join(text.split()), *change.fields])}"
            )
    lines = [
        f"{'Would import' if dry_run else 'Imported'} {result.message} {result.warning}".rstrip(),
        *details[:_SHOWN_AT_MOST],
    ]
    return "\n".join(lines + ["  --json lists more."] * (len(details) > _SHOWN_AT_MOST))


@command("export")
@click.option(
    "--format",
    "file_format",
    type=LateChoice(partial(_formats, imported=False)),
    required=True,
)
@click.option("--output", type=PATH, required=True, metavar="FILE")
@click.option("--overwrite", "--force", is_flag=True, help="Replace the file if it exists.")
@click.option("--encrypt", is_flag=True, help="CMA only. A passphrase that is given implies it.")
@passphrase_option
@click.option("--include-raw-journal", "journal", is_flag=True, help="JSON Lines and CMA only.")
@click.option(
    "--include-secret", "secret", is_flag=True, help="And mask no credential, though the file is plain."
)
@click.option("--include-sealed", "sealed", is_flag=True, help="Though the file is plain.")
@click.option("--include-private-scratch", "private_scratch", is_flag=True, help="Though the file is plain.")
@click.option(
    "--state", type=click.Choice(["active", "archived", "all"]), help="Else active; for JSON Lines, all."
)
@click.option(
    "--from", "created_from", metavar="TIME", help="Created since; for an audit export, events since."
)
@click.option("--to", "created_to", metavar="TIME")
@as_of_option
@filter_options
def export(
    run: Run,
    /,
    file_format: str,
    output: Path,
    overwrite: bool,
    encrypt: bool,
    passphrase_file: Path | None,
    journal: bool,
    **filters: Any,
) -> None:
    """Write memories, a review file or the history to a file."""
    from memgui.transfer import exporting
    from memgui.transfer.selection import CONCEALED

    reveal = [name for name in CONCEALED if filters.pop(name)]
    selection = exporting.select(file_format, filters, journal=journal, reveal=reveal)
    secret = passphrase(passphrase_file, ask=encrypt, twice=True, prompt=_PROMPT)
    try:
        with run.progress() as progress:
            result = exporting.export(
                run.store,
                output,
                file_format,
                selection,
                passphrase=secret,
                overwrite=overwrite,
                progress=progress,
            )
    except UnconfirmedError as error:
        raise MemguiError(f"{error} Add --overwrite to replace it.") from None
    except PassphraseError as error:
        if encrypt or passphrase_file:
            raise
        raise PassphraseError(f"{error} For a plain file, unset MEMGUI_PASSPHRASE.") from None
    advice = " --include-secret keeps credentials as they are." if result.masked else ""
    run.emit(result, f"{result.message}{advice}\nSHA-256 {result.sha256}")
