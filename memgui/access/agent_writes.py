"""Writing as an agent. It directly changes only what an agent stored; any other change is a proposal."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from memgui.access import agent_proposals, agent_reads
from memgui.domain import fields, phrases
from memgui.errors import ConflictError, HeldError, InvalidInputError
from memgui.masking.unmasking import refuse_masks, unmasked
from memgui.model import Create, EventQuery, JournalEntry, Link, Proposal, Record, Update, secrecy_rank
from memgui.store.database import Store
from memgui.store.query import queries
from memgui.store.records import authorship, expiry, history, write
from memgui.store.records.steps import Intent, OpenStep, change
from memgui.store.transaction import Transaction

_GIVEN = {name: fields.RECORD[name] for name in (*fields.EDITABLE, "legal_hold", "created_at")}


class WriteResult(NamedTuple):
    record: Record
    proposal: Proposal | None = None
    """Set where the memory stays as it is until the user approves."""
    hold: Proposal | None = None
    """Set where a new memory is stored, and the legal hold that was asked for waits for the user."""


class _OverreachError(Exception):
    """Takes back a change that has turned out to need the user."""


def _checked(tx: Transaction, given: Mapping[str, Any]) -> dict[str, Any]:
    given = dict(given)
    if given.get("links"):
        given["links"] = [Link(one.type, agent_reads.record(tx, one.target).id) for one in given["links"]]
    values = fields.clean(given, _GIVEN)
    if values.get("origin", "agent") not in ("agent", "inferred"):
        raise InvalidInputError("An agent's memory has the origin “agent” or “inferred”.")
    if values.get("created_at", tx.now) > tx.now:
        raise InvalidInputError("created_at is in the future")
    blanks = [name for name in given if name not in values and name in fields.EDITABLE and name != "origin"]
    return fields.clean_changes(dict.fromkeys(blanks)) | values


def _needs_the_user(tx: Transaction, record: Record, *, new_value: bool = False) -> bool:
    stays = record.retention == "forever" and not (new_value and _is_forever_unasked(tx, record))
    return stays or not authorship.is_an_agents(tx, record)


def _is_forever_unasked(tx: Transaction, record: Record) -> bool:
    """A preference is, by its kind alone. Its agent may then give its topic and field a new value."""
    by_kind = fields.default_retention({"kind": record.kind}) == "forever"
    return by_kind and not record.important and not authorship.is_confirmed(tx, record)


def remember(store: Store, given: Mapping[str, Any]) -> WriteResult:
    """Add a memory. With `field` set, one with the same subject is changed instead."""
    with change(store, Intent("Add a memory")) as step:
        values = _checked(step.tx, given)
        new = fields.new_record(values | {"legal_hold": False}, "agent", step.tx.now)
        known = queries.with_subject_of(step.tx, new)
        if not known:
            refuse_masks(new)
            step.apply([Create(new)])
    if not known:
        if values.get("legal_hold"):
            return WriteResult(
                new, hold=agent_proposals.file(store, "agent_rewrite", [new], {"legal_hold": True}, None)
            )
        return WriteResult(new)

    stays_forever = new.retention == "forever"

    def current(tx: Transaction) -> Record:
        found = queries.by_id(tx, [known.id]).get(known.id)
        # An agent may replace a secret that an agent stored, but learns nothing of it.
        if not found or (
            found.secrecy == "secret"
            and (new.secrecy != "secret" or _needs_the_user(tx, found, new_value=stays_forever))
        ):
            raise ConflictError("An agent cannot change this topic and field. Use another field.")
        return found

    values.pop("created_at", None)
    return _change(
        store,
        Intent("Edit a memory"),
        current,
        lambda tx: fields.as_new_value(values),
        new_value=stays_forever,
    )


def update(
    store: Store,
    given_id: str,
    given: Mapping[str, Any],
    reason: str | None = None,
    revision: int | None = None,
) -> WriteResult:
    def current(tx: Transaction) -> Record:
        found = agent_reads.record(tx, given_id)
        if revision not in (None, found.revision):
            raise ConflictError(f"The memory has changed meanwhile, and is at revision {found.revision}.")
        return found

    if not given:
        raise InvalidInputError("Give at least one field to change.")
    return _change(store, Intent("Edit a memory", reason), current, lambda tx: _checked(tx, given))


def archive(store: Store, given_id: str, reason: str | None = None) -> WriteResult:
    def current(tx: Transaction) -> Record:
        found = agent_reads.record(tx, given_id)
        if found.state != "active":
            raise ConflictError("The memory is archived already.")
        return found

    return _change(
        store, Intent("Archive 1 memory", reason), current, lambda tx: {"archived_reason": "archived"}
    )


def _change(
    store: Store,
    intent: Intent,
    current: Callable[[Transaction], Record],
    wanted: Callable[[Transaction], dict[str, Any]],
    *,
    new_value: bool = False,
) -> WriteResult:
    """The check and the change share one transaction, so that nothing slips between them."""
    expiry.archive_due(store)
    with suppress(_OverreachError), change(store, intent) as step:
        record = current(step.tx)
        values = unmasked(step.tx, fields.with_implied_retention(wanted(step.tx)), record)
        changes = {name: value for name, value in values.items() if getattr(record, name) != value}
        if changes.get("legal_hold") is False:
            raise HeldError(HeldError.PERSON_ONLY)
        if secrecy_rank(changes.get("secrecy", "secret")) < secrecy_rank(record.secrecy):
            raise InvalidInputError("Only the user can lower a memory's secrecy.")
        if not changes or not (
            "legal_hold" in changes or _needs_the_user(step.tx, record, new_value=new_value)
        ):
            _apply_alone(step, Update(record.id, changes))
            return WriteResult(queries.by_id(step.tx, [record.id])[record.id])
    write.refuse_if_held(record)
    if changes.pop("archived_reason", None):
        return WriteResult(record, agent_proposals.file(store, "agent_archive", [record], {}, intent.reason))
    changes.pop("origin", None)  # once approved, it is still whose it was
    return WriteResult(
        record,
        agent_proposals.file(store, "agent_rewrite", [record], changes, intent.reason) if changes else None,
    )


def _apply_alone(step: OpenStep, edit: Update) -> None:
    """A higher secrecy passes on to a memory's copies and to what derives from it, whoever's they are."""
    before = step.tx.last_seq()
    step.apply([edit])
    if step.size > 1:
        happened = history.load(step.tx, history.seqs(step.tx, EventQuery(after_seq=before)))
        others = (event.after for event in happened if event.after and event.record_id != edit.record_id)
        if any(_needs_the_user(step.tx, other) for other in others):
            raise _OverreachError


def journal(store: Store, turns: Iterable[Mapping[str, Any]]) -> list[JournalEntry]:
    """Append turns as one step: all of them, or none if one is not valid."""
    cleaned = [fields.clean(turn, fields.JOURNAL) for turn in turns]
    with change(store, Intent(f"Add {phrases.count(len(cleaned), 'journal entry')}")) as step:
        entries = [fields.new_entry(values, step.tx.now) for values in cleaned]
        step.apply(entries)
    return entries
