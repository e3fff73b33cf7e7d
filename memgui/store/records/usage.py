"""Recalls. They reinforce a memory in place: no revision, no event and no undo step."""

from collections.abc import Iterable
from typing import Any

from msgspec.structs import replace
from sqlalchemy import func, select

from memgui.model import Recall, Record
from memgui.store.records import rows
from memgui.store.records.rows import Version
from memgui.store.schema import records, usage
from memgui.store.transaction import Transaction, among
from memgui.util.times import from_micros, to_micros

_SET_USAGE = (
    "UPDATE records SET recall_count = ?, recall_days = ?, last_recalled_at = ?, fades_at = ? WHERE key = ?"
)


def reinforce(tx: Transaction, ids: Iterable[str], actor: str) -> dict[str, Record]:
    """Count one recall of each memory that is active. Returns them as they are afterwards."""
    recalled = []
    for version in rows.by_id(tx, ids).values():
        record = version.seen_at(tx.now_micros)
        if record.state == "archived":
            continue
        last = record.last_recalled_at
        # Only the first recall of a day counts, or a busy agent would make everything permanent.
        new_day = last is None or last.date() < tx.now.date()
        after = replace(
            record,
            recall_count=record.recall_count + 1,
            recall_days=record.recall_days + new_day,
            last_recalled_at=max(tx.now, last or tx.now),
        )
        recalled.append(version.holding(rows.with_decay(after, tx.settings.decay, tx.now)))
    tx.insert(
        usage,
        [(None, version.key, tx.now_micros, *_figures(version.record), None, actor) for version in recalled],
    )
    _store(tx, recalled)
    return {version.record.id: version.record for version in recalled}


def adopt(tx: Transaction, counted: dict[str, dict[str, Any]]) -> None:
    """Take over the recall figures that a linked source keeps, by id."""
    found = [
        version.holding(replace(version.record, **counted[key]))
        for key, version in rows.by_id(tx, counted).items()
    ]
    tx.insert(
        usage,
        [(None, version.key, tx.now_micros, *_figures(version.record), None, None) for version in found],
    )
    _store(tx, found)


def recalls(tx: Transaction, key: int) -> list[Recall]:
    found = select(usage.c.at, usage.c.actor).where(usage.c.record == key, usage.c.actor.is_not(None))
    return [Recall(from_micros(at), actor) for at, actor in tx.execute(found.order_by(usage.c.id))]


def latest(tx: Transaction, keys: Iterable[int], until: int | None = None) -> dict[int, Any]:
    """Each record's last usage row, up to a time."""
    last_ids = select(func.max(usage.c.id)).where(among(usage.c.record, keys)).group_by(usage.c.record)
    if until is not None:
        last_ids = last_ids.where(usage.c.at <= until)
    return {row.record: row for row in tx.execute(select(usage).where(usage.c.id.in_(last_ids)))}


def set_by_events(tx: Transaction, keys: Iterable[int]) -> dict[int, Any]:
    """The usage rows that imports and merges wrote for these records, by `seq`."""
    found = select(usage).where(among(usage.c.record, keys), usage.c.seq.is_not(None))
    return {row.seq: row for row in tx.execute(found)}


def with_usage(record: Record, row: Any) -> Record:
    """A copy with the figures of a usage row; without a row, as never recalled."""
    if row is None:
        return replace(record, recall_count=0, recall_days=0, last_recalled_at=None)
    last = None if row.last_recalled_at is None else from_micros(row.last_recalled_at)
    return replace(record, recall_count=row.recall_count, recall_days=row.recall_days, last_recalled_at=last)


def reapply_latest(tx: Transaction, keys: Iterable[int]) -> None:
    """Set these records' recall figures from their last usage rows.

    After older versions were put back, this keeps the recalls that happened meanwhile.
    """
    found = latest(tx, keys)
    versions = rows.load(tx, among(records.c.key, found))
    _store(tx, [version.holding(with_usage(version.record, found[version.key])) for version in versions])


def _figures(record: Record) -> tuple[int, int, int | None]:
    last = record.last_recalled_at
    return record.recall_count, record.recall_days, to_micros(last) if last else None


def figures(tx: Transaction, record: Record) -> tuple[int | None, ...]:
    """The values of the columns that a recall changes: count, days, last recall and fading date."""
    fades_at = tx.settings.decay.fades_at(record)
    return *_figures(record), to_micros(fades_at) if fades_at else None


def _store(tx: Transaction, versions: list[Version]) -> None:
    if versions:
        tx.sql(_SET_USAGE, [(*figures(tx, version.record), version.key) for version in versions])
