"""Recognises the entries that were edited in a file since it was last imported."""

from bisect import bisect_left
from collections import defaultdict

from memgui.formats.entries import Entry
from memgui.formats.text import healed
from memgui.model import Record
from memgui.util import words

# Shares of key words in common: for an edit in place, and for one that also moved or begins differently.
_ALIKE, _UNMISTAKABLE = 0.5, 0.75
_NEARBY = 10
_PAIRS_AT_MOST = 250_000
_IDENTITY = ("field", "session_id")


def pair(entries: list[Entry], records: list[Record], *, alone: bool) -> dict[int, Record]:
    """For entries that are new to a file, by position: the record, now gone from it, that each was.

    `records` are as the file last gave them. `alone` says that the file has one entry, and had one.
    """
    if alone and len(entries) == len(records) == 1 and records[0].title and entries[0].values.get("title"):
        return {0: records[0]}  # a topic file is one memory, whatever was rewritten
    by_text: dict[str, list[Record]] = defaultdict(list)
    said = {entry.values["text"] for entry in entries}
    for record in reversed(records):
        # A garbled "à" ends in a no-break space, which the end of a memory has lost.
        readings = record.text, healed(record.text), healed(f"{record.text}\xa0")
        by_text[next(filter(said.__contains__, readings), record.text)].append(record)
    paired: dict[int, Record] = {}
    for position, entry in enumerate(entries):  # moved under another heading, or given other fields
        same = by_text.get(entry.values["text"])
        if same and _may_be(entry, same[-1]):
            paired[position] = same.pop()

    left = sorted((record for same in by_text.values() for record in same), key=_line)
    key_words = {record.id: words.key_words(record.text) for record in left}
    candidates = []
    for position, entry in enumerate(entries):
        if position not in paired and left:
            middle, own = bisect_left(left, entry.line, key=_line), words.key_words(entry.values["text"])
            for record in left[max(0, middle - _NEARBY) : middle + _NEARBY]:
                likeness = _likeness(key_words[record.id], own)
                in_place = entry.values.get("topic") == record.topic and set(key_words[record.id][:1]) <= set(
                    own
                )
                if likeness >= (_ALIKE if in_place else _UNMISTAKABLE) and _may_be(entry, record):
                    candidates.append((likeness, position, record))
    return _best(candidates, paired)


def pair_across_files(entries: list[Entry], records: list[Record]) -> dict[int, Record]:
    """As `pair`, for entries that were edited on their way to another file, where lines say nothing."""
    if not 0 < len(entries) * len(records) <= _PAIRS_AT_MOST:
        return {}
    old = [(record, words.key_words(record.text)) for record in records]
    candidates = []
    for position, entry in enumerate(entries):
        own = words.key_words(entry.values["text"])
        for record, key_words in old:
            likeness = _likeness(key_words, own)
            same_title = record.title and record.title == entry.values.get("title")
            if likeness >= (_ALIKE if same_title else _UNMISTAKABLE) and _may_be(entry, record):
                candidates.append((likeness, position, record))
    return _best(candidates, {})


def _best(candidates: list[tuple[float, int, Record]], paired: dict[int, Record]) -> dict[int, Record]:
    taken = set()
    for _, position, record in sorted(candidates, key=lambda candidate: -candidate[0]):
        if position not in paired and record.id not in taken:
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


def likeness(old: str, new: str) -> float:
    """The share of their key words that two texts have in common."""
    return _likeness(words.key_words(old), words.key_words(new))


def _likeness(old: list[str], new: list[str]) -> float:
    shared = 2 * len(set(old) & set(new)) / max(1, len(set(old)) + len(set(new)))
    only_grown = len(old) > 1 and new[: len(old)] == old
    return max(shared, _ALIKE * only_grown)
