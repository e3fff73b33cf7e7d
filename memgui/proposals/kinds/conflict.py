"""Memories cannot all be true. Approving keeps one, which supersedes the others."""

from memgui.proposals.case import PairDetails
from memgui.proposals.declaration import CardStyle, Kind, Labels, Successor
from memgui.proposals.finders.runs import BY_COMPARING
from memgui.proposals.review import effects, wordings

KIND = Kind(
    name="conflict",
    labels=Labels(
        "Conflict",
        "bad",
        "Two memories disagree",
        reject="Keep both",
        heading_of_many="{count} memories disagree",
        reject_of_many="Keep all",
    ),
    finder=BY_COMPARING,
    details=PairDetails,
    edits=effects.supersede,
    successor=Successor.RIVAL,
    note=wordings.rival,
    cards=CardStyle(marks_differences=True),
    chooses=True,
)
