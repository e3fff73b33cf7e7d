"""Prepares a backup for a restore, by carrying over what the current store must not lose.

It also drops what a restore must not take from the backup, such as permissions.
"""

import os
from collections.abc import Callable
from typing import NamedTuple, get_args

from sqlalchemy import ColumnElement, Table, select

from memgui.domain.diff import changed_fields
from memgui.errors import DamagedStoreError
from memgui.model import Actor, Create, Edit, Event, Record, Secrecy, Update, Visibility
from memgui.store import integrity, schema
from memgui.store.backup import ledger
from memgui.store.backup.salvage import DamagedStore
from memgui.store.database import Store
from memgui.store.erase import erasure, spare_tombstones, store_copies
from memgui.store.records import attachments, history, rows, secret_marks, unsplit, upgraded_marks
from memgui.store.records.steps import Intent, OpenStep, change
from memgui.store.review import proposals
from memgui.store.schema import backlinks, journal, records
from memgui.store.sources import link_steps, linked
from memgui.store.transaction import Transaction, among
from memgui.util.times import to_micros

GENERATION = "generation"
"""Changes with every restore, so that open windows know that keys now mean other records."""
# A backup is not trusted to say who may act without the user.
_PERMISSIONS = schema.settings.c.name.in_(
    ["review.auto_approve", "review.agents_may_approve", "http.with_window"]
)


class CarriedOver(NamedTuple):
    """Which protections could be read from the current store, which may be damaged."""

    forgetting: bool
    holds_and_secrecy: bool


def into(staged: Store, current: Store) -> CarriedOver:
    """Carry tombstones, holds, secrecy and local settings from the current store into the staged backup."""
    upgraded_marks.apply(staged)
    with staged.write() as tx:
        tx.execute(schema.local.delete())
        tx.execute(schema.ledger.delete())
        tx.execute(schema.settings.delete().where(_PERMISSIONS))
        # Their paths are another computer's, or anyone's: nothing is read or written until the user says so.
        tx.execute(schema.links.update().values(paused=1, problem=None))
        tx.execute(schema.sources.update().values(**linked.UNREAD))
        link_steps.make_final(tx)
    if not _tried(_keep_own_rows, current, staged):
        with staged.write() as tx:
            ledger.adopt_spare(tx, ledger.read_spare(current.path))
    spare, spare_is_whole = spare_tombstones.read(current.path)

    def keep_forgotten(source: Transaction | None, staged: Store) -> None:
        store_copies.apply_to_backup(staged, source, spare)

    if not (readable := _tried(keep_forgotten, current, staged)):
        keep_forgotten(None, staged)
    kept = [_tried(keep, current, staged) for keep in (_keep_held, _keep_secrecy)]
    with staged.write() as tx:
        tx.set_local(GENERATION, os.urandom(8).hex())
    erasure.finish_copy(staged)
    return CarriedOver(readable or spare_is_whole, all(kept))


def _tried(keep: Callable[[Transaction, Store], None], current: Store, staged: Store) -> bool:
    try:
        with current.read() as source:
            keep(source, staged)
    except DamagedStoreError:
        if not isinstance(current, DamagedStore):  # it must be kept as it is before it is written over
            raise
        return False
    return True


def _copy(source: Transaction, target: Transaction, table: Table, *which: ColumnElement[bool]) -> None:
    target.insert(table, list(map(tuple, source.execute(select(table).where(*which)))), verb="REPLACE")


def _keep_own_rows(source: Transaction, staged: Store) -> None:
    with staged.write() as tx:
        _copy(source, tx, schema.local)
        _copy(source, tx, schema.ledger)
        _copy(source, tx, schema.settings, _PERMISSIONS)
        if not integrity.has_valid_settings(tx):
            raise DamagedStoreError("The store's settings are damaged; restore a backup.")


def _keep_held(source: Transaction, staged: Store) -> None:
    """A held memory comes through as it is, with the history that the backup lacks."""
    with staged.write() as tx:
        for record in (version.record for version in rows.load(source, records.c.legal_hold == 1)):
            restored = rows.by_id(tx, [record.id]).get(record.id)
            if restored and not changed_fields(restored.record, record):
                continue
            events = history.of_record(source, record.id)[::-1]
            later = [
                event
                for event in events
                if event.after and event.after.revision > (restored.record.revision if restored else 0)
            ]
            for event in later or events[-1:]:
                _replay(source, staged, tx, event)


def _keep_secrecy(source: Transaction, staged: Store) -> None:
    """What has been concealed since the backup was made stays concealed."""
    with change(staged, Intent("Keep secrecy through a restore", kind="final")) as step:
        levels = get_args(Secrecy)
        for rank, level in enumerate(levels[1:], 1):
            ids = source.column(select(records.c.id).where(records.c.secrecy == level))
            pieces = rows.load(
                source, records.c.secrecy == level, records.c.key.in_(select(backlinks.c.record))
            )
            ids += unsplit.wholes_of(step.tx, (version.record for version in pieces))
            lower = rows.load(step.tx, among(records.c.id, ids) & records.c.secrecy.in_(levels[:rank]))
            _raise(step, [version.record for version in lower], level)
        if secret_marks.carry(source, step.tx):
            copies = list(secret_marks.unmarked_copies(step.tx))
            decided = rows.by_id(source, (record.id for record in copies))
            _raise(step, [record for record in copies if record.id not in decided], "secret")
        for column, levels in (
            (journal.c.secrecy, get_args(Secrecy)),
            (journal.c.visibility, get_args(Visibility)),
        ):
            for rank, level in enumerate(levels[1:], 1):
                ids = source.column(select(journal.c.id).where(column == level))
                less = journal.update().where(among(journal.c.id, ids), column.in_(levels[:rank]))
                keys = step.tx.column(less.values({column: level}).returning(journal.c.key))
                proposals.withdraw_for_entries(step.tx, keys)  # their summaries quote them


def _raise(step: OpenStep, found: list[Record], level: Secrecy) -> None:
    edits: list[Edit] = []
    for record in found:
        raised = Update(record.id, {"secrecy": level}, reason="marked so after the backup was made")
        # A hold that only the backup has was released since, and comes back with it.
        release, hold = (Update(record.id, {"legal_hold": held}) for held in (False, True))
        edits += [release, raised, hold] if record.legal_hold else [raised]
    step.apply(edits, may_release=True)


def _replay(source: Transaction, staged: Store, tx: Transaction, event: Event) -> None:
    after = event.after
    assert after is not None
    for attachment in after.attachments:
        attachments.put(tx, attachment, attachments.get(source, attachment))
    edits: list[Edit] = [Create(after)]
    if present := rows.by_id(tx, [after.id]).get(after.id):
        changes = {name: value for name, (_, value) in changed_fields(present.record, after).items()}
        changes |= {"updated_at": after.updated_at, "legal_hold": after.legal_hold}
        release = Update(after.id, {"legal_hold": False}, effective_at=event.effective_at)
        edits = [release] if present.record.legal_hold and after.legal_hold else []
        edits.append(Update(after.id, changes, effective_at=event.effective_at))
    tx.now, tx.now_micros = event.at, to_micros(event.at)
    actor = Actor(event.actor, event.tool, event.request_id)
    step = OpenStep(
        staged.acting_as(actor),
        tx,
        Intent(event.step_label, event.reason, kind="final", purpose=event.step_purpose),
    )
    step.apply(edits, may_release=True)
    step.close()
