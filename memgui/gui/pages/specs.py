"""The pages, in the sidebar's order. Each is loaded at its first use, to keep the launch short."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from msgspec import Struct

from memgui.model import Query

if TYPE_CHECKING:  # the command line reads the names, and must not wait for the widgets
    from PySide6.QtWidgets import QMenu

    from memgui.gui.pages.activity import ActivityPage
    from memgui.gui.pages.base import Page
    from memgui.gui.pages.memories.page import MemoriesPage
    from memgui.gui.pages.sources.actions import SourceActions
    from memgui.gui.runtime.scheduler import Scheduler
    from memgui.gui.runtime.session import Session
    from memgui.gui.shell.commands import Commands
    from memgui.store.query.census import Census


class Parts(Struct, frozen=True):
    """What a window offers its pages and menus."""

    session: Session
    scheduler: Scheduler
    commands: Commands
    linked: SourceActions
    import_menu: QMenu


class PageSpec(Struct, frozen=True):
    """One page of the window: how to build it, and what the sidebar shows for it."""

    name: str
    """Also that of its icon, and the value of `--page`."""
    make: Callable[[Parts], Page]
    count: Callable[[Census], int] | None = None
    """The number beside its name."""
    count_is_badge: bool = False
    starts_with: object = None
    """What a click in the sidebar reveals on it."""
    collects_write_backs: bool = False
    """A person goes from one decision to the next here, so changes to files wait in the banner."""

    @property
    def title(self) -> str:
        return self.name.capitalize()


def memories_page(parts: Parts) -> MemoriesPage:
    from memgui.gui.pages.memories.page import MemoriesPage

    return MemoriesPage(parts.session, parts.scheduler, parts.import_menu)


def _timeline(parts: Parts) -> Page:
    from memgui.gui.pages.timeline.page import TimelinePage

    return TimelinePage(parts.session, parts.scheduler, parts.commands.start_import)


def _review(parts: Parts) -> Page:
    from memgui.gui.pages.review.page import ReviewPage

    return ReviewPage(parts.session, parts.scheduler)


def _journal(parts: Parts) -> Page:
    from memgui.gui.pages.journal import JournalPage

    return JournalPage(parts.session, parts.commands.start_import)


def activity_page(parts: Parts) -> ActivityPage:
    from memgui.gui.pages.activity import ActivityPage

    return ActivityPage(parts.session)


def _backups(parts: Parts) -> Page:
    from memgui.gui.pages.backups import BackupsPage

    return BackupsPage(parts.session, parts.commands)


def _sources(parts: Parts) -> Page:
    from memgui.gui.pages.sources.page import SourcesPage

    return SourcesPage(parts.session, parts.linked)


PAGES = {
    spec.name: spec
    for spec in (
        PageSpec("memories", memories_page, lambda census: census.records, starts_with=Query()),
        PageSpec("timeline", _timeline),
        PageSpec("review", _review, lambda census: census.proposals, True, collects_write_backs=True),
        PageSpec("journal", _journal, lambda census: census.journal_entries),
        PageSpec("activity", activity_page),
        PageSpec("backups", _backups),
        PageSpec("sources", _sources),
    )
}
