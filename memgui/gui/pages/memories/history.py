"""A memory's changes and recalls as rich text. Call it on a worker."""

from memgui.domain import phrases
from memgui.gui.widgets import event_text, richtext
from memgui.gui.widgets.inert import cut
from memgui.memories.browsing import Detail
from memgui.model import Event

_HISTORY_AT_MOST = 40
_LINE_AT_MOST = 300


def markup(detail: Detail, *, restorable: bool) -> str:
    """Render a memory's history, the newest first.

    If it is `restorable`, earlier texts get a Restore link.
    """

    def described(event: Event) -> str:
        line = richtext.escaped(f"{phrases.day(event.at)} · {cut(phrases.happened(event), _LINE_AT_MOST)}")
        if (
            restorable
            and event.after
            and event.after.text != detail.record.text
            and event.action in ("remember", "supersede")
        ):
            line += " · " + richtext.command_link("Restore", str(event.after.revision))
        changes = "".join(
            f'<br><span class="muted">{change}</span>' for change in event_text.difference(event, brief=True)
        )
        return f"<p>{line}{changes}</p>"

    # Of a very long history, the latest events and the first are the ones worth the room.
    shown = (
        detail.events
        if len(detail.events) <= _HISTORY_AT_MOST
        else [*detail.events[:_HISTORY_AT_MOST], detail.events[-1]]
    )
    entries = [(event.at, event.seq, described(event)) for event in shown]
    by_day = {(phrases.day(recall.at), recall.actor): recall.at for recall in detail.recalls}
    for (day, actor), at in list(by_day.items())[-_HISTORY_AT_MOST:]:
        what = "confirmed or recalled by you" if actor == "user" else f"recalled by {cut(actor, 60)}"
        entries.append((at, detail.events[0].seq + 1, richtext.paragraph(f"{day} · {what}")))
    hidden = len(detail.events) - len(shown)
    more = (
        richtext.paragraph(f"{phrases.count(hidden, 'earlier change')} on the Activity page.", "muted")
        if hidden
        else ""
    )
    return "".join(line for *_, line in sorted(entries, reverse=True)) + more
