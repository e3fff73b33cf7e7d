"""What a restore must not take from the backup, or must not lose, moved into the staged copy."""

import os

from sqlalchemy import select

from memgui.diff import changed_fields
from memgui.model import Create, Edit, Update
from memgui.store import attachments, erasure, rows, schema
from memgui.store.database import Store
from memgui.store.schema import journal, records, texts
from memgui.store.steps import Intent, change
from memgui.store.tombstones import Tombstones
from memgui.store.transaction import Transaction, among

GENERATION = "generation"
"""Changes with every restore, so that open windows know that keys now mean other records."""


def into(staged: Store, current: Store | None) -> None:
    """`current` is None where it is too damaged to read."""
    with staged.write() as tx:
        tx.execute(schema.local.delete())
        tx.execute(schema.ledger.delete())
    if current:
        with current.read() as source:
            _keep_own_tables(source, staged)
            _keep_forgotten(source, staged)
            _keep_held(source, staged)
    with staged.write() as tx:
        tx.set_local(GENERATION, os.urandom(8).hex())
    erasure.finish(staged)


def _keep_own_tables(source: Transaction, staged: Store) -> None:
    with staged.write() as tx:
        for table in (schema.local, schema.ledger, schema.tombstones):
            tx.insert(table, [tuple(row) for row in source.execute(select(table))], verb="REPLACE")


def _keep_forgotten(source: Transaction, staged: Store) -> None:
    if not (forgotten := Tombstones(source)):
        return
    with change(staged, Intent("Keep forgotten memories out of a restore", kind="final")) as step:
        in_records = select(records.c.id, texts.c.text).join_from(
            records, texts, texts.c.id == records.c.text_id
        )
        for table, stored in ((records, in_records), (journal, select(journal.c.id, journal.c.text))):
            doomed = {
                row.id
                for row in step.tx.execute(stored)
                if row.id in forgotten.ids or forgotten.cover(row.text)
            }
            # Another memory with the same text, which the user has kept, is not the forgotten one.
            doomed -= set(source.column(select(table.c.id).where(among(table.c.id, doomed))))
            erasure.erase(step, doomed, despite_holds=True)


def _keep_held(source: Transaction, staged: Store) -> None:
    held = [version.record for version in rows.load(source, records.c.legal_hold == 1)]
    with change(staged, Intent("Keep held memories through a restore", kind="final")) as step:
        restored = rows.by_id(step.tx, (record.id for record in held))
        edits: list[Edit] = []
        for record in held:
            for attachment in record.attachments:
                attachments.put(step.tx, attachment, attachments.get(source, attachment))
            if record.id not in restored:
                edits.append(Create(record))
            elif differences := changed_fields(restored[record.id].record, record):
                changes = {name: value for name, (_, value) in differences.items()}
                changes |= {"updated_at": record.updated_at, "legal_hold": True}
                edits += [Update(record.id, {"legal_hold": False}), Update(record.id, changes)]
        step.apply(edits, may_release=True)
