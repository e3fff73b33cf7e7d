"""Calendar days as people write them in headings and in the names of files and folders."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

from memgui.util.words import compiled_later

_MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_IN_OTHER_LANGUAGES = (  # German, Dutch, French, Spanish, Portuguese and Italian
    "januar jänner januari janvier enero janeiro gennaio",
    "februar februari février febrero fevereiro febbraio",
    "märz maart mars marzo março",
    "avril abril aprile",
    "mai mei mayo maio maggio",
    "juni juin junio junho giugno",
    "juli juillet julio julho luglio",
    "augustus août agosto",
    "sept septembre septiembre setembro settembre",
    "oktober octobre octubre outubro ottobre",
    "novembre noviembre novembro",
    "dezember décembre diciembre dezembro dicembre",
)
_MONTH_NUMBERS = {
    name: number
    for number, (english, others) in enumerate(zip(_MONTHS, _IN_OTHER_LANGUAGES, strict=True), 1)
    for name in (english, english[:3], *others.split())
}
_YEAR = r"(?P<year>19[7-9]\d|20\d\d)"
_NAME = rf"(?P<month>{'|'.join(_MONTH_NUMBERS)})(?![a-z])\.?"
_MONTH = r"(?P<month>\d\d?)"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|º)?"
_GAP = r"[-_ /]"
_DAYS = [
    compiled_later(rf"(?i)(?<!\d)(?<!\d\.){pattern}(?!\d)")
    for pattern in (
        rf"{_YEAR}(?P<gap>[-_./ ]){_MONTH}(?:(?P=gap)|/){_DAY}",
        rf"{_YEAR}/{_MONTH}[-_.]{_DAY}",
        rf"{_YEAR}(?P<month>\d\d)/?(?P<day>\d\d)(?:[0-2]\d[0-5]\d(?:[0-5]\d)?)?",
        rf"{_YEAR} ?[年년][ /]?{_MONTH} ?[月월][ /]?{_DAY} ?[日일号]?",
        rf"{_YEAR}{_GAP}(?:\d\d[-_ ])?{_NAME}{_GAP}{_DAY}",
        rf"{_DAY}\.?(?: of| de)?{_GAP}?{_NAME}(?:,| del?)?{_GAP}?{_YEAR}",
        rf"(?<![a-z]){_NAME}{_GAP}?{_DAY},?{_GAP}{_YEAR}",
        rf"(?P<day>\d\d?)\.{_MONTH}\.{_YEAR}",  # with dots, the day comes first everywhere
        rf"(?P<either>\d\d?)(?P<gap>[-_/])(?P<other>\d\d?)(?P=gap){_YEAR}",
    )
]
_WHOLE_MONTHS = [
    compiled_later(rf"(?i)(?<!\d)(?<!\d\.){pattern}(?![-_./]?\d)")
    for pattern in (
        rf"{_YEAR}(?:/|[-_](?=\d\d)){_MONTH}(?:[-_ ](?:{'|'.join(_MONTHS)}))?",
        rf"{_YEAR} ?[年년]/?{_MONTH} ?[月월]",
        rf"{_YEAR}{_GAP}{_NAME}",
        rf"(?<![a-z]){_NAME},?{_GAP}{_YEAR}",
    )
]
_HAS_YEAR = re.compile(r"19[7-9]\d|20\d\d")

_WEEKDAY = r"(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?\b\W*)?"
_BEGINS = compiled_later(rf"(?i)[\W_]*{_WEEKDAY}")
_SET_APART = compiled_later(rf"(?i)(?:[(\[（【,，|·—–]| -)[\s*_]*{_WEEKDAY}\Z")
_WRITTEN = compiled_later(
    r"(?i)(?:\b(?:updated?|added|written|created|recorded|noted|logged|learned|decided|done|completed|as of"
    r"|notes?|session|log|journal|entry|diary|memory|status|summary|stand-?up|meeting|retro|addendum|stand"
    r"|sprint|iteration|day|week|changes|fix(?:es|ed)|lessons|learnings|findings|decisions|progress"
    r"|\w+ed(?= on\b))"
    rf"(?: #?\d{{1,4}}\b)?(?: (?:on|from|of|for))?|更新|记录|日志|記録|メモ|\A\W*date)\W*{_WEEKDAY}\Z"
)
_DUE = compiled_later(
    r"(?i)\b(?:deadlines?|due(?! to)|until|expir\w+|target date|planned|scheduled|expected|upcoming|eol"
    r"|end of life|birthdays?|born|frist|termine?|échéance|plazo|prazo|scadenza|дедлайн|срок)\b"
    r"|截止|期限|締め?切|予定|마감"
)
# After a date, these only describe a noun of that day's notes, as in "token expiry bug".
_DESCRIBING = compiled_later(
    r"(?i)\b(?:expir(?:y|ed|ation)|scheduled|expected) (?!(?:for|of|on|at|by|in|to|date)\b)(?=\w)"
)
_VERSIONED = compiled_later(
    r"(?i)\b(?:api|protocol|spec|specification|standard|schema|sdk|version|revision|edition)\W*\Z"
)
# After one of these a date is the event's. After a date, they are what that day's notes are about.
_EVENT = compiled_later(
    r"(?i)\b(?:next|milestones?|goals?|launch|go-live|ends|sunset|cut-?off|freeze|anniversary|api version)\b"
)
_PLANS = compiled_later(
    r"(?i)\W*(?:\w+ )?(?:roadmap|schedule|calendar|milestones|deadlines|dates)\W*|\W*upcoming\b.*"
)
_REVISED = compiled_later(r"(?i)\b(?:updated|added|written|as of)(?: on)?\W*\Z")


class Day(NamedTuple):
    start: datetime
    """Its midnight in UTC, which is how the store has a day without a time."""
    span: tuple[int, int]
    """Where it stands in the text."""
    is_month: bool = False
    """Only the month is given, and `start` is its first day."""


def find(text: str) -> list[Day]:
    """The days in a text, or else the months. `03/04/2025` could be two days, and so is none."""
    if not _HAS_YEAR.search(text):
        return []
    return sorted(_matching(text, _DAYS), key=lambda day: day.span) or list(_matching(text, _WHOLE_MONTHS))


def in_path(folders: Sequence[str], name: str) -> Day | None:
    """The day in a file's name, or in its name and the folders above it: `2025/03/04.md`.

    The span counts from the start of the name, so it is negative for a day that begins in a folder.
    """
    above = "".join(f"{folder}/" for folder in folders)
    found = find(name)
    if not found or found[0].is_month:
        shifted = (
            day._replace(span=(day.span[0] - len(above), day.span[1] - len(above)))
            for day in find(above + name)
        )
        found = list(shifted)[::-1]
    return found[0] if found else None


def is_date(folders: Sequence[str]) -> bool:
    """Whether the last of these folders only gives a year, a month or a day."""
    for size in range(1, min(len(folders), 3) + 1):
        text = "/".join(folders[-size:])
        if re.fullmatch(r"20[0-3]\d[年년]?", text) or any(day.span == (0, len(text)) for day in find(text)):
            return True
    return False


def in_heading(heading: str, *, sure: bool = False) -> Day | None:
    """The day on which a heading says that its notes were written. A deadline or a version is none.

    A date that is only set apart, as in "Audit (2025-03-30)", does not count where one must be `sure`.
    """
    found = find(heading)
    if len({day.start for day in found}) != 1:
        return None
    day = found[0]
    before = heading[: day.span[0]]
    if _REVISED().search(before):
        return day
    is_set_apart = not sure and _SET_APART().search(before) and not _VERSIONED().search(before)
    is_dateline = _BEGINS().fullmatch(before) or _WRITTEN().search(before) or is_set_apart
    is_due = _DUE().search(before + _DESCRIBING().sub("", heading[day.span[0] :]))
    return day if is_dateline and not (is_due or _EVENT().search(before)) else None


def lists_plans(heading: str) -> bool:
    """Whether the dates in the headings under this one are those of plans."""
    return bool(_PLANS().fullmatch(heading))


def _matching(text: str, patterns: Sequence[Callable[[], re.Pattern[str]]]) -> Iterator[Day]:
    for pattern in patterns:
        for found in pattern().finditer(text):
            parts = found.groupdict()
            if "either" in parts:
                month, day = sorted((int(parts["either"]), int(parts["other"])))
                if month < day <= len(_MONTHS):
                    continue
            else:
                month, day = _month_number(parts["month"]), int(parts.get("day", 1))
            with suppress(ValueError):
                start = datetime(int(parts["year"]), month, day, tzinfo=UTC)
                yield Day(start, found.span(), not parts.keys() & {"day", "either"})


def _month_number(written: str) -> int:
    if written.isdecimal():
        return int(written)
    return _MONTH_NUMBERS.get(written.lower(), 0)
