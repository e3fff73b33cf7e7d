"""Keeps a half-written or damaged line of a `memory.jsonl` from archiving the memories that it held."""

from collections import Counter
from pathlib import Path

from memgui.formats.agents import FORMATS
from memgui.formats.entries import shape
from memgui.sources.sync.baseline import Baseline
from memgui.sources.sync.reading import Parser
from memgui.store.sources import file_versions
from memgui.store.sources.linked import File, Placement


def set_aside(before: Baseline, parser: Parser, file: File, text: str) -> None:
    """Take the memories that a broken line may hold out of the comparison, so that they stay as they are."""
    lines_of = FORMATS[before.link.format].entity_lines
    if lines_of is None or not (now := lines_of(text)).broken_lines:
        return
    with before.store.read() as tx:
        last = file_versions.latest(tx, [file.id]).get(file.id)
    earlier, path = (last and last.content.text) or "", Path(file.path)
    nothing_newly_broken, whole = (
        now.broken_lines <= lines_of(earlier).broken_lines,
        now.whole_names,
    )
    topics = {entry.fingerprint: entry.values.get("topic") for entry in parser.entries(path, earlier, None)}
    entries = parser.entries(path, text, None)
    fingerprints = {entry.fingerprint for entry in entries}
    standing = [placed for placed in before.by_file[file.id] if placed.present]

    def shape_of(placed: Placement) -> int:
        return placed.shape or shape(before.records[placed.id].text)

    lacking = Counter(map(shape_of, standing)) - Counter(shape(entry.values["text"]) for entry in entries)

    def may_be_hidden(placed: Placement) -> bool:
        if placed.fingerprint in fingerprints or shape_of(placed) not in lacking:
            return False
        if placed.fingerprint in topics:  # it was on a sound line until now
            return not nothing_newly_broken and topics[placed.fingerprint] not in whole
        record = before.records.get(placed.id)
        return record is None or record.topic not in whole

    hidden = {placed.id for placed in standing if may_be_hidden(placed)}
    before.placed = [placed for placed in before.placed if placed.id not in hidden]
    before.by_file[file.id] = [placed for placed in before.by_file[file.id] if placed.id not in hidden]
