"""Carries an edit of a topic file into its index line, where that line provably repeats what changed."""

import re
from collections.abc import Iterator

from memgui.domain.diff import word_diff
from memgui.util import credentials

_TARGET = r"\]\([^)]*\)"
_BREAK = re.compile(rf"((?:{_TARGET}|[\[\n—–…，；。]|[,;.!?](?!\S)| - )[\s:]*)")


def retitled(line: str, old: str, new: str) -> str:
    """Retitle a label or a hook that is the title. In a sentence, its words may mean something else."""
    title, new = re.escape(old), " ".join(new.split())
    line = re.sub(rf"(?<=\[){title}(?=\]\()", lambda _: re.sub(r"[\[\]]", "", new), line)
    return re.sub(rf"({_TARGET}[*_]*\s*[-–—:]\s*){title}(?=\.?\Z)", lambda hook: hook[1] + new, line)


def reworded(line: str, old: str, new: str) -> str:
    if new.count(credentials.FORGOTTEN) > old.count(credentials.FORGOTTEN):  # a secret needs no context
        for secret in credentials.find(old, personal_data=True):
            if secret.value not in new:
                line = credentials.without(line, secret.value)
    old, new = (" ".join(version.split()) for version in (old, new))
    carried = _carried(line, old, new)
    # What an undo could not take back is not carried.
    return carried if carried == line or _carried(carried, new, old) == line else line


def _carried(line: str, old: str, new: str) -> str:
    stretches, edits = _BREAK.split(line), list(_edits(old, new))
    stretches[::2] = [_clause(stretch, old, edits) for stretch in stretches[::2]]
    return "".join(stretches)


def _edits(old: str, new: str) -> Iterator[tuple[int, int, str]]:
    """The stretches of the old text that changed, each with what replaces it."""
    start, end, added = 0, 0, ""
    for kind, text in [*word_diff(old, new), ("same", "")]:
        if kind == "added":
            added += text
        elif kind == "removed":
            end += len(text)
        else:
            if added or start < end:
                yield start, end, added
            start = end = end + len(text)
            added = ""


def _clause(clause: str, old: str, edits: list[tuple[int, int, str]]) -> str:
    """A clause follows the text if it stands there word for word, once, and some of its words stay."""
    said = clause.strip()
    places = list(re.finditer(rf"(?<!\w){re.escape(said)}(?!\w)", old, re.IGNORECASE)) if said else []
    if len(places) != 1:
        return clause
    first, last = places[0].span()
    changed = context = said
    for start, end, added in reversed(edits):
        if start < last and end > first:
            if start < first or end > last:
                return clause
            changed = changed[: start - first] + added + changed[end - first :]
            context = context[: start - first] + context[end - first :]
    return clause.replace(said, changed) if re.search(r"\w", context) else clause
