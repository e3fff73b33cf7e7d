"""/v1/introspect, and whether the server is up. Looking reinforces nothing."""

from datetime import datetime
from typing import Annotated, Any
from uuid import UUID

from msgspec import Meta, Struct

from memgui.access import http_operator
from memgui.errors import StoreError
from memgui.formats.cma.schema import MemoryRecord
from memgui.servers.http.routing import ApiError, Call, Nothing, Routes
from memgui.servers.http.shapes import Moment, outward, path_id
from memgui.store import config

routes = Routes()


class Health(Struct):
    status: str


class Stats(Struct):
    total_records: int
    records_by_store: dict[str, int]
    total_associations: int
    avg_fidelity: float
    avg_fidelity_by_store: dict[str, float]
    total_recall_count: int
    raw_journal_records: int
    raw_journal_pending_dream: int
    background_decay_enabled: bool
    background_dream_enabled: bool


class Showing(Struct):
    include_secret: bool = False


class ForecastQuery(Struct):
    record_ids: Annotated[list[UUID], Meta(max_length=1000)]
    forecast_at: Moment


class Forecast(Struct):
    record_id: str
    current_fidelity: float
    forecasted_fidelity: float
    estimated_threshold_date: datetime | None


class Forecasts(Struct):
    forecasts: list[Forecast]


class Evolution(Struct):
    parameter_adjustments: list[dict[str, Any]] = []
    detected_patterns: list[str] = []
    schema_adaptations: list[str] = []


@routes.on("GET", "/health", public=True)
def health(call: Call, request: Nothing) -> Health:
    """The server is running."""
    return Health("ok")


@routes.on("GET", "/readiness", public=True)
def readiness(call: Call, request: Nothing) -> Health:
    """The store can be read."""
    try:
        config.read(call.store)
    except StoreError:
        raise ApiError(503, "NOT_READY", "The store cannot be read.") from None
    return Health("ready")


@routes.on("GET", "/v1/introspect/stats", reads_journal=True)
def introspect_stats(call: Call, request: Nothing) -> Stats:
    """Counts over the active memories and the journal."""
    layers, entries, undreamed = http_operator.totals(call.store)
    size, fidelity, recalls, links = map(sum, zip(*layers.values(), strict=True))
    every = config.read(call.store).every_hours
    return Stats(
        total_records=size,
        records_by_store={layer: own.size for layer, own in layers.items()},
        total_associations=links,
        avg_fidelity=fidelity / (size or 1),
        avg_fidelity_by_store={layer: own.fidelity / own.size for layer, own in layers.items() if own.size},
        total_recall_count=recalls,
        raw_journal_records=entries,
        raw_journal_pending_dream=undreamed,
        background_decay_enabled=every.tick > 0,
        background_dream_enabled=every.dream > 0,
    )


@routes.on("GET", "/v1/introspect/record/{id}")
def introspect_record(call: Call, request: Showing) -> MemoryRecord:
    """One memory."""
    return outward(
        call.store, http_operator.show(call.store, path_id(call.id), secrets=request.include_secret)
    )


@routes.on("POST", "/v1/introspect/decay-forecast")
def introspect_decay_forecast(call: Call, request: ForecastQuery) -> Forecasts:
    """Each memory's fidelity at a time to come if it stays unused, and the date when it fades."""
    found = http_operator.forecast(call.store, list(map(str, request.record_ids)), request.forecast_at)
    return Forecasts([Forecast(one.id, one.fidelity, then, one.fades_at) for one, then in found])


@routes.on("GET", "/v1/introspect/evolution")
def introspect_evolution(call: Call, request: Nothing) -> Evolution:
    """Always empty: memgui never tunes its own settings."""
    return Evolution()
