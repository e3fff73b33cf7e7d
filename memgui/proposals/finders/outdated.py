"""Notes that time has overtaken: an old status, a finished to-do, a path that is gone."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from functools import lru_cache
from pathlib import Path

from memgui.domain import phrases
from memgui.errors import InvalidInputError
from memgui.model import Record
from memgui.proposals.finders.sweep import Sweep
from memgui.proposals.judge import context
from memgui.proposals.judge.turns import Talk
from memgui.store.query import fulltext
from memgui.store.review import shortlists
from memgui.store.review.findings import Finding
from memgui.store.review.shortlists import Shortlist
from memgui.util import times, words

_LONG_PAST = timedelta(days=60)
# Words that make a note about the present or the future. "Merged on 3 May" stays true for ever.
_CUES = [
    "currently",
    "current focus",
    "current status",
    "current sprint",
    "current work",
    "as of",
    "status",
    "in progress",
    "working on",
    "right now",
    "for now",
    "temporary",
    "temporarily",
    "upcoming",
    "deadline",
    "due",
    "until",
    "scheduled",
    "planned",
    "will",
    "next up",
    "next step",
    "next release",
    "next meeting",
]
_STATUS = re.compile(rf"\b(?:{'|'.join(_CUES)})\b", re.IGNORECASE)
_DATED_STATUS = f"20* AND ({' OR '.join(map(fulltext.phrase, _CUES))})"
"""For the full-text index: it finds all that `_old_status` does, and some more."""
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.?"
_DATE = re.compile(
    rf"(?<![\w/-])(?:20\d\d-\d\d-\d\d|\d\d? {_MONTH} 20\d\d|{_MONTH} (?:\d\d?,? )?20\d\d)(?![\w/-])"
)
_DONE = re.compile(
    r"\A\W*\[[xX]\] [^\n]*\Z|\A[^\n]*\bTODO\b[^\n]*(?:\bDONE\b"
    r"|[(\[](?i:done)[)\]]|✅|[-—:] (?i:done)\W*$)|\A~~[^\n]+~~[^\n]*\Z"
)
_DONE_MARKS = ("[x]", "[X]", "TODO", "~~")
_PATH = re.compile(r"`(?:\./)?((?:[\w@-][\w.@-]*/)+[\w.-]+\.[A-Za-z]\w{0,5})`")
_ABOUT_ABSENCE = re.compile(
    (
        r"\b(?:deleted|removed|no longer|renamed|moved|create[sd]?"
        r"|generate[sd]?|add|example|e\.g|not|never)\b|n't"
    ),
    re.IGNORECASE,
)


def find(sweep: Sweep, changed: Sequence[int], talk: Talk) -> Iterator[Finding]:
    """Finds old statuses, finished to-dos and paths that are gone.

    A to-do is ticked off by a change, but a date passes and a file goes without one.
    """
    _repository.cache_clear()
    with sweep.store.read() as tx:
        paths = shortlists.source_paths(tx)
    in_repositories = [source for source, path in paths.items() if _repository(path)]
    with sweep.store.read() as tx:
        keys = [
            *shortlists.ever_matching(tx, _DATED_STATUS),
            *shortlists.with_code_from(tx, in_repositories),
            *shortlists.holding_any(tx, changed, _DONE_MARKS),
        ]
    for record in sweep.each(Shortlist("outdated", keys=keys)):
        # A log is meant to be about the past, and so is a turn of a conversation.
        if context.is_event(record) or record in talk:
            continue
        if found := _old_status(record, tx.now) or _done(record) or _missing_path(record):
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
        if dates and now - max(dates)[0] > _LONG_PAST and (cue := _STATUS.search(record.text, start, end)):
            age = phrases.count((now - max(dates)[0]).days, "day")
            return (
                0.7,
                f"It speaks of the present (“{cue[0]}”), but its date, {max(dates)[1]}, is {age} past.",
            )
    return None


def _done(record: Record) -> tuple[float, str] | None:
    return (0.7, "It is a to-do that is marked as done.") if _DONE.match(record.text) else None


@lru_cache(maxsize=256)
def _repository(source: str) -> Path | None:
    folders = Path(source).parents
    return (
        next((folder for folder in folders if (folder / ".git").exists() and folder != Path.home()), None)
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
