"""What earlier imports of a file made, in twenty bytes for each memory or journal entry."""

from array import array
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import islice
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
        self._fingerprints, self._keys = array("q"), array("q")
        source_id = select(sources.c.id).where(sources.c.path == path).scalar_subquery()
        made = select(table.c.fingerprint, table.c.key).where(table.c.source_id == source_id)
        with store.read() as tx:
            for fingerprint, key in tx.execute(made.order_by(table.c.fingerprint, table.c.key)):
                self._fingerprints.append(fingerprint)
                self._keys.append(key)
        self._taken = array("i", [0]) * len(self._keys)
        """At the first of each run of one fingerprint, how many of the run are taken."""

    def __len__(self) -> int:
        return len(self._keys)

    def take(self, fingerprint: int) -> int | None:
        """The key of the oldest with this fingerprint that is still to be had."""
        first = bisect_left(self._fingerprints, fingerprint)
        if first == len(self._keys):
            return None
        at = first + self._taken[first]
        if at == len(self._keys) or not self._fingerprints[first] == self._fingerprints[at] == fingerprint:
            return None
        self._taken[first] += 1
        key, self._keys[at] = self._keys[at], 0
        return key

    def load(self, keys: Iterable[int]) -> dict[int, Made]:
        """It lacks those that were forgotten meanwhile."""
        if not (wanted := list(keys)):
            return {}
        table = self._table
        made = select(table.c.key, table.c.id, table.c.source_line, self._undone)
        with self._store.read() as tx:
            return {key: Made(*rest) for key, *rest in tx.execute(made.where(among(table.c.key, wanted)))}

    def left(self) -> Iterator[str]:
        """The ids of those that no line has taken, oldest first."""
        keys = iter(sorted(filter(None, self._keys)))
        while some := list(islice(keys, _AT_ONCE)):
            yield from (one.id for _, one in sorted(self.load(some).items()))
