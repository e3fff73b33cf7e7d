"""What approving does, for each kind: the wording that results, and the list of edits."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any, get_args

from msgspec import Struct

from memgui.domain import fields, phrases
from memgui.errors import InvalidInputError
from memgui.model import (
    MERGED,
    MERGED_INTO,
    Create,
    Edit,
    JournalEntry,
    Link,
    Proposal,
    Record,
    Retention,
    Secrecy,
    Update,
    secrecy_rank,
    short_id,
)
from memgui.proposals.finders import corrections, summarise
from memgui.sources.sight import Sight
from memgui.util import credentials, words


class Case(Struct, frozen=True):
    """A proposal with all that it is about, and the user's choices."""

    proposal: Proposal
    details: dict[str, Any]
    records: list[Record]
    entries: dict[str, JournalEntry]
    keep: str | None
    text: str | None = None
    """The user's own wording, in place of `suggested`."""
    sights: dict[str, Sight] = {}
    """How surely an agent reads each of the linked records, where it would keep some and remove others."""

    @property
    def kept(self) -> Record:
        for record in self.records:
            if record.id == self.keep:
                return record
        raise InvalidInputError(
            f"Proposal {short_id(self.proposal.id)} needs a choice: say which memory to keep."
        )

    @property
    def others(self) -> list[Record]:
        return [record for record in self.records if record.id != self.keep]

    def span(self, record: Record) -> tuple[int, int] | None:
        """The paragraph of a long memory that this is about."""
        part: int | None = self.details.get("parts", {}).get(record.id)
        if part is None or self.proposal.state == "approved":
            return None
        spans = words.paragraphs(record.text)
        return spans[part] if part < len(spans) else None

    def part(self, record: Record) -> str:
        return record.text[slice(*self.span(record) or (None,))]

    @property
    def wording(self) -> str:
        return self.suggested if self.text is None else str(fields.clean({"text": self.text})["text"])

    @property
    def suggested(self) -> str:
        """The text that the proposal is about, or that approving would write."""
        match self.proposal.kind:
            case "agent_rewrite" | "agent_merge" | "agent_summary" if "text" in self.details:
                return str(self.details["text"])
            case "summary":
                return summarise.render(self.details.get("sentences", ()), self.entries)
            case "secret":
                return next(
                    (
                        credentials.masked(one)
                        for one in self.texts()
                        if credentials.find(one, personal_data=True)
                    ),
                    "A secret in a hidden entry"
                    if not self.records
                    else "A secret in a memory's details or past",
                )
            case "noise":
                return "\n".join("- " + record.text.replace("\n", "\n  ") for record in self.records)
            case "session_rollup":
                in_order = sorted(self.records, key=lambda record: record.created_at)
                return "\n\n".join(
                    f"**{one.created_at:%Y-%m-%d}{f' {one.title}' * bool(one.title)}**\n{one.text}"
                    for one in in_order
                )
            case "correction" if self.proposal.state == "pending":
                return corrections.folded(self.kept, self.others[0])
        return self.part(self.kept if self.keep else self.records[0])

    def texts(self) -> list[str]:
        shown = (entry.text for entry in self.entries.values() if not entry.concealed)
        return [*(record.text for record in self.records), *shown]


def edits(case: Case, now: datetime) -> list[Edit]:
    return _EFFECTS[case.proposal.kind](case, now)


def _reworded(case: Case) -> dict[str, Any]:
    kept = case.kept
    start, end = case.span(kept) or (0, len(kept.text))
    text = kept.text[:start] + case.wording + kept.text[end:]
    return {} if text == kept.text else {"text": text}


def _without_its_part(case: Case, record: Record, reason: str) -> Update:
    start, end = case.span(record) or (0, 0)
    text = f"{record.text[:start].rstrip()}\n\n{record.text[end:].lstrip(chr(10))}".strip("\n")
    return Update(record.id, {"text": text, "updated_at": record.updated_at}, reason=reason)


def _merge(case: Case, now: datetime) -> list[Edit]:
    kept, reason = case.kept, f"merged into {short_id(case.kept.id)}"
    whole = [record for record in case.others if not case.span(record)]
    # A merge is no new content: the memory is as fresh as its latest copy, and no fresher.
    latest = max([kept, *(one for one in whole if not one.date_estimated)], key=lambda one: one.updated_at)
    dated = _reworded(case) or {"updated_at": latest.updated_at, "date_estimated": latest.date_estimated}
    changes = _merged_fields(kept, whole) | {"secrecy": _highest_secrecy(case.records)} | dated
    if not kept.field and (keyed := next((one for one in whole if one.field), None)):
        # So that `get` still finds it.
        changes |= {name: getattr(keyed, name) for name in ("topic", "field", "kind")}
    gone = (
        Update(
            one.id,
            {"archived_reason": MERGED, "links": (*one.links, Link(MERGED_INTO, kept.id))},
            reason=reason,
        )
        for one in whole
    )
    trimmed = (_without_its_part(case, one, reason) for one in case.others if case.span(one))
    return [Update(kept.id, changes, reason="kept in a merge"), *gone, *trimmed]


def _merged_fields(kept: Record, copies: list[Record]) -> dict[str, Any]:
    """The strongest retention, the highest secrecy, and all tags, links and recalls."""
    everyone = [kept, *copies]
    ids = {record.id for record in everyone}
    # A linked memory's metadata tells of its own file, and another file's front matter is not written there.
    described = [record for record in everyone if record is kept or not (kept.linked and record.linked)]
    expiries = [record.expires_at for record in everyone if record.expires_at]
    return {
        "retention": max((record.retention for record in everyone), key=get_args(Retention).index),
        "secrecy": _highest_secrecy(everyone),
        "important": any(record.important for record in everyone),
        "trust": max(record.trust for record in everyone),
        "intensity": max(record.intensity for record in everyone),
        "expires_at": max(expiries) if len(expiries) == len(everyone) else None,
        "title": next(
            (one.title for one in everyone if one.title and not corrections.is_correction(one)), None
        ),
        "metadata": {
            name: value for record in reversed(described) for name, value in record.metadata.items()
        },
        "tags": tuple(dict.fromkeys(tag for record in everyone for tag in record.tags)),
        "links": tuple(
            dict.fromkeys(link for one in everyone for link in one.links if link.target not in ids)
        ),
        "attachments": tuple(dict.fromkeys(file for record in everyone for file in record.attachments)),
        "recall_count": sum(record.recall_count for record in everyone),
        "recall_days": max(record.recall_days for record in everyone),
        "last_recalled_at": max(filter(None, (record.last_recalled_at for record in everyone)), default=None),
    }


def _highest_secrecy(sources: Sequence[Record | JournalEntry]) -> Secrecy:
    concealed = any(isinstance(one, JournalEntry) and one.concealed for one in sources)
    return "secret" if concealed else max((one.secrecy for one in sources), key=secrecy_rank)


def _supersede(case: Case, now: datetime) -> list[Edit]:
    kept, reason = case.kept, f"superseded by {short_id(case.kept.id)}"
    removals = (
        _without_its_part(case, loser, reason)
        if case.span(loser)
        else Update(loser.id, {"archived_reason": "superseded"}, reason=reason)
        for loser in case.others
    )
    links = [
        # Where the rest of that memory stands, "supersedes" would make a dream offer to archive it.
        Link("related" if case.span(loser) else "supersedes", loser.id)
        for loser in case.others
        if not any(one.target == loser.id for one in kept.links)
    ]
    linked = {"links": (*kept.links, *links)} if links else {}
    return [Update(kept.id, linked | _reworded(case), reason="kept over another memory"), *removals]


def _outdated(case: Case, now: datetime) -> list[Edit]:
    """Keeping it is "Still true", which is a recall and no edit."""
    (record,) = case.records
    if case.text is not None:
        return [Update(record.id, {"text": case.wording}, reason="it was outdated")]
    return [] if case.keep else [Update(record.id, {"archived_reason": "outdated"})]


def _promote(case: Case, now: datetime) -> list[Edit]:
    return [Update(case.kept.id, {"layer": "semantic"} | _reworded(case), reason="often recalled")]


def _archive(case: Case, now: datetime) -> list[Edit]:
    return [Update(record.id, {"archived_reason": "stale"}) for record in case.others]


def _combine(case: Case, now: datetime) -> list[Edit]:
    """One new memory that holds every word of the old ones."""
    first, rollup = case.records[0], case.proposal.kind == "session_rollup"
    values: dict[str, Any] = _merged_fields(first, case.records[1:]) | {
        "text": case.wording,
        "title": f"{len(case.records):,} session summaries" if rollup else f"Old notes on {first.topic}",
        "kind": "session_summary" if rollup else "summary",
        "created_at": max(record.updated_at for record in case.records),
        **{name: getattr(first, name) for name in ("scope", "namespace", "topic", "layer")},
    }
    values["links"] = (*values["links"], *(Link("derived_from", record.id) for record in case.records))
    combined = fields.new_record(values, "inferred", now)
    reason = f"combined into {short_id(combined.id)}"
    return [
        Create(combined),
        *(Update(one.id, {"archived_reason": "combined"}, reason=reason) for one in case.records),
    ]


def _summary(case: Case, now: datetime) -> list[Edit]:
    entries = list(case.entries.values())

    def derived(text: str, spans: list[summarise.Span], **values: Any) -> Create:
        sources = [case.entries[entry_id] for entry_id in dict.fromkeys(span[0] for span in spans)]
        values |= {"text": text, "secrecy": _highest_secrecy(sources), "created_at": sources[-1].created_at}
        values |= {"links": tuple(Link("derived_from", entry.id) for entry in sources)}
        return Create(
            fields.new_record(
                values | {"session_id": entries[0].session_id, "topic": entries[0].topic}, "inferred", now
            )
        )

    title = f"Conversation of {entries[0].created_at:%Y-%m-%d}"
    facts = (derived(summarise.fact(span, case.entries), [span]) for span in case.details["facts"])
    return [
        derived(case.wording, case.details["sentences"], title=title, kind="summary", layer="episodic"),
        *facts,
    ]


def _rewrite(case: Case, now: datetime) -> list[Edit]:
    wanted = dict(case.details.get("changes", {}))
    hold = {"legal_hold": True} if wanted.pop("legal_hold", False) else {}
    changes = fields.clean_changes(wanted) | _reworded(case) | hold
    return [Update(case.kept.id, changes, reason="an agent proposed it")]


def _retract(case: Case, now: datetime) -> list[Edit]:
    return [
        Update(one.id, {"archived_reason": "archived"}, reason="an agent proposed it") for one in case.records
    ]


def _written_summary(case: Case, now: datetime) -> list[Edit]:
    sources: list[Record | JournalEntry] = [*case.records, *case.entries.values()]
    shared = ("scope", "namespace", "topic", "layer") if case.records else ("session_id", "topic")
    values: dict[str, Any] = {"layer": "semantic" if case.records else "episodic"} | {
        name: getattr(sources[0], name)
        for name in shared
        if len({getattr(one, name) for one in sources}) == 1
    }
    values |= {"text": case.wording, "kind": "summary", "secrecy": _highest_secrecy(sources)}
    values["links"] = tuple(Link("derived_from", one.id) for one in sources)
    return [Create(fields.new_record(values, "inferred", now))]


_EFFECTS: dict[str, Callable[[Case, datetime], list[Edit]]] = {
    **dict.fromkeys(("duplicate", "similar", "correction", "agent_merge"), _merge),
    **dict.fromkeys(("conflict", "superseded", "replaced_config"), _supersede),
    **dict.fromkeys(("stale_progress", "stale_inferred"), _archive),
    **dict.fromkeys(("noise", "session_rollup"), _combine),
    "outdated": _outdated,
    "promote": _promote,
    "summary": _summary,
    "agent_rewrite": _rewrite,
    "agent_archive": _retract,
    "agent_summary": _written_summary,
}


def outcome(case: Case) -> str:
    """What approving did, in a sentence."""
    many, quoted = phrases.count(len(case.records)), f"“{phrases.one_line(case.wording, 60)}”"
    match case.proposal.kind:
        case "duplicate" | "similar" | "agent_merge":
            return f"Merged {many} into {quoted}."
        case "outdated":
            return (
                "Saved the new wording."
                if case.text
                else f"{'Still true:' if case.keep else 'Archived'} {quoted}."
            )
        case "agent_rewrite":
            return f"Changed {quoted}."
        case "agent_archive":
            return f"Archived {quoted}."
        case "agent_summary":
            return f"Added {quoted}."
        case "promote":
            return f"Moved {quoted} to the semantic layer."
        case "stale_progress" | "stale_inferred":
            return f"Archived {phrases.count(len(case.others))}."
        case "noise" | "session_rollup":
            return f"Combined {many} into one."
        case "summary":
            return f"Added the summary of {phrases.count(len(case.entries), 'journal entry')}."
    return f"Kept {quoted}."
