"""The `replace` strategy: what the files cover and do not have is archived."""

from collections.abc import Iterable, Iterator
from itertools import islice

from memgui import phrases
from memgui.formats.entries import Entry, Skip
from memgui.model import DEFAULT_NAMESPACE, Record, Update, short_id
from memgui.store import exports, queries, sources
from memgui.store.database import Store
from memgui.transfer.tally import HELD, Tally


def archiving(record: Record, where: str, reason: str, tally: Tally) -> Iterator[Update]:
    if record.legal_hold:
        tally.skip(Skip(where, f"{reason}, but {HELD}"), record.text)
    else:
        tally.archive(where, record, reason)
        yield Update(record.id, {"archived_reason": sources.REPLACED}, record.revision)


class Coverage:
    """A file covers what came from it and, unless it is Markdown, each scope, namespace and layer in it."""

    def __init__(self, store: Store, tally: Tally) -> None:
        self._store, self._tally = store, tally
        self._places: set[tuple[str, str, str, bool]] = set()
        self._ids: set[str] = set()
        self._in_doubt = False
        with store.read() as tx:
            self._last_seq = tx.last_seq()

    def watch(
        self, entries: Iterable[Entry | Skip], path: str, *, is_markdown: bool
    ) -> Iterator[Entry | Skip]:
        with self._store.read() as tx:
            earlier = [one.id for same in sources.imported_from(tx, path).values() for one in same]
        for entry in entries:
            if isinstance(entry, Skip):
                self._in_doubt = True
            elif not (is_markdown or entry.is_journal):
                values = entry.values
                place = (
                    values.get("scope", "user"),
                    values.get("namespace", DEFAULT_NAMESPACE),
                    values.get("layer", "semantic"),
                )
                # A plain export leaves the secrets out, which does not mean that they should go.
                self._places |= {(*place, False), (*place, values.get("secrecy") == "secret")}
            yield entry
        self._ids.update(earlier)

    def doubt(self) -> None:
        self._in_doubt = True

    def missing(self, present: set[str]) -> Iterator[Update]:
        if self._in_doubt:
            self._tally.skip(
                Skip("replace", "nothing is archived, since what could not be read may be any memory")
            )
            return
        with self._store.read() as tx:
            going = [
                row.id
                for row in exports.places(tx, self._last_seq)
                if row.id not in present
                and (
                    row.id in self._ids
                    or (row.scope, row.namespace, row.layer, row.secrecy == "secret") in self._places
                )
            ]
        remaining = iter(going)
        while ids := list(islice(remaining, 1000)):
            with self._store.read() as tx:
                records = queries.by_id(tx, ids).values()
            for record in records:
                where = f"{phrases.short_place(record)}, memory {short_id(record.id)}"
                yield from archiving(record, where, "it is not in the file", self._tally)
