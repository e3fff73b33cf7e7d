"""Changing memories by hand: one at a time or a selection, and undoing it."""

import hashlib
import mimetypes
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from memgui.domain import fields, phrases
from memgui.domain.diff import changed_fields
from memgui.errors import ConflictError, HeldError, InvalidInputError, LimitError, NotFoundError
from memgui.masking.unmasking import unmasked
from memgui.memories.policy import TRUSTED, WritePolicy
from memgui.model import Attachment, Create, Link, Outcome, Record, Step, Update, short_id
from memgui.store.database import Store
from memgui.store.query import queries
from memgui.store.records import attachments, expiry, history, rows, unsplit
from memgui.store.records import undo as steps_back
from memgui.store.records.steps import Intent, OpenStep, change, change_in_batches
from memgui.util.progress import SILENT, Progress

MAX_ATTACHMENT_BYTES = 100 << 20
_EDIT = "Edit a memory"


class Saved(Struct, frozen=True):
    record: Record
    step: Step | None


def remember(
    store: Store, given: Mapping[str, Any], files: Iterable[Path] = (), *, policy: WritePolicy = TRUSTED
) -> Saved:
    """Add a memory. With `field` set, one with the same subject gets a new revision instead."""
    attached = _read_attachments(store, files)
    with change(store, Intent("Add a memory")) as step:
        values = policy.new_values(step.tx, given) | ({"attachments": tuple(attached)} if attached else {})
        record = fields.new_record(values, "user" if store.actor.is_person else "agent", step.tx.now)
        if "id" in values and queries.keys_of(step.tx, [record.id]):
            raise ConflictError(f"A memory with the id {record.id} exists already.")
        _store_attachments(step, attached.items())
        if known := queries.with_subject_of(step.tx, record):
            step.relabel(_EDIT)
            update = policy.new_value(step.tx, known, record, values)
            policy.apply(step, known, replace(update, changes=unmasked(step.tx, update.changes, known)))
        else:
            step.apply([Create(policy.admitted(record))])
        record = _stored(step, known.id if known else record.id)
    return Saved(record, step.done)


def edit(
    store: Store,
    given_id: str,
    given: Mapping[str, Any] | Callable[[Record], Mapping[str, Any]],
    *,
    revision: int | None = None,
    reason: str | None = None,
    blobs: Iterable[tuple[Attachment, bytes]] = (),
    label: str = _EDIT,
    policy: WritePolicy = TRUSTED,
) -> Saved:
    """Change fields of one memory. With `revision`, refuse if it has changed since that one.

    `given` may work the fields out from the memory as it is then. `blobs` are the new attachments' bytes.
    """

    def checked(step: OpenStep, record: Record) -> dict[str, Any]:
        changes = policy.changes(step.tx, record, given(record) if callable(given) else given)
        _store_attachments(step, blobs)
        return unmasked(step.tx, changes, record)

    return _change_one(store, Intent(label, reason), given_id, checked, revision, policy)


def restore_revision(store: Store, given_id: str, revision: int) -> Saved:
    """Make an old revision's content the current one, as a new revision."""

    def old_values(step: OpenStep, record: Record) -> dict[str, Any]:
        for event in history.of_record(step.tx, record.id):
            if event.after and event.after.revision == revision:
                if unsplit.was_split_after(step.tx, record.id, event):
                    raise ConflictError(
                        f"Revision {revision} is from before memory {short_id(record.id)} was split into "
                        "several. Edit each of them instead."
                    )
                # How it is kept is a later decision, and secrecy is never lowered by the way.
                kept = ("legal_hold", "archived_reason", "retention", "expires_at", "secrecy", "links")
                return {
                    name: old
                    for name, (_, old) in changed_fields(record, event.after).items()
                    if name not in kept
                }
        raise NotFoundError(f"Memory {short_id(record.id)} has no revision {revision}.")

    return _change_one(store, Intent(f"Restore revision {revision}", purpose="revert"), given_id, old_values)


def attach(store: Store, given_id: str, files: Iterable[Path]) -> Saved:
    attached = _read_attachments(store, files)

    def with_files(step: OpenStep, record: Record) -> dict[str, Any]:
        _store_attachments(step, attached.items())
        return fields.with_implied_retention(
            {"attachments": tuple(dict.fromkeys([*record.attachments, *attached]))}
        )

    return _change_one(store, Intent("Attach a file"), given_id, with_files)


def detach(store: Store, given_id: str, attachment: Attachment) -> Saved:
    def without_file(step: OpenStep, record: Record) -> dict[str, Any]:
        return {"attachments": tuple(other for other in record.attachments if other != attachment)}

    return _change_one(store, Intent("Remove an attachment"), given_id, without_file)


def link(store: Store, given_id: str, target: str, link_type: str | None = None) -> Saved:
    def with_link(step: OpenStep, record: Record) -> dict[str, Any]:
        if (target_id := queries.resolve(step.tx, target)) == record.id:
            raise InvalidInputError("A memory cannot be linked to itself.")
        return fields.clean({"links": [*record.links, Link(link_type or "related", target_id)]})

    return _change_one(store, Intent("Link two memories"), given_id, with_link)


def unlink(store: Store, given_id: str, target: str, link_type: str | None = None) -> Saved:
    def without_link(step: OpenStep, record: Record) -> dict[str, Any]:
        going = [
            link for link in record.links if link.target.endswith(target) and link_type in (None, link.type)
        ]
        if len({link.target for link in going}) != 1:
            raise NotFoundError(f"Memory {short_id(record.id)} has no single link to “{target}”.")
        return {"links": tuple(link for link in record.links if link not in going)}

    return _change_one(store, Intent("Remove a link"), given_id, without_link)


def _change_one(
    store: Store,
    intent: Intent,
    given_id: str,
    changes: Callable[[OpenStep, Record], dict[str, Any]],
    revision: int | None = None,
    policy: WritePolicy = TRUSTED,
) -> Saved:
    expiry.archive_due(store)  # so that the result does not depend on when the last tick ran
    with change(store, intent) as step:
        record = policy.find(step.tx, given_id)
        policy.apply(step, record, Update(record.id, changes(step, record), revision))
        record = _stored(step, record.id)
    return Saved(record, step.done)


def _stored(step: OpenStep, record_id: str) -> Record:
    return queries.by_id(step.tx, [record_id])[record_id]


def _read_attachments(store: Store, files: Iterable[Path]) -> dict[Attachment, bytes]:
    attached = {}
    for path in files:
        store.refuse_own_file(path)
        with path.open("rb") as stream:
            data = stream.read(MAX_ATTACHMENT_BYTES + 1)
        if len(data) > MAX_ATTACHMENT_BYTES:
            raise LimitError(f"{path.name} is over the limit of 100 MiB for an attachment.")
        media_type = mimetypes.guess_type(path.name)[0] or "application/octet-stream"
        attached[Attachment(path.name, media_type, len(data), hashlib.sha256(data).hexdigest())] = data
    return attached


def _store_attachments(step: OpenStep, blobs: Iterable[tuple[Attachment, bytes]]) -> None:
    for attachment, data in blobs:
        attachments.put(step.tx, attachment, data)


class Bulk(Struct, frozen=True):
    """One change for a whole selection. In both phrases, {} stands for "3 memories"."""

    doing: str
    done: str
    changes: Callable[[Record], dict[str, Any]]
    reason: str | None = None
    releases: bool = False
    holds: bool = False


def archiving(reason: str | None = None) -> Bulk:
    return Bulk(
        "Archive {}",
        "Archived {}",
        lambda record: {"archived_reason": record.archived_reason or "archived"},
        reason,
    )


def unarchiving() -> Bulk:
    return Bulk("Unarchive {}", "Brought {} back", lambda record: {"archived_reason": None})


def retaining(policy: str) -> Bulk:
    changes = fields.clean_changes({"retention": policy})
    if changes["retention"] == "forever":
        return Bulk("Keep {} forever", "Keeping {} forever", lambda record: changes)
    kept = f"{changes['retention']} retention"
    return Bulk(f"Give {{}} {kept}", f"Gave {{}} {kept}", lambda record: changes)


def holding(reason: str | None = None) -> Bulk:
    return Bulk(
        "Put {} on legal hold",
        "Put {} on legal hold",
        lambda record: {"legal_hold": True},
        reason,
        holds=True,
    )


def releasing(reason: str | None = None) -> Bulk:
    return Bulk(
        "Release the hold on {}",
        "Released the hold on {}",
        lambda record: {"legal_hold": False},
        reason,
        releases=True,
    )


def tagging(tags: str) -> Bulk:
    added = fields.clean_changes({"tags": tags})["tags"]
    return Bulk("Tag {}", "Tagged {}", lambda record: {"tags": tuple(dict.fromkeys([*record.tags, *added]))})


def change_all(store: Store, keys: Sequence[int], bulk: Bulk, progress: Progress = SILENT) -> Outcome:
    """Apply one change to a selection, as one step. Held memories are left out and counted."""
    if bulk.releases and not store.actor.is_person:
        raise HeldError(HeldError.PERSON_ONLY)
    expiry.archive_due(store)
    held = 0

    def write_batch(step: OpenStep, batch: list[int]) -> None:
        nonlocal held
        edits = []
        loaded = rows.having(step.tx, "key", batch)
        for record in (version.seen_at(step.tx.now_micros) for version in loaded):
            changes = bulk.changes(record)
            frozen = record.legal_hold and "legal_hold" not in changes
            held += frozen
            # On its own it goes to the write path, which refuses it by name.
            if not frozen or len(keys) == 1:
                edits.append(Update(record.id, changes))
        step.apply(edits, may_release=bulk.releases, loaded=loaded)

    intent = Intent(bulk.doing.format(phrases.count(len(keys))), bulk.reason)
    step = change_in_batches(store, intent, keys, write_batch, progress, total=len(keys))
    message = bulk.done.format(phrases.count(step.size)) + "." if step else "Nothing needed to change."
    # Undo cannot lift a hold, so it is not offered for one.
    return Outcome(
        f"{message} {held:,} on legal hold stayed as before." if held else message,
        None if bulk.holds else step,
    )


def undo(store: Store, step_id: int | None = None, progress: Progress = SILENT) -> Outcome:
    """Take back a step: by default the latest that this actor made."""
    if step_id is None:
        with store.read() as tx:
            latest = steps_back.next_undo(tx, store.actor.name)
        if latest is None:
            raise NotFoundError("There is nothing to undo.")
        try:
            return undo(store, latest.id, progress)
        except HeldError as error:
            raise HeldError(f"{error} Earlier steps can still be undone from the history.") from None
    expiry.archive_due(store)
    step = steps_back.revert(store, step_id, progress)
    with store.read() as tx:
        label = steps_back.first_label(tx, step.id)
    return Outcome(f"{'Undid' if step.purpose == 'undo' else 'Redid'} “{label}”.", step)


def redo(store: Store, progress: Progress = SILENT) -> Outcome:
    with store.read() as tx:
        latest = steps_back.next_redo(tx, store.actor.name)
    if latest is None:
        raise NotFoundError("There is nothing to redo.")
    return undo(store, latest.id, progress)
