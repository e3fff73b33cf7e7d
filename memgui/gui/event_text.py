"""An event's difference as rich text, for a memory's history and the Activity page."""

import re

from memgui import phrases
from memgui.diff import in_context, word_diff
from memgui.gui.widgets import richtext
from memgui.model import Event

_BRIEF_AT_MOST = 600


def difference(event: Event, *, brief: bool) -> list[str]:
    """Lines of markup. Call it on a worker."""
    before, after = event.before, event.after
    if before is None or after is None:
        return []
    lines = []
    if before.text != after.text:
        parts = word_diff(before.text, after.text)
        if brief:
            parts = [(kind, re.sub(r"\s+", " ", text)) for kind, text in parts]
        lines.append(
            richtext.difference(in_context(parts), _BRIEF_AT_MOST) if brief else richtext.difference(parts)
        )
    return lines + [richtext.escaped(change) for change in phrases.field_changes(before, after)]
