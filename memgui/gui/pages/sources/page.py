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


def _paint_source(painter: QPainter, area: QRect, source: SourceStatus) -> None:
    notes = [phrases.count(source.records), *([] if source.writable else ["read-only"]), *source.remarks[:1]]
    painting.two_lines(painter, area, StyledLine(source.name), StyledLine(" · ".join(notes)))


def _share(source: SourceStatus) -> float:
    return max((own.share for own in source.budgets), default=0)


def _paint_budget(painter: QPainter, area: QRect, source: SourceStatus) -> None:
    if (share := _share(source)) > 1:
        painting.pill(painter, area, f"Over: {share:.0%}", "bad")
    elif source.budgets:
        painting.meter(painter, area, share, "warn" if share > 0.8 else "good")


def _version(listed: put_back.ListedVersion, *, writable: bool) -> str:
    line = richtext.escaped(f"{phrases.day_and_time(listed.version.at)} · {Path(listed.path).name}")
    if listed.version.content.text is None:
        return f"{line} · deleted"
    return f"{line} · {richtext.command_link('Compare', str(listed.version.id))}" if writable else line


def _report(source: SourceStatus, store: Store) -> str:
    def memories(heading: str, ids: list[str]) -> str:
        records = browsing.load(store, browsing.keys_of(store, ids[:_LISTED_AT_MOST])).values()
        links = [richtext.command_link(phrases.headline(own, 60), own.id) for own in records]
        return richtext.section(heading, links, len(ids))

    versions = put_back.versions(store, Path(source.path))
    plain = {
        "What the agent reads": [f"{Path(own.file).name}: {own.summary}" for own in source.budgets],
        "Index lines whose file is gone": source.missing_files,
        "Topic files that no index line points to": source.unlisted_files,
        "Cannot be read": [f"{Path(path).name}: {reason}" for path, reason in source.unreadable.items()],
    }
    sections = [
        richtext.section(heading, [richtext.escaped(line) for line in lines[:_LISTED_AT_MOST]], len(lines))
        for heading, lines in plain.items()
    ]
    listed = [_version(own, writable=source.writable) for own in versions[:_LISTED_AT_MOST]]
    sections += [
        memories("Past the point where the agent stops reading", source.past_cut),
        memories("Different in the source", source.differing),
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
            Column[SourceStatus]("Source", 0, _paint_source, lambda source: source.name),
            Column[SourceStatus](
                "State",
                widths.for_pills(state.capitalize() for state in _TONES),
                lambda painter, area, source: painting.pill(
                    painter, area, source.state.capitalize(), _TONES[source.state]
                ),
                lambda source: source.state,
            ),
            Column[SourceStatus](
                "Room used", 7.5, _paint_budget, lambda source: f"{_share(source):.0%}", optional=True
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
        self.refresh()  # the page may not have been on show yet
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
        show_one_selected(self.table, loaded({source.id: source for source in found}))
        self._body.set_filled(found)
        self._on_selection()

    @Slot()
    def _on_selection(self) -> None:
        self.selected = source = next(map(self.table.item, self.table.selected_keys()), None)
        if source is None or not self.isVisible():
            self._stale = True
            self.session.cancel(self)
            return
        self.heading.setText(source.name)
        changes = (
            "Written back, after you have seen the difference"
            if source.writable
            else "Stay in memgui: this source is only read"
        )
        project = (source.project or "") + (" (moved or gone)" if source.project_gone else "")
        self.facts.show_html(richtext.facts({"At": source.path, "Project": project, "Changes": changes}))
        self.trouble.setText(source.trouble)
        self.trouble.setVisible(bool(source.trouble))
        needs_mending = source.state in ("paused", "offline", "wiped")
        self._mending.setVisible(needs_mending or source.project_gone)
        self.put_back_button.setVisible(source.writable and needs_mending)
        self.locate_button.setVisible(source.state != "wiped")
        self.resume_button.setText("Leave it so" if source.state == "wiped" else "Resume")
        self.resume_button.setVisible(source.state in ("paused", "wiped"))
        self.session.read(self, partial(_report, source), self.report.show_html, on_error=lambda error: None)
