"""Reading proposals: the queue, and exactly what approving one would change."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from memgui import phrases
from memgui.diff import changed_fields
from memgui.model import Create, Edit, Proposal, Record, Update
from memgui.proposals import effects
from memgui.proposals.effects import Case
from memgui.store import journal, proposals, queries
from memgui.store.database import Store
from memgui.store.proposals import Stored
from memgui.store.transaction import Transaction

_AT_ONCE = 200


class Queue(Struct, frozen=True):
    keys: list[int]
    together: list[str]
    """What one click may approve: of one kind all that need no pick, and otherwise the exact duplicates."""
    counts: dict[str, int]


class Review(Struct, frozen=True):
    case: Case
    effects: list[str]
    """What approving would do, in words. Empty until a needed choice has been made."""
    lost: dict[str, list[str]]
    """By record: the names, numbers and dates that only it has, and that a merge would take out of use."""


def of(tx: Transaction, stored: Iterable[Stored]) -> list[Case]:
    stored = list(stored)
    records = queries.by_id(tx, (one for proposal, _ in stored for one in proposal.record_ids))
    entries = journal.by_id(tx, (one for proposal, _ in stored for one in proposal.entry_ids))
    position = {entry_id: index for index, entry_id in enumerate(entries)}
    return [
        Case(
            proposal,
            details,
            [records[one] for one in proposal.record_ids],
            {one: entries[one] for one in sorted(proposal.entry_ids, key=position.__getitem__)},
            proposal.keep,
        )
        for proposal, details in stored
    ]


def presented(case: Case) -> Proposal:
    return replace(case.proposal, text=case.suggested)


def pending(store: Store) -> list[Proposal]:
    """The most harmful first."""
    with store.read() as tx:
        keys = proposals.pending_keys(tx)
    return [presented(case) for case in each(store, keys)]


def decided(store: Store) -> list[Proposal]:
    """The latest decision first."""
    return [presented(case) for case in each(store, queue(store, decided=True).keys)]


def each(store: Store, keys: Sequence[int]) -> Iterator[Case]:
    """In the order given, and never all in memory."""
    for start in range(0, len(keys), _AT_ONCE):
        found = load(store, some := keys[start : start + _AT_ONCE])
        yield from (found[key] for key in some if key in found)


def queue(store: Store, kind: str | None = None, *, decided: bool = False) -> Queue:
    with store.read() as tx:
        keys = proposals.decided_keys(tx) if decided else proposals.pending_keys(tx, kind)
        return Queue(
            keys, [] if decided else proposals.needing_no_pick(tx, kind), proposals.count_by_kind(tx)
        )


def load(store: Store, keys: Iterable[int]) -> dict[int, Case]:
    with store.read() as tx:
        stored = proposals.by_key(tx, keys)
        return dict(zip(stored, of(tx, stored.values()), strict=True))


def review(store: Store, key: int, keep: str | None = None) -> Review | None:
    if (case := load(store, [key]).get(key)) is None:
        return None
    case = replace(case, keep=keep or case.keep)
    kind = case.proposal.kind
    if (
        case.proposal.state != "pending"
        or kind in ("secret", "outdated")
        or (kind in ("conflict", "similar") and not case.keep)
    ):
        return Review(case, [], {})
    lost = {}
    if kind in ("duplicate", "similar"):
        from memgui.proposals.judge import lost_facts

        lost = {one.id: lost_facts(case.kept.text[:5000], case.part(one)[:5000]) for one in case.others[:20]}
    with store.read() as tx:
        return Review(
            case,
            _described(case, effects.edits(case, tx.now)),
            {key: found for key, found in lost.items() if found},
        )


def _described(case: Case, edits: list[Edit]) -> list[str]:
    """Worked out from the edits themselves, so that it cannot differ from what happens."""
    by_id: dict[str, Record] = {record.id: record for record in case.records}
    lines = [
        f"Adds {'an' if one.record.layer[0] == 'e' else 'a'} {one.record.layer} "
        f"memory: “{phrases.headline(one.record, 90)}”"
        for one in edits
        if isinstance(one, Create)
    ]
    updates = [edit for edit in edits if isinstance(edit, Update)]
    if archived := sum("archived_reason" in edit.changes for edit in updates):
        lines.append(f"Archives {phrases.count(archived)}. Nothing is erased.")
    for edit in (edit for edit in updates if "archived_reason" not in edit.changes):
        before = by_id[edit.record_id]
        changes: dict[str, tuple[Any, Any]] = changed_fields(before, replace(before, **edit.changes))
        if (recalls := edit.changes.get("recall_count", 0)) > before.recall_count:
            changes["recall_count"] = before.recall_count, recalls
        if changes.pop("text", None):
            lines.append(
                "Rewords the original."
                if case.proposal.kind == "correction"
                else "Rewords the memory that is kept."
                if before.id == case.keep
                else "Removes that one paragraph from the longer memory."
            )
        lines += [_change(case, name, *values) for name, values in changes.items()]
    return lines


def _change(case: Case, name: str, old: Any, new: Any) -> str:
    if name == "layer":
        return f"Moves it from the {old} to the {new} layer."
    if name == "recall_count":
        return f"The kept memory takes over {phrases.count(new - old, 'recall')}."
    if name != "links":
        return f"The kept memory's {phrases.field_change(name, old, new)}"
    gained, dropped = [link for link in new if link not in old], [link for link in old if link not in new]
    if len(gained) == 1 and gained[0].target in case.proposal.record_ids:
        relation = "replaces" if gained[0].type == "supersedes" else "is related to"
        return f"Notes that the kept memory {relation} the other."
    parts = [f"takes over {phrases.count(len(gained), 'link')}"] * bool(gained)
    parts += [f"drops {phrases.count(len(dropped), 'link')} to what is merged into it"] * bool(dropped)
    return f"The kept memory {' and '.join(parts) or 'has its links tidied'}."
