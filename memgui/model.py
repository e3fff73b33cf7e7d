"""The values that every layer shares. All are frozen.

Those that come by the million cannot be in a cycle, and `gc=False` spares the collector from checking.
"""

import os
import time
from datetime import datetime
from typing import TYPE_CHECKING, Any, Literal, get_args

from msgspec import Struct

Layer = Literal["working", "episodic", "semantic", "procedural", "emotional"]
Scope = Literal["user", "repository", "session"]
Origin = Literal["user", "agent", "inferred", "imported"]
Visibility = Literal["normal", "private_scratch", "sealed"]
RecallMode = Literal["perfect", "human"]
State = Literal["active", "archived", "all"]
Action = Literal[
    "remember", "supersede", "amend", "retain", "merge", "retract", "revive", "hold", "release", "forget"
]
Sort = Literal["changed", "text", "kind", "fidelity", "fades"]
# These two run from weakest to strongest.
Retention = Literal["session", "standard", "forever"]
Secrecy = Literal["public", "sensitive", "secret"]
secrecy_rank = get_args(Secrecy).index

AsOf = datetime | int
"""A moment in history: a time, or an event's `seq`."""

DEFAULT_NAMESPACE = "default"
TOPIC_SEPARATOR = " > "
UNDONE = "undone"
"""Why a memory is archived when the step that made it is undone."""
MERGED = "merged"
MERGED_INTO = "merged_into"
"""The link from a copy that was merged to the memory that was kept."""
EXPIRED = "expired"
REMOVED = "removed from its source"
MARKED_SUPERSEDED = "marked as superseded in its file"


def new_id() -> str:
    """A UUIDv7: ordered by time, and random at the end that people type."""
    stamp, noise = f"{time.time_ns() // 1_000_000:012x}", os.urandom(10).hex()
    variant = "89ab"[ord(noise[3]) & 3]
    return f"{stamp[:8]}-{stamp[8:]}-7{noise[:3]}-{variant}{noise[4:7]}-{noise[7:19]}"


def short_id(full_id: str) -> str:
    return full_id[-8:]


class Link(Struct, frozen=True):
    type: str
    target: str


class Attachment(Struct, frozen=True):
    name: str
    media_type: str
    size: int
    sha256: str


class Source(Struct, frozen=True, gc=False):
    """The file or database that a memory came from."""

    path: str
    line: int
    fingerprint: int
    """Identifies the entry as the file gave it, whatever has happened to the memory since."""
    # The store derives these when it reads the record.
    linked: bool = False
    read_only: bool = False
    """It is linked, and a change to the memory stays in memgui."""
    past_cut: bool = False
    """Its agent stops reading before it gets this far."""
    collection: int | None = None
    """The same for linked memories that one agent reads together."""


class Record(Struct, frozen=True, kw_only=True, gc=False):
    """One memory."""

    id: str
    revision: int = 1
    text: str
    title: str | None = None
    tags: tuple[str, ...] = ()
    metadata: dict[str, Any] = {}
    attachments: tuple[Attachment, ...] = ()
    links: tuple[Link, ...] = ()
    layer: Layer = "semantic"
    kind: str = "fact"
    scope: Scope = "user"
    namespace: str = DEFAULT_NAMESPACE
    topic: str | None = None
    field: str | None = None
    retention: Retention = "standard"
    legal_hold: bool = False
    important: bool = False
    secrecy: Secrecy = "public"
    origin: Origin = "user"
    trust: float = 1.0
    intensity: float = 0.0
    session_id: str | None = None
    created_at: datetime
    updated_at: datetime
    date_estimated: bool = False
    """`updated_at` is only a file's modification time."""
    expires_at: datetime | None = None
    last_recalled_at: datetime | None = None
    recall_count: int = 0
    recall_days: int = 0
    """The number of days on which it was recalled; each slows its decay."""
    archived_reason: str | None = None
    source: Source | None = None
    # The store derives these when it reads the record.
    state: Literal["active", "archived"] = "active"
    fidelity: float = 1.0
    fades_at: datetime | None = None

    @property
    def permanent(self) -> bool:
        """It neither decays nor expires."""
        return self.legal_hold or self.retention == "forever"

    @property
    def linked(self) -> bool:
        """An agent reads it from a file of its own, where memgui cannot see it being used."""
        return self.source is not None and self.source.linked


class JournalEntry(Struct, frozen=True, kw_only=True):
    """One raw turn of a conversation."""

    id: str
    text: str
    session_id: str | None = None
    speaker: str = "user"
    topic: str | None = None
    visibility: Visibility = "normal"
    secrecy: Secrecy = "public"
    created_at: datetime
    metadata: dict[str, Any] = {}
    source: Source | None = None

    @property
    def concealed(self) -> bool:
        return self.secrecy == "secret" or self.visibility != "normal"


class Actor(Struct, frozen=True):
    """Who makes changes, and through what."""

    name: str
    tool: str
    request_id: str | None = None

    @property
    def is_person(self) -> bool:
        return self.name == "user"


WINDOW_USER = Actor("user", "window")
CLI_USER = Actor("user", "cli")
AUTO_APPROVAL = Actor("memgui", "auto_approve")


class Create(Struct, frozen=True, gc=False):
    """An edit that adds a memory."""

    record: Record


class Update(Struct, frozen=True, gc=False):
    """An edit that changes fields of a memory. With `revision` it applies only to that revision."""

    record_id: str
    changes: dict[str, Any]
    revision: int | None = None
    reason: str | None = None
    effective_at: datetime | None = None


Edit = Create | Update | JournalEntry


Purpose = Literal["undo", "redo", "revert", "save", "unreviewed"]
"""Marks the steps that are described in a way of their own. A label is only for people to read."""


class Step(Struct, frozen=True, kw_only=True):
    """One action as the user sees it, however many memories it touched. The unit of undo."""

    id: int
    label: str
    actor: str
    tool: str
    at: datetime
    size: int
    """How many memories, journal entries and proposals it changed."""
    undone: bool = False
    purpose: Purpose | None = None


class Outcome(Struct, frozen=True):
    """What an action did, in words, and the step that undo would take back."""

    message: str
    step: Step | None = None


class Event(Struct, frozen=True, kw_only=True):
    """One change to one memory. Once the memory is forgotten, it has no values."""

    seq: int
    step: int
    step_label: str
    step_size: int
    undone: bool
    action: str
    record_id: str | None
    actor: str
    source: str | None
    tool: str
    request_id: str | None
    reason: str | None
    legal_hold: bool
    at: datetime
    effective_at: datetime
    before: Record | None
    after: Record | None
    step_purpose: Purpose | None = None


class Recall(Struct, frozen=True):
    at: datetime
    actor: str


class Proposal(Struct, frozen=True, kw_only=True):
    """A clean-up that waits for a person."""

    id: str
    kind: str
    confidence: float
    reason: str
    record_ids: tuple[str, ...]
    keep: str | None
    text: str
    changes: tuple[str, ...] = ()
    """Exactly what approving would change, in sentences."""
    entry_ids: tuple[str, ...] = ()
    """The journal entries that it is about."""
    needs_choice: bool = False
    """Only a person who has looked at it may approve it, never a bulk action."""
    state: Literal["pending", "approved", "rejected", "withdrawn"] = "pending"


class KindRules(Struct, frozen=True):
    """What the store must know of a kind of proposal. The rest is in `proposals/kinds/<name>.py`."""

    name: str
    is_credential: bool = False
    """It is about a credential. It outlasts edits, since history keeps that, and no agent sees it."""
    about_pair: bool = False
    """Between the same two memories such kinds are one question, so an answer to one settles the others."""
    exact_when_sure: bool = False
    """With a confidence of 1 its memories are exact copies, and one click approves all such."""
    by_agent: bool = False
    """An agent files it, so it holds text of its own, which forgetting has to look through."""
    summarises: bool = False
    """Once it is approved, its journal entries count as dreamed."""


PROPOSAL_KINDS = {
    rules.name: rules
    for rules in (
        KindRules("secret", is_credential=True),
        KindRules("conflict", about_pair=True),
        KindRules("correction"),
        KindRules("outdated"),
        KindRules("superseded"),
        KindRules("replaced_config"),
        KindRules("duplicate", about_pair=True, exact_when_sure=True),
        KindRules("similar", about_pair=True),
        KindRules("agent_rewrite", by_agent=True),
        KindRules("agent_archive", by_agent=True),
        KindRules("agent_merge", by_agent=True),
        KindRules("agent_summary", by_agent=True, summarises=True),
        KindRules("summary", summarises=True),
        KindRules("promote"),
        KindRules("session_rollup"),
        KindRules("noise"),
        KindRules("stale_progress"),
        KindRules("stale_inferred"),
    )
}
"""Every kind, ranked from the one that does most harm while it waits to the one that does least."""

if TYPE_CHECKING:
    ProposalKind = str
else:  # settings are validated against it
    ProposalKind = Literal[tuple(PROPOSAL_KINDS)]


class Query(Struct, frozen=True, kw_only=True):
    """Which memories to show. Every part narrows the others."""

    text: str = ""
    typing: bool = False
    """The last word of `text` may be unfinished."""
    state: State = "active"
    scope: str | None = None
    namespace: str | None = None
    topic: str | None = None
    kind: str | None = None
    layer: str | None = None
    retention: str | None = None
    tag: str | None = None
    source: str | None = None
    """A file or a folder, or "" for memories that came from none."""
    session: str | None = None
    held: bool = False
    without_secrets: bool = False
    """Leave out what is secret; beyond the active present, also what ever was."""
    created_from: datetime | None = None
    created_to: datetime | None = None
    fades_from: datetime | None = None
    fades_to: datetime | None = None
    as_of: AsOf | None = None
    sort: Sort | None = None
    """By default the best match comes first, or without `text` the latest change."""
    descending: bool = True


class EventQuery(Struct, frozen=True, kw_only=True):
    record_id: str | None = None
    actor: str | None = None
    action: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    after_seq: int | None = None
