"""Memories whose use, or lack of it, calls for a change: promote, noise, and the two stale kinds."""

from collections.abc import Iterator
from datetime import timedelta

from memgui.domain import phrases
from memgui.domain.fields import MAX_TEXT_BYTES
from memgui.proposals.finders.sweep import Sweep
from memgui.store.review import shortlists
from memgui.store.review.findings import Finding
from memgui.util import times

_STALE_AFTER = timedelta(days=7)
_DISTRUSTED_BELOW = 0.3
_NOISE_AT_LEAST = 3
_NOISE_SHORTER_THAN = 2000


def promote(sweep: Sweep, min_age: timedelta, min_recalls: int) -> Iterator[Finding]:
    for record in sweep.each(shortlists.often_recalled_episodes(times.now() - min_age, min_recalls)):
        reason = (
            f"This episode has been recalled {phrases.count(record.recall_count, 'time')}, "
            "so it serves as knowledge."
        )
        yield Finding(kind="promote", confidence=0.8, reason=reason, records=[record], keep=record.id)


def noise(sweep: Sweep) -> Iterator[Finding]:
    faded = shortlists.faded_and_doubted(times.now(), _NOISE_SHORTER_THAN)
    for group in sweep.groups(faded, _NOISE_AT_LEAST, by_topic=True):
        reason = (
            f"{len(group):,} notes on “{group[0].topic}” have faded, "
            "were never recalled, and are little trusted."
        )
        yield Finding(kind="noise", confidence=0.6, reason=reason, records=group)


def stale_progress(sweep: Sweep) -> Iterator[Finding]:
    for group in sweep.groups(shortlists.unused_progress(times.now() - _STALE_AFTER)):
        reason = f"{phrases.count(len(group), 'progress note')}, over a week old and never recalled."
        yield Finding(kind="stale_progress", confidence=0.7, reason=reason, records=group)


def stale_inferred(sweep: Sweep) -> Iterator[Finding]:
    for group in sweep.groups(shortlists.unused_inferences(times.now() - _STALE_AFTER, _DISTRUSTED_BELOW)):
        reason = (
            f"{phrases.count(len(group), 'inference')} with trust "
            "under 30%, over a week old and never recalled."
        )
        yield Finding(kind="stale_inferred", confidence=0.7, reason=reason, records=group)


def session_rollup(sweep: Sweep, at_least: int) -> Iterator[Finding]:
    for group in sweep.groups(shortlists.session_summaries(), at_least):
        if sum(len(one.text.encode()) + 100 for one in group) < MAX_TEXT_BYTES:
            reason = (
                f"{phrases.count(len(group), 'session summary')} have piled "
                f"up in {phrases.place(group[0]).split(' › ')[0]}."
            )
            yield Finding(kind="session_rollup", confidence=0.8, reason=reason, records=group)
