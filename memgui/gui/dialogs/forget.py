"""The dialog for forgetting, which is the one action that asks first.

It shows what will be erased, and what will still hold the text.
"""

from collections.abc import Sequence

from PySide6.QtCore import Slot
from PySide6.QtWidgets import QCheckBox, QWidget

from memgui.domain import phrases
from memgui.gui.dialogs.base import Dialog
from memgui.gui.runtime.session import Session
from memgui.gui.widgets import richtext
from memgui.gui.widgets.basics import restyle
from memgui.gui.widgets.richtext import RichText
from memgui.memories import browsing, forget
from memgui.memories.forget import ForgetResult, Preview
from memgui.store.database import Store

_LISTED_AT_MOST = 100


class ForgetDialog(Dialog):
    def __init__(
        self, parent: QWidget, session: Session, keys: Sequence[int] = (), ids: Sequence[str] = ()
    ) -> None:
        """Preview the erasure of memories given by key, or of journal entries given by id."""
        hint = "This erases the text from the store, its history and its indexes. It cannot be undone."
        super().__init__(parent, "Forget for good", hint, "Erase", 600)
        self._session, self._keys, self._ids = session, keys, ids
        self.preview: Preview | None = None
        self.report, self.cascade = RichText("What will be erased"), QCheckBox()
        self.add_scrolling(self.report, height=230)
        self.add(self.cascade)
        self.cascade.hide()
        restyle(self.ok_button, look="danger")
        self.cancel_button.setDefault(True)  # Enter must not erase
        self.cancel_button.setFocus()
        self.cascade.toggled.connect(self._load)
        self.finished.connect(self._stop_loading)
        self._load()

    @Slot()
    def _load(self) -> None:
        keys, ids, cascade = self._keys, self._ids, self.cascade.isChecked()

        def work(store: Store) -> tuple[Preview, str]:
            preview = forget.preview(store, [*ids, *browsing.ids_of(store, keys)], cascade=cascade)
            return preview, "".join(_section(*section) for section in forget.sections(preview) if section[1])

        self.ok_button.setEnabled(False)
        self._session.read(self, work, self._show, "slow", lambda error: self.tell(str(error)))

    @Slot()
    def _stop_loading(self) -> None:
        self._session.cancel(self)

    def _show(self, result: tuple[Preview, str]) -> None:
        self.preview, markup = result
        self.report.show_html(markup)
        self.cascade.setText(f"Also erase the {phrases.count(len(self.preview.derived))} derived from it")
        self.cascade.setVisible(bool(self.preview.derived))
        self.ok_button.setText(f"Erase {self.preview.subject}")
        self.ok_button.setEnabled(bool(self.preview.ids))

    def confirm(self) -> None:
        if self.preview:
            ids = self.preview.ids
            self.wait_for(
                self._session.job(
                    lambda store, progress: forget.forget(store, ids, progress), self._on_done, self.on_failed
                )
            )

    def _on_done(self, result: ForgetResult) -> None:
        if result.erasure_pending:
            self._session.failed.emit(result.message)
        else:
            self._session.say(result.message)
        self.accept()


def _section(heading: str, items: list[str]) -> str:
    return richtext.section(heading, [richtext.escaped(item) for item in items[:_LISTED_AT_MOST]], len(items))
