"""Erases from a copy of the store what the store has forgotten: a staged backup, or one set aside."""

from collections.abc import Iterable, Iterator
from functools import reduce
from itertools import islice
from typing import Any

from sqlalchemy import Select, Table, select

from memgui.store import schema
from memgui.store.database import Store
from memgui.store.erase import erasure, redaction, tombstones
from memgui.store.erase.erased_secrets import ErasedSecrets
from memgui.store.erase.tombstones import Place, Row, Said
from memgui.store.records import unsplit
from memgui.store.records.steps import Intent, change
from memgui.store.schema import journal, records, sources, texts
from memgui.store.transaction import Transaction, among

_AT_ONCE = 5000


def apply(copy: Store, source: Transaction | None, spare: Iterable[Row] = ()) -> None:
    """Bring the tombstones of `source`, and the spare ones, to bear on a copy.

    The spare ones count only by id: nothing says which memories with the same text the user has kept.
    """
    own = tombstones.of_any_version(source) if source else []
    if not (every := {*own, *spare}):
        return
    with change(copy, Intent("Keep forgotten memories out of a restore", kind="final")) as step:
        tx = step.tx
        new_secrets = ErasedSecrets(every.difference(tombstones.stored(tx)))
        tx.insert(schema.tombstones, list(every), verb="INSERT OR IGNORE")
        tx.insert(schema.tombstones, own, verb="REPLACE")  # they may have followed their project since
        for table in (records, journal):
            doomed = set(tx.column(select(table.c.id).where(table.c.id.in_(select(schema.tombstones.c.id)))))
            if source:
                doomed.update(_under_other_ids(tx, source, table, {(row.id, row.digest) for row in own}))
                doomed -= _kept(source, table, doomed)
            erasure.erase(step, doomed, despite_holds=True)
        if unsplit.erase_from_copy(tx, every):
            erasure.mark_pending(step)
        written = redaction.all_written(tx) if new_secrets else ()
        for secret in {secret for text in written for secret in new_secrets.found_in(text)}:
            redaction.redact(step, secret, despite_holds=True)


def _kept(source: Transaction, table: Table, ids: Iterable[str]) -> set[str]:
    return set(source.column(select(table.c.id).where(among(table.c.id, ids))))


def _under_other_ids(
    tx: Transaction, source: Transaction, table: Table, trusted: set[tuple[str, bytes]]
) -> Iterator[str]:
    """What the copy has, and the store does not, that is a forgotten text in its place."""
    ids = iter(tx.column(select(table.c.id)))
    while batch := set(islice(ids, _AT_ONCE)):
        if lacking := batch - _kept(source, table, batch):
            found = tx.execute(_with_places(table).where(among(table.c.id, lacking)))
            said = [_said(row, is_journal=table is journal) for row in found]
            yield from (stopped.id or "" for stopped in tombstones.stopping(tx, said, only=trusted))


def _with_places(table: Table) -> Select[Any]:
    if table is journal:
        found = select(*journal.c["id", "text", "session_id"])
    else:
        found = select(records.c.id, texts.c.text, records.c.namespace)
        found = found.join_from(records, texts, texts.c.id == records.c.text_id)
    return found.add_columns(*sources.c["path", "link"]).outerjoin(sources, sources.c.id == table.c.source_id)


def _said(row: Any, *, is_journal: bool) -> Said:
    if is_journal:
        return Said(row.id, row.text, tombstones.in_conversation(row.session_id, row.path))
    places = [tombstones.in_file(row.path)] if row.path else []
    if not row.link:  # two linked projects can have one name
        places.append(tombstones.in_namespace(row.namespace))
    return Said(row.id, row.text, reduce(Place.and_also, places))
