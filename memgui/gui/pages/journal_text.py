"""A stretch of a conversation as rich text. Call it on a worker."""

from msgspec import Struct

from memgui.domain import phrases
from memgui.gui.widgets import inert, richtext
from memgui.memories import browsing
from memgui.model import JournalEntry
from memgui.proposals.finders import summarise
from memgui.store.database import Store
from memgui.util import credentials

_TURNS_AT_ONCE = 30
_TURN_AT_MOST = 1500
_TAGS_AT_MOST = 2500
"""Turns full of lists and tables take long to lay out, so fewer of them are shown at once."""
_NAME_AT_MOST = 60


class View(Struct, frozen=True):
    """Which part of a conversation is on show, and which entries are marked or revealed."""

    session: str | None
    start: int | None = None
    """The first turn shown. Without it, the stretch begins just before the marked entry."""
    marked: str | None = None
    revealed: frozenset[str] = frozenset()
    whole: str | None = None
    """One long turn at a time is shown uncut, since laying out many would stall the window."""


def stretch(view: View, store: Store) -> tuple[int, str]:
    """Render the turns that a view shows. Returns the index of the first, and the markup."""
    ids, start = browsing.conversation(store, view.session), view.start
    if start is None:
        start = max(0, ids.index(view.marked) - 2) if view.marked in ids else 0
    start = min(start, max(0, len(ids) - 1))
    entries, dreamed = browsing.turns(store, ids[start : start + _TURNS_AT_ONCE])
    parts, tags = list[str](), 0
    for entry in entries:
        parts.append(_turn(entry, view, dreamed=entry.id in dreamed))
        if (tags := tags + parts[-1].count("<")) > _TAGS_AT_MOST:
            break
    end = start + len(parts)
    if start:
        parts.insert(0, _jumps(start, "earlier", max(0, start - _TURNS_AT_ONCE), "start", 0))
    if end < len(ids):
        parts.append(_jumps(len(ids) - end, "later", end, "end", len(ids) - _TURNS_AT_ONCE))
    return start, "".join(parts)


def _jumps(turns: int, way: str, near: int, edge: str, far: int) -> str:
    links = [richtext.command_link(phrases.count(turns, f"{way} turn"), f"from/{near}")]
    if turns > _TURNS_AT_ONCE:
        links.append(richtext.command_link(f"Go to the {edge}", f"from/{far}"))
    return f'<p style="margin-top: 8px">{" · ".join(links)}</p>'


def _turn(entry: JournalEntry, view: View, *, dreamed: bool) -> str:
    name, revealed = summarise.speaker(entry), entry.id in view.revealed
    text = entry.text.removeprefix(f"{name}: ")
    masked = text if revealed else credentials.masked(text, personal_data=False)
    if entry.concealed and not revealed:
        why = "secret" if entry.secrecy == "secret" else entry.visibility.replace("_", " ")
        body = richtext.paragraph(f"This entry is {why}.", "muted")
    elif entry.id == view.whole or len(masked) <= _TURN_AT_MOST:
        body = richtext.markdown(masked, "")
    else:
        rest = richtext.command_link("Show the rest", f"whole/{entry.id}")
        body = f"{richtext.markdown(masked[:_TURN_AT_MOST] + '…')}<p>{rest}</p>"
    links = [richtext.command_link("Forget…", f"forget/{entry.id}", "muted")]
    if not revealed and (entry.concealed or masked != text):
        links.insert(0, richtext.command_link("Show", f"reveal/{entry.id}"))
    facts = (
        phrases.day_and_time(entry.created_at),
        inert.cut(entry.topic or "", _NAME_AT_MOST),
        "dreamed" if dreamed else "",
    )
    header = (
        f'<b>{richtext.escaped(inert.cut(name, _NAME_AT_MOST))}</b> <span class="muted">&nbsp; '
        f"{richtext.escaped(' · '.join(filter(None, facts)))} · </span>{' · '.join(links)}"
    )
    look = "marked" if entry.id == view.marked else "own" if name == "user" else ""
    return (
        f'<table width="100%" cellspacing="0" style="margin-bottom: 4px"><tr>'
        f'<td class="{look}" style="padding: 9px 12px">'
        f'<p style="margin-bottom: 3px"><small>{header}</small></p>{body}</td></tr></table>'
    )
