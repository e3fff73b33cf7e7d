"""Colours, fonts and icons, in light and dark."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from string import Template

from PySide6.QtCore import QByteArray, QObject, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontDatabase, QGuiApplication, QIcon, QPainter, QPalette, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication

from memgui.util.files import resource

SCHEMES = ("system", "light", "dark")
_BASE = {
    "background": ("#ffffff", "#181a1f"),
    "sidebar": ("#f5f6f8", "#121418"),
    "line": ("#e3e5ea", "#2b2f38"),
    "text": ("#1b1e24", "#e6e8ec"),
    "muted": ("#667085", "#98a1b2"),
    "accent": ("#4f5bd5", "#8b95f6"),
    "selection": ("#eceefc", "#262b4a"),
    "good": ("#1a8a5a", "#4cc38a"),
    "warn": ("#b86e00", "#e5a63d"),
    "bad": ("#c4372f", "#f2776f"),
    "on_accent": ("#ffffff", "#121418"),
    "match": ("#ffe9a3", "#5c4a12"),
}
# name: (colour, over colour, strength)
_MIXED = {
    "hover": ("text", "background", 0.04),
    "control": ("muted", "line", 0.14),
    "faint": ("muted", "background", 0.68),
    "accent_hover": ("text", "accent", 0.14),
    **{f"{tone}_soft": (tone, "background", 0.15) for tone in ("accent", "good", "warn", "bad", "muted")},
}
BAND_TONES = {"forever": "accent", "fresh": "good", "fading": "warn", "faded": "muted"}
_PALETTE = {
    "background": ("Window", "Base", "Button", "ToolTipBase"),
    "sidebar": ("AlternateBase",),
    "text": ("WindowText", "Text", "ButtonText", "ToolTipText"),
    "faint": ("PlaceholderText",),
    "accent": ("Highlight", "Link", "Accent"),
    "on_accent": ("HighlightedText",),
    "line": ("Mid", "Midlight", "Dark", "Light"),
}

_colours: dict[str, QColor] = {}


class _Theme(QObject):
    changed = Signal()
    scheme = "system"

    def follow_system(self) -> None:
        apply(self.scheme)


@cache
def current() -> _Theme:
    theme = _Theme(QApplication.instance())
    QGuiApplication.styleHints().colorSchemeChanged.connect(theme.follow_system)
    QApplication.setStyle("Fusion")
    return theme


def apply(scheme: str) -> None:
    current().scheme = scheme
    system_is_dark = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
    dark = scheme == "dark" or (scheme == "system" and system_is_dark)
    base = {name: QColor(pair[dark]) for name, pair in _BASE.items()}
    if _colours.get("background") == base["background"]:
        return
    _colours.update(base)
    _colours.update(
        {name: _mix(base[top], base[under], share) for name, (top, under, share) in _MIXED.items()}
    )
    palette = QPalette()
    for name, roles in _PALETTE.items():
        for role in roles:
            palette.setColor(QPalette.ColorRole[role], _colours[name])
    palette.setColor(QPalette.ColorGroup.Disabled, QPalette.ColorRole.Text, _colours["faint"])
    QApplication.setPalette(palette)
    paths = {name: resource(f"icons/{name}.svg").as_posix() for name in ("chevron", "tick")}
    images = {name: path.replace("\\", "\\\\").replace('"', '\\"') for name, path in paths.items()}
    sheet = Template(resource("style.qss").read_text(encoding="utf-8"))
    _application().setStyleSheet("")  # five times as fast as replacing one sheet by another
    _application().setStyleSheet(sheet.safe_substitute(css_colours() | images))
    current().changed.emit()


def _application() -> QApplication:
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    return application


@contextmanager
def unstyled() -> Iterator[None]:
    """For building a window. Under a style sheet, Qt restyles a widget each time it gets a new ancestor."""
    sheet = _application().styleSheet()
    _application().setStyleSheet("")
    try:
        yield
    finally:
        _application().setStyleSheet(sheet)


def _mix(top: QColor, under: QColor, share: float) -> QColor:
    channels = ((top.red(), under.red()), (top.green(), under.green()), (top.blue(), under.blue()))
    return QColor(*(round(over * share + below * (1 - share)) for over, below in channels))


def colour(name: str, alpha: float = 1.0) -> QColor:
    chosen = QColor(_colours[name])
    chosen.setAlphaF(alpha)
    return chosen


def css(name: str) -> str:
    return _colours[name].name()


def css_colours() -> dict[str, str]:
    return {name: css(name) for name in _colours}


@cache
def font(scale: float = 1.0, *, strong: bool = False, mono: bool = False) -> QFont:
    chosen = QApplication.font()
    size = chosen.pointSizeF() * scale
    if mono:
        chosen, size = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont), size * 0.94
    chosen.setPointSizeF(size)
    if strong:
        chosen.setWeight(QFont.Weight.DemiBold)
    return chosen


def pixel_ratio() -> float:
    return max(screen.devicePixelRatio() for screen in QGuiApplication.screens())


def pixmap(name: str, tone: str = "muted", size: int = 16) -> QPixmap:
    return _drawn(name, css(tone), size)


def icon(name: str, tone: str = "muted") -> QIcon:
    return QIcon(pixmap(name, tone))


@cache
def _drawn(name: str, stroke: str, size: int) -> QPixmap:
    ratio = pixel_ratio()
    image = QPixmap(round(size * ratio), round(size * ratio))
    image.fill(Qt.GlobalColor.transparent)
    drawing = resource(f"icons/{name}.svg").read_bytes().replace(b"currentColor", stroke.encode())
    with QPainter(image) as painter:
        QSvgRenderer(QByteArray(drawing)).render(painter)
    image.setDevicePixelRatio(ratio)
    return image
