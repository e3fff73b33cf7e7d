"""The MCP tools. A tool's arguments are a struct, whose docstring is what the agent reads about it."""

from collections import Counter
from typing import Annotated, Any, ClassVar, Literal

import msgspec
from msgspec import Meta, Struct

from memgui import fields, times
from memgui.agents import handouts, proposing, seeing, writing
from memgui.errors import InvalidInputError
from memgui.model import Event, Layer, Link, Proposal, Record, Retention, Scope, Secrecy, Visibility
from memgui.proposals.consolidate import Strategy, consolidate
from memgui.proposals.dream import dream, end_session_and_dream
from memgui.proposals.filing import Found
from memgui.store.database import Store

Reply = dict[str, Any]
Limit = Annotated[int, Meta(ge=1, le=100)]
Unit = Annotated[float, Meta(ge=0, le=1)]
Moment = Annotated[str | int, Meta(description="A time such as 2026-01-15T09:00:00Z, or an event's seq")]
NewFile = Annotated[str, Meta(description="An absolute path where no file is yet")]
Namespace = Annotated[str, Meta(description="The project's name")]
Kind = Annotated[str, Meta(description="fact, belief, preference, decision, procedure, config, progress, …")]

_EXCERPT = 500
_PROPOSALS_SHOWN = 10
_IDS_SHOWN = 20
_REVIEW_CHARACTERS = 20_000
_ALWAYS = ("id", "text", "kind", "origin", "updated_at")
_IN_A_LIST = ("title", "topic", "field", "namespace", "tags", "retention", "legal_hold", "state")
_USUAL = msgspec.structs.asdict(Record(id="", text="", created_at=times.EPOCH, updated_at=times.EPOCH))


def _excerpt(text: str) -> str:
    return text if len(text) <= _EXCERPT else f"{text[:_EXCERPT]}… ({len(text) - _EXCERPT:,} more characters)"


def _whole(record: Record) -> Reply:
    values = msgspec.structs.asdict(record) | {"fidelity": round(record.fidelity, 2)}
    told = (*_ALWAYS, "revision")
    return {name: value for name, value in values.items() if name in told or value != _USUAL[name]}


def _brief(record: Record) -> Reply:
    values = {name: getattr(record, name) for name in _ALWAYS}
    values |= {name: value for name in _IN_A_LIST if (value := getattr(record, name)) != _USUAL[name]}
    return values | {"text": _excerpt(record.text), "updated_at": record.updated_at.date()}


def _proposal(one: Proposal) -> Reply:
    values = {"id": one.id, "kind": one.kind, "reason": one.reason, "text": _excerpt(one.text)}
    return values | {"record_ids": one.record_ids[:_IDS_SHOWN], "keep": one.keep}


def _waiting(proposal: Proposal) -> Reply:
    note = "Nothing has changed yet: this waits for the user's review."
    return {"status": "proposed", "proposal_id": proposal.id, "message": note}


def _written(written: writing.Written, status: str) -> Reply:
    if written.proposal:
        return {"id": written.record.id} | _waiting(written.proposal)
    reply: Reply = {"status": status, "id": written.record.id}
    if written.record.state != "active" and status != "archived":
        reply["state"] = written.record.state
    # Whether the revision moved would tell whether a guess at a secret was right.
    return reply if written.record.secrecy == "secret" else reply | {"revision": written.record.revision}


def _found(store: Store, found: Found) -> Reply:
    shown = seeing.shown(store, found.proposals)
    counts = dict(Counter(one.kind for one in shown))
    return {
        "total": len(shown),
        "counts": counts,
        "proposals": list(map(_proposal, shown[:_PROPOSALS_SHOWN])),
    }


class Tool(Struct, kw_only=True, forbid_unknown_fields=True):
    read_only: ClassVar[bool] = False
    destructive: ClassVar[bool] = False

    def run(self, store: Store) -> Reply:
        raise NotImplementedError

    def given(self, *without: str) -> dict[str, Any]:
        values = msgspec.structs.asdict(self)
        if alias := values.pop("memory_type", None):
            values["kind"] = values["kind"] or alias
        return {name: value for name, value in values.items() if value is not None and name not in without}


class _Placed(Tool, kw_only=True):
    scope: Scope | None = None
    namespace: Namespace | None = None


class _About(_Placed, kw_only=True):
    topic: str | None = None
    kind: Kind | None = None
    memory_type: Annotated[str, Meta(description="Another name for kind")] | None = None


class _Fields(_About, kw_only=True):
    field: (
        Annotated[str, Meta(description="With topic, a key: remembering it again replaces the value")] | None
    ) = None
    title: str | None = None
    tags: list[str] | None = None
    layer: Layer | None = None
    retention: Retention | None = None
    important: bool | None = None
    legal_hold: bool | None = None
    secrecy: Annotated[Secrecy, Meta(description="No agent can read a secret again")] | None = None
    origin: Literal["agent", "inferred"] | None = None
    trust: Unit | None = None
    intensity: Unit | None = None
    session_id: str | None = None
    expires_at: str | None = None
    links: list[Link] | None = None
    metadata: dict[str, Any] | None = None


class Remember(_Fields, kw_only=True):
    """Store one fact, preference or decision that makes sense on its own. For a project, give scope
    "repository" and its namespace. The reply names close matches and likely conflicts."""

    text: str
    created_at: str | None = None

    def run(self, store: Store) -> Reply:
        written = writing.remember(store, self.given())
        reply = _written(written, "stored")
        for one in (
            () if written.proposal or self.secrecy == "secret" else seeing.close_to(store, written.record)
        ):
            group = "likely_conflicts" if one.relation == "conflict" else "close_matches"
            reply.setdefault(group, []).append(_brief(one.record) | {"why": one.reason})
        return reply


class Get(_About, kw_only=True):
    """Read one memory in full, by its id or by topic and field, now or as it was."""

    read_only = True
    id: str | None = None
    field: str | None = None
    as_of: Moment | None = None

    def run(self, store: Store) -> Reply:
        as_of = times.parse_as_of(self.as_of)
        if self.id:
            return _whole(seeing.show(store, self.id, as_of))
        if not (self.topic and self.field):
            raise InvalidInputError("Give an id, or a topic and a field.")
        return _whole(seeing.get(store, self.given("id", "as_of"), as_of))


class Search(_About, kw_only=True):
    """Recall the memories that best match plain words or a question. What is returned fades more slowly.
    Without a query, list the latest. Long texts are cut; memory_get has the whole."""

    read_only = True
    query: str = ""
    limit: Limit = 10
    as_of: Moment | None = None
    layer: Layer | None = None
    tag: str | None = None
    offset: Annotated[int, Meta(ge=0, lt=1 << 31, description="Where a listing goes on")] = 0

    def run(self, store: Store) -> Reply:
        filters = self.given("query", "limit", "offset")
        if self.query.strip():
            return {"records": list(map(_brief, seeing.search(store, self.query, filters, self.limit)))}
        records, total = seeing.page(store, filters, self.limit, self.offset)
        return {"total": total, "records": list(map(_brief, records))}


class Update(_Fields, kw_only=True):
    """Change the given fields of a memory; "" clears one. The old revision stays in history. A change to
    what the user wrote, or to a linked file's memory, becomes a proposal for their review."""

    destructive = True
    id: str
    text: str | None = None
    reason: str | None = None
    revision: Annotated[int, Meta(description="Refuse unless the memory is still at this one")] | None = None

    def run(self, store: Store) -> Reply:
        changes = self.given("id", "reason", "revision")
        return _written(writing.update(store, self.id, changes, self.reason, self.revision), "updated")


class Forget(Tool, kw_only=True):
    """Archive a memory that is wrong or no longer needed. Nothing is erased, and the user can bring it back.
    For what the user wrote, this becomes a proposal."""

    destructive = True
    id: str
    reason: str | None = None

    def run(self, store: Store) -> Reply:
        return _written(writing.archive(store, self.id, self.reason), "archived")


class Turn(Struct, forbid_unknown_fields=True, omit_defaults=True):
    text: str
    speaker: str = "user"
    topic: str | None = None
    visibility: Visibility = "normal"
    secrecy: Secrecy = "public"
    metadata: dict[str, Any] | None = None


class Journal(Tool, kw_only=True):
    """Append raw turns of a conversation, which a dream later summarises. With end, close the session, which
    also archives the memories that were to last only as long as it."""

    session_id: Annotated[str, Meta(pattern=r"\S")]
    turns: Annotated[list[Turn], Meta(max_length=1000)] = []
    end: bool = False

    def run(self, store: Store) -> Reply:
        if not (self.turns or self.end):
            raise InvalidInputError("Give turns to append, or end.")
        session = self.session_id.strip()
        turns = (msgspec.structs.asdict(turn) | {"session_id": session} for turn in self.turns)
        reply: Reply = {"appended": len(writing.journal(store, turns)), "ended": self.end}
        if self.end:
            end_session_and_dream(store, session)
        return reply


class Status(_Placed, kw_only=True):
    """Count the memories, by project and kind, and the proposals that wait for the user."""

    read_only = True

    def run(self, store: Store) -> Reply:
        return msgspec.structs.asdict(seeing.status(store, self.scope, self.namespace))


class Consolidate(_Placed, kw_only=True):
    """Look for duplicates, conflicts and outdated memories, and file proposals for the user's review."""

    strategy: Strategy = "full"
    dry_run: bool = False

    def run(self, store: Store) -> Reply:
        query = fields.query("", self.given("strategy", "dry_run"))
        return _found(store, consolidate(store, self.strategy, query, dry_run=self.dry_run))


class Dream(Tool, kw_only=True):
    """Propose summaries of the journal, and the archiving of what is superseded or stale."""

    session_id: str | None = None
    max_groups: Limit | None = None
    dry_run: bool = False

    def run(self, store: Store) -> Reply:
        return _found(store, dream(store, **self.given()))


class Propose(Tool, kw_only=True):
    """File your own wording for the user's review: a merge of several memories, a rewrite of one, or a
    summary of memories or of a session's journal. Only the user can approve it."""

    kind: Literal["merge", "rewrite", "summary"]
    text: str
    record_ids: Annotated[list[str], Meta(max_length=1000)] = []
    session_id: str | None = None
    reason: str | None = None

    def run(self, store: Store) -> Reply:
        return _waiting(
            proposing.propose(store, self.kind, self.record_ids, self.text, self.reason, self.session_id)
        )


class Review(_Placed, kw_only=True):
    """List the proposals that wait, or export memories and proposals as a Markdown review file. Accept and
    reject take a proposal_id, and work only if the user has turned on agents_may_approve."""

    destructive = True
    action: Literal["list", "export", "accept", "reject"] = "list"
    proposal_id: str | None = None
    limit: Limit = 20
    output_path: NewFile | None = None

    def run(self, store: Store) -> Reply:
        place = {"scope": self.scope, "namespace": self.namespace}
        if self.action == "list":
            waiting = seeing.pending(store, **place)
            return {"total": len(waiting), "proposals": list(map(_proposal, waiting[: self.limit]))}
        if self.action != "export":
            if not self.proposal_id:
                raise InvalidInputError(f"To {self.action} a proposal, give its proposal_id.")
            return {
                "message": proposing.decide(store, self.proposal_id, accept=self.action == "accept").message
            }
        if self.output_path:
            return msgspec.structs.asdict(handouts.to_file(store, "review", self.output_path, place))
        text, exported = handouts.review_text(store, place)
        reply: Reply = {"record_count": exported.record_count, "left_out": exported.left_out}
        if len(text) > _REVIEW_CHARACTERS:
            reply["truncated"] = "Give output_path for the whole file."
        return reply | {"markdown": text[:_REVIEW_CHARACTERS]}


def _event(event: Event) -> Reply:
    told = "seq", "at", "action", "record_id", "actor", "tool", "request_id", "reason", "legal_hold"
    values = {name: value for name in told if (value := getattr(event, name)) is not None}
    return values | ({"after": _brief(event.after)} if event.after else {})


class AuditExport(_Placed, kw_only=True):
    """List who changed which memory, when and why, oldest first. With output_path, write every event with
    its whole values to a .jsonl file instead."""

    since: str | None = msgspec.field(name="from", default=None)
    until: str | None = msgspec.field(name="to", default=None)
    limit: Limit = 50
    output_path: NewFile | None = None

    def run(self, store: Store) -> Reply:
        filters = {"scope": self.scope, "namespace": self.namespace}
        filters |= {"created_from": self.since, "created_to": self.until}
        if self.output_path:
            return msgspec.structs.asdict(handouts.to_file(store, "audit", self.output_path, filters))
        events, left_out = handouts.events(store, filters, self.limit + 1)
        reply: Reply = {"events": list(map(_event, events[: self.limit])), "left_out": left_out}
        return reply | ({"truncated": "Give output_path for all events."} if events[self.limit :] else {})


class Export(_Placed, kw_only=True):
    """Write the memories and the raw journal to a new .cma archive. Secrets are left out, and counted."""

    output_path: NewFile

    def run(self, store: Store) -> Reply:
        return msgspec.structs.asdict(
            handouts.to_file(store, "cma", self.output_path, self.given("output_path"))
        )


TOOLS: dict[str, type[Tool]] = {
    "memory_remember": Remember,
    "memory_get": Get,
    "memory_search": Search,
    "memory_update": Update,
    "memory_forget": Forget,
    "memory_journal": Journal,
    "memory_status": Status,
    "memory_consolidate": Consolidate,
    "memory_dream": Dream,
    "memory_propose": Propose,
    "memory_review": Review,
    "memory_audit_export": AuditExport,
    "memory_export": Export,
}
