"""The stacked chart of all memories, with its forecast, hover figures and a range to drag."""

import math
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, Qt, Signal, Slot

from memgui.gui import theme
from memgui.gui.widgets.chart import Chart, pen
from memgui.memories.timeline import DecayTimeline


def _levels(highest: int) -> list[tuple[float, str]]:
    magnitude = 10 ** math.floor(math.log10(max(highest, 4) / 4))
    step = next(magnitude * factor for factor in (1, 2, 5, 10) if highest / (magnitude * factor) <= 4.5)
    return [(level, f"{level:,}") for level in range(0, highest + 1, step)]


class StackedChart(Chart):
    hovered = Signal(object)
    """The index of the sample under the pointer, or None."""
    range_chosen = Signal(object, object)

    def __init__(self) -> None:
        super().__init__("Memories over time")
        self.timeline: DecayTimeline | None = None
        self._range = (0, 0)
        self._region: Any = None
        self._hairline: Any = None
        self.plot.getViewBox().mouseDragEvent = self._drag
        self.view.scene().sigMouseMoved.connect(self._hover)
        self.view.setCursor(Qt.CursorShape.CrossCursor)

    def show_timeline(self, timeline: DecayTimeline, chosen: tuple[int, int]) -> None:
        self.timeline, self._range = timeline, chosen
        self.redraw()

    def draw(self) -> None:
        if (timeline := self.timeline) is None:
            return
        moments, today = timeline.times.astype(float), timeline.today
        stacked = np.cumsum([np.zeros(len(moments)), *timeline.counts.values()], axis=0)
        highest = max(1, int(stacked.max()))
        ceiling = highest * 1.06
        self.frame(moments[0], moments[-1], _levels(highest), top=highest * 1.16, labels=10)
        for part, alpha in ((slice(0, today + 1), 0.8), (slice(today, None), 0.42)):
            for band, below, above in zip(timeline.counts, stacked, stacked[1:], strict=False):
                edges = (pg.PlotCurveItem(moments[part], edge[part]) for edge in (below, above))
                shade = theme.colour(theme.BAND_TONES[band], alpha * (0.5 if band == "faded" else 1))
                self.plot.addItem(pg.FillBetweenItem(*edges, brush=shade))
        self.plot.plot([moments[today]] * 2, [0, ceiling], pen=pen("text", 1.2, 0.8))
        self.caption("today", moments[today], ceiling)
        self.caption("forecast, if nothing is recalled", moments[-1], ceiling, (1, 1))
        shade = theme.colour("accent", 0.22)
        self._region = pg.LinearRegionItem(
            self._range, brush=shade, pen=pen("accent", 1, 0.6), movable=False, span=(0, 0.914)
        )
        self._hairline = pg.InfiniteLine(pen=pen("text", 1, 0.5, dashed=True), span=(0, 0.914))
        self._hairline.hide()
        for item in (self._region, self._hairline):
            self.plot.addItem(item, ignoreBounds=True)

    def _drag(self, event: Any, axis: object = None) -> None:
        event.accept()
        if self.timeline is None or self._region is None:
            return
        to_time, moments = self.plot.getViewBox().mapToView, self.timeline.times
        ends = (
            int(np.clip(to_time(point).x(), moments[0], moments[-1]))
            for point in (event.buttonDownPos(), event.pos())
        )
        start, end = sorted(ends)
        self._range = start, end
        self._region.setRegion(self._range)
        if event.isFinish():
            self.range_chosen.emit(start, end)

    @Slot(object)
    def _hover(self, point: QPointF) -> None:
        box, index = self.plot.getViewBox(), None
        if self.timeline is None or self._hairline is None:
            return
        if box.sceneBoundingRect().contains(point):
            index = int(np.abs(self.timeline.times - box.mapSceneToView(point).x()).argmin())
            self._hairline.setPos(float(self.timeline.times[index]))
        self._hairline.setVisible(index is not None)
        self.hovered.emit(index)

    def leaveEvent(self, event: QEvent) -> None:
        self._hover(QPointF(-1, -1))
