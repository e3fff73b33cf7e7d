"""Notes that time has overtaken: an old status, a finished to-do, a path that is gone."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from functools import lru_cache
from pathlib import Path

from memgui import phrases, times, words
from memgui.errors import InvalidInputError
from memgui.model import Record
from memgui.proposals import context
from memgui.store.findings import Finding

LONG_PAST = timedelta(days=60)
# Words that make a note about the present or the future. "Merged on 3 May" stays true for ever.
_STATUS = re.compile(
    r"\b(?:currently|current (?:focus|status|sprint|work)|as of"
    r"|status|in progress|working on|right now|for now"
    r"|temporar(?:y|ily)|upcoming|deadline|due|until|scheduled"
    r"|planned|will|next (?:up|step|release|meeting))\b",
    re.IGNORECASE,
)
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.?"
_DATE = re.compile(
    rf"(?<![\w/-])(?:20\d\d-\d\d-\d\d|\d\d? {_MONTH} 20\d\d|{_MONTH} (?:\d\d?,? )?20\d\d)(?![\w/-])"
)
_DONE = re.compile(
    r"\A\W*\[[xX]\] [^\n]*\Z|\A[^\n]*\bTODO\b[^\n]*(?:\bDONE\b"
    r"|[(\[](?i:done)[)\]]|✅|[-—:] (?i:done)\W*$)|\A~~[^\n]+~~[^\n]*\Z"
)
_PATH = re.compile(r"`(?:\./)?((?:[\w@-][\w.@-]*/)+[\w.-]+\.[A-Za-z]\w{0,5})`")
_ABOUT_ABSENCE = re.compile(
    (
        r"\b(?:deleted|removed|no longer|renamed|moved|create[sd]?"
        r"|generate[sd]?|add|example|e\.g|not|never)\b|n't"
    ),
    re.IGNORECASE,
)


def find(records: Sequence[Record], now: datetime) -> Iterator[Finding]:
    _repository.cache_clear()
    talk = context.talk(records)
    for record in records:
        # A log is meant to be about the past, and so is a turn of a conversation.
        if context.is_event(record) or record.id in talk:
            continue
        if found := _old_status(record, now) or _done(record) or _missing_path(record):
            confidence, reason = found
            yield Finding(
                kind="outdated", confidence=confidence, reason=reason, records=[record], needs_choice=True
            )


def _old_status(record: Record, now: datetime) -> tuple[float, str] | None:
    if "20" not in record.text:
        return None
    for start, end in words.paragraphs(record.text):
        dates = []
        for written in _DATE.findall(record.text, start, end):
            with suppress(InvalidInputError):
                whole_month = not re.search(r"\b\d\d?\b", written)
                dates.append((times.parse(f"28 {written}" if whole_month else written), written))
        if dates and now - max(dates)[0] > LONG_PAST and (cue := _STATUS.search(record.text, start, end)):
            age = phrases.count((now - max(dates)[0]).days, "day")
            return (
                0.7,
                f"It speaks of the present (“{cue[0]}”), but its date, {max(dates)[1]}, is {age} past.",
            )
    return None


def _done(record: Record) -> tuple[float, str] | None:
    return (0.7, "It is a to-do that is marked as done.") if _DONE.search(record.text) else None


@lru_cache(maxsize=256)
def _repository(source: str) -> Path | None:
    folders = Path(source).parents
    return (
        next((one for one in folders if (one / ".git").exists() and one != Path.home()), None)
        if Path(source).exists()
        else None
    )


def _missing_path(record: Record) -> tuple[float, str] | None:
    if "`" not in record.text or not record.source or (root := _repository(record.source.path)) is None:
        return None
    for line in record.text.split("\n"):
        for path in () if _ABOUT_ABSENCE.search(line) else _PATH.findall(line):
            places = [folder / path for folder in (root, Path(record.source.path).parent)]
            # If not even its first folder is there, the note may be about some other checkout.
            if (root / path.partition("/")[0]).is_dir() and not any(place.exists() for place in places):
                return 0.65, f"It names {path}, which is no longer in the project."
    return None
