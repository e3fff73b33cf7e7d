"""An agent's own proposals."""

from collections.abc import Sequence
from typing import Any

import msgspec

from memgui.access import agent_reads
from memgui.domain import fields, masks, phrases
from memgui.errors import ConflictError, InvalidInputError
from memgui.masking import knowing
from memgui.masking.masker import Masker
from memgui.masking.unmasking import unmasked
from memgui.model import JournalEntry, Proposal, ProposalKind, Record, short_id
from memgui.proposals import filing
from memgui.proposals.case import AgentDetails
from memgui.proposals.declaration import kind_named
from memgui.store.database import Store
from memgui.store.records import journal, write
from memgui.store.review.findings import Finding
from memgui.util.progress import SILENT

_REASON_AT_MOST = 400


def file(
    store: Store,
    kind: ProposalKind,
    records: Sequence[Record],
    changes: dict[str, Any],
    reason: str | None,
    entries: Sequence[JournalEntry] = (),
) -> Proposal:
    """Files an agent's proposal. It needs a person's choice, so no bulk or unattended approval takes it."""
    for record in records:
        write.refuse_if_held(record)
        if record.state != "active":
            raise ConflictError(f"Memory {short_id(record.id)} is archived.")
    others = msgspec.to_builtins({name: value for name, value in changes.items() if name != "text"})
    _refuse_secrets(store, records, changes, reason)
    why = phrases.one_line(reason or "", _REASON_AT_MOST)
    finding = Finding(
        kind=kind,
        confidence=0.5,
        reason=f"From {store.actor.name}: “{why}”" if why else f"From {store.actor.name}.",
        records=list(records),
        entries=list(entries),
        keep=_kept(records).id if kind_named(kind).keeps_one else None,
        needs_choice=True,
        details=AgentDetails(others, changes.get("text")),
    )
    for proposal in filing.file(store, [finding], 1, dry_run=False, approve=False, progress=SILENT).proposals:
        return proposal
    raise ConflictError("The user has decided this very proposal before, or its memories have just changed.")


def _kept(records: Sequence[Record]) -> Record:
    return max(records, key=lambda record: (record.linked, record.origin == "user"))


def _refuse_secrets(
    store: Store, records: Sequence[Record], changes: dict[str, Any], reason: str | None
) -> None:
    """No finder looks for secrets in the queue, so it may hold only what its memories hold already."""
    with store.read() as tx:
        known = {value: "[masked]" for own in knowing.credentials_of(tx, records) for value in own}
    labels = ({"topic": record.topic, "field": record.field, "title": record.title} for record in records)
    said = (
        *(masks.fields_of(own | changes) for own in labels),
        masks.fields_of(changes),
        {"text": reason or ""},
    )
    is_secret = "secret" in (changes.get("secrecy"), *(record.secrecy for record in records))
    if (is_secret and not changes.keys().isdisjoint(("text", "title", "metadata"))) or any(
        masks.credentials_in(masks.hidden(part, known)) for part in said
    ):
        raise InvalidInputError(
            "A proposal cannot hold a secret. Remember it on its own, with secrecy “secret”."
        )


def propose(
    store: Store, action: str, ids: Sequence[str], text: str, reason: str | None, session: str | None = None
) -> Proposal:
    """Files a merge or rewrite of memories, or a summary of memories or of a session's journal."""
    wording = fields.clean({"text": text})
    with store.read() as tx:
        records = list({(found := agent_reads.record(tx, given)).id: found for given in ids}.values())
        entries = (
            [entry for entry in journal.undreamed(tx, session) if not entry.concealed] if session else []
        )
        if action != "summary" and records:
            wording = unmasked(tx, wording, _kept(records), *records)
    if action == "summary":
        if bool(records) == bool(session):
            raise InvalidInputError("A summary takes either record_ids or a session_id.")
        if session and not entries:
            raise InvalidInputError(f"Session “{session}” has no journal entries left to summarise.")
        summary = {"text": Masker(store).quoting([*records, *entries])(text)}
        return file(store, "agent_summary", records, summary, reason, entries)
    if action == "rewrite":
        if len(records) != 1 or records[0].text == wording["text"]:
            raise InvalidInputError("A rewrite takes one memory, and a text that differs from its own.")
        return file(store, "agent_rewrite", records, wording, reason)
    if len(records) < 2 or len({(record.scope, record.namespace) for record in records}) > 1:
        raise InvalidInputError("A merge takes two or more memories of one scope and namespace.")
    return file(store, "agent_merge", records, wording, reason)
