"""Writing as an agent. It directly changes only what an agent stored; any other change is a proposal."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

from msgspec.structs import replace

from memgui.access import agent_proposals, agent_reads
from memgui.domain import fields, phrases
from memgui.errors import ConflictError, HeldError, InvalidInputError
from memgui.masking.unmasking import refuse_masks
from memgui.memories import editing
from memgui.memories.editing import Saved
from memgui.memories.policy import WritePolicy
from memgui.model import EventQuery, JournalEntry, Link, Proposal, Record, Update, secrecy_rank
from memgui.store.database import Store
from memgui.store.records import authorship, history, write
from memgui.store.records.steps import Intent, OpenStep, change
from memgui.store.transaction import Transaction

_GIVEN = {name: fields.RECORD[name] for name in (*fields.EDITABLE, "legal_hold", "created_at")}


class WriteResult(NamedTuple):
    record: Record
    proposal: Proposal | None = None
    """Set where the memory stays as it is until the user approves."""
    hold: Proposal | None = None
    """Set where a new memory is stored, and the legal hold that was asked for waits for the user."""


class _NeedsTheUserError(Exception):
    """Takes back a change that an agent may not make alone, so that it can be proposed."""

    def __init__(self, record: Record, changes: dict[str, Any]) -> None:
        super().__init__()
        self.record, self.changes = record, changes


def _checked(tx: Transaction, given: Mapping[str, Any]) -> dict[str, Any]:
    given = dict(given)
    if given.get("links"):
        given["links"] = [Link(link.type, agent_reads.record(tx, link.target).id) for link in given["links"]]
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


class _AgentPolicy(WritePolicy):
    """An agent's powers, for one call."""

    def __init__(self) -> None:
        self.new: Record | None = None
        """The new memory as it was asked for, if one was stored."""
        self._stays_forever = False
        """It gives a subject a new value that is kept forever too."""

    def new_values(self, tx: Transaction, given: Mapping[str, Any]) -> dict[str, Any]:
        return _checked(tx, given)

    def admitted(self, new: Record) -> Record:
        refuse_masks(new)
        self.new = new
        return replace(new, legal_hold=False)

    def new_value(self, tx: Transaction, known: Record, new: Record, values: dict[str, Any]) -> Update:
        self._stays_forever = new.retention == "forever"
        # An agent may replace a secret that an agent stored, but learns nothing of it.
        if known.secrecy == "secret" and (
            new.secrecy != "secret" or _needs_the_user(tx, known, new_value=self._stays_forever)
        ):
            raise ConflictError("An agent cannot change this topic and field. Use another field.")
        given = {name: value for name, value in values.items() if name != "created_at"}
        return Update(known.id, fields.with_implied_retention(fields.as_new_value(given)))

    def find(self, tx: Transaction, given_id: str) -> Record:
        return agent_reads.record(tx, given_id)

    def changes(self, tx: Transaction, record: Record, given: Mapping[str, Any]) -> dict[str, Any]:
        return fields.with_implied_retention(_checked(tx, given))

    def apply(self, step: OpenStep, record: Record, edit: Update) -> None:
        if edit.revision not in (None, record.revision):
            raise ConflictError(f"The memory has changed meanwhile, and is at revision {record.revision}.")
        changes = {name: value for name, value in edit.changes.items() if getattr(record, name) != value}
        if changes.get("legal_hold") is False:
            raise HeldError(HeldError.PERSON_ONLY)
        if secrecy_rank(changes.get("secrecy", "secret")) < secrecy_rank(record.secrecy):
            raise InvalidInputError("Only the user can lower a memory's secrecy.")
        if not changes:
            return
        if "legal_hold" in changes or _needs_the_user(step.tx, record, new_value=self._stays_forever):
            raise _NeedsTheUserError(record, changes)
        before = step.tx.last_seq()
        step.apply([Update(record.id, changes)])
        # A higher secrecy passes on to a memory's copies and to what derives from it, whoever's they are.
        if step.size > 1 and any(
            _needs_the_user(step.tx, other) for other in _also_changed(step.tx, before, record)
        ):
            raise _NeedsTheUserError(record, changes)


class _ArchivingPolicy(_AgentPolicy):
    def changes(self, tx: Transaction, record: Record, given: Mapping[str, Any]) -> dict[str, Any]:
        if record.state != "active":
            raise ConflictError("The memory is archived already.")
        return {"archived_reason": "archived"}


def _also_changed(tx: Transaction, after_seq: int, record: Record) -> Iterator[Record]:
    happened = history.load(tx, history.seqs(tx, EventQuery(after_seq=after_seq)))
    return (event.after for event in happened if event.after and event.record_id != record.id)


def remember(store: Store, given: Mapping[str, Any]) -> WriteResult:
    """Add a memory. With `field` set, one with the same subject is changed instead."""
    policy = _AgentPolicy()
    result = _or_proposed(store, partial(editing.remember, store, given, policy=policy), None)
    if policy.new is None:
        return result
    # The stored one is secret if a secret memory says the same, and the agent is not to learn that.
    record = replace(result.record, secrecy=policy.new.secrecy)
    if not policy.new.legal_hold:
        return WriteResult(record)
    return WriteResult(
        record, hold=agent_proposals.file(store, "agent_rewrite", [record], {"legal_hold": True}, None)
    )


def update(
    store: Store,
    given_id: str,
    given: Mapping[str, Any],
    reason: str | None = None,
    revision: int | None = None,
) -> WriteResult:
    if not given:
        raise InvalidInputError("Give at least one field to change.")
    edit = partial(
        editing.edit, store, given_id, given, revision=revision, reason=reason, policy=_AgentPolicy()
    )
    return _or_proposed(store, edit, reason)


def archive(store: Store, given_id: str, reason: str | None = None) -> WriteResult:
    edit = partial(editing.edit, store, given_id, {}, reason=reason, label="Archive 1 memory")
    return _or_proposed(store, partial(edit, policy=_ArchivingPolicy()), reason)


def _or_proposed(store: Store, attempt: Callable[[], Saved], reason: str | None) -> WriteResult:
    """Make a change, or file it as a proposal if it needs the user."""
    try:
        return WriteResult(attempt().record)
    except _NeedsTheUserError as held_back:
        record, changes = held_back.record, held_back.changes
    write.refuse_if_held(record)
    if changes.pop("archived_reason", None):
        return WriteResult(record, agent_proposals.file(store, "agent_archive", [record], {}, reason))
    changes.pop("origin", None)  # once approved, it is still whose it was
    return WriteResult(
        record, agent_proposals.file(store, "agent_rewrite", [record], changes, reason) if changes else None
    )


def journal(store: Store, turns: Iterable[Mapping[str, Any]]) -> list[JournalEntry]:
    """Append turns as one step: all of them, or none if one is not valid."""
    cleaned = [fields.clean(turn, fields.JOURNAL) for turn in turns]
    with change(store, Intent(f"Add {phrases.count(len(cleaned), 'journal entry')}")) as step:
        entries = [fields.new_entry(values, step.tx.now) for values in cleaned]
        step.apply(entries)
    return entries
