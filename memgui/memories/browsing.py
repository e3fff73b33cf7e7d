"""Reading the store. Looking is not using: nothing here changes or reinforces a memory."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from memgui import meaning
from memgui.domain import fields
from memgui.domain.decay import Decay
from memgui.errors import NotFoundError
from memgui.meaning import State as MeaningState
from memgui.model import (
    DEFAULT_NAMESPACE,
    AsOf,
    Attachment,
    Event,
    EventQuery,
    JournalEntry,
    Query,
    Recall,
    Record,
    Step,
)
from memgui.store.backup import carry_over, ledger
from memgui.store.backup.ledger import Backup
from memgui.store.database import Store
from memgui.store.erase import erasure, temp_files
from memgui.store.query import census, counting, filtering, queries
from memgui.store.query.census import Census
from memgui.store.query.queries import Matches
from memgui.store.records import attachments, history, journal, sessions, undo, usage
from memgui.store.records.sessions import Conversation
from memgui.util.times import from_micros

LONG_LIST = 50_000
_FIRST_MATCHES = 100
_NEIGHBOURS_AT_MOST = 50


class Listing(Struct, frozen=True):
    """The first memories that match a query, and how many match in all."""

    total: int
    records: list[Record]


class Neighbour(Struct, frozen=True):
    """The other end of a link to or from a memory."""

    type: str
    outgoing: bool
    id: str
    record: Record | None
    """None where the link leads to something forgotten."""


class Detail(Struct, frozen=True):
    """One memory with its history, recalls and links."""

    key: int
    record: Record
    events: list[Event]
    recalls: list[Recall]
    neighbours: list[Neighbour]
    seen_at: datetime
    entries: list[JournalEntry]
    """The journal entries that it was derived from."""


class Overview(Struct, frozen=True):
    """What a window shows around its pages."""

    census: Census
    decay: Decay
    human_layers: list[str]
    last_backup: Backup | None
    undo: Step | None
    redo: Step | None
    erasure_pending: bool
    generation: str | None
    last_seq: int
    meaning: MeaningState


def matches(store: Store, query: Query) -> Matches:
    """The keys of the memories that match a query, in order."""
    with store.read() as tx:
        return queries.find(tx, query, ranking=meaning.ranking(tx))


def first_matches(store: Store, query: Query) -> Sequence[int]:
    """The first keys of a long list, where they can be had sooner than all of it. Otherwise none."""
    with store.read() as tx:
        plain = replace(query, typing=False) == Query()
        sooner = plain or (query.sort in ("text", "kind", "fidelity") and not query.text.strip())
        return queries.find(tx, query, _FIRST_MATCHES).keys if sooner and tx.last_seq() > LONG_LIST else ()


def load(store: Store, keys: Sequence[int], as_of: AsOf | None = None) -> dict[int, Record]:
    """The memories with these keys, by key."""
    with store.read() as tx:
        return queries.by_key(tx, keys, as_of)


def find(store: Store, query: Query, limit: int | None = None) -> list[Record]:
    if query.text:
        meaning.catch_up_briefly(store)
    with store.read() as tx:
        keys, complete = queries.find(tx, query, limit, ranking=meaning.ranking(tx))
        if limit is None and not complete:  # a search with very many matches gives only its best unasked
            keys = queries.find(tx, query, tx.last_seq(), ranking=meaning.ranking(tx)).keys
        return list(queries.by_key(tx, keys, query.as_of).values())


def listing(store: Store, query: Query, limit: int | None = None) -> Listing:
    """Up to `limit` of the memories that match a query, with the number of all that do."""
    if not query.text.strip():
        with store.read() as tx:
            found = queries.by_key(tx, queries.find(tx, query, limit).keys, query.as_of)
            return Listing(counting.count(tx, query), list(found.values()))
    meaning.catch_up_briefly(store)
    keys, complete = matches(store, query)
    with store.read() as tx:
        total = len(keys) if complete else counting.count(tx, query)
        if len(keys) < (wanted := min(limit or total, total)):
            keys = queries.find(tx, query, wanted, ranking=meaning.ranking(tx)).keys
        return Listing(total, list(queries.by_key(tx, keys[:limit], query.as_of).values()))


def resolve(store: Store, given: str) -> str:
    """The whole id of a memory, from its id or an unambiguous end of it."""
    with store.read() as tx:
        return queries.resolve(tx, given)


def keys_of(store: Store, ids: Iterable[str]) -> Sequence[int]:
    with store.read() as tx:
        return queries.keys_of(tx, queries.resolve_all(tx, ids))


def ids_of(store: Store, keys: Iterable[int]) -> list[str]:
    with store.read() as tx:
        return queries.ids_of(tx, keys)


def show(store: Store, given: str, as_of: AsOf | None = None) -> Record:
    """The memory with this id, or with an id that ends so."""
    for record in load(store, keys_of(store, [given]), as_of).values():
        return record
    raise NotFoundError(f"Memory {given} did not exist yet at that moment.")


def get(store: Store, topic: str, field: str, as_of: AsOf | None = None, **narrowed: str | None) -> Record:
    """The memory for a topic and field. If `narrowed` leaves several, the user's own, else the latest."""
    subject = fields.clean(
        {"topic": topic, "field": field} | narrowed, {name: fields.RECORD[name] for name in fields.SUBJECT}
    )
    with store.read() as tx:
        if record := queries.by_subject(tx, subject, as_of):
            return record
    where = (
        ""
        if subject.get("namespace", DEFAULT_NAMESPACE) == DEFAULT_NAMESPACE
        else f" in {subject['namespace']}"
    )
    raise NotFoundError(f"Nothing is remembered for {topic} › {field}{where}.")


def detail(store: Store, key: int, as_of: AsOf | None = None) -> Detail | None:
    with store.read() as tx:
        if (record := queries.by_key(tx, [key], as_of).get(key)) is None:
            return None
        seen_at = from_micros(filtering.moment(tx, as_of))
        events = [
            event
            for event in history.of_record(tx, record.id)
            if event.after and event.after.revision <= record.revision
        ]
        recalls = [recall for recall in usage.recalls(tx, key) if recall.at <= seen_at]
        entries = journal.by_id(tx, (link.target for link in record.links))
        links = [link for link in record.links if link.target not in entries][:_NEIGHBOURS_AT_MOST]
        targets = queries.by_id(tx, (link.target for link in links))
        neighbours = [Neighbour(link.type, True, link.target, targets.get(link.target)) for link in links]
        for other in queries.linking_to(tx, [record.id], _NEIGHBOURS_AT_MOST, as_of):
            neighbours += [
                Neighbour(link.type, False, other.id, other)
                for link in other.links
                if link.target == record.id
            ]
        return Detail(key, record, events, recalls, neighbours, seen_at, list(entries.values()))


def similar(store: Store, key: int, limit: int = 4) -> list[Record]:
    """The memories nearest in meaning to this one. Without the model there are none."""
    with store.read() as tx:
        return list(queries.by_key(tx, meaning.similar(tx, key, limit)).values())


def attachment_data(store: Store, attachment: Attachment) -> bytes:
    with store.read() as tx:
        return attachments.get(tx, attachment)


def attachment_named(store: Store, given: str, name: str) -> Attachment:
    """The latest of a memory's attachments with this name."""
    for attachment in reversed(show(store, given).attachments):
        if attachment.name == name:
            return attachment
    raise NotFoundError(f"Memory {given} has no attachment “{name}”.")


def save_attachment(store: Store, attachment: Attachment, path: Path, *, replace: bool = False) -> None:
    data = attachment_data(store, attachment)
    store.refuse_own_file(path)
    with temp_files.written_whole(store, path, replace=replace) as target:
        target.write(data)


def event_seqs(store: Store, query: EventQuery, limit: int | None = None) -> Sequence[int]:
    with store.read() as tx:
        return history.seqs(tx, query, limit)


def load_events(store: Store, seqs: Sequence[int]) -> list[Event]:
    with store.read() as tx:
        return history.load(tx, seqs)


def events(store: Store, query: EventQuery, limit: int | None = None) -> list[Event]:
    """The latest `limit` events that match, oldest first."""
    return load_events(store, event_seqs(store, query, limit)[::-1])


def actors(store: Store) -> list[str]:
    """The names of the people and agents in the history."""
    with store.read() as tx:
        return history.actors(tx)


def journal_entries(store: Store, session: str | None = None) -> list[JournalEntry]:
    with store.read() as tx:
        return journal.entries(tx, session)


def conversations(store: Store) -> list[Conversation]:
    with store.read() as tx:
        return sessions.conversations(tx)


def conversation(store: Store, session: str | None) -> list[str]:
    """The ids of a session's entries, in order."""
    with store.read() as tx:
        return journal.ids_of_session(tx, session)


def turns(store: Store, ids: Sequence[str]) -> tuple[list[JournalEntry], set[str]]:
    """The journal entries with these ids, and the ids of those that have an approved summary."""
    with store.read() as tx:
        return list(journal.by_id(tx, ids).values()), journal.dreamed_ids(tx, ids)


def stats(store: Store) -> Census:
    with store.read() as tx:
        return census.take(tx)


def overview(store: Store) -> Overview:
    with store.read() as tx:
        return Overview(
            census=census.take(tx),
            decay=tx.settings.decay,
            human_layers=tx.settings.mode.human_layers(),
            last_backup=next(iter(ledger.newest_first(tx, 1)), None),
            undo=undo.next_undo(tx, store.actor.name),
            redo=undo.next_redo(tx, store.actor.name),
            erasure_pending=erasure.pending(tx),
            generation=tx.local(carry_over.GENERATION, str),
            last_seq=tx.last_seq(),
            meaning=meaning.state(tx),
        )
