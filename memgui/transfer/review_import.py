"""Works out what the edits to a review file ask for."""

from collections.abc import Callable, Iterator
from typing import Any

from memgui.domain import fields
from memgui.domain.diff import changed_fields
from memgui.errors import InvalidInputError
from memgui.formats import review_file
from memgui.formats.entries import Skip
from memgui.formats.review_file import ReviewDocument, ReviewLine
from memgui.masking.unmasking import unmasked
from memgui.model import DEFAULT_NAMESPACE, Create, Edit, Record, Update
from memgui.proposals.review import cases
from memgui.store.database import Store
from memgui.store.erase import erased_secrets, tombstones
from memgui.store.erase.tombstones import Said
from memgui.store.query import queries
from memgui.store.review import proposals
from memgui.transfer.plan import Resolution
from memgui.transfer.replacing import archiving
from memgui.transfer.review_lines import Lines
from memgui.transfer.tally import HELD, Tally

_CHANGED_SINCE = "the memory has changed since the file was exported"
_SECOND_VALUE = "that field has another value already"


class ReviewPlanner:
    """Turns an edited review file into edits and approvals."""

    def __init__(
        self, store: Store, document: ReviewDocument, name: str, resolution: Resolution, tally: Tally
    ) -> None:
        self._store, self._document, self._name = store, document, name
        self._resolution, self._tally = resolution, tally
        self._touched: set[str] = set()
        self._lines = lines = Lines(store, document)
        with store.read() as tx:
            self._current = queries.by_id(
                tx, {record.id for record in (*lines.shown.values(), *lines.bases.values())}
            )
            self._secrets, self._now = erased_secrets.load(tx), tx.now
            self._forgotten_ids = tombstones.ids_ending_in(tx, document.listed.values())

    def edits(self, report: Callable[[float], None], *, archive_deleted: bool) -> Iterator[Edit]:
        """Yield the edits for changed and added lines, and with `archive_deleted` for deleted ones."""
        for skip in self._document.skipped:
            self._tally.skip(skip)
        for index, line in enumerate(self._document.lines):
            if index % 500 == 0:
                report(index / len(self._document.lines))
            where = f"{self._name}, line {line.number}"
            try:
                base = self._lines.bases.get(line.number)
                yield from self._edited(line, base, where) if base else self._added(line, where)
            except InvalidInputError as error:
                self._tally.skip(Skip(where, str(error)))
        for seq, base in self._lines.deleted().items():
            if self._current[base.id].state == "active":
                yield from self._deleted(base, f"{self._name}, seq {seq}", archive_deleted)

    def _edited(self, line: ReviewLine, base: Record, where: str) -> Iterator[Edit]:
        current = self._current[base.id]
        wanted = self._unmasked(fields.clean_changes(review_file.values(line, base)), current)
        changes: dict[str, Any] = {
            name: value for name, value in wanted.items() if getattr(current, name) != value
        }
        if not changes:
            self._tally.unchanged += 1
        elif "text" in changes and self._was_forgotten(changes["text"], current.namespace):
            raise InvalidInputError("it was forgotten")
        elif refusal := self._refusal(base, current):
            self._tally.conflict(where, current, changes, refusal)
        else:
            yield self._revised(current, self._secrets.cleaned(changes), where)

    def _unmasked(self, changes: dict[str, Any], current: Record) -> dict[str, Any]:
        if not changes:
            return changes
        with self._store.read() as tx:
            return unmasked(tx, changes, current)

    def _was_forgotten(self, text: str, namespace: str) -> bool:
        with self._store.read() as tx:
            return bool(tombstones.stopping(tx, [Said(None, text, tombstones.in_namespace(namespace))]))

    def _refusal(self, base: Record, current: Record) -> str | None:
        if current.legal_hold:
            return HELD
        return (
            _CHANGED_SINCE
            if self._resolution != "keep_imported" and changed_fields(self._lines.as_stored(base), current)
            else None
        )

    def _added(self, line: ReviewLine, where: str) -> Iterator[Edit]:
        values = fields.clean(self._lines.values(line))
        if self._document.listed.get(line.seq or 0) in self._forgotten_ids or self._was_forgotten(
            values["text"], values.get("namespace", DEFAULT_NAMESPACE)
        ):
            raise InvalidInputError("it was forgotten")
        if self._lines.stored_as(line):
            self._tally.unchanged += 1
            return
        if self._secrets.cleaned(values) != values:
            raise InvalidInputError("it holds a secret that was forgotten")
        record = fields.new_record(values, "user" if self._store.actor.is_person else "imported", self._now)
        if rival := self._rival(line, record):
            yield from self._contested(rival, record.text, where)
        else:
            self._tally.new(where, values)
            yield Create(record)

    def _rival(self, line: ReviewLine, record: Record) -> Record | None:
        """The memory beside which this one would be a second value of one field."""
        if not (ids := self._lines.rivals(line)):
            return None
        with self._store.read() as tx:
            found = queries.by_id(tx, ids).values()
        return next((rival for rival in found if line.kind is None or rival.kind == record.kind), None)

    def _contested(self, rival: Record, text: str, where: str) -> Iterator[Edit]:
        changes = {"text": text}
        if rival.secrecy == "secret":  # a conflict would show its text
            self._tally.skip(Skip(where, _SECOND_VALUE), text)
        elif rival.legal_hold:
            self._tally.conflict(where, rival, changes, HELD)
        elif self._resolution != "keep_imported" or rival.id in self._current or rival.id in self._touched:
            self._tally.conflict(where, rival, changes, _SECOND_VALUE)
        else:
            yield self._revised(rival, self._unmasked(changes, rival), where)

    def _revised(self, current: Record, changes: dict[str, Any], where: str) -> Update:
        self._tally.change(where, current, changes)
        self._touched.add(current.id)
        return Update(current.id, changes, current.revision, reason="edited in a review file")

    def _deleted(self, base: Record, where: str, archive: bool) -> Iterator[Edit]:
        current = self._current[base.id]
        if not archive:
            self._tally.skip(
                Skip(where, "its line was deleted; the replace strategy archives it"), current.text
            )
        elif refusal := self._refusal(base, current):
            self._tally.conflict(where, current, {}, f"its line was deleted, but {refusal}")
        else:
            self._touched.add(current.id)
            yield from archiving(current, where, "its line was deleted", self._tally)

    def approvals(self) -> Iterator[str]:
        """Yield the ids of the ticked proposals that can still be approved once the edits are made."""
        with self._store.read() as tx:
            ticked = cases.of(tx, proposals.by_id(tx, self._document.ticked))
            found = {case.proposal.id: cases.presented(case) for case in ticked}
        for proposal_id, number in self._document.ticked.items():
            where, proposal = f"{self._name}, line {number}", found.get(proposal_id)
            if proposal and proposal.state == "approved":
                self._tally.unchanged += 1
            elif proposal is None or proposal.state != "pending":
                self._tally.skip(
                    Skip(
                        where,
                        f"the proposal {f'was {proposal.state}' if proposal else 'is not in this store'}",
                    )
                )
            elif proposal.needs_choice:
                self._tally.skip(
                    Skip(where, "the proposal needs your pick, on the Review page"), proposal.text
                )
            elif not self._touched.isdisjoint(proposal.record_ids):
                self._tally.skip(Skip(where, "this file also changes the proposal's memories"), proposal.text)
            elif not self._store.actor.is_person:
                self._tally.skip(Skip(where, "only a person can approve a proposal"), proposal.text)
            else:
                self._touched.update(proposal.record_ids)
                self._tally.approve(where, proposal)
                yield proposal_id
