"""Markdown and differences as rich text. Whatever a memory holds is escaped, and loads nothing."""

import html
import re
from collections.abc import Iterable
from functools import cache
from itertools import groupby, islice
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QSizeF, Qt, QUrl, Signal, Slot
from PySide6.QtGui import QDesktopServices, QTextCursor, QTextOption, QWheelEvent
from PySide6.QtWidgets import QSizePolicy, QTextBrowser, QTextEdit

from memgui.domain.diff import Part
from memgui.gui import theme
from memgui.gui.widgets import inert
from memgui.gui.widgets.long_text import RIGHT_TO_LEFT
from memgui.gui.widgets.painting import utf16_length
from memgui.util import words

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

SHOWN_AT_MOST = 20_000
"""Laying out more text than this would stall the window."""
_MARK = re.compile(rf"\n+|\||{RIGHT_TO_LEFT.pattern}\W{{0,3}}[A-Za-z]")
_MARKS_AT_MOST = 600
"""So would more lines, table cells and changes of direction than this."""
_COMMAND = "memgui"
_CODE = re.compile(r"^ *```[^`\n]*\n(.*?)\n *```|`([^`\n]+)`", re.DOTALL | re.MULTILINE)
_SHEET = """
    p, ul, ol, pre, table, blockquote {{ margin-top: 0; margin-bottom: 8px; }}
    li, li p, li ul, li ol {{ margin-bottom: 2px; }}
    h1, h2, h3, h4, h5, h6 {{ font-size: medium; font-weight: 600; margin-top: 8px; margin-bottom: 4px; }}
    a {{ color: {accent}; text-decoration: none; }}
    code, pre, div {{ font-family: '{mono}'; font-size: {mono_size}pt; }}
    pre {{ white-space: pre-wrap; background: {sidebar}; }}
    blockquote {{ margin-left: 12px; color: {muted}; }}
    table.grid {{ border-collapse: collapse; }}
    table.grid td, table.grid th {{ border: 1px solid {line}; padding: 3px 6px; }}
    code, div {{ white-space: pre-wrap; }}
    .muted, a.muted {{ color: {muted}; }}
    .warn {{ color: {warn}; }}
    td.own {{ background: {sidebar}; }}
    td.marked {{ background: {selection}; }}
    .removed {{ background: {bad_soft}; color: {bad}; }}
    .differs {{ font-weight: 600; text-decoration: underline; }}
    .added {{ background: {good_soft}; color: {good}; }}
"""


@cache
def _renderer() -> "MarkdownIt":
    from memgui.formats import rendering

    return rendering.renderer()


def markdown(text: str, if_cut: str = "Edit shows them all.") -> str:
    """Render Markdown as safe markup, cutting a long text and adding `if_cut`. Call it on a worker."""
    from memgui.formats import rendering

    marks = islice(_MARK.finditer(text, 0, SHOWN_AT_MOST), _MARKS_AT_MOST, None)
    end = next((mark.start() for mark in marks), SHOWN_AT_MOST)
    rendered = rendering.rendered(_renderer(), text[:end])
    if len(text) > end:
        rendered += paragraph(f"… and {len(text) - end:,} more characters. {if_cut}", "muted")
    # Only the app's own links may give commands.
    rendered = re.sub(f'<a href="{_COMMAND}:[^"]*"', "<a", rendered, flags=re.IGNORECASE)
    return (
        rendered.replace("<table>", '<table class="grid">')
        .replace("\n</code></pre>", "</code></pre>")
        .strip()
    )


def abridged(text: str) -> str:
    """The text, cut if it is too long to lay out.

    It says how much is missing, being for what is meant to be shown whole.
    """
    more = len(text) - SHOWN_AT_MOST
    return text if more <= 0 else f"{text[:SHOWN_AT_MOST]}… and {more:,} more characters"


def escaped(text: str) -> str:
    return html.escape(text).replace("\n", "<br>")


def paragraph(text: str, look: str = "") -> str:
    return f'<p class="{look}">{escaped(text)}</p>'


def facts(values: dict[str, str], at_most: int = 400, gap: int = 0) -> str:
    """A table of names beside their values, leaving out the empty ones."""
    rows = (
        f'<tr><td class="muted" style="white-space: nowrap; padding: 0 14px 4px 0">{name}</td>'
        f"<td>{escaped(value[:at_most])}{'…' if len(value) > at_most else ''}</td></tr>"
        for name, value in values.items()
        if value
    )
    return f'<table cellspacing="0" style="margin-top: {gap}px">{"".join(rows)}</table>'


def section(heading: str, lines: list[str], total: int) -> str:
    """A heading over the first lines of markup, out of `total`. Without lines it is nothing."""
    if not lines:
        return ""
    more = [f"and {total - len(lines):,} more"] if total > len(lines) else []
    return f'<p><b>{heading}</b><br><span class="muted">{"<br>".join(lines + more)}</span></p>'


def command_link(text: str, command: str, look: str = "") -> str:
    """A link that makes its `RichText` emit `commanded`."""
    return f'<a class="{look}" href="{_COMMAND}:{html.escape(command)}">{with_code(text)}</a>'


def with_code(text: str) -> str:
    """The text as escaped markup, with what is in backticks styled as code."""
    return _styled(text, _roles(text))


def _roles(text: str) -> list[str]:
    """What each character is: "text", "code", or a "mark" around code."""
    roles = ["text"] * len(text)
    for match in _CODE.finditer(text):
        start, end = match.span(match.lastindex or 0)
        roles[match.start() : match.end()] = ["mark"] * len(match[0])
        roles[start:end] = ["code"] * (end - start)
    return roles


def _styled(text: str, roles: list[str]) -> str:
    shown = ""
    for role, run in groupby(zip(text, roles, strict=False), key=lambda pair: pair[1]):
        if role != "mark":
            part = escaped("".join(character for character, _ in run))
            shown += f"<code>{part}</code>" if role == "code" else part
    return shown


def difference(parts: Iterable[Part], at_most: int = SHOWN_AT_MOST, *, code: bool = False) -> str:
    """Render the parts of a difference as markup.

    With `code`, backticks mark code. Without it every character shows.
    """
    parts = list(parts)
    roles = _roles("".join(text for _, text in parts)[:at_most]) if code else []
    shown, previous = [], ""
    for kind, text in parts:
        if at_most > 0:
            inside = _styled(text, roles) if code else escaped(text[:at_most])
            if (previous, kind) == ("removed", "added"):
                shown.append("&#8202;")
            shown.append(f'<span class="{kind}">{inside}{"…" if len(text) > at_most else ""}</span>')
        at_most, previous, roles = at_most - len(text), kind, roles[len(text) :]
    return "".join(shown)


class RichText(QTextBrowser):
    """Selectable rich text that is as tall as its content."""

    commanded = Signal(str)

    def __init__(self, name: str, scale: float = 1.0) -> None:
        super().__init__(openLinks=False)
        self._html = self._query = ""
        self.setAccessibleName(name)
        self.setAcceptDrops(False)
        self.setFont(theme.font(scale))
        self.setWordWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.document().setDocumentMargin(0)
        self.document().setIndentWidth(18)
        self.document().documentLayout().documentSizeChanged.connect(self._fit)
        self.anchorClicked.connect(self._follow)
        theme.current().changed.connect(self._render)

    def show_html(self, markup: str, query: str = "") -> None:
        """Show markup, and highlight the matches of `query` in it."""
        if (markup, query) != (self._html, self._query):  # or a refresh would drop selected text
            self._html, self._query = markup, query
            self._render()

    def loadResource(self, kind: int, name: QUrl | str) -> Any:
        return b""

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # the pane around it scrolls

    @Slot()
    def _render(self) -> None:
        mono = theme.font(mono=True)
        self.document().setDefaultStyleSheet(
            _SHEET.format(mono=mono.family(), mono_size=mono.pointSizeF(), **theme.css_colours())
        )
        self.setHtml(inert.marked(self._html))
        plain, found = self.toPlainText(), []
        for start, end in words.matches(plain, self._query)[:200] if self._query else ():
            cursor, selection = QTextCursor(self.document()), QTextEdit.ExtraSelection()
            cursor.setPosition(utf16_length(plain[:start]))
            cursor.setPosition(utf16_length(plain[:end]), QTextCursor.MoveMode.KeepAnchor)
            selection.cursor = cursor
            selection.format.setBackground(theme.colour("match"))
            found.append(selection)
        self.setExtraSelections(found)
        self._fit(self.document().size())

    @Slot(QSizeF)
    def _fit(self, size: QSizeF) -> None:
        self.setFixedHeight(round(size.height()) + 2)

    @Slot(QUrl)
    def _follow(self, url: QUrl) -> None:
        if url.scheme() == _COMMAND:
            self.commanded.emit(url.path())
        elif url.scheme() in ("http", "https"):  # never file:, which could start a program
            QDesktopServices.openUrl(url)
