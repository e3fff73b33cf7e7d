"""Importing files, as one step that can be undone."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec import Struct

from memgui import files, phrases
from memgui.errors import InvalidInputError, explain
from memgui.formats.entries import Skip
from memgui.formats.markdown import places
from memgui.model import Step
from memgui.progress import SILENT, Progress
from memgui.store import expiry, journal, sources
from memgui.store.database import Store
from memgui.store.steps import Intent, OpenStep, change_in_batches
from memgui.transfer.inputs import Inputs
from memgui.transfer.plan import Action, Moved, Planner, Resolution, Returning, Tally


class Imported(Struct, frozen=True):
    imported: int
    updated: int
    unchanged: int
    skipped: list[Skip]
    step: Step | None

    @property
    def message(self) -> str:
        others = (("updated", self.updated), ("already here", self.unchanged), ("skipped", len(self.skipped)))
        rest = "".join(f", {number:,} {what}" for what, number in others if number)
        return f"{phrases.count(self.imported, 'new memory')}{rest}."


class _Finished(Struct, frozen=True):
    known_as: str
    path: str
    digest: str


def import_paths(
    store: Store,
    paths: Iterable[Path],
    file_format: str | None = None,
    resolution: Resolution = "keep_newer",
    *,
    dry_run: bool = False,
    progress: Progress = SILENT,
) -> Imported:
    """Import files and folders. What cannot be read is listed, and the rest loads."""
    inputs, tally = Inputs(paths, file_format), Tally()
    finished: list[_Finished] = []
    actions = _actions(store, inputs, Planner(store, resolution, tally), tally, finished, progress)
    step = None

    def note_files(step: OpenStep) -> None:
        for file in finished:
            sources.note_import(step.tx, file.known_as, file.path, file.digest)

    if dry_run:
        for _ in actions:
            pass
    else:
        expiry.archive_due(store)
        intent = Intent(f"Import {phrases.count(len(inputs.names), 'file')}")
        # One at a time, or a file dropped twice would be planned as new by both imports.
        with files.locked(store.private / "import.lock", progress):
            step = change_in_batches(store, intent, actions, _write, progress, finish=note_files)
    if not finished and tally.skipped:
        raise InvalidInputError(f"{tally.skipped[0].where} was not imported: {tally.skipped[0].reason}.")
    return Imported(tally.imported, tally.updated, tally.unchanged, tally.skipped, step)


def _actions(
    store: Store,
    inputs: Inputs,
    planner: Planner,
    tally: Tally,
    finished: list[_Finished],
    progress: Progress,
) -> Iterator[Action]:
    sizes = {path: path.stat().st_size for path in inputs.names}
    total, done = sum(sizes.values()) or 1, 0
    for path, name in inputs.names.items():

        def report(position: int, name: str = name, done: int = done) -> None:
            progress.report(f"Importing {name}", (done + position) / total)

        report(0)
        done += sizes[path]
        real = str(path.resolve())
        try:
            store.refuse_own_file(path)
            digest = inputs.digest(path)
            with store.read() as tx:
                known_as = sources.known_path(tx, real, digest) or real
            entries = inputs.read(path, report)
            yield from planner.plan(entries, known_as, name, is_markdown=places.is_markdown(path))
        except (InvalidInputError, PermissionError) as error:
            tally.skipped.append(Skip(name, explain(error).rstrip(".")))
        except UnicodeError:
            tally.skipped.append(
                Skip(name, "it ends in the middle of a character, or its name is not valid text")
            )
        else:
            # A file that has moved takes its memories along. A copy leaves them with the original.
            finished.append(_Finished(known_as, known_as if Path(known_as).exists() else real, digest))


def _write(step: OpenStep, actions: list[Action]) -> None:
    step.apply([action for action in actions if not isinstance(action, Moved | Returning)])
    sources.note_lines(step.tx, [(one.line, one.id) for one in actions if isinstance(one, Moved)])
    if returning := [action.id for action in actions if isinstance(action, Returning)]:
        step.size += journal.bring_back(step.tx, returning, step.id)
