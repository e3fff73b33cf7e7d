"""A proposal as the pane shows it, prepared on a worker."""

from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from memgui.domain import phrases
from memgui.domain.diff import Mark, Part, word_diff
from memgui.gui.widgets import file_text, richtext
from memgui.gui.widgets.event_text import around_change
from memgui.model import JournalEntry, Record
from memgui.proposals.finders import summarise
from memgui.proposals.review import cases, file_preview, kept_copy
from memgui.proposals.review.cases import ReviewQueue
from memgui.proposals.review.effects import Case
from memgui.store.database import Store
from memgui.store.review.proposals import AGENT_KINDS
from memgui.util import credentials

_CARDS_AT_MOST = 6
_LISTED_AT_MOST = 200
_TEXT_AT_MOST = 3000
_COMPARED = ("duplicate", "similar", "conflict", "superseded", "replaced_config", "correction")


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
    case, kind = review.case, review.case.proposal.kind
    carded = case.records if kind in (*_COMPARED, *AGENT_KINDS, "outdated", "promote") else []
    shown = sorted(carded, key=lambda record: record.id != case.keep)[:_CARDS_AT_MOST]
    cards = [_card(review, record, shown) for record in carded if record in shown]
    warning = kept_copy.loss(case)
    effects = [
        *(richtext.abridged(effect) for effect in review.effects if effect != warning),
        *[f"{len(carded) - len(cards):,} more memories are not shown above."] * (len(carded) > len(cards)),
    ]
    # Cards carry their own badges.
    badges = [] if cards else [one for one in secrecy([*case.records, *case.entries.values()]) if one != kind]
    return ShownProposal(review, cards, _passage(case), effects, case.suggested, badges, warning)


def files(case: Case, store: Store) -> tuple[str, str]:
    """A heading, and the markup of what approving means for linked files."""
    found = file_preview.foresee(store, case)
    notes = "".join(richtext.paragraph(one, "muted") for one in found.notes[:_CARDS_AT_MOST])
    which = "this file" if len(found.edits) == 1 else "these files"
    heading = f"Writing it back then changes {which}" if found.edits else "Linked files"
    pages = file_text.pages(found.edits, whole_paths=False)
    more = richtext.paragraph("… and more, which you see before it is written.", "muted") * (len(pages) > 1)
    return heading, "".join(pages[:1]) + more + notes


def _card(review: ReviewQueue, record: Record, shown: list[Record]) -> Card:
    case, kept = review.case, record.id == review.case.keep
    parts: list[Part] = [("same", case.part(record))]
    if len(shown) > 1 and case.proposal.kind in ("duplicate", "similar", "conflict"):
        other = next(one for one in shown if one is not record)
        theirs, own = (case.part(one)[: 2 * _TEXT_AT_MOST] for one in (other, record))
        marked = [part for part in word_diff(theirs, own) if part[0] != "removed"]
        # Marking nearly every word of a paraphrase would say nothing.
        if sum(len(text) for kind, text in marked if kind == "same") * 2 > len(own):
            # Until there is a pick, neither value is the right one.
            own_mark: Mark = "added" if kept else "removed" if case.keep else "differs"
            parts = [("same" if kind == "same" else own_mark, text) for kind, text in marked]
    title = {"agent_rewrite": "Now", "agent_archive": "Archive", "agent_summary": "Source"}.get(
        case.proposal.kind, ""
    )
    if len(shown) > 1 and not title:
        going = "Remove this paragraph" if case.span(record) else "Archive"
        title = "Keep" if kept else going if case.keep else "Keep this one"
        if case.proposal.kind == "correction":
            title = "Original" if kept else "Correction"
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
    notes = [phrases.short_place(record) + f" › {record.title}" * bool(record.title), source]
    lost = review.lost.get(record.id, [])
    # The highlight says "this one is right", which a corrected original is not.
    kept = kept and len(shown) > 1 and case.proposal.kind != "correction"
    return Card(record.id, title, phrases.changed(record), markup, notes, lost, kept, secrecy([record]))


def secrecy(sources: Iterable[Record | JournalEntry]) -> list[str]:
    """The badges for whatever among them is not public."""
    found: set[str] = set()
    for one in sources:
        found |= {one.secrecy, one.visibility} if isinstance(one, JournalEntry) else {one.secrecy}
    return sorted(name.replace("_", " ") for name in found - {"public", "normal"})


def _passage(case: Case) -> tuple[str, str] | None:
    match case.proposal.kind:
        case "summary":
            return "Click a sentence to see it in the journal", _summary(case)
        case "correction" if case.proposal.state == "pending":
            changed = around_change(case.kept.text, case.suggested)
            return "The original then reads", richtext.difference(changed, _TEXT_AT_MOST, code=True)
        # An agent's wording is shown whole and as typed: Markdown could hide a part of it.
        case "agent_rewrite" | "agent_merge" if case.suggested != case.kept.text:
            return "It then reads", _as_typed(case.kept.text, case.suggested)
        case "agent_summary":
            of = f" of {phrases.count(len(case.entries), 'journal entry')}" * bool(case.entries)
            return f"The summary{of}", _as_typed(case.suggested, case.suggested)
        case "noise" | "session_rollup":
            return "The memory that replaces them", richtext.markdown(case.suggested)
        case "stale_progress" | "stale_inferred":
            rows = "".join(map(_listed, case.records[:_LISTED_AT_MOST]))
            if (more := len(case.records) - _LISTED_AT_MOST) > 0:
                rows += f"<tr><td>{_muted(f'and {more:,} more')}</td></tr>"
            return phrases.count(len(case.records)), f'<table width="100%" cellspacing="0">{rows}</table>'
        case "secret":
            holders: list[Record | JournalEntry] = [*case.records, *case.entries.values()]
            return "Where it is", "".join(map(_holder, holders[:_LISTED_AT_MOST]))
    return None


def _as_typed(before: str, after: str) -> str:
    markup = richtext.difference(around_change(before, after), 2 * richtext.SHOWN_AT_MOST + 2)
    if max(len(before), len(after)) <= richtext.SHOWN_AT_MOST:
        return markup
    warning = f"This is only a part of its {len(after):,} characters. “Edit first” shows them all."
    return richtext.paragraph(warning, "removed") + markup


def _muted(text: str) -> str:
    return f'<span class="muted">{richtext.escaped(text)}</span>'


def _listed(record: Record) -> str:
    facts = " · ".join([*secrecy([record]), phrases.changed(record)])
    return (
        f'<tr><td style="padding: 3px 0">{richtext.with_code(phrases.headline(record, 160))}</td>'
        '<td align="right" style="padding: 3px 0 3px 16px; white-space: nowrap">'
        f"{_muted(facts)}</td></tr>"
    )


def _holder(holder: Record | JournalEntry) -> str:
    masked = credentials.masked(holder.text)
    where = phrases.short_place(holder) if isinstance(holder, Record) else "journal"
    if isinstance(holder, JournalEntry) and holder.concealed:
        masked = "A hidden entry"
    elif masked == holder.text:
        where += " · in an old revision, the title or the metadata"
    start = max(0, masked.find("•") - 150)
    return f"<p>{'…' * bool(start)}{richtext.escaped(masked[start : start + 320])}<br>{_muted(where)}</p>"


def _summary(case: Case) -> str:
    def linked(span: summarise.Span) -> str:
        sentence = summarise.sentence(span, case.entries)
        return richtext.command_link(phrases.one_line(sentence, len(sentence)), span[0])

    lines = summarise.lines(case.details.get("sentences", ()), case.entries)
    return "".join(f"<p>{_muted(name + ':')} {' '.join(map(linked, spans))}</p>" for name, spans in lines)
