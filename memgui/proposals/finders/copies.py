"""Sorts memories into groups of exact and near-exact copies."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import combinations
from typing import NamedTuple

from memgui.domain import phrases
from memgui.model import Record
from memgui.proposals.case import PairDetails
from memgui.proposals.judge import RULES, context, normalise
from memgui.store.review.findings import Finding

# Fewer words than this lean on their heading, so under another one they are another statement.
_STANDS_ALONE_WORDS = 4
# Every place in a group is checked against every other, which must stay quick under thousands of headings.
_PLACES_AT_MOST = 50
UNCLEAR = " They stand under different headings, so check that they mean the same thing."


class Copies(NamedTuple):
    """Memories that say the same, down to one on its own."""

    records: list[Record]
    unclear: bool = False

    @property
    def speaker(self) -> Record:
        """The one that is compared with other memories."""
        return max(self.records, key=lambda record: (record.origin == "user", record.updated_at))


def collection(record: Record) -> object:
    """What a memory must share with another for the two to be merged."""
    # The same words about another day or session report another event.
    occasion = (record.created_at.date(), record.session_id) if context.is_event(record) else None
    session = record.session_id if record.scope == "session" else None
    # A rule that stands in two agents' files is there on purpose: each reads only its own.
    return record.scope, record.namespace, session, occasion, record.source and record.source.collection


def groups(records: Iterable[Record]) -> Iterator[Copies]:
    same: dict[tuple[str, object, object], list[Record]] = defaultdict(list)
    reduced = cache(normalise.reduced)
    for record in records:
        same[reduced(record.text), collection(record), record.attachments].append(record)
    for (said, *_), alike in same.items():
        yield from _by_heading(alike, said) if len(alike) > 1 else [Copies(alike)]


def _by_heading(records: list[Record], said: str) -> Iterator[Copies]:
    by_place: dict[object, list[Record]] = defaultdict(list)
    for record in records:
        by_place[record.topic, record.field, record.title].append(record)
    stands_alone = len(said.split()) >= _STANDS_ALONE_WORDS
    acceptable = ("same", "unclear") if stands_alone else ("same",)

    def may_join(first: Record, second: Record) -> bool:
        apart = context.relation_as_copies(first, second) == "counterparts"
        return not apart and context.relation(first, second) in acceptable

    found: list[list[list[Record]]] = []
    for here in by_place.values():
        fitting = (
            places
            for places in found[-_PLACES_AT_MOST:]
            if len(places) < _PLACES_AT_MOST and all(may_join(here[0], there[0]) for there in places)
        )
        if (group := next(fitting, None)) is None:
            found.append(group := [])
        group.append(here)
    for group in found:
        unclear = any(
            context.relation_as_copies(place[0], other[0]) == "unclear"
            for place, other in combinations(group, 2)
        )
        yield Copies([record for here in group for record in here], unclear)


def finding(copies: Copies) -> Finding:
    records, unclear = copies
    exact = len({record.text.strip() for record in records}) == 1
    how = (
        "have exactly the same text."
        if exact
        else "say the same; only spacing, emphasis or small words differ."
    )
    return Finding(
        kind="duplicate",
        confidence=0.7 if unclear else 1.0 if exact else 0.95,
        reason=f"{phrases.count(len(records))} {how}{UNCLEAR if unclear else ''}",
        records=records,
        keep=best_copy(records).id,
        needs_choice=unclear,
        details=PairDetails(rules=RULES),
    )


def best_copy(records: list[Record]) -> Record:
    """The copy to keep: the user's own, else the fullest, else the first."""
    texts = {record.text for record in records}
    lengths = {text: len(normalise.reduced(text)) if len(texts) > 1 else 0 for text in texts}
    return max(
        records,
        key=lambda record: (
            record.origin == "user",
            lengths[record.text] + len(record.title or ""),
            bool(record.topic),
        ),
    )
