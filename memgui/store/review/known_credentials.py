"""What the store knows of a memory's credentials beyond its text: its past, and the proposals about them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import msgspec
from sqlalchemy import ColumnElement, Table, bindparam, exists, func, select, union_all

from memgui.store.review.findings import Details
from memgui.store.review.proposals import IS_CREDENTIAL, digest
from memgui.store.schema import (
    events,
    journal,
    past,
    proposal_entries,
    proposal_records,
    proposals,
    records,
    steps,
    texts,
)
from memgui.store.transaction import GIVEN, Transaction, to_json

Said = dict[str, Any]
"""The fields of a revision or a journal entry."""


class CredentialDetails(Details, frozen=True):
    mark: int


class Question(NamedTuple):
    """A `secret` proposal. It keeps only a mark of its credential."""

    key: int
    mark: int


class SessionReach(NamedTuple):
    """How far a session goes: the number of its turns, and the last of them."""

    turns: int
    key: int
    entry_id: str | None


def mark(credential: str) -> int:
    """A number that tells one secret of a memory from another, too short to guess a password from."""
    return digest(credential) % 4096


def _versions(table: Table, *conditions: ColumnElement[bool]) -> Any:
    found = select(*table.c["id", "topic", "field", "tags"], *texts.c["text", "title", "metadata"])
    return found.join_from(table, texts, texts.c.id == table.c.text_id).where(*conditions)


_REVISED = select(records.c.key).where(records.c.id.in_(GIVEN), records.c.revision > 1)
_REVISIONS = union_all(*(_versions(table, table.c.key.in_(_REVISED)) for table in (records, past)))
_WAITING = IS_CREDENTIAL & (proposals.c.state == "pending")
_ANY_WAITING = select(exists().where(_WAITING))
_WAITING_ABOUT = union_all(
    *(
        select(owners.c.id, *proposals.c["key", "details"])
        .join_from(owners, member.table, member == owners.c.key)
        .join(proposals, proposals.c.key == member.table.c.proposal)
        .where(owners.c.id.in_(GIVEN), IS_CREDENTIAL, proposals.c.state.concat("") == "pending")
        for owners, member in ((records, proposal_records.c.record), (journal, proposal_entries.c.entry))
    )
)
_LAST_KEY = (1 << 63) - 1
_IN_SESSION = journal.c.session_id == bindparam("session")
_COUNTED = (
    select(func.count().label("turns"), func.coalesce(func.max(journal.c.key), 0).label("key"))
    .where(_IN_SESSION, journal.c.key <= bindparam("until"))
    .subquery()
)
_REACH = select(_COUNTED, journal.c.id).outerjoin(journal, journal.c.key == _COUNTED.c.key)
_TURNS = select(*journal.c["id", "text", "topic", "metadata"]).where(
    _IN_SESSION, journal.c.key > bindparam("after")
)


def _said(row: Any) -> Said:
    return {
        name: msgspec.json.decode(value) if name in ("tags", "metadata") else value
        for name, value in row._mapping.items()
        if value and name != "id"
    }


def _question(row: Any) -> Question:
    return Question(row.key, msgspec.json.decode(row.details, type=CredentialDetails).mark)


def revisions(tx: Transaction, ids: Iterable[str]) -> Iterator[tuple[str, Said]]:
    """Every revision of those of these memories that have several."""
    return ((row.id, _said(row)) for row in tx.execute(_REVISIONS, {"given": to_json(list(ids))}))


def labelled(tx: Transaction, first: int, last: int) -> Iterator[tuple[int, Said]]:
    """Of the texts with these ids and between, those with a title or a label, each with its record's key."""
    labels = [func.coalesce(records.c[name], past.c[name]).label(name) for name in ("topic", "field", "tags")]
    found = (
        select(events.c.record.label("id"), *texts.c["text", "title"], *labels)
        .join_from(texts, events, events.c.seq == texts.c.id)
        .outerjoin(records, (records.c.key == events.c.record) & (records.c.seq == texts.c.id))
        .outerjoin(past, past.c.seq == texts.c.id)
        .where(texts.c.id.between(first, last), func.coalesce(texts.c.title, *labels).is_not(None))
    )
    for key, text, title, topic, field, tags in tx.execute(found):
        decoded = msgspec.json.decode(tags) if tags else ()
        yield key, {"text": text, "title": title, "topic": topic, "field": field, "tags": decoded}


def reach(tx: Transaction, session: str, until: int = _LAST_KEY) -> SessionReach:
    return SessionReach(*tx.execute(_REACH, {"session": session, "until": until}).one())


def turns(tx: Transaction, session: str, after: int) -> Iterator[tuple[str, Said]]:
    """A session's entries after this key, withdrawn ones too, each with its id."""
    return ((row.id, _said(row)) for row in tx.execute(_TURNS, {"session": session, "after": after}))


def question_of(tx: Transaction, proposal_id: str) -> Question:
    return _question(
        tx.execute(select(*proposals.c["key", "details"]).where(proposals.c.id == proposal_id)).one()
    )


def waiting(tx: Transaction, ids: Iterable[str]) -> list[tuple[str, Question]]:
    """The undecided questions about these memories or journal entries."""
    if not tx.scalar(_ANY_WAITING):
        return []
    return [(row.id, _question(row)) for row in tx.execute(_WAITING_ABOUT, {"given": to_json(list(ids))})]


def rejected(tx: Transaction) -> dict[int, list[tuple[Question, int]]]:
    """By mark, the questions that were answered “Not a secret”, each with the first seq after that."""
    found = select(*proposals.c["key", "details"], steps.c.first_seq).join_from(
        proposals, steps, steps.c.id == proposals.c.decided_by
    )
    by_mark = defaultdict(list)
    for row in tx.execute(found.where(IS_CREDENTIAL, proposals.c.state == "rejected")):
        question = _question(row)
        by_mark[question.mark].append((question, row.first_seq))
    return by_mark


def holders(tx: Transaction, question: Question, before_seq: int | None = None) -> list[Said]:
    """The revisions and entries that a question is about."""
    keys = select(proposal_records.c.record).where(proposal_records.c.proposal == question.key)
    end = tx.last_seq() + 1 if before_seq is None else before_seq
    versions = (_versions(table, table.c.key.in_(keys), table.c.seq < end) for table in (records, past))
    entry_keys = select(proposal_entries.c.entry).where(proposal_entries.c.proposal == question.key)
    entries = select(*journal.c["text", "topic", "metadata"]).where(journal.c.key.in_(entry_keys))
    return [*map(_said, tx.execute(union_all(*versions))), *map(_said, tx.execute(entries))]
