"""A project's session summaries have piled up. Approving replaces them with one that holds them all."""

from collections.abc import Iterator
from datetime import datetime

from msgspec.structs import replace

from memgui.domain import fields, phrases
from memgui.model import Edit, Record
from memgui.proposals.case import Case
from memgui.proposals.declaration import Finder, Kind, Labels, Successor
from memgui.proposals.finders.runs import DreamRun
from memgui.proposals.finders.sweep import Sweep
from memgui.proposals.review import effects, wordings
from memgui.store.review import shortlists
from memgui.store.review.findings import Finding

_PILED_UP = 3


def find(sweep: Sweep, at_least: int) -> Iterator[Finding]:
    for group in sweep.groups(shortlists.session_summaries(), at_least):
        if sum(len(record.text.encode()) + 100 for record in group) < fields.MAX_TEXT_BYTES:
            project = phrases.place(replace(group[0], topic=None, field=None))
            reason = f"{phrases.count(len(group), 'session summary')} have piled up in {project}."
            yield Finding(kind=KIND.name, confidence=0.8, reason=reason, records=group)


def _wording(case: Case) -> str:
    def section(record: Record) -> str:
        title = f" {record.title}" if record.title else ""
        return f"**{record.created_at:%Y-%m-%d}{title}**\n{record.text}"

    return "\n\n".join(map(section, sorted(case.records, key=lambda record: record.created_at)))


def _edits(case: Case, now: datetime) -> list[Edit]:
    return effects.combine(
        case, now, title=f"{len(case.records):,} session summaries", kind="session_summary"
    )


KIND = Kind(
    name="session_rollup",
    labels=Labels("Roll-up", "muted", "Session summaries can become one"),
    finder=Finder(DreamRun, lambda run: find(run.sweep, _PILED_UP), turn=50),
    edits=_edits,
    wording=_wording,
    outcome=wordings.combined,
    successor=Successor.NEW_MEMORY,
    headline=wordings.first_headlines,
    cards=None,
    passage=wordings.replacement,
)
