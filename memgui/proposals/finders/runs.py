"""The runs that a finder can take part in, each with what it has prepared for its finders."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import TYPE_CHECKING

from msgspec import Struct

from memgui.proposals.declaration import Finder
from memgui.proposals.finders.sweep import Sweep
from memgui.store.review.findings import Finding

if TYPE_CHECKING:
    from memgui.proposals.finders.summaries import Undreamed
    from memgui.proposals.judge.turns import Talk


class ConsolidationRun(Struct, frozen=True, kw_only=True):
    sweep: Sweep
    keys: Sequence[int]
    """The records to look at: all that are selected, or those that have changed."""
    talk: "Talk"
    exposed: list[Finding]
    """The credentials. They are looked for first, since other findings must not quote them."""
    paired: Iterator[Finding]
    """What comparing the memories with each other finds, as it goes."""
    min_age: timedelta
    min_recalls: int


class DreamRun(Struct, frozen=True, kw_only=True):
    sweep: Sweep
    undreamed: "Undreamed"
    promote_semantic: bool


BY_COMPARING = Finder(ConsolidationRun, lambda run: run.paired, turn=30)
"""The finder of every kind that is about a pair, since one comparison decides among them."""
