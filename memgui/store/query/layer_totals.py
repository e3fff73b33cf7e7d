"""Each layer's active memories, summed up."""

from typing import NamedTuple, get_args

from sqlalchemy import Integer, case, cast, func, select

from memgui.model import Layer
from memgui.store import schema
from memgui.store.query import filtering, packed
from memgui.store.schema import records
from memgui.store.transaction import Transaction
from memgui.util.times import MICROS_PER_DAY

# Whole numbers are read much faster, and leave few memories that differ.
_INTENSITY_STEPS = 1000


class Totals(NamedTuple):
    size: int
    fidelity: float
    """The sum over its memories, each as of the nearest whole day."""
    recalls: int
    links: int


def totals(tx: Transaction) -> dict[str, Totals]:
    """The totals of each layer's active memories.

    They are grouped by numpy, as SQLite would sort every row for it.
    """
    import numpy as np

    idle = func.max(0, tx.now_micros + MICROS_PER_DAY // 2 - schema.last_used(records), type_=Integer)
    figures = select(
        case({layer: number for number, layer in enumerate(get_args(Layer))}, value=records.c.layer),
        records.c.recall_count,
        func.coalesce(func.json_array_length(records.c.links), 0),
        func.iif(records.c.fades_at.is_(None), 0, idle // MICROS_PER_DAY),
        cast(records.c.intensity * _INTENSITY_STEPS + 0.5, Integer),
        records.c.recall_days,
    )
    layers, recalls, links, *decaying = packed.arrays(
        tx, figures.where(filtering.active(records, tx.now_micros))
    )
    shape = [int(column.max(initial=0)) + 1 for column in decaying]
    cohorts, decay, found = np.ravel_multi_index(decaying, shape), tx.settings.decay, {}
    for number, layer in enumerate(get_args(Layer)):
        own = layers == number
        distinct, sizes = np.unique(cohorts[own], return_counts=True)
        fidelity = sum(
            size * decay.fidelity_after(days, decay.stability(intensity / _INTENSITY_STEPS, used))
            for size, days, intensity, used in np.column_stack(
                (sizes, *np.unravel_index(distinct, shape))
            ).tolist()
        )
        found[layer] = Totals(int(own.sum()), fidelity, int(recalls[own].sum()), int(links[own].sum()))
    return found
