"""Finds exact and near-exact copies."""

from collections import defaultdict
from collections.abc import Iterator

from memgui import browsing, phrases
from memgui.model import Query, Record
from memgui.progress import Progress
from memgui.proposals import context, wording
from memgui.store.database import Store
from memgui.store.proposals import Finding

# Fewer words than this lean on their heading, so under another one they are another statement.
_STANDS_ALONE_WORDS = 4
_GROUPS_AT_ONCE = 500


def find(store: Store, query: Query, progress: Progress) -> Iterator[Finding]:
    first_with: dict[int, int] = {}
    copies: dict[int, list[int]] = defaultdict(list)
    for key, record in browsing.scan(store, query, "Looking for duplicates", progress):
        if not record.legal_hold and (first := first_with.setdefault(hash(_identity(record)), key)) != key:
            copies[first].append(key)
    groups = [[first, *rest] for first, rest in copies.items()]
    for start in range(0, len(groups), _GROUPS_AT_ONCE):
        batch = groups[start : start + _GROUPS_AT_ONCE]
        loaded = browsing.load(store, [key for group in batch for key in group])
        same: dict[object, list[Record]] = defaultdict(list)
        for record in loaded.values():  # by identity itself, since hashes collide and records get edited
            if record.state == "active" and not record.legal_hold:
                same[_identity(record)].append(record)
        for records in same.values():
            yield from _findings(records)


def _identity(record: Record) -> object:
    # The same words about another day or session report another event.
    occasion = (
        (record.created_at.date(), record.session_id) if record.layer in ("episodic", "working") else None
    )
    session = record.session_id if record.scope == "session" else None
    return record.scope, record.namespace, session, occasion, record.attachments, wording.reduced(record.text)


def _findings(records: list[Record]) -> Iterator[Finding]:
    by_place: dict[object, list[Record]] = defaultdict(list)
    for record in records:
        by_place[record.topic, record.field, record.title].append(record)
    stands_alone = len(wording.reduced(records[0].text).split()) >= _STANDS_ALONE_WORDS
    acceptable = ("same", "unclear") if stands_alone else ("same",)
    groups: list[list[list[Record]]] = []
    for here in by_place.values():
        fitting = (g for g in groups if all(context.relation(here[0], there[0]) in acceptable for there in g))
        if (group := next(fitting, None)) is None:
            groups.append(group := [])
        group.append(here)
    for group in groups:
        members = [record for here in group for record in here]
        if len(members) > 1:
            yield _finding(
                members, any(context.relation(a[0], b[0]) == "unclear" for a in group for b in group)
            )


def _finding(records: list[Record], unclear: bool) -> Finding:
    exact = len({record.text.strip() for record in records}) == 1
    reason = f"{phrases.count(len(records))} " + (
        "have exactly the same text."
        if exact
        else "say the same; only case, punctuation or small words differ."
    )
    if unclear:
        reason += " They stand under different headings, so check that they mean the same thing."
    return Finding(
        kind="duplicate",
        confidence=0.7 if unclear else 1.0 if exact else 0.95,
        reason=reason,
        records=records,
        keep=best_copy(records).id,
        needs_choice=unclear,
    )


def best_copy(records: list[Record]) -> Record:
    """The user's own, else the fullest, else the first."""
    return max(
        records,
        key=lambda one: (
            one.origin == "user",
            len(wording.reduced(one.text)) + len(one.title or ""),
            bool(one.topic),
        ),
    )
