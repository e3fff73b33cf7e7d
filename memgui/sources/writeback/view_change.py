"""What a write-back moves across the point at which an agent stops reading."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from memgui.formats import budget
from memgui.formats.agents import FORMATS
from memgui.formats.entries import shape
from memgui.model import Record
from memgui.sources import agent_view
from memgui.sources.sync import divergence, reading
from memgui.sources.writeback.atomic_write import FileEdit
from memgui.sources.writeback.drafting import WaitingMemory
from memgui.store.database import Store
from memgui.store.query import queries
from memgui.store.sources import linked
from memgui.store.sources.linked import LinkedSource
from memgui.store.transaction import Transaction

Fact = int | Path
"""The shape of a text, or a topic file that an index lists."""


class Crossing(NamedTuple):
    brought_back: int
    pushed_out: int


def of(store: Store, link: LinkedSource, edits: list[FileEdit], written: Sequence[WaitingMemory]) -> Crossing:
    """How many facts come into the agent's view, and how many leave it. A second copy is no gain."""
    gained, lost = set[Fact](), set[Fact]()
    with store.read() as tx:
        for edit in edits:
            path, texts = Path(edit.path), (edit.before.text or "", edit.after.text or "")
            cuts = [used.cut if (used := budget.of(link.agent, path, text)) else None for text in texts]
            if cuts != [None, None]:
                (seen, unseen), (then_seen, then_unseen) = (
                    _on_each_side(tx, link, path, text, cut) for text, cut in zip(texts, cuts, strict=True)
                )
                gained |= unseen & then_seen
                lost |= seen & then_unseen
        successors = _successors(tx, written) if gained else []
        sights = agent_view.of(tx, successors)
    kept = {
        record.id: {shape(record.text), sights[record.id].path}
        for record in successors
        if record.id in sights
    }
    # Room that was made by taking a fact out of view is nothing to announce.
    if not all(
        record.id in sights and (sights[record.id].in_view or kept[record.id] & gained)
        for record in successors
    ):
        return Crossing(0, len(lost))
    return Crossing(len(gained.difference(*kept.values())), len(lost))


def _on_each_side(
    tx: Transaction, link: LinkedSource, path: Path, text: str, cut: int | None
) -> tuple[set[Fact], set[Fact]]:
    """What the agent reads of a file, and what it does not."""
    files = {Path(name): file for name, file in linked.files_of(tx, link.id).items()}
    parser = reading.Parser(FORMATS[link.format])
    if reading.is_index(path):
        siblings = (other for other, file in files.items() if other.parent == path.parent and file.stamp)
        parser.assume_index(path.parent, text, siblings)
    known = divergence.known((placed.shape for placed in linked.placed_in(tx, [files[path].id])), ())
    lines: list[tuple[Fact, int]] = [
        *((shape(entry.values["text"]), entry.line) for entry in parser.entries(path, text, known)),
        *((topic, line.number + 1) for topic, line in parser.lines.get(path.parent, {}).items()),
    ]
    seen = {fact for fact, line in lines if cut is None or line <= cut}
    return seen, {fact for fact, _ in lines} - seen


def _successors(tx: Transaction, written: Sequence[WaitingMemory]) -> list[Record]:
    """The memories that stand in for those which leave the files."""
    leaving = {change.placed.id for change in written if change.record is None}
    merged = queries.by_id(tx, (change.merged_into for change in written if change.merged_into)).values()
    superseding = (
        record
        for record in queries.linking_to(tx, leaving)
        if any(link.type == "supersedes" and link.target in leaving for link in record.links)
    )
    return [record for record in (*merged, *superseding) if record.id not in leaving]
