"""What approving a proposal would mean for linked files."""

from msgspec import Struct

from memgui.errors import MemguiError
from memgui.proposals.case import Case
from memgui.proposals.review import kept_copy
from memgui.sources.writeback import writing
from memgui.sources.writeback.atomic_write import FileEdit
from memgui.store.database import Store
from memgui.util import times


class InFiles(Struct, frozen=True):
    edits: list[FileEdit] = []
    notes: list[str] = []


def foresee(store: Store, case: Case) -> InFiles:
    if case.proposal.state != "pending" or not any(record.linked for record in case.records):
        return InFiles()
    try:
        drafts = writing.foresee(store, case.kind.edits(case, times.now()))
    except MemguiError:  # there is a choice to make first
        return InFiles()
    notes = [stuck.message for draft in drafts for stuck in draft.stuck]
    if not kept_copy.loss(case):  # else the preview says that, and what it makes room for is no gain
        notes.append(writing.view_note(drafts))
    if any(record.source and record.source.read_only for record in case.records):
        notes.append("A change to a read-only source's memory stays in memgui.")
    return InFiles([edit for draft in drafts for edit in draft.files], list(filter(None, notes)))
