"""A new entry of a linked file is as secret as the memory whose place it takes."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from memgui.formats import matching
from memgui.formats.markdown import index, places
from memgui.model import Secrecy, secrecy_rank
from memgui.sources.sync import reading
from memgui.sources.sync.baseline import Baseline
from memgui.sources.sync.pairing import Seen
from memgui.store.query import queries
from memgui.store.records import secret_marks
from memgui.store.sources import linked
from memgui.store.sources.linked import Placement
from memgui.store.transaction import Transaction

# Shares of key words in common: anywhere in the file, and where the memory stood until now.
_ALIKE, _REWRITTEN = 0.5, 0.2
_LINES_APART = 2


def inherited_secrecy(
    before: Baseline, new: dict[int, Seen], left: Iterable[Placement]
) -> dict[int, Secrecy]:
    """The secrecy of each entry that has no memory, by number. `left` are the memories with no entry."""
    concealed = defaultdict(list)
    for placed in left:
        if placed.id in before.records and before.records[placed.id].secrecy != "public":
            concealed[placed.source_id].append(placed)
    found: dict[int, Secrecy] = {}
    with before.store.read() as tx:
        has_marks = secret_marks.exist(tx)
        for number, seen in new.items() if concealed or has_marks else ():
            earlier = (placed for placed in concealed[seen.file.id] if _follows(before, placed, seen))
            levels = [before.records[placed.id].secrecy for placed in earlier]
            if has_marks and secret_marks.resembles(tx, seen.entry.values["text"]):
                levels.append("secret")
            if levels := levels + _of_topic_files(tx, before, seen):
                found[number] = max(levels, key=secrecy_rank)
    return found


def _follows(before: Baseline, placed: Placement, seen: Seen) -> bool:
    record, entry = before.records[placed.id], seen.entry
    if placed.whole:
        return True
    in_its_place = placed.present and abs(placed.line - entry.line) <= _LINES_APART
    rewritten = in_its_place and record.topic == entry.values.get("topic")
    return matching.likeness(record.text, entry.values["text"]) >= (_REWRITTEN if rewritten else _ALIKE)


def _of_topic_files(tx: Transaction, before: Baseline, seen: Seen) -> list[Secrecy]:
    """An index line whose file has gone is a memory of its own, and still says what that file did."""
    path = Path(seen.file.path)
    if not (
        reading.is_index(path) and (names := {part.name for part in index.parts(seen.entry.values["text"])})
    ):
        return []
    beside = ((file_id, Path(file)) for file_id, file in before.paths.items())
    listed = [
        file_id for file_id, file in beside if file.parent == path.parent and places.name_of(file) in names
    ]
    topics = (placed.id for placed in linked.placed_in(tx, listed) if placed.whole)
    return [record.secrecy for record in queries.by_id(tx, topics).values()]
