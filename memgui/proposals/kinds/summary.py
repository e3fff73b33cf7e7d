"""Journal entries have not been dreamed. Approving adds their summary, and their lasting statements."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from memgui.domain import fields, phrases
from memgui.model import Create, Edit, Link
from memgui.proposals.case import Case
from memgui.proposals.declaration import Finder, Kind, Labels
from memgui.proposals.finders import summarise
from memgui.proposals.finders.runs import DreamRun
from memgui.proposals.finders.summaries import SummaryDetails
from memgui.proposals.review import effects
from memgui.proposals.review.passages import Passage, Sentences
from memgui.store.review.findings import Finding


def _find(run: DreamRun) -> Iterator[Finding]:
    return run.undreamed.summaries(promote_semantic=run.promote_semantic)


def _edits(case: Case, now: datetime) -> list[Edit]:
    details, first = case.details_as(SummaryDetails), next(iter(case.entries.values()))

    def derived(text: str, spans: list[summarise.Span], **values: Any) -> Create:
        sources = [case.entries[entry_id] for entry_id in dict.fromkeys(span[0] for span in spans)]
        values |= {"text": text, "secrecy": effects.highest_secrecy(sources)}
        values |= {"created_at": sources[-1].created_at, "session_id": first.session_id, "topic": first.topic}
        values |= {"links": tuple(Link("derived_from", entry.id) for entry in sources)}
        return Create(fields.new_record(values, "inferred", now))

    title = f"Conversation of {first.created_at:%Y-%m-%d}"
    return [
        derived(case.wording, details.sentences, title=title, kind="summary", layer="episodic"),
        *(derived(summarise.fact(span, case.entries), [span]) for span in details.facts),
    ]


def _passage(case: Case) -> Passage:
    lines = [
        (speaker, [(summarise.sentence(span, case.entries), span[0]) for span in spans])
        for speaker, spans in summarise.lines(case.details_as(SummaryDetails).sentences, case.entries)
    ]
    return Sentences("Click a sentence to see it in the journal", lines)


KIND = Kind(
    name="summary",
    labels=Labels("Dream", "good", "A summary of a conversation", reject="Discard"),
    finder=Finder(DreamRun, _find, turn=0),
    details=SummaryDetails,
    edits=_edits,
    wording=lambda case: summarise.render(case.details_as(SummaryDetails).sentences, case.entries),
    outcome=lambda case: f"Added the summary of {phrases.count(len(case.entries), 'journal entry')}.",
    cards=None,
    passage=_passage,
)
