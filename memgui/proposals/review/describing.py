"""What approving would change, in words. It is read off the edits, so it cannot differ from what happens."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from memgui.domain import phrases
from memgui.errors import InvalidInputError
from memgui.model import Create, Edit, Record, Update, short_id
from memgui.proposals.case import Case
from memgui.proposals.review import kept_copy
from memgui.util import times

_QUOTED_AT_MOST = 8
_PICKING = "Keeps the one that you pick. The other is archived, or loses that paragraph."
_UNREMARKED = ("text", "archived_reason", "updated_at", "date_estimated", "last_recalled_at", "recall_days")


def awaits_a_pick(case: Case) -> bool:
    """Whether the edits depend on an answer that the user has yet to give."""
    return case.kind.asks_if_true or (case.kind.chooses and not case.keep)


def changes(case: Case, *, quoting: bool) -> list[str]:
    """What approving would do, in sentences.

    Without `quoting`, it leaves out the memories' texts and the new wording, to be shown beside it.
    """
    if case.proposal.state != "pending":
        return []
    if case.kind.preview:
        return list(case.kind.preview)
    if awaits_a_pick(case):
        return [_PICKING, *_quoted(case, "Choice", case.records if quoting else [])]
    now = times.now()
    try:
        edits = case.kind.edits(case, now)
    except InvalidInputError as error:
        return [f"It cannot be approved as it is. {error}"]
    return [*kept_copy.notes(case), *_described(case, edits, now, quoting=quoting)] or ["Changes nothing."]


def _described(case: Case, edits: list[Edit], now: datetime, *, quoting: bool) -> Iterator[str]:
    by_id = {record.id: record for record in case.records}
    for added in (edit.record for edit in edits if isinstance(edit, Create)):
        text = added.text if quoting or added.kind == "fact" else phrases.headline(added, 90)
        yield f"Adds {'an' if added.layer[0] == 'e' else 'a'} {added.layer} memory: “{text}”"
    updates = [edit for edit in edits if isinstance(edit, Update)]
    if archived := [by_id[update.record_id] for update in updates if update.changes.get("archived_reason")]:
        yield f"Archives {phrases.count(len(archived))}. Nothing is erased."
        if quoting and any(record.text != case.suggested for record in archived[:_QUOTED_AT_MOST]):
            yield from _quoted(case, "Archives", archived)
    for edit in (update for update in updates if update.record_id == case.keep or "text" in update.changes):
        before = by_id[edit.record_id]
        if edit.changes.get("text", before.text) != before.text:
            yield _rewording(case, before)
            if quoting:
                yield f"Now: “{case.part(before)}”"
                if before.id == case.keep:
                    yield f"Then: “{case.wording}”"
        for name, new in edit.changes.items():
            if name not in _UNREMARKED and new != (old := getattr(before, name)):
                yield _change(case, name, old, new)
        expiry = edit.changes.get("expires_at")
        if expiry and expiry <= now and edit.changes.get("retention", before.retention) != "forever":
            yield "That date has passed, so the memory expires at once and is archived."


def _quoted(case: Case, lead: str, records: list[Record]) -> Iterator[str]:
    for record in records[:_QUOTED_AT_MOST]:
        where = f" ({remark})" if (remark := kept_copy.remark(case, record)) else ""
        yield f"{lead} {short_id(record.id)}{where}: “{phrases.one_line(case.part(record))}”"
    if len(records) > _QUOTED_AT_MOST:
        yield f"… and {len(records) - _QUOTED_AT_MOST:,} more."


def _rewording(case: Case, record: Record) -> str:
    if record.id == case.keep:
        return case.kind.labels.rewording
    return "Removes that one paragraph from the longer memory."


def _change(case: Case, name: str, old: Any, new: Any) -> str:
    if name == "layer":
        return f"Moves it from the {old} to the {new} layer."
    if case.kind.edits_in_place:
        change = phrases.field_change(name, old, new, whole=True)
        return change[0].upper() + change[1:] if name == "links" else f"Changes its {change}"
    if name == "recall_count":
        return f"The kept memory takes over {phrases.count(new - old, 'recall')}."
    if name != "links":
        return f"The kept memory's {phrases.field_change(name, old, new, whole=True)}"
    gained, dropped = [link for link in new if link not in old], [link for link in old if link not in new]
    if len(gained) == 1 and gained[0].target in case.proposal.record_ids:
        relation = "replaces" if gained[0].type == "supersedes" else "is related to"
        return f"Notes that the kept memory {relation} the other."
    parts = [f"takes over {phrases.count(len(gained), 'link')}"] if gained else []
    if dropped:
        parts.append(f"drops {phrases.count(len(dropped), 'link')} to what is merged into it")
    return f"The kept memory {' and '.join(parts) or 'has its links tidied'}."
