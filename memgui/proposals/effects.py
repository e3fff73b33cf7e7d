"""What approving a proposal does: its list of edits."""

from typing import Any, get_args

from memgui import fields
from memgui.model import MERGED, Edit, Link, Proposal, Record, Retention, Secrecy, Update, short_id


def edits(proposal: Proposal, records: list[Record], keep: str | None, text: str | None) -> list[Edit]:
    kept = next(record for record in records if record.id == keep)
    copies = [record for record in records if record is not kept]
    changes = merged_fields(kept, copies) | (fields.clean_changes({"text": text}) if text is not None else {})
    archived = (
        Update(
            copy.id,
            {"archived_reason": MERGED, "links": (*copy.links, Link("duplicate", kept.id))},
            reason=f"merged into {short_id(kept.id)}",
        )
        for copy in copies
    )
    # A merge is no new content: the memory is as fresh as its latest copy, and no fresher.
    latest = max([kept, *(one for one in copies if not one.date_estimated)], key=lambda one: one.updated_at)
    dated = {"updated_at": latest.updated_at, "date_estimated": latest.date_estimated}
    if changes.get("text", kept.text) != kept.text:
        dated = {}
    return [Update(kept.id, changes | dated, reason="kept in a merge"), *archived]


def merged_fields(kept: Record, copies: list[Record]) -> dict[str, Any]:
    """The strongest retention, the highest secrecy, and all tags, links and recalls."""
    everyone = [kept, *copies]
    ids = {record.id for record in everyone}
    expiries = [record.expires_at for record in everyone if record.expires_at]
    metadata = {name: value for record in reversed(everyone) for name, value in record.metadata.items()}
    return {
        "retention": max((record.retention for record in everyone), key=get_args(Retention).index),
        "secrecy": max((record.secrecy for record in everyone), key=get_args(Secrecy).index),
        "important": any(record.important for record in everyone),
        "trust": max(record.trust for record in everyone),
        "intensity": max(record.intensity for record in everyone),
        "expires_at": max(expiries) if len(expiries) == len(everyone) else None,
        "title": next((record.title for record in everyone if record.title), None),
        "metadata": metadata,
        "tags": tuple(dict.fromkeys(tag for record in everyone for tag in record.tags)),
        "links": tuple(
            dict.fromkeys(link for one in everyone for link in one.links if link.target not in ids)
        ),
        "attachments": tuple(dict.fromkeys(file for record in everyone for file in record.attachments)),
        "recall_count": sum(record.recall_count for record in everyone),
        "recall_days": max(record.recall_days for record in everyone),
        "last_recalled_at": max(filter(None, (record.last_recalled_at for record in everyone)), default=None),
    }
