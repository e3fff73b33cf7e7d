"""An agent wants to change a memory that is not its own."""

from datetime import datetime

from memgui.domain import fields
from memgui.model import Edit, Update
from memgui.proposals.case import AgentDetails, Case
from memgui.proposals.declaration import CardStyle, Kind, Labels
from memgui.proposals.review import effects, wordings


def _edits(case: Case, now: datetime) -> list[Edit]:
    wanted = dict(case.details_as(AgentDetails).changes)
    hold = {"legal_hold": True} if wanted.pop("legal_hold", False) else {}
    changes = fields.clean_changes(wanted) | effects.reworded(case) | hold
    return [Update(case.kept.id, changes, reason="an agent proposed it")]


KIND = Kind(
    name="agent_rewrite",
    labels=Labels(
        "Agent edit",
        "accent",
        "An agent wants to change a memory",
        rewording="Saves the new wording. The old one stays in its history.",
    ),
    finder=None,
    details=AgentDetails,
    edits=_edits,
    wording=wordings.agents_text,
    outcome=lambda case: f"Changed {case.quoted}.",
    cards=CardStyle(title=lambda case, record: "Now"),
    passage=wordings.agents_rewording,
    always_asks=True,
    edits_in_place=True,
    keeps_one=True,
)
