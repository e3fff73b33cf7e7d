"""Memories as rows of a table."""

from collections.abc import Sequence
from functools import partial

from msgspec import Struct
from PySide6.QtCore import QRect
from PySide6.QtGui import QPainter

from memgui.domain import phrases
from memgui.domain.decay import Decay
from memgui.gui import theme
from memgui.gui.widgets import painting, widths
from memgui.gui.widgets.painting import StyledLine
from memgui.gui.widgets.table import Column, Rows
from memgui.memories import browsing
from memgui.model import Query, Record
from memgui.store import config
from memgui.store.database import Store
from memgui.util import words

# A match that begins within this many characters is in view without cutting to it.
_IN_VIEW = 70
_SEARCHED_FOR_A_MATCH = 20_000


class RecordRow(Struct, frozen=True):
    record: Record
    headline: StyledLine
    place: StyledLine
    band: str


def query_rows(store: Store, query: Query) -> tuple[Rows[RecordRow], bool]:
    """A query's rows, and whether they are all of its matches."""
    found = browsing.matches(store, query)
    return _rows(store, query, found.keys), found.complete


def first_rows(store: Store, query: Query) -> Rows[RecordRow]:
    """The first rows of a long list, to show until `query_rows` is done. There may be none."""
    return _rows(store, query, browsing.first_matches(store, query))


def _rows(store: Store, query: Query, keys: Sequence[int]) -> Rows[RecordRow]:
    return Rows.of(store, keys, partial(_load, query, config.read(store).decay))


def _load(query: Query, decay: Decay, store: Store, keys: Sequence[int]) -> dict[int, RecordRow]:
    return {
        key: RecordRow(record, *_lines(record, query.text), decay.band(record))
        for key, record in browsing.load(store, keys, query.as_of).items()
    }


def _lines(record: Record, query: str) -> tuple[StyledLine, StyledLine]:
    headline, place = StyledLine.of(phrases.headline(record), query), phrases.short_place(record)
    if source := record.source:
        if source.past_cut and not record.archived_reason:
            place += " · past the cut"
        if source.read_only:
            place += " · read-only"
    excerpt = phrases.one_line(record.text, 160) if record.title else ""
    if query and not (headline.matches and headline.matches[0][0] < _IN_VIEW):
        # Show why it was found: the stretch of text around the first match.
        text = phrases.one_line(record.text, _SEARCHED_FOR_A_MATCH).replace("`", "")
        for start, _ in words.matches(text, query)[:1]:
            before = text[max(0, start - 24) : start].split(" ", 1)[-1] if start > 24 else text[:start]
            excerpt = f"{'…' if start > 24 else ''}{before}{text[start : start + 160]}"
    return headline, StyledLine.of(f"{place}  ·  {excerpt}" if excerpt else place, query)


def _paint_memory(painter: QPainter, area: QRect, row: RecordRow) -> None:
    painting.two_lines(
        painter, area, row.headline, row.place, "muted" if row.record.archived_reason else "text"
    )


def _standing(row: RecordRow) -> tuple[str, str] | None:
    if row.record.legal_hold:
        return "Legal hold", "bad"
    if row.record.archived_reason:
        return row.record.archived_reason.capitalize(), "muted"
    return ("Forever", "accent") if row.band == "forever" else None


def _paint_fidelity(painter: QPainter, area: QRect, row: RecordRow) -> None:
    if standing := _standing(row):
        painting.pill(painter, area, *standing)
    else:
        painting.meter(painter, area, row.record.fidelity, theme.BAND_TONES[row.band])


def _describe_fidelity(row: RecordRow) -> str:
    standing = _standing(row)
    return standing[0] if standing else f"{row.record.fidelity:.0%}"


MEMORY = Column[RecordRow]("Memory", 0, _paint_memory, lambda row: row.headline.text)
FIDELITY = Column[RecordRow]("Fidelity", 7.2, _paint_fidelity, _describe_fidelity)


def columns() -> list[Column[RecordRow]]:
    """The columns of the Memories page.

    They are made on call, as their widths need the application's font.
    """
    kind = Column[RecordRow](
        "Kind",
        widths.for_pills(["preference"]),
        lambda painter, area, row: painting.pill(painter, area, row.record.kind),
        lambda row: row.record.kind,
        optional=True,
    )
    widest = widths.for_texts(f"≈ {widths.WIDEST_DAY}")
    changed = Column.of_text("Changed", widest, lambda row: phrases.changed(row.record), optional=True)
    return [MEMORY, kind, FIDELITY, changed]
