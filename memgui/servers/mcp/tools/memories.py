"""The tools that read and write memories and the journal."""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from memgui.access import agent_reads, agent_writes
from memgui.errors import InvalidInputError
from memgui.model import Layer, Link, Retention, Secrecy, Visibility
from memgui.proposals.dream import end_session_and_dream
from memgui.servers.mcp.tools import replies
from memgui.servers.mcp.tools.base import Limit, Placed, Reply, Tool
from memgui.store.database import Store
from memgui.util import times

Unit = Annotated[float, Meta(ge=0, le=1)]
Moment = Annotated[str | int, Meta(description="A time such as 2026-01-15T09:00:00Z, or an event's seq")]
Kind = Annotated[str, Meta(description="fact, belief, preference, decision, procedure, config, progress, …")]


class _About(Placed, kw_only=True):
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
    legal_hold: Annotated[bool, Meta(description="Asks the user to freeze it")] | None = None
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
        written = agent_writes.remember(store, self.given())
        reply = replies.written(written, "stored")
        for close in (
            ()
            if written.proposal or self.secrecy == "secret"
            else agent_reads.close_to(store, written.record)
        ):
            group = "likely_conflicts" if close.relation == "conflict" else "close_matches"
            reply.setdefault(group, []).append(replies.brief(close.record) | {"why": close.reason})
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
            return replies.whole(agent_reads.show(store, self.id, as_of))
        if not (self.topic and self.field):
            raise InvalidInputError("Give an id, or a topic and a field.")
        return replies.whole(agent_reads.get(store, self.given("id", "as_of"), as_of))


class Search(_About, kw_only=True):
    """Recall the memories that best match plain words or a question. What is returned fades more slowly.
    Without a query, list the latest. Long texts are cut to what matches; memory_get has the whole."""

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
            found = agent_reads.search(store, self.query, filters, self.limit)
            return {"records": [replies.brief(record, self.query) for record in found]}
        records, total = agent_reads.page(store, filters, self.limit, self.offset)
        return {"total": total, "records": list(map(replies.brief, records))}


class Update(_Fields, kw_only=True):
    """Change the given fields of a memory; "" clears one. The old revision stays in history. A change to
    what no agent stored here, or to what is kept forever, becomes a proposal for the user's review."""

    destructive = True
    id: str
    text: str | None = None
    reason: str | None = None
    revision: Annotated[int, Meta(description="Refuse unless the memory is still at this one")] | None = None

    def run(self, store: Store) -> Reply:
        changes = self.given("id", "reason", "revision")
        return replies.written(
            agent_writes.update(store, self.id, changes, self.reason, self.revision), "updated"
        )


class Forget(Tool, kw_only=True):
    """Archive a memory that is wrong or no longer needed. Nothing is erased, and the user can bring it back.
    For what no agent stored here, or is kept forever, this becomes a proposal."""

    destructive = True
    id: str
    reason: str | None = None

    def run(self, store: Store) -> Reply:
        return replies.written(agent_writes.archive(store, self.id, self.reason), "archived")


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
    turns: Annotated[list[Turn], Meta(max_length=1000)] = msgspec.field(default_factory=list)
    end: bool = False

    def run(self, store: Store) -> Reply:
        if not (self.turns or self.end):
            raise InvalidInputError("Give turns to append, or end.")
        session = self.session_id.strip()
        turns = (msgspec.structs.asdict(turn) | {"session_id": session} for turn in self.turns)
        reply: Reply = {"appended": len(agent_writes.journal(store, turns)), "ended": self.end}
        if self.end:
            end_session_and_dream(store, session)
        return reply


class Status(Placed, kw_only=True):
    """Count the memories, by project and kind, and the proposals that wait for the user."""

    read_only = True

    def run(self, store: Store) -> Reply:
        return msgspec.structs.asdict(agent_reads.status(store, self.scope, self.namespace))
