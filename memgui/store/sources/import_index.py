"""What earlier imports of a file made, by the fingerprints of its lines."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from sqlalchemy import ColumnElement, select

from memgui.model import UNDONE
from memgui.store.database import Store
from memgui.store.schema import journal, records, sources
from memgui.store.sources.source_files import REPLACED
from memgui.store.transaction import among

_AT_ONCE = 5000


class Made(NamedTuple):
    id: str
    line: int
    undone: bool


class ImportIndex:
    """The memories that came from a file, or its journal entries. One line of the file can take each."""

    def __init__(self, store: Store, path: str, *, is_journal: bool = False) -> None:
        self._store = store
        self._table = table = journal if is_journal else records
        self._undone: ColumnElement[bool] = (
            journal.c.withdrawn
            if is_journal
            else records.c.archived_reason.in_((UNDONE, REPLACED)) & (records.c.legal_hold == 0)
        )
        self._keys: dict[int, list[int]] = {}
        """By fingerprint, those that are still to be had, the oldest last."""
        source_id = select(sources.c.id).where(sources.c.path == path).scalar_subquery()
        made = select(table.c.fingerprint, table.c.key).where(table.c.source_id == source_id)
        with store.read() as tx:
            for fingerprint, key in tx.execute(made.order_by(table.c.key.desc())):
                self._keys.setdefault(fingerprint, []).append(key)
        self._size = sum(map(len, self._keys.values()))

    def __len__(self) -> int:
        return self._size

    def take(self, fingerprint: int) -> int | None:
        """The key of the oldest with this fingerprint that is still to be had."""
        return keys.pop() if (keys := self._keys.get(fingerprint)) else None

    def load(self, keys: Iterable[int]) -> dict[int, Made]:
        """What these keys stand for, but for those that were forgotten meanwhile."""
        if not (wanted := list(keys)):
            return {}
        table = self._table
        made = select(table.c.key, table.c.id, table.c.source_line, self._undone)
        with self._store.read() as tx:
            return {key: Made(*rest) for key, *rest in tx.execute(made.where(among(table.c.key, wanted)))}

    def left(self) -> Iterator[str]:
        """The ids of those that no line has taken, oldest first."""
        keys = iter(sorted(chain.from_iterable(self._keys.values())))
        while some := list(islice(keys, _AT_ONCE)):
            yield from (made.id for _, made in sorted(self.load(some).items()))
