"""Decay over time: the past from the history, the future from the formula."""

from datetime import datetime, timedelta

import numpy as np
from msgspec import Struct

from memgui.domain.decay import Band, Decay
from memgui.model import Query
from memgui.store.database import Store
from memgui.store.query import decay_spans
from memgui.store.query.decay_spans import Array, Stretches
from memgui.util.times import MICROS_PER_DAY, MICROSECOND, to_micros

_SAMPLES = 360
_SHORTEST_PAST = 30 * MICROS_PER_DAY


class DecayTimeline(Struct, frozen=True):
    """How many active memories were, or will be, in each band. `times[today]` is now."""

    times: Array
    today: int
    counts: dict[Band, Array]

    def at(self, index: int) -> dict[Band, int]:
        return {band: int(counts[index]) for band, counts in self.counts.items()}

    def now(self) -> dict[Band, int]:
        return self.at(self.today)


class Curve(Struct, frozen=True):
    """One memory's fidelity. It is NaN where the memory was archived."""

    times: Array
    fidelity: Array


def timeline(
    store: Store, query: Query, span: timedelta | None = None, decay: Decay | None = None
) -> DecayTimeline:
    """Count a query's memories in each band over time: the last `span`, and half as much ahead.

    Without a `span` it covers all of the past. `decay` tries other constants.
    """
    with store.read() as tx:
        now = tx.now_micros
        back = span // MICROSECOND if span else max(_SHORTEST_PAST, now - decay_spans.beginning(tx, query))
        ahead = back // 2 if span else max(back // 2, 6 * _SHORTEST_PAST)
        today = max(1, round(_SAMPLES * (back / (back + ahead))))
        times = now + (np.arange(_SAMPLES + 1) - today) * (back // today + 1)
        counts = [
            _counts(part, decay or tx.settings.decay, times) for part in decay_spans.stretches(tx, query)
        ]
    return DecayTimeline(
        times, today, {band: np.sum([part[band] for part in counts], 0) for band in counts[0]}
    )


def _stability(stretches: Stretches, decay: Decay) -> Array:
    # Few records differ in these two, so the formula runs once for each pair that occurs.
    pairs, which = np.unique(stretches.intensity + 1j * stretches.recall_days, return_inverse=True)
    return np.array([decay.stability(pair.real, int(pair.imag)) for pair in pairs.tolist()])[which]


def _counts(stretches: Stretches, decay: Decay, times: Array) -> dict[Band, Array]:
    stability = _stability(stretches, decay)
    start, end = stretches.start, stretches.end

    def falls_to(fidelity: float) -> Array:
        idle = (decay.days_until(fidelity, stability) * MICROS_PER_DAY).astype(np.int64)
        moment: Array = np.clip(stretches.used + idle, start, end)
        return moment

    def within(first: Array, last: Array, chosen: Array) -> Array:
        began, ended = (np.searchsorted(np.sort(edge[chosen]), times, "right") for edge in (first, last))
        return began - ended

    fading_from, faded_from = falls_to(decay.fresh_above), falls_to(decay.faded_below)
    decaying = ~stretches.permanent
    return {
        "forever": within(start, end, stretches.permanent),
        "fresh": within(start, fading_from, decaying),
        "fading": within(fading_from, faded_from, decaying),
        "faded": within(faded_from, end, decaying),
    }


def curve(store: Store, key: int, until: datetime, known_until: datetime) -> Curve:
    """A memory's fidelity up to `until`, from what had happened by `known_until`."""
    with store.read() as tx:
        (stretches,), decay = decay_spans.stretches(tx, Query(), key), tx.settings.decay
    known = to_micros(known_until)
    times: list[float] = []
    values: list[float] = []
    for start, end, used, permanent, intensity, recall_days in zip(
        *(column.tolist() for column in stretches), strict=True
    ):
        if start > known:
            break
        if times and start > times[-1]:
            times.append(start)
            values.append(np.nan)
        # A change after `known_until` had not happened yet, but an expiry was already set.
        end = to_micros(until) if known < end and end in stretches.start else min(end, to_micros(until))
        stability = decay.stability(intensity, recall_days)
        samples = np.linspace(start, end, int(np.clip((end - start) // MICROS_PER_DAY, 2, 200))).tolist()
        knee = used + decay.grace_days * MICROS_PER_DAY
        for moment in sorted([*samples, *(corner for corner in (knee, known) if start < corner < end)]):
            times.append(moment)
            values.append(
                1.0 if permanent else decay.fidelity_after((moment - used) / MICROS_PER_DAY, stability)
            )
    return Curve(np.array(times), np.array(values))
