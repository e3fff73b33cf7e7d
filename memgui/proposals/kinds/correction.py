"""A note corrects a memory. Approving folds it into the original."""

from memgui.proposals.case import Case
from memgui.proposals.declaration import CardStyle, Finder, Kind, Labels, Successor
from memgui.proposals.finders import corrections
from memgui.proposals.finders.runs import DreamRun
from memgui.proposals.review import effects
from memgui.proposals.review.passages import Difference, Passage
from memgui.store.review.findings import Finding


def _find(run: DreamRun) -> list[Finding]:
    with run.sweep.store.read() as tx:
        return list(corrections.find(tx))


def _wording(case: Case) -> str:
    return corrections.folded(case.kept, case.others[0]) if case.proposal.state == "pending" else case.subject


def _passage(case: Case) -> Passage | None:
    if case.proposal.state != "pending":
        return None
    return Difference("The original then reads", case.kept.text, case.suggested)


KIND = Kind(
    name="correction",
    labels=Labels(
        "Correction",
        "warn",
        "A correction can be folded into the original",
        rewording="Rewords the original.",
    ),
    finder=Finder(DreamRun, _find, turn=20),
    edits=effects.merge,
    wording=_wording,
    successor=Successor.ORIGINAL,
    cards=CardStyle(
        title=lambda case, record: "Original" if record.id == case.keep else "Correction",
        # The highlight says "this one is right", which a corrected original is not.
        highlights_kept=False,
    ),
    passage=_passage,
)
