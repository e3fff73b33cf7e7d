"""How surely an agent reads a linked memory."""

from enum import IntEnum
from pathlib import Path

from msgspec import Struct


class Reach(IntEnum):
    """The higher, the surer it is that the agent reads a memory."""

    UNLISTED = 1
    PAST_CUT = 2
    ON_DEMAND = 3
    AT_START = 4


class Sight(Struct, frozen=True):
    reach: Reach
    agent: str
    path: Path
    is_topic_file: bool = False
    """It is a whole file, beside an index."""
    listed: bool = False
    """It has a line in that index."""

    @property
    def in_view(self) -> bool:
        return self.reach >= Reach.ON_DEMAND
