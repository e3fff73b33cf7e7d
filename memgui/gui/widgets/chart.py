"""What the two charts share. Importing pyqtgraph is slow, so a worker imports this module first."""

from datetime import datetime
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import Qt, Slot
from PySide6.QtWidgets import QWidget

from memgui.gui import theme
from memgui.gui.widgets.basics import column
from memgui.gui.widgets.painting import SMALL
from memgui.util.times import MICROS_PER_DAY, from_micros, to_micros

_MONTH_STEPS = (1, 2, 3, 6, 12, 24, 60, 120, 600)


def pen(tone: str, width: float = 1, alpha: float = 1, *, dashed: bool = False) -> Any:
    width *= theme.pixel_ratio()  # a chart's pens count device pixels
    return pg.mkPen(theme.colour(tone, alpha), width=width, dash=[2, 2] if dashed else None)


def _month_ticks(start: float, end: float, at_most: int) -> list[tuple[float, str]]:
    # Windows has no local time before 1970.
    first, last = (from_micros(max(int(edge), MICROS_PER_DAY)).astimezone() for edge in (start, end))
    months = range(first.year * 12 + first.month, last.year * 12 + last.month)
    step = next((size for size in _MONTH_STEPS if len(months) / size <= at_most), _MONTH_STEPS[-1])
    days = (datetime(month // 12, month % 12 + 1, 1).astimezone() for month in months if month % step == 0)
    return [(to_micros(day), f"{day:%Y}" if day.month == 1 else f"{day:%b}") for day in days]


class Chart(QWidget):
    """The base of a chart with time, in microseconds, along the bottom.

    A subclass draws in `draw`, again for each theme.
    """

    def __init__(self, name: str, view_box: Any = None) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.view = pg.PlotWidget(viewBox=view_box, enableMenu=False)
        self.view.setAntialiasing(True)
        self.view.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.view.wheelEvent = lambda event: event.ignore()
        self.plot = self.view.getPlotItem()
        self.plot.hideButtons()
        self.plot.setMouseEnabled(x=False, y=False)
        self.setLayout(column(self.view))
        self._style()
        theme.current().changed.connect(self.redraw)

    def draw(self) -> None:
        raise NotImplementedError

    @Slot()
    def redraw(self) -> None:
        self.plot.clear()
        self._style()
        self.draw()

    def _style(self) -> None:
        self.view.setBackground(theme.colour("background"))
        for side in ("left", "bottom"):
            axis = self.plot.getAxis(side)
            axis.setPen(pg.mkPen(None))
            axis.setTickPen(pen("background", alpha=0))
            axis.setTextPen(theme.colour("muted"))
            axis.setStyle(
                tickFont=theme.font(SMALL), tickLength=0, tickTextOffset=7, hideOverlappingLabels=False
            )

    def frame(
        self, start: float, end: float, levels: list[tuple[float, str]], top: float, labels: int
    ) -> None:
        """Set the ranges, with a grid line for each level and at most `labels` dates."""
        self.plot.setRange(xRange=(start, end), yRange=(0, top), padding=0)
        margin = (end - start) / 40  # a label at the very edge would be cut
        self.plot.getAxis("bottom").setTicks([_month_ticks(start + margin, end - margin, labels)])
        self.plot.getAxis("left").setTicks([levels])
        self.plot.getAxis("left").setWidth(
            max(self.fontMetrics().horizontalAdvance(text) for _, text in levels) + 10
        )
        for level, _ in levels:
            self.plot.plot([start, end], [level, level], pen=pen("line")).setZValue(-100)

    def caption(self, text: str, x: float, y: float, anchor: tuple[float, float] = (0.5, 1)) -> None:
        item = pg.TextItem(text, color=theme.colour("muted"), anchor=anchor)
        item.setFont(theme.font(SMALL))
        item.setPos(x, y)
        self.plot.addItem(item, ignoreBounds=True)
