"""The Sources page: what is linked, how it stands, and its files' versions."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QRect, Slot
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QAbstractButton

from memgui.background import child_process
from memgui.domain import phrases
from memgui.gui.pages.base import Page, loaded, show_one_selected, split, title_bar
from memgui.gui.pages.sources.actions import SourceActions
from memgui.gui.runtime.session import Session
from memgui.gui.widgets import painting, richtext, widths
from memgui.gui.widgets.basics import STRETCH, button, card, label, panel, row, side_pane
from memgui.gui.widgets.empty import EmptyState, Fillable
from memgui.gui.widgets.painting import StyledLine
from memgui.gui.widgets.richtext import RichText
from memgui.gui.widgets.table import Column, LazyTable
from memgui.memories import browsing
from memgui.model import Query
from memgui.sources import linking
from memgui.sources.status import SourceStatus
from memgui.sources.writeback import put_back
from memgui.store.database import Store

_TONES = {"in step": "good", "paused": "muted", "offline": "warn", "wiped": "bad", "merge conflict": "warn"}
_LISTED_AT_MOST = 30


def _paint_source(painter: QPainter, area: QRect, one: SourceStatus) -> None:
    notes = [phrases.count(one.records), *["read-only"] * (not one.writable), *one.remarks[:1]]
    painting.two_lines(painter, area, StyledLine(one.name), StyledLine(" · ".join(notes)))


def _share(one: SourceStatus) -> float:
    return max((own.share for own in one.budgets), default=0)


def _paint_budget(painter: QPainter, area: QRect, one: SourceStatus) -> None:
    if (share := _share(one)) > 1:
        painting.pill(painter, area, f"Over: {share:.0%}", "bad")
    elif one.budgets:
        painting.meter(painter, area, share, "warn" if share > 0.8 else "good")


def _version(one: put_back.ListedVersion, *, writable: bool) -> str:
    line = richtext.escaped(f"{phrases.day_and_time(one.version.at)} · {Path(one.path).name}")
    if one.version.content.text is None:
        return f"{line} · deleted"
    return f"{line} · {richtext.command_link('Compare', str(one.version.id))}" if writable else line


def _report(one: SourceStatus, store: Store) -> str:
    def memories(heading: str, ids: list[str]) -> str:
        records = browsing.load(store, browsing.keys_of(store, ids[:_LISTED_AT_MOST])).values()
        links = [richtext.command_link(phrases.headline(own, 60), own.id) for own in records]
        return richtext.section(heading, links, len(ids))

    versions = put_back.versions(store, Path(one.path))
    plain = {
        "What the agent reads": [f"{Path(own.file).name}: {own.summary}" for own in one.budgets],
        "Index lines whose file is gone": one.missing_files,
        "Topic files that no index line points to": one.unlisted_files,
        "Cannot be read": [f"{Path(path).name}: {reason}" for path, reason in one.unreadable.items()],
    }
    sections = [
        richtext.section(heading, [richtext.escaped(line) for line in lines[:_LISTED_AT_MOST]], len(lines))
        for heading, lines in plain.items()
    ]
    listed = [_version(own, writable=one.writable) for own in versions[:_LISTED_AT_MOST]]
    sections += [
        memories("Past the point where the agent stops reading", one.past_cut),
        memories("Different in the source", one.differing),
        richtext.section("Versions", listed, len(versions)),
    ]
    return "".join(sections)


class SourcesPage(Page):
    def __init__(self, session: Session, actions: SourceActions) -> None:
        super().__init__(session)
        self._actions = actions
        self.selected: SourceStatus | None = None
        bar = title_bar(
            "Sources",
            STRETCH,
            button("Find agents' memory", actions.discover),
            button("Link a project or folder…", actions.choose_folder),
            button("Link a file…", actions.choose_file),
        )
        columns = [
            Column[SourceStatus]("Source", 0, _paint_source, lambda one: one.name),
            Column[SourceStatus](
                "State",
                widths.for_pills(state.capitalize() for state in _TONES),
                lambda painter, area, one: painting.pill(
                    painter, area, one.state.capitalize(), _TONES[one.state]
                ),
                lambda one: one.state,
            ),
            Column[SourceStatus](
                "Room used", 7.5, _paint_budget, lambda one: f"{_share(one):.0%}", optional=True
            ),
        ]
        self.table = LazyTable(session, "Sources", columns)
        self.table.setSelectionMode(LazyTable.SelectionMode.SingleSelection)
        self.heading, self.trouble = label(strong=True, wrap=True), label(tone="warn", wrap=True)
        self.facts, self.report = RichText("The source"), RichText("Its files")
        self.put_back_button = button("Put back…", lambda: actions.put_back(self._path()), "primary")
        self.locate_button = button("Where is it now…", self._locate)
        self.resume_button = button("Resume", lambda: self._change(linking.resume))
        self.show_button = button(
            "Show memories", lambda: self.open("memories", Query(source=str(self._path())))
        )
        self.unlink_button = button("Unlink", lambda: self._change(linking.remove))
        usual = row(self.show_button, self.unlink_button, STRETCH)
        self._mending = panel(row(self.put_back_button, self.locate_button, self.resume_button, STRETCH))
        top = card(self.heading, self.facts, self.trouble, self._mending, usual)
        side = side_pane(top, self.report, spacing=14, at_least=400)
        self.empty = EmptyState("sources", button("Find agents' memory", actions.discover, "primary"))
        self.empty.say(
            "Nothing is linked yet",
            "Link your agents' own memory, to see it live and clean it up where they read it.",
        )
        self._body = Fillable(split(self.table, side, (700, 420)), self.empty, self.table)
        self.lay_out(bar, self._body, body=self._body, table=self.table)
        self.table.selection_changed.connect(self._on_selection)
        self.report.commanded.connect(self._follow)
        actions.shown.connect(self._show)

    def offered(self) -> Sequence[QAbstractButton | None]:
        return (
            self.show_button,
            self.put_back_button,
            self.locate_button,
            self.resume_button,
            None,
            self.unlink_button,
        )

    def reveal(self, item: int) -> None:
        """Select the source with this id."""
        self.table.go_to_key(item)

    def refresh(self) -> None:
        self._show(self._actions.standings)

    def _path(self) -> Path:
        return Path(self.selected.path if self.selected else "")

    def _locate(self) -> None:
        if self.selected:
            self._actions.locate(self.selected)

    def _change(self, operation: Callable[..., object]) -> None:
        path = self._path()
        self.session.job(
            lambda store, progress: child_process.run_in_child(store, partial(operation, path=path), progress)
        )

    @Slot(str)
    def _follow(self, target: str) -> None:
        if target.isdigit():
            self._actions.put_back(self._path(), int(target))
        else:
            self.open("memories", target)

    @Slot(object)
    def _show(self, found: list[SourceStatus]) -> None:
        show_one_selected(self.table, loaded({one.id: one for one in found}))
        self._body.set_filled(found)
        self._on_selection()

    @Slot()
    def _on_selection(self) -> None:
        self.selected = one = next(map(self.table.item, self.table.selected_keys()), None)
        if one is None or not self.isVisible():
            self._stale = True
            self.session.cancel(self)
            return
        self.heading.setText(one.name)
        changes = (
            "Written back, after you have seen the difference"
            if one.writable
            else "Stay in memgui: this source is only read"
        )
        project = (one.project or "") + " (moved or gone)" * one.project_gone
        self.facts.show_html(richtext.facts({"At": one.path, "Project": project, "Changes": changes}))
        self.trouble.setText(one.trouble)
        self.trouble.setVisible(bool(one.trouble))
        needs_mending = one.state in ("paused", "offline", "wiped")
        self._mending.setVisible(needs_mending or one.project_gone)
        self.put_back_button.setVisible(one.writable and needs_mending)
        self.locate_button.setVisible(one.state != "wiped")
        self.resume_button.setText("Leave it so" if one.state == "wiped" else "Resume")
        self.resume_button.setVisible(one.state in ("paused", "wiped"))
        self.session.read(self, partial(_report, one), self.report.show_html, on_error=lambda error: None)
