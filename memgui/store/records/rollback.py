"""Takes an unfinished step out of the store, as if it had never begun."""

from sqlalchemy import func, select

from memgui.store.records import secret_marks, usage
from memgui.store.review import proposal_erasure, proposals
from memgui.store.schema import backlinks, events, fulltext, journal, past, records, steps, texts, vectors
from memgui.store.schema import usage as usage_table
from memgui.store.sources import source_files
from memgui.store.transaction import Transaction, among


def newest_first(tx: Transaction, step_id: int) -> list[int]:
    """The seqs of a step's events, the newest first."""
    first_seq = select(steps.c.first_seq).where(steps.c.id == step_id).scalar_subquery()
    in_step = (events.c.seq >= first_seq, events.c.step == step_id)
    return tx.column(select(events.c.seq).where(*in_step).order_by(events.c.seq.desc()))


def remove_events(tx: Transaction, seqs: list[int]) -> None:
    """Remove events and what they wrote. One that someone has built on since has to stay."""
    latest = (
        select(events.c.seq, events.c.record, events.c.previous, records.c.id)
        .join_from(events, records, (records.c.key == events.c.record) & (records.c.seq == events.c.seq))
        .where(among(events.c.seq, seqs))
    )
    while found := tx.execute(latest).all():
        removed = [event.seq for event in found]
        keys = [event.record for event in found]
        restored = among(past.c.seq, [event.previous for event in found if event.previous])
        created = [event.record for event in found if not event.previous]
        names = records.columns.keys()
        tx.execute(records.delete().where(among(records.c.key, keys)))
        tx.execute(records.insert().from_select(names, select(*past.c[tuple(names)]).where(restored)))
        tx.execute(past.delete().where(restored))
        tx.execute(fulltext.delete().where(among(fulltext.c.rowid, removed)))
        tx.execute(vectors.delete().where(among(vectors.c.text_id, removed)))
        tx.execute(texts.delete().where(among(texts.c.id, removed)))
        tx.execute(events.delete().where(among(events.c.seq, removed)))
        theirs = among(usage_table.c.seq, removed) | among(usage_table.c.record, created)
        tx.execute(usage_table.delete().where(among(usage_table.c.record, keys), theirs))
        secret_marks.rebuild(tx, [event.id for event in found])
        usage.reapply_latest(tx, keys)
        _rebuild_backlinks(tx, keys)
        proposal_erasure.delete_for(tx, created)
        proposals.withdraw_for(tx, keys)  # filed meanwhile, about what the step had written


def remove_step(tx: Transaction, step_id: int) -> None:
    """Remove a step's journal entries and decisions, and the step itself unless some of its events stay."""
    entries = tx.column(journal.delete().where(journal.c.step == step_id).returning(journal.c.key))
    proposal_erasure.delete_for(tx, (), entries)
    this = steps.c.id == step_id
    proposals.reinstate(tx, step_id, tx.scalar(select(steps.c.first_seq).where(this)))
    proposals.reopen(tx, step_id)
    source_files.delete_unused(tx)
    if staying := newest_first(tx, step_id):
        tx.execute(steps.update().where(this).values(size=len(staying), last_seq=staying[0]))
    else:
        tx.execute(steps.delete().where(this))


def _rebuild_backlinks(tx: Transaction, keys: list[int]) -> None:
    link = func.json_each(records.c.links).table_valued("value", joins_implicitly=True)
    targets = select(link.c.value.op("->>")("target"), records.c.key).select_from(records, link)
    tx.execute(backlinks.delete().where(among(backlinks.c.record, keys)))
    tx.execute(
        backlinks.insert().from_select(
            ["target", "record"], targets.where(among(records.c.key, keys)).distinct()
        )
    )
