"""/v1/introspect, and whether the server is up. Looking reinforces nothing."""

from datetime import datetime
from typing import Annotated, Any, get_args
from uuid import UUID

from msgspec import Meta, Struct

from memgui.agents import operating
from memgui.errors import StoreError
from memgui.formats.cma.schema import MemoryRecord
from memgui.model import Layer
from memgui.servers.http.routing import ApiError, Call, Nothing, Routes
from memgui.servers.http.shapes import Moment, outward, path_id
from memgui.store import config
from memgui.store.counting import Cohort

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


def _mean_fidelity(cohorts: list[Cohort]) -> float:
    return sum(one.fidelity * one.size for one in cohorts) / (sum(one.size for one in cohorts) or 1)


@routes.on("GET", "/v1/introspect/stats")
def introspect_stats(call: Call, request: Nothing) -> Stats:
    """Counts over the active memories and the journal."""
    cohorts, entries, undreamed = operating.cohorts(call.store)
    layers = {layer: [one for one in cohorts if one.layer == layer] for layer in get_args(Layer)}
    every = config.read(call.store).every_hours
    return Stats(
        total_records=sum(one.size for one in cohorts),
        records_by_store={layer: sum(one.size for one in own) for layer, own in layers.items()},
        total_associations=sum(one.links for one in cohorts),
        avg_fidelity=_mean_fidelity(cohorts),
        avg_fidelity_by_store={layer: _mean_fidelity(own) for layer, own in layers.items() if own},
        total_recall_count=sum(one.recalls for one in cohorts),
        raw_journal_records=entries,
        raw_journal_pending_dream=undreamed,
        background_decay_enabled=every.tick > 0,
        background_dream_enabled=every.dream > 0,
    )


@routes.on("GET", "/v1/introspect/record/{id}")
def introspect_record(call: Call, request: Showing) -> MemoryRecord:
    """One memory."""
    return outward(call.store, operating.show(call.store, path_id(call.id), secrets=request.include_secret))


@routes.on("POST", "/v1/introspect/decay-forecast")
def introspect_decay_forecast(call: Call, request: ForecastQuery) -> Forecasts:
    """Each memory's fidelity at a time to come if it stays unused, and the date when it fades."""
    found = operating.forecast(call.store, list(map(str, request.record_ids)), request.forecast_at)
    return Forecasts([Forecast(one.id, one.fidelity, then, one.fades_at) for one, then in found])


@routes.on("GET", "/v1/introspect/evolution")
def introspect_evolution(call: Call, request: Nothing) -> Evolution:
    """Always empty: memgui never tunes its own settings."""
    return Evolution()
