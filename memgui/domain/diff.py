"""What differs between two revisions: word by word in the text, and field by field."""

import re
from difflib import SequenceMatcher
from operator import attrgetter
from typing import Any, Literal

from memgui.model import Record
from memgui.util.words import UNSPACED, compiled_later

Mark = Literal["same", "removed", "added", "differs"]
Part = tuple[Mark, str]

# An emoji of several characters stays whole: apart from it, its joiners would be marked as invisible.
_REST_OF_AN_EMOJI = "(?:[\ufe00-\ufe0f\u20e3\U0001f3fb-\U0001f3ff\U000e0020-\U000e01ef]|\u200d\\W)*"
_TOKEN = compiled_later(rf"(?:[{UNSPACED}]|[^\W{UNSPACED}]+|\s+|.){_REST_OF_AN_EMOJI}", re.DOTALL)
# Matching is quadratic, so a longer changed stretch is shown as replaced whole.
_MAX_TOKENS = 1500

USAGE_FIELDS = ("last_recalled_at", "recall_count", "recall_days")
_BOOKKEEPING = ("id", "revision", "updated_at", "date_estimated", "source", "state", "fidelity", "fades_at")
_COMPARED = tuple(name for name in Record.__struct_fields__ if name not in _BOOKKEEPING + USAGE_FIELDS)
_compared = attrgetter(*_COMPARED)


def changed_fields(before: Record, after: Record) -> dict[str, tuple[Any, Any]]:
    """The old and new value of each field that someone changed."""
    was, now = _compared(before), _compared(after)
    if was == now:
        return {}
    return {name: (old, new) for name, old, new in zip(_COMPARED, was, now, strict=True) if old != new}


def word_diff(before: str, after: str) -> list[Part]:
    """Compare two texts word by word. Returns their stretches, each marked same, removed or added."""
    old, new = _TOKEN().findall(before), _TOKEN().findall(after)
    head = _shared_length(old, new)
    tail = _shared_length(old[head:][::-1], new[head:][::-1])
    old_middle, new_middle = old[head : len(old) - tail], new[head : len(new) - tail]
    parts: list[Part] = [("same", "".join(old[:head]))]
    removed = added = ""
    for same, old_text, new_text in _stretches(old_middle, new_middle):
        # A lone space between two changes reads better as part of one change.
        if same and not old_text.isspace():
            parts += [("removed", removed), ("added", added), ("same", old_text)]
            removed = added = ""
        else:
            removed, added = removed + old_text, added + new_text
    parts += [("removed", removed), ("added", added), ("same", "".join(old[len(old) - tail :]))]
    return [part for part in parts if part[1]]


def in_context(parts: list[Part], context: int = 40) -> list[Part]:
    """A difference with its long unchanged stretches cut short."""
    shown: list[Part] = []
    for index, (kind, text) in enumerate(parts):
        if kind == "same" and len(text) > 2 * context:
            start = text[:context].rsplit(" ", 1)[0] + " " if index > 0 else ""
            end = " " + text[-context:].split(" ", 1)[-1] if index < len(parts) - 1 else ""
            text = f"{start}…{end}"
        shown.append((kind, text))
    return shown


def _shared_length(old: list[str], new: list[str]) -> int:
    differing = (index for index, pair in enumerate(zip(old, new, strict=False)) if pair[0] != pair[1])
    return next(differing, min(len(old), len(new)))


def _stretches(old: list[str], new: list[str]) -> list[tuple[bool, str, str]]:
    if max(len(old), len(new)) > _MAX_TOKENS:
        return [(False, "".join(old), "".join(new))]
    opcodes = SequenceMatcher(str.isspace, old, new, autojunk=False).get_opcodes()
    return [(tag == "equal", "".join(old[a:b]), "".join(new[c:d])) for tag, a, b, c, d in opcodes]
