"""Time has overtaken a note. It is archived, reworded, or kept as still true."""

from collections.abc import Iterator
from datetime import datetime

from memgui.model import Edit, Update
from memgui.proposals.case import Case
from memgui.proposals.declaration import Finder, Kind, Labels
from memgui.proposals.finders.runs import ConsolidationRun
from memgui.store.review.findings import Finding


def _find(run: ConsolidationRun) -> Iterator[Finding]:
    from memgui.proposals.finders import outdated

    return outdated.find(run.sweep, run.keys, run.talk)


def _edits(case: Case, now: datetime) -> list[Edit]:
    (record,) = case.records
    if case.text is not None:
        return [Update(record.id, {"text": case.wording}, reason="it was outdated")]
    return [] if case.keep else [Update(record.id, {"archived_reason": "outdated"})]


def _outcome(case: Case) -> str:
    if case.text:
        return "Saved the new wording."
    return f"Still true: {case.quoted}." if case.keep else f"Archived {case.quoted}."


KIND = Kind(
    name="outdated",
    labels=Labels("Outdated", "warn", "This may no longer be true", "Archive", "Still true"),
    finder=Finder(ConsolidationRun, _find, turn=40),
    edits=_edits,
    outcome=_outcome,
    preview=("Archives it, unless you keep it as still true or give a new wording.",),
    always_asks=True,
    asks_if_true=True,
)
