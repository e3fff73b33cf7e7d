"""The one write path: every change to a memory is an edit, applied here.

It checks holds and revisions, keeps the version that is replaced, and writes the event.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from msgspec.structs import replace
from sqlalchemy import TableClause, select

from memgui.domain.diff import USAGE_FIELDS
from memgui.errors import ConflictError, HeldError, NotFoundError
from memgui.model import (
    MERGED,
    Action,
    Create,
    Edit,
    JournalEntry,
    Record,
    Secrecy,
    Update,
    secrecy_rank,
    short_id,
)
from memgui.store import schema
from memgui.store.erase import erased_secrets
from memgui.store.query import fulltext
from memgui.store.records import journal, rows, secret_marks, unsplit
from memgui.store.records.rows import Version
from memgui.store.records.secret_marks import Text
from memgui.store.review import proposals
from memgui.store.sources import source_files
from memgui.store.transaction import GIVEN, Transaction, among, to_json
from memgui.util.times import to_micros

CONTENT_FIELDS = ("text", "title", "metadata", "attachments")
"""Changing one of these moves `updated_at`. Filing a memory differently does not."""

_COLUMNS = ", ".join(f'"{column.name}"' for column in schema.records.columns)
_KEEP_PAST_VERSION = (
    f"INSERT INTO past ({_COLUMNS}, until_seq, until) SELECT {_COLUMNS}, ?, ? FROM records WHERE key = ?"
)
_REMOVE_RECORDS = schema.records.delete().where(schema.records.c.key.in_(GIVEN))
_REMOVE_BACKLINKS = schema.backlinks.delete().where(schema.backlinks.c.record.in_(GIVEN))


def apply(
    tx: Transaction, step: int, edits: Sequence[Edit], *, may_release: bool, loaded: Iterable[Version] = ()
) -> list[Edit]:
    """Apply the edits in order. Returns those that changed something.

    `loaded` spares reading again what the caller has read in this transaction, since its last write.
    """
    batch = _Batch(tx, step, may_release)
    stored = {version.record.id: version for version in loaded}
    if missing := {edit.record_id for edit in edits if isinstance(edit, Update)} - stored.keys():
        stored |= rows.by_id(tx, missing)
    # Those who may release a hold bring held memories too, which no erasure changes.
    if not may_release and (erased := erased_secrets.load(tx)):
        edits = list(map(erased.cleaned_edit, edits))
    edits = _as_secret_as_their_texts(tx, edits, stored) if secret_marks.exist(tx) else edits
    applied: list[Edit] = []
    raised: dict[str, Secrecy] = {}
    for edit in edits:
        if isinstance(edit, Create):
            stored[edit.record.id] = batch.create(edit.record)
        elif isinstance(edit, JournalEntry):
            batch.add_entry(edit)
        elif (old := stored.get(edit.record_id)) is None:
            raise NotFoundError(f"No memory has the id {edit.record_id}.")
        elif new := batch.update(old, edit):
            stored[edit.record_id] = new
            if secrecy_rank(new.record.secrecy) > secrecy_rank(old.record.secrecy):
                raised[edit.record_id] = new.record.secrecy
        else:
            continue
        applied.append(edit)
    batch.flush()
    secret = [stored[memory_id].record for memory_id, level in raised.items() if level == "secret"]
    unsplit.conceal_in_history(tx, secret)
    if inherited := raised and [*_inheriting(tx, raised), *secret_marks.marking_copies(tx, secret)]:
        applied += apply(tx, step, inherited, may_release=False)
    return applied


def _as_secret_as_their_texts(
    tx: Transaction, edits: Sequence[Edit], stored: dict[str, Version]
) -> list[Edit]:
    """Make a memory secret as it takes on what a secret one says. A person can take the mark off again."""
    texts: dict[int, tuple[Text, Text]] = {}
    for position, edit in enumerate(edits):
        if isinstance(edit, Create) and edit.record.secrecy != "secret":
            texts[position] = Text("", ""), Text.of(edit.record)
        elif isinstance(edit, Update) and "text" in edit.changes and "secrecy" not in edit.changes:
            old = Text.of(stored[edit.record_id].record) if edit.record_id in stored else Text("", "")
            texts[position] = old, old._replace(text=edit.changes["text"])
    marks, marked = secret_marks.shared(tx, {text for both in texts.values() for text in both}), list(edits)
    for position, (old, new) in texts.items() if marks else ():
        if marks.get(new, set()) - marks.get(old, set()):
            edit = edits[position]
            if isinstance(edit, Create):
                marked[position] = Create(replace(edit.record, secrecy="secret"))
            elif isinstance(edit, Update):
                marked[position] = replace(edit, changes=edit.changes | {"secrecy": "secret"})
    return marked


def _inheriting(tx: Transaction, raised: dict[str, Secrecy]) -> list[Edit]:
    """What was derived from a memory is as secret as it, also when that is marked later."""
    linking = select(schema.backlinks.c.record).where(among(schema.backlinks.c.target, raised))
    edits: list[Edit] = []
    for record in (version.record for version in rows.load(tx, schema.records.c.key.in_(linking))):
        levels = (raised.get(link.target, "public") for link in record.links if link.type == "derived_from")
        highest = max([record.secrecy, *levels], key=secrecy_rank)
        if not record.legal_hold:
            edits.append(Update(record.id, {"secrecy": highest}, reason="its source became more secret"))
    return edits


class Replayed(NamedTuple):
    """An event of another store, with the record as it left it."""

    seq: int
    action: str
    reason: str | None
    at: datetime
    effective_at: datetime
    record: Record
    recalled: Record | None
    """The version before, if it had been recalled: recalls change a version in place."""


def replay(tx: Transaction, step: int, happened: Sequence[Replayed]) -> None:
    """Write events as they happened elsewhere. Their own store has checked holds and revisions."""
    batch = _Batch(tx, step, may_release=True)
    stored = rows.by_id(tx, {event.record.id for event in happened})
    unwritten: set[str] = set()
    for event in happened:
        if event.record.id in unwritten:
            batch.flush()
            unwritten.clear()
        stored[event.record.id] = batch.replay(stored.get(event.record.id), event)
        unwritten.add(event.record.id)
    batch.flush()


def refuse_if_held(record: Record) -> None:
    if record.legal_hold:
        raise HeldError(f"Memory {short_id(record.id)} is on legal hold. Release the hold first.")


class _Batch:
    """Collects rows, so that each table takes one statement."""

    def __init__(self, tx: Transaction, step: int, may_release: bool) -> None:
        self._tx = tx
        self._step = step
        self._may_release = may_release
        self._decay = tx.settings.decay
        self._seq = tx.last_seq()
        self._source_ids = source_files.Ids(tx)
        self._new_rows: dict[TableClause, list[tuple[Any, ...]]] = defaultdict(list)
        self._ended: dict[int, tuple[int, int, int]] = {}
        self._created: set[int] = set()
        self._replacements: list[tuple[Any, ...]] = []
        self._secret: list[Record] = []
        self._no_longer_secret: list[str] = []

    def create(self, record: Record) -> Version:
        self._seq = seq = self._seq + 1
        since = to_micros(record.created_at)
        version = Version(seq, seq, since, seq, rows.due_at(record, self._tx.now), record)
        self._new_rows[schema.records].append(self._row(version))
        self._add_event(version, None, "remember", None)
        if record.recall_count or record.last_recalled_at:
            self._add_usage(version, to_micros(record.last_recalled_at or record.created_at))
        self._created.add(seq)
        return version

    def add_entry(self, entry: JournalEntry) -> None:
        row = journal.to_row(entry, self._step, self._source_ids.of(entry.source))
        self._new_rows[schema.journal].append(row)

    def update(self, old: Version, edit: Update) -> Version | None:
        before = old.record
        if edit.revision not in (None, before.revision):
            raise ConflictError(f"Memory {short_id(before.id)} was changed by someone else meanwhile.")
        changes = {name: value for name, value in edit.changes.items() if getattr(before, name) != value}
        if not changes:
            return None
        if not (self._may_release and changes == {"legal_hold": False}):
            refuse_if_held(before)
        if old.key in self._ended or old.key in self._created:
            self.flush()  # its previous edit must be stored before it can become the past
        after = self._edited(before, edit, changes)
        self._note_lowering(before, after)

        self._seq = seq = self._seq + 1
        # A clock set back, or a source's old date, must not put a version before the one it replaces.
        since = max(old.since, to_micros(edit.effective_at) if edit.effective_at else self._tx.now_micros)
        text_id = old.text_id if changes.keys().isdisjoint(fulltext.INDEXED_FIELDS) else seq
        version = Version(old.key, seq, since, text_id, rows.due_at(after, self._tx.now), after)
        self._ended[old.key] = seq, since, old.key
        self._replacements.append(self._row(version))
        self._add_event(version, old.seq, _action(before, after), edit.reason)
        if not changes.keys().isdisjoint(USAGE_FIELDS):
            self._add_usage(version, since)
        return version

    def replay(self, old: Version | None, event: Replayed) -> Version:
        seq, record, since = event.seq, event.record, to_micros(event.effective_at)
        text_id = seq
        if old and all(
            getattr(old.record, name) == getattr(record, name) for name in fulltext.INDEXED_FIELDS
        ):
            text_id = old.text_id
        version = Version(old.key if old else seq, seq, since, text_id, rows.due_at(record, event.at), record)
        if old:
            self._ended[old.key] = seq, since, old.key
            self._note_lowering(old.record, record)
        (self._replacements if old else self._new_rows[schema.records]).append(self._row(version))
        self._add_event(version, old.seq if old else None, event.action, event.reason, to_micros(event.at))
        return version

    def flush(self) -> None:
        tx = self._tx
        if self._ended:
            ended = {"given": to_json(list(self._ended))}
            tx.sql(_KEEP_PAST_VERSION, list(self._ended.values()))
            tx.execute(_REMOVE_RECORDS, ended)
            tx.insert(schema.records, self._replacements)
            tx.execute(_REMOVE_BACKLINKS, ended)
            proposals.withdraw_for(tx, self._ended, self._step)
        for table, new_rows in self._new_rows.items():
            tx.insert(table, new_rows, width=len(new_rows[0]))
        if self._no_longer_secret:
            secret_marks.drop(tx, self._no_longer_secret)
        if self._secret:
            secret_marks.note(tx, self._secret)
        self._secret, self._no_longer_secret = [], []
        self._new_rows.clear()
        self._ended.clear()
        self._created.clear()
        self._replacements.clear()

    def _note_lowering(self, before: Record, after: Record) -> None:
        if before.secrecy == "secret" != after.secrecy:
            self._no_longer_secret.append(before.id)

    def _edited(self, before: Record, edit: Update, changes: dict[str, Any]) -> Record:
        now = self._tx.now
        implied: dict[str, Any] = {"revision": before.revision + 1}
        if "updated_at" not in edit.changes and not changes.keys().isdisjoint(CONTENT_FIELDS):
            implied |= {"updated_at": now, "date_estimated": False}
        after = replace(before, **changes | implied)
        # A memory that is brought back must not expire again on the spot.
        revived = before.archived_reason and not after.archived_reason
        if revived and after.expires_at and after.expires_at <= now:
            return replace(after, expires_at=None)
        return after

    def _row(self, version: Version) -> tuple[Any, ...]:
        record = version.record
        if version.text_id == version.seq:
            metadata = to_json(record.metadata) if record.metadata else None
            self._new_rows[schema.texts].append((version.seq, record.title, record.text, metadata))
            self._new_rows[schema.fulltext].append(fulltext.index_row(version.seq, record))
        if record.secrecy == "secret":
            self._secret.append(record)
        if record.links:
            targets = {link.target for link in record.links}
            self._new_rows[schema.backlinks] += [(target, version.key) for target in targets]
        return rows.to_row(version, self._decay, self._source_ids.of(record.source))

    def _add_event(
        self, version: Version, previous: int | None, action: str, reason: str | None, at: int = 0
    ) -> None:
        at = at or self._tx.now_micros
        row = version.seq, self._step, version.key, previous, action, at, version.since, reason
        self._new_rows[schema.events].append(row)

    def _add_usage(self, version: Version, at: int) -> None:
        record = version.record
        last = record.last_recalled_at and to_micros(record.last_recalled_at)
        row = None, version.key, at, record.recall_count, record.recall_days, last, version.seq
        self._new_rows[schema.usage].append(row)


def _action(before: Record, after: Record) -> Action:
    if before.legal_hold != after.legal_hold:
        return "hold" if after.legal_hold else "release"
    if before.archived_reason != after.archived_reason:
        if after.archived_reason == MERGED:
            return "merge"
        return "retract" if after.archived_reason else "revive"
    if any(getattr(before, name) != getattr(after, name) for name in CONTENT_FIELDS):
        return "supersede"
    return "retain" if before.retention != after.retention else "amend"
