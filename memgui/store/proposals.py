"""Proposals as stored. They refer to their records and hold no memory text of their own."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from msgspec import Struct
from sqlalchemy import ColumnElement, Select, func, select

from memgui.model import Proposal, Record, new_id
from memgui.store import rows
from memgui.store.schema import proposal_records as members
from memgui.store.schema import proposals, records, texts
from memgui.store.transaction import Transaction, among

_PENDING = proposals.c.state == "pending"
_ORDER = proposals.c.confidence.desc(), proposals.c.key
# A record that has expired is gone for readers, before any tick has withdrawn its proposals.
_DUE = select(members.c.proposal).join_from(records, members, members.c.record == records.c.key)


class Finding(Struct, frozen=True, kw_only=True):
    """What a finder saw, with the records as they were when it looked."""

    kind: str
    confidence: float
    reason: str
    records: list[Record]
    keep: str | None = None
    needs_choice: bool = False


def _digest(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=7).digest())


def _involving(keys: Iterable[int]) -> Select[Any]:
    return select(members.c.proposal).where(among(members.c.record, keys))


def _waiting(tx: Transaction) -> ColumnElement[bool]:
    return _PENDING & proposals.c.key.not_in(_DUE.where(records.c.due_at <= tx.now_micros))


def unsettled(tx: Transaction, findings: list[Finding]) -> list[tuple[Finding, Proposal | None]]:
    """The findings that still hold and were not rejected, each with its proposal if one is pending."""
    stored = rows.by_id(tx, (record.id for finding in findings for record in finding.records))
    earlier = select(
        proposals.c.id, proposals.c.kind, proposals.c.state, members.c.record, members.c.text_digest
    )
    earlier = earlier.join_from(proposals, members, members.c.proposal == proposals.c.key).where(
        proposals.c.state.in_(["pending", "rejected"]),
        proposals.c.key.in_(_involving(version.key for version in stored.values())),
    )
    contents: dict[str, set[tuple[int, int]]] = defaultdict(set)
    by_record: dict[int, list[Any]] = defaultdict(list)
    for row in tx.execute(earlier):
        contents[row.id].add((row.record, row.text_digest))
        by_record[row.record].append(row)

    result: list[tuple[Finding, str | None]] = []
    for finding in findings:
        if any(
            one.id not in stored or stored[one.id].record.revision != one.revision for one in finding.records
        ):
            continue
        content = {(stored[one.id].key, _digest(one.text)) for one in finding.records}
        alike = [row for row in by_record[stored[finding.records[0].id].key] if row.kind == finding.kind]
        if not any(row.state == "rejected" and content <= contents[row.id] for row in alike):
            result.append((finding, next((row.id for row in alike if contents[row.id] == content), None)))
    pending = {one.id: one for one in by_id(tx, [found for _, found in result if found])}
    return [(finding, pending.get(found or "")) for finding, found in result]


def as_proposal(finding: Finding) -> Proposal:
    shown = next((record for record in finding.records if record.id == finding.keep), finding.records[0])
    return Proposal(
        id=new_id(),
        kind=finding.kind,
        confidence=finding.confidence,
        reason=finding.reason,
        record_ids=tuple(record.id for record in finding.records),
        keep=finding.keep,
        text=shown.text,
        needs_choice=finding.needs_choice,
    )


def file(tx: Transaction, findings: list[Finding]) -> list[Proposal]:
    """Store findings as proposals. Each replaces any pending one of its kind on the same records."""
    ids = [record.id for finding in findings for record in finding.records]
    keys: dict[str, int] = {
        row.id: row.key
        for row in tx.execute(select(records.c.id, records.c.key).where(among(records.c.id, ids)))
    }
    for kind in {finding.kind for finding in findings}:
        involved = (keys[one.id] for finding in findings if finding.kind == kind for one in finding.records)
        withdraw_for(tx, involved, proposals.c.kind == kind)
    last_key = tx.scalar(select(func.max(proposals.c.key))) or 0
    filed, proposal_rows, member_rows = [], [], []
    for key, finding in enumerate(findings, last_key + 1):
        filed.append(proposal := as_proposal(finding))
        described = (key, proposal.id, finding.kind, "pending", finding.reason, finding.confidence)
        proposal_rows.append(
            (*described, finding.needs_choice, tx.now_micros, keys.get(finding.keep or ""), None)
        )
        member_rows += [(key, keys[record.id], _digest(record.text)) for record in finding.records]
    tx.insert(proposals, proposal_rows)
    tx.insert(members, member_rows)
    return filed


def _load(tx: Transaction, condition: ColumnElement[bool]) -> dict[int, Proposal]:
    member = records.alias("member")
    own = members.c.proposal == proposals.c.key
    ids = select(func.group_concat(member.c.id)).join_from(members, member, member.c.key == members.c.record)
    shown = func.coalesce(
        proposals.c.keep, select(func.min(members.c.record)).where(own).correlate(proposals).scalar_subquery()
    )
    found = (
        select(
            proposals,
            ids.where(own).scalar_subquery().label("ids"),
            records.c.id.label("shown"),
            texts.c.text,
        )
        .join_from(proposals, records, records.c.key == shown)
        .join(texts, texts.c.id == records.c.text_id)
        .where(condition)
        .order_by(*_ORDER)
    )
    return {
        row.key: Proposal(
            id=row.id,
            kind=row.kind,
            confidence=row.confidence,
            reason=row.reason,
            record_ids=tuple(row.ids.split(",")),
            keep=row.shown if row.keep else None,
            text=row.text,
            needs_choice=bool(row.needs_choice),
            state=row.state,
        )
        for row in tx.execute(found)
    }


def pending(tx: Transaction) -> list[Proposal]:
    return list(_load(tx, _waiting(tx)).values())


def pending_keys(tx: Transaction) -> list[int]:
    return tx.column(select(proposals.c.key).where(_waiting(tx)).order_by(*_ORDER))


def by_key(tx: Transaction, keys: Iterable[int]) -> dict[int, Proposal]:
    return _load(tx, among(proposals.c.key, keys))


def certain_ids(tx: Transaction) -> list[str]:
    certain = proposals.c.kind == "duplicate", proposals.c.confidence == 1, proposals.c.needs_choice == 0
    return tx.column(select(proposals.c.id).where(_waiting(tx), *certain))


def count_pending(tx: Transaction) -> int:
    return int(tx.scalar(select(func.count()).where(_waiting(tx))))


def by_id(tx: Transaction, ids: Iterable[str]) -> list[Proposal]:
    return list(_load(tx, among(proposals.c.id, ids)).values())


def decide(tx: Transaction, ids: Iterable[str], state: str, step: int) -> None:
    tx.execute(proposals.update().where(among(proposals.c.id, ids)).values(state=state, decided_by=step))


def withdraw_for(tx: Transaction, keys: Iterable[int], *conditions: ColumnElement[bool]) -> None:
    """Withdraw the pending proposals that involve these records."""
    involved = proposals.c.key.in_(_involving(keys))
    # Written as an expression, so that SQLite starts from the records and not from all that is pending.
    still_pending = proposals.c.state.concat("") == "pending"
    tx.execute(proposals.update().where(involved, still_pending, *conditions).values(state="withdrawn"))


def delete_for(tx: Transaction, keys: Iterable[int]) -> None:
    doomed = tx.column(_involving(keys))
    tx.execute(proposals.delete().where(among(proposals.c.key, doomed)))
    tx.execute(members.delete().where(among(members.c.proposal, doomed)))


def reopen(tx: Transaction, step: int) -> int:
    """Put what a step decided back in the queue, unless its records have moved on since."""
    decided = proposals.c.decided_by == step
    current = (
        select(members.c.proposal, members.c.text_digest, texts.c.text, records.c.archived_reason)
        .join_from(members, records, records.c.key == members.c.record)
        .join(texts, texts.c.id == records.c.text_id)
        .where(members.c.proposal.in_(select(proposals.c.key).where(decided)))
    )
    stale = {r.proposal for r in tx.execute(current) if r.archived_reason or _digest(r.text) != r.text_digest}
    reopened = tx.execute(proposals.update().where(decided).values(state="pending")).rowcount
    tx.execute(proposals.update().where(among(proposals.c.key, stale)).values(state="withdrawn"))
    return reopened


def decide_again(tx: Transaction, step: int, state: str) -> int:
    return tx.execute(proposals.update().where(proposals.c.decided_by == step).values(state=state)).rowcount
