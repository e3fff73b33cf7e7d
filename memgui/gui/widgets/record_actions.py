"""What can be done to a selection of memories, on any page that lists them."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QAction, QGuiApplication
from PySide6.QtWidgets import QWidget

from memgui.domain import phrases
from memgui.gui.dialogs.base import ask_text
from memgui.gui.dialogs.forget import ForgetDialog
from memgui.gui.runtime.session import Session
from memgui.gui.widgets.actions import action
from memgui.memories import browsing, editing, recall
from memgui.memories.editing import Bulk
from memgui.model import Record
from memgui.store.database import Store

_COPIED_AT_MOST = 1000
_ADVICE: dict[object, str] = {
    editing.tagging: "Separate tags by commas.",
    editing.holding: "Nothing can change, expire or erase a held memory until a person releases it.",
}


class RecordActions(QObject):
    def __init__(self, session: Session, owner: QWidget, selection: Callable[[], Sequence[int]]) -> None:
        """Make the actions for the keys that `selection` returns.

        Shortcuts work while the focus is in `owner`.
        """
        super().__init__(owner)
        self._session, self._owner, self._selection = session, owner, selection
        make = partial(action, owner)
        self.still_true = make("Still true", self._confirm, "T")
        self.keep_forever = make("Keep forever", lambda: self._change(editing.retaining("forever")), "F")
        self.let_fade = make("Let it fade", lambda: self._change(editing.retaining("standard")))
        self.session_only = make(
            "Keep for a session only", lambda: self._change(editing.retaining("session"))
        )
        self.tag = make("Add tags…", lambda: self._ask("Add tags", "Tags", editing.tagging))
        self.archive = make("Archive", lambda: self._change(editing.archiving()), "Del")
        self.unarchive = make("Unarchive", lambda: self._change(editing.unarchiving()))
        self.hold = make("Legal hold…", lambda: self._ask("Put on legal hold", "Reason", editing.holding))
        self.release = make("Release hold…", lambda: self._ask("Release hold", "Reason", editing.releasing))
        self.forget = make("Forget…", self._forget, "Shift+Del")
        self.copy = make("Copy the text", self._copy)
        self.all: list[QAction | None] = [
            *(self.copy, self.tag, None),
            *(self.still_true, self.keep_forever, self.let_fade, self.session_only, None),
            *(self.archive, self.unarchive, self.hold, self.release, None),
            self.forget,
        ]
        for command in filter(None, self.all):
            command.setShortcutContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
            owner.addAction(command)

    def offer(self, record: Record | None = None, *, enabled: bool = True) -> None:
        """Show the actions that fit one memory, or without one all that a selection might need."""
        fitting = {}
        if record:
            free, active = not record.legal_hold, record.state == "active"
            fitting = {
                self.still_true: active and not record.permanent,
                self.keep_forever: free and active and record.retention != "forever",
                self.let_fade: free and active and record.retention != "standard",
                self.session_only: free and active and record.retention != "session",
                self.archive: free and active,
                self.unarchive: free and not active,
                self.release: not free,
            } | dict.fromkeys((self.tag, self.hold, self.forget), free)
        for command in filter(None, self.all):
            command.setVisible(enabled and fitting.get(command, True))

    def _change(self, bulk: Bulk, keys: Sequence[int] | None = None) -> None:
        if chosen := keys or self._selection():
            self._session.write(lambda store, progress: editing.change_all(store, chosen, bulk, progress))

    def _copy(self) -> None:
        def texts(store: Store) -> str:
            return "\n\n".join(record.text for record in browsing.load(store, keys).values())

        def copy(text: str) -> None:
            QGuiApplication.clipboard().setText(text)
            self._session.say(f"Copied {phrases.count(len(keys))}.")

        if len(keys := self._selection()) > _COPIED_AT_MOST:
            self._session.say(
                f"Up to {_COPIED_AT_MOST:,} can be copied at once. File › Export takes any number."
            )
        elif keys:
            self._session.read(self, texts, copy)

    def _confirm(self) -> None:
        if keys := self._selection():
            self._session.write(lambda store, progress: recall.still_true(store, keys, progress))

    def _ask(self, title: str, prompt: str, bulk: Callable[[str], Bulk]) -> None:
        if keys := self._selection():
            hint = f"For {phrases.count(len(keys))}. {_ADVICE.get(bulk, '')}"
            ask_text(self._owner, title, hint, prompt, lambda text: self._change(bulk(text), keys))

    def _forget(self) -> None:
        if keys := self._selection():
            ForgetDialog(self._owner, self._session, keys).open()
