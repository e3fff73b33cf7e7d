"""Forgetting: the only thing that erases. A preview says what goes, and what will still hold the text."""

import time
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from memgui.domain import fields, phrases
from memgui.errors import DamagedStoreError, InvalidInputError, StoreError, UnfinishedErasureError
from memgui.memories.landmarks import GLOBAL, Landmarks
from memgui.model import MERGED, MERGED_INTO, JournalEntry, Query, Record, short_id
from memgui.store import schema
from memgui.store.backup import ledger
from memgui.store.database import SET_ASIDE, Store
from memgui.store.erase import erasure
from memgui.store.erase.tombstones import Place
from memgui.store.query import queries
from memgui.store.records import journal, unsplit, write
from memgui.store.records.steps import Intent, change, no_open_steps, paced
from memgui.store.sources import linked
from memgui.store.transaction import Transaction
from memgui.util.progress import SILENT, Progress

NOT_ERASED_YET = (
    "the text is not erased from disk yet, because a backup or another program is reading the store. "
    "memgui keeps trying."
)
EVERYTHING = Query(state="all")
_TEXTS_TRACED_AT_MOST = 1000
_READ_EVERYTHING_FOR = 10
_ATTEMPTS = 10


class Remains(Struct, frozen=True, kw_only=True):
    """Everything that will still hold the text afterwards."""

    records: list[Record]
    journal_entries: list[JournalEntry]
    files: list[str]
    linked_files: list[str]
    """These hold it until the removal is written back."""
    backups: list[str]
    complete: bool
    """False if there were too many texts to look for each in the other memories."""


class Preview(Struct, frozen=True, kw_only=True):
    """What forgetting would erase, what it would leave alone, and what would still hold the text."""

    records: list[Record]
    """All that will be erased: the chosen ones, copies merged into them and, with cascade, `derived`."""
    journal_entries: list[JournalEntry]
    derived: list[Record]
    cascade: bool
    held: list[Record]
    remains: Remains

    @property
    def ids(self) -> list[str]:
        return [record.id for record in self.records] + [entry.id for entry in self.journal_entries]

    @property
    def subject(self) -> str:
        """What would be erased, in words, such as "2 memories and 1 journal entry"."""
        return phrases.count_both(len(self.records), len(self.journal_entries))


class ForgetResult(Struct, frozen=True):
    records_deleted: int
    journal_entries_deleted: int
    erasure_pending: bool
    """The rows are gone, but a reader keeps their bytes in the store's files for now."""

    @property
    def message(self) -> str:
        subject = phrases.count_both(self.records_deleted, self.journal_entries_deleted)
        if self.erasure_pending:
            return f"Removed {subject}, but {NOT_ERASED_YET}"
        return f"Erased {subject}."


def selection(filters: Mapping[str, Any]) -> Query:
    """The query for the memories to forget.

    Unless the filters name a state, archived memories are selected too.
    """
    return fields.query("", {"state": "all", **filters})


def preview(
    store: Store, ids: Iterable[str] = (), query: Query = EVERYTHING, *, cascade: bool = False
) -> Preview:
    """What forgetting would do. Ids and every part of the query narrow each other."""
    given = list(ids)
    if not given and replace(query, state="all") == EVERYTHING:
        raise InvalidInputError("Say what to forget: ids, filters or a time range.")
    with store.read() as tx:
        wanted = queries.resolve_all(tx, given, schema.records, schema.journal) or None
        keys = queries.find(tx, query, only=queries.keys_of(tx, wanted) if wanted else None).keys
        chosen = list(queries.by_key(tx, keys).values())
        if len(given) == len(chosen) == 1:
            write.refuse_if_held(chosen[0])
        entries = journal.matching(tx, query, wanted)
        held = {record.id: record for record in chosen if record.legal_hold}
        going = {record.id: record for record in chosen if not record.legal_hold}
        going |= _following(tx, going, _is_merged_copy, held)
        derived = _following(
            tx, [*going, *(entry.id for entry in entries)], _is_derived, held if cascade else {}
        )
        if cascade:
            going |= derived
        return Preview(
            records=list(going.values()),
            journal_entries=entries,
            derived=list(derived.values()),
            cascade=cascade,
            held=list(held.values()),
            remains=_remains(store, tx, going, entries),
        )


def _is_merged_copy(record: Record, link_type: str) -> bool:
    return link_type == MERGED_INTO and record.archived_reason == MERGED


def _is_derived(record: Record, link_type: str) -> bool:
    return link_type == "derived_from" or _is_merged_copy(record, link_type)


def _following(
    tx: Transaction, ids: Iterable[str], follows: Callable[[Record, str], bool], held: dict[str, Record]
) -> dict[str, Record]:
    """The records that lead to these by such links, however indirectly. Held ones go to `held`."""
    seen, found = set(ids), dict[str, Record]()
    reached = set(seen)
    while reached:
        linked = [
            record
            for record in queries.linking_to(tx, reached)
            if record.id not in seen
            and any(link.target in reached and follows(record, link.type) for link in record.links)
        ]
        reached = {record.id for record in linked}
        seen |= reached
        found |= {record.id: record for record in linked if not record.legal_hold}
        held |= {record.id: record for record in linked if record.legal_hold}
    return found


def _remains(store: Store, tx: Transaction, going: dict[str, Record], entries: list[JournalEntry]) -> Remains:
    texts = sorted(erasure.all_texts(tx, [*going, *(entry.id for entry in entries)]))
    traced = texts[:_TEXTS_TRACED_AT_MOST]
    cleared = unsplit.originals(going.values())  # their earlier revisions lose it
    others = {
        record.id: record
        for text in traced
        for record in erasure.records_holding(tx, text, thorough=len(texts) <= _READ_EVERYTHING_FOR)
        if record.id not in going
        and (record.id not in cleared or record.legal_hold or text.strip() in record.text)
    }
    other_entries = erasure.entries_holding(tx, traced) - {entry.id for entry in entries}
    everything: list[Record | JournalEntry] = [*going.values(), *entries]
    origins = {item.source for item in everything if item.source}
    linked = {
        source.path for source in origins if source.linked and not source.read_only and store.actor.is_person
    }
    files = {source.path for source in origins} - linked
    first_stored = erasure.first_stored(tx, [item.id for item in everything])
    backups = ledger.holding(tx, first_stored) if first_stored else []
    return Remains(
        records=list(others.values()),
        journal_entries=journal.matching(tx, Query(), list(other_entries)),
        files=sorted(path for path in files if Path(path).exists()),
        linked_files=sorted(linked),
        backups=[path for path in backups if Path(path).exists()],
        complete=len(texts) == len(traced),
    )


def sections(preview: Preview) -> list[tuple[str, list[str]]]:
    """The preview in words: headings with their items. The first is what will be erased."""

    def lines(records: list[Record], entries: Iterable[JournalEntry] = ()) -> list[str]:
        found = [f"{short_id(record.id)}  {phrases.headline(record, 90)}" for record in records]
        for entry in entries:
            text = "(hidden)" if entry.concealed else phrases.one_line(entry.text, 80)
            found.append(f"{short_id(entry.id)}  journal: {text}")
        return found

    remains = preview.remains
    partial = [] if remains.complete else [f"Only the first {_TEXTS_TRACED_AT_MOST:,} texts were looked for."]
    return [
        ("To be erased, with all its history", lines(preview.records, preview.journal_entries)),
        ("On legal hold, and so left alone", lines(preview.held)),
        ("Derived from it, and left without cascade", [] if preview.cascade else lines(preview.derived)),
        (
            "Other memories that still hold the text",
            lines(remains.records, remains.journal_entries) + partial,
        ),
        ("Files that it was imported from, which memgui does not change", remains.files),
        ("Linked files, from which it is taken out next", remains.linked_files),
        ("Earlier backups that still hold it", remains.backups),
    ]


def forget(store: Store, ids: list[str], progress: Progress = SILENT) -> ForgetResult:
    """Erase exactly these memories and journal entries, as a preview listed them. There is no undo."""
    records = entries = 0
    # Rolling back someone's half-done import could otherwise put an erased version back.
    with no_open_steps(store, progress):
        progress, landmarks = progress.listener_only(), Landmarks()
        with store.read() as tx:
            texts = erasure.all_texts(tx, ids) if any(store.private.glob(SET_ASIDE)) else ()
        for batch in paced(ids):
            progress.report("Erasing", (records + entries) / len(ids))
            with change(store, Intent("Forget", kind="final")) as step:
                erased = erasure.erase(step, batch, partial(_place_of, step.tx, landmarks))
            records, entries = records + erased[0], entries + erased[1]
    return ForgetResult(records, entries, erasure_pending=not finish_erasing(store, progress, texts))


def _place_of(tx: Transaction, landmarks: Landmarks, path: str) -> Place:
    """As the file is now, and as it was when last read: its project may have moved since."""
    place = landmarks.place_of(Path(path))
    # The namespaces of its revisions say whether it was global. A global file can hold a project's rows.
    known_by = place.landmarks | linked.landmarks_of(tx, path)
    return Place(known_by - GLOBAL, place.files)


def finish_erasing(store: Store, progress: Progress, texts: Collection[str] = ()) -> bool:
    """Clear erased text out of the store's files, trying several times.

    False if a reader is still in the way.
    """
    progress.listener_only().report("Clearing the index and free space")
    try:
        for _ in range(_ATTEMPTS):
            if erasure.finish(store, texts):
                return True
            time.sleep(0.05)
    except DamagedStoreError:
        raise
    except StoreError as error:
        raise UnfinishedErasureError(f"The text is removed, but not erased from disk yet. {error}") from None
    return False
