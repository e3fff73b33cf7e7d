"""Little-trusted inferences are old and were never recalled. Approving archives them."""

from collections.abc import Iterator
from datetime import timedelta

from memgui.domain import phrases
from memgui.proposals.declaration import Finder, Kind, Labels
from memgui.proposals.finders.runs import DreamRun
from memgui.proposals.review import effects, wordings
from memgui.store.review import shortlists
from memgui.store.review.findings import Finding
from memgui.util import times

_STALE_AFTER = timedelta(days=7)
_DISTRUSTED_BELOW = 0.3


def _find(run: DreamRun) -> Iterator[Finding]:
    for group in run.sweep.groups(
        shortlists.unused_inferences(times.now() - _STALE_AFTER, _DISTRUSTED_BELOW)
    ):
        reason = (
            f"{phrases.count(len(group), 'inference')} with trust "
            "under 30%, over a week old and never recalled."
        )
        yield Finding(kind=KIND.name, confidence=0.7, reason=reason, records=group)


KIND = Kind(
    name="stale_inferred",
    labels=Labels("Old guesses", "muted", "Unused inferences have gone stale", "Archive", "Keep"),
    finder=Finder(DreamRun, _find, turn=40),
    edits=effects.archive_as_stale,
    outcome=wordings.archived,
    headline=wordings.first_headlines,
    cards=None,
    passage=wordings.listing,
    editable=False,
)
