"""An episode is recalled so often that it serves as knowledge. Approving moves it to the semantic layer."""

from collections.abc import Iterator
from datetime import datetime

from memgui.domain import phrases
from memgui.model import Edit, Update
from memgui.proposals.case import Case
from memgui.proposals.declaration import Finder, Kind, Labels
from memgui.proposals.finders.runs import ConsolidationRun
from memgui.proposals.review import effects
from memgui.store.review import shortlists
from memgui.store.review.findings import Finding
from memgui.util import times


def _find(run: ConsolidationRun) -> Iterator[Finding]:
    for record in run.sweep.each(
        shortlists.often_recalled_episodes(times.now() - run.min_age, run.min_recalls)
    ):
        reason = (
            f"This episode has been recalled {phrases.count(record.recall_count, 'time')}, "
            "so it serves as knowledge."
        )
        yield Finding(kind=KIND.name, confidence=0.8, reason=reason, records=[record], keep=record.id)


def _edits(case: Case, now: datetime) -> list[Edit]:
    return [Update(case.kept.id, {"layer": "semantic"} | effects.reworded(case), reason="often recalled")]


KIND = Kind(
    name="promote",
    labels=Labels("Promote", "good", "An episode has become knowledge"),
    finder=Finder(ConsolidationRun, _find, turn=10),
    edits=_edits,
    outcome=lambda case: f"Moved {case.quoted} to the semantic layer.",
)
