"""What all commands share: the store, `--json`, the passphrase, and how errors end."""

import functools
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from memgui.cli.terminal import inert, inert_json, one_line
from memgui.errors import (
    DamagedStoreError,
    MemguiError,
    PassphraseError,
    UnfinishedErasureError,
    explain,
    whereabouts,
)

if TYPE_CHECKING:
    from memgui.model import Actor, Outcome
    from memgui.store.database import Store
    from memgui.util.progress import Progress

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

PATH = click.Path(path_type=Path)
LAYERS = ("working", "episodic", "semantic", "procedural", "emotional")
RETENTIONS = ("session", "standard", "forever")
SECTIONS = {
    "Every day": "gui list search show add edit archive undo redo",
    "Agents' files and other programs": "sources import export mcp serve token",
    "Clean-ups": "consolidate dream proposals approve reject reopen cleanup-sessions",
    "Backups": "backup backups verify restore rotation change-passphrase",
    "History and the journal": "history revert unarchive journal end-session",
    "Keeping and forgetting": "retention hold still-true forget",
    "More about memories": "get recall mode link attach detach attachment stats",
    "Settings and upkeep": "config index doctor jobs tick compact start-afresh demo",
}
"""The commands as `memgui --help` lists them."""
# These show what linked files say now. The others that need to, such as export, sync by themselves.
_LOOKING = ("list", "search", "recall", "get", "show", "history", "journal", "stats")


class LateChoice(click.Choice[str]):
    """A choice among the names in a table, which loads only when needed so that `--help` stays instant."""

    case_sensitive = True

    def __init__(self, names: Callable[[], Iterable[str]]) -> None:
        self._names = names

    @functools.cached_property
    def choices(self) -> Sequence[str]:  # type: ignore[override]
        return tuple(self._names())


def options(*decorators: Decorator) -> Decorator:
    return lambda function: functools.reduce(
        lambda inner, outer: outer(inner), reversed(decorators), function
    )


_store_option = click.option(
    "--store", "store_path", type=PATH, help="The store; else MEMGUI_STORE, else your own."
)
_json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
passphrase_option = click.option(
    "--passphrase-file", type=PATH, help="Else MEMGUI_PASSPHRASE, else a prompt."
)
as_of_option = click.option("--as-of", metavar="TIME|SEQ", help="As it was at a time, or after an event.")
filter_options = options(
    *(click.option(f"--{name}") for name in ("scope", "namespace", "topic", "kind")),
    click.option("--layer", type=click.Choice(LAYERS)),
    click.option("--retention", type=click.Choice(RETENTIONS)),
    click.option("--tag"),
    click.option("--source", metavar="PATH", help="The file or folder that it came from."),
    click.option("--session"),
)


class Run:
    """One command being run."""

    def __init__(self, context: click.Context, store_path: Path | None, as_json: bool) -> None:
        self._context = context
        self.given_store = store_path
        self.as_json = as_json
        self._write_back: Callable[[], None] = lambda: None

    @property
    def store_path(self) -> Path:
        from memgui.store.opening import locate

        return locate(self.given_store)

    @functools.cached_property
    def store(self) -> "Store":
        """The store as the person uses it. What they change through it is written back afterwards."""
        from memgui.cli import write_back
        from memgui.model import CLI_USER, Actor, new_id
        from memgui.sources.sync.catch_up import CatchUp

        store = self.store_for(Actor(CLI_USER.name, CLI_USER.tool, request_id=new_id()))
        self._write_back = write_back.begin(store) or self._write_back
        looking = self._context.command in (root.commands[name] for name in _LOOKING)
        if looking and (hindrance := CatchUp(store).run(transcripts=True)):
            click.echo(one_line(f"memgui: Linked sources are shown as last seen. {hindrance}"), err=True)
        return store

    def store_for(self, actor: "Actor") -> "Store":
        """The store as a server uses it, which touches no agent's file."""
        from memgui.store.opening import open_store

        return self._context.with_resource(open_store(self.given_store, actor))

    @contextmanager
    def writing_back(self) -> Iterator[None]:
        """Afterwards, carry what the command changed in linked memories into their files."""
        try:
            yield
        except UnfinishedErasureError:  # the memories have changed all the same
            self._write_back()
            raise
        self._write_back()

    def emit(self, data: object, for_people: str | Callable[[], str]) -> None:
        if self.as_json:
            click.echo(inert_json(data))
        else:
            encoding = sys.stdout.encoding or "utf-8"
            text = inert(for_people if isinstance(for_people, str) else for_people())
            click.echo(text.encode(encoding, errors="replace").decode(encoding))

    def emit_outcome(self, outcome: "Outcome") -> None:
        self.emit(outcome, outcome.message)

    @contextmanager
    def progress(self) -> Iterator["Progress"]:
        from memgui.util.progress import SILENT, Progress

        if not sys.stderr.isatty():
            yield SILENT
            return
        import rich.console
        import rich.progress as bars

        columns = (
            bars.TextColumn("{task.description}", markup=False),
            bars.BarColumn(),
            bars.TaskProgressColumn(),
        )
        with bars.Progress(*columns, console=rich.console.Console(stderr=True), transient=True) as bar:
            task = bar.add_task("", total=1)
            yield Progress(
                lambda status: bar.update(
                    task, description=inert(status.label), completed=status.fraction or 0
                )
            )


def passphrase(
    file: Path | None, *, ask: bool = True, twice: bool = False, prompt: str = "Backup passphrase"
) -> str | None:
    """Never an argument, which other users could read in the process list."""
    if file:
        from memgui.formats.text import read_passphrase

        return read_passphrase(file)
    if (given := os.environ.get("MEMGUI_PASSPHRASE")) is not None or not ask:
        return given
    if not sys.stdin.isatty():
        raise PassphraseError("A passphrase is needed: use --passphrase-file or MEMGUI_PASSPHRASE.")
    return str(click.prompt(prompt, hide_input=True, confirmation_prompt=twice, err=True))


class _Root(click.Group):
    def format_commands(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.commands))
        for heading, names in SECTIONS.items():
            with formatter.section(heading):
                summaries = {
                    name: self.commands[name].get_short_help_str(limit=200) for name in names.split()
                }
                formatter.write_dl([(name.ljust(width), summary) for name, summary in summaries.items()])

    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except click.exceptions.NoArgsIsHelpError:
            raise
        except click.UsageError as error:  # it can quote an argument, which may be any file's name
            raise click.UsageError(one_line(error.format_message()), error.ctx) from None


@click.group(cls=_Root, invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="memgui")
@_store_option
@_json_option
@click.option("--page", hidden=True)
@click.option("--screenshot", type=PATH, hidden=True)
@click.pass_context
def root(context: click.Context, /, store_path: Path | None, as_json: bool, **window: Any) -> None:
    """See what your AI agents remember, clean it up under your own review, and back it up.

    Without a command it opens the window.
    """
    context.obj = store_path, as_json
    given = [f"--{name}={value}" for name, value in window.items() if value]
    if context.invoked_subcommand is None:
        gui = root.commands["gui"]
        with gui.make_context("gui", given, parent=context) as inner:
            gui.invoke(inner)
    elif given:
        raise click.UsageError("--page and --screenshot go after the command.")


def command(name: str, group: click.Group = root) -> Callable[[Callable[..., None]], click.Command]:
    """Register a command. Its function gets a `Run`, then its own arguments."""

    def register(function: Callable[..., None]) -> click.Command:
        @functools.wraps(function)
        def invoke(store_path: Path | None, as_json: bool, **arguments: Any) -> None:
            context = click.get_current_context()
            shared_path, shared_json = context.obj
            run = Run(context, store_path or shared_path, as_json or shared_json)
            try:
                with run.writing_back():
                    function(run, **arguments)
            except (BrokenPipeError, click.ClickException, click.Abort):
                raise  # click shows these, and ends quietly when a reader such as `head` has had enough
            except Exception as error:
                click.echo(inert(f"memgui: {_cause(run, error)}"), err=True)
                context.exit(1)

        return _json_option(_store_option(group.command(name)(invoke)))

    return register


def _cause(run: Run, error: Exception) -> str:
    if not isinstance(error, MemguiError | OSError):
        hint = "`memgui doctor` checks the store. These details hold no memory text"
        return f"Something unexpected went wrong. {hint}:\n{whereabouts(error).rstrip()}"
    cause = one_line(explain(error))
    if isinstance(error, DamagedStoreError):
        from memgui.backup import rescue

        cause += f" {rescue.advice(run.store_path)}"
    return cause
