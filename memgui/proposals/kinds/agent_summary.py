"""An agent has written a summary of memories or of a session. Approving adds it."""

from datetime import datetime
from typing import Any

from memgui.domain import fields, phrases
from memgui.model import Create, Edit, Link
from memgui.proposals.case import AgentDetails, Case
from memgui.proposals.declaration import CardStyle, Kind, Labels
from memgui.proposals.review import effects, wordings
from memgui.proposals.review.passages import AsTyped, Passage


def _edits(case: Case, now: datetime) -> list[Edit]:
    sources = case.members
    shared = ("scope", "namespace", "topic", "layer") if case.records else ("session_id", "topic")
    values: dict[str, Any] = {"layer": "semantic" if case.records else "episodic"} | {
        name: getattr(sources[0], name)
        for name in shared
        if len({getattr(source, name) for source in sources}) == 1
    }
    values |= {"text": case.wording, "kind": "summary", "secrecy": effects.highest_secrecy(sources)}
    values["links"] = tuple(Link("derived_from", source.id) for source in sources)
    return [Create(fields.new_record(values, "inferred", now))]


def _passage(case: Case) -> Passage:
    of = f" of {phrases.count(len(case.entries), 'journal entry')}" if case.entries else ""
    return AsTyped(f"The summary{of}", case.suggested, case.suggested)


KIND = Kind(
    name="agent_summary",
    labels=Labels("Agent digest", "good", "An agent wrote a summary", reject="Discard"),
    finder=None,
    details=AgentDetails,
    edits=_edits,
    wording=wordings.agents_text,
    outcome=lambda case: f"Added {case.quoted}.",
    cards=CardStyle(title=lambda case, record: "Source"),
    passage=_passage,
    always_asks=True,
)
