"""Saving settings, and the fading dates that follow from them."""

from typing import Any, TypeVar

from sqlalchemy import func

from memgui.domain.settings import Settings
from memgui.store import schema
from memgui.store.database import Store
from memgui.store.records.steps import paced
from memgui.store.transaction import Transaction, to_json
from memgui.util.progress import SILENT, Progress
from memgui.util.times import MICROSECOND

T = TypeVar("T")

_STALE = "fading_dates_stale"
_ROWS_AT_ONCE = 100


def read(store: Store) -> Settings:
    with store.read() as tx:
        return tx.settings


def read_local(store: Store, name: str, kind: type[T]) -> T | None:
    """A value that belongs to this copy of the store, and that a restore leaves alone."""
    with store.read() as tx:
        return tx.local(name, kind)


def save_local(store: Store, name: str, value: object) -> None:
    with store.write() as tx:
        tx.set_local(name, value)


def save(store: Store, values: dict[str, Any], progress: Progress = SILENT) -> Settings:
    """Set the given dotted names. All are checked before any is stored."""
    with store.write() as tx:
        settings = tx.settings.changed(values)
        flat = settings.flat()
        tx.insert(
            schema.settings,
            [(name, to_json(flat[name])) for name in map(settings.whole_name, values)],
            verb="REPLACE",
        )
        if settings.decay != tx.settings.decay:
            tx.set_local(_STALE, True)
    refresh_fading_dates(store, progress.listener_only())
    return settings


def refresh_fading_dates(store: Store, progress: Progress = SILENT) -> None:
    """Work out every fading date again if the decay constants have changed.

    If this is cut short, the next tick finishes it.
    """
    with store.read() as tx:
        if not tx.local(_STALE, bool):
            return
        last_seq, decay = tx.last_seq(), tx.settings.decay
    for batch in paced(range(0, last_seq + 1, _ROWS_AT_ONCE), first=200):
        progress.report("Updating fading dates", batch[0] / (last_seq + 1))
        with store.write() as tx:
            _refresh(tx, batch[0], batch[-1] + _ROWS_AT_ONCE)
    with store.write() as tx:
        if tx.settings.decay == decay:
            tx.set_local(_STALE, None)


def _refresh(tx: Transaction, first: int, last: int) -> None:
    decay = tx.settings.decay
    tx.define("lifetime", lambda *figures: decay.lifetime(*figures) // MICROSECOND)
    for table, rowid in ((schema.records, schema.records.c.key), (schema.past, schema.past.c.seq)):
        fades_at = schema.last_used(table) + func.lifetime(table.c.intensity, table.c.recall_days)
        decaying = table.update().where(rowid.between(first, last), table.c.fades_at.is_not(None))
        tx.execute(decaying.values(fades_at=fades_at))
