"""Hashes of what secret memories say, by which the mark follows a text to its copies and successors."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from sqlalchemy import func, select

from memgui.model import Edit, Record, Update
from memgui.store import schema
from memgui.store.query import fulltext
from memgui.store.records import history, rows
from memgui.store.schema import events, past, records, secret_marks, steps, texts
from memgui.store.sources import line_runs
from memgui.store.transaction import Transaction, among
from memgui.util import words

COPIED = "a secret memory says the same"
UNAPPLIED = "secret_marks_unapplied"
_TEXT, _LINE, _START, _WORD = "text", "line", "start", "word"
_LONGEST = 255
"""In words, for a sentence that is looked for inside others."""
_COMMON_WORDS = 5
"""Other projects may well have a line of up to so many words of their own."""
_ALIKE, _WORDS_IN_COMMON = 0.75, 4
_NO_WORD = re.compile(r"[\W_]+")
_CLAUSE_END = re.compile(r"[.!?:;] | [—–-] |[。！？：；“”\"()|]")
_NOTES = re.compile(r"\.(?:md|mdc|markdown|cursorrules)(?:\.sample)?\Z", re.IGNORECASE)
_LOOKED_UP_AT_MOST = 100
_AT_ONCE = 5000
_ANY = select(secret_marks.c.digest).limit(1)


class Text(NamedTuple):
    text: str
    namespace: str

    @classmethod
    def of(cls, record: Record) -> "Text":
        return cls(record.text, record.namespace)


def _digest(text: str, size: int = 6) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(errors="replace"), digest_size=size).digest())


def _plain(text: str) -> str:
    """Only the words, so that quoting or emphasising a text does not hide it."""
    return _NO_WORD.sub(" ", text).strip().lower()


def _lines(text: str) -> list[str]:
    lines = line_runs.bare_lines(text)
    return list(filter(None, map(_plain, lines))) or lines


def _sentences(text: str) -> list[str]:
    """The parts of its lines that are long enough to tell."""
    parts = (_CLAUSE_END.split(line_runs.bare(line)) for line in text.split("\n") if _CLAUSE_END.search(line))
    return [part for split in parts for part in map(_plain, split) if not _is_common(part)]


def _said_by(record: Record) -> list[str]:
    return [text for text in (record.text, record.metadata.get("index_line")) if isinstance(text, str)]


def _is_common(line: str) -> bool:
    return line.count(" ") < _COMMON_WORDS and line_runs.count_words(line) <= _COMMON_WORDS


def _line_digest(line: str, namespace: str) -> int:
    return _digest(f"{namespace}\n{line}" if _is_common(line) else line)


@lru_cache(maxsize=1 << 16)
def _start(first: str, second: str) -> int:
    return _digest(f"{first} {second}", 2)


def _lengths_by_start(tx: Transaction) -> dict[int, list[int]]:
    """How many words the secret sentences have, by a short hash of their first two."""
    found = defaultdict(list)
    for mark in tx.column(select(secret_marks.c.digest).where(secret_marks.c.part == _START).distinct()):
        start, length = divmod(mark, _LONGEST + 1)
        found[start].append(length)
    return found


def _stretches(line: str, lengths: dict[int, list[int]]) -> Iterator[str]:
    """The runs of a line's words that begin like a secret sentence, and are as long."""
    split = line.split()
    for at in range(len(split) - _COMMON_WORDS):
        for length in lengths.get(_start(split[at], split[at + 1]), ()):
            if at + length <= len(split):
                yield " ".join(split[at : at + length])


def _word_digests(text: str) -> set[int]:
    """Short, so that they give away no word once their memory has gone in a restore."""
    return {_digest(word, 2) for word in words.key_words(text)}


def exist(tx: Transaction) -> bool:
    return tx.execute(_ANY).first() is not None


def note(tx: Transaction, secret: Iterable[Record]) -> None:
    """Add the marks of these revisions. Only the last of each memory is compared by its words."""
    new_rows, latest = set[tuple[str, str, int]](), {}
    for record in secret:
        latest[record.id] = record
        for text in _said_by(record):
            if lines := _lines(text):
                new_rows.add((record.id, _TEXT, _digest(" ".join(lines))))
                for part in (*lines, *_sentences(text)):
                    new_rows.add((record.id, _LINE, _line_digest(part, record.namespace)))
                    if _COMMON_WORDS < len(split := part.split()) <= _LONGEST:
                        new_rows.add((record.id, _START, _start(*split[:2]) * (_LONGEST + 1) + len(split)))
    for record in latest.values():
        if record.source and (record.linked or _NOTES.search(record.source.path)):
            new_rows.update((record.id, _WORD, word) for word in _word_digests(record.text))
    tx.execute(secret_marks.delete().where(among(secret_marks.c.id, latest), secret_marks.c.part == _WORD))
    tx.insert(secret_marks, sorted(new_rows), verb="INSERT OR IGNORE")


def drop(tx: Transaction, ids: Collection[str]) -> None:
    """Remove the marks of these memories, and those that a restore has left of the same texts."""
    own = select(secret_marks.c.digest).where(among(secret_marks.c.id, ids), secret_marks.c.part == _TEXT)
    same = select(secret_marks.c.id).where(secret_marks.c.part == _TEXT, secret_marks.c.digest.in_(own))
    left_over = tx.column(same.where(secret_marks.c.id.not_in(select(records.c.id))))
    tx.execute(secret_marks.delete().where(among(secret_marks.c.id, [*ids, *left_over])))


def rebuild(tx: Transaction, ids: Collection[str]) -> None:
    """Work out the marks of these memories again, from the revisions in which they were secret."""
    tx.execute(secret_marks.delete().where(among(secret_marks.c.id, ids)))
    present = rows.load(tx, among(records.c.id, ids), records.c.secrecy == "secret")
    earlier = rows.load(
        tx, among(past.c.key, (version.key for version in present)), past.c.secrecy == "secret", table=past
    )
    note(tx, (version.record for version in (*earlier, *present)))


def shared(tx: Transaction, candidates: Iterable[Text]) -> dict[Text, set[int]]:
    """The candidates that repeat something secret, each with the marks that show it.

    Such a text is a secret one, has one or a longer line or sentence of one, or is made of its lines.

    Each comes with the marks that show it.
    """
    probes, candidates = {}, list(candidates)
    lengths = _lengths_by_start(tx) if candidates else {}
    for said in candidates:
        lines = _lines(said.text)
        anywhere = {_digest(" ".join(lines)), *map(_digest, lines if len(lines) > 1 else ())}
        anywhere.update(map(_digest, _sentences(said.text)))
        anywhere.update(_digest(run) for line in lines for run in _stretches(line, lengths))
        is_short = all(map(_is_common, lines))  # else a longer line tells, or nothing does
        probes[said] = anywhere, {_line_digest(line, said.namespace) for line in lines if is_short}
    wanted = {digest for both in probes.values() for digests in both for digest in digests}
    found = select(secret_marks.c.digest).where(secret_marks.c.part.in_([_TEXT, _LINE]))
    marked = set(tx.column(found.where(among(secret_marks.c.digest, wanted))))
    return {
        said: (anywhere | pieces) & marked
        for said, (anywhere, pieces) in probes.items()
        if marked and (not marked.isdisjoint(anywhere) or (pieces and pieces <= marked))
    }


def resembles(tx: Transaction, text: str) -> bool:
    """Whether a text has nearly the words of a secret note."""
    if len(own := _word_digests(text)) < _WORDS_IN_COMMON:
        return False
    of_words = secret_marks.c.part == _WORD
    common = Counter(tx.column(select(secret_marks.c.id).where(of_words, among(secret_marks.c.digest, own))))
    enough = max(_WORDS_IN_COMMON, _ALIKE * len(own) / (2 - _ALIKE))
    near = [memory_id for memory_id, count in common.items() if count >= enough]
    sizes = select(secret_marks.c.id, func.count()).where(of_words, among(secret_marks.c.id, near))
    return bool(near) and any(
        2 * common[memory_id] >= _ALIKE * (len(own) + size)
        for memory_id, size in tx.execute(sizes.group_by(secret_marks.c.id))
    )


def unmarked_copies(tx: Transaction, of: Collection[Record] | None = None) -> Iterator[Record]:
    """The memories that are not secret, and say what these secret ones do, or what any does."""
    unmarked = select(records.c.key).where(records.c.secrecy != "secret")
    if of is not None and len(of) <= _LOOKED_UP_AT_MOST:
        parts = (
            [*line_runs.bare_lines(text), *_sentences(text)] for record in of for text in _said_by(record)
        )
        lines = {line for own in parts for line in own[:_LOOKED_UP_AT_MOST]}
        index = schema.fulltext
        phrases = (fulltext.phrase(" ".join(line.replace("\0", " ").split()[:20])) for line in lines)
        found = {
            key
            for phrase in phrases
            for key in tx.column(select(index.c.rowid).where(index.c.fulltext.match(phrase)))
        }
        unmarked = unmarked.where(
            records.c.key.in_(select(events.c.record).where(among(events.c.seq, found)))
        )
    in_full = unmarked.add_columns(texts.c.text, records.c.namespace).join(
        texts, texts.c.id == records.c.text_id
    )
    remaining, keys = iter(tx.execute(in_full)), []
    while batch := list(islice(remaining, _AT_ONCE)):
        marked = shared(tx, (Text(row.text, row.namespace) for row in batch))
        keys += [row.key for row in batch if (row.text, row.namespace) in marked]
    return (version.record for version in rows.having(tx, "key", keys))


def marking_copies(tx: Transaction, of: Collection[Record] | None) -> list[Edit]:
    """The edits that make `unmarked_copies` secret, but for those that are held or were decided on."""
    return [
        Update(record.id, {"secrecy": "secret"}, reason=COPIED)
        for record in (unmarked_copies(tx, of) if of is None or of else ())
        if not (record.legal_hold or _was_decided(tx, record))
    ]


def _was_decided(tx: Transaction, record: Record) -> bool:
    """Whether someone gave this very memory the secrecy that it has, in a step that still stands."""
    return record.revision > 1 and any(
        event.before and event.after and event.before.secrecy != event.after.secrecy == record.secrecy
        for event in history.of_record(tx, record.id)
        if not event.undone and tx.scalar(select(steps.c.kind).where(steps.c.id == event.step)) == "do"
    )


def carry(source: Transaction, target: Transaction) -> bool:
    """Add a store's marks to the backup that replaces it. True if the backup lacks any of their memories."""
    if source.store_version() < 2:  # damaged before it could be upgraded
        return False
    own = list(map(tuple, source.execute(select(secret_marks))))
    target.insert(secret_marks, own, verb="INSERT OR IGNORE")
    return target.execute(_ANY.where(secret_marks.c.id.not_in(select(records.c.id)))).first() is not None
