"""Brings the store into step with linked sources. It never writes to them."""

from collections.abc import Iterable
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from msgspec.structs import replace

from memgui.errors import ConflictError, HeldError, NotFoundError
from memgui.formats import agents
from memgui.formats.agents import FORMATS
from memgui.formats.entries import Skip, fingerprint
from memgui.memories.landmarks import Landmarks
from memgui.model import Actor, Create, Edit, JournalEntry, Step
from memgui.sources.sync import divergence, reading, scanning, splitting, symlinks
from memgui.sources.sync.reconciling import SyncChanges
from memgui.sources.sync.scanning import Scan, WrittenFiles
from memgui.store.database import Store
from memgui.store.erase import tombstones
from memgui.store.query import queries
from memgui.store.records import journal, usage
from memgui.store.records.steps import Intent, OpenStep, change_in_batches
from memgui.store.sources import file_versions, linked, source_files
from memgui.store.sources.linked import LinkedSource
from memgui.store.transaction import Transaction
from memgui.util import files
from memgui.util.progress import SILENT, Progress

_ATTEMPTS = 3
_NOTHING = WrittenFiles()


def exclusive(
    store: Store, progress: Progress = SILENT, *, wait: bool = True
) -> AbstractContextManager[bool]:
    return files.locked(store.private / linked.LOCK, progress, wait=wait)


def active(store: Store) -> list[LinkedSource]:
    with store.read() as tx:
        return [link for link in linked.every(tx) if not link.paused and link.format in FORMATS]


def sync(
    store: Store, only: Iterable[int] | None = None, *, progress: Progress = SILENT
) -> list[LinkedSource]:
    """Read what has changed in every source that is not paused. Returns those that are offline."""
    if not active(store):
        return []
    with exclusive(store, progress):
        for link in active(store):
            if only is None or link.id in only:
                sync_one(store, link.id, progress)
    return [link for link in active(store) if link.problem]


def sync_one(
    store: Store, link_id: int, progress: Progress = SILENT, written: WrittenFiles = _NOTHING
) -> Step | None:
    """Sync a source, for a caller that holds `exclusive`. Returns the step, if any memory changed."""
    for _ in range(_ATTEMPTS - 1):
        with suppress(ConflictError, HeldError, NotFoundError):  # someone changed a memory meanwhile
            return _sync(store, link_id, progress, written)
    return _sync(store, link_id, progress, written)


def as_agent(store: Store, link: LinkedSource) -> Store:
    """The store, acting as the source's agent."""
    return store.acting_as(Actor(agents.named(link.agent).actor or link.agent, "sync"))


def released(store: Store, link: LinkedSource) -> set[int]:
    """The files with a change that a memory could not follow, and now can."""
    with store.read() as tx:
        if not (differing := linked.in_conflict(tx, link.id)):
            return set()
        paths = {file.id: file.path for file in linked.files_of(tx, link.id).values()}
        records, writable = (
            queries.by_id(tx, (placed.id for placed in differing)),
            FORMATS[link.format].rewrite,
        )
        return {
            placed.source_id
            for placed in differing
            if (record := records.get(placed.id))
            and not (
                record.legal_hold
                or (writable and divergence.waiting(tx, placed, record, paths[placed.source_id]))
            )
        }


def _sync(store: Store, link_id: int, progress: Progress, written: WrittenFiles) -> Step | None:
    with store.read() as tx:
        link = linked.get(tx, link_id)
    assert link is not None
    if not written.texts:
        splitting.split(store, link)
    form, scan = FORMATS[link.format], Scan(store, link, progress, written)
    try:
        listed, folders = reading.listing(form, Path(link.path))
    except OSError as error:
        if not (isinstance(error, FileNotFoundError) and _is_deleted_here(link, scan, written)):
            _note(store, link, problem=scanning.reason(error))
            return None
        listed, folders = [], []
    if not (listed or scan.first or written.texts) and form.medium == "text":
        _note(store, link, problem="all its files are gone")  # as where a drive is not mounted
        return None
    found = scan.run(listed, released(store, link), in_folder=bool(folders))
    step = _store(store, link, scan, found, written, progress) if found else None
    if found and scan.first:  # it may have taken over what was imported
        splitting.split(store, link)
    if form.rewrite:
        with suppress(OSError):
            _note(store, link, symlinks=symlinks.noted(link, listed))
    own = scan.files.get(link.path)
    _note(store, link, problem=scan.problems.get(own.id, own.problem) if own else None)
    return step


def _is_deleted_here(link: LinkedSource, scan: Scan, written: WrittenFiles) -> bool:
    """Whether a source of one file lacks it by memgui's doing. No other sync reads it as gone."""
    own = scan.files.get(link.path)
    is_noted = own is not None and own.stamp is None and not own.problem
    return written.texts.get(link.path) == fingerprint(None) or is_noted


def _note(store: Store, link: LinkedSource, **values: str | None) -> None:
    if replace(link, **values) != link:
        with store.write() as tx:
            linked.change(tx, link.id, **values)


def _store(
    store: Store,
    link: LinkedSource,
    scan: Scan,
    found: SyncChanges,
    written: WrittenFiles,
    progress: Progress,
) -> Step | None:
    form, seqs = FORMATS[link.format], dict[str, int]()
    read = (Path(file.path) for file, content in scan.contents.items() if content.text is not None)
    known_by = Landmarks().around(path) if (path := min(read, default=None)) else None

    def write_batch(step: OpenStep, edits: list[Edit]) -> None:
        if tombstones.buried(step.tx, map(_id, edits)):
            raise ConflictError("A memory was forgotten meanwhile.")
        step.apply(edits, may_release=form.medium == "database")
        if form.rewrite:
            seqs.update(linked.seqs(step.tx, set(map(_id, edits)) - found.behind))

    def finish(step: OpenStep) -> None:
        tx = step.tx
        linked.place(tx, (replace(placed, seq=seqs.get(placed.id, placed.seq)) for placed in found.placed))
        linked.unplace(tx, found.unplaced)
        if found.wordings:
            tombstones.add_wordings(tx, found.wordings)
        if known_by:
            linked.note_landmarks(tx, link.id, known_by)
        step.size += journal.bring_back(tx, found.returning, step.id) if found.returning else 0
        source_files.note_lines(tx, found.lines)
        usage.adopt(tx, found.recalls)
        if found.lost and not written.texts:
            whole_at = link.whole_at if link.lost else file_versions.last_id(tx)
            linked.change(tx, link.id, lost=link.lost + found.lost, whole_at=whole_at)
        elif link.lost and found.returned >= link.lost:  # the file was caught half written
            linked.change(tx, link.id, lost=0, whole_at=None)
        _note_files(tx, scan, found)

    actor = store if written.label else as_agent(store, link)
    intent = Intent(written.label or f"Sync {link.agent}")
    return change_in_batches(
        actor, intent, found.edits, write_batch, progress, total=len(found.edits), finish=finish
    )


def _note_files(tx: Transaction, scan: Scan, found: SyncChanges) -> None:
    contents = {file.id: content for file, content in scan.contents.items() if file.id not in found.withheld}
    file_versions.keep(tx, contents, scan.ours(), found.forgotten)
    stamps = {
        file.id: scan.stamps[path] for path, file in scan.files.items() if file.stamp != scan.stamps[path]
    }
    linked.note(tx, "stamp", stamps)
    linked.note(tx, "problem", scan.problems)
    linked.note(tx, "cut", scan.cuts)
    linked.note(tx, "read_to", scan.read_to)
    linked.note(tx, "skipped", {key: _summary(skipped) for key, skipped in found.skipped.items()})


def _summary(skipped: list[Skip]) -> str | None:
    if not skipped:
        return None
    more = f" (and {len(skipped) - 1:,} more)" if len(skipped) > 1 else ""
    return f"{skipped[0].where.rpartition(', ')[2]}: {skipped[0].reason}{more}"


def _id(edit: Edit) -> str:
    if isinstance(edit, Create):
        return edit.record.id
    return edit.id if isinstance(edit, JournalEntry) else edit.record_id
