"""An event's difference as rich text, for a memory's history and the Activity page."""

import re

from memgui.domain import phrases
from memgui.domain.diff import Part, in_context, word_diff
from memgui.gui.widgets import richtext
from memgui.model import Event

_BRIEF_AT_MOST = 600
_BLOCK = 200


def around_change(before: str, after: str) -> list[Part]:
    """Compare two texts word by word.

    Of long texts it takes only the stretch from their first difference on, as the whole would not be shown.
    """
    at_most = richtext.SHOWN_AT_MOST
    if max(len(before), len(after)) <= at_most:
        return word_diff(before, after)
    blocks = range(0, max(len(before), len(after)), _BLOCK)
    first = next((at for at in blocks if before[at : at + _BLOCK] != after[at : at + _BLOCK]), 0)
    start = max(0, first - _BLOCK)
    old, new = (("…" if start else "") + text[start : start + at_most] for text in (before, after))
    return word_diff(old, new)


def difference(event: Event, *, brief: bool) -> list[str]:
    """What an event changed, as lines of markup. Call it on a worker."""
    before, after = event.before, event.after
    if before is None or after is None:
        return []
    lines = []
    if before.text != after.text:
        parts = around_change(before.text, after.text)
        if brief:
            parts = [(kind, re.sub(r"\s+", " ", text)) for kind, text in parts]
        lines.append(
            richtext.difference(in_context(parts), _BRIEF_AT_MOST) if brief else richtext.difference(parts)
        )
    return lines + [richtext.escaped(change) for change in phrases.field_changes(before, after)]
