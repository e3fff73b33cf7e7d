"""An agent wants to archive a memory that is not its own."""

from datetime import datetime

from memgui.model import Edit, Update
from memgui.proposals.case import AgentDetails, Case
from memgui.proposals.declaration import CardStyle, Kind, Labels


def _edits(case: Case, now: datetime) -> list[Edit]:
    return [
        Update(record.id, {"archived_reason": "archived"}, reason="an agent proposed it")
        for record in case.records
    ]


KIND = Kind(
    name="agent_archive",
    labels=Labels("Retraction", "warn", "An agent wants to archive a memory", "Archive", "Keep"),
    finder=None,
    details=AgentDetails,
    edits=_edits,
    outcome=lambda case: f"Archived {case.quoted}.",
    cards=CardStyle(title=lambda case, record: "Archive"),
    editable=False,
    always_asks=True,
)
