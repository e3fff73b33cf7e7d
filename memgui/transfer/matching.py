"""Recognises the entries that were edited in a file since it was last imported."""

from bisect import bisect_left
from collections import defaultdict
from difflib import SequenceMatcher

from memgui.formats.entries import Entry
from memgui.model import Record

_ALIKE = 0.6
_NEARBY = 10
_COMPARED_CHARACTERS = 600
_IDENTITY = ("scope", "namespace", "field", "session_id")


def pair(entries: list[Entry], records: list[Record], *, alone: bool) -> dict[int, Record]:
    """For entries that are new to a file, by position: the record, now gone from it, that each was.

    `alone` says that the file is one memory, which it stays whatever was rewritten.
    """
    if alone and len(entries) == len(records) == 1:
        return {0: records[0]}
    by_text: dict[str, list[Record]] = defaultdict(list)
    for record in reversed(records):
        by_text[record.text].append(record)
    paired: dict[int, Record] = {}
    for position, entry in enumerate(entries):  # moved under another heading, or given other fields
        same = by_text.get(entry.values["text"])
        if same and _may_be(entry, same[-1]):
            paired[position] = same.pop()

    left = sorted((record for same in by_text.values() for record in same), key=_line)
    candidates = []
    for position, entry in enumerate(entries):
        middle = bisect_left(left, entry.line, key=_line)
        for record in () if position in paired else left[max(0, middle - _NEARBY) : middle + _NEARBY]:
            if _may_be(entry, record) and entry.values.get("topic") == record.topic:
                candidates.append((_likeness(entry.values["text"], record.text), position, record))
    taken = set()
    for likeness, position, record in sorted(candidates, key=lambda candidate: -candidate[0]):
        if likeness >= _ALIKE and position not in paired and record.id not in taken:
            paired[position] = record
            taken.add(record.id)
    return paired


def _line(record: Record) -> int:
    return record.source.line if record.source else 0


def _may_be(entry: Entry, record: Record) -> bool:
    values = entry.values
    if any(name in values and values[name] != getattr(record, name) for name in _IDENTITY):
        return False
    return bool(values.get("metadata", {}).get("id") == record.metadata.get("id"))


def _likeness(first: str, second: str) -> float:
    matcher = SequenceMatcher(
        None, first[:_COMPARED_CHARACTERS], second[:_COMPARED_CHARACTERS], autojunk=False
    )
    return matcher.ratio() if matcher.quick_ratio() >= _ALIKE else 0.0
