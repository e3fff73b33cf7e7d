"""Notes on one topic have faded unused. Approving replaces them with one list of them."""

from collections.abc import Iterator
from datetime import datetime

from memgui.model import Edit
from memgui.proposals.case import Case
from memgui.proposals.declaration import Finder, Kind, Labels, Successor
from memgui.proposals.finders.runs import ConsolidationRun
from memgui.proposals.review import effects, wordings
from memgui.store.review import shortlists
from memgui.store.review.findings import Finding
from memgui.util import times

_AT_LEAST = 3
_SHORTER_THAN = 2000


def _find(run: ConsolidationRun) -> Iterator[Finding]:
    faded = shortlists.faded_and_doubted(times.now(), _SHORTER_THAN)
    for group in run.sweep.groups(faded, _AT_LEAST, by_topic=True):
        reason = (
            f"{len(group):,} notes on “{group[0].topic}” have faded, "
            "were never recalled, and are little trusted."
        )
        yield Finding(kind=KIND.name, confidence=0.6, reason=reason, records=group)


def _wording(case: Case) -> str:
    return "\n".join("- " + record.text.replace("\n", "\n  ") for record in case.records)


def _edits(case: Case, now: datetime) -> list[Edit]:
    return effects.combine(case, now, title=f"Old notes on {case.records[0].topic}", kind="summary")


KIND = Kind(
    name="noise",
    labels=Labels("Noise", "muted", "Faded notes can become one"),
    finder=Finder(ConsolidationRun, _find, turn=20),
    edits=_edits,
    wording=_wording,
    outcome=wordings.combined,
    successor=Successor.NEW_MEMORY,
    headline=wordings.first_headlines,
    cards=None,
    passage=wordings.replacement,
)
