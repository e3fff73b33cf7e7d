"""/v1/recall: searching, following links, and reading the journal."""

from collections import defaultdict
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Annotated, Any, Literal
from uuid import UUID

from msgspec import Meta, Struct
from msgspec.structs import replace

from memgui.access import agent_reads, http_operator
from memgui.domain import fields
from memgui.errors import InvalidInputError
from memgui.formats.cma import journal, kept
from memgui.formats.cma.schema import Association, AssociationType, Emotion, RawRecord, Unit
from memgui.model import Layer, RecallMode, Record, Secrecy
from memgui.servers.http.routing import ApiError, Call, Routes
from memgui.servers.http.shapes import Hit, Limit, Range, between, hit, outward, path_id

routes = Routes()
Depth = Annotated[int, Meta(ge=0, le=8)]
Granularity = Literal["minute", "hour", "day", "week", "month"]
_TIMELINE_AT_MOST = 10_000
_FEELINGS = Emotion.__struct_fields__[:8]


class Cue(Struct):
    text: str | None = None
    temporal: Range | None = None
    image: Any = None
    audio: Any = None
    embedding: Any = None


class RecallQuery(Struct):
    cue: Cue
    stores: list[Layer] | None = None
    limit: Limit = 10
    min_fidelity: Unit | None = None
    include_decayed: bool = False
    reconsolidate: bool = True
    recall_mode: RecallMode = "human"
    include_secret: bool = False


class Memories(Struct):
    memories: list[Hit]
    total_candidates: int


class RawQuery(Struct):
    session_id: str | None = None
    query: str | None = None
    temporal: Range | None = None
    limit: Limit = 10
    include_private_scratch: bool = False
    include_sealed: bool = False
    secrecy_levels: list[Secrecy] | None = None


class RawRecords(Struct):
    records: list[RawRecord]
    total_candidates: int


class Associate(Struct):
    association_types: list[AssociationType] | None = None
    depth: Depth = 2
    min_weight: Unit = 0.1
    limit: Limit = 10


class TimelineQuery(Struct):
    range: Range
    granularity: Granularity = "hour"
    min_fidelity: Unit | None = None
    emotion_filter: Emotion | None = None


class Bucket(Struct):
    start: datetime
    end: datetime
    memories: list[Hit]
    count: int


class Timeline(Struct):
    buckets: list[Bucket]


class GraphQuery(Struct):
    center_id: UUID | None = None
    depth: Depth = 2
    edge_types: list[str] | None = None
    limit_nodes: Limit = 10


class Node(Struct):
    id: str
    store: Layer
    summary: str | None
    fidelity: float


class GraphEdge(Struct):
    source: str
    target: str
    edge_type: AssociationType
    weight: float


class Graph(Struct):
    nodes: list[Node]
    edges: list[GraphEdge]
    total_nodes: int


@routes.on("POST", "/v1/recall/query")
def recall_query(call: Call, request: RecallQuery) -> Memories:
    """Recall by words, by a time range, or by both."""
    cue, lowest = request.cue, 0 if request.include_decayed else request.min_fidelity or 0
    if not ((cue.text or "").strip() or cue.temporal):
        if cue.image or cue.audio or cue.embedding:
            raise ApiError(400, "MODALITY_UNSUPPORTED", "A cue needs a text or a time range.")
        return Memories([], 0)

    def admits(record: Record) -> bool:
        return record.fidelity >= lowest and (not request.stores or record.layer in request.stores)

    query = replace(
        agent_reads.query(cue.text or "", between(cue.temporal)), without_secrets=not request.include_secret
    )
    found = http_operator.recalled(
        call.store,
        query,
        request.limit,
        admits if lowest or request.stores else None,
        perfect=request.recall_mode == "perfect",
        use=request.reconsolidate,
    )
    return Memories([hit(call.store, record, score) for score, record in found], len(found))


@routes.on("POST", "/v1/recall/raw", reads_journal=True)
def recall_raw(call: Call, request: RawQuery) -> RawRecords:
    """Read the journal, oldest first. Secret, sealed and scratch entries must be asked for."""
    labels = ["normal", *(request.secrecy_levels or ("public", "sensitive"))]
    labels += ["private_scratch"] * request.include_private_scratch + ["sealed"] * request.include_sealed
    query = fields.query("", {"session": request.session_id} | between(request.temporal))
    entries, total = http_operator.entries(call.store, query, request.query or "", labels, request.limit)
    return RawRecords(list(map(journal.to_cma, entries)), total)


def _links(call: Call, types: list[Any] | None, lightest: float = 0) -> Callable[[Record], list[Association]]:
    return lambda record: [
        one
        for one in outward(call.store, record).associations
        if one.weight >= lightest and (not types or one.association_type in types)
    ]


@routes.on("POST", "/v1/recall/associate/{id}")
def recall_associate(call: Call, request: Associate) -> Memories:
    """Follow a memory's links. The score halves with each further link."""
    links = _links(call, request.association_types, request.min_weight)
    _, *found = http_operator.walk(
        call.store,
        path_id(call.id),
        request.depth,
        lambda one: (to.target_id for to in links(one)),
        request.limit + 1,
    )
    return Memories([hit(call.store, one, 0.5 ** (len(path) - 2), path) for one, path in found], len(found))


def _period(moment: datetime, granularity: Granularity) -> tuple[datetime, datetime]:
    start = moment.replace(second=0, microsecond=0)
    day = start.replace(hour=0, minute=0)
    if granularity == "month":
        return day.replace(day=1), (day.replace(day=28) + timedelta(4)).replace(day=1)
    starts = {
        "minute": start,
        "hour": start.replace(minute=0),
        "day": day,
        "week": day - timedelta(day.weekday()),
    }
    return starts[granularity], starts[granularity] + timedelta(**{f"{granularity}s": 1})


@routes.on("POST", "/v1/recall/timeline")
def recall_timeline(call: Call, request: TimelineQuery) -> Timeline:
    """The memories made in a time range, by period. An emotion filter keeps those that share a feeling."""
    wanted = [name for name in _FEELINGS if getattr(request.emotion_filter or Emotion(), name) > 0]

    def admits(record: Record) -> bool:
        felt = kept.value(kept.split(record.metadata, kept.THEIRS)[1], "emotion", Emotion, Emotion())
        shares = not wanted or any(getattr(felt, name) > 0 for name in wanted)
        return shares and record.layer != "working" and record.fidelity >= (request.min_fidelity or 0)

    found = http_operator.listed(
        call.store, agent_reads.query("", between(request.range)), _TIMELINE_AT_MOST + 1, admits
    )
    if len(found) > _TIMELINE_AT_MOST:
        raise InvalidInputError(f"The range holds more than {_TIMELINE_AT_MOST:,} memories. Narrow it.")
    periods: dict[tuple[datetime, datetime], list[Hit]] = defaultdict(list)
    for record in sorted(found, key=lambda record: record.created_at):
        periods[_period(record.created_at, request.granularity)].append(
            hit(call.store, record, record.fidelity)
        )
    return Timeline([Bucket(*period, hits, len(hits)) for period, hits in periods.items()])


@routes.on("POST", "/v1/recall/graph")
def recall_graph(call: Call, request: GraphQuery) -> Graph:
    """The memories around one, or else the latest, with the links between them."""
    links = _links(call, request.edge_types)
    if request.center_id:
        reached = http_operator.walk(
            call.store,
            str(request.center_id),
            request.depth,
            lambda one: (to.target_id for to in links(one)),
            request.limit_nodes,
        )
        found = [one.record for one in reached]
    else:
        found = agent_reads.page(call.store, {}, request.limit_nodes)[0]
    ids = {record.id for record in found}
    edges = [
        GraphEdge(record.id, one.target_id, one.association_type, one.weight)
        for record in found
        for one in links(record)
        if one.target_id in ids
    ]
    return Graph([Node(one.id, one.layer, one.title, one.fidelity) for one in found], edges, len(found))
