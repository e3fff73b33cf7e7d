"""Proposals as stored: reading them, and moving them between their states."""

import hashlib
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import msgspec
from sqlalchemy import ColumnElement, case, exists, func, or_, select, union

from memgui.model import PROPOSAL_KINDS, KindRules, Proposal, ProposalKind
from memgui.store.schema import journal, proposals, records, texts
from memgui.store.schema import proposal_entries as entry_members
from memgui.store.schema import proposal_records as members
from memgui.store.transaction import Transaction, among

_PENDING = proposals.c.state == "pending"
# As an expression, the state keeps SQLite from starting at all the proposals that have it.
STATE = proposals.c.state.concat("")
_HARM = case({kind: rank for rank, kind in enumerate(PROPOSAL_KINDS)}, value=proposals.c.kind, else_=99)
_ORDER = _HARM, proposals.c.confidence.desc(), proposals.c.key
# A record that has expired is gone for readers, before any tick has withdrawn its proposals.
_DUE = select(members.c.proposal).join_from(records, members, members.c.record == records.c.key)


def _of_kinds(test: Callable[[KindRules], bool]) -> ColumnElement[bool]:
    names = [name for name, rules in PROPOSAL_KINDS.items() if test(rules)]
    # Every edit asks about credentials, and a list has to be expanded each time.
    return proposals.c.kind == names[0] if len(names) == 1 else proposals.c.kind.in_(names)


IS_CREDENTIAL = _of_kinds(lambda rules: rules.is_credential)
BY_AGENT = _of_kinds(lambda rules: rules.by_agent)
AGENTS_SUMMARY = _of_kinds(lambda rules: rules.summarises and rules.by_agent)
DREAMS_SUMMARY = _of_kinds(lambda rules: rules.summarises and not rules.by_agent)
_ABOUT_PAIR = _of_kinds(lambda rules: rules.about_pair)
_EXACT_COPIES = _of_kinds(lambda rules: rules.exact_when_sure) & (proposals.c.confidence == 1)
# While a memory is in one of these, consolidation asks less about it.
HOLDING_UP = _of_kinds(lambda rules: rules.is_credential or rules.about_pair)


class Stored(NamedTuple):
    """A proposal without its `text`, which is worked out from its records."""

    proposal: Proposal
    details: dict[str, Any]
    """As decoded from JSON. `Case.of` gives them the type that their kind declares."""


def digest(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=7).digest())


def involving(keys: Iterable[int], entries: Iterable[int] = ()) -> Any:
    return union(
        select(members.c.proposal).where(among(members.c.record, keys)),
        select(entry_members.c.proposal).where(among(entry_members.c.entry, entries)),
    )


def _waiting(tx: Transaction) -> ColumnElement[bool]:
    return _PENDING & proposals.c.key.not_in(_DUE.where(records.c.due_at <= tx.now_micros))


def summarised(*states: str) -> ColumnElement[bool]:
    """The journal entries whose summary is in one of these states."""
    # Turning down an agent's summary leaves the entries to the dream.
    by_an_agent = AGENTS_SUMMARY & (STATE == "approved")
    return exists().where(
        entry_members.c.entry == journal.c.key,
        proposals.c.key == entry_members.c.proposal,
        DREAMS_SUMMARY | by_an_agent,
        STATE.in_(states),
    )


def _records_in(tx: Transaction, *conditions: ColumnElement[bool]) -> list[int]:
    chosen = select(proposals.c.key).where(*conditions)
    return tx.column(select(members.c.record).where(members.c.proposal.in_(chosen)))


def waiting_records(tx: Transaction, kind: ProposalKind) -> list[int]:
    return _records_in(tx, _PENDING, proposals.c.kind == kind)


def pending_with(tx: Transaction, keys: Iterable[int]) -> list[int]:
    """The keys of all records that share a pending proposal about pairs with one of these."""
    return _records_in(tx, proposals.c.key.in_(involving(keys)), STATE == "pending", _ABOUT_PAIR)


def freed_records(tx: Transaction, changed: Iterable[int], after_step: int) -> list[int]:
    """The records of what was decided after a step, or withdrawn because of these, and had held them up."""
    withdrawn = proposals.c.key.in_(involving(changed)) & (STATE == "withdrawn")
    decided = proposals.c.decided_by > after_step
    return _records_in(tx, HOLDING_UP, withdrawn) + _records_in(tx, HOLDING_UP, decided)


def last_decision(tx: Transaction) -> int:
    """The latest step that decided a proposal."""
    return int(tx.scalar(select(func.max(proposals.c.decided_by)).where(proposals.c.decided_by > 0)) or 0)


def _load(tx: Transaction, condition: ColumnElement[bool]) -> dict[int, Stored]:
    own_records = select(func.group_concat(records.c.id)).join_from(
        members, records, records.c.key == members.c.record
    )
    own_entries = select(func.group_concat(journal.c.id)).join_from(
        entry_members, journal, journal.c.key == entry_members.c.entry
    )
    found = select(
        proposals,
        own_records.where(members.c.proposal == proposals.c.key).scalar_subquery().label("record_ids"),
        own_entries.where(entry_members.c.proposal == proposals.c.key).scalar_subquery().label("entry_ids"),
        select(records.c.id).where(records.c.key == proposals.c.keep).scalar_subquery().label("keep_id"),
    )
    return {row.key: _from_row(row) for row in tx.execute(found.where(condition).order_by(*_ORDER))}


def _from_row(row: Any) -> Stored:
    proposal = Proposal(
        id=row.id,
        kind=row.kind,
        confidence=row.confidence,
        reason=row.reason,
        record_ids=tuple(row.record_ids.split(",")) if row.record_ids else (),
        entry_ids=tuple(row.entry_ids.split(",")) if row.entry_ids else (),
        keep=row.keep_id,
        text="",
        needs_choice=bool(row.needs_choice),
        state=row.state,
    )
    return Stored(proposal, msgspec.json.decode(row.details or "{}"))


def pending_keys(tx: Transaction, kind: str | None = None) -> list[int]:
    """The keys of the proposals that wait, the most harmful first."""
    of_kind = [] if kind is None else [proposals.c.kind == kind]
    return tx.column(select(proposals.c.key).where(_waiting(tx), *of_kind).order_by(*_ORDER))


def pending_keys_for_agents(tx: Transaction, place: dict[str, Any]) -> list[int]:
    """`pending_keys` without those that show a secret. The journal's are in every place.

    This is `disclosure.shows_secret` in SQL, so that counting need not read every proposal.
    """
    own = members.c.proposal == proposals.c.key
    a_record = exists().where(own, records.c.key == members.c.record)
    an_entry = exists().where(
        entry_members.c.proposal == proposals.c.key, journal.c.key == entry_members.c.entry
    )
    secret = or_(
        IS_CREDENTIAL,
        a_record.where(records.c.secrecy == "secret"),
        an_entry.where((journal.c.secrecy == "secret") | (journal.c.visibility != "normal")),
    )
    found = select(proposals.c.key).where(_waiting(tx), ~secret)
    if place:
        here = a_record.where(*(records.c[name] == value for name, value in place.items()))
        found = found.where(here | ~exists().where(own))
    return tx.column(found.order_by(*_ORDER))


def decided_keys(tx: Transaction) -> list[int]:
    """The keys of the approved and rejected proposals, the latest decision first."""
    decided = select(proposals.c.key).where(proposals.c.state.in_(["approved", "rejected"]))
    return tx.column(decided.order_by(proposals.c.decided_by.desc(), proposals.c.key))


def deciding_step(tx: Transaction, proposal_id: str) -> int | None:
    step: int | None = tx.scalar(select(proposals.c.decided_by).where(proposals.c.id == proposal_id))
    return step


def count_decided_by(tx: Transaction, step: int) -> int:
    return int(tx.scalar(select(func.count()).where(proposals.c.decided_by == step)))


def by_key(tx: Transaction, keys: Iterable[int]) -> dict[int, Stored]:
    return _load(tx, among(proposals.c.key, keys))


def by_id(tx: Transaction, ids: Iterable[str]) -> list[Stored]:
    return list(_load(tx, among(proposals.c.id, ids)).values())


def needing_no_pick(tx: Transaction, kind: str | None) -> list[str]:
    """The ids of the waiting proposals of one kind that need no pick; without one, of exact copies."""
    chosen = proposals.c.kind == kind if kind else _EXACT_COPIES
    return tx.column(select(proposals.c.id).where(_waiting(tx), chosen, proposals.c.needs_choice == 0))


def count_by_kind(tx: Transaction) -> dict[str, int]:
    counted = (
        select(proposals.c.kind, func.count()).where(_waiting(tx)).group_by(proposals.c.kind).order_by(_HARM)
    )
    return {kind: count for kind, count in tx.execute(counted)}  # noqa: C416  (a result is no mapping)


def decide(tx: Transaction, ids: Iterable[str], state: str, step: int) -> None:
    chosen = among(proposals.c.id, ids)
    tx.execute(proposals.update().where(chosen).values(state=state, decision=state, decided_by=step))
    if state == "approved":  # the dream's summary and an agent's answer the same question
        decided = select(proposals.c.key).where(chosen)
        if entries := tx.column(select(entry_members.c.entry).where(entry_members.c.proposal.in_(decided))):
            withdraw_for_entries(tx, entries, step)


def set_kept(tx: Transaction, kept: dict[str, str]) -> None:
    """Changes which record each of these proposals keeps. One that keeps none by itself goes on asking."""
    for proposal_id, record_id in kept.items():
        key = select(records.c.key).where(records.c.id == record_id).scalar_subquery()
        chosen = (proposals.c.id == proposal_id) & proposals.c.keep.is_not(None)
        tx.execute(proposals.update().where(chosen).values(keep=key))


def withdraw(
    tx: Transaction, involved: Any, *conditions: ColumnElement[bool], step: int | None = None
) -> None:
    tx.execute(
        proposals.update()
        .where(proposals.c.key.in_(involved), STATE == "pending", *conditions)
        .values(state="withdrawn", withdrawn_by=step)
    )


def withdraw_by_id(tx: Transaction, ids: Iterable[str]) -> None:
    withdraw(tx, select(proposals.c.key).where(among(proposals.c.id, ids)))


def withdraw_for(tx: Transaction, keys: Iterable[int], step: int | None = None) -> None:
    """Withdraw the pending proposals that involve these records. A secret stays in history after any edit."""
    withdraw(
        tx,
        select(members.c.proposal).where(among(members.c.record, keys)),
        ~IS_CREDENTIAL,
        step=step,
    )


def withdraw_for_entries(tx: Transaction, entries: Iterable[int], step: int | None = None) -> None:
    withdraw(tx, involving((), entries), ~IS_CREDENTIAL, step=step)


def reinstate(tx: Transaction, step: int, first_seq: int) -> None:
    """Put back what a rolled-back step withdrew, unless someone else has changed its records."""
    changed = exists().where(
        members.c.proposal == proposals.c.key, records.c.key == members.c.record, records.c.seq >= first_seq
    )
    theirs = proposals.c.state == "withdrawn", proposals.c.withdrawn_by == step
    tx.execute(proposals.update().where(*theirs, ~changed).values(state="pending", withdrawn_by=None))


def reopen(tx: Transaction, step: int) -> int:
    """Put what a step decided back in the queue, unless its records have moved on since."""
    return _reopen(tx, proposals.c.decided_by == step)


def reopen_one(tx: Transaction, proposal_id: str) -> None:
    _reopen(tx, proposals.c.id == proposal_id)
    tx.execute(proposals.update().where(proposals.c.id == proposal_id).values(decided_by=None))


def _reopen(tx: Transaction, chosen: ColumnElement[bool]) -> int:
    current = (
        select(members.c.proposal, members.c.text_digest, texts.c.text, records.c.archived_reason)
        .join_from(members, records, records.c.key == members.c.record)
        .join(texts, texts.c.id == records.c.text_id)
        .where(members.c.proposal.in_(select(proposals.c.key).where(chosen, ~IS_CREDENTIAL)))
    )
    stale = {
        row.proposal
        for row in tx.execute(current)
        if row.archived_reason or digest(row.text) != row.text_digest
    }
    reopened = tx.execute(proposals.update().where(chosen).values(state="pending")).rowcount
    gone = among(proposals.c.key, stale) | (chosen & proposals.c.details.is_(None))
    tx.execute(proposals.update().where(gone).values(state="withdrawn"))
    return reopened


def decide_again(tx: Transaction, step: int) -> int:
    return tx.execute(
        proposals.update().where(proposals.c.decided_by == step).values(state=proposals.c.decision)
    ).rowcount
