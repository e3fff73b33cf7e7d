"""How much of a file its agent really reads."""

from itertools import accumulate
from pathlib import Path

from msgspec import Struct

from memgui.formats.markdown import index, places
from memgui.formats.markdown.splice import LINE

_OPENCLAW_LOADS = (index.NAME, "user.md", "agents.md", "soul.md", "identity.md", "tools.md", "heartbeat.md")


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


def limits(agent: str, path: Path) -> dict[str, int]:
    """The agents' defaults, by unit."""
    name = places.name_of(path)
    if agent == "Hermes":
        return {"characters": 1375 if name == "user.md" else 2200}
    if agent == "OpenClaw":
        return {"characters": 20_000} if name in _OPENCLAW_LOADS else {}
    if agent == "Claude Code" and name == index.NAME:
        return {"lines": 200, "bytes": 25_000}
    return {"bytes": 32 << 10} if name in ("agents.md", "agents.override.md") else {}


def of(agent: str, path: Path, text: str) -> Budget | None:
    """The limit that is nearest, or furthest exceeded."""
    lines, found, cuts = LINE.findall(text), [], []
    for unit, limit in limits(agent, path).items():
        sizes = [1 if unit == "lines" else len(line.encode() if unit == "bytes" else line) for line in lines]
        found.append((sum(sizes), limit, unit))
        if sum(sizes) > limit and agent != "Hermes":  # it reads all of a full file, and adds no more
            cuts.append(sum(total <= limit for total in accumulate(sizes)))
    if not found:
        return None
    return Budget(str(path), *max(found, key=lambda one: one[0] / one[1]), min(cuts, default=None))
