"""Follows a database or a transcript, whose entries have ids of their own."""

from msgspec.structs import replace

from memgui.domain import fields
from memgui.domain.diff import USAGE_FIELDS
from memgui.formats.agents import FORMATS
from memgui.formats.entries import Entry, Skip, fingerprint
from memgui.model import REMOVED, Record, Source, Update
from memgui.sources.sync import replay
from memgui.sources.sync.reconciling import SyncChanges
from memgui.store.database import Store
from memgui.store.query import queries
from memgui.store.records import journal
from memgui.store.sources import linked
from memgui.store.sources.linked import File, LinkedSource, Placement


def follow(
    store: Store, link: LinkedSource, file: File, read: list[Entry | Skip], found: SyncChanges, seen: set[str]
) -> None:
    """Add to `found` what one file now means. `seen` has the ids that other files have given."""
    skipped = [entry for entry in read if isinstance(entry, Skip)]
    if skipped or not file.read_to:  # of a transcript, only the end was read
        found.skipped[file.id] = skipped
    entries = {
        entry.values["id"]: entry
        for entry in read
        if isinstance(entry, Entry) and entry.values["id"] not in seen
    }
    seen.update(entries)
    current = {key: _placement(key, file, entry) for key, entry in entries.items() if not entry.is_journal}
    with store.read() as tx:
        now = tx.now
        said = journal.withdrawn_by_id(tx, entries.keys() - current.keys())
        placed = linked.placed(tx, current) | {
            placement.id: placement for placement in linked.placed_in(tx, [file.id])
        }
        # A row that a copy of this database has brought in stays with that copy.
        changed = {
            key
            for key, new in current.items()
            if key not in placed or (placed[key] != new and placed[key].source_id == file.id)
        }
        gone = [
            placement
            for key, placement in placed.items()
            if key not in current and (placement.present or placement.differs)
        ]
        records = queries.by_id(tx, [*changed, *(placement.id for placement in gone)])
        news = {
            key: entry
            for key, entry in entries.items()
            if (key not in said if entry.is_journal else key in changed)
        }
        forgotten = replay.forgotten_of(tx, news.values(), file.path)
    found.returning += [key for key, withdrawn in said.items() if withdrawn]
    for key, entry in news.items():
        is_kept = key in records and records[key].text == entry.values["text"]  # a forgotten memory's twin
        if forgotten.stops(entry, file.path) and not is_kept:
            continue
        source = Source(file.path, entry.line, entry.fingerprint)
        if entry.is_journal:
            found.edits.append(fields.new_entry(forgotten.secrets.cleaned(entry.values), now, source))
        elif (record := records.get(key)) is None:
            found.edits += replay.created(entry, source, now, forgotten)
            found.placed.append(current[key])
        else:
            old = placed.get(key) or _imported(record, current[key])
            if old.shape != current[key].shape:
                found.recalls[key] = {
                    name: entry.values[name] for name in USAGE_FIELDS if name in entry.values
                }
            is_news = old.fingerprint != entry.fingerprint or old.differs or not old.present
            if is_news and record.legal_hold:
                found.placed.append(replace(old, differs=True, shape=current[key].shape))
                continue
            if is_news:
                found.edits += replay.following(
                    record,
                    replay.states(entry, forgotten, old.line),
                    source,
                    FORMATS[link.format].archive_reasons,
                )
            if not (record.legal_hold or (record.source and record.source.path == file.path)):
                found.edits.append(Update(key, {"source": source}))
            found.placed.append(current[key])
    for removed in gone:
        held = removed.id in records and records[removed.id].legal_hold
        found.placed.append(replace(removed, present=False, differs=held))
        if removed.id in records and not (held or records[removed.id].archived_reason):
            found.edits.append(Update(removed.id, {"archived_reason": REMOVED}))


def _placement(key: str, file: File, entry: Entry) -> Placement:
    recalls = fingerprint([entry.values.get(name) for name in USAGE_FIELDS])
    return Placement(key, file.id, len(entry.earlier) + 1, entry.fingerprint, recalls, 0, 0, True, False)


def _imported(record: Record, now: Placement) -> Placement:
    mark = record.source.fingerprint if record.source else 0
    return replace(now, fingerprint=mark, present=record.state == "active")
