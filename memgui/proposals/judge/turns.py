"""Turns of a conversation: things that were said, and no claims that could be contradicted."""

import re
from collections import Counter

from memgui.model import Record
from memgui.store.database import Store
from memgui.store.review import outlines
from memgui.store.review.outlines import RecordOutline

_SPEAKER = re.compile(r"([^\W\d_]{2,20}(?: [^\W\d_]{2,20})?): +(?=\S)")
_PERSONAL = re.compile(r"[!?]|\b(?:I|[Mm]y|[Ww]e|[Yy]our?)\b")
_TURNS_AT_LEAST = 3


def speaker(text: str) -> str | None:
    """The name in a turn that is written "Name: words"."""
    named = _SPEAKER.match(text)
    return named[1] if named and named[1].istitle() else None


class Talk:
    """The memories that are turns. "Port: 5432" has that form too, but Port never speaks again."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._speakers: dict[str, list[str | None]] = {}

    def __contains__(self, record: Record | RecordOutline) -> bool:
        if not record.session_id or record.topic or not (name := speaker(record.text)):
            return False
        return bool(_PERSONAL.search(record.text)) or name in self._speakers_in(record.session_id)

    def _speakers_in(self, session: str) -> list[str | None]:
        if session not in self._speakers:
            with self._store.read() as tx:
                turns = Counter(map(speaker, outlines.openings(tx, session)))
            self._speakers[session] = [name for name, count in turns.items() if count >= _TURNS_AT_LEAST]
        return self._speakers[session]
