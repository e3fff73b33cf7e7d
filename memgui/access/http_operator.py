"""The operations behind the HTTP API. Its operator may edit and erase, and gets secrets only by name.

Credentials are masked in what these return, unless secrets were asked for.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from memgui import meaning
from memgui.access import agent_reads
from memgui.domain import fields, phrases
from memgui.errors import NotFoundError
from memgui.formats.entries import Blobs
from memgui.masking.masker import Masker
from memgui.masking.unmasking import refuse_masks
from memgui.memories import editing, forget, recall
from memgui.memories.policy import WritePolicy
from memgui.model import Create, Event, EventQuery, JournalEntry, Query, Record, Step
from memgui.store.database import Store
from memgui.store.query import layer_totals, queries
from memgui.store.records import attachments, history, journal
from memgui.store.records.steps import Intent, change
from memgui.store.transaction import Transaction

_AT_ONCE = 500


class Reached(NamedTuple):
    record: Record
    path: list[str]
    """The ids from the start of the walk to this one."""


class _OperatorPolicy(WritePolicy):
    def admitted(self, new: Record) -> Record:
        refuse_masks(new)
        return new

    def changes(self, tx: Transaction, record: Record, given: Mapping[str, Any]) -> dict[str, Any]:
        return dict(given)  # the route has checked them, and may replace the attachments too


_OPERATOR = _OperatorPolicy()


def add(
    store: Store, new: Sequence[tuple[dict[str, Any], Blobs]], link_targets: Iterable[str] = ()
) -> list[Record]:
    """Store cleaned values as one step. The memories that they link to must exist."""
    with change(store, Intent(f"Add {phrases.count(len(new))}")) as step:
        if targets := list(link_targets):
            queries.resolve_all(step.tx, targets)
        records = [fields.new_record(values, "agent", step.tx.now) for values, _ in new]
        for record in records:
            refuse_masks(record)
        for attachment, data in (blob for _, blobs in new for blob in blobs):
            attachments.put(step.tx, attachment, data)
        step.apply([Create(record) for record in records])
    return records


def remember(store: Store, given: Mapping[str, Any]) -> Record:
    return Masker(store).record(editing.remember(store, given, policy=_OPERATOR).record)


def revise(store: Store, given_id: str, revised: Callable[[Record], Mapping[str, Any]], blobs: Blobs) -> None:
    """Change a memory by what it holds at that moment."""
    editing.edit(store, given_id, revised, blobs=blobs, policy=_OPERATOR)


def show(store: Store, given: str, *, secrets: bool) -> Record:
    if not secrets:
        return agent_reads.show(store, given)
    with store.read() as tx:
        (record,) = queries.by_id(tx, [queries.resolve(tx, given)]).values()
        return record


def listed(store: Store, query: Query, limit: int, admits: Callable[[Record], bool] | None) -> list[Record]:
    return Masker(store, reveal=not query.without_secrets).items(_listed(store, query, limit, admits))


def _listed(store: Store, query: Query, limit: int, admits: Callable[[Record], bool] | None) -> list[Record]:
    found: list[Record] = []
    with store.read() as tx:
        keys = queries.find(tx, query, None if admits else limit).keys
    for start in range(0, len(keys), _AT_ONCE):
        with store.read() as tx:
            found += filter(admits, queries.by_key(tx, keys[start : start + _AT_ONCE]).values())
        if len(found) >= limit:
            break
    return found[:limit]


def recalled(
    store: Store,
    query: Query,
    limit: int,
    admits: Callable[[Record], bool] | None,
    *,
    perfect: bool,
    use: bool,
) -> list[tuple[float, Record]]:
    """The best matches with their scores. Without a text, what the filters find, scored by fidelity."""
    if query.text.strip():
        meaning.catch_up_briefly(store)
        with store.read() as tx:
            hits = recall.ranked(tx, query, limit, admits, perfect=perfect)
    else:
        hits = [(record.fidelity, record) for record in _listed(store, query, limit, admits)]
    hits = recall.reinforced(store, hits) if use else hits
    shown = Masker(store, reveal=not query.without_secrets).items(record for _, record in hits)
    return [(score, record) for (score, _), record in zip(hits, shown, strict=True)]


def walk(
    store: Store, start: str, depth: int, follows: Callable[[Record], Iterable[str]], limit: int
) -> list[Reached]:
    """A memory and the active ones that its links lead to, nearest first. No path goes through a secret."""
    with store.read() as tx:
        first = agent_reads.record(tx, start)
        reached = {first.id: Reached(first, [first.id])}
        edge = list(reached.values())
        for _ in range(depth):
            paths = {
                to: [*near.path, to] for near in edge for to in follows(near.record) if to not in reached
            }
            found = agent_reads.among(tx, paths).values()
            edge = [Reached(record, paths[record.id]) for record in found if record.state == "active"]
            reached |= {near.record.id: near for near in edge}
            if not edge or len(reached) >= limit:
                break
    nearest = list(reached.values())[:limit]
    shown = Masker(store).items(record for record, _ in nearest)
    return [Reached(record, path) for record, (_, path) in zip(shown, nearest, strict=True)]


def entries(
    store: Store, query: Query, text: str, labels: Collection[str], limit: int
) -> tuple[list[JournalEntry], int]:
    with store.read() as tx:
        found, total = journal.search(tx, query, text.split()[:50], labels, limit)
    return Masker(store, reveal="secret" in labels).items(found), total


def forecast(store: Store, ids: Sequence[str], at: datetime) -> list[tuple[Record, float]]:
    with store.read() as tx:
        found = agent_reads.among(tx, ids)
        if missing := [given for given in ids if given not in found]:
            raise NotFoundError(f"No memory has the id “{missing[0]}”.")
        return [(found[given], tx.settings.decay.fidelity(found[given], at)) for given in ids]


def erase(
    store: Store, ids: Sequence[str] | None, query: Query, *, cascade: bool
) -> tuple[forget.ForgetResult, int]:
    """Forget these, and count what a hold kept. Unknown ids are ignored, and never widen the selection."""
    with store.read() as tx:
        known = [*queries.by_id(tx, ids or ()), *journal.by_id(tx, ids or ())]
    if not known and (ids is not None or query == forget.EVERYTHING):
        return forget.ForgetResult(0, 0, erasure_pending=False), 0
    preview = forget.preview(store, known, query, cascade=cascade)
    return forget.forget(store, preview.ids), len(preview.held)


def totals(store: Store) -> tuple[dict[str, layer_totals.Totals], int, int]:
    """The active memories, then how many journal entries there are, and how many of them wait for a dream."""
    with store.read() as tx:
        return layer_totals.totals(tx), journal.count(tx), journal.count_undreamed(tx)


def events_of(store: Store, step: Step | None) -> list[Event]:
    if step is None:
        return []
    with store.read() as tx:
        return [
            event
            for event in history.load(tx, history.seqs(tx, EventQuery(since=step.at)))
            if event.step == step.id
        ]
