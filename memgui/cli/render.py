"""Results as text for people."""

import shutil
import textwrap
from collections.abc import Iterable, Sequence

from rich.cells import cell_len, set_cell_size

from memgui.cli.terminal import inert
from memgui.domain import phrases
from memgui.domain.diff import in_context, word_diff
from memgui.model import Event, JournalEntry, Proposal, Record, short_id


def table(rows: Iterable[Sequence[str]]) -> str:
    """Aligned columns. The last takes what room is left."""
    cells = [[inert(" ".join(cell.split())) for cell in row] for row in rows]
    widths = [min(34, max(map(cell_len, column))) for column in list(zip(*cells, strict=True))[:-1]]
    room = max(40, shutil.get_terminal_size((200, 0)).columns - sum(widths) - 2 * len(widths))
    return "\n".join(
        "  ".join(_fitted(cell, width) for cell, width in zip(row, [*widths, room], strict=True)).rstrip()
        for row in cells
    )


def _fitted(cell: str, width: int) -> str:
    return set_cell_size(cell, width) if cell_len(cell) <= width else set_cell_size(cell, width - 1) + "…"


def _standing(record: Record) -> str:
    if record.state == "archived":
        return "archived"
    return "on hold" if record.legal_hold else "forever" if record.permanent else f"{record.fidelity:.0%}"


def records(found: Sequence[Record], total: int | None = None) -> str:
    if not found:
        return phrases.count(total) + "." if total else "No memories."
    lines = table(
        (
            short_id(memory.id),
            memory.kind,
            _standing(memory),
            phrases.changed(memory),
            phrases.short_place(memory),
            phrases.headline(memory),
        )
        for memory in found
    )
    more = (
        f"\nShowing {len(found):,} of {total:,}; --limit shows more." if total and total > len(found) else ""
    )
    return lines + more


def record(memory: Record) -> str:
    body = f"{memory.title}\n\n{memory.text}" if memory.title else memory.text
    facts = {"Id": memory.id, "Place": phrases.place(memory), "Kind": f"{memory.kind}, {memory.layer}"}
    facts |= {"Fidelity": f"{memory.fidelity:.0%}, {phrases.outlook(memory)}"} | phrases.properties(memory)
    facts |= {"Links": ", ".join(f"{link.type} {short_id(link.target)}" for link in memory.links)}
    facts |= {
        "Attached": ", ".join(f"{file.name} ({phrases.file_size(file.size)})" for file in memory.attachments)
    }
    return f"{body}\n\n" + "\n".join(f"{name:<11}{value}" for name, value in facts.items() if value)


def events(found: Sequence[Event]) -> str:
    return "\n".join(map(_event, found)) or "Nothing has happened yet."


def _event(event: Event) -> str:
    subject = short_id(event.record_id) if event.record_id else "(forgotten)"
    when = phrases.day_and_time(event.at)
    heading = f"seq {event.seq}  step {event.step}  {when}  {subject}  {phrases.happened(event)}"
    before, after = event.before, event.after
    details = []
    if after and not before:
        details.append(phrases.headline(after, 100))
    elif after and before:
        if before.text != after.text:
            marks = {"same": "{}", "removed": "[-{}-]", "added": "{{+{}+}}"}
            details.append(
                "".join(
                    marks[kind].format(text) for kind, text in in_context(word_diff(before.text, after.text))
                )
            )
        details += phrases.field_changes(before, after)
    return "\n".join([heading, *(textwrap.indent(line, "    ") for line in details)])


def proposals(found: Sequence[Proposal]) -> str:
    def described(proposal: Proposal) -> str:
        ids = [
            f"{short_id(record_id)}{' (kept)' if record_id == proposal.keep else ''}"
            for record_id in proposal.record_ids
        ]
        listed = ", ".join(ids[:8]) + (f" and {len(ids) - 8:,} more" if len(ids) > 8 else "")
        state = "" if proposal.state == "pending" else f" ({proposal.state})"
        heading = f"{short_id(proposal.id)}  {proposal.kind}{state}  {phrases.one_line(proposal.text, 100)}"
        # A text's further lines go deeper, so that none of them can pose as a change or a proposal.
        changes = ("\n        ".join(change.splitlines()) for change in proposal.changes)
        return "\n    ".join([heading, proposal.reason, *([f"Memories: {listed}"] if ids else []), *changes])

    return "\n".join(map(described, found))


def journal(entries: Sequence[JournalEntry], *, reveal: bool = False) -> str:
    def line(entry: JournalEntry) -> str:
        text = "(hidden; --reveal shows it)" if entry.concealed and not reveal else entry.text
        return f"{short_id(entry.id)}  {phrases.day_and_time(entry.created_at)}  {entry.speaker}: {text}"

    return "\n".join(map(line, entries)) or "The journal is empty."


def setting(value: object) -> str:
    if isinstance(value, list | tuple):
        return ",".join(value) or "(none)"
    return f"{value:g}" if isinstance(value, float) else str(value).lower()
