"""Erasing for good: rows, then the full-text index, free pages and the WAL."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from datetime import datetime
from functools import cache, reduce

from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy import ColumnElement, func, select, union

from memgui.domain import phrases
from memgui.errors import StoreError, explain
from memgui.model import Record
from memgui.store.backup import snapshot
from memgui.store.database import BUSY_SECONDS, SET_ASIDE, Store
from memgui.store.erase import spare_tombstones, temp_files, tombstones
from memgui.store.erase.tombstones import Place, Said
from memgui.store.query import fulltext as index
from memgui.store.query import queries
from memgui.store.records import attachments, rows, secret_marks, sessions, unsplit, write
from memgui.store.records import journal as journal_entries
from memgui.store.records.steps import OpenStep
from memgui.store.review import proposal_erasure
from memgui.store.schema import (
    backlinks,
    events,
    fulltext,
    journal,
    past,
    records,
    steps,
    texts,
    unlinked_placements,
    usage,
    vectors,
)
from memgui.store.sources import file_versions, source_files
from memgui.store.transaction import Transaction, among
from memgui.util import words
from memgui.util.times import from_micros

_PENDING = "erasure_pending"


def erase(
    step: OpenStep,
    ids: Iterable[str],
    place_of: Callable[[str], Place] = tombstones.in_file,
    *,
    despite_holds: bool = False,
) -> tuple[int, int]:
    """Delete records and journal entries with all their history. Returns how many of each.

    `place_of` gives a file's place. Their bytes stay in the store's files until `finish` returns true.
    """
    tx, ids = step.tx, list(ids)
    doomed = {version.key: version.record for version in rows.by_id(tx, ids).values()}
    for record in () if despite_holds else doomed.values():
        write.refuse_if_held(record)
    versions = [
        *doomed.values(),
        *(version.record for version in rows.load(tx, among(past.c.key, doomed), table=past)),
    ]
    entries = journal_entries.by_id(tx, ids).values()
    entry_keys = tx.column(journal.delete().where(among(journal.c.id, ids)).returning(journal.c.key))
    tombstones.add(tx, [*_where_they_lived(versions, place_of), *map(tombstones.said_in_turn, entries)])

    seqs = tx.column(union(*(select(t.c.seq).where(among(t.c.key, doomed)) for t in (records, past))))
    # A reason is free text, and may well quote the memory.
    their_steps = select(events.c.step).where(among(events.c.seq, seqs))
    tx.execute(steps.update().where(steps.c.id.in_(their_steps)).values(reason=None))
    # A step that changed nothing else has nothing left to undo.
    counted = select(events.c.step, func.count()).where(among(events.c.seq, seqs)).group_by(events.c.step)
    if spent := [tuple(row) for row in tx.execute(counted)]:
        tx.sql("UPDATE steps SET kind = 'final' WHERE id = ? AND size <= ?", spent)
    tx.execute(events.update().where(among(events.c.seq, seqs)).values(reason=None))
    proposal_erasure.delete_for(tx, doomed, entry_keys)
    proposal_erasure.delete_quoting(tx, {*(item.text for item in versions), *(item.text for item in entries)})
    tx.execute(vectors.delete().where(among(vectors.c.text_id, seqs)))
    tx.execute(fulltext.delete().where(among(fulltext.c.rowid, seqs)))
    tx.execute(texts.delete().where(among(texts.c.id, seqs)))
    secret_marks.drop(tx, ids)
    for column in (records.c.key, past.c.key, usage.c.record, backlinks.c.record):
        tx.execute(column.table.delete().where(among(column, doomed)))
    unsplit.settle(tx, ids)
    tx.execute(unlinked_placements.delete().where(among(unlinked_placements.c.id, ids)))
    unsplit.erase_from_history(tx, versions)
    sessions.delete_empty(tx)
    file_versions.forget(tx, versions, from_files_too=step.actor.is_person)
    if any(record.attachments for record in versions):
        attachments.delete_unused(tx)
    if entries or any(record.source for record in versions):
        source_files.delete_unused(tx)

    now = tx.now_micros
    logged = [
        (None, step.id, key, None, "forget", now, now, f"id {record.id}") for key, record in doomed.items()
    ]
    tx.insert(events, logged)
    if doomed or entries:
        step.size += len(doomed) + len(entries)
        mark_pending(step)
    return len(doomed), len(entries)


def _where_they_lived(versions: Sequence[Record], place_of: Callable[[str], Place]) -> Iterator[Said]:
    """Each text that a memory had, in every place that the memory has been in."""
    homes, topics = defaultdict(set), defaultdict(set)
    for record in versions:
        topics[record.id].add(record.topic)
        homes[record.id].add((record.namespace, record.source.path if record.source else None))

    @cache
    def joined(own: frozenset[tuple[str, str | None]]) -> Place:
        places = [tombstones.in_namespace(namespace) for namespace, _ in own]
        places += [place(path) for _, path in own if path for place in (tombstones.in_file, place_of)]
        return reduce(Place.and_also, places)

    for record in versions:
        has_subject = tombstones.has_subject({"field": record.field, "metadata": record.metadata})
        place = joined(frozenset(homes[record.id])).under(*topics[record.id], as_subject=has_subject)
        for text in (record.text, record.metadata.get("index_line")):
            if isinstance(text, str):
                yield Said(record.id, text, place)


def mark_pending(step: OpenStep) -> None:
    """Note that a step has erased something whose bytes `finish` has yet to clear."""
    step.tx.set_local(_PENDING, _Pending(step.id))


class _Pending(Struct, frozen=True):
    step: int
    rewritten: bool = False
    """Only the WAL is left to empty."""
    in_copies: bool = False
    """It is out of the copies that were set aside."""


def pending(tx: Transaction) -> bool:
    """Whether erased text may still be in the store's files."""
    return tx.local(_PENDING, _Pending) is not None


def finish(store: Store, erased_texts: Collection[str] = ()) -> bool:
    """Remove the last traces of what was erased. False if a reader is in the way; try again later.

    Only with `erased_texts` can they be found in a damaged copy of the store.
    """
    with store.read() as tx:
        if (stage := tx.local(_PENDING, _Pending)) is None:
            return True
    try:
        spare_tombstones.save(store)  # the erasure stays pending until this has succeeded
    except OSError as error:
        raise StoreError(f"The list of what is forgotten cannot be saved: {explain(error)}.") from None
    temp_files.sweep(store)
    if (erased_texts or not stage.in_copies) and any(store.private.glob(SET_ASIDE)):
        from memgui.store.erase import replaced_stores  # it erases in turn

        replaced_stores.erase_forgotten(store, erased_texts)
        if not _advance(store, stage, replace(stage, in_copies=True)):
            return False
    with snapshot.no_copies(store) as free:
        if not free:
            return False
        with store.read() as tx:
            stage = tx.local(_PENDING, _Pending)
        if stage is None:
            return True
        rewritten = replace(stage, rewritten=True)
        if stage != rewritten:
            rewrite(store)
        return _advance(store, stage, rewritten) and empty_wal(store) and _advance(store, rewritten, None)


def finish_copy(copy: Store) -> None:
    """Remove the last traces of what was erased from a copy that no one else has open."""
    with copy.read() as tx:
        if not pending(tx):
            return
    rewrite(copy)
    with copy.write() as tx:
        tx.set_local(_PENDING, None)
    empty_wal(copy)


def _advance(store: Store, stage: _Pending, following: _Pending | None) -> bool:
    """False if someone has erased more meanwhile."""
    with store.write() as tx:
        if unchanged := tx.local(_PENDING, _Pending) == stage:
            tx.set_local(_PENDING, following)
    return unchanged


def rewrite(store: Store) -> None:
    """Write the index and the file anew, with only what is live.

    `secure_delete` is not enough. It zeroes a row where the row is now, but a page that gave the row
    to its neighbour earlier can keep a stale copy in its unused part.
    """
    with store.write() as tx:
        optimize_index(tx)
    with store.outside_transaction() as connection:
        try:
            connection.exec_driver_sql("VACUUM")
        except MemoryError:  # the driver's SQLite is built to keep the new file in memory
            needed = phrases.file_size(size_on_disk(store))
            raise StoreError(f"Rewriting the store takes about {needed} of free memory.") from None


def optimize_index(tx: Transaction) -> None:
    """Rewrite the index. Deleting from it only hides words; its `secure-delete` option misses some."""
    tx.sql("INSERT INTO fulltext(fulltext) VALUES ('optimize')")


def empty_wal(store: Store) -> bool:
    """Move the WAL into the store's file and truncate it. False if a reader is in the way."""
    with store.outside_transaction() as connection:
        # Waiting for readers would lock writers out for as long.
        connection.exec_driver_sql("PRAGMA busy_timeout = 100")
        try:
            return not connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one()[0]
        finally:
            connection.exec_driver_sql(f"PRAGMA busy_timeout = {BUSY_SECONDS * 1000}")


def size_on_disk(store: Store) -> int:
    """The size of the database, counting pages that are still in the WAL."""
    with store.read() as tx:
        return int(
            tx.sql("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size").scalar_one()
        )


def all_texts(tx: Transaction, ids: Sequence[str]) -> set[str]:
    """The text of these journal entries, and of every revision of these records."""
    keys = queries.keys_of(tx, ids)
    text_ids = union(*(select(table.c.text_id).where(among(table.c.key, keys)) for table in (records, past)))
    revisions = select(texts.c.text).where(texts.c.id.in_(text_ids))
    return set(tx.column(union(revisions, select(journal.c.text).where(among(journal.c.id, ids)))))


def first_stored(tx: Transaction, ids: Sequence[str]) -> datetime | None:
    """When the earliest of these records and journal entries entered the store."""
    created = select(events.c.at).where(
        events.c.seq.in_(select(records.c.key).where(among(records.c.id, ids)))
    )
    added = select(steps.c.at).where(steps.c.id.in_(select(journal.c.step).where(among(journal.c.id, ids))))
    first = tx.scalar(select(func.min(union(created, added).subquery().c.at)))
    return None if first is None else from_micros(first)


def records_holding(tx: Transaction, text: str, *, thorough: bool) -> list[Record]:
    """The records that have this text in any revision. A `thorough` search reads metadata and topics too."""
    holding = select(events.c.record).join_from(texts, events, events.c.seq == texts.c.id)
    holding = holding.where(
        func.instr(
            func.lower(func.concat_ws(" ", *texts.c["text", "title", "metadata"])), func.lower(text.strip())
        )
        > 0
    )
    # Its first and last word may be part of a longer one there.
    if not thorough and words.terms(inner := " ".join(text.split()[1:-1][:30]) or text[:200]):
        phrase = index.phrase(inner.replace("\0", " "))
        holding = holding.where(
            texts.c.id.in_(select(fulltext.c.rowid).where(fulltext.c.fulltext.match(phrase)))
        )
    has_it: ColumnElement[bool] = records.c.key.in_(holding)
    if thorough:
        has_it |= func.instr(func.lower(records.c.topic), func.lower(text.strip())) > 0
    return [version.seen_at(tx.now_micros) for version in rows.load(tx, has_it)]


def entries_holding(tx: Transaction, wanted: Iterable[str]) -> set[str]:
    """The ids of the journal entries that have one of these texts."""
    found: set[str] = set()
    for text in wanted:
        found.update(tx.column(select(journal.c.id).where(func.instr(journal.c.text, text.strip()) > 0)))
    return found
