"""Memories are known to say the same. Approving merges them."""

from memgui.domain import phrases
from memgui.proposals.case import PairDetails
from memgui.proposals.declaration import CardStyle, Kind, Labels, Successor
from memgui.proposals.finders import old_duplicates
from memgui.proposals.finders.runs import BY_COMPARING
from memgui.proposals.review import effects, wordings

KIND = Kind(
    name="duplicate",
    labels=Labels("Duplicate", "accent", "These memories say the same thing", reject="Keep apart"),
    finder=BY_COMPARING,
    details=PairDetails,
    edits=effects.merge,
    outcome=wordings.merged,
    successor=Successor.ANY_COPY,
    is_redundant=lambda case, record: record.text.strip() == case.kept.text.strip(),
    is_doubted=old_duplicates.is_doubted,
    recheck=old_duplicates.withdraw,
    note=lambda case: f"{phrases.count(len(case.records))} say this",
    cards=CardStyle(marks_differences=True, lists_lost_facts=True),
    chooses=True,
)
