"""Cerememory's types, with their fields in the order in which it writes them."""

from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta as Rule
from msgspec import Struct

from memgui.model import Layer, Secrecy, Visibility

T = TypeVar("T")

Unit = Annotated[float, Rule(ge=0, le=1)]
Count = Annotated[int, Rule(ge=0, lt=1 << 32)]
# Text, because Cerememory's times have nanoseconds.
Time = Annotated[str, Rule(pattern=r"^\d{4}-\d\d-\d\d[Tt ]\d\d:\d\d:\d\d(\.\d+)?([Zz]|[+-]\d\d:?\d\d)$")]
_HYPHENS = "[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
Id = Annotated[str, Rule(pattern=rf"^((urn:uuid:)?{_HYPHENS}|\{{{_HYPHENS}\}}|[0-9a-fA-F]{{32}})$")]
Modality = Literal["text", "image", "audio", "video", "structured", "spatial", "temporal", "interoceptive"]
AssociationType = Literal[
    "temporal", "spatial", "semantic", "emotional", "causal", "sequential", "cross_modal", "user_defined"
]
Relation = Literal[
    "motivated_by",
    "caused_by",
    "derived_from",
    "supports",
    "contradicts",
    "chose_over",
    "explains",
    "context_of",
]
Speaker = Literal["user", "assistant", "system", "tool"]
RawSource = Literal["conversation", "tool_io", "scratchpad", "summary", "imported"]
Embedding = Annotated[list[float], Rule(min_length=1)]


class CmaHeader(Struct):
    version: str
    timestamp: str
    record_count: Count
    curated_record_count: Count | None = None
    raw_record_count: Count | None = None


class Block(Struct):
    modality: Modality
    format: str
    data: list[Annotated[int, Rule(ge=0, le=255)]]
    embedding: Embedding | None = None


class Content(Struct):
    blocks: Annotated[list[Block], Rule(min_length=1)]
    summary: str | None = None


class Fidelity(Struct, frozen=True):
    score: Unit = 1.0
    noise_level: Unit = 0.0
    decay_rate: float = 0.3
    emotional_anchor: float = 1.0
    reinforcement_count: Count = 0
    stability: float = 1.0
    last_decay_tick: Time | msgspec.UnsetType = msgspec.UNSET


class Emotion(Struct, frozen=True):
    joy: float = 0.0
    trust: float = 0.0
    fear: float = 0.0
    surprise: float = 0.0
    sadness: float = 0.0
    disgust: float = 0.0
    anger: float = 0.0
    anticipation: float = 0.0
    intensity: float = 0.0
    valence: float = 0.0


class Association(Struct):
    target_id: Id
    association_type: AssociationType
    weight: Unit
    created_at: Time
    last_co_activation: Time


class Evidence(Struct):
    record_id: Id | None = None
    raw_record_id: Id | None = None
    label: str | None = None
    excerpt: str | None = None
    uri: str | None = None
    confidence: Unit | None = None


class Alternative(Struct):
    option: str = ""
    reason: str | None = None
    chosen: bool = False


class Edge(Struct, kw_only=True):
    source_id: Id | None = None
    target_id: Id
    relation: Relation = "context_of"
    rationale: str | None = None
    evidence: list[Evidence] = []
    confidence: Unit | None = None
    created_at: Time | None = None


class Meta(Struct, frozen=True):
    schema_version: Annotated[int, Rule(ge=1, lt=1 << 32)] = 1
    capture_status: Literal["provided", "inferred", "legacy", "unavailable"] = "legacy"
    intent: str | None = None
    rationale: str | None = None
    trigger: str | None = None
    goals: list[str] = []
    evidence: list[Evidence] = []
    assumptions: list[str] = []
    alternatives: list[Alternative] = []
    decision: str | None = None
    confidence: Unit | None = None
    source_record_ids: list[Id] = []
    parent_meta_ids: list[Id] = []
    context_edges: list[Edge] = []
    tags: list[str] = []
    captured_at: Time | None = None


class MemoryRecord(Struct, kw_only=True):
    id: Id
    store: Layer
    created_at: Time | None = None
    updated_at: Time | None = None
    last_accessed_at: Time | None = None
    access_count: Count = 0
    content: Content
    fidelity: Fidelity = Fidelity()
    emotion: Emotion = Emotion()
    associations: list[Association] = []
    metadata: Any = {}
    version: Count = 1
    meta: Meta = Meta()


class RawRecord(Struct, kw_only=True):
    id: Id
    session_id: str
    turn_id: str | None = None
    topic_id: str | None = None
    source: RawSource
    speaker: Speaker
    visibility: Visibility
    secrecy_level: Secrecy
    created_at: Time | None = None
    updated_at: Time | None = None
    content: Content
    metadata: Any = {}
    derived_memory_ids: list[Id] = []
    suppressed: bool = False
    meta: Meta = Meta()


def sparse(value: Struct, usual: Struct) -> dict[str, Any]:
    """The fields that differ from the usual ones, as JSON values."""
    defaults = msgspec.to_builtins(usual)
    return {
        name: member for name, member in msgspec.to_builtins(value).items() if member != defaults.get(name)
    }
