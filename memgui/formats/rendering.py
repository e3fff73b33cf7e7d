"""A memory's Markdown as HTML, for the window and the report alike. Markup and images stay text."""

from markdown_it import MarkdownIt

from memgui.fields import MAX_NESTING


def renderer(kind: type[MarkdownIt] = MarkdownIt) -> MarkdownIt:
    # Past `maxNesting` the rest of a text is dropped, and a list takes two for each level.
    made = kind("commonmark", {"html": False, "breaks": True, "maxNesting": 2 * MAX_NESTING + 2})
    return made.enable(["table", "strikethrough"]).disable("image")
