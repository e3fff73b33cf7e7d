"""Memories cannot all be true. Approving keeps one, which supersedes the others."""

from memgui.proposals.case import PairDetails
from memgui.proposals.declaration import CardStyle, Kind, Labels, Successor
from memgui.proposals.finders import pairs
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
    finder=pairs.FINDER,
    details=PairDetails,
    edits=effects.supersede,
    successor=Successor.RIVAL,
    note=wordings.rival,
    cards=CardStyle(marks_differences=True),
    chooses=True,
)
