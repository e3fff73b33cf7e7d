"""Commands for backups."""

from pathlib import Path

import click

from memgui.cli.base import PATH, Run, command, options, passphrase, passphrase_option


@command("backup")
@click.option(
    "--to", "folder", type=PATH, metavar="DIR", help="The first backup's folder becomes the usual one."
)
@passphrase_option
def backup(run: Run, folder: Path | None, passphrase_file: Path | None) -> None:
    """Write an encrypted backup. Only the first asks for a passphrase."""
    from memgui.backup import create, setup

    secret = passphrase(passphrase_file, ask=not setup.setup(run.store).ready, twice=True)
    with run.progress() as progress:
        made = create.back_up(run.store, folder, secret, progress=progress)
    run.emit(made, made.message)


@command("backups")
def backups(run: Run) -> None:
    """List the backups that this store has made."""
    from memgui.backup import status
    from memgui.cli import render
    from memgui.domain import phrases

    found = status.standing(run.store)
    rows = (
        (
            phrases.day_and_time(one.created_at),
            phrases.file_size(one.size),
            phrases.count(one.records),
            one.state + ", earlier passphrase" * one.earlier_passphrase,
            one.path,
        )
        for one in found.backups
    )
    listed = render.table(rows) or "`memgui backup` makes one."
    run.emit(found, f"{found.health.note}. {found.health.cause}".rstrip() + f"\n{listed}")


@command("rotation")
@options(
    *(click.option(f"--{name}", type=int, metavar="N") for name in ("recent", "daily", "weekly", "monthly"))
)
def rotation(run: Run, /, **numbers: int | None) -> None:
    """Show or set how many backups are kept. The rest go after the next backup."""
    from memgui.backup.rotation import configure

    rules = configure(run.store, {name: number for name, number in numbers.items() if number is not None})
    run.emit(rules, rules.message)


@command("change-passphrase")
@passphrase_option
def change_passphrase(run: Run, passphrase_file: Path | None) -> None:
    """Make a backup under a new passphrase, which later ones use too. Older files keep the old one."""
    from memgui.backup import create

    secret = passphrase(passphrase_file, twice=True, prompt="New backup passphrase") or ""
    with run.progress() as progress:
        made = create.change_passphrase(run.store, secret, progress=progress)
    run.emit(made, f"{made.message}\n{create.OLDER_FILES}")


@command("verify")
@click.argument("file", type=PATH)
@passphrase_option
def verify(run: Run, file: Path, passphrase_file: Path | None) -> None:
    """Check that a backup opens and is whole. Nothing is restored."""
    from memgui.backup.restore import verify
    from memgui.model import CLI_USER

    secret = passphrase(passphrase_file) or ""
    with run.progress() as progress:
        contents = verify(run.store_path, CLI_USER, file, secret, progress)
    run.emit(contents, f"The backup is whole: {contents.summary}.")


@command("restore")
@click.argument("file", type=PATH)
@click.option("--confirm", is_flag=True, help="Replace a store that holds memories. A copy of it is kept.")
@passphrase_option
def restore(run: Run, file: Path, confirm: bool, passphrase_file: Path | None) -> None:
    """Replace the store with a backup."""
    from memgui.backup.restore import restore
    from memgui.errors import MemguiError, UnconfirmedError
    from memgui.model import CLI_USER

    secret = passphrase(passphrase_file) or ""
    try:
        with run.progress() as progress:
            result = restore(run.store_path, CLI_USER, file, secret, confirm=confirm, progress=progress)
    except UnconfirmedError as error:
        raise MemguiError(f"{error} Add --confirm to replace it; a copy is kept.") from None
    run.emit(result, result.message)


@command("start-afresh")
def start_afresh(run: Run) -> None:
    """Make an empty store in place of one that is gone. Its backups stay where they are."""
    from memgui.model import CLI_USER
    from memgui.store import opening

    opening.start_afresh(run.store_path, CLI_USER)
    run.emit({"path": str(run.store_path)}, f"Made an empty store at {run.store_path}.")
