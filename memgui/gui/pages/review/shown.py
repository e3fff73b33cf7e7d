"""A proposal as the pane shows it, prepared on a worker."""

from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from memgui.domain import phrases
from memgui.domain.diff import Mark, Part, word_diff
from memgui.gui.widgets import file_text, richtext
from memgui.gui.widgets.event_text import around_change
from memgui.model import Record
from memgui.proposals.case import Case
from memgui.proposals.declaration import CardStyle
from memgui.proposals.review import cases, disclosure, file_preview, kept_copy, passages
from memgui.proposals.review.cases import ReviewQueue
from memgui.proposals.review.passages import Passage
from memgui.store.database import Store

_CARDS_AT_MOST = 6
_LISTED_AT_MOST = 200
_TEXT_AT_MOST = 3000


class Card(Struct, frozen=True):
    record_id: str
    title: str
    date: str
    markup: str
    notes: list[str]
    lost: list[str]
    kept: bool
    secrecy: list[str]


class ShownProposal(Struct, frozen=True):
    review: ReviewQueue
    cards: list[Card]
    passage: tuple[str, str] | None
    """A heading and markup below the cards: the wording that results, or a list too long for cards."""
    effects: list[str]
    wording: str
    badges: list[str]
    warning: str | None


def load(key: int, keep: str | None, store: Store) -> ShownProposal | None:
    if (review := cases.review(store, key, keep)) is None:
        return None
    case, style = review.case, review.case.kind.cards
    carded = case.records if style else []
    shown = sorted(carded, key=lambda record: record.id != case.keep)[:_CARDS_AT_MOST]
    cards = [_card(review, style, record, shown) for record in carded if style and record in shown]
    warning = kept_copy.loss(case)
    effects = [richtext.abridged(effect) for effect in review.effects if effect != warning]
    if more := len(carded) - len(cards):
        effects.append(f"{more:,} more memories are not shown above.")
    # Cards carry their own badges, and the kind's pill says what the kind implies.
    badges = [] if cards else _badges(disclosure.marks(case.members) - disclosure.own_marks(case.proposal))
    passage = case.kind.passage(case)
    drawn = (passage.title, _markup(passage, case)) if passage else None
    return ShownProposal(review, cards, drawn, effects, case.suggested, badges, warning)


def files(case: Case, store: Store) -> tuple[str, str]:
    """A heading, and the markup of what approving means for linked files."""
    found = file_preview.foresee(store, case)
    notes = "".join(richtext.paragraph(note, "muted") for note in found.notes[:_CARDS_AT_MOST])
    which = "this file" if len(found.edits) == 1 else "these files"
    heading = f"Writing it back then changes {which}" if found.edits else "Linked files"
    pages = file_text.pages(found.edits, whole_paths=False)
    if len(pages) > 1:
        notes = richtext.paragraph("… and more, which you see before it is written.", "muted") + notes
    return heading, "".join(pages[:1]) + notes


def _card(review: ReviewQueue, style: CardStyle, record: Record, shown: list[Record]) -> Card:
    case, kept = review.case, record.id == review.case.keep
    parts: list[Part] = [("same", case.part(record))]
    if len(shown) > 1 and style.marks_differences:
        other = next(candidate for candidate in shown if candidate is not record)
        theirs, own = (case.part(side)[: 2 * _TEXT_AT_MOST] for side in (other, record))
        marked = [part for part in word_diff(theirs, own) if part[0] != "removed"]
        # Marking nearly every word of a paraphrase would say nothing.
        if sum(len(text) for kind, text in marked if kind == "same") * 2 > len(own):
            # Until there is a pick, neither value is the right one.
            own_mark: Mark = "added" if kept else "removed" if case.keep else "differs"
            parts = [("same" if kind == "same" else own_mark, text) for kind, text in marked]
    title = style.title(case, record) if style.title else ""
    if len(shown) > 1 and not title:
        going = "Remove this paragraph" if case.span(record) else "Archive"
        title = "Keep" if kept else going if case.keep else "Keep this one"
    source = (
        phrases.in_file(Path(record.source.path).name, record.source.line)
        if record.source
        else phrases.ORIGINS[record.origin]
    )
    if remark := kept_copy.remark(case, record):
        source += f" · {remark}"
    markup = (
        richtext.difference(parts, _TEXT_AT_MOST, code=True)
        if len(shown) > 1
        else richtext.markdown(record.text[:_TEXT_AT_MOST])
    )
    notes = [" › ".join(filter(None, (phrases.short_place(record), record.title))), source]
    lost = review.lost.get(record.id, [])
    highlighted = kept and len(shown) > 1 and style.highlights_kept
    badges = _badges(disclosure.marks([record]))
    return Card(record.id, title, phrases.changed(record), markup, notes, lost, highlighted, badges)


def _badges(marks: Iterable[str]) -> list[str]:
    return sorted(mark.replace("_", " ") for mark in marks)


def _markup(passage: Passage, case: Case) -> str:
    match passage:
        case passages.Difference(before=before, after=after):
            return richtext.difference(around_change(before, after), _TEXT_AT_MOST, code=True)
        case passages.AsTyped(before=before, after=after):
            return _as_typed(before, after)
        case passages.Formatted(markdown=markdown):
            return richtext.markdown(markdown)
        case passages.ListPassage():
            return _listing(case.records)
        case passages.Excerpts(quotes=quotes):
            return "".join(f"<p>{richtext.escaped(text)}<br>{_muted(where)}</p>" for text, where in quotes)
        case passages.Sentences(lines=lines):
            return "".join(_spoken(speaker, sentences) for speaker, sentences in lines)
    raise NotImplementedError(type(passage))


def _as_typed(before: str, after: str) -> str:
    markup = richtext.difference(around_change(before, after), 2 * richtext.SHOWN_AT_MOST + 2)
    if max(len(before), len(after)) <= richtext.SHOWN_AT_MOST:
        return markup
    warning = f"This is only a part of its {len(after):,} characters. “Edit first” shows them all."
    return richtext.paragraph(warning, "removed") + markup


def _muted(text: str) -> str:
    return f'<span class="muted">{richtext.escaped(text)}</span>'


def _listing(records: list[Record]) -> str:
    rows = "".join(map(_listed, records[:_LISTED_AT_MOST]))
    if (more := len(records) - _LISTED_AT_MOST) > 0:
        rows += f"<tr><td>{_muted(f'and {more:,} more')}</td></tr>"
    return f'<table width="100%" cellspacing="0">{rows}</table>'


def _listed(record: Record) -> str:
    facts = " · ".join([*_badges(disclosure.marks([record])), phrases.changed(record)])
    return (
        f'<tr><td style="padding: 3px 0">{richtext.with_code(phrases.headline(record, 160))}</td>'
        '<td align="right" style="padding: 3px 0 3px 16px; white-space: nowrap">'
        f"{_muted(facts)}</td></tr>"
    )


def _spoken(speaker: str, sentences: list[tuple[str, str]]) -> str:
    links = (
        richtext.command_link(phrases.one_line(text, len(text)), entry_id) for text, entry_id in sentences
    )
    return f"<p>{_muted(speaker + ':')} {' '.join(links)}</p>"
