"""What may be approved with no person looking."""

from msgspec.structs import replace

from memgui.domain.diff import changed_fields
from memgui.model import Record, Update
from memgui.proposals.case import Case
from memgui.store.records import authorship
from memgui.store.transaction import Transaction


def may_approve(tx: Transaction, case: Case) -> bool:
    if case.proposal.needs_choice or case.kind.is_doubted(case):
        return False
    by_id = {record.id: record for record in case.records}
    from_an_agent = any(record.origin in ("agent", "inferred") for record in case.records)
    for edit in (edit for edit in case.kind.edits(case, tx.now) if isinstance(edit, Update)):
        before = by_id[edit.record_id]
        after = replace(before, **edit.changes)
        if after != before and (before.permanent or before.linked or _loses_knowledge(case, before, after)):
            return False
        # An agent must not change the user's memory by storing a copy whose fields a merge would carry over.
        if from_an_agent and changed_fields(before, after) and not authorship.is_an_agents(tx, before):
            return False
    return True


def _loses_knowledge(case: Case, before: Record, after: Record) -> bool:
    if before.layer != "semantic" or (after.text, after.archived_reason) == (
        before.text,
        before.archived_reason,
    ):
        return False
    return not case.kind.is_redundant(case, before)
