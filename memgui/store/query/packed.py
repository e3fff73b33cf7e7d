"""Reads long columns of numbers quickly.

SQLite joins each into one text, so Python builds no row for each value.
"""

from array import array
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import msgspec
from sqlalchemy import Float, SelectBase, func, select

from memgui.store.transaction import Transaction

if TYPE_CHECKING:
    from numpy.typing import NDArray

# Decoding holds the GIL, so the window needs a turn between pieces.
_CHARACTERS_AT_ONCE = 100_000


def _joined(tx: Transaction, statement: SelectBase) -> list[str]:
    columns = statement.subquery().c
    return [text or "" for text in tx.execute(select(*map(func.group_concat, columns))).one()]


def integers(tx: Transaction, statement: SelectBase) -> Sequence[int]:
    """Run a query for one column of whole numbers, and return them in order."""
    (text,) = _joined(tx, statement)
    found, start = array("q"), 0
    while start < len(text):
        end = text.find(",", start + _CHARACTERS_AT_ONCE) + 1 or len(text) + 1
        found.fromlist(msgspec.json.decode(f"[{text[start : end - 1]}]"))
        start = end
    return found


def arrays(tx: Transaction, statement: SelectBase) -> list["NDArray[Any]"]:
    """Run a query, and return each column as an array. No column may hold a NULL."""
    import numpy as np

    kinds = (float if isinstance(column.type, Float) else np.int64 for column in statement.selected_columns)
    return [
        np.fromstring(text, kind, sep=",") for text, kind in zip(_joined(tx, statement), kinds, strict=True)
    ]
