"""What the tools answer. An agent pays for every word, so what is usual is left out."""

import msgspec

from memgui.access import agent_reads, agent_writes
from memgui.access.excerpts import excerpt
from memgui.domain import masks
from memgui.model import Event, Proposal, Record
from memgui.proposals.filing import RunResult
from memgui.servers.mcp.tools.base import Reply
from memgui.store.database import Store
from memgui.util import times

_PROPOSALS_SHOWN = 10
_IDS_SHOWN = 20
_ALWAYS = ("id", "text", "kind", "origin", "updated_at")
_IN_A_LIST = ("title", "topic", "field", "namespace", "tags", "retention", "legal_hold", "state")
_USUAL = msgspec.structs.asdict(Record(id="", text="", created_at=times.EPOCH, updated_at=times.EPOCH))


def whole(record: Record) -> Reply:
    values = msgspec.structs.asdict(record) | {"fidelity": round(record.fidelity, 2)}
    told = (*_ALWAYS, "revision")
    unusual = {name: value for name, value in values.items() if name in told or value != _USUAL[name]}
    return unusual | masks.note(record)


def brief(record: Record, query: str = "") -> Reply:
    values = {name: getattr(record, name) for name in _ALWAYS}
    values |= {name: value for name in _IN_A_LIST if (value := getattr(record, name)) != _USUAL[name]}
    return (
        values
        | {"text": excerpt(record.text, query), "updated_at": record.updated_at.date()}
        | masks.note(record)
    )


def proposal(filed: Proposal) -> Reply:
    values = {"id": filed.id, "kind": filed.kind, "reason": filed.reason, "text": excerpt(filed.text)}
    changes = list(map(excerpt, filed.changes))
    return values | {"record_ids": filed.record_ids[:_IDS_SHOWN], "keep": filed.keep, "changes": changes}


def waiting(filed: Proposal) -> Reply:
    note = "Nothing has changed yet: this waits for the user's review."
    return {"status": "proposed", "proposal_id": filed.id, "message": note}


def written(change: agent_writes.WriteResult, status: str) -> Reply:
    if change.proposal:
        return {"id": change.record.id} | waiting(change.proposal)
    reply: Reply = {"status": status, "id": change.record.id}
    if change.hold:
        reply |= {"proposal_id": change.hold.id, "message": "The legal hold waits for the user's review."}
    if change.record.state != "active" and status != "archived":
        reply["state"] = change.record.state
    # Whether the revision moved would tell whether a guess at a secret was right.
    return reply if change.record.secrecy == "secret" else reply | {"revision": change.record.revision}


def found(store: Store, run: RunResult) -> Reply:
    counts, shown = agent_reads.shown(store, run.proposals, _PROPOSALS_SHOWN)
    return {"total": sum(counts.values()), "counts": counts, "proposals": list(map(proposal, shown))}


def with_masks_counted(reply: Reply) -> Reply:
    number = reply.get(masks.KEY) or len(set(masks.MASK.findall(masks.encoded(reply))))
    note = "Each [masked-…] stands for a credential. In an edit of that memory, leave it to keep the value."
    return reply | {masks.KEY: number, "note": note} if number else reply


def event(change: Event) -> Reply:
    told = "seq", "at", "action", "record_id", "actor", "tool", "request_id", "reason", "legal_hold"
    values = {name: value for name in told if (value := getattr(change, name)) is not None}
    return values | ({"after": brief(change.after)} if change.after else {})
