"""What a writer may do in `editing.remember` and `editing.edit`. `access` has the stricter policies."""

from collections.abc import Mapping
from typing import Any

from memgui.domain import fields
from memgui.errors import ConflictError
from memgui.model import Record, Update, short_id
from memgui.store.query import queries
from memgui.store.records.steps import OpenStep
from memgui.store.transaction import Transaction


class WritePolicy:
    """The powers of a person and of the Python API. Every method runs in the transaction that writes."""

    def new_values(self, tx: Transaction, given: Mapping[str, Any]) -> dict[str, Any]:
        """Check the fields that are given for a new memory."""
        return fields.clean(given)

    def admitted(self, new: Record) -> Record:
        """A new memory as it is to be stored, now that no other has its subject."""
        return new

    def new_value(self, tx: Transaction, known: Record, new: Record, values: dict[str, Any]) -> Update:
        """The edit by which `new` replaces what `known` says about the same subject."""
        _refuse_inference_over_user(known, new.origin)
        given = fields.as_new_value(values)
        changes = {name: value for name, value in given.items() if name not in ("id", "created_at")}
        changes |= {name: getattr(new, name) for name in ("origin", "trust", "updated_at")}
        changes["date_estimated"] = False
        return Update(known.id, fields.with_implied_retention(changes), effective_at=new.updated_at)

    def find(self, tx: Transaction, given_id: str) -> Record:
        """The memory that is to be edited."""
        (record,) = queries.by_id(tx, [queries.resolve(tx, given_id)]).values()
        return record

    def changes(self, tx: Transaction, record: Record, given: Mapping[str, Any]) -> dict[str, Any]:
        """Check the fields that are given for an edit."""
        changes = fields.with_implied_retention(fields.clean_changes(given))
        if changes.get("text", record.text) != record.text:
            _refuse_inference_over_user(record, changes.get("origin"))
        return changes

    def apply(self, step: OpenStep, record: Record, edit: Update) -> None:
        """Make the edit, or raise to take the step back."""
        step.apply([edit])


def _refuse_inference_over_user(known: Record, origin: str | None) -> None:
    if origin == "inferred" and known.origin == "user":
        raise ConflictError(
            f"What was inferred cannot replace memory {short_id(known.id)}, which the user wrote."
        )


TRUSTED = WritePolicy()
