"""A live memory says that it replaces another. Approving archives that one."""

from memgui.proposals.declaration import Finder, Kind, Labels, Successor
from memgui.proposals.finders.runs import DreamRun
from memgui.proposals.review import effects, wordings
from memgui.store.review.findings import Finding


def _find(run: DreamRun) -> list[Finding]:
    from memgui.proposals.finders import replaced

    with run.sweep.store.read() as tx:
        return list(replaced.find(tx))


KIND = Kind(
    name="superseded",
    labels=Labels(
        "Superseded", "warn", "A memory has been replaced", reject="Keep both", reject_of_many="Keep all"
    ),
    finder=Finder(DreamRun, _find, turn=10),
    edits=effects.supersede,
    successor=Successor.RIVAL,
    is_redundant=lambda case, record: True,
    note=wordings.rival,
    editable=False,
)
