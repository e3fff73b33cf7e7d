"""Duplicates, conflicts and look-alikes among memories that are not plain copies."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from memgui.model import Record
from memgui.proposals.case import PairDetails
from memgui.proposals.finders import copies
from memgui.proposals.finders.copies import Copies
from memgui.proposals.judge import RULES, context
from memgui.proposals.judge.comparing import Pair, Unit, comparable_parts, compare
from memgui.store.database import Store
from memgui.store.query import queries, vectors
from memgui.store.review import findings, outlines
from memgui.store.review.findings import Finding
from memgui.util.progress import Progress

if TYPE_CHECKING:
    from memgui.meaning.space import Space

_CHECKED_MEMBERS_AT_MOST = 12
_REPORTED_EVERY = 500
# While a memory is in a proposal of these kinds, it is not put into one of that kind.
_RIVALS = {
    "conflict": ("conflict",),
    "duplicate": ("duplicate",),
    "similar": ("duplicate", "conflict", "similar"),
}

Place = tuple[int, int]
"""A record's key, and the number of one of its paragraphs."""


class Batch(NamedTuple):
    keys: list[int]
    """The records to read, oldest first."""
    pairs: list[tuple[Place, Place, bool]]
    """The statements to judge, and whether nothing else is nearly as close to them."""
    span: tuple[float, float]
    """How far along all pairs it begins and ends, from 0 to 1."""


def find(
    store: Store, batches: Iterable[Batch], space: "Space | None", progress: Progress
) -> Iterator[Finding]:
    """Judges the batches, and yields their duplicates, conflicts and look-alikes.

    One question at a time about a memory: the answer changes what the next would be.
    """
    taken: dict[str, set[str]] = {kind: set() for kind in _RIVALS}

    def is_free(kind: str, records: Iterable[Record]) -> bool:
        return not any(record.id in taken[rival] for record in records for rival in _RIVALS[kind])

    for batch in batches:
        groups, judged = _judged(store, batch, space, progress)
        judged = [
            pair for pair in judged if is_free(pair.verdict.kind, (pair.first.record, pair.second.record))
        ]
        whole = [pair for pair in judged if pair.verdict.kind == "duplicate" and pair.is_whole]
        for finding in chain(
            _cliques(whole, space),
            (copies.finding(group) for group in groups if len(group.records) > 1),
            _series([pair for pair in judged if pair.verdict.kind == "conflict"], space),
            (_finding(pair) for pair in judged if not (pair.verdict.kind == "duplicate" and pair.is_whole)),
        ):
            if is_free(finding.kind, finding.records):
                taken[finding.kind].update(record.id for record in finding.records)
                yield finding


def _judged(
    store: Store, batch: Batch, space: "Space | None", progress: Progress
) -> tuple[list[Copies], list[Pair]]:
    """A batch's groups of copies, and its pairs that call for a question, the surest first."""
    groups, units = _read(store, batch.keys, space)
    order = {place: index for index, place in enumerate(units)}
    listed = list(units.values())
    in_order = sorted(
        (sorted((order[first], order[second])), stand_out)
        for first, second, stand_out in batch.pairs
        if first in order and second in order
    )
    judged: list[tuple[Pair, Finding]] = []
    start, end = batch.span
    for count, ((first, second), stand_out) in enumerate(in_order):
        if count % _REPORTED_EVERY == 0:
            progress.report("Judging close pairs", start + (end - start) * count / len(in_order))
        if pair := compare(listed[first], listed[second], space, stand_out):
            judged.append((pair, _finding(pair)))
    # A pair that was decided must not keep its members from their next-best partners.
    with store.read() as tx:
        still_open = {
            id(question.finding) for question in findings.unsettled(tx, [finding for _, finding in judged])
        }
    asked = (pair for pair, finding in judged if id(finding) in still_open)
    return groups, sorted(asked, key=lambda pair: -pair.verdict.confidence)


def _read(store: Store, keys: list[int], space: "Space | None") -> tuple[list[Copies], dict[Place, Unit]]:
    """Worked out from the records as they are now, which may have changed since the batch was made."""
    with store.read() as tx:
        records = queries.by_key(tx, outlines.free(tx, keys))
        text_ids = vectors.text_ids(tx, keys) if space else {}
    key_of = {record.id: key for key, record in records.items()}
    groups, units = list(copies.groups(records.values())), {}
    for group in groups:
        key = key_of[group.speaker.id]
        rows = space.rows_of(text_ids[key]) if space else range(0)
        for part, text in comparable_parts(group.speaker):
            number = part or 0
            units[key, number] = Unit(group, part, text, rows[number] if number < len(rows) else None)
    return groups, units


def _cliques(pairs: list[Pair], space: "Space | None") -> list[Finding]:
    """Groups in which every member is a duplicate of every other. Being like a third is not enough."""
    group_of: dict[Unit, list[Unit]] = {}
    founding: list[tuple[Pair, list[Unit]]] = []
    for pair in pairs:
        first, second = group_of.get(pair.first, [pair.first]), group_of.get(pair.second, [pair.second])
        if first is second:
            continue
        checks = (
            compare(a, b, space)
            for a in first[:_CHECKED_MEMBERS_AT_MOST]
            for b in second[:_CHECKED_MEMBERS_AT_MOST]
        )
        if len(first) + len(second) == 2 or all(
            pair and pair.verdict.kind == "duplicate" and not pair.unclear for pair in checks
        ):
            if len(first) == 1:
                founding.append((pair, first))
            first += second
            group_of |= dict.fromkeys(first, first)
    findings = []
    for pair, members in founding:
        if group_of[members[0]] is members:
            records = [record for unit in members for record in unit.group.records]
            findings.append(_finding(pair, records, any(unit.group.unclear for unit in members)))
    return findings


def _series(conflicts: list[Pair], space: "Space | None") -> Iterator[Finding]:
    """A value that changed again and again is one proposal, which keeps the latest."""
    group_of: dict[Unit, list[Unit]] = {}
    for pair in (pair for pair in conflicts if pair.is_whole and not _finding(pair).needs_choice):
        first, second = (group_of.setdefault(unit, [unit]) for unit in (pair.first, pair.second))
        if first is not second:
            small, large = sorted((first, second), key=len)
            large += small
            group_of |= dict.fromkeys(small, large)
    for group in {id(group): group for group in group_of.values() if len(group) > 2}.values():
        latest = max(group, key=lambda unit: (unit.record.origin == "user", unit.record.updated_at))
        pairs = (compare(unit, latest, space) for unit in group)
        won = [
            finding
            for finding in (_finding(pair) for pair in pairs if pair and pair.verdict.kind == "conflict")
            if finding.keep == latest.record.id and not finding.needs_choice
        ]
        if len(won) > 1:
            yield replace(won[0], records=[latest.record, *(finding.records[0] for finding in won)])


def _finding(pair: Pair, records: list[Record] | None = None, unclear: bool = False) -> Finding:
    units, verdict, unclear = (pair.first, pair.second), pair.verdict, unclear or pair.unclear
    records = records or [unit.record for unit in units]
    keep, reason = None, verdict.reason
    if verdict.kind == "duplicate":
        # A long memory is not cut for the sake of a short one, unless that is the user's own.
        keep = (
            max(units, key=lambda unit: (unit.record.origin == "user", unit.part is not None)).record
            if not pair.is_whole
            else copies.best_copy(records)
        )
    elif verdict.kind == "conflict":
        keep, why = context.stronger(*records) or (None, "Which is newer is not known, so you choose.")
        reason += f" {why}"
    across = verdict.kind == "conflict" and pair.first.project != pair.second.project
    if unclear:
        reason += copies.UNCLEAR
    if across:
        reason += " One holds everywhere and one in a project, so it may be an exception."
    return Finding(
        kind=verdict.kind,
        confidence=min(verdict.confidence, 0.7) if unclear or across else verdict.confidence,
        reason=reason,
        records=records,
        keep=keep.id if keep else None,
        needs_choice=unclear or across or keep is None,
        details=PairDetails({unit.record.id: unit.part for unit in units if unit.part is not None}, RULES),
    )
