"""Duplicates, conflicts and look-alikes among memories that are not plain copies."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import combinations
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from memgui import words
from memgui.model import DEFAULT_NAMESPACE, Record
from memgui.progress import Progress
from memgui.proposals import candidates, context, wording
from memgui.proposals.finders import copies
from memgui.proposals.finders.copies import Copies
from memgui.proposals.finders.corrections import is_correction
from memgui.proposals.judge import Verdict, judge
from memgui.proposals.judge.statement import Statement
from memgui.store.findings import Finding

if TYPE_CHECKING:
    from memgui.meaning.space import Space

_LONGEST_JUDGED = 1200
_LONGEST_PARAPHRASE = 220
_PARAGRAPH_WORDS_AT_LEAST = 4
_CHECKED_MEMBERS_AT_MOST = 12
# Written side by side by one author, two statements must be closer than this to be worth a question.
_SAME_FILE_CLOSENESS = 0.8
_PASSAGE_CLOSENESS = 0.9
# While a memory is in a proposal of these kinds, it is not put into one of that kind.
_RIVALS = {
    "conflict": ("conflict",),
    "duplicate": ("duplicate",),
    "similar": ("duplicate", "conflict", "similar"),
}


class Unit:
    """What is compared: a group of copies, or one paragraph of a long memory."""

    def __init__(self, group: Copies, record: Record, part: int | None, text: str, row: int | None) -> None:
        self.group, self.record, self.part, self.text, self.row = group, record, part, text, row
        self.terms = candidates.terms(text)
        everywhere = record.scope == "user" and record.namespace == DEFAULT_NAMESPACE
        self.project = None if everywhere else record.namespace
        keyed = record.field and part is None
        self.subject = (copies.collection(record), record.topic, record.field, record.kind) if keyed else None

    @cached_property
    def statement(self) -> Statement:
        return Statement(self.text)


class _Pair(NamedTuple):
    first: Unit
    second: Unit
    verdict: Verdict
    unclear: bool


def find(
    records: list[Record],
    text_ids: dict[str, int],
    space: "Space | None",
    is_open: Callable[[list[Finding]], list[bool]],
    progress: Progress,
) -> Iterator[Finding]:
    """`is_open` says of each finding whether it has not been decided before."""
    groups = list(copies.groups(records))
    talk = context.talk(records)
    units = [
        unit for group in groups if group.records[0].id not in talk for unit in _units(group, text_ids, space)
    ]
    judged = []
    close = sorted(_close_pairs(units, space, progress).items())
    for count, ((first, second), stand_out) in enumerate(close):
        if count % 2000 == 0:
            progress.report("Judging close pairs", count / len(close))
        if pair := _judged(units[first], units[second], space, stand_out):
            judged.append(pair)
    judged.sort(key=lambda pair: -pair.verdict.confidence)
    # A pair that was decided must not keep its members from their next-best partners.
    judged = [
        pair
        for pair, still in zip(judged, is_open([_finding(pair) for pair in judged]), strict=True)
        if still
    ]

    merged = _cliques(
        [pair for pair in judged if pair.verdict.kind == "duplicate" and _is_whole(pair)], space
    )
    taken = {record.id for finding in merged for record in finding.records}
    yield from merged
    yield from (
        copies.finding(group)
        for group in groups
        if len(group.records) > 1 and group.records[0].id not in taken
    )
    series = list(_series([pair for pair in judged if pair.verdict.kind == "conflict"], space))
    yield from series
    taken_by_kind = {
        "duplicate": taken | {one.id for group in groups if len(group.records) > 1 for one in group.records},
        "conflict": {record.id for finding in series for record in finding.records},
        "similar": set(),
    }
    for pair in judged:
        # One question at a time about a memory: the answer changes what the next would be.
        kind, ids = pair.verdict.kind, {pair.first.record.id, pair.second.record.id}
        if not (kind == "duplicate" and _is_whole(pair)) and not any(
            ids & taken_by_kind[one] for one in _RIVALS[kind]
        ):
            taken_by_kind[kind].update(ids)
            yield _finding(pair)


def _is_whole(pair: _Pair) -> bool:
    return pair.first.part is None and pair.second.part is None


def _units(group: Copies, text_ids: dict[str, int], space: "Space | None") -> Iterator[Unit]:
    record = max(group.records, key=lambda one: (one.origin == "user", one.updated_at))
    if is_correction(record) or record.kind in ("summary", "session_summary"):
        return
    rows = space.rows_of(text_ids[record.id]) if space else range(0)
    spans = words.paragraphs(record.text)
    for part, (start, end) in enumerate(spans):
        text = record.text[start:end]
        stands_alone = (
            len(text.split()) >= _PARAGRAPH_WORDS_AT_LEAST
            and not text.startswith(("#", "```", "|"))
            and not text.endswith((":", ":**"))
        )
        if len(text) <= _LONGEST_JUDGED and (len(spans) == 1 or stands_alone):
            yield Unit(
                group,
                record,
                part if len(spans) > 1 else None,
                text,
                rows[part] if part < len(rows) else None,
            )


def _close_pairs(units: list[Unit], space: "Space | None", progress: Progress) -> dict[tuple[int, int], bool]:
    """Each pair worth judging, and whether it stands out."""
    progress.report("Comparing memories by words")
    pairs = candidates.by_words([unit.terms for unit in units])
    by_subject: dict[object, list[int]] = defaultdict(list)
    by_project: dict[str | None, list[int]] = defaultdict(list)
    for index, unit in enumerate(units):
        if unit.subject:
            by_subject[unit.subject].append(index)
        if unit.row is not None:
            by_project[unit.project].append(index)
    for same in by_subject.values():
        pairs.update(combinations(same[-_CHECKED_MEMBERS_AT_MOST:], 2))
    if space is None:
        return dict.fromkeys(pairs, False)
    closeness: dict[tuple[int, int], float] = {}
    for project, own in by_project.items():
        indexes = own if project is None else by_project.get(None, []) + own
        vectors = space.unit([units[index].row for index in indexes])
        for first, second, value in candidates.by_vectors(vectors, len(indexes) - len(own), progress):
            low, high = sorted((indexes[first], indexes[second]))
            closeness[low, high] = value
    return dict.fromkeys(pairs, False) | candidates.notable(closeness, len(units))


def _judged(first: Unit, second: Unit, space: "Space | None", stand_out: bool = False) -> _Pair | None:
    one, other = first.record, second.record
    same_subject = first.subject is not None and first.subject == second.subject
    if one is other or not (same_subject or _may_matter(first, second)):
        return None
    mergeable = copies.collection(one) == copies.collection(other) and one.attachments == other.attachments
    if (
        not (mergeable or _may_conflict(first, second))
        or (relation := context.relation(one, other)) == "counterparts"
    ):
        return None
    if relation == "unclear" and first.statement.lacks_subject() and second.statement.lacks_subject():
        return None
    closeness = None
    if space and first.row is not None and second.row is not None:
        closeness = float(space.unit(first.row) @ space.unit(second.row))
    verdict = judge(first.statement, second.statement, closeness, stand_out=stand_out)
    if (
        verdict
        and verdict.kind == "duplicate"
        and wording.reduced(first.text) == wording.reduced(second.text)
    ):
        if first.part is None and second.part is None:
            return None  # plain copies, which their headings keep apart
        verdict = Verdict("duplicate", 0.9, "A paragraph says again what another memory says.")
    if same_subject and (verdict is None or verdict.kind == "similar"):
        verdict = Verdict("conflict", 0.85, f"They give different values for “{one.field}”.")
    if verdict is None or not (_may_conflict(first, second) if verdict.kind == "conflict" else mergeable):
        return None
    if (verdict.kind == "similar" or verdict.by_meaning_only) and not _worth_asking(
        first, second, verdict, closeness or 0, relation
    ):
        return None
    return _Pair(first, second, verdict, relation == "unclear")


def _may_matter(first: Unit, second: Unit) -> bool:
    """Long texts count only where they share most of their words, which is quick to see."""
    if max(len(first.text), len(second.text)) <= _LONGEST_PARAPHRASE:
        return True
    return len(first.terms & second.terms) * 2 >= max(len(first.terms), len(second.terms))


def _may_conflict(first: Unit, second: Unit) -> bool:
    both_hold = first.project == second.project or None in (first.project, second.project)
    return both_hold and not any(
        context.is_event(one) or one.scope == "session" for one in (first.record, second.record)
    )


def _worth_asking(first: Unit, second: Unit, verdict: Verdict, closeness: float, relation: str) -> bool:
    one, other = first.record, second.record
    if context.is_event(one) or not (first.part is second.part is None) or "\n" in first.text + second.text:
        return closeness >= _PASSAGE_CLOSENESS
    side_by_side = (
        one.source and other.source and one.source.path == other.source.path and one.topic and other.topic
    )
    if side_by_side or relation == "unclear":
        return closeness >= _SAME_FILE_CLOSENESS and (verdict.by_meaning_only or relation == "same")
    return True


def _cliques(pairs: list[_Pair], space: "Space | None") -> list[Finding]:
    """Groups in which every member is a duplicate of every other. Being like a third is not enough."""
    group_of: dict[Unit, list[Unit]] = {}
    founding: list[tuple[_Pair, list[Unit]]] = []
    for pair in pairs:
        first, second = group_of.get(pair.first, [pair.first]), group_of.get(pair.second, [pair.second])
        if first is second:
            continue
        checks = (
            _judged(a, b, space)
            for a in first[:_CHECKED_MEMBERS_AT_MOST]
            for b in second[:_CHECKED_MEMBERS_AT_MOST]
        )
        if len(first) + len(second) == 2 or all(
            one and one.verdict.kind == "duplicate" and not (one.unclear or one.verdict.by_meaning_only)
            for one in checks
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


def _series(conflicts: list[_Pair], space: "Space | None") -> Iterator[Finding]:
    """A value that changed again and again is one proposal, which keeps the latest."""
    group_of: dict[Unit, list[Unit]] = {}
    for pair in (pair for pair in conflicts if _is_whole(pair) and not _finding(pair).needs_choice):
        first, second = (group_of.setdefault(unit, [unit]) for unit in (pair.first, pair.second))
        if first is not second:
            small, large = sorted((first, second), key=len)
            large += small
            group_of |= dict.fromkeys(small, large)
    for group in {id(group): group for group in group_of.values() if len(group) > 2}.values():
        latest = max(group, key=lambda unit: (unit.record.origin == "user", unit.record.updated_at))
        pairs = (_judged(unit, latest, space) for unit in group)
        won = [
            finding
            for finding in (_finding(pair) for pair in pairs if pair and pair.verdict.kind == "conflict")
            if finding.keep == latest.record.id and not finding.needs_choice
        ]
        if len(won) > 1:
            yield replace(won[0], records=[latest.record, *(finding.records[0] for finding in won)])


def _finding(pair: _Pair, records: list[Record] | None = None, unclear: bool = False) -> Finding:
    units, verdict, unclear = (pair.first, pair.second), pair.verdict, unclear or pair.unclear
    records = records or [unit.record for unit in units]
    keep, reason = None, verdict.reason
    if verdict.kind == "duplicate":
        # A long memory is not cut for the sake of a short one, unless that is the user's own.
        keep = (
            max(units, key=lambda one: (one.record.origin == "user", one.part is not None)).record
            if not _is_whole(pair)
            else copies.best_copy(records)
        )
    elif verdict.kind == "conflict":
        keep, why = context.stronger(*records) or (None, "Which is newer is not known, so you choose.")
        reason += f" {why}"
    across = verdict.kind == "conflict" and pair.first.project != pair.second.project
    reason += (
        copies.UNCLEAR * unclear
        + " One holds everywhere and one in a project, so it may be an exception." * across
    )
    return Finding(
        kind=verdict.kind,
        confidence=min(verdict.confidence, 0.7) if unclear or across else verdict.confidence,
        reason=reason,
        records=records,
        keep=keep.id if keep else None,
        needs_choice=unclear or across or keep is None or verdict.by_meaning_only,
        details={"parts": {unit.record.id: unit.part for unit in units if unit.part is not None}},
    )
