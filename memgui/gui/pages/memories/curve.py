"""A memory's decay curve, with a dot for each recall."""

from datetime import timedelta

import numpy as np
import pyqtgraph as pg
from msgspec import Struct

from memgui.gui import theme
from memgui.gui.widgets.chart import Chart, pen
from memgui.memories import timeline
from memgui.memories.browsing import Detail
from memgui.memories.timeline import Curve
from memgui.store import config
from memgui.store.database import Store
from memgui.util import times
from memgui.util.times import to_micros

_AHEAD_AT_LEAST = timedelta(days=90)


class CurveData(Struct, frozen=True):
    curve: Curve
    span: tuple[int, int]
    seen_at: int
    is_today: bool
    recalls: list[int]
    faded_below: float


def load(store: Store, detail: Detail) -> CurveData:
    """Read what the chart of one memory needs. Call it on a worker."""
    record, seen_at = detail.record, detail.seen_at
    start = min(record.created_at, seen_at)
    end = max(
        seen_at + max(_AHEAD_AT_LEAST, (seen_at - start) / 3),
        (record.fades_at or seen_at) + _AHEAD_AT_LEAST / 3,
    )
    return CurveData(
        curve=timeline.curve(store, detail.key, end, seen_at),
        span=(to_micros(start - (end - start) / 25), to_micros(end)),
        seen_at=to_micros(seen_at),
        is_today=abs(times.now() - seen_at) < timedelta(minutes=1),
        recalls=[to_micros(recall.at) for recall in detail.recalls[-500:]],
        faded_below=config.read(store).decay.faded_below,
    )


class CurveChart(Chart):
    def __init__(self) -> None:
        super().__init__("Decay curve")
        self.data: CurveData | None = None

    def show_curve(self, data: CurveData) -> None:
        self.data = data
        self.redraw()

    def draw(self) -> None:
        if (data := self.data) is None:
            return
        start, end = data.span
        self.frame(start, end, [(0, "0%"), (0.5, "50%"), (1, "100%")], top=1.2, labels=5)
        self.plot.plot(
            [start, end], [data.faded_below] * 2, pen=None, fillLevel=0, brush=theme.colour("muted", 0.1)
        )
        self.plot.plot([data.seen_at] * 2, [0, 1.02], pen=pen("muted"))
        near_start = data.seen_at - start < (end - start) / 5
        self.caption("faded", data.seen_at if near_start else start, data.faded_below / 2, (0, 0.5))
        self.caption(
            "today" if data.is_today else "then", data.seen_at, 1.01, (0.3 if near_start else 0.5, 1)
        )
        moments, fidelity = data.curve.times, data.curve.fidelity
        for part, dashed in ((moments <= data.seen_at, False), (moments >= data.seen_at, True)):
            if np.count_nonzero(part) > 1:
                self.plot.plot(
                    moments[part],
                    fidelity[part],
                    pen=pen("accent", 2, dashed=dashed),
                    connect="finite",
                    antialias=True,
                )
        dots = [*moments[:1], *data.recalls]
        self.plot.addItem(
            pg.ScatterPlotItem(
                dots, [1] * len(dots), size=8, pen=None, brush=theme.colour("accent"), antialias=True
            )
        )
