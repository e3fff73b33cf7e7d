"""Writing a person's changes back: first the difference, then the files."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from memgui.domain import phrases
from memgui.errors import ConflictError, InvalidInputError, explain
from memgui.formats.agents import FORMATS
from memgui.model import Edit, Event, Outcome, Record, Update, short_id
from memgui.sources.sync import divergence, reading, syncing
from memgui.sources.writeback import atomic_write, index_handover
from memgui.sources.writeback.atomic_write import FileEdit
from memgui.sources.writeback.drafting import Drafter, WaitingMemory
from memgui.sources.writeback.file_swap import OvertakenError
from memgui.sources.writeback.folder import Folder
from memgui.sources.writeback.overwriting import keep_overwritten
from memgui.store.database import Store
from memgui.store.query import queries
from memgui.store.sources import linked
from memgui.store.sources.linked import LinkedSource, Placement
from memgui.store.transaction import Transaction
from memgui.util.progress import SILENT, Progress

CONFLICT = "its file has changed too"
_ATTEMPTS = 3

ChangeKey = tuple[str, int | None]
"""A memory's id, and the event that changed it."""


class Stuck(Struct, frozen=True):
    """A change that cannot be written as things stand."""

    record_id: str
    path: str
    reason: str
    is_conflict: bool = False
    """Its file has changed too, so overwriting would settle it."""

    @property
    def message(self) -> str:
        return f"Memory {short_id(self.record_id)} is not written to {self.path}: {self.reason}."


class Draft(Struct, frozen=True):
    """What writing back would do to one source."""

    link: LinkedSource
    files: list[FileEdit]
    states: dict[str, int]
    stuck: list[Stuck]
    brought_back: int
    """How many memories come before the point at which the agent stops reading, and did not."""
    pushed_out: int
    """How many come after it, and did not."""


class Pending(Struct, frozen=True):
    """A person's change that is not in its file yet."""

    waiting: WaitingMemory
    seq: int | None
    """The event that made it; None for a forgotten memory."""
    tool: str | None = None

    @property
    def key(self) -> ChangeKey:
        return self.waiting.placed.id, self.seq


def pending(tx: Transaction, link: LinkedSource) -> list[Pending]:
    """The changes that a person has made, and that the source does not have yet."""
    if (
        link.format not in FORMATS
        or FORMATS[link.format].rewrite is None
        or not (placed := linked.changed(tx, link.id))
    ):
        return []
    paths = {file.id: file.path for file in linked.files_of(tx, link.id).values()}
    records, found = queries.by_id(tx, (placement.id for placement in placed)), []
    for placement in placed:
        if cause := divergence.waiting(tx, placement, records.get(placement.id), paths[placement.source_id]):
            waiting = _waiting(placement, records.get(placement.id), paths[placement.source_id])
            if isinstance(cause, Event):
                found.append(Pending(waiting, cause.seq, cause.tool))
            else:
                found.append(Pending(waiting, None))
    return found


def _waiting(placed: Placement, record: Record | None, path: str) -> WaitingMemory:
    return WaitingMemory(
        Path(path), placed, divergence.wanted(record, path), index_handover.merged_into(record)
    )


def pending_everywhere(store: Store) -> list[Pending]:
    """The waiting changes of every source that is not paused."""
    with store.read() as tx:
        return [change for link in linked.every(tx) if not link.paused for change in pending(tx, link)]


def waiting_since(
    changes: Iterable[Pending], made_here: Callable[[Pending], bool], earlier: Collection[ChangeKey] = ()
) -> set[str]:
    """The ids of the memories to offer for writing: their change was made here, and did not wait earlier."""
    return {change.waiting.placed.id for change in changes if change.key not in earlier and made_here(change)}


def preview(
    store: Store, ids: Collection[str] | None = None, *, overwrite: bool = False, progress: Progress = SILENT
) -> list[Draft]:
    """What writing would do, for these memories or all. With `overwrite` the user wins conflicts."""
    with store.read() as tx:
        concerned = [link.id for link in linked.every(tx) if not link.paused and pending(tx, link)]
    syncing.sync(store, concerned, progress=progress)
    return [draft for link in syncing.active(store) if (draft := _draft(store, link, ids, overwrite))]


def _waiting_in(store: Store, link: LinkedSource, ids: Collection[str] | None) -> list[WaitingMemory]:
    with store.read() as tx:
        return [
            change.waiting for change in pending(tx, link) if ids is None or change.waiting.placed.id in ids
        ]


def _draft(store: Store, link: LinkedSource, ids: Collection[str] | None, overwrite: bool) -> Draft | None:
    if not (waiting := _waiting_in(store, link, ids)):
        return None
    reason = f"it is offline, as {link.problem}" if link.problem else CONFLICT
    stuck = [
        Stuck(change.placed.id, str(change.path), reason, is_conflict=not link.problem)
        for change in waiting
        if link.problem or (change.placed.differs and not overwrite)
    ]
    free = [change for change in waiting if not (link.problem or (change.placed.differs and not overwrite))]
    draft = _drafted(store, link, free, on_disk=True)
    return replace(draft, stuck=stuck + draft.stuck)


def _drafted(store: Store, link: LinkedSource, waiting: list[WaitingMemory], *, on_disk: bool) -> Draft:
    from memgui.sources.writeback import view_change  # the window's launch has no need of it

    by_folder: dict[Path, list[WaitingMemory]] = defaultdict(list)
    for change in waiting:
        by_folder[change.path.parent].append(change)
    edits, states, stuck = list[FileEdit](), dict[str, int](), list[Stuck]()
    for path, own in by_folder.items():
        taken, found = _feasible(Folder(store, link, path, on_disk=on_disk), own, stuck)
        edits += found
        states |= {
            change.placed.id: divergence.state(change.record, str(change.path), whole=change.placed.whole)
            for change in taken
        }
    written = [change for change in waiting if change.placed.id in states]
    return Draft(link, edits, states, stuck, *view_change.of(store, link, edits, written))


def _feasible(
    folder: Folder, waiting: list[WaitingMemory], stuck: list[Stuck]
) -> tuple[list[WaitingMemory], list[FileEdit]]:
    """One change that cannot be written does not hold up the others."""
    taken, edits, tries = list[WaitingMemory](), list[FileEdit](), [waiting]
    while tries:
        more = tries.pop()
        try:
            edits = Drafter(folder).edits([*taken, *more])
            taken += more
        except (ConflictError, InvalidInputError, OSError) as error:
            if len(more) > 1:
                tries += [more[len(more) // 2 :], more[: len(more) // 2]]
            else:
                stuck.append(Stuck(more[0].placed.id, str(more[0].path), explain(error)))
    return taken, edits


def foresee(store: Store, edits: Iterable[Edit]) -> list[Draft]:
    """What these edits would mean for linked files, going by their stored versions."""
    updates = {edit.record_id: edit.changes for edit in edits if isinstance(edit, Update)}
    with store.read() as tx:
        placed, records = linked.placed(tx, updates), queries.by_id(tx, updates)
        owners = linked.owners(tx) if placed else {}
    waiting = defaultdict(list)
    for placement in placed.values():
        if (
            (record := records.get(placement.id))
            and record.source
            and record.linked
            and not record.source.read_only
        ):
            waiting[owners[record.source.path]].append(
                _waiting(placement, replace(record, **updates[placement.id]), record.source.path)
            )
    return [
        _drafted(store, link, waiting[link.id], on_disk=False)
        for link in syncing.active(store)
        if link.id in waiting
    ]


def write(
    store: Store, shown: list[Draft], *, overwrite: bool = False, progress: Progress = SILENT
) -> Outcome:
    """Write what a preview showed. An agent's change to other lines since then is kept."""
    atomic_write.refuse_unless_person(store)
    written: list[Draft] = []
    with syncing.exclusive(store, progress):
        for seen in (draft for draft in shown if draft.states):
            progress.report(f"Writing to {Path(seen.link.path).name}")
            if not any(link.id == seen.link.id for link in syncing.active(store)):
                raise ConflictError(f"{seen.link.path} is no longer linked, so nothing was written to it.")
            if draft := _write_source(store, seen, overwrite, progress):
                written.append(draft)
    files = sum(len(draft.files) for draft in written)
    notes = [view_note(written), *(note for draft in written for note in _remnant_notes(store, draft))]
    return Outcome(" ".join(filter(None, [f"Wrote {phrases.count(files, 'file')}.", *notes])))


def _remnant_notes(store: Store, draft: Draft) -> list[str]:
    """Release 0.1.0 made one memory of an index table, which still has a forgotten topic file's row."""
    indexes = [edit for edit in draft.files if reading.is_index(Path(edit.path))]
    rows = {
        line[1:].strip() for edit in indexes for line in edit.difference(0) if line.startswith(("-|", "-["))
    }
    with store.read() as tx:
        if not rows or len(linked.seqs(tx, draft.states)) == len(draft.states):
            return []
        files = linked.files_of(tx, draft.link.id)
        placed = linked.placed_in(tx, (files[edit.path].id for edit in indexes))
        records = queries.by_id(tx, {placement.id for placement in placed} - draft.states.keys())
    return [
        f"Memory {short_id(record.id)} still has an index line that went; forget it too if that must go."
        for record in records.values()
        if not rows.isdisjoint(map(str.strip, record.text.split("\n")))
    ]


def _write_source(store: Store, seen: Draft, overwrite: bool, progress: Progress) -> Draft | None:
    for _ in range(_ATTEMPTS - 1):
        with suppress(OvertakenError):  # its agent's change stands, and ours is drafted again on top of it
            return _write_once(store, seen, overwrite, progress)
    return _write_once(store, seen, overwrite, progress)


def _write_once(store: Store, seen: Draft, overwrite: bool, progress: Progress) -> Draft | None:
    syncing.sync_one(store, seen.link.id, progress)
    link = next(link for link in syncing.active(store) if link.id == seen.link.id)
    if (draft := _draft(store, link, seen.states, overwrite)) is None:
        return None
    if _essence(draft) != _essence(seen):
        raise ConflictError(
            f"{link.path} has changed since the difference was shown, so nothing was written to it."
        )
    if overwrite:
        conflicts = [change for change in _waiting_in(store, link, draft.states) if change.placed.differs]
        keep_overwritten(store, link, conflicts)
    if draft.files:
        atomic_write.write(store, link, draft.files, draft.states)
    else:  # the files have no place for what changed
        with store.write() as tx:
            found = linked.placed(tx, draft.states).values()
            linked.place(
                tx, (replace(placed, agreed=draft.states[placed.id], differs=False) for placed in found)
            )
    return draft


def view_note(drafts: Collection[Draft]) -> str:
    """Says what crosses the point at which the agent stops reading, if anything does."""
    back, out = sum(draft.brought_back for draft in drafts), sum(draft.pushed_out for draft in drafts)
    sentences = (
        (back, f"That brings {phrases.count(back)} back into the agent's view."),
        (out, f"That pushes {phrases.count(out)} past the point where the agent stops reading."),
    )
    return " ".join(sentence for number, sentence in sentences if number)


def _essence(draft: Draft) -> object:
    lines = {
        edit.path: sorted(line for line in edit.difference(0) if line[0] != "@" and line[1:].strip())
        for edit in draft.files
    }
    # An entity's other observations share its line, and are not ours to compare.
    return draft.states, None if FORMATS[draft.link.format].entity_lines else lines


def discard(store: Store, ids: Collection[str] | None = None, *, progress: Progress = SILENT) -> Outcome:
    """Keep the files as they are, and make their memories say the same again."""
    atomic_write.refuse_unless_person(store)
    with syncing.exclusive(store, progress), store.write() as tx:
        found = [change.waiting for link in linked.every(tx) for change in pending(tx, link)]
        found = [change for change in found if ids is None or change.placed.id in ids]
        seqs = linked.seqs(tx, (change.placed.id for change in found))
        forgotten = [change.placed for change in found if change.placed.id not in seqs]
        linked.unplace(tx, (placed.id for placed in forgotten))
        linked.read_again(tx, (placed.source_id for placed in forgotten))
        # One that was to be saved to a file, and never got there, has nothing there to follow.
        linked.place(
            tx,
            (
                replace(change.placed, seq=seqs[change.placed.id], differs=bool(change.placed.shape))
                for change in found
                if change.placed.id in seqs
            ),
        )
    syncing.sync(store, progress=progress)
    return Outcome(f"Left the files as they are, and dropped {phrases.count(len(found), 'change')}.")
