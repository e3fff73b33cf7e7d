"""Importing files, as one step that can be undone."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Literal

from msgspec import Struct

from memgui.domain import fields, phrases
from memgui.errors import InvalidInputError, LimitError, explain
from memgui.formats import review_file
from memgui.formats.entries import Skip
from memgui.formats.markdown import places
from memgui.formats.text import open_text
from memgui.model import Edit, Step
from memgui.proposals.review import deciding
from memgui.sources import discovery
from memgui.store.database import Store
from memgui.store.records import attachments, expiry, journal, unsplit
from memgui.store.records.steps import Intent, OpenStep, change_in_batches
from memgui.store.sources import source_files
from memgui.transfer.audit_import import Handover
from memgui.transfer.detect import Detected
from memgui.transfer.inputs import Inputs
from memgui.transfer.plan import Action, Moved, Planner, Resolution, Returning, WithFiles, WithPast
from memgui.transfer.replacing import Coverage
from memgui.transfer.review_import import ReviewPlanner
from memgui.transfer.tally import PreviewLine, Tally
from memgui.util import files
from memgui.util.progress import SILENT, Progress

Strategy = Literal["merge", "replace"]
_ALONE = {"history": "an audit export", "edits": "a review file"}


class ImportResult(Struct, frozen=True, kw_only=True):
    imported: int
    """New memories and journal entries together."""
    journal_entries: int
    updated: int
    unchanged: int
    archived: int
    approved: int
    masked: int
    """How many of the new ones have a mask in place of a credential."""
    conflicts: int
    """How many of the skipped entries differ from a stored memory that was kept."""
    skipped_count: int
    skipped: list[Skip]
    """The first 10,000."""
    changes: list[PreviewLine]
    """After a dry run, the first 500 of each fate."""
    step: Step | None

    @property
    def added(self) -> list[str]:
        """What is new, in words, such as "8 new memories" and "12 new journal entries".

        It leaves out what there is none of.
        """
        new = {"new memory": self.imported - self.journal_entries, "new journal entry": self.journal_entries}
        return [phrases.count(number, noun) for noun, number in new.items() if number]

    @property
    def warning(self) -> str:
        if not self.masked:
            return ""
        return (
            f"Credentials are masked in {phrases.count(self.masked, 'new record')}. "
            "Only an export that includes secrets has the real values."
        )

    @property
    def message(self) -> str:
        others = {"updated": self.updated, "archived": self.archived, "approved": self.approved}
        others |= {"already here": self.unchanged, "skipped": self.skipped_count}
        rest = "".join(f", {number:,} {what}" for what, number in others.items() if number)
        return f"{' and '.join(self.added) or '0 new memories'}{rest}."


class InputFile(Struct, frozen=True):
    """A file that an import would read: its kind, or why it has none."""

    name: str
    size: int
    kind: Detected | None = None
    problem: str = ""


@contextmanager
def _unreadable(on_problem: Callable[[InvalidInputError], object]) -> Iterator[None]:
    try:
        yield
    except (InvalidInputError, PermissionError) as error:
        kind = LimitError if isinstance(error, LimitError) else InvalidInputError
        on_problem(kind(explain(error).rstrip(".")))
    except UnicodeError:
        on_problem(InvalidInputError("it ends in the middle of a character, or its name is not valid text"))


def survey(store: Store, paths: Iterable[Path], progress: Progress = SILENT) -> list[InputFile]:
    """List the files that an import of these paths would read, each with its format or its problem."""
    inputs, found = Inputs(paths), list[InputFile]()
    for path, name in inputs.names.items():
        progress.report(f"Looking at {name}", len(found) / len(inputs.names))
        problems: list[InvalidInputError] = []
        kind = None
        with _unreadable(problems.append):
            store.refuse_own_file(path)
            kind = inputs.kind(path)
        found.append(InputFile(name, path.stat().st_size, kind, *map(str, problems)))
    return found


def import_paths(
    store: Store,
    paths: Iterable[Path],
    file_format: str | None = None,
    resolution: Resolution = "keep_newer",
    *,
    strategy: Strategy = "merge",
    passphrase: str | None = None,
    dry_run: bool = False,
    progress: Progress = SILENT,
) -> ImportResult:
    """Import files and folders. What cannot be read is listed, and the rest loads."""
    fields.one_of("strategy", strategy, Strategy)
    fields.one_of("conflict resolution", resolution, Resolution)
    inputs, tally = Inputs(paths, file_format, passphrase), Tally(describe=dry_run)
    if not dry_run:
        expiry.archive_due(store)
    # One at a time, or a file dropped twice would be planned as new by both imports.
    with nullcontext() if dry_run else files.locked(store.private / "import.lock", progress):
        work = _Import(store, inputs, resolution, strategy, tally, progress)
        step = work.run(dry_run)
    if not work.files_read and tally.skipped:
        raise work.refusal(f"{tally.skipped[0].where} was not imported: {tally.skipped[0].reason}.")
    counts = tally.counts
    return ImportResult(
        imported=counts["new"],
        journal_entries=tally.journal_entries,
        updated=counts["changed"],
        unchanged=tally.unchanged,
        archived=counts["archived"],
        approved=counts["approved"],
        masked=tally.masked,
        conflicts=counts["conflict"],
        skipped_count=tally.skipped_count,
        skipped=tally.skipped,
        changes=tally.changes,
        step=step,
    )


class _Import:
    def __init__(
        self,
        store: Store,
        inputs: Inputs,
        resolution: Resolution,
        strategy: Strategy,
        tally: Tally,
        progress: Progress,
    ) -> None:
        self._store, self._inputs, self._tally, self._progress = store, inputs, tally, progress
        self._resolution = resolution
        self._planner = Planner(store, resolution, tally)
        self._coverage = Coverage(store, tally) if strategy == "replace" else None
        self._sources: list[tuple[str, str, str]] = []
        self._approvals: list[str] = []
        self._handover: Handover | None = None
        self.files_read = 0
        self.refusal = InvalidInputError
        """The kind of error that the last unreadable file gave."""
        with store.read() as tx:
            self._linked = discovery.linked_files(tx)

    def run(self, dry_run: bool) -> Step | None:
        intent = Intent(f"Import {phrases.count(len(self._inputs.names), 'file')}")
        store, actions = self._store, self._actions()
        if dry_run:
            for _ in actions:
                pass
            return None
        step = change_in_batches(store, intent, actions, _write, self._progress, finish=self._finish)
        if history := self._handover:  # it came alone, so the step above was empty
            return change_in_batches(
                store, intent, history.events(), history.write, self._progress, finish=history.finish
            )
        return step

    def _actions(self) -> Iterator[Action]:
        sizes = {path: path.stat().st_size for path in self._inputs.names}
        total, done = sum(sizes.values()) or 1, 0
        for path, name in self._inputs.names.items():

            def report(share: float, name: str = name, done: int = done, size: int = sizes[path]) -> None:
                self._progress.report(f"Importing {name}", (done + share * size) / total)

            def skip(problem: InvalidInputError, name: str = name) -> None:
                self.refusal = type(problem)
                self._tally.skip(Skip(name, str(problem)))
                if self._coverage:
                    self._coverage.doubt()

            report(0)
            done += sizes[path]
            with _unreadable(skip):
                yield from self._file(path, name, report)
                self.files_read += 1
        if self._coverage:
            yield from self._coverage.missing(self._planner.present)

    def _file(self, path: Path, name: str, report: Callable[[float], None]) -> Iterator[Action]:
        self._store.refuse_own_file(path)
        kind = self._inputs.kind(path)
        if kind.holds in ("history", "edits") and len(self._inputs.names) > 1:
            raise InvalidInputError(f"{_ALONE[kind.holds]} is imported on its own")
        if kind.holds == "history":
            self._handover = Handover(self._store, path, self._tally, report)
        elif kind.holds == "edits":
            with open_text(path) as stream:
                planner = ReviewPlanner(
                    self._store, review_file.read(stream, name), name, self._resolution, self._tally
                )
            yield from planner.edits(report, archive_deleted=self._coverage is not None)
            self._approvals += planner.approvals()
        else:
            real, digest = str(path.resolve()), self._inputs.digest(path)
            if files.identity(path) in self._linked:
                raise InvalidInputError("it is linked, so its memories are here already")
            with self._store.read() as tx:
                known_as = source_files.known_path(tx, real, digest) or real
                stored = unsplit.texts_from(tx, known_as) if kind.holds == "notes" else []
            entries = self._inputs.read(path, kind, self._store.private, report, stored)
            is_markdown = kind.holds == "notes" and places.is_markdown(path)
            notes = path if self._inputs.has_notes(path, kind) else None
            if self._coverage:
                entries = self._coverage.watch(entries, known_as, is_markdown=kind.holds == "notes")
            yield from self._planner.plan(entries, known_as, name, is_markdown=is_markdown, notes=notes)
            # A file that has moved takes its memories along. A copy leaves them with the original.
            self._sources.append((known_as, known_as if Path(known_as).exists() else real, digest))

    def _finish(self, step: OpenStep) -> None:
        self._progress.report("Finishing")  # the last moment at which Cancel leaves nothing
        for source in self._sources:
            source_files.note_import(step.tx, *source)
        if self._approvals:
            self._tally.counts["approved"] = deciding.approve_within(step, self._approvals)


def _write(step: OpenStep, actions: list[Action]) -> None:
    edits: list[Edit] = []
    for action in actions:
        if isinstance(action, WithFiles):
            for attachment, data in action.blobs:
                attachments.put(step.tx, attachment, data)
            edits.append(action.edit)
        elif not isinstance(action, Moved | Returning | WithPast):
            edits.append(action)
    step.apply(edits)
    step.apply(
        [edit for action in actions if isinstance(action, WithPast) for edit in action.edits],
        may_release=True,
    )
    source_files.note_lines(
        step.tx, [(action.line, action.id) for action in actions if isinstance(action, Moved)]
    )
    if returning := [action.id for action in actions if isinstance(action, Returning)]:
        step.size += journal.bring_back(step.tx, returning, step.id)
