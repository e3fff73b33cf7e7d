"""Reading the event log."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace
from sqlalchemy import func, select, union, union_all

from memgui.domain.diff import USAGE_FIELDS
from memgui.model import Event, EventQuery, Record
from memgui.store.query import packed
from memgui.store.records import rows, usage
from memgui.store.records.rows import Version
from memgui.store.schema import events, handed_over, past, records, steps
from memgui.store.transaction import GIVEN, Transaction, among, to_json
from memgui.util.times import from_micros, to_micros

_OF_ANY_VERSION = (
    select(
        events,
        *steps.c["label", "size", "reverted_by"],
        *(
            func.iif(handed_over.c.seq.is_(None), steps.c[name], handed_over.c[name]).label(name)
            for name in ("actor", "tool", "request_id")
        ),
        steps.c.reason.label("step_reason"),
    )
    .join_from(events, steps, steps.c.id == events.c.step)
    .outerjoin(handed_over, handed_over.c.seq == events.c.seq)
    .where(events.c.seq.in_(GIVEN))
)
_DESCRIBED = _OF_ANY_VERSION.add_columns(steps.c.purpose)


def seqs(tx: Transaction, query: EventQuery, limit: int | None = None) -> Sequence[int]:
    """The events that match, newest first."""
    found = select(events.c.seq).order_by(events.c.seq.desc()).limit(limit)
    if query.record_id is not None:
        key = select(records.c.key).where(records.c.id == query.record_id).scalar_subquery()
        versions = union_all(*(select(t.c.seq).where(t.c.key == key) for t in (records, past)))
        found = found.where(events.c.seq.in_(versions))
    if query.actor is not None:
        here = events.c.step.in_(select(steps.c.id).where(steps.c.actor == query.actor))
        elsewhere = select(handed_over.c.seq)
        theirs = events.c.seq.in_(elsewhere.where(handed_over.c.actor == query.actor))
        found = found.where((here & events.c.seq.not_in(elsewhere)) | theirs)
    if query.action is not None:
        found = found.where(events.c.action == query.action)
    if query.since:
        found = found.where(events.c.at >= to_micros(query.since))
    if query.until:
        found = found.where(events.c.at <= to_micros(query.until))
    if query.after_seq is not None:
        found = found.where(events.c.seq > query.after_seq)
    return packed.integers(tx, found)


def load(tx: Transaction, wanted: Sequence[int]) -> list[Event]:
    """Whole events, with the record before and after, in the order given."""
    return with_records(tx, wanted)[0]


def with_records(tx: Transaction, wanted: Sequence[int]) -> tuple[list[Event], list[Version]]:
    """These events, and their records as they are now."""
    described = _DESCRIBED if tx.store_version() > 1 else _OF_ANY_VERSION  # damaged before its upgrade
    found = {row.seq: row for row in tx.execute(described, {"given": to_json(list(wanted))})}
    keys = {row.record for row in found.values()}
    versions = [*found, *(row.previous for row in found.values() if row.previous)]
    present = rows.having(tx, "key", keys)
    stored = present + rows.load(tx, among(past.c.seq, versions), table=past)
    values = {version.seq: version.record for version in stored}
    set_usage = usage.set_by_events(tx, keys)

    def after(row: Any) -> Record | None:
        # A version's row goes on counting recalls. An event shows the figures of its own moment.
        if (record := values.get(row.seq)) is None:
            return None
        if row.seq in set_usage or not row.previous:
            record = usage.with_usage(record, set_usage.get(row.seq))
        else:
            record = replace(record, **{name: getattr(values[row.previous], name) for name in USAGE_FIELDS})
        return rows.with_decay(record, tx.settings.decay, from_micros(row.effective_at))

    in_order = (found[seq] for seq in wanted if seq in found)
    return [_event(row, values.get(row.previous), after(row)) for row in in_order], present


def _event(row: Any, before: Record | None, after: Record | None) -> Event:
    from_file = after and after.source and (not before or _fingerprint(before) != _fingerprint(after))
    return Event(
        seq=row.seq,
        step=row.step,
        step_label=row.label,
        step_purpose=getattr(row, "purpose", None),
        step_size=row.size,
        undone=row.reverted_by is not None,
        action=row.action,
        record_id=after.id if after else None,
        actor=row.actor,
        source=after.source.path if from_file and after and after.source else None,
        tool=row.tool,
        request_id=row.request_id,
        reason=row.reason or row.step_reason,
        legal_hold=bool(after and after.legal_hold),
        at=from_micros(row.at),
        effective_at=from_micros(row.effective_at),
        before=before,
        after=after,
    )


def _fingerprint(record: Record) -> int | None:
    return record.source.fingerprint if record.source else None


def of_record(tx: Transaction, record_id: str) -> list[Event]:
    return load(tx, seqs(tx, EventQuery(record_id=record_id)))


def actors(tx: Transaction) -> list[str]:
    return tx.column(union(select(steps.c.actor), select(handed_over.c.actor)).order_by("actor"))
