"""What goes into an export, which secrets stay out of it, and which credentials are masked."""

from collections.abc import Iterator, Sequence
from itertools import islice

from msgspec import Struct

from memgui.formats.audit import Use
from memgui.formats.export_filter import FILTERS, PICKED, ExportFilter
from memgui.masking.masker import Masker
from memgui.model import Attachment, Event, JournalEntry, Proposal, Query, Record
from memgui.proposals.review import cases, disclosure
from memgui.store.database import Store
from memgui.store.query import exports, queries
from memgui.store.records import attachments, history, journal
from memgui.store.review import proposals
from memgui.util.progress import Progress
from memgui.util.times import from_micros

CONCEALED = ("secret", "sealed", "private_scratch")
_AT_ONCE = 1000
_PROPOSALS = "Exporting the proposals"


class Selection(Struct, frozen=True, kw_only=True):
    """Which memories and journal entries to export."""

    query: Query = Query()
    keys: Sequence[int] | None = None
    """These memories, instead of the query's matches."""
    layers: tuple[str, ...] = ()
    """Only these; none means all."""
    journal: bool = False
    reveal: tuple[str, ...] = ()
    """Those of `CONCEALED` that were asked for by name."""

    @property
    def part(self) -> ExportFilter | None:
        """The filter by which an export says that it holds only part of the memories.

        None where it takes every active memory of each scope, namespace and layer that it touches.
        """
        query = self.query
        passing = query.text.strip() or query.held or query.fades_from or query.fades_to
        if passing or self.keys is not None or query.as_of is not None or query.state == "archived":
            return PICKED
        part = ExportFilter(**{name: getattr(query, name) for name in FILTERS})
        return None if part == ExportFilter() else part


class Reading:
    """Reads a selection in short transactions, and counts what it gives and what it leaves out."""

    def __init__(self, store: Store, selection: Selection, progress: Progress) -> None:
        self._store, self._selection, self._progress = store, selection, progress
        self.count = self.left_out = 0
        self.masker = Masker(store, reveal="secret" in selection.reveal)
        self._audited: Sequence[int] = ()

    def _batches(self, keys: Sequence[int], label: str = "Exporting") -> Iterator[Sequence[int]]:
        for start in range(0, len(keys), _AT_ONCE):
            self._progress.report(label, start / len(keys))
            yield keys[start : start + _AT_ONCE]

    def _hidden(self, item: Record | JournalEntry) -> bool:
        labels = item.secrecy, item.visibility if isinstance(item, JournalEntry) else ""
        return any(label in CONCEALED and label not in self._selection.reveal for label in labels)

    def _admits(self, item: Record | JournalEntry) -> bool:
        hidden = self._hidden(item)
        self.left_out += hidden
        self.count += not hidden
        return not hidden

    def versions(self, *, by_place: bool) -> Iterator[tuple[int, Record]]:
        """Yield each selected memory, after the seq of its current version."""
        chosen = self._selection
        with self._store.read() as tx:
            keys = exports.selected(tx, chosen.query, chosen.keys, by_place=by_place)
        for batch in self._batches(keys):
            with self._store.read() as tx:
                records, seqs = queries.by_key(tx, batch, chosen.query.as_of), exports.current_seqs(tx, batch)
                # A memory that has become secret since was no less so before.
                now = queries.by_key(tx, batch) if chosen.query.as_of is not None else records
            admitted = {
                seqs[key]: record
                for key, record in records.items()
                if (not chosen.layers or record.layer in chosen.layers)
                and self._admits(now[key] if self._hidden(now[key]) else record)
            }
            yield from zip(admitted, self.masker.items(admitted.values()), strict=True)

    def records(self, *, by_place: bool = False) -> Iterator[Record]:
        return (record for _, record in self.versions(by_place=by_place))

    def items(self) -> Iterator[Record | JournalEntry]:
        """Yield the memories, then the journal if it was asked for.

        Only session and time narrow the journal.
        """
        yield from self.records()
        if self._selection.journal:
            with self._store.read() as tx:
                keys = exports.journal_keys(tx, self._selection.query)
            for batch in self._batches(keys):
                with self._store.read() as tx:
                    entries = journal.matching(tx, Query(), exports.journal_ids(tx, batch))
                yield from self.masker.items(filter(self._admits, entries))

    def proposals(self) -> Iterator[tuple[Proposal, list[Record]]]:
        """Yield the pending proposals that concern the selection and show no secret, with their memories."""
        remaining = self._proposals()
        while batch := list(islice(remaining, _AT_ONCE)):
            records = iter(self.masker.items(record for _, concerned in batch for record in concerned))
            for proposal in self.masker.proposals([proposal for proposal, _ in batch]):
                yield proposal, list(islice(records, len(proposal.record_ids)))

    def _proposals(self) -> Iterator[tuple[Proposal, list[Record]]]:
        chosen = self._selection
        everything = chosen.keys is None and chosen.query == Query()
        with self._store.read() as tx:
            keys = proposals.pending_keys(tx) if chosen.query.as_of is None else []
            selected = exports.selected(tx, chosen.query, chosen.keys, by_place=False) if keys else ()
        inside = set[str]()
        for batch in self._batches(selected, _PROPOSALS):
            with self._store.read() as tx:
                for record_id in queries.ids_of(tx, batch):
                    inside.add(record_id)
        for case in (
            case for batch in self._batches(keys, _PROPOSALS) for case in cases.each(self._store, batch)
        ):
            concerned = case.records
            touches = any(
                record.id in inside and record.layer in (chosen.layers or (record.layer,))
                for record in concerned
            )
            secret = disclosure.shows_secret(case.proposal, case.members, chosen.reveal)
            if (touches or (everything and not concerned)) and not secret:
                yield cases.presented(case, quoting=False), concerned

    def events(self) -> Iterator[Event]:
        """Yield the history of the selected memories, for an audit export."""
        chosen = self._selection
        with self._store.read() as tx:
            only = chosen.keys
            if chosen.query.text.strip() or chosen.layers:
                found = exports.selected(tx, chosen.query, only, by_place=False)
                only = [
                    key
                    for key, record in queries.by_key(tx, found).items()
                    if record.layer in (chosen.layers or (record.layer,))
                ]
            self._audited, self.left_out = exports.audited(
                tx, chosen.query, only, secrets="secret" in chosen.reveal
            )
        for batch in self._batches(self._audited):
            with self._store.read() as tx:
                loaded = history.load(tx, batch)
            self.count += len(loaded)
            yield from self.masker.events(loaded)

    def uses(self) -> Iterator[Use]:
        """The recalls of the memories that `events` gave."""
        with self._store.read() as tx:
            found = exports.uses(tx, self._selection.query, self._audited)
        for row in found:
            yield Use(
                record_id=row.record_id,
                at=from_micros(row.at),
                recall_count=row.recall_count,
                recall_days=row.recall_days,
                last_recalled_at=row.last_recalled_at and from_micros(row.last_recalled_at),
                seq=row.seq,
                actor=row.actor,
            )

    def blob(self, attachment: Attachment) -> bytes:
        with self._store.read() as tx:
            return attachments.get(tx, attachment)
