"""What the kinds share that archive a group of old notes which were never recalled."""

from collections.abc import Callable, Iterator
from datetime import datetime, timedelta

from memgui.proposals.declaration import Finder, Kind, Labels
from memgui.proposals.finders.runs import DreamRun
from memgui.proposals.review import effects, wordings
from memgui.store.review.findings import Finding
from memgui.store.review.shortlists import Shortlist
from memgui.util import times

_STALE_AFTER = timedelta(days=7)


def stale_kind(
    name: str,
    labels: Labels,
    *,
    turn: int,
    older_than: Callable[[datetime], Shortlist],
    counted: Callable[[int], str],
) -> Kind:
    """Declare such a kind. `older_than` picks its notes, and `counted` says what so many of them are."""

    def find(run: DreamRun) -> Iterator[Finding]:
        for group in run.sweep.groups(older_than(times.now() - _STALE_AFTER)):
            reason = f"{counted(len(group))}, over a week old and never recalled."
            yield Finding(kind=name, confidence=0.7, reason=reason, records=group)

    return Kind(
        name=name,
        labels=labels,
        finder=Finder(DreamRun, find, turn=turn),
        edits=effects.archive_as_stale,
        outcome=wordings.archived,
        headline=wordings.first_headlines,
        cards=None,
        passage=wordings.listing,
        editable=False,
    )
