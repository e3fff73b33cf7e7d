"""The `replace` strategy: what the files cover and do not have is archived."""

from collections.abc import Iterable, Iterator
from itertools import islice

from memgui.domain import phrases
from memgui.formats.entries import Entry, Skip
from memgui.formats.export_filter import ExportFilter
from memgui.model import DEFAULT_NAMESPACE, Record, Update, short_id
from memgui.store.database import Store
from memgui.store.query import exports, queries
from memgui.store.sources import source_files
from memgui.store.sources.import_index import ImportIndex
from memgui.transfer.tally import HELD, Tally


def archiving(record: Record, where: str, reason: str, tally: Tally) -> Iterator[Update]:
    """Yield the edit that archives a memory, and count it. A held one is counted as skipped."""
    if record.legal_hold:
        tally.skip(Skip(where, f"{reason}, but {HELD}"), record.text)
    else:
        tally.archive(where, record, reason)
        yield Update(record.id, {"archived_reason": source_files.REPLACED}, record.revision)


class Coverage:
    """Tracks which stored memories the imported files cover, to archive those that they lack.

    A file covers what came from it and, unless it is Markdown, each scope, namespace and layer in it.

    An export covers no more than it could have held: what its filters match, and secrets only if it has some.
    """

    def __init__(self, store: Store, tally: Tally) -> None:
        self._store, self._tally = store, tally
        self._covered: set[str] = set()
        self._in_doubt = False
        with store.read() as tx:
            self._last_seq = tx.last_seq()
            self._active = list(exports.places(tx, self._last_seq))
        self._secret = {row.id for row in self._active if row.secrecy == "secret"}

    def watch(
        self, entries: Iterable[Entry | Skip], path: str, *, is_markdown: bool
    ) -> Iterator[Entry | Skip]:
        """Pass a file's entries through, and note which memories the file covers."""
        earlier = set(ImportIndex(self._store, path).left())
        places: set[tuple[str, str, str]] = set()
        with_secrets: set[tuple[str, str, str]] = set()
        parts: set[ExportFilter] = set()
        for entry in entries:
            if isinstance(entry, Skip):
                self._in_doubt = True
            else:
                values = entry.values
                if entry.part:
                    parts.add(entry.part)
                if not (is_markdown or entry.is_journal):
                    place = (
                        values.get("scope", "user"),
                        values.get("namespace", DEFAULT_NAMESPACE),
                        values.get("layer", "semantic"),
                    )
                    places.add(place)
                    # A line that was marked secret in the file does not show that the export had secrets.
                    if values.get("secrecy") == "secret" and values.get("id") in self._secret:
                        with_secrets.add(place)
            yield entry
        matching = self._matching(parts) if parts else None
        for row in self._active:
            place = row.scope, row.namespace, row.layer
            if row.secrecy == "secret" and place not in with_secrets:
                continue
            if (row.id in earlier or place in places) and (matching is None or row.id in matching):
                self._covered.add(row.id)

    def _matching(self, parts: set[ExportFilter]) -> set[str]:
        found: set[str] = set()
        with self._store.read() as tx:
            for query in (part.query for part in parts if not part.picked):
                found.update(queries.ids_of(tx, exports.selected(tx, query, None, by_place=False)))
        return found

    def doubt(self) -> None:
        """Note that something could not be read, after which nothing is archived."""
        self._in_doubt = True

    def missing(self, present: set[str]) -> Iterator[Update]:
        """Yield the edits that archive the covered memories which are not `present`."""
        if self._in_doubt:
            self._tally.skip(
                Skip("replace", "nothing is archived, since what could not be read may be any memory")
            )
            return
        with self._store.read() as tx:
            unchanged = [row.id for row in exports.places(tx, self._last_seq)]
        remaining = (
            record_id for record_id in unchanged if record_id in self._covered and record_id not in present
        )
        while ids := list(islice(remaining, 1000)):
            with self._store.read() as tx:
                records = queries.by_id(tx, ids).values()
            for record in records:
                where = f"{phrases.short_place(record)}, memory {short_id(record.id)}"
                yield from archiving(record, where, "it is not in the file", self._tally)
