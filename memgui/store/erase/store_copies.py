"""Erases from a copy of the store what the store has forgotten: a staged backup, or one set aside."""

from collections.abc import Iterable, Iterator
from functools import partial, reduce
from itertools import islice
from typing import Any

from sqlalchemy import Select, Table, select

from memgui.store import schema
from memgui.store.database import Store
from memgui.store.erase import erased_secrets, erasure, redaction, tombstones
from memgui.store.erase.erased_secrets import ErasedSecrets
from memgui.store.erase.tombstones import Place, Row, Said
from memgui.store.records import unsplit
from memgui.store.records.steps import Intent, change
from memgui.store.schema import journal, records, sources, texts
from memgui.store.transaction import Transaction, among

_AT_ONCE = 5000


def apply_to_backup(copy: Store, source: Transaction | None, spare: Iterable[Row] = ()) -> None:
    """Give a staged backup the tombstones of `source` and the spare ones, and erase what they are for.

    The spare ones count only by id: nothing says which memories with the same text the user has kept.
    """
    own = tombstones.of_any_version(source) if source else []
    if every := {*own, *spare}:
        _apply(copy, source, every, own)


def apply_to_replaced(copy: Store, source: Transaction) -> None:
    """Erase what `source` has forgotten. Such a copy takes nothing in, so it needs only a few tombstones."""
    _apply(copy, source, {*erased_secrets.stored(source), *unsplit.tombstones_of_pieces(source)}, None)


def _apply(copy: Store, source: Transaction | None, added: set[Row], trusted: list[Row] | None) -> None:
    """`trusted` are the tombstones whose texts count. With None, `source` is asked about each memory."""
    with change(copy, Intent("Keep forgotten memories out of a restore", kind="final")) as step:
        tx = step.tx
        new_secrets = ErasedSecrets(added.difference(erased_secrets.stored(tx)))
        tx.insert(schema.tombstones, list(added), verb="INSERT OR IGNORE")
        tx.insert(schema.tombstones, trusted or [], verb="REPLACE")  # they may have followed their project
        only = None if trusted is None else {(row.id, row.digest) for row in trusted}
        for table in (records, journal):
            doomed = set(tx.column(select(table.c.id).where(table.c.id.in_(select(schema.tombstones.c.id)))))
            if source:
                stopping = partial(tombstones.stopping, source if trusted is None else tx, only=only)
                doomed.update(
                    said.id or "" for batch in _lacking(tx, source, table) for said in stopping(batch)
                )
                doomed -= _kept(source, table, doomed)
                step.apply(unsplit.surviving_pieces(tx, source, doomed))
            erasure.erase(step, doomed, despite_holds=True)
        if unsplit.erase_from_copy(tx, added):
            erasure.mark_pending(step)
        written = redaction.all_written(tx) if new_secrets else ()
        for secret in {secret for text in written for secret in new_secrets.found_in(text)}:
            redaction.redact(step, secret, despite_holds=True)


def _kept(source: Transaction, table: Table, ids: Iterable[str]) -> set[str]:
    return set(source.column(select(table.c.id).where(among(table.c.id, ids))))


def _lacking(tx: Transaction, source: Transaction, table: Table) -> Iterator[list[Said]]:
    """What the copy has and the store does not, in batches."""
    ids = iter(tx.column(select(table.c.id)))
    while batch := set(islice(ids, _AT_ONCE)):
        if lacking := batch - _kept(source, table, batch):
            found = tx.execute(_with_places(table).where(among(table.c.id, lacking)))
            yield [_said(row, is_journal=table is journal) for row in found]


def _with_places(table: Table) -> Select[Any]:
    if table is journal:
        found = select(*journal.c["id", "text", "session_id"])
    else:
        found = select(records.c.id, texts.c.text, records.c.namespace, records.c.topic)
        found = found.join_from(records, texts, texts.c.id == records.c.text_id)
    return found.add_columns(*sources.c["path", "link"]).outerjoin(sources, sources.c.id == table.c.source_id)


def _said(row: Any, *, is_journal: bool) -> Said:
    if is_journal:
        return Said(row.id, row.text, tombstones.in_conversation(row.session_id, row.path))
    places = [tombstones.in_file(row.path)] if row.path else []
    if not row.link:  # two linked projects can have one name
        places.append(tombstones.in_namespace(row.namespace))
    # A file's headings may have been renamed since, unlike the subjects of rows.
    is_row = not row.path or row.path.endswith((".json", ".jsonl"))
    place = reduce(Place.and_also, places).under(row.topic if is_row else None, as_subject=True)
    return Said(row.id, row.text, place)
