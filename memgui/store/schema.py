"""The tables, as the migrations leave them.

Times are microseconds since 1970 in UTC; lists and objects are JSON text.
One counter, `events.seq`, numbers nearly everything: a record's `key` is the seq that created it,
a text's `id` is the seq that wrote it, and a version is named by the seq that began it.
"""

from typing import Any

from sqlalchemy import (
    BLOB,
    REAL,
    Column,
    ColumnElement,
    FromClause,
    Index,
    Integer,
    MetaData,
    Select,
    Table,
    Text,
    column,
    func,
    literal_column,
    select,
    table,
)

from memgui.model import TOPIC_SEPARATOR

metadata = MetaData()


def _table(name: str, *columns: Column[Any], **options: Any) -> Table:
    return Table(name, metadata, *columns, sqlite_strict=True, **options)


def _key(name: str, kind: Any = Integer) -> Column[Any]:
    return Column(name, kind, primary_key=True)


def _required(kind: Any, *names: str) -> list[Column[Any]]:
    return [Column(name, kind, nullable=False) for name in names]


def _optional(kind: Any, *names: str) -> list[Column[Any]]:
    return [Column(name, kind) for name in names]


def _version_columns() -> list[Column[Any]]:
    """The state of a record from one event to its next. `rows.py` relies on this order."""
    return [
        *_required(Integer, "since", "text_id"),
        *_optional(Integer, "due_at", "fades_at"),  # derived: when it expires, and when it fades
        *_optional(Text, "archived_reason"),
        *_required(Integer, "created_at", "updated_at"),
        *_optional(Integer, "last_recalled_at", "expires_at"),
        *_required(Integer, "recall_count", "recall_days", "revision"),
        *_required(Integer, "legal_hold", "important", "date_estimated"),
        *_required(REAL, "trust", "intensity"),
        *_required(Text, "retention", "layer", "kind", "scope", "namespace", "secrecy", "origin", "id"),
        *_optional(Integer, "source_id", "source_line", "fingerprint"),
        *_optional(Text, "session_id", "field", "topic", "tags", "links", "attachments"),
    ]


# Each record as it is now, and every version that it had before. Both have the same columns,
# so one set of filters serves the present and any moment in history.
records = _table("records", _key("key"), *_required(Integer, "seq"), *_version_columns())
past = _table(
    "past",
    *_required(Integer, "key"),
    _key("seq"),
    *_version_columns(),
    *_required(Integer, "until_seq", "until"),
)
# `records` grouped by these columns, so that counting reads a few rows. Triggers keep it true.
# REPLACE would go round them, so nothing may use it on `records`.
_TALLIED: tuple[str, ...] = ("kind", "namespace", "layer", "scope", "retention", "secrecy", "legal_hold")
_TALLIED += ("source_id", "due_at", "archived_reason")
tallies = _table(
    "tallies", *(Column(name, records.c[name].type) for name in _TALLIED), *_required(Integer, "size")
)
texts = _table(
    "texts", _key("id"), *_optional(Text, "title"), *_required(Text, "text"), Column("metadata", Text)
)

steps = _table(
    "steps",
    _key("id"),
    *_required(Text, "kind", "label", "actor", "tool"),  # kind: do, undo, redo or final
    *_optional(Text, "request_id", "reason"),
    *_required(Integer, "at", "size", "first_seq"),
    *_optional(Integer, "last_seq"),  # null while the step is open
    *_optional(Integer, "root"),  # for an undo or redo: the step that was first done
    *_optional(Integer, "reverted_by"),
    *_optional(Text, "purpose"),
    sqlite_autoincrement=True,
)
events = _table(
    "events",
    _key("seq"),
    *_required(Integer, "step", "record"),
    *_optional(Integer, "previous"),  # the version that this event ended
    *_required(Text, "action"),
    *_required(Integer, "at", "effective_at"),
    *_optional(Text, "reason"),
    sqlite_autoincrement=True,
)
# A record's recall figures after each recall, or after the event `seq` (an import or merge) set them.
usage = _table(
    "usage",
    _key("id"),
    *_required(Integer, "record", "at", "recall_count", "recall_days"),
    *_optional(Integer, "last_recalled_at", "seq"),
    *_optional(Text, "actor"),
)
# The records' links again, for following them backwards.
backlinks = _table("backlinks", _key("target", Text), _key("record"), sqlite_with_rowid=False)
# Who made the events that an audit export brought from another store.
handed_over = _table("handed_over", _key("seq"), *_optional(Text, "actor", "tool", "request_id"))
blobs = _table("blobs", _key("sha256", Text), *_required(BLOB, "data"))

journal = _table(
    "journal",
    _key("key"),
    *_required(Integer, "step", "withdrawn", "created_at"),
    *_required(Text, "id", "speaker", "visibility", "secrecy"),
    *_optional(Integer, "source_id", "source_line", "fingerprint"),
    *_optional(Text, "session_id", "topic", "metadata"),
    *_required(Text, "text"),
    sqlite_autoincrement=True,  # consolidation goes on from the last key that it saw
)
sources = _table(
    "sources",
    _key("id"),
    *_required(Text, "path"),
    *_optional(Text, "digest"),  # of what was last imported, to know the file again under another path
    # The rest is set while the file is linked.
    *_optional(Integer, "link", "collection", "read_only"),
    *_optional(Integer, "cut"),  # the last line that its agent reads
    *_optional(Integer, "read_to"),  # how many bytes of a transcript have been read
    *_optional(Text, "stamp", "problem"),
    *_optional(Text, "skipped"),  # why some of its entries are no memories
)
links = _table(
    "links",
    _key("id"),
    *_required(Text, "path", "format", "agent"),
    *_optional(Text, "project", "problem"),
    *_required(Integer, "paused", "lost"),
    *_optional(Integer, "whole_at"),  # the last file version before `lost` memories went at once
    *_optional(Text, "symlinks"),  # JSON: the target of each symbolic link among its files
)
# What a linked file said about each memory when the two were last compared.
placements = _table(
    "placements",
    _key("id", Text),
    *_required(Integer, "source_id", "line", "fingerprint", "shape", "agreed", "seq"),
    *_required(Integer, "present", "whole", "differs"),
)
# JSON: what a link's project was known by when it was last read, for the day when it has moved.
landmarks = _table("landmarks", _key("link"), *_required(Text, "places"))
# The sources that a step linked or unlinked, each with the step that first read it.
step_links = _table(
    "step_links",
    _key("step"),
    _key("path", Text),
    *_required(Text, "format", "agent"),
    *_optional(Text, "project"),
    *_required(Integer, "linked"),
    *_optional(Integer, "first_sync"),
)
# How memories stood in their files when a step unlinked those, so that undo loses no waiting change.
unlinked_placements = _table(
    "unlinked_placements",
    _key("id", Text),
    *_required(Integer, "step"),
    *_required(Text, "link", "file"),
    *_required(Integer, "read_only", "alone"),
    *_required(Text, "placement"),  # JSON
)
# The memories that still have the bounds which release 0.1.0 gave them in their Markdown file.
unsplit = _table("unsplit", _key("id", Text))
# Hashes of what secret memories say, by which their copies are known. A restore adds to them.
secret_marks = _table(
    "secret_marks", _key("id", Text), _key("part", Text), _key("digest"), sqlite_with_rowid=False
)
# Tombstones to be: for what a linked file said in place of a memory that could not follow it.
wordings = _table(
    "wordings",
    _key("id", Text),
    _key("digest", BLOB),
    *_required(BLOB, "salt"),
    *_required(Integer, "lines"),
)
file_versions = _table(
    "file_versions",
    _key("id"),
    *_required(Integer, "source_id", "at", "ours", "mode"),
    *_required(Text, "encoding"),
    *_optional(Text, "text"),  # null while the file is gone, and where an earlier version has it
    *_optional(Integer, "checksum", "same_as"),  # of the text; that earlier version
    sqlite_autoincrement=True,
)
proposals = _table(
    "proposals",
    _key("key"),
    *_required(Text, "id", "kind", "state", "reason"),
    *_required(REAL, "confidence"),
    *_required(Integer, "needs_choice", "created_at"),
    *_optional(Integer, "keep", "decided_by"),  # a record's key; a step
    *_optional(Text, "decision", "details"),  # what the step decided, for redo; JSON that is the kind's own
    *_optional(Integer, "withdrawn_by"),  # a step, which may yet be rolled back
)
proposal_entries = _table("proposal_entries", _key("proposal"), _key("entry"), sqlite_with_rowid=False)
# One for each paragraph of a text, as 384 signed bytes.
vectors = _table(
    "vectors",
    _key("id"),
    *_required(Integer, "text_id", "part"),
    *_required(BLOB, "vector"),
    sqlite_autoincrement=True,
)
sessions = _table("sessions", _key("id", Text), *_optional(Integer, "ended_at", "dreamed_at"))
proposal_records = _table(
    "proposal_records",
    _key("proposal"),
    _key("record"),
    *_required(Integer, "text_digest"),
    sqlite_with_rowid=False,
)
settings = _table("settings", _key("name", Text), *_required(Text, "value"))

# A restore leaves these three as they are.
local = _table("local", _key("name", Text), *_required(Text, "value"))
tombstones = _table(
    "tombstones",
    _key("id", Text),
    _key("digest", BLOB),
    *_required(BLOB, "salt"),
    *_required(Integer, "lines"),
    *_optional(Integer, "head"),  # a short hash of its first line, to find it in a longer text
    *_optional(Text, "places"),  # JSON: keyed hashes of where it lived; null from release 0.1.0
)
ledger = _table(
    "ledger",
    _key("id"),
    Column("path", Text, nullable=False, unique=True),
    *_required(Text, "sha256"),
    *_required(Integer, "created_at", "holds_until", "size", "records"),
    *_required(Integer, "before_restore", "earlier_passphrase"),
    *_optional(Integer, "opened_at"),
)

Index("records_id", records.c.id, unique=True)
# The two indexes of dates are ordered by block first. Otherwise each batch of an import would rewrite
# nearly all of their pages, which doubled its time at a million. `IN_ANY_BLOCK` lets a query use them.
_BLOCK_BITS = literal_column("15", Integer)
_block = records.c.key.bitwise_rshift(_BLOCK_BITS)
_is_active = records.c.due_at, records.c.archived_reason
# Read backwards, memories of one date keep the order of their file.
Index("records_changed", _block, records.c.updated_at, records.c.key.desc(), *_is_active)
Index("records_fading", _block, records.c.fades_at, *_is_active, sqlite_where=records.c.fades_at.is_not(None))
Index("records_due", records.c.due_at, sqlite_where=records.c.due_at.is_not(None))
Index("records_source", records.c.source_id, sqlite_where=records.c.source_id.is_not(None))
Index(
    "records_subject",
    records.c.field,
    records.c.topic,
    records.c.namespace,
    sqlite_where=records.c.field.is_not(None),
)
Index("records_session", records.c.session_id, sqlite_where=records.c.session_id.is_not(None))
# The few that clean-ups look at every day. SQLite uses these only for a query with the very same condition.
_live = records.c.archived_reason.is_(None)
EPISODES = _live & (records.c.layer == literal_column("'episodic'"))
DOUBTED = _live & (records.c.trust < literal_column("0.5"))
WORK_NOTES = _live & records.c.kind.in_(
    [literal_column(f"'{kind}'") for kind in ("progress", "accomplished", "session_summary")]
)
Index("records_episodes", records.c.recall_count, sqlite_where=EPISODES)
Index("records_doubted", records.c.trust, sqlite_where=DOUBTED)
Index("records_work_notes", records.c.kind, sqlite_where=WORK_NOTES)
Index("vectors_text", vectors.c.text_id)
Index("proposal_entries_entry", proposal_entries.c.entry)
Index("past_record", past.c.key)
Index("steps_open", steps.c.id, sqlite_where=steps.c.last_seq.is_(None))
Index("steps_actor", steps.c.actor)
Index("usage_record", usage.c.record)
Index("backlinks_record", backlinks.c.record)
Index("journal_id", journal.c.id, unique=True)
Index("journal_step", journal.c.step)
Index("journal_session", journal.c.session_id, journal.c.created_at)
Index("sources_path", sources.c.path, unique=True)
Index("sources_digest", sources.c.digest)
Index("sources_link", sources.c.link, sqlite_where=sources.c.link.is_not(None))
Index("placements_source", placements.c.source_id)
Index("file_versions_source", file_versions.c.source_id)
Index(
    "file_versions_text",
    *file_versions.c["source_id", "checksum"],
    sqlite_where=file_versions.c.checksum.is_not(None),
)
Index("tombstones_digest", tombstones.c.salt, tombstones.c.digest)
Index("tombstones_head", tombstones.c.head, sqlite_where=tombstones.c.head.is_not(None))
Index("tombstones_placeless", tombstones.c.lines, sqlite_where=tombstones.c.places.is_(None))
Index("secret_marks_digest", secret_marks.c.part, secret_marks.c.digest)
Index("proposals_id", proposals.c.id, unique=True)
Index("proposals_state", proposals.c.state, proposals.c.kind)
Index("proposals_decided", proposals.c.decided_by, sqlite_where=proposals.c.decided_by.is_not(None))
Index("proposal_records_record", proposal_records.c.record)

# One row for each row of `texts`, so that search works on history too. It keeps no copy of the text.
fulltext = table("fulltext", column("rowid"), column("body"), column("labels"), column("fulltext"))


def _blocks() -> Select[Any]:
    """Each block that has records. It steps from one to the next, as keys may lie far apart."""
    key = records.alias().c.key
    first = select(func.min(key).bitwise_rshift(_BLOCK_BITS))
    found = select(first.scalar_subquery().label("block")).cte(recursive=True, nesting=True)
    following = first.where(key >= (found.c.block + 1).bitwise_lshift(_BLOCK_BITS)).scalar_subquery()
    return select(found.union_all(select(following).where(found.c.block.is_not(None))))


IN_ANY_BLOCK = _block.in_(_blocks())


def last_used(versions: Table) -> ColumnElement[int]:
    """The SQL for the moment from which a row of `records` or `past` decays, as `decay.last_used` has it."""
    return func.max(
        versions.c.created_at, versions.c.updated_at, func.coalesce(versions.c.last_recalled_at, 0)
    )


def under_topic(rows: FromClause, topic: str) -> ColumnElement[bool]:
    """The condition that a row's heading path has this heading, or run of headings, in any case."""
    path = func.lower(TOPIC_SEPARATOR + rows.c.topic + TOPIC_SEPARATOR)
    return func.instr(path, func.lower(TOPIC_SEPARATOR + topic + TOPIC_SEPARATOR)) > 0
