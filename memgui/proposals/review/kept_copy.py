"""Keeping a fact in its agent's view: which copy a merge keeps, and what to say if the agent loses it.

This is worked out whenever a proposal is read, since a file can grow past its cut and leave the
proposal's memories as they were.
"""

from msgspec.structs import replace

from memgui.model import Record
from memgui.proposals.case import Case
from memgui.proposals.declaration import Successor
from memgui.sources.sight import Reach, Sight
from memgui.store.transaction import Transaction

_MERGING = (Successor.ANY_COPY, Successor.ORIGINAL)
_LOST = "This takes the fact out of the agent's view"


def in_view(tx: Transaction, cases: list[Case]) -> list[Case]:
    """The cases, each keeping the copy that the agent reads. One that cannot needs a person's choice."""
    linked = [record for case in cases if _replaces(case) for record in case.records if record.linked]
    if not linked:
        return cases
    from memgui.sources import agent_view  # it loads the Markdown reader

    sights = agent_view.of(tx, linked)
    return [_in_view(case, sights) if _replaces(case) else case for case in cases]


def _replaces(case: Case) -> bool:
    return case.proposal.state == "pending" and case.kind.successor is not None


def _in_view(case: Case, sights: dict[str, Sight]) -> Case:
    own = {record.id: sights[record.id] for record in case.records if record.id in sights}
    case = replace(case, sights=own)
    if own and case.kind.successor is Successor.ANY_COPY:
        best = max(case.records, key=lambda record: (_reach(case, record), record.id == case.keep))
        if case.keep or [key for key, sight in own.items() if sight.in_view] == [best.id]:
            case = replace(case, keep=best.id)
    needs_choice = case.proposal.needs_choice or bool(loss(case))
    return replace(case, proposal=replace(case.proposal, keep=case.keep, needs_choice=needs_choice))


def _reach(case: Case, record: Record) -> int:
    return case.sights[record.id].reach if record.id in case.sights else 0


def notes(case: Case) -> list[str]:
    """What approving means for the agent's view, for the preview."""
    moved = _line_taken_over(case)
    line = f"The index line of {moved.path.name} then points to {_kept(case).path.name}." if moved else None
    suggestion = case.kind.labels.suggestion if case.keep == case.proposal.keep else None
    return list(filter(None, (suggestion, line, loss(case))))


def _kept(case: Case) -> Sight:
    return case.sights[case.kept.id]


def _line_taken_over(case: Case) -> Sight | None:
    """The topic file that goes, and whose index line the kept one gets, since it has none."""
    kept = case.sights.get(case.keep or "")
    if case.kind.successor not in _MERGING or kept is None or kept.listed or not kept.is_topic_file:
        return None
    going = (case.sights.get(record.id) for record in case.others if not case.span(record))
    listed = (sight for sight in going if sight and sight.listed and sight.path.parent == kept.path.parent)
    return max(listed, key=lambda sight: sight.reach, default=None)


def loss(case: Case) -> str | None:
    """The warning for when an agent would see less than before, or None."""
    if case.keep is None and case.kind.successor is not Successor.NEW_MEMORY:
        return None
    going = [
        case.sights[record.id]
        for record in case.others
        if _reach(case, record) >= Reach.ON_DEMAND and record.source and not record.source.read_only
    ]
    if not going:
        return None
    if (kept := case.sights.get(case.keep or "")) is None:
        return f"{_LOST}: the memory that stays is in no linked file."
    moved, name = _line_taken_over(case), kept.path.name
    reach = max(kept.reach, moved.reach) if moved else kept.reach
    if reach == Reach.UNLISTED:
        return f"{_LOST}: no index line points to {name}."
    if reach == Reach.PAST_CUT:
        what = f"the index line of {name}" if kept.is_topic_file else f"the kept memory in {name}"
        return f"{_LOST}: it stops reading before {what}."
    if other := next((sight for sight in going if sight.agent != kept.agent), None):
        return f"This takes the fact out of {other.path.name}, and {other.agent} may not read {name}."
    if reach < max(sight.reach for sight in going):
        return f"{_LOST} at the start: it then sees it only when it opens {name}."
    return None


def remark(case: Case, record: Record) -> str | None:
    """Why the agent does not see one of the memories, to help with a choice among them."""
    sight = case.sights.get(record.id)
    if sight is None or sight.in_view:
        return None
    return "not in the index" if sight.reach == Reach.UNLISTED else "past the cut"
