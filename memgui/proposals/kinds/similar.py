"""Two memories are very close, and may or may not say the same. Approving merges them."""

from memgui.proposals.case import PairDetails
from memgui.proposals.declaration import CardStyle, Kind, Labels, Successor
from memgui.proposals.finders.runs import BY_COMPARING
from memgui.proposals.review import effects, wordings

KIND = Kind(
    name="similar",
    labels=Labels(
        "Similar",
        "accent",
        "Two memories are very close",
        "Merge",
        "Keep both",
        heading_of_many="{count} memories are very close",
        reject_of_many="Keep all",
        suggestion="Keeps the one that the agent reads now. If the other is the true one, pick that.",
    ),
    finder=BY_COMPARING,
    details=PairDetails,
    edits=effects.merge,
    outcome=wordings.merged,
    successor=Successor.ANY_COPY,
    note=wordings.rival,
    cards=CardStyle(marks_differences=True, lists_lost_facts=True),
    chooses=True,
    always_asks=True,
)
