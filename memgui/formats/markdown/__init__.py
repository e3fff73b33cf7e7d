"""Agents' Markdown files as memories: the smallest pieces that make sense alone."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from memgui.domain import fields
from memgui.errors import InvalidInputError
from memgui.formats import limits
from memgui.formats.entries import Entry, Skip, fingerprint
from memgui.formats.markdown import dates, document, front_matter, index, pieces, places
from memgui.formats.markdown.conflicts import Unresolved
from memgui.formats.markdown.document import Document
from memgui.formats.markdown.pieces import Piece
from memgui.formats.markdown.regrouping import Known
from memgui.model import MARKED_SUPERSEDED, TOPIC_SEPARATOR

_CLAUDE_TYPES = {"user": "preference", "feedback": "preference", "project": "fact", "reference": "fact"}
_SLUG = re.compile(r"[a-z0-9]+([_-][a-z0-9]+)*")


class Reader:
    """Reads the files of one import, and looks at each folder's index and project only once."""

    def __init__(self) -> None:
        self._indexes: dict[Path, dict[Path, index.IndexLine]] = {}
        self._places = places.Places()

    def topic_files(self, path: Path) -> list[Path]:
        """The files that belong with an index, and come along when it is imported."""
        return list(self._index(path.parent)) if places.name_of(path) == index.NAME else []

    def project(self, path: Path) -> str | None:
        return self._places.of(path).project

    def read(self, path: Path, name: str, known: Known | None = None) -> Iterator[Entry | Skip]:
        parsed, notices = document.read(path, name)
        yield from notices
        if parsed.conflict_line:
            yield Unresolved(f"{name}, line {parsed.conflict_line}")
        yield from self.entries(parsed, path, name, known)

    def assume_index(self, folder: Path, lines: dict[Path, index.IndexLine]) -> None:
        """Use these lines, and not what the folder has on disk."""
        self._indexes[folder] = lines

    def entries(
        self,
        parsed: Document,
        path: Path,
        name: str,
        known: Known | None = None,
        *,
        separated: bool = False,
        dated: bool = True,
    ) -> Iterator[Entry | Skip]:
        """A parsed file's entries. With `separated` they lie between "§" lines, even if it has none yet."""
        place = self._places.of(path)
        listed = self._index(path.parent).get(path)
        if separated:
            found = list(pieces.between_separators(parsed))
        elif place.role == "rule" or (
            place.role == "notes"
            and (self._is_topic_file(path, parsed) or (listed and not _stays_split(parsed, listed, known)))
        ):
            if known and not known.has(parsed.body) and known.has((plain := parsed.as_plain()).body):
                parsed = plain  # it was stored with its second front matter as text
            found = _whole_file(parsed, path, listed)
        elif places.name_of(path) == index.NAME:
            in_index = {line.number for line in self._index(path.parent).values()}
            found = pieces.split_index(parsed, place.role, in_index, known)
        else:
            found = pieces.split(parsed, place.role, known=known)
        shared = place.fields() | _from_front_matter(parsed)
        when = dates.Dates(path, parsed.front_matter, self._places.repository(path), place.day)
        later = shared if limits.may_repeat(parsed.front_matter) else shared | {"metadata": {}, "tags": None}
        for piece in found:
            described = _merged(shared if piece is found[0] else later, piece)
            try:
                values = fields.clean(described | _dates(when, piece, known, dated=dated))
            except InvalidInputError as error:
                yield Skip(f"{name}, line {piece.line}", str(error))
            else:
                if piece.status:
                    values["archived_reason"] = MARKED_SUPERSEDED if piece.status.superseded else None
                yield Entry(values, piece.line, _fingerprint(values, piece), end=piece.end, form=piece.form)

    def _index(self, folder: Path) -> dict[Path, index.IndexLine]:
        if folder not in self._indexes:
            self._indexes[folder] = index.read(folder)
        return self._indexes[folder]

    def _is_topic_file(self, path: Path, parsed: Document) -> bool:
        front = parsed.front_matter
        if places.name_of(path) == index.NAME:
            return False
        return (
            ("name" in front and ("description" in front or "type" in front))
            or _type(parsed) in _CLAUDE_TYPES
            or places.in_project_memory(path)
        )


def _stays_split(parsed: Document, listed: index.IndexLine, known: Known | None) -> bool:
    """Release 0.1.0 took only list items for index lines, and split the other files into memories."""
    if listed.is_item or known is None or known.is_listed or known.has(parsed.body):
        return False
    return any(known.has(piece.text) for piece in pieces.split(parsed, "notes", known=known))


def _dates(when: dates.Dates, piece: Piece, known: Known | None, *, dated: bool) -> dict[str, Any]:
    observed = piece.status.observed if piece.status else None
    if piece.form == "whole":  # its headings are those of its index line
        return when.of(piece.text) if dated else {}
    headings = (*piece.headings, piece.text) if piece.form == "heading" else piece.headings
    if dated:
        return when.of(piece.text, headings, observed)
    new = tuple(heading for heading in headings if not (known and heading in known.headings))
    return when.of_addition(new, observed, new_file=known is None)


def _fingerprint(values: dict[str, Any], piece: Piece) -> int:
    """Of what an entry says. Where and when are left out: a file that was copied or touched says the same."""
    said = [values.get(key) for key in ("text", "title", "topic", "tags", "metadata")]
    if pieces.STRUCTURE in piece.metadata:
        said[-1] = {key: value for key, value in values["metadata"].items() if key != pieces.STRUCTURE}
    return fingerprint([*said, MARKED_SUPERSEDED] if values.get("archived_reason") else said)


def _type(parsed: Document) -> str:
    return str(front_matter.get(parsed.front_matter, "type"))


def _from_front_matter(parsed: Document) -> dict[str, Any]:
    front = parsed.front_matter
    values: dict[str, Any] = {"metadata": front}
    if (kind := _CLAUDE_TYPES.get(_type(parsed))) is not None:
        values |= {"origin": "agent"} | (
            {"kind": kind, "retention": "forever"} if kind == "preference" else {}
        )
    tags = front.get("tags")
    if isinstance(tags, str) or (isinstance(tags, list) and all(isinstance(tag, str | int) for tag in tags)):
        values["tags"] = tags
    return values


def _whole_file(parsed: Document, path: Path, listed: index.IndexLine | None) -> list[Piece]:
    name, description = (str(parsed.front_matter.get(key) or "").strip() for key in ("name", "description"))
    title = name if name and not _SLUG.fullmatch(name) else description or name
    if not title and listed and not listed.label.lower().endswith(".md"):
        title = listed.label
    text = parsed.body or description or (listed.text if listed else name)
    first_line = next((number for number, line in enumerate(parsed.lines, 1) if line.strip()), 1)
    piece = Piece(
        text,
        first_line,
        listed.headings if listed else (),
        title=title or places.stem_of(path),
        metadata={"index_line": listed.text} if listed else {},
        end=len(parsed.lines) * bool(parsed.body),
        form="whole",
    )
    return [piece] if text else []


def _merged(shared: dict[str, Any], piece: Piece) -> dict[str, Any]:
    own = {"text": piece.text, "title": piece.title, "topic": TOPIC_SEPARATOR.join(piece.headings)}
    return {"kind": piece.kind} | shared | own | {"metadata": shared["metadata"] | piece.metadata}
