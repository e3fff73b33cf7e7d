"""How much of a file its agent really reads."""

from itertools import accumulate
from pathlib import Path

from msgspec import Struct

from memgui.formats import agents
from memgui.formats.agents.agent import ANY_FILE, Limit
from memgui.formats.markdown import places
from memgui.formats.markdown.splice import LINE

_BY_INSTRUCTION_FILE = {
    name: agent.limits.get(name, {})
    for agent in reversed(agents.AGENTS)  # so that the first to name a file has the last word
    for name in map(str.lower, agent.instruction_files)
}


class Budget(Struct, frozen=True):
    file: str
    used: int
    limit: int
    unit: str
    cut: int | None
    """The last line that is read, if there are more."""

    @property
    def share(self) -> float:
        return self.used / self.limit

    @property
    def summary(self) -> str:
        return f"{self.used:,} of {self.limit:,} {self.unit}"


def limits(agent: str, path: Path) -> Limit:
    """The most that an agent loads of a file by default, by unit. Empty if there is no limit."""
    name, own = places.name_of(path), agents.named(agent).limits
    return own.get(name, own.get(ANY_FILE, _BY_INSTRUCTION_FILE.get(name, {})))


def of(agent: str, path: Path, text: str) -> Budget | None:
    """The limit that is nearest, or furthest exceeded."""
    lines, found, cuts = LINE.findall(text), [], []
    for unit, limit in limits(agent, path).items():
        sizes = [1 if unit == "lines" else len(line.encode() if unit == "bytes" else line) for line in lines]
        found.append((sum(sizes), limit, unit))
        if sum(sizes) > limit and agents.named(agent).cuts:
            cuts.append(sum(total <= limit for total in accumulate(sizes)))
    if not found:
        return None
    return Budget(str(path), *max(found, key=lambda use: use[0] / use[1]), min(cuts, default=None))
