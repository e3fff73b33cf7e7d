"""Drawing text, pills and bars, for the lists that paint their own cells."""

import re

from msgspec import Struct
from PySide6.QtCore import QPointF, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QFont, QFontMetrics, QPainter, QTextCharFormat, QTextLayout, QTextOption

from memgui.gui import theme
from memgui.gui.widgets import inert
from memgui.util import words

SMALL = 0.88
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_LINE_AT_MOST = 400
_PILL_AT_MOST = 130
_PILL_PADDING = 8


class StyledLine(Struct, frozen=True):
    """One line of text with stretches of code and of search matches, in Qt's UTF-16 positions."""

    text: str
    code: list[tuple[int, int]] = []
    matches: list[tuple[int, int]] = []

    @classmethod
    def of(cls, marked: str, query: str = "") -> "StyledLine":
        """Make a line from text in which backticks mark code, and find the matches of `query` in it."""
        plain, code = "", []
        for index, part in enumerate(re.split(r"`([^`]+)`", marked)):
            if index % 2:
                code.append((len(plain), len(plain) + len(part)))
            plain += part

        def for_qt(spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
            return [(utf16_length(plain[:start]), utf16_length(plain[:end])) for start, end in spans]

        return cls(plain, for_qt(code), for_qt(words.matches(plain, query)) if query else [])


def utf16_length(value: str) -> int:
    return len(value) if value.isascii() else len(value.encode("utf-16-le")) // 2


def text(
    painter: QPainter,
    area: QRect,
    value: str,
    tone: str = "text",
    font: QFont | None = None,
    align: Qt.AlignmentFlag = LEFT,
) -> None:
    """Draw one line of plain text, cut to fit."""
    painter.setFont(font or theme.font())
    painter.setPen(theme.colour(tone))
    shown = inert.marked(value[:_LINE_AT_MOST]).replace("\n", " ")
    painter.drawText(
        area, align, painter.fontMetrics().elidedText(shown, Qt.TextElideMode.ElideRight, area.width())
    )


def line(painter: QPainter, area: QRect, value: StyledLine, tone: str = "text", scale: float = 1.0) -> None:
    """Draw one line with its code and search matches styled, cut to fit."""
    font = theme.font(scale)
    if not value.code and not value.matches:
        text(painter, area, value.text, tone, font)
        return
    layout = _laid_out(value.text, value, scale)
    if layout.lineAt(0).naturalTextWidth() > area.width():
        fitting = layout.lineAt(0).xToCursor(area.width() - 2 * QFontMetrics(font).horizontalAdvance("…"))
        start = value.text.encode("utf-16-le")[: fitting * 2].decode("utf-16-le", errors="ignore")
        layout = _laid_out(start + "…", value, scale)
    metrics = QFontMetrics(font)
    baseline = area.top() + (area.height() - metrics.height()) / 2 + metrics.ascent()
    painter.setPen(theme.colour(tone))
    layout.draw(painter, QPointF(area.left(), baseline - layout.lineAt(0).ascent()))


def _laid_out(shown: str, value: StyledLine, scale: float) -> QTextLayout:
    mono, found = QTextCharFormat(), QTextCharFormat()
    mono.setFont(theme.font(scale, mono=True))
    found.setBackground(theme.colour("match"))
    found.setForeground(theme.colour("text"))
    ranges = []
    for look, spans in ((mono, value.code), (found, value.matches)):
        for start, end in spans:
            ranges.append(styled := QTextLayout.FormatRange())
            styled.start, styled.length, styled.format = start, end - start, look
    option = QTextOption()
    option.setWrapMode(QTextOption.WrapMode.NoWrap)
    layout = QTextLayout(inert.marked(shown[: 2 * _LINE_AT_MOST]), theme.font(scale))
    layout.setTextOption(option)
    layout.setFormats(ranges)
    layout.beginLayout()
    layout.createLine()
    layout.endLayout()
    return layout


def two_lines(
    painter: QPainter,
    area: QRect,
    first: StyledLine,
    second: StyledLine,
    tone: str = "text",
    badge: tuple[str, str] | None = None,
) -> None:
    """Draw a line over a smaller, muted one.

    `badge` is the text and tone of a pill before the second line.
    """
    upper, lower = QFontMetrics(theme.font()).height(), QFontMetrics(theme.font(SMALL)).height()
    top = area.top() + (area.height() - upper - lower - 3) // 2
    line(painter, QRect(area.left(), top, area.width(), upper), first, tone)
    below = QRect(area.left(), top + upper + 3, area.width(), lower)
    if badge:
        pill(painter, below.adjusted(0, -1, 0, 1), *badge)
        below.setLeft(below.left() + pill_size(badge[0]).width() + 6)
    line(painter, below, second, "muted", SMALL)


def rounded(painter: QPainter, area: QRect | QRectF, tone: str, radius: float, alpha: float = 1.0) -> None:
    """Fill a rectangle with rounded corners."""
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(theme.colour(tone, alpha))
    painter.drawRoundedRect(area, radius, radius)


def pill_size(value: str) -> QSize:
    metrics = QFontMetrics(theme.font(SMALL))
    return QSize(
        min(_PILL_AT_MOST, metrics.horizontalAdvance(value[:40]) + 2 * _PILL_PADDING + 1),
        metrics.height() + 4,
    )


def pill(painter: QPainter, area: QRect, value: str, tone: str = "muted") -> None:
    """Draw a short text on a rounded, tinted background."""
    size = pill_size(value).boundedTo(area.size())
    shape = QRect(area.left(), area.top() + (area.height() - size.height()) // 2, size.width(), size.height())
    rounded(painter, shape, tone, size.height() / 2, 0.15)
    text(painter, shape.adjusted(_PILL_PADDING, 0, 2 - _PILL_PADDING, 0), value, tone, theme.font(SMALL))


def meter(painter: QPainter, area: QRect, share: float, tone: str) -> None:
    """Draw a bar, with its percentage beside it."""
    figure = QFontMetrics(theme.font(SMALL)).horizontalAdvance("100%") + 10
    track = QRectF(area.left(), area.center().y() - 2, area.width() - figure, 6)
    rounded(painter, track, "muted", 3, 0.2)
    track.setWidth(max(6, track.width() * share))
    rounded(painter, track, tone, 3)
    text(
        painter, area.adjusted(area.width() - figure + 8, 0, 2, 0), f"{share:.0%}", "muted", theme.font(SMALL)
    )
