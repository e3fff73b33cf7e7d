"""Using memories. A recall, or the user's "Still true", is all that reinforces one."""

from collections.abc import Callable, Sequence
from typing import get_args

from memgui import meaning
from memgui.domain import fields, phrases
from memgui.domain.settings import Modes
from memgui.model import Layer, Outcome, Query, Record
from memgui.store import config
from memgui.store.database import Store
from memgui.store.query import queries
from memgui.store.records import usage
from memgui.store.records.steps import paced
from memgui.store.transaction import Transaction
from memgui.util.progress import SILENT, Progress

_CANDIDATES_AT_ONCE = 100

Hit = tuple[float, Record]
"""A memory with its score."""


def recall(store: Store, query: Query, limit: int = 10) -> list[Record]:
    """Search as an agent does: ranked by each layer's mode, and reinforcing what is returned."""
    meaning.catch_up_briefly(store)
    with store.read() as tx:
        hits = ranked(tx, query, limit)
    # Asking about the past is looking, not using.
    return [record for _, record in (reinforced(store, hits) if query.as_of is None else hits)]


def reinforced(store: Store, hits: list[Hit]) -> list[Hit]:
    """Count a recall of each hit, and return the hits as they are afterwards."""
    if not hits:
        return []
    with store.write() as tx:
        after = usage.reinforce(tx, (record.id for _, record in hits), store.actor.name)
    return [(score, after.get(record.id, record)) for score, record in hits]


def ranked(
    tx: Transaction,
    query: Query,
    limit: int,
    admits: Callable[[Record], bool] | None = None,
    *,
    perfect: bool = False,
) -> list[Hit]:
    """The best memories for a query with their scores, without reinforcing them.

    In a layer in human mode, fidelity weighs on the score and faded memories are left out, unless `perfect`
    is set.
    """
    human, decay = [] if perfect else tx.settings.mode.human_layers(), tx.settings.decay
    relevance, _ = meaning.ranking(tx)(tx, query, None if human or admits else limit)
    keys = list(relevance)
    best: list[Hit] = []
    for start in range(0, len(keys), _CANDIDATES_AT_ONCE):
        # Fidelity only lowers a score, so nothing further down can overtake a full list.
        if len(best) == limit and best[-1][0] >= relevance[keys[start]]:
            break
        for key, record in queries.by_key(tx, keys[start : start + _CANDIDATES_AT_ONCE], query.as_of).items():
            if admits and not admits(record):
                continue
            if record.layer not in human or record.linked:
                best.append((relevance[key], record))
            elif decay.band(record) != "faded":
                best.append((relevance[key] * record.fidelity, record))
        best = sorted(best, key=lambda scored: -scored[0])[:limit]
    return best


def still_true(store: Store, keys: Sequence[int], progress: Progress = SILENT) -> Outcome:
    """Reinforce these memories as a recall does, because the user has confirmed them."""
    confirmed = seen = 0
    for batch in paced(keys):
        progress.listener_only().report("Marking as still true", seen / len(keys))
        with store.write() as tx:
            confirmed += len(usage.reinforce(tx, queries.ids_of(tx, batch), store.actor.name))
        seen += len(batch)
    return Outcome(f"Marked {phrases.count(confirmed)} as still true.")


def set_mode(store: Store, mode: str, layer: str | None = None) -> Modes:
    """Set the recall mode of one layer, or of all."""
    layers = [fields.clean({"layer": layer})["layer"]] if layer else get_args(Layer)
    return config.save(store, {f"mode.{name}": mode for name in layers}).mode
