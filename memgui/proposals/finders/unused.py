"""Memories whose use, or lack of it, calls for a change: promote, noise, and the two stale kinds."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from datetime import timedelta

from memgui import phrases
from memgui.fields import MAX_TEXT_BYTES
from memgui.model import ProposalKind, Query, Record
from memgui.store import proposals, shortlists
from memgui.store.findings import Finding
from memgui.store.transaction import Transaction

STALE_AFTER = timedelta(days=7)
_DOUBTED_BELOW, _DISTRUSTED_BELOW = 0.5, 0.3
_NOISE_AT_LEAST = 3
GROUP_AT_MOST = 200


def promote(tx: Transaction, query: Query, min_age: timedelta, min_recalls: int) -> Iterator[Finding]:
    for record in shortlists.often_recalled_episodes(tx, query, tx.now - min_age, min_recalls):
        reason = (
            f"This episode has been recalled {phrases.count(record.recall_count, 'time')}, "
            "so it serves as knowledge."
        )
        yield Finding(kind="promote", confidence=0.8, reason=reason, records=[record], keep=record.id)


def grouped(
    tx: Transaction, kind: ProposalKind, records: Iterable[Record], by: Callable[[Record], object]
) -> Iterator[list[Record]]:
    """Groups small enough to read, without the memories that were let stay before."""
    decided = proposals.decided_records(tx, kind)
    groups: dict[object, list[Record]] = defaultdict(list)
    for record in records:
        if (record.id, proposals.digest(record.text)) not in decided:
            groups[record.scope, record.namespace, by(record)].append(record)
    for group in groups.values():
        yield from (group[start : start + GROUP_AT_MOST] for start in range(0, len(group), GROUP_AT_MOST))


def noise(tx: Transaction, query: Query) -> Iterator[Finding]:
    faded = (
        one
        for one in shortlists.faded_and_doubted(tx, query, _DOUBTED_BELOW)
        if one.origin != "user" and len(one.text) < 2000
    )
    for group in grouped(tx, "noise", faded, lambda record: record.topic):
        if len(group) >= _NOISE_AT_LEAST:
            reason = (
                f"{len(group):,} notes on “{group[0].topic}” have faded, "
                "were never recalled, and are little trusted."
            )
            yield Finding(kind="noise", confidence=0.6, reason=reason, records=group)


def stale_progress(tx: Transaction) -> Iterator[Finding]:
    notes = shortlists.unused_of_kinds(tx, ("progress", "accomplished"), tx.now - STALE_AFTER)
    finished = (note for note in notes if "[ ]" not in note.text)  # an open to-do is not stale for being old
    for group in grouped(tx, "stale_progress", finished, lambda record: None):
        reason = f"{phrases.count(len(group), 'progress note')}, over a week old and never recalled."
        yield Finding(kind="stale_progress", confidence=0.7, reason=reason, records=group)


def stale_inferred(tx: Transaction) -> Iterator[Finding]:
    guesses = shortlists.unused_inferences(tx, _DISTRUSTED_BELOW, tx.now - STALE_AFTER)
    for group in grouped(tx, "stale_inferred", guesses, lambda record: None):
        reason = (
            f"{phrases.count(len(group), 'inference')} with trust "
            "under 30%, over a week old and never recalled."
        )
        yield Finding(kind="stale_inferred", confidence=0.7, reason=reason, records=group)


def session_rollup(tx: Transaction, at_least: int) -> Iterator[Finding]:
    # The roll-up would be in memgui alone, and their agent would lose them.
    summaries = (one for one in shortlists.of_kind(tx, "session_summary") if not one.linked)
    for group in grouped(tx, "session_rollup", summaries, lambda record: None):
        if len(group) >= at_least and sum(len(one.text.encode()) + 100 for one in group) < MAX_TEXT_BYTES:
            reason = (
                f"{phrases.count(len(group), 'session summary')} have piled "
                f"up in {phrases.place(group[0]).split(' › ')[0]}."
            )
            yield Finding(kind="session_rollup", confidence=0.8, reason=reason, records=group)
