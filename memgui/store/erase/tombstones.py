"""Tombstones: what is left of a forgotten memory, so that it does not come back to where it lived.

A tombstone has the id, and keyed hashes of a text and of the landmarks of that place. Every question is
answered from an index, so that its cost does not depend on how much has been forgotten.
"""

import hmac
import os
import unicodedata
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import msgspec
from sqlalchemy import ColumnElement, func, select

from memgui.model import DEFAULT_NAMESPACE, JournalEntry, short_id
from memgui.store.schema import tombstones, wordings
from memgui.store.sources import line_runs
from memgui.store.transaction import Transaction, among, to_json

_SALT = "tombstone_salt"
_COMMON_WORDS = 5
"""Anyone may say a text of up to so many words again."""
_HEAD_BYTES = 3  # too few to confirm a guess at the line
_AS_HEADING, _AS_SUBJECT = frozenset(["heading"]), frozenset(["subject"])
SPARE = "spare_tombstones"
_LACKING_AT_MOST = 1000


class SpareState(msgspec.Struct, frozen=True):
    """How the spare copy beside the store stands. Where that is not known, it is written anew."""

    size: int
    lacking: frozenset[str] = frozenset()
    """The ids whose tombstones have changed since it was written."""


class Place(NamedTuple):
    """Where a text stands, known by landmarks such as its namespace, file or session.

    Two places are one if they have a landmark in common.
    """

    landmarks: frozenset[str]
    files: frozenset[str] = frozenset()
    """The files that it stands in, by their paths within the project."""
    topics: frozenset[str] = frozenset()
    topic_is_subject: bool = False
    """The text says nothing without its topic, as for an entity's observation or a field's value."""
    headings: frozenset[str] = frozenset()
    """All the topics that its file has now."""

    def and_also(self, other: "Place") -> "Place":
        """This place with the landmarks and files of another added."""
        return self._replace(landmarks=self.landmarks | other.landmarks, files=self.files | other.files)

    def under(self, *topics: str | None, as_subject: bool = False) -> "Place":
        """This place with these topics."""
        return self._replace(topics=frozenset(filter(None, topics)), topic_is_subject=as_subject)


@lru_cache(maxsize=256)
def in_namespace(namespace: str) -> Place:
    return Place(frozenset([f"namespace {namespace}"]))


def in_file(path: str) -> Place:
    return Place(frozenset([f"path {path}"]))


def in_conversation(session: str | None, path: str | None) -> Place:
    return Place(frozenset([f"session {session}"])) if session else in_file(path or "")


class Said(NamedTuple):
    """A text in its place, with the id of the memory or journal entry where that is known."""

    id: str | None
    text: str
    place: Place
    is_own_turn: bool = False
    """Its id shows that it is another turn than an earlier "yes" in the same conversation."""


def has_subject(values: Mapping[str, Any]) -> bool:
    """Whether a memory is a field's value or an entity's observation."""
    return bool(values.get("field")) or "entity_type" in (values.get("metadata") or ())


def said_in_row(values: Mapping[str, Any], path: str | None = None, *, is_journal: bool = False) -> Said:
    """The text of a row from an export or a database, in its place: its namespace or its conversation."""
    if is_journal:
        place = in_conversation(values.get("session_id"), path)
        return Said(values.get("id"), values["text"], place, is_own_turn="id" in values)
    place = in_namespace(values.get("namespace", DEFAULT_NAMESPACE))
    return Said(
        values.get("id"), values["text"], place.under(values.get("topic"), as_subject=has_subject(values))
    )


def said_in_turn(entry: JournalEntry) -> Said:
    """The text of a journal entry, in its conversation."""
    return Said(
        entry.id, entry.text, in_conversation(entry.session_id, entry.source.path if entry.source else None)
    )


class Row(NamedTuple):
    """One stored tombstone."""

    id: str
    digest: bytes
    salt: bytes
    lines: int
    head: int | None = None
    places: str | None = None
    """None for a tombstone of release 0.1.0, which knows no place."""


def spelled(text: str) -> list[str]:
    """A text's lines in the normal form that is hashed.

    Line ends, spacing and list markers are left out, as they change when a file is saved again.
    """
    found = (
        " ".join(line.split()).removeprefix("- ") for line in unicodedata.normalize("NFC", text).splitlines()
    )
    return [line for line in found if line]


def digest(salt: bytes, lines: list[str]) -> bytes:
    return hmac.digest(salt, " ".join(lines).encode(), "sha256")


def _head(salt: bytes, line: str) -> int:
    return int.from_bytes(digest(salt, ["first line", line_runs.bare(line)])[:_HEAD_BYTES])


@lru_cache(maxsize=1024)
def _keys(salt: bytes, kind: str, names: frozenset[str]) -> frozenset[int]:
    spellings = (f"{kind} {name}".encode(errors="backslashreplace") for name in names)
    return frozenset(int.from_bytes(hmac.digest(salt, spelling, "sha256")[:6]) for spelling in spellings)


def _lived_in(row: Row, kind: str, names: frozenset[str]) -> bool:
    return not _keys(row.salt, kind, names).isdisjoint(msgspec.json.decode(row.places or "[]"))


def _own_salt(tx: Transaction) -> bytes:
    if (salt := tx.local(_SALT, bytes)) is None:
        tx.set_local(_SALT, salt := os.urandom(32))
    return salt


def _salts(tx: Transaction) -> list[bytes]:
    """A restore can bring another store's along."""
    found, salt = [], b""
    while salt := tx.sql("SELECT min(salt) FROM tombstones WHERE salt > ?", (salt,)).scalar_one():
        found.append(salt)
    return found


def exist(tx: Transaction) -> bool:
    return tx.scalar(select(tombstones.c.lines).limit(1)) is not None


def stored(tx: Transaction, *conditions: ColumnElement[bool]) -> list[Row]:
    return [Row(*row) for row in tx.execute(select(tombstones).where(*conditions))]


def of_any_version(tx: Transaction) -> list[Row]:
    """All tombstones, also of a damaged store that could not be upgraded."""
    return [Row(*row) for row in tx.sql("SELECT * FROM tombstones")]


def add(tx: Transaction, forgotten: Iterable[Said]) -> None:
    """Leave a tombstone for each of these texts, in its place."""
    salt, new_rows = _own_salt(tx), []
    for said in forgotten:
        lines, place = spelled(said.text), said.place
        keys = _keys(salt, "landmark", place.landmarks) | _keys(salt, "file", place.files)
        if place.topics:
            bond = _AS_SUBJECT if place.topic_is_subject else _AS_HEADING
            keys |= _keys(salt, "topic", place.topics) | _keys(salt, "bond", bond)
        head = _head(salt, lines[0]) if lines and place.files else None
        new_rows.append(
            Row(said.id or "", digest(salt, lines), salt, len(lines), head, to_json(sorted(keys)))
        )
    _insert(tx, new_rows, "INSERT OR IGNORE")


def _insert(tx: Transaction, new_rows: list[Row], verb: str) -> None:
    if not new_rows:
        return
    tx.insert(tombstones, new_rows, verb=verb)
    if spare := tx.local(SPARE, SpareState):
        lacking = spare.lacking | {row.id for row in new_rows}
        tx.set_local(SPARE, SpareState(spare.size, lacking) if len(lacking) <= _LACKING_AT_MOST else None)


def add_wordings(tx: Transaction, said: Iterable[tuple[str, str]]) -> None:
    """Note texts that are in no revision of the memory with that id, and are to be forgotten with it."""
    salt = _own_salt(tx)
    split = ((memory_id, spelled(text)) for memory_id, text in said)
    new_rows = [(memory_id, digest(salt, lines), salt, len(lines)) for memory_id, lines in split]
    tx.insert(wordings, new_rows, verb="INSERT OR IGNORE")
    bury_wordings(tx)


def bury_wordings(tx: Transaction) -> list[Row]:
    """Turn the wordings of forgotten memories into tombstones, in those memories' places."""
    is_forgotten = select(tombstones.c.id).where(tombstones.c.id == wordings.c.id).exists()
    theirs = tx.execute(wordings.delete().where(is_forgotten).returning(wordings)).all()
    beside = stored(tx, among(tombstones.c.id, {row.id for row in theirs})) if theirs else []
    places = {(row.id, row.salt): row.places for row in beside}
    buried = [Row(*row)._replace(places=places.get((row.id, row.salt))) for row in theirs]
    _insert(tx, buried, "INSERT OR IGNORE")
    return buried


def follow(tx: Transaction, old: frozenset[str], new: frozenset[str], vacated: frozenset[str]) -> None:
    """Give the tombstones of a place the landmarks of the place that it has moved to, less the `vacated`."""
    for salt in _salts(tx):
        moved = [row for row in stored(tx, tombstones.c.salt == salt) if _lived_in(row, "landmark", old)]
        added, dropped = _keys(salt, "landmark", new), _keys(salt, "landmark", vacated - new)
        kept = (set(msgspec.json.decode(row.places or "[]")) - dropped for row in moved)
        places = (to_json(sorted(own | added)) for own in kept)
        _insert(tx, [row._replace(places=own) for row, own in zip(moved, places, strict=True)], "REPLACE")


def buried(tx: Transaction, ids: Iterable[str]) -> set[str]:
    """The ids among these that were forgotten."""
    return set(tx.column(select(tombstones.c.id).where(among(tombstones.c.id, ids))))


def ids_ending_in(tx: Transaction, short_ids: Iterable[str]) -> set[str]:
    """The short ids among these that are the end of a forgotten id."""
    return set(map(short_id, tx.column(select(tombstones.c.id)))).intersection(short_ids)


def stopping(
    tx: Transaction, candidates: Iterable[Said], only: Container[tuple[str, bytes]] | None = None
) -> set[Said]:
    """The candidates that a tombstone keeps out: by their id, or as a whole text in the same place.

    `only` has the id and digest of the tombstones whose texts count, if not all do.
    """
    if not (salts := _salts(tx)):
        return set()
    candidates = list(candidates)
    ids = buried(tx, (said.id for said in candidates if said.id))
    found = {said for said in candidates if said.id in ids}
    for salt in salts:
        by_digest = defaultdict(list)
        for said in candidates:
            by_digest[digest(salt, spelled(said.text))].append(said)
        given = func.json_each(to_json([known.hex() for known in by_digest])).table_valued("value")
        same_text = tombstones.c.digest.in_(select(func.unhex(given.c.value)))
        for row in stored(tx, tombstones.c.salt == salt, same_text):
            if only is None or (row.id, row.digest) in only:
                found.update(said for said in by_digest[row.digest] if _stops(row, said))
    return found


def _stops(row: Row, said: Said) -> bool:
    if (row.places is None or said.is_own_turn) and line_runs.count_words(said.text) <= _COMMON_WORDS:
        return False
    if row.places is None:
        return True
    return _lived_in(row, "landmark", said.place.landmarks) and not is_about_another(row, said)


def is_about_another(row: Row, said: Said, *, is_inside_a_memory: bool = False) -> bool:
    """Whether the same words stand under another topic, and take their meaning from that.

    "Is vegetarian" under "Bob" is not what was forgotten under "Ann". But where the file no longer has that
    heading, it may only have been renamed.
    """
    place = said.place
    if not place.topics or _lived_in(row, "topic", place.topics):
        return False
    was_subject = _lived_in(row, "bond", _AS_SUBJECT)
    if was_subject and place.topic_is_subject:
        return True
    if place.files:
        is_comparable = _lived_in(row, "file", place.files) and _lived_in(row, "topic", place.headings)
    else:
        is_comparable = was_subject or _lived_in(row, "bond", _AS_HEADING)
    return is_comparable and (is_inside_a_memory or line_runs.count_words(said.text) <= _COMMON_WORDS)


def named(tx: Transaction, start: str) -> list[Row]:
    """The tombstones whose id begins with `start`.

    Such an id stands for a kind of tombstone, and not for a memory.
    """
    found = tx.sql("SELECT * FROM tombstones WHERE id BETWEEN ? AND ?", (start, f"{start}\U0010ffff"))
    return [Row(*row) for row in found]


def placeless_lengths(tx: Transaction) -> set[int]:
    """The line counts of the texts that release 0.1.0 forgot, whose tombstones have no place."""
    return set(tx.column(select(tombstones.c.lines).where(tombstones.c.places.is_(None)).distinct()))


def from_file(tx: Transaction, text: str, place: Place) -> list[Row]:
    """The tombstones of this very file that may be for some of this text's lines."""
    lines = set(_lines_of(text))
    heads = {_head(salt, line) for salt in _salts(tx) for line in lines}
    return [
        row
        for row in stored(tx, among(tombstones.c.head, heads))
        if _lived_in(row, "landmark", place.landmarks) and _lived_in(row, "file", place.files)
    ]


def of(tx: Transaction, ids: Iterable[str]) -> list[Row]:
    """The tombstones with these ids."""
    return stored(tx, among(tombstones.c.id, ids))


def _lines_of(text: str) -> list[str]:
    said = "\n".join(line_runs.listed_strings(text)) if line_runs.is_json(text) else text
    return spelled(said.removeprefix("\ufeff"))


def found_in(text: str, rows: Iterable[Row]) -> Iterator[tuple[str, str]]:
    """Yield each run of a file's lines that one of these tombstones is for, after the tombstone's id."""
    lengths: dict[bytes, dict[int | None, set[int]]] = defaultdict(lambda: defaultdict(set))
    ids = defaultdict(set)
    for row in rows:
        lengths[row.salt][row.head].add(row.lines)
        ids[row.digest].add(row.id)
    lines = _lines_of(text) if ids else []
    for salt, by_head in lengths.items():
        for start, line in enumerate(lines):
            for length in (by_head[None] | by_head[_head(salt, line)]) - {0}:
                run = lines[start : start + length]
                unmarked = [line_runs.MARKER.sub("", line), *run[1:]]
                for memory_id in {
                    known for said in (run, unmarked) for known in ids.get(digest(salt, said), ())
                }:
                    yield memory_id, "\n".join(run)
