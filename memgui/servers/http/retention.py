"""/api/v1/memory: ekkOS's retention routes, and a list to page through."""

from datetime import datetime
from typing import Annotated, Any

from msgspec import Meta, Struct, field

from memgui.access import agent_reads, http_operator
from memgui.domain import masks
from memgui.memories import editing
from memgui.model import Layer, Record, Retention, Scope
from memgui.servers.http.routing import Call, Routes
from memgui.servers.http.shapes import Limit, path_id

routes = Routes()


class NewForever(Struct, forbid_unknown_fields=True):
    content: str
    title: str | None = None
    metadata: dict[str, Any] | None = None
    user: Any = field(name="userId", default=None)


class NewMemory(NewForever):
    retention_policy: Retention | None = None


class Policy(Struct):
    retention_policy: Retention


class Retained(Struct):
    id: str
    retention_policy: Retention
    decay_score: float


class Memory(Retained):
    content: str
    title: str | None
    metadata: dict[str, Any]
    created_at: datetime
    masked: int
    """How many credentials are masked in it."""


class Paging(Struct):
    limit: Limit = 50
    offset: Annotated[int, Meta(ge=0, lt=1 << 31)] = 0
    scope: Scope | None = None
    namespace: str | None = None
    layer: Layer | None = None
    retention_policy: Retention | None = None


class Page(Struct):
    total: int
    has_more: bool
    memories: list[Memory]


def _memory(one: Record) -> Memory:
    return Memory(
        one.id,
        one.retention,
        one.fidelity,
        one.text,
        one.title,
        one.metadata,
        one.created_at,
        masks.count(one),
    )


@routes.on("POST", "/api/v1/memory")
def add_memory(call: Call, request: NewMemory) -> Memory:
    """Store a memory under a retention policy."""
    given = {"text": request.content, "title": request.title, "metadata": request.metadata}
    return _memory(http_operator.remember(call.store, given | {"retention": request.retention_policy}))


@routes.on("POST", "/api/v1/memory/forever")
def add_memory_forever(call: Call, request: NewForever) -> Memory:
    """Store a memory that never decays."""
    return add_memory(
        call, NewMemory(request.content, request.title, request.metadata, retention_policy="forever")
    )


@routes.on("POST", "/api/v1/memory/{id}/retention")
def set_retention(call: Call, request: Policy) -> Retained:
    """Change a memory's retention policy."""
    record = editing.edit(call.store, path_id(call.id), {"retention": request.retention_policy}).record
    return Retained(record.id, record.retention, record.fidelity)


@routes.on("GET", "/api/v1/memory")
def list_memories(call: Call, request: Paging) -> Page:
    """The memories that are not secret, the latest change first."""
    filters = {"scope": request.scope, "namespace": request.namespace, "layer": request.layer}
    filters["retention"] = request.retention_policy
    records, total = agent_reads.page(call.store, filters, request.limit, request.offset)
    return Page(total, request.offset + len(records) < total, list(map(_memory, records)))
