"""The clock, and times as people type them and as the store keeps them."""

import re
from datetime import UTC, datetime, timedelta

from memgui.errors import InvalidInputError

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
DAY = timedelta(days=1)
MICROSECOND = timedelta(microseconds=1)
MICROS_PER_DAY = DAY // MICROSECOND
# Narrow enough that adding a memory's lifetime, or showing local time, cannot overflow.
_YEARS = range(1970, 3000)
# Unix time in seconds reaches this in the year 5138, so anything larger is in milliseconds.
_MILLISECONDS_FROM = 1e11


def now() -> datetime:
    """The current time in UTC, from the one clock. Call it as `times.now()`, so that tests can move it."""
    return datetime.now(UTC)


def to_micros(moment: datetime) -> int:
    return (moment - EPOCH) // MICROSECOND


def from_micros(micros: int) -> datetime:
    return EPOCH + MICROSECOND * micros


def parse(value: object) -> datetime:
    """A time in UTC from a datetime, Unix time or text. Text without a zone is UTC."""
    try:
        moment = _read(value)
        moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, ArithmeticError):
        raise InvalidInputError(f"“{value!s:.40}” is not a time; write it like 2026-01-15T09:00Z") from None
    if moment.year not in _YEARS:
        raise InvalidInputError(f"“{value!s:.40}” is outside the years {_YEARS[0]} to {_YEARS[-1]}")
    return moment


def parse_end(value: object) -> datetime:
    """Parse the end of a time range. A date alone includes that whole day."""
    whole_day = isinstance(value, str) and not re.search(r":|T[0-9]|[0-9]{9}", value)
    return parse(value) + (DAY - MICROSECOND if whole_day else timedelta())


def parse_as_of(value: str | int | datetime | None) -> datetime | int | None:
    """Parse a moment in history: a whole number is an event's `seq`, anything else a time."""
    if value is None:
        return None
    if isinstance(value, str) and re.fullmatch(r"20[0-9]{2}[01][0-9][0-3][0-9]|[0-9]{10,}", value):
        raise InvalidInputError(
            f"“{value:.40}” could be a time or an event's seq; write a time like 2026-01-15"
        )
    if isinstance(value, int) or (isinstance(value, str) and re.fullmatch(r"[0-9]+", value)):
        return int(value)
    return parse(value)


def _read(value: object) -> datetime:
    if isinstance(value, str):
        try:
            return datetime.fromisoformat(value)
        except ValueError:
            return _read_spelled(value.strip())
    if isinstance(value, datetime):
        return value
    if isinstance(value, int | float) and not isinstance(value, bool):
        return EPOCH + timedelta(seconds=value / 1000 if value > _MILLISECONDS_FROM else value)
    raise ValueError


def _read_spelled(text: str) -> datetime:
    from dateutil import parser

    if re.fullmatch(r"[0-9]{9,13}(\.[0-9]+)?", text):
        return _read(float(text))
    # Two readings that agree prove that no part was missing, and that day and month are not in doubt.
    year_first = bool(re.match(r"[0-9]{4}\D", text))
    readings = {
        parser.parse(text, default=default, dayfirst=day_first and not year_first, tzinfos=_zone)
        for default, day_first in ((EPOCH, False), (EPOCH.replace(1972, 3, 3), True))
    }
    if len(readings) > 1:
        raise InvalidInputError(f"“{text:.40}” could be more than one date; write it like 2026-01-15")
    return readings.pop()


def _zone(name: str | None, offset: int | None) -> int:
    if name and offset is None:
        raise InvalidInputError(f"the time zone “{name}” is ambiguous; give an offset such as +01:00")
    return offset or 0
