"""Memories that release 0.1.0 read as one block of Markdown, and the pieces that they are split into.

The first piece keeps the id, so the history of all of them is in its earlier revisions.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from msgspec.structs import replace
from sqlalchemy import select

from memgui.model import Create, Edit, Event, Record
from memgui.store import schema
from memgui.store.erase import tombstones
from memgui.store.erase.tombstones import Place, Row, Said
from memgui.store.query import fulltext
from memgui.store.records import history, rows, secret_marks
from memgui.store.records.rows import Version
from memgui.store.review import proposal_erasure
from memgui.store.schema import past, placements, records, sources, texts, unsplit, vectors
from memgui.store.sources import file_versions
from memgui.store.sources.line_runs import KeptTexts, Remover, TextFinder
from memgui.store.transaction import Transaction, among

SPLIT_FROM = "split_from"
"""The link from a piece to the memory that it was part of."""
_PIECE_OF = "(piece of) "


def in_link(tx: Transaction, link_id: int) -> list[str]:
    """The ids of the unsplit memories in a link's files, but for those on hold."""
    placed = select(placements.c.id).where(
        placements.c.id.in_(select(unsplit.c.id)), placements.c.present == 1
    )
    own = placed.join(sources, sources.c.id == placements.c.source_id).where(sources.c.link == link_id)
    return tx.column(own.join(records, records.c.id == placements.c.id).where(records.c.legal_hold == 0))


def texts_from(tx: Transaction, path: str) -> list[str]:
    """The texts, in every revision, of the unsplit memories that came from a file."""
    file = select(sources.c.id).where(sources.c.path == path).scalar_subquery()
    keys = select(records.c.key).where(records.c.source_id == file, records.c.id.in_(select(unsplit.c.id)))
    revisions = (
        select(texts.c.text).join(table, table.c.text_id == texts.c.id).where(table.c.key.in_(keys))
        for table in (records, past)
    )
    return [text for found in revisions for text in tx.column(found)]


def settle(tx: Transaction, ids: Iterable[str]) -> None:
    """Take these memories off the list of those that are yet to be split."""
    tx.execute(unsplit.delete().where(among(unsplit.c.id, ids)))


def originals(pieces: Iterable[Record]) -> dict[str, set[str]]:
    """The texts of these pieces, by the id of the memory that they were part of."""
    found = defaultdict(set)
    for piece in pieces:
        for link in piece.links:
            if link.type == SPLIT_FROM:
                found[link.target].add(piece.text)
    return found


def _pieces(tx: Transaction, original_ids: Iterable[str]) -> Iterator[tuple[str, Version]]:
    """The later pieces of these memories, each with the id of the first."""
    ids = set(original_ids)
    linking = select(schema.backlinks.c.record).where(among(schema.backlinks.c.target, ids))
    for piece in rows.load(tx, records.c.key.in_(linking)):
        yield from ((original_id, piece) for original_id in ids.intersection(originals([piece.record])))


def was_split_after(tx: Transaction, record_id: str, event: Event) -> bool:
    """Whether the text that an event left is now that of several memories."""
    text = event.after.text if event.after else ""
    later = (piece for _, piece in _pieces(tx, [record_id]) if piece.key > event.seq)
    return any(text != _as_split(tx, record_id, piece) for piece in later)


def _as_split(tx: Transaction, record_id: str, piece: Version) -> str:
    """The text of the first piece at the moment when this one was split off."""
    earlier = (event for event in history.of_record(tx, record_id) if event.seq < piece.key and event.after)
    latest = max(earlier, key=lambda event: event.seq)
    return latest.after.text if latest.after else ""


def surviving_pieces(copy: Transaction, source: Transaction, forgotten_ids: Iterable[str]) -> list[Edit]:
    """The edits that create, in a copy from before the split, the pieces of these forgotten memories.

    Those pieces must outlive the erasure of their first one.
    """
    whole = rows.by_id(copy, copy.column(select(unsplit.c.id).where(among(unsplit.c.id, forgotten_ids))))
    if not whole:
        return []
    made: list[Edit] = []
    for original_id, piece in _pieces(source, whole):
        first_revision = rows.load(source, past.c.seq == piece.key, table=past) or [piece]
        original = whole[original_id].record
        filed = {name: getattr(original, name) for name in ("source", "archived_reason", "legal_hold")}
        made.append(Create(replace(first_revision[0].record, **filed)))
        # Or the whole block would wait to be taken out of its file.
        copy.execute(placements.delete().where(placements.c.id == original_id))
    return made


def wholes_of(copy: Transaction, pieces: Iterable[Record]) -> list[str]:
    """The ids of the memories that these are pieces of, and that a copy still has in one piece."""
    return copy.column(select(unsplit.c.id).where(among(unsplit.c.id, originals(pieces))))


def tombstones_of_pieces(tx: Transaction) -> list[Row]:
    return tombstones.named(tx, _PIECE_OF)


def _earlier_revisions(tx: Transaction, original_id: str) -> list[Version]:
    key = select(records.c.key).where(records.c.id == original_id, records.c.legal_hold == 0)
    other_text = past.c.text_id.not_in(key.with_only_columns(records.c.text_id))
    return rows.load(tx, past.c.key.in_(key), other_text, table=past)


def conceal_in_history(tx: Transaction, secret_pieces: Iterable[Record]) -> None:
    """Mark as secret the earlier revisions that have one of these pieces in them."""
    for original_id, said in originals(secret_pieces).items():
        seqs = [
            version.seq
            for version in _earlier_revisions(tx, original_id)
            if TextFinder(said).is_in(version.record.text)
        ]
        tx.execute(past.update().where(among(past.c.seq, seqs)).values(secrecy="secret"))


def erase_from_history(tx: Transaction, erased_pieces: Iterable[Record]) -> None:
    """Take erased pieces out of the earlier revisions that have them.

    It leaves tombstones for older backups.
    """
    for original_id, said in originals(erased_pieces).items():
        tombstones.add(tx, (Said(_PIECE_OF + original_id, text, Place(frozenset())) for text in said))
        _take_out(tx, _earlier_revisions(tx, original_id), said)
        secret_marks.rebuild(tx, [original_id])


def erase_from_copy(tx: Transaction, forgotten: Iterable[Row]) -> bool:
    """Take forgotten pieces out of a copy of the store from before they were split. True if it had any."""
    by_original = defaultdict(list)
    for row in (row for row in forgotten if row.id.startswith(_PIECE_OF)):
        by_original[row.id.removeprefix(_PIECE_OF)].append(row)
    erased = False
    for present in rows.by_id(tx, by_original).values():
        record = present.record
        revisions = [present, *rows.load(tx, past.c.key == present.key, table=past)]
        found = (tombstones.found_in(version.record.text, by_original[record.id]) for version in revisions)
        if said := {lines for runs in found for _, lines in runs}:
            _take_out(tx, revisions, said)
            secret_marks.rebuild(tx, [record.id])
            proposal_erasure.drop_details(tx, [present.key], ())
            if record.source:
                file_versions.take_out(tx, record.source.path, said)
            erased = True
    return erased


def _take_out(tx: Transaction, revisions: list[Version], said: set[str]) -> None:
    remover = Remover(said, KeptTexts(set(), set()))
    for text_id, record in {version.text_id: version.record for version in revisions}.items():
        if (rest := remover.without(record.text)) != record.text:
            record = replace(record, text=rest.strip())
            tx.execute(texts.update().where(texts.c.id == text_id).values(text=record.text))
            tx.execute(vectors.delete().where(vectors.c.text_id == text_id))
            tx.execute(schema.fulltext.delete().where(schema.fulltext.c.rowid == text_id))
            tx.insert(schema.fulltext, [fulltext.index_row(text_id, record)], width=3)
