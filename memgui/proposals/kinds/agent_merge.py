"""An agent wants to merge memories, under a wording of its own."""

from memgui.proposals.case import AgentDetails
from memgui.proposals.declaration import Kind, Labels, Successor
from memgui.proposals.review import effects, wordings

KIND = Kind(
    name="agent_merge",
    labels=Labels("Agent merge", "accent", "An agent wants to merge these", "Merge", "Keep apart"),
    finder=None,
    details=AgentDetails,
    edits=effects.merge,
    wording=wordings.agents_text,
    outcome=wordings.merged,
    successor=Successor.ANY_COPY,
    passage=wordings.agents_rewording,
    always_asks=True,
    keeps_one=True,
)
