"""The width that a table's `Column` needs for its longest text, in whatever font is in use."""

from collections.abc import Iterable

from PySide6.QtGui import QFontMetrics

from memgui.gui import theme
from memgui.gui.widgets import painting

WIDEST_DAY = "28 May 2088"
_MARGINS = 24
"""A cell's padding, and a little to spare."""


def for_texts(*texts: str) -> float:
    """The width, in line heights, of a column that fits each of these texts."""
    return _in_lines(max(map(QFontMetrics(theme.font()).horizontalAdvance, texts)))


def for_pills(texts: Iterable[str]) -> float:
    """The width, in line heights, of a column that fits each of these texts as a pill."""
    return _in_lines(max(painting.pill_size(text).width() for text in texts))


def _in_lines(pixels: int) -> float:
    return (pixels + _MARGINS) / QFontMetrics(theme.font()).height()
