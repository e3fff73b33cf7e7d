"""A memory's Markdown as HTML, for the window and the report alike. Markup and images stay text."""

import html
import re

from markdown_it import MarkdownIt

from memgui.domain.fields import MAX_NESTING
from memgui.util import control_chars


def renderer(kind: type[MarkdownIt] = MarkdownIt) -> MarkdownIt:
    # Past `maxNesting` the rest of a text is dropped, and a list takes two for each level.
    made = kind("commonmark", {"html": False, "breaks": True, "maxNesting": 2 * MAX_NESTING + 2})
    return made.enable(["table", "strikethrough"]).disable("image")


def rendered(renderer: MarkdownIt, text: str) -> str:
    """HTML with a mark for each invisible character. Where Markdown would hide one, the text as written."""
    shown = control_chars.marked(text)
    markup: str = renderer.render(shown)
    # A link's address, a definition and a fence's language are not on show.
    if control_chars.MARK in shown and re.sub("<[^>]*>", "", markup).count(control_chars.MARK) < shown.count(
        control_chars.MARK
    ):
        return f"<pre>{html.escape(shown)}</pre>"
    return markup
