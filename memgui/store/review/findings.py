"""What a finder saw: whether it has been asked before, and storing it as a proposal."""

from collections import defaultdict
from typing import Any, NamedTuple

from msgspec import Struct, to_builtins
from sqlalchemy import func, select

from memgui.model import PROPOSAL_KINDS, JournalEntry, Proposal, ProposalKind, Record, new_id
from memgui.store.review.proposals import Stored, digest, involving, withdraw
from memgui.store.schema import journal, proposals, records
from memgui.store.schema import proposal_entries as entry_members
from memgui.store.schema import proposal_records as members
from memgui.store.transaction import Transaction, among, to_json

_ABOUT_PAIR = {name for name, rules in PROPOSAL_KINDS.items() if rules.about_pair}

Member = tuple[int, int | None]
"""A record's key with the hash of its text, or an entry's key with None."""


class Details(Struct, frozen=True, omit_defaults=True):
    """What a kind stores with each proposal: positions and hashes. Only an agent's may have text.

    A field that is added later needs a default, so that waiting proposals can still be read.
    """


class Finding(Struct, frozen=True, kw_only=True):
    """What a finder saw, with the records as they were when it looked."""

    kind: ProposalKind
    confidence: float
    reason: str
    records: list[Record] = []
    entries: list[JournalEntry] = []
    keep: str | None = None
    needs_choice: bool = False
    details: Details = Details()


class Unsettled(NamedTuple):
    """A finding that still holds, and that no one has decided."""

    finding: Finding
    members: dict[str, Member]
    """By id."""
    waiting: str | None
    """The id of its proposal, if that is in the queue already."""


def unsettled(tx: Transaction, findings: list[Finding]) -> list[Unsettled]:
    record_ids = (record.id for finding in findings for record in finding.records)
    entry_ids = (entry.id for finding in findings for entry in finding.entries)
    current = select(*records.c["id", "revision", "key"]).where(among(records.c.id, record_ids))
    keys = {(record_id, revision): key for record_id, revision, key in tx.execute(current)}
    stored = select(journal.c.id, journal.c.key).where(among(journal.c.id, entry_ids))
    entry_keys = {row.id: row.key for row in tx.execute(stored)}
    earlier = _earlier(tx, involving(keys.values(), entry_keys.values()))

    found = []
    for finding in findings:
        try:
            own: dict[str, Member] = {
                record.id: (keys[record.id, record.revision], digest(record.text))
                for record in finding.records
            }
            own |= {entry.id: (entry_keys[entry.id], None) for entry in finding.entries}
        except KeyError:  # one has changed or gone since the finder read it
            continue
        content = set(own.values())
        alike = [
            (row, theirs) for row, theirs in earlier[next(iter(content))] if _same_question(row, finding)
        ]
        if not any(row.state != "pending" and content <= theirs for row, theirs in alike):
            same = (row.id for row, theirs in alike if row.kind == finding.kind and theirs == content)
            found.append(Unsettled(finding, own, next(same, None)))
    return found


def _earlier(tx: Transaction, involved: Any) -> dict[Member, list[tuple[Any, set[Member]]]]:
    """For each member of these proposals, the proposals that it is in, each with all its members."""
    standing = select(*proposals.c["key", "id", "kind", "state", "details"]).where(
        proposals.c.key.in_(involved), proposals.c.state != "withdrawn"
    )
    by_key = {row.key: (row, set[Member]()) for row in tx.execute(standing)}
    having = defaultdict(list)
    for table in (members, entry_members):
        for proposal, key, *hashed in tx.execute(select(table).where(among(table.c.proposal, by_key))):
            by_key[proposal][1].add(member := (key, hashed[0] if hashed else None))
            having[member].append(by_key[proposal])
    return having


def _is_told_apart_by_details(kind: str) -> bool:
    """Whether one memory can be in several of this kind: it can hold many secrets or get many changes."""
    return PROPOSAL_KINDS[kind].is_credential or PROPOSAL_KINDS[kind].by_agent


def _same_question(row: Any, finding: Finding) -> bool:
    if _is_told_apart_by_details(finding.kind):
        return bool(row.kind == finding.kind and row.details == to_json(finding.details))
    return bool(row.kind == finding.kind or {row.kind, finding.kind} <= _ABOUT_PAIR)


def as_stored(finding: Finding) -> Stored:
    proposal = Proposal(
        id=new_id(),
        kind=finding.kind,
        confidence=finding.confidence,
        reason=finding.reason,
        record_ids=tuple(record.id for record in finding.records),
        entry_ids=tuple(entry.id for entry in finding.entries),
        keep=finding.keep,
        text="",
        needs_choice=finding.needs_choice,
    )
    return Stored(proposal, to_builtins(finding.details))


def file(tx: Transaction, new: list[Unsettled]) -> list[Stored]:
    """Store findings as proposals. Each replaces the pending ones that asked the same about its members."""
    for kind in {question.finding.kind for question in new}:
        of_kind = [question for question in new if question.finding.kind == kind]
        same = proposals.c.kind == kind
        if _is_told_apart_by_details(kind):
            same &= among(proposals.c.details, (to_json(question.finding.details) for question in of_kind))
        keys = (own[record.id][0] for finding, own, _ in of_kind for record in finding.records)
        entry_keys = (own[entry.id][0] for finding, own, _ in of_kind for entry in finding.entries)
        withdraw(tx, involving(keys, entry_keys), same)
    filed = []
    last_key = tx.scalar(select(func.max(proposals.c.key))) or 0
    new_rows: dict[Any, list[tuple[Any, ...]]] = {proposals: [], members: [], entry_members: []}
    for key, (finding, own, _) in enumerate(new, last_key + 1):
        filed.append(stored := as_stored(finding))
        keep = own[finding.keep][0] if finding.keep else None
        described = key, stored.proposal.id, finding.kind, "pending", finding.reason, finding.confidence
        details = to_json(finding.details)
        new_rows[proposals].append(
            (*described, int(finding.needs_choice), tx.now_micros, keep, None, None, details, None)
        )
        new_rows[members] += [(key, *own[record.id]) for record in finding.records]
        new_rows[entry_members] += [(key, own[entry.id][0]) for entry in finding.entries]
    for table, added in new_rows.items():
        tx.insert(table, added)
    return filed
