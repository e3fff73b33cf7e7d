"""What the window does with linked sources, and the banner that says what is waiting."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal, Slot
from PySide6.QtWidgets import QApplication, QFileDialog, QWidget

from memgui.background import child_process
from memgui.domain import phrases
from memgui.errors import MemguiError
from memgui.gui.dialogs.base import Dialog
from memgui.gui.pages.sources.dialogs import DifferenceDialog, OfferDialog, PagedDialog, Work
from memgui.gui.pages.sources.put_back import ListedFile, PutBackDialog, listed_files
from memgui.gui.runtime.scheduler import Scheduler
from memgui.gui.runtime.session import Session
from memgui.gui.widgets import file_text
from memgui.gui.widgets.basics import ElidedLabel, button, panel, row
from memgui.sources import discovery, linking, status
from memgui.sources.discovery import Candidate
from memgui.sources.status import SourceStatus
from memgui.sources.writeback import put_back, writing
from memgui.sources.writeback.writing import ChangeKey, Draft, Pending
from memgui.store.database import Store
from memgui.util.progress import Progress


def _followed(standings: list[SourceStatus]) -> set[int]:
    return {source.id for source in standings if source.state != "paused"}


def _is_made_here(change: Pending) -> bool:
    return change.tool in (None, "window")


class SourceActions(QObject):
    shown = Signal(object)
    """How each source stands."""
    opened_source = Signal(int)

    def __init__(
        self, window: QWidget, session: Session, scheduler: Scheduler, may_ask: Callable[[], bool]
    ) -> None:
        """While `may_ask` is false, changes collect in the banner."""
        super().__init__(window)
        self._window, self._session, self._scheduler, self._may_ask = window, session, scheduler, may_ask
        self.standings: list[SourceStatus] = []
        self._seen: set[ChangeKey] | None = None
        self.notice, self.notice_button = ElidedLabel("text"), button("", self._attend)
        self.banner = panel(row(self.notice, self.notice_button, margins=(16, 6, 16, 6)), "banner")
        self.banner.hide()
        session.changed.connect(self._refresh)

    @Slot()
    def _refresh(self) -> None:
        self._session.read(
            self,
            lambda store: (status.standings(store), writing.pending_everywhere(store)),
            self._show,
            "slow",
        )

    def _troubled(self) -> SourceStatus | None:
        return next(
            (source for state in ("wiped", "paused") for source in self.standings if source.state == state),
            None,
        )

    def _show(self, found: tuple[list[SourceStatus], list[Pending]]) -> None:
        earlier, (self.standings, pending) = _followed(self.standings), found
        self.shown.emit(self.standings)
        if source := self._troubled():
            self.notice.setText(
                f"{source.name}: {source.trouble if source.lost else 'paused. Where is it on this computer?'}"
            )
        else:
            self.notice.setText(
                f"{phrases.count(len(pending), 'change')} that you made here "
                f"{'is' if len(pending) == 1 else 'are'} not in your agents' files yet."
            )
        self.notice_button.setText("Show the source" if source else "Write back…")
        self.banner.setVisible(bool(source or pending))
        new = self._seen is not None and writing.waiting_since(pending, _is_made_here, self._seen)
        self._seen = {change.key for change in pending}
        # What a resumed source had waiting was not just done here.
        if new and _followed(self.standings) <= earlier and self._may_ask():
            self.write_back()

    def _attend(self) -> None:
        if source := self._troubled():
            self.opened_source.emit(source.id)
        else:
            self.write_back()

    def write_back(self, *, overwrite: bool = False) -> None:
        def work(store: Store, progress: Progress) -> tuple[list[Draft], list[str]]:
            drafts = writing.preview(store, overwrite=overwrite, progress=progress)
            stuck = (change.message for draft in drafts for change in draft.stuck)
            return drafts, file_text.pages((edit for draft in drafts for edit in draft.files), stuck)

        def show(result: tuple[list[Draft], list[str]]) -> None:
            drafts, pages = result
            if not drafts or isinstance(QApplication.activeModalWidget(), PagedDialog):
                return
            files = sum(len(draft.files) for draft in drafts)
            gain = writing.view_note(drafts)
            hint = f"Only these lines change, in {phrases.count(files, 'file')}. {gain}"
            hint = hint if files else "No file changes, as things stand."
            dialog = DifferenceDialog(
                self._window,
                self._session,
                "Write back",
                hint,
                pages,
                lambda store, progress: writing.write(store, drafts, overwrite=overwrite, progress=progress),
            )
            ids = {
                key
                for draft in drafts
                for key in (*draft.states, *(stuck.record_id for stuck in draft.stuck))
            }
            dialog.offer(
                "Keep the file's version",
                lambda: dialog.run(lambda store, progress: writing.discard(store, ids)),
            )
            dialog.ok_button.setEnabled(any(draft.states for draft in drafts))
            if any(stuck.is_conflict for draft in drafts for stuck in draft.stuck):
                dialog.offer("Compare with mine…", dialog.accept)
                dialog.other_button.clicked.connect(lambda: self.write_back(overwrite=True))
            dialog.open()

        self._session.job(work, show)

    def _link(self, chosen: list[Candidate]) -> Work:
        return lambda store, progress: child_process.run_in_child(
            store, partial(linking.link_all, chosen=chosen), progress
        )

    def offer_links(self, found: list[Candidate], copy: Callable[[], None] | None = None) -> None:
        if not found:
            self._session.say(
                "No agent's memory is in the usual places. Link a project, folder or file instead."
            )
            return
        dialog = OfferDialog(self._window, self._session, found, self._link)
        if copy:
            dialog.offer("Copy instead…", dialog.reject)
            dialog.other_button.clicked.connect(copy)
        dialog.accepted.connect(lambda: self._scheduler.run("consolidate", announce=False))
        dialog.open()

    def discover(self, then: Callable[[list[Candidate]], None] | None = None) -> None:
        self._session.job(
            lambda store, progress: child_process.run_in_child(store, discovery.discover, progress),
            then or self.offer_links,
        )

    def take(self, paths: list[Path], copy: Callable[[], None] | None = None) -> None:
        """Offer to link these. What is no agent's memory goes to `copy`."""

        def work(store: Store, progress: Progress) -> list[Candidate]:
            found, empty = discovery.among(store, paths)  # refusing takes no child process
            if empty and not found:
                raise empty[0]
            return child_process.run_in_child(
                store, partial(discovery.discover, projects=paths, documented=False), progress
            )

        def on_error(error: Exception) -> None:
            if isinstance(error, discovery.NoAgentFilesError):
                self._say_nothing_to_link(str(error), copy)
            elif copy and isinstance(error, MemguiError | OSError):
                copy()
            else:
                self._session.report(error)

        self._session.job(work, lambda found: self.offer_links(found, copy), on_error)

    def _say_nothing_to_link(self, why: str, copy: Callable[[], None] | None) -> None:
        dialog = Dialog(self._window, "Nothing to link", why, "Choose a folder…")
        dialog.accepted.connect(self.choose_folder)
        if copy:
            dialog.buttons.insertWidget(0, other := button("Copy its files instead…", dialog.reject))
            other.clicked.connect(copy)
        dialog.ok_button.setFocus()
        dialog.open()

    def choose_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self._window, "A project, or a folder of memories"):
            self.take([Path(folder)])

    def choose_file(self) -> None:
        if file := QFileDialog.getOpenFileName(self._window, "An agent's file or database")[0]:
            self.take([Path(file)])

    def put_back(self, path: Path, version: int | None = None) -> None:
        def work(store: Store, progress: Progress) -> tuple[list[put_back.Return], list[ListedFile]]:
            found = put_back.preview(store, path, version, progress=progress)
            return found, listed_files(found)

        self._session.job(work, lambda result: PutBackDialog(self._window, self._session, *result).open())

    def locate(self, source: SourceStatus) -> None:
        """Ask where a project is now. An agent's global files have their usual place."""
        question = f"Where is {source.project or source.path} now?"
        if source.project or not source.usual_place:
            is_file = not source.project and bool(Path(source.path).suffix)
            chosen = (
                QFileDialog.getSaveFileName(self._window, question)[0]
                if is_file
                else QFileDialog.getExistingDirectory(self._window, question)
            )
        else:
            chosen = source.usual_place
        if chosen:
            self.move(source, Path(chosen))

    def move(self, source: SourceStatus, new: Path) -> None:
        self._session.job(
            lambda store, progress: linking.move(
                store, Path(source.project or source.path), new, progress=progress
            ),
            lambda outcome: self.put_back(new) if source.writable else None,
        )
