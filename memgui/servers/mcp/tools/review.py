"""The tools for clean-ups, and for exports to look over."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from memgui.access import agent_exports, agent_proposals, agent_reads, approval
from memgui.domain import fields
from memgui.errors import InvalidInputError
from memgui.proposals.consolidate import Strategy, consolidate
from memgui.proposals.dream import dream
from memgui.servers.mcp.tools import replies
from memgui.servers.mcp.tools.base import Limit, Placed, Reply, Tool
from memgui.store.database import Store

NewFile = Annotated[str, Meta(description="An absolute path where no file is yet")]

_REVIEW_CHARACTERS = 20_000


class Consolidate(Placed, kw_only=True):
    """Look for duplicates, conflicts and outdated memories, and file proposals for the user's review."""

    strategy: Strategy = "full"
    dry_run: bool = False

    def run(self, store: Store) -> Reply:
        query = fields.query("", self.given("strategy", "dry_run"))
        return replies.found(store, consolidate(store, self.strategy, query, dry_run=self.dry_run))


class Dream(Tool, kw_only=True):
    """Propose summaries of the journal, and the archiving of what is superseded or stale."""

    session_id: str | None = None
    max_groups: Limit | None = None
    dry_run: bool = False

    def run(self, store: Store) -> Reply:
        return replies.found(store, dream(store, **self.given()))


class Propose(Tool, kw_only=True):
    """File your own wording for the user's review: a merge of several memories, a rewrite of one, or a
    summary of memories or of a session's journal. Only the user can approve it."""

    kind: Literal["merge", "rewrite", "summary"]
    text: str
    record_ids: Annotated[list[str], Meta(max_length=1000)] = msgspec.field(default_factory=list)
    session_id: str | None = None
    reason: str | None = None

    def run(self, store: Store) -> Reply:
        return replies.waiting(
            agent_proposals.propose(
                store, self.kind, self.record_ids, self.text, self.reason, self.session_id
            )
        )


class Review(Placed, kw_only=True):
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
            total, waiting = agent_reads.pending(store, self.scope, self.namespace, self.limit)
            return {"total": total, "proposals": list(map(replies.proposal, waiting))}
        if self.action != "export":
            if not self.proposal_id:
                raise InvalidInputError(f"To {self.action} a proposal, give its proposal_id.")
            decide = approval.approve if self.action == "accept" else approval.reject
            return {"message": decide(store, [self.proposal_id]).message}
        if self.output_path:
            return msgspec.structs.asdict(agent_exports.to_file(store, "review", self.output_path, place))
        text, exported = agent_exports.review_text(store, place)
        reply: Reply = {"record_count": exported.record_count, "left_out": exported.left_out}
        reply["masked"] = exported.masked
        if len(text) > _REVIEW_CHARACTERS:
            reply["truncated"] = "Give output_path for the whole file."
        return reply | {"markdown": text[:_REVIEW_CHARACTERS]}


class AuditExport(Placed, kw_only=True):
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
            return msgspec.structs.asdict(agent_exports.to_file(store, "audit", self.output_path, filters))
        events, left_out = agent_exports.events(store, filters, self.limit + 1)
        reply: Reply = {"events": list(map(replies.event, events[: self.limit])), "left_out": left_out}
        return reply | ({"truncated": "Give output_path for all events."} if events[self.limit :] else {})


class Export(Placed, kw_only=True):
    """Write the memories and the raw journal to a new .cma archive. Secrets are left out, and counted."""

    output_path: NewFile

    def run(self, store: Store) -> Reply:
        return msgspec.structs.asdict(
            agent_exports.to_file(store, "cma", self.output_path, self.given("output_path"))
        )
