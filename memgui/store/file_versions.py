"""Every version of each linked file, less whatever has been forgotten."""

import json
import re
from collections.abc import Iterable, Sequence, Set
from datetime import datetime
from urllib.parse import quote

import msgspec
from msgspec import Struct
from sqlalchemy import ColumnElement, func, select

from memgui import credentials
from memgui.model import Record
from memgui.store import schema, tombstones
from memgui.store.schema import file_versions, placements, records, sources, texts
from memgui.store.tombstones import ADDED, Tombstones
from memgui.store.transaction import Transaction, among
from memgui.times import from_micros

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_MARKER = re.compile(r"\A\s*(?:[-*+]|#{1,6}|\d+[.)])\s+")
_STRING = credentials.JSON_STRING
_LISTED_STRING = re.compile(rf"(?<=[\[,])\s*({_STRING})\s*(?:,|(?=\]))|{_STRING}")
_TRAILING_COMMA = re.compile(rf",\s*(?=\])|({_STRING})")


class Content(Struct, frozen=True):
    """A file's bytes, as text that has its BOM and line ends."""

    text: str | None
    """None for a file that is not there."""
    encoding: str = "utf_8"
    mode: int = 0o600


class Version(Struct, frozen=True):
    id: int
    source_id: int
    at: datetime
    ours: bool
    """memgui wrote it."""
    content: Content


def _load(tx: Transaction, *conditions: ColumnElement[bool], limit: int | None = None) -> list[Version]:
    found = select(file_versions).where(*conditions).order_by(file_versions.c.id.desc()).limit(limit)
    return [
        Version(
            row.id,
            row.source_id,
            from_micros(row.at),
            bool(row.ours),
            Content(row.text, row.encoding, row.mode & 0o777),
        )
        for row in tx.execute(found)
    ]


def of(tx: Transaction, source_ids: Iterable[int], limit: int | None = None) -> list[Version]:
    """The newest first."""
    return _load(tx, among(file_versions.c.source_id, source_ids), limit=limit)


def get(tx: Transaction, version_id: int) -> Version | None:
    return next(iter(_load(tx, file_versions.c.id == version_id)), None)


def latest(tx: Transaction, source_ids: Iterable[int], until: int | None = None) -> dict[int, Version]:
    newest = select(func.max(file_versions.c.id)).where(among(file_versions.c.source_id, source_ids))
    if until is not None:
        newest = newest.where(file_versions.c.id <= until)
    found = _load(tx, file_versions.c.id.in_(newest.group_by(file_versions.c.source_id)))
    return {one.source_id: one for one in found}


def last_id(tx: Transaction) -> int:
    return int(tx.scalar(select(func.max(file_versions.c.id))) or 0)


def keep(tx: Transaction, contents: dict[int, Content], ours: Set[int]) -> None:
    """Add a version of each file whose content is new."""
    last, forgotten, new_rows = latest(tx, contents), Tombstones(tx), []
    for source_id, content in contents.items():
        text = content.text
        if text and forgotten:
            text = _without(text, forgotten, _staying(tx, source_id))
        if text != (last[source_id].content.text if source_id in last else None):
            new_rows.append(
                (None, source_id, tx.now_micros, source_id in ours, content.mode, content.encoding, text)
            )
        elif text is not None and content.mode != last[source_id].content.mode:
            this = file_versions.c.id == last[source_id].id
            tx.execute(file_versions.update().where(this).values(mode=content.mode))
    tx.insert(file_versions, new_rows, width=7)


def forget(tx: Transaction, erased: Sequence[Record], *, from_files_too: bool) -> None:
    """Take memories out of the versions. `erased` is every revision of each, whose tombstones are there."""
    tombstones.bury_wordings(tx)
    paths = {one.source.path for one in erased if one.source}
    if not paths:
        return
    theirs = among(placements.c.id, {one.id for one in erased})
    whole = select(placements.c.source_id).where(theirs, placements.c.whole == 1)
    titled = {one.source.path for one in erased if one.source and one.title}
    in_use = select(records.c.source_id).where(records.c.source_id.is_not(None))
    alone = sources.c.id.in_(whole) | (among(sources.c.path, titled) & sources.c.id.not_in(in_use))
    topic_files = tx.execute(select(sources.c.id, sources.c.path).where(alone)).all()
    # Its front matter and its index line say what the memory said.
    tx.execute(
        file_versions.delete().where(among(file_versions.c.source_id, (one.id for one in topic_files)))
    )
    listed = {(one.id, line) for one in erased if isinstance(line := one.metadata.get("index_line"), str)}
    tombstones.add(tx, listed)
    for one in topic_files:
        # After a restore it may be a path of another kind of computer.
        name = re.split(r"[/\\]", one.path)[-1]
        index = f"{one.path.removesuffix(name)}MEMORY.md"
        beside = select(sources.c.id).where(func.lower(sources.c.path) == func.lower(index))
        scrub(tx, tx.column(beside), [line for _, line in listed])
        names = "|".join(map(re.escape, (name, quote(name))))
        pointing = re.compile(rf"\]\(<?(?:\./)?(?:{names})[>#)]", re.IGNORECASE)
        for version in of(tx, tx.column(beside)):
            lines = _LINE.findall(version.content.text or "")
            _replace(tx, version, "".join(line for line in lines if not pointing.search(line)))
    # A held memory's source does not follow it to another file, but its placement does.
    holding = among(sources.c.path, paths) | sources.c.id.in_(select(placements.c.source_id).where(theirs))
    scrub(tx, tx.column(select(sources.c.id).where(holding)), [one.text for one in erased])
    written_back = select(sources.c.id).where(sources.c.read_only == 0)
    waiting = placements.c.source_id.in_(written_back) & (placements.c.present == 1)
    tx.execute(placements.delete().where(theirs & ~waiting if from_files_too else theirs))


def forget_additions(tx: Transaction, said: Sequence[tuple[str, str]]) -> None:
    """What a file says, with its agent's additions, in place of each of these forgotten memories."""
    if said:
        tombstones.add(tx, ((f"{key}{ADDED}", text) for key, text in said))


def keep_additions(tx: Transaction, ids: Iterable[str]) -> None:
    """Take that back. The memories themselves stay forgotten."""
    tx.execute(
        schema.tombstones.delete().where(among(schema.tombstones.c.id, (f"{key}{ADDED}" for key in ids)))
    )


def scrub(tx: Transaction, source_ids: Iterable[int] | None = None, known: Sequence[str] = ()) -> bool:
    """Apply the tombstones to stored versions. Returns whether that changed any."""
    forgotten, changed = Tombstones(tx), False
    for source_id in (
        tx.column(select(file_versions.c.source_id).distinct()) if source_ids is None else source_ids
    ):
        staying = _staying(tx, source_id)
        for version in of(tx, [source_id]):
            text = _without(version.content.text or "", forgotten, staying)
            for scattered in (one for one in known if "\n" in one and _bare(one) not in staying):
                text = _without_lines(text, scattered)
            changed |= _replace(tx, version, text)
    return changed


def redact(tx: Transaction, secret: str) -> None:
    spellings = (
        secret,
        secret.replace("\n", "\r\n"),
        json.dumps(secret)[1:-1],
        json.dumps(secret, ensure_ascii=False)[1:-1],
    )
    for spelling in set(spellings):
        for version in _load(tx, func.instr(file_versions.c.text, spelling) > 0):
            _replace(tx, version, credentials.without(version.content.text or "", spelling))
    if "\n" in secret:  # in a list item, its lines are indented
        indented = re.compile(r"\s+".join(map(re.escape, secret.split())))
        for version in _load(tx, func.instr(file_versions.c.text, secret.split()[0]) > 0):
            _replace(tx, version, indented.sub(credentials.FORGOTTEN, version.content.text or ""))


def _replace(tx: Transaction, version: Version, text: str) -> bool:
    if version.content.text in (None, text):
        return False
    tx.execute(file_versions.update().where(file_versions.c.id == version.id).values(text=text))
    return True


def _bare(text: str) -> str:
    return " ".join(_MARKER.sub("", text).split())


def _staying(tx: Transaction, source_id: int) -> set[str]:
    """Another memory with the same text, which the user has kept, is not the forgotten one."""
    kept = select(texts.c.text).join_from(records, texts, texts.c.id == records.c.text_id)
    return set(map(_bare, tx.column(kept.where(records.c.source_id == source_id))))


def without_forgotten(text: str, forgotten: Tombstones) -> str:
    return _without(text, forgotten, set())


def _without(text: str, forgotten: Tombstones, staying: set[str]) -> str:
    def gone(said: str) -> bool:
        return forgotten.name(said) and _bare(said) not in staying

    mark, text = "\ufeff" * text.startswith("\ufeff"), text.removeprefix("\ufeff")
    text = forgotten.without_secrets(text)
    if text.lstrip().startswith('{"'):
        left = _LISTED_STRING.sub(lambda one: "" if one[1] and gone(_unquoted(one[1])) else one[0], text)
        text = text if left == text else _TRAILING_COMMA.sub(r"\1", left)
    lines = _LINE.findall(text)
    filled = [number for number, line in enumerate(lines) if line.strip()]
    doomed: set[int] = set()
    for size in forgotten.lengths - {0}:
        for start in range(len(filled) - size + 1):
            run = range(filled[start], filled[start + size - 1] + 1)
            said = "".join(lines[run.start : run.stop])
            if gone(said) or gone(_MARKER.sub("", said)):
                doomed.update(run)
    return mark + "".join(line for number, line in enumerate(lines) if number not in doomed)


def _unquoted(string: str) -> str:
    """A Markdown file can begin like JSON too."""
    try:
        return msgspec.json.decode(string, type=str)
    except msgspec.DecodeError:
        return string


def _without_lines(text: str, scattered: str) -> str:
    """For a memory that had other lines between its own."""
    lines, own = _LINE.findall(text), set(map(_bare, scattered.splitlines())) - {""}
    return (
        "".join(line for line in lines if _bare(line) not in own) if own <= set(map(_bare, lines)) else text
    )
