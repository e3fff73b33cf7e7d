"""The edits that several kinds make when they are approved."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, get_args

from memgui.domain import fields
from memgui.model import (
    MERGED,
    MERGED_INTO,
    Create,
    Edit,
    JournalEntry,
    Link,
    Record,
    Retention,
    Secrecy,
    Update,
    secrecy_rank,
    short_id,
)
from memgui.proposals.case import Case
from memgui.proposals.finders import corrections


def reworded(case: Case) -> dict[str, Any]:
    """The change that gives the kept memory the wording, if it has another."""
    kept = case.kept
    start, end = case.span(kept) or (0, len(kept.text))
    text = kept.text[:start] + case.wording + kept.text[end:]
    return {} if text == kept.text else {"text": text}


def _without_its_part(case: Case, record: Record, reason: str) -> Update:
    start, end = case.span(record) or (0, 0)
    text = f"{record.text[:start].rstrip()}\n\n{record.text[end:].lstrip(chr(10))}".strip("\n")
    return Update(record.id, {"text": text, "updated_at": record.updated_at}, reason=reason)


def merge(case: Case, now: datetime) -> list[Edit]:
    """Folds the other memories into the kept one, and archives them or takes their paragraph out."""
    kept, reason = case.kept, f"merged into {short_id(case.kept.id)}"
    whole = [record for record in case.others if not case.span(record)]
    # A merge is no new content: the memory is as fresh as its latest copy, and no fresher.
    latest = max(
        [kept, *(record for record in whole if not record.date_estimated)],
        key=lambda record: record.updated_at,
    )
    dated = reworded(case) or {"updated_at": latest.updated_at, "date_estimated": latest.date_estimated}
    changes = _merged_fields(kept, whole) | {"secrecy": highest_secrecy(case.records)} | dated
    if not kept.field and (keyed := next((record for record in whole if record.field), None)):
        # So that `get` still finds it.
        changes |= {name: getattr(keyed, name) for name in ("topic", "field", "kind")}
    gone = (
        Update(
            record.id,
            {"archived_reason": MERGED, "links": (*record.links, Link(MERGED_INTO, kept.id))},
            reason=reason,
        )
        for record in whole
    )
    trimmed = (_without_its_part(case, record, reason) for record in case.others if case.span(record))
    return [Update(kept.id, changes, reason="kept in a merge"), *gone, *trimmed]


def _merged_fields(kept: Record, copies: list[Record]) -> dict[str, Any]:
    """The strongest retention, the highest secrecy, and all tags, links and recalls."""
    everyone = [kept, *copies]
    ids = {record.id for record in everyone}
    # A linked memory's metadata tells of its own file, and another file's front matter is not written there.
    described = [record for record in everyone if record is kept or not (kept.linked and record.linked)]
    expiries = [record.expires_at for record in everyone if record.expires_at]
    return {
        "retention": max((record.retention for record in everyone), key=get_args(Retention).index),
        "secrecy": highest_secrecy(everyone),
        "important": any(record.important for record in everyone),
        "trust": max(record.trust for record in everyone),
        "intensity": max(record.intensity for record in everyone),
        "expires_at": max(expiries) if len(expiries) == len(everyone) else None,
        "title": next(
            (record.title for record in everyone if record.title and not corrections.is_correction(record)),
            None,
        ),
        "metadata": {
            name: value for record in reversed(described) for name, value in record.metadata.items()
        },
        "tags": tuple(dict.fromkeys(tag for record in everyone for tag in record.tags)),
        "links": tuple(
            dict.fromkeys(link for record in everyone for link in record.links if link.target not in ids)
        ),
        "attachments": tuple(dict.fromkeys(file for record in everyone for file in record.attachments)),
        "recall_count": sum(record.recall_count for record in everyone),
        "recall_days": max(record.recall_days for record in everyone),
        "last_recalled_at": max(filter(None, (record.last_recalled_at for record in everyone)), default=None),
    }


def highest_secrecy(sources: Sequence[Record | JournalEntry]) -> Secrecy:
    concealed = any(isinstance(source, JournalEntry) and source.concealed for source in sources)
    return "secret" if concealed else max((source.secrecy for source in sources), key=secrecy_rank)


def supersede(case: Case, now: datetime) -> list[Edit]:
    """Archives the other memories, or takes their paragraph out, and links the kept one to them."""
    kept, reason = case.kept, f"superseded by {short_id(case.kept.id)}"
    removals = (
        _without_its_part(case, loser, reason)
        if case.span(loser)
        else Update(loser.id, {"archived_reason": "superseded"}, reason=reason)
        for loser in case.others
    )
    links = [
        # Where the rest of that memory stands, "supersedes" would make a dream offer to archive it.
        Link("related" if case.span(loser) else "supersedes", loser.id)
        for loser in case.others
        if not any(link.target == loser.id for link in kept.links)
    ]
    linked = {"links": (*kept.links, *links)} if links else {}
    return [Update(kept.id, linked | reworded(case), reason="kept over another memory"), *removals]


def archive_as_stale(case: Case, now: datetime) -> list[Edit]:
    return [Update(record.id, {"archived_reason": "stale"}) for record in case.others]


def combine(case: Case, now: datetime, *, title: str, kind: str) -> list[Edit]:
    """Replaces the memories with a new one that holds every word of them."""
    first = case.records[0]
    values: dict[str, Any] = _merged_fields(first, case.records[1:]) | {
        "text": case.wording,
        "title": title,
        "kind": kind,
        "created_at": max(record.updated_at for record in case.records),
        **{name: getattr(first, name) for name in ("scope", "namespace", "topic", "layer")},
    }
    values["links"] = (*values["links"], *(Link("derived_from", record.id) for record in case.records))
    combined = fields.new_record(values, "inferred", now)
    reason = f"combined into {short_id(combined.id)}"
    return [
        Create(combined),
        *(Update(record.id, {"archived_reason": "combined"}, reason=reason) for record in case.records),
    ]
