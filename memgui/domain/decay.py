"""How a memory fades: its fidelity, from 1 down, as a function of the time since its last use.

No score is stored, so nothing depends on how often ticks run.
"""

from datetime import datetime, timedelta
from functools import lru_cache
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from memgui.model import Record
from memgui.util.times import DAY

Band = Literal["forever", "fresh", "fading", "faded"]


class Decay(Struct, frozen=True, forbid_unknown_fields=True):
    """The constants of the curve. Their bounds keep every fading date within the calendar."""

    grace_days: Annotated[float, Meta(ge=0, le=3650)] = 30
    stability_days: Annotated[float, Meta(ge=0.1, le=3650)] = 7
    max_stability_days: Annotated[float, Meta(ge=1, le=3650)] = 3650
    recall_growth: Annotated[float, Meta(ge=1, le=10)] = 1.5
    exponent: Annotated[float, Meta(ge=0.35, le=5)] = 0.5
    fresh_above: Annotated[float, Meta(ge=0.5, le=0.99)] = 0.7
    faded_below: Annotated[float, Meta(ge=0.15, le=0.49)] = 0.3

    def stability(self, intensity: float, recall_days: int) -> float:
        """The time scale of fading, in days. Intensity and each day with a recall lengthen it."""
        growth = self.recall_growth ** min(recall_days, 300)  # a larger power would overflow
        return min(self.max_stability_days, self.stability_days * (1 + intensity) * growth)

    def fidelity_after(self, idle_days: float, stability: float) -> float:
        return float((1 + max(0.0, idle_days - self.grace_days) / stability) ** -self.exponent)

    def days_until(self, fidelity: float, stability: Any) -> Any:
        """The idle days after which the curve falls to `fidelity`; for a number or an array."""
        return self.grace_days + stability * (fidelity ** (-1 / self.exponent) - 1)

    @lru_cache(1024)  # noqa: B019
    def lifetime(self, intensity: float, recall_days: int) -> timedelta:
        """How long an unused memory takes to fade."""
        return timedelta(self.days_until(self.faded_below, self.stability(intensity, recall_days)))

    def fidelity(self, record: Record, at: datetime) -> float:
        if record.permanent:
            return 1.0
        stability = self.stability(record.intensity, record.recall_days)
        return self.fidelity_after((at - last_used(record)) / DAY, stability)

    def fades_at(self, record: Record) -> datetime | None:
        if record.permanent:
            return None
        return last_used(record) + self.lifetime(record.intensity, record.recall_days)

    def band(self, record: Record) -> Band:
        """Whether a memory is kept forever, fresh, fading or faded."""
        if record.permanent:
            return "forever"
        if record.fidelity > self.fresh_above:
            return "fresh"
        return "faded" if record.fidelity < self.faded_below else "fading"


def last_used(record: Record) -> datetime:
    """The moment from which a memory decays."""
    return max(record.created_at, record.updated_at, record.last_recalled_at or record.created_at)
