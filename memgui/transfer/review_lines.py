"""Finds the memory behind each line of a review file, also where its seq or the closing list is gone."""

from collections import defaultdict
from functools import cached_property
from itertools import chain
from typing import Any

from msgspec.structs import replace

from memgui.domain import masks
from memgui.formats import matching, review_file
from memgui.formats.entries import Entry
from memgui.formats.escaping import unescape
from memgui.formats.review_file import ReviewDocument, ReviewLine
from memgui.masking import unmasking
from memgui.model import Record, Source, short_id
from memgui.store.database import Store
from memgui.store.query import exports


def _key(*parts: str | None) -> int:
    return hash(tuple(" ".join(review_file.words(part)) for part in parts))


def _said(field: str | None, text: str) -> str:
    # A line cannot say whether "note: …" is a field or the start of its text.
    return f"{field}: {text}" if field else text


def _place(values: dict[str, Any]) -> tuple[str, str, str | None]:
    return values["scope"], values["namespace"], values["topic"]


class Lines:
    """A review file's lines, each matched to its base: the version of a memory that it showed."""

    def __init__(self, store: Store, document: ReviewDocument) -> None:
        self._store, self._document = store, document
        listed = document.listed
        said = (part for line in document.lines for part in (line.topic, line.body) if "masked" in part)
        self._masks = {mask for part in said for mask in masks.MASK.findall(unescape(part))}
        with store.read() as tx:
            stored = exports.versions(tx, list({*listed, *(line.seq or 0 for line in document.lines)}))
            found = dict(zip(stored, unmasking.as_shown(tx, list(stored.values()), self._masks), strict=True))
        self._real = {(record.id, record.revision): record for record in stored.values()}
        self.shown = {seq: record for seq, record in found.items() if listed.get(seq) == short_id(record.id)}
        """The versions that the file is known to have been written from, by seq, with its masks."""
        # A guess must not reach a secret, which a preview would then show.
        self._numbered = {seq: record for seq, record in found.items() if record.secrecy != "secret"}
        self.bases: dict[int, Record] = {}
        """By line number, the version that a line showed."""
        self._claimed: set[str] = set()
        self._by_seq()
        loose = [line for line in document.lines if line.number not in self.bases]
        self._by_unlisted_seq(loose)
        self._by_content([line for line in loose if line.number not in self.bases])

    def as_stored(self, base: Record) -> Record:
        """The stored version behind a base, without the file's masks."""
        return self._real[base.id, base.revision]

    def values(self, line: ReviewLine) -> dict[str, Any]:
        """The fields of a line that has no base."""
        seq = line.seq or 0
        return review_file.values(
            line, at_colon=None if seq in self.shown else self._document.colons.get(seq)
        )

    def stored_as(self, line: ReviewLine) -> list[str]:
        """The active memories that say what the line does, in the same place."""
        values = self.values(line)
        return self._stored[0].get(_key(*_place(values), _said(values["field"], values["text"])), [])

    def rivals(self, line: ReviewLine) -> list[str]:
        """The active memories that have a value for the line's field."""
        values = self.values(line)
        return self._stored[1].get(_key(*_place(values), values["field"]), []) if values["field"] else []

    def deleted(self) -> dict[int, Record]:
        """By seq, the versions that were exported and that no line shows any more."""
        return {seq: record for seq, record in self.shown.items() if record.id not in self._claimed}

    @cached_property
    def _stored(self) -> tuple[dict[int, list[str]], dict[int, list[str]]]:
        by_saying, by_field = defaultdict(list), defaultdict(list)
        namespaces = {review_file.values(line)["namespace"] for line in self._document.lines}
        with self._store.read() as tx:
            masked = unmasking.masked_subjects(tx, namespaces) if self._masks else []
            for record_id, *place, field, text in chain(exports.subjects(tx, namespaces), masked):
                by_saying[_key(*place, _said(field, text))].append(record_id)
                if field:
                    by_field[_key(*place, field)].append(record_id)
        return by_saying, by_field

    def _claim(self, line: ReviewLine, base: Record) -> None:
        if base.id not in self._claimed:
            self.bases[line.number] = base
            self._claimed.add(base.id)

    def _by_seq(self) -> None:
        by_seq: dict[int, list[ReviewLine]] = defaultdict(list)
        for line in self._document.lines:
            by_seq[line.seq or 0].append(line)
        for seq, base in self.shown.items():
            # Of a line that was copied to start a new one, the least edited is the original.
            if seq in by_seq:
                self._claim(min(by_seq[seq], key=lambda line: len(review_file.values(line, base))), base)

    def _by_unlisted_seq(self, lines: list[ReviewLine]) -> None:
        """With the list gone, the unedited lines show whether the numbers are this store's."""
        edited, agreed, contradicted = [], False, False
        for line in (line for line in lines if line.seq and not self._document.listed):
            base = self._numbered.get(line.seq or 0)
            if base and not review_file.values(line, base):
                self._claim(line, base)
                agreed = True
            elif (stored := self.stored_as(line)) and not (base and base.id in stored):
                contradicted = True
            elif base:
                edited.append((line, base))
        for line, base in sorted(edited, key=lambda pair: len(review_file.values(*pair))):
            if (agreed and not contradicted) or self._paired([line], [base]):
                self._claim(line, base)

    def _by_content(self, lines: list[ReviewLine]) -> None:
        """A line that has lost its seq is the line that seems to have been deleted."""
        missing = {record.id: record for record in self.deleted().values()}
        if not missing:
            return
        for line in lines:
            for record_id in self.stored_as(line):
                if line.number not in self.bases and record_id in missing:
                    self._claim(line, missing[record_id])
        left = [line for line in lines if line.number not in self.bases and not self.stored_as(line)]
        for line, base in self._paired(left, list(self.deleted().values())):
            self._claim(line, base)

    def _paired(self, lines: list[ReviewLine], records: list[Record]) -> list[tuple[ReviewLine, Record]]:
        """Within one topic: by field, else by likeness."""
        places: dict[int, tuple[list[ReviewLine], list[Record]]] = defaultdict(lambda: ([], []))
        by_field: dict[int, list[Record]] = defaultdict(list)
        for record in records:
            by_field[_key(record.scope, record.namespace, record.topic, record.field)].append(record)
        pairs = []
        for line in lines:
            values = self.values(line)
            if values["field"] and (same := by_field.get(_key(*_place(values), values["field"]))):
                same.sort(key=lambda record: record.kind == values["kind"])
                pairs.append((line, same.pop()))
            else:
                places[_key(*_place(values))][0].append(line)
        for record in (record for same in by_field.values() for record in same):
            places[_key(record.scope, record.namespace, record.topic)][1].append(record)
        for here, gone in places.values():
            pairs += [(here[at], record) for at, record in _alike(list(map(self.values, here)), gone).items()]
        return pairs


def _alike(lines: list[dict[str, Any]], records: list[Record]) -> dict[int, Record]:
    entries = [Entry({"text": _said(line["field"], line["text"])}, at, 0) for at, line in enumerate(lines)]
    as_lines = [
        replace(
            record, text=_said(record.field, record.text), topic=None, metadata={}, source=Source("", at, 0)
        )
        for at, record in enumerate(records)
    ]
    by_id = {record.id: record for record in records}
    return {at: by_id[record.id] for at, record in matching.pair(entries, as_lines, alone=False).items()}
