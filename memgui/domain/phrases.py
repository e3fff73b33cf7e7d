"""Wording that the core and the front ends share."""

import re
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import msgspec

from memgui.domain.diff import changed_fields
from memgui.model import (
    AUTO_APPROVAL,
    DEFAULT_NAMESPACE,
    EXPIRED,
    TOPIC_SEPARATOR,
    Attachment,
    Event,
    Link,
    Record,
    short_id,
)
from memgui.util import times


def count(number: int, noun: str = "memory") -> str:
    plural = re.sub(r"(?<=[^aeiou])y$", "ie", noun) + "s"
    return f"{number:,} {noun if number == 1 else plural}"


def file_size(size: float) -> str:
    for unit in ("bytes", "kB", "MB"):
        if size < 1000:
            return f"{size:.{int(unit != 'bytes' and size < 10)}f} {unit}"
        size /= 1000
    return f"{size:.1f} GB"


def day(moment: datetime) -> str:
    """ "14 Nov" in local time, with the year unless it is this one."""
    return _date(moment if _is_whole_day(moment) else moment.astimezone())


def _date(local: datetime) -> str:
    year = "" if local.year == times.now().astimezone().year else f" {local.year}"
    return f"{local.day} {local:%b}{year}"


def day_and_time(moment: datetime) -> str:
    return day(moment) if _is_whole_day(moment) else instant(moment)


def instant(moment: datetime) -> str:
    """ "14 Nov, 09:30" in local time, for a moment at which something takes effect."""
    local = moment.astimezone()
    return f"{_date(local)}, {local:%H:%M}"


def _is_whole_day(moment: datetime) -> bool:
    """A date that came without a time is stored as its midnight in UTC, and is that day in every zone."""
    return not times.to_micros(moment) % times.MICROS_PER_DAY


def relative(moment: datetime) -> str:
    """ "2 h ago" or "in 4 days" when it is near, else the date."""
    return _near(moment) or day(moment)


def due(moment: datetime) -> str:
    """`relative` for something that is still to be done, and so is "now" once its time has come."""
    return relative(moment) if moment > times.now() else "now"


def _near(moment: datetime) -> str | None:
    distance, today = moment - times.now(), times.now().astimezone().date()
    if _is_whole_day(moment) and moment.date() <= today and not (distance := moment.date() - today):
        return "today"
    ahead, span = distance > timedelta(), abs(distance)
    minutes = round(span / timedelta(minutes=1))
    if minutes < 1:
        return "now" if ahead else "just now"
    if minutes < 60:
        amount = f"{minutes} min"
    elif minutes < 24 * 60:
        amount = f"{round(minutes / 60)} h"
    elif span < timedelta(days=45 if ahead else 7):
        amount = count(round(span / times.DAY), "day")
    else:
        return None
    return f"in {amount}" if ahead else f"{amount} ago"


def ago(moment: datetime) -> str:
    """`relative` for use inside a sentence: "2 h ago", or "on 14 Nov"."""
    return _near(moment) or f"on {day(moment)}"


def changed(record: Record) -> str:
    """When a memory last changed, marked where that is only an estimate."""
    return f"≈ {day(record.updated_at)}" if record.date_estimated else relative(record.updated_at)


def place(record: Record) -> str:
    """Where a memory belongs: "shop-api › Payments"."""
    owner = record.scope if record.namespace == DEFAULT_NAMESPACE else record.namespace
    topics = record.topic.split(TOPIC_SEPARATOR) if record.topic else []
    return " › ".join([owner, *topics, *filter(None, [record.field])])


def short_place(record: Record) -> str:
    """`place` with only the last heading, for a list."""
    parts = place(record).removesuffix(f" › {record.title}").split(" › ")
    return " › ".join([parts[0], *parts[1:][-2 if record.field else -1 :]])


def outlook(record: Record, seen_at: datetime | None = None) -> str:
    """What lies ahead of a memory, as of now or another moment."""
    if record.archived_reason:
        return "archived" if record.archived_reason == "archived" else f"archived: {record.archived_reason}"
    if record.fades_at is None:
        return "frozen by a legal hold" if record.legal_hold else "kept forever"
    if record.linked and not record.expires_at:
        return "since last change"
    if record.expires_at:
        return f"expires on {instant(record.expires_at)}"
    if record.retention == "session":
        return "kept for its session, 24 hours at most"
    about = "about" if record.date_estimated and not record.last_recalled_at else "on"
    if record.fades_at <= (seen_at or times.now()):
        return f"faded {about} {day(record.fades_at)}"
    return f"fades {about} {day(record.fades_at)} if unused"


def properties(record: Record) -> dict[str, str]:
    """A memory's lesser fields, where they have something to say."""
    recalled = f", last {relative(record.last_recalled_at)}" if record.last_recalled_at else ""
    estimated = " (estimated from the file's modification time)" if record.date_estimated else ""
    described = {
        "Changed": day_and_time(record.updated_at) + estimated,
        "Recalled": count(record.recall_count, "time") + recalled if record.recall_count else "",
        "Retention": record.retention + ", important" * record.important,
        "Origin": f"{record.origin}, trust {record.trust:.0%}",
        "Secrecy": "" if record.secrecy == "public" else record.secrecy,
        "Tags": ", ".join(record.tags),
        "Session": record.session_id or "",
        "Source": in_file(record.source.path, record.source.line) if record.source else "",
        "Metadata": "; ".join(
            f"{name}: {value}"
            for name, value in record.metadata.items()
            if not name.startswith("_cerememory")
        ),
    }
    return {name: value for name, value in described.items() if value}


ACTIONS = {
    "remember": "created",
    "supersede": "edited",
    "amend": "changed",
    "retain": "retention changed",
    "merge": "merged",
    "retract": "archived",
    "revive": "brought back",
    "hold": "put on legal hold",
    "release": "released from hold",
    "forget": "forgotten",
}


ORIGINS = {
    "user": "written by you",
    "agent": "written by an agent",
    "inferred": "inferred",
    "imported": "imported",
}
_RELATIONS = {
    "related": ("related to", "related to"),
    "supersedes": ("supersedes", "superseded by"),
    "duplicate": ("duplicate of", "has the duplicate"),
    "merged_into": ("merged into", "took in"),
    "derived_from": ("derived from", "source of"),
}


def relation(link_type: str, *, outgoing: bool) -> str:
    """A link's type as read from one of its ends."""
    forward, backward = _RELATIONS.get(link_type, (f"{link_type} →", f"← {link_type}"))
    return forward if outgoing else backward


def count_both(records: int, entries: int) -> str:
    """ "2 memories and 1 journal entry", leaving out what there is none of."""
    parts = [count(records)] if records or not entries else []
    if entries:
        parts.append(count(entries, "journal entry"))
    return " and ".join(parts)


def actor(name: str) -> str:
    return "you" if name == "user" else name


def happened(event: Event) -> str:
    """ "edited by you in the window", with the reason if there is one."""
    if event.after and event.after.archived_reason == EXPIRED and event.action == "retract":
        return "expired"
    what = ACTIONS.get(event.action, event.action)
    through = {"window": "", "cli": " on the command line", "api": " through the API"}.get(
        event.tool, f" ({event.tool})"
    )
    if event.tool == "sync":
        what = "first seen" if event.before is None else what
        where = f" in {Path(event.after.source.path).name}" if event.after and event.after.source else ""
        return f"{what}{where}" if event.before is None else f"{what}{where} by {event.actor}"
    if event.source and event.step_purpose == "save":
        return f"saved to {Path(event.source).name} by {actor(event.actor)}"
    if event.source and event.step_purpose not in ("undo", "redo"):
        what = "imported" if event.before is None else "updated"
        return f"{what} from {Path(event.source).name} by {actor(event.actor)}"
    why = event.reason or (event.step_label if event.step_purpose in ("undo", "redo", "revert") else None)
    if event.tool == AUTO_APPROVAL.tool:
        through = ", under the auto-approve setting"
    elif event.step_purpose == "unreviewed":
        through += ", approved without review"
    return f"{what} by {actor(event.actor)}{through}" + (f" · {why}" if why else "")


def field_changes(before: Record, after: Record) -> list[str]:
    """ "retention: standard → forever" for each changed field but the text and those an action implies."""
    changes = changed_fields(before, after)
    return [
        field_change(name, *changes[name])
        for name in changes
        if name not in ("text", "archived_reason", "legal_hold")
    ]


_FIELD_NAMES = {
    "expires_at": "expiry date",
    "created_at": "creation date",
    "updated_at": "date of last change",
    "last_recalled_at": "last recall",
    "recall_count": "number of recalls",
    "archived_reason": "reason for archiving",
    "session_id": "session",
    "important": "mark as important",
}


def field_change(name: str, old: Any, new: Any, *, whole: bool = False) -> str:
    """With `whole`, no part of a value is left out."""
    if name == "links":
        moved = {
            "added": [one for one in new if one not in old],
            "removed": [one for one in old if one not in new],
        }
        shown = _whole if whole else _value
        said = (f"links {how}: {shown(tuple(links))}" for how, links in moved.items() if links)
        return "; ".join(said) or "links reordered"
    before, after = map(_whole if whole else _value, (old, new))
    if before == after:  # they differ in a part that would not show
        before, after = (one_line(_whole(value), 1000) for value in (old, new))
    return f"{_FIELD_NAMES.get(name, name.replace('_', ' '))}: {before} → {after}"


def _whole(value: object) -> str:
    match value:
        case str() if value:
            return value
        case tuple() if value:
            return ", ".join(map(_whole, value))
        case dict() if value:
            return msgspec.json.encode(value).decode()
    return _value(value)


def _value(value: object) -> str:
    match value:
        case None | () | "":
            return "none"
        case bool():
            return "yes" if value else "no"
        case datetime():
            return instant(value)
        case Link():
            return f"{relation(value.type, outgoing=True)} {short_id(value.target)}"
        case Attachment():
            return value.name
        case tuple() | dict():
            return one_line(", ".join(map(_value, value)), 80) or "none"
    return one_line(str(value), 80)


_BLOCK_MARKS = re.compile(r"^\s*(?:(?:```|~~~).*|[-:| ]{3,}$|(?:[-*+>]|#{1,6})\s+)", re.MULTILINE)
_INLINE_MARKS = re.compile(r"(`[^`\n]+`)|\*\*(\S.*?)\*\*|!?\[([^\]\n]+)\]\([^)\s]*\)")


def one_line(text: str, limit: int = 300) -> str:
    """The start of Markdown as one line of text. Backticks stay, so that code can be told apart."""
    plain = _BLOCK_MARKS.sub("", text[: limit * 3])
    plain = " ".join(_INLINE_MARKS.sub(lambda match: match[1] or match[2] or match[3], plain).split())
    plain = plain or " ".join(text[: limit * 3].split())
    return plain if len(plain) <= limit else plain[: limit - 1].rstrip() + "…"


def headline(record: Record, limit: int = 300) -> str:
    return one_line(record.title or record.text, limit)


def in_file(file: str, line: int) -> str:
    """A memory has no line until it is written to its file."""
    return f"{file}, line {line}" if line else file
