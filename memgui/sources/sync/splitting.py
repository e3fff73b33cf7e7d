"""Splits the linked memories that release 0.1.0 made of unrelated blocks. No file changes."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from memgui.formats.entries import Entry, shape
from memgui.model import REMOVED, TOPIC_SEPARATOR, Actor, Create, Edit, Link, Record, Source, Update, new_id
from memgui.sources.sync import divergence
from memgui.sources.writeback.folder import Folder
from memgui.store.database import Store
from memgui.store.erase import erased_secrets
from memgui.store.query import queries
from memgui.store.records import unsplit
from memgui.store.records.steps import Intent, OpenStep, change
from memgui.store.sources import linked
from memgui.store.sources.linked import LinkedSource, Placement
from memgui.store.transaction import Transaction

_REASON = "its blocks are memories of their own now"
_KINDS_BY_FORM = ("fact", "procedure", "progress")


def due(tx: Transaction, link: LinkedSource) -> list[Placement]:
    """Those that can be split now: they are not held, and say what their file says."""
    if not (ids := unsplit.in_link(tx, link.id)):
        return []
    paths, records = (
        {file.id: file.path for file in linked.files_of(tx, link.id).values()},
        queries.by_id(tx, ids),
    )
    return [
        placed
        for placed in linked.placed(tx, ids).values()
        if (record := divergence.wanted(records[placed.id], paths[placed.source_id]))
        and not placed.differs
        and shape(record.text) == placed.shape
        and divergence.state(record, paths[placed.source_id], whole=placed.whole) == placed.agreed
    ]


def split(store: Store, link: LinkedSource) -> None:
    """Split what is due, going by the files' last versions. The caller holds `syncing.exclusive`."""
    with store.read() as tx:
        if not (waiting := due(tx, link)):
            return
        paths = {file.id: Path(file.path) for file in linked.files_of(tx, link.id).values()}
    by_file = defaultdict(list)
    for placed in waiting:
        by_file[paths[placed.source_id]].append(placed)
    folders = {path: Folder(store, link, path, on_disk=False) for path in {file.parent for file in by_file}}
    found = [
        (folders[path.parent].records(path)[placed.id], placed, pieces)
        for path, own in by_file.items()
        for placed, pieces in _pieces_of(folders[path.parent], path, own)
    ]
    with change(
        store.acting_as(Actor("memgui", "upgrade")), Intent("Split memories", _REASON, "final")
    ) as step:
        for record, placed, pieces in found:
            _store(step, record, placed, pieces)
        unsplit.settle(step.tx, (placed.id for placed in waiting))
        linked.read_again(step.tx, {placed.source_id for _, placed, _ in found})


def _pieces_of(
    folder: Folder, path: Path, waiting: list[Placement]
) -> Iterator[tuple[Placement, list[Entry]]]:
    """Each memory that today's rules read otherwise, with what they find in its lines."""
    spans: dict[Placement, range] = {}
    free = {mark: list(entries) for mark, entries in folder.by_shape(path).items()}
    for placed in waiting:
        if same := free.get(placed.shape):
            same.remove(nearest := min(same, key=lambda entry: abs(entry.line - placed.line)))
            spans[placed] = _span(nearest)
    shapes = {placed.shape for placed in folder.placed(path) if placed.present}

    def read_without(unknown: list[Placement]) -> dict[Placement, list[Entry]]:
        known = divergence.known(shapes - {placed.shape for placed in unknown}, folder.records(path).values())
        entries = folder.parser().entries(path, folder.content(path).text, known)
        at_line = {line: number for number, entry in enumerate(entries) for line in _span(entry)}
        numbers = {placed: {at_line[line] for line in spans[placed] if line in at_line} for placed in unknown}
        return {placed: [entries[number] for number in sorted(own)] for placed, own in numbers.items()}

    def is_same(placed: Placement, pieces: list[Entry]) -> bool:
        return [shape(piece.values["text"]) for piece in pieces] == [placed.shape]

    def fits(placed: Placement, pieces: list[Entry]) -> bool:
        return all(piece.line in spans[placed] and piece.end <= spans[placed][-1] for piece in pieces)

    for placed, pieces in read_without(list(spans)).items():
        # Today's rules may join it with a neighbour, which has an id and a history of its own.
        if "\n" in folder.records(path)[placed.id].text and not fits(placed, pieces):
            pieces = read_without([placed])[placed]
        if fits(placed, pieces) and not is_same(placed, pieces):
            yield placed, pieces


def _span(entry: Entry) -> range:
    return range(entry.line, max(entry.line, entry.end) + 1)


def _store(step: OpenStep, record: Record, placed: Placement, pieces: list[Entry]) -> None:
    assert record.source is not None
    if not pieces:  # it was only an import or a tag
        step.apply([Update(record.id, {"archived_reason": REMOVED}, record.revision)])
        seq = linked.seqs(step.tx, [record.id])[record.id]
        linked.place(step.tx, [replace(placed, present=False, agreed=divergence.ABSENT, seq=seq)])
        return
    secrets = erased_secrets.load(step.tx)
    first, *others = (
        _as_piece(record, replace(piece, values=secrets.cleaned(piece.values))) for piece in pieces
    )
    changed = ("text", "title", "topic", "kind", "metadata", "source", "updated_at")
    edits: list[Edit] = [Update(record.id, {name: getattr(first, name) for name in changed}, record.revision)]
    piece_links = (*record.links, Link(unsplit.SPLIT_FROM, record.id))
    others = [
        replace(piece, id=new_id(), revision=1, attachments=(), field=None, links=piece_links)
        for piece in others
    ]
    step.apply([*edits, *map(Create, others)])
    seqs, placements = linked.seqs(step.tx, (piece.id for piece in (first, *others))), []
    for piece, entry in zip((first, *others), pieces, strict=True):
        agreed = divergence.state(piece, record.source.path, whole=placed.whole)
        own = replace(placed, id=piece.id, line=entry.line, fingerprint=entry.fingerprint)
        placements.append(replace(own, shape=shape(entry.values["text"]), agreed=agreed, seq=seqs[piece.id]))
    linked.place(step.tx, placements)


def _as_piece(record: Record, entry: Entry) -> Record:
    """A piece is kept as the whole was: its secrecy, retention, tags and dates."""
    assert record.source is not None
    values = entry.values
    by_heading = (
        record.title in (None, (record.topic or "").rpartition(TOPIC_SEPARATOR)[2]) or entry.form == "whole"
    )
    return replace(
        record,
        text=values["text"],
        title=values.get("title") if by_heading else record.title,
        topic=values.get("topic"),
        kind=values.get("kind", record.kind) if record.kind in _KINDS_BY_FORM else record.kind,
        metadata=record.metadata | values.get("metadata", {}),
        source=Source(record.source.path, entry.line, entry.fingerprint),
    )
