"""Makes anyone's text safe to show: it cannot style itself, turn its neighbours round or widen a layout."""

import html
import re

from PySide6.QtCore import Qt
from PySide6.QtGui import QFontMetrics

from memgui.gui import theme
from memgui.util.control_chars import marked as marked

_LONG_WORD = re.compile(r"\S{29,}")
_MAY_BREAK = "\u200b"
_LINES_WIDE = 28
_TOOLTIP_AT_MOST = 600


def cut(text: str, at_most: int) -> str:
    """The text, shortened with "…" if it is longer than `at_most`."""
    return text if len(text) <= at_most else text[: at_most - 1] + "…"


def breakable(text: str) -> str:
    """The text with places to break in each long word: after a slash, or else anywhere.

    Labels wrap only between words.
    """
    return _LONG_WORD.sub(lambda word: _MAY_BREAK.join(re.findall(r"[^/\\]{0,15}.", word[0])), marked(text))


def tooltip(text: str) -> str:
    """The text as escaped markup for a tooltip. Tooltips guess at rich text, so this says that it is."""
    return f"<qt>{html.escape(breakable(cut(text, _TOOLTIP_AT_MOST)))}</qt>" if text else ""


def literal(text: str, width: float = _LINES_WIDE) -> str:
    """The text as one line for a button or menu item, cut to `width` line heights.

    Each "&" is doubled, as it would mark a shortcut.
    """
    metrics, line = QFontMetrics(theme.font()), " ".join(marked(text[:300]).split())
    fitting = metrics.elidedText(line, Qt.TextElideMode.ElideRight, round(width * metrics.height()))
    return fitting.replace("&", "&&")


def spoken(caption: str) -> str:
    """The caption of a button or menu item as it reads, without the "&" that marks a shortcut."""
    return re.sub("&(.)", r"\1", caption)
