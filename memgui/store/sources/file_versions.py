"""Every version of each linked file, less whatever has been forgotten. Each distinct text is stored once."""

import json
import re
import zlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence, Set
from datetime import datetime
from functools import partial
from urllib.parse import quote

from msgspec import Struct
from sqlalchemy import ColumnElement, func, select, union

from memgui.model import TOPIC_SEPARATOR, Record
from memgui.store.erase import erased_secrets, tombstones
from memgui.store.schema import file_versions, past, placements, records, sources, texts
from memgui.store.sources import line_runs
from memgui.store.sources.line_runs import KeptTexts, Remover
from memgui.store.transaction import Transaction, among
from memgui.util import credentials
from memgui.util.times import from_micros

_earlier = file_versions.alias("earlier")
_WITH_TEXT = select(
    *file_versions.c["id", "source_id", "at", "ours", "encoding", "mode"],
    func.coalesce(file_versions.c.text, _earlier.c.text).label("text"),
).outerjoin_from(file_versions, _earlier, _earlier.c.id == file_versions.c.same_as)


class Content(Struct, frozen=True):
    """A file's bytes, as text that has its BOM and line ends."""

    text: str | None
    """None for a file that is not there."""
    encoding: str = "utf_8"
    mode: int = 0o600


class FileVersion(Struct, frozen=True):
    id: int
    source_id: int
    at: datetime
    ours: bool
    """memgui wrote it."""
    content: Content


def _load(tx: Transaction, *conditions: ColumnElement[bool], limit: int | None = None) -> list[FileVersion]:
    found = _WITH_TEXT.where(*conditions).order_by(file_versions.c.id.desc()).limit(limit)
    return [
        FileVersion(
            row.id,
            row.source_id,
            from_micros(row.at),
            bool(row.ours),
            Content(row.text, row.encoding, row.mode & 0o777),
        )
        for row in tx.execute(found)
    ]


def of(tx: Transaction, source_ids: Iterable[int], limit: int | None = None) -> list[FileVersion]:
    """The versions of these files, the newest first."""
    return _load(tx, among(file_versions.c.source_id, source_ids), limit=limit)


def get(tx: Transaction, version_id: int) -> FileVersion | None:
    return next(iter(_load(tx, file_versions.c.id == version_id)), None)


def latest(tx: Transaction, source_ids: Iterable[int], until: int | None = None) -> dict[int, FileVersion]:
    """By source id, the newest version of each of these files, up to the version `until`."""
    newest = select(func.max(file_versions.c.id)).where(among(file_versions.c.source_id, source_ids))
    if until is not None:
        newest = newest.where(file_versions.c.id <= until)
    found = _load(tx, file_versions.c.id.in_(newest.group_by(file_versions.c.source_id)))
    return {version.source_id: version for version in found}


def last_id(tx: Transaction) -> int:
    return int(tx.scalar(select(func.max(file_versions.c.id))) or 0)


def checksum(text: str) -> int:
    return zlib.crc32(text.encode())


def keep(
    tx: Transaction,
    contents: dict[int, Content],
    ours: Set[int],
    forgotten: Mapping[int, Collection[str]],
) -> None:
    """Add a version of each file whose content is new, without the `forgotten` texts and erased secrets."""
    last, secrets, new_rows = latest(tx, contents), erased_secrets.load(tx), []
    for source_id, content in contents.items():
        text = content.text
        if text and (gone := forgotten.get(source_id)):
            text = Remover(gone, _kept(tx, source_id)).without(text)
        text = text and secrets.without(text)
        before = last[source_id].content if source_id in last else Content(None)
        if text != before.text or (text and content.encoding != before.encoding):
            about = None, source_id, tx.now_micros, source_id in ours, content.mode, content.encoding
            new_rows.append((*about, *_stored_as(tx, source_id, text, is_first=source_id not in last)))
        elif text is not None and content.mode != before.mode:
            this = file_versions.c.id == last[source_id].id
            tx.execute(file_versions.update().where(this).values(mode=content.mode))
    tx.insert(file_versions, new_rows)


def _stored_as(
    tx: Transaction, source_id: int, text: str | None, *, is_first: bool
) -> tuple[str | None, int | None, int | None]:
    """A new version's text and checksum, or the earlier version that has them."""
    if text is None:
        return None, None, None
    same = "SELECT id FROM file_versions WHERE source_id = ? AND checksum = ? AND text = ?"
    earlier = None if is_first else tx.sql(same, (source_id, checksum(text), text)).scalar()
    return (None, None, earlier) if earlier else (text, checksum(text), None)


def kept_texts(tx: Transaction, path: str) -> set[str]:
    """The texts of the memories from a file, in every revision."""
    return _kept(tx, _source_id(tx, path)).texts


def _source_id(tx: Transaction, path: str) -> int:
    return int(tx.scalar(select(sources.c.id).where(sources.c.path == path)) or 0)


def _kept(tx: Transaction, source_id: int, moved_on: Iterable[int] = ()) -> KeptTexts:
    """`moved_on` are the keys of memories that the file once had."""
    keys = [*tx.column(select(records.c.key).where(records.c.source_id == source_id)), *moved_on]
    revisions = (
        select(texts.c.text, table.c.topic)
        .join_from(table, texts, texts.c.id == table.c.text_id)
        .where(among(table.c.key, keys))
        for table in (records, past)
    )
    found = tx.execute(union(*revisions)).all()
    headings = {heading for _, topic in found if topic for heading in topic.split(TOPIC_SEPARATOR)}
    return KeptTexts({text for text, _ in found}, headings)


def forget(tx: Transaction, erased: Sequence[Record], *, from_files_too: bool) -> None:
    """Take memories out of the versions of their own files. `erased` is every revision of each."""
    wordings = tombstones.bury_wordings(tx)
    if not (paths := {record.source.path for record in erased if record.source}):
        return
    ids = {row.path: row.id for row in tx.execute(select(sources).where(among(sources.c.path, paths)))}
    theirs = among(placements.c.id, {record.id for record in erased})
    lived_in, gone = defaultdict(set), _index_lines(tx, erased, _delete_topic_files(tx, erased, theirs))
    # A held memory's source does not follow it to another file, but its placement does.
    for placed in tx.execute(select(placements).where(theirs)):
        lived_in[placed.id].add(placed.source_id)
    for record in erased:
        lived_in[record.id].update([ids[record.source.path]] if record.source else [])
    for record in erased:
        for source_id in lived_in[record.id]:
            gone[source_id].add(record.text)
    versioned = tx.column(
        select(file_versions.c.source_id).where(among(file_versions.c.source_id, gone)).distinct()
    )
    once_there = defaultdict(set)
    for row in tx.execute(select(past.c.source_id, past.c.key).where(among(past.c.source_id, versioned))):
        once_there[row.source_id].add(row.key)
    for source_id in versioned:
        own, said = file_versions.c.source_id == source_id, gone[source_id]
        if unstored := [row for row in wordings if source_id in lived_in[row.id]]:
            for _, text in _stored_texts(tx, own):
                said.update(lines for _, lines in tombstones.found_in(text, unstored))
        _change_texts(tx, own, Remover(said, _kept(tx, source_id, once_there[source_id])).without)
    written_back = select(sources.c.id).where(sources.c.read_only == 0)
    waiting = placements.c.source_id.in_(written_back) & (placements.c.present == 1)
    tx.execute(placements.delete().where(theirs & ~waiting if from_files_too else theirs))


def _delete_topic_files(tx: Transaction, erased: Sequence[Record], theirs: ColumnElement[bool]) -> list[str]:
    """Delete their versions whole, as the front matter says what the memory said. Returns their paths."""
    whole = select(placements.c.source_id).where(theirs, placements.c.whole == 1)
    titled = {record.source.path for record in erased if record.source and record.title}
    in_use = select(records.c.key).where(records.c.source_id == sources.c.id).exists()
    alone = sources.c.id.in_(whole) | (among(sources.c.path, titled) & ~in_use)
    tx.execute(file_versions.delete().where(file_versions.c.source_id.in_(select(sources.c.id).where(alone))))
    return tx.column(select(sources.c.path).where(alone))


def _index_lines(tx: Transaction, erased: Sequence[Record], topic_files: list[str]) -> dict[int, set[str]]:
    """By index file, the lines that it has had for these topic files."""
    listed = {line for record in erased if isinstance(line := record.metadata.get("index_line"), str)}
    names_by_index: dict[str, set[str]] = defaultdict(set)
    found = defaultdict(set)
    for path in topic_files:
        name = re.split(r"[/\\]", path)[-1]  # after a restore it may be a path of another kind of computer
        names_by_index[f"{path.removesuffix(name)}MEMORY.md"].update(map(re.escape, (name, quote(name))))
    for index, names in names_by_index.items():
        pointing = re.compile(rf"\]\(<?(?:\./)?(?:{'|'.join(names)})[>#)]", re.IGNORECASE)
        for source_id in tx.column(
            select(sources.c.id).where(func.lower(sources.c.path) == func.lower(index))
        ):
            versions = _stored_texts(tx, file_versions.c.source_id == source_id)
            lines = {line for _, text in versions for line in line_runs.LINE.findall(text)}
            found[source_id] = listed | {
                line for line in lines if line.count("](") == 1 and pointing.search(line)
            }
    return found


def take_out(tx: Transaction, path: str, gone: Set[str]) -> None:
    """Take texts out of a file's versions, but for where a memory has them."""
    source_id = _source_id(tx, path)
    _change_texts(tx, file_versions.c.source_id == source_id, Remover(gone, _kept(tx, source_id)).without)


def redact(tx: Transaction, secret: str) -> None:
    """Replace a secret in every version of every file, however it is escaped or indented there."""
    spellings = (
        secret,
        secret.replace("\n", "\r\n"),
        json.dumps(secret)[1:-1],
        json.dumps(secret, ensure_ascii=False)[1:-1],
    )
    for spelling in set(spellings):
        _change_texts(tx, _holding(spelling), partial(credentials.without, value=spelling))
    if "\n" in secret:  # in a list item, its lines are indented
        indented = re.compile(r"\s+".join(map(re.escape, secret.split())))
        _change_texts(tx, _holding(secret.split()[0]), partial(indented.sub, credentials.FORGOTTEN))


def _holding(part: str) -> ColumnElement[bool]:
    return func.instr(file_versions.c.text, part) > 0


def _stored_texts(tx: Transaction, which: ColumnElement[bool]) -> list[tuple[int, str]]:
    found = select(file_versions.c.id, file_versions.c.text).where(which, file_versions.c.text.is_not(None))
    return [(row.id, row.text) for row in tx.execute(found)]


def _change_texts(tx: Transaction, which: ColumnElement[bool], change: Callable[[str], str]) -> None:
    changed = [
        (new, checksum(new), version_id)
        for version_id, text in _stored_texts(tx, which)
        if (new := change(text)) != text
    ]
    if changed:
        tx.sql("UPDATE file_versions SET text = ?, checksum = ? WHERE id = ?", changed)
