"""One proposal: its memories side by side, what approving changes, and the decision."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Signal, Slot
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from memgui.gui.dialogs.base import Dialog
from memgui.gui.pages.review import shown
from memgui.gui.pages.review.cards import Cards
from memgui.gui.pages.review.shown import ShownProposal
from memgui.gui.runtime.session import Session
from memgui.gui.widgets import richtext
from memgui.gui.widgets.actions import bind_keys
from memgui.gui.widgets.basics import (
    STRETCH,
    Pill,
    button,
    card,
    column,
    label,
    panel,
    refill,
    restyle,
    row,
    scrolling,
)
from memgui.gui.widgets.keyed_button import KeyedButton
from memgui.gui.widgets.richtext import RichText
from memgui.gui.widgets.text_editor import TextEditor
from memgui.model import Outcome, Proposal
from memgui.proposals.case import Case
from memgui.proposals.declaration import all_kinds
from memgui.proposals.review import deciding
from memgui.store.database import Store
from memgui.util.progress import Progress

_MARGIN = 24
_GAP = 8
_SURE = 0.85


class ProposalPane(QWidget):
    done_editing = Signal()
    put_off = Signal()
    opened_entry = Signal(object)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._key: int | None = None
        self._keep: str | None = None
        self._deciding = False
        self._shown: ShownProposal | None = None
        self._pill, self._standing = row(), label(tone="muted")
        self.heading, self.reason = label(scale=1.35, strong=True, wrap=True), label(tone="muted", wrap=True)
        self.warning = label(tone="warn", strong=True, wrap=True)
        self.cards = Cards()
        self._passage_title, self.passage = label(strong=True, wrap=True), RichText("Wording")
        self._passage_card = card(self._passage_title, self.passage)
        self.effects = RichText("What approving does")
        self._effects_card = card(label("Approving does this", strong=True), self.effects)
        self._files_title, self.in_files = label(strong=True), RichText("What changes in the files")
        self._files_card = card(self._files_title, self.in_files)
        self.editor = TextEditor("Your wording")
        self.editor.setFixedHeight(130)
        self._edit_box = panel(column(label("Your wording", strong=True), self.editor, self.editor.pager))

        self.approve_button = KeyedButton("Approve", "A", self.approve, "primary")
        self.edit_button = KeyedButton("Edit first", "E", self.edit)
        self.reject_button = KeyedButton("Keep both", "R", self.reject)
        self.later_button = KeyedButton("Later", "J", self.put_off.emit)
        self.save_button = button("Save and approve", self._approve_edited, "primary")
        self._cancel_button = button("Cancel", self._stop_editing)
        self.reopen_button = button("Reopen", self._reopen)
        self._deciding_row = panel(
            row(self.approve_button, self.edit_button, self.reject_button, self.later_button, spacing=_GAP)
        )
        self._editing_row = panel(row(self.save_button, self._cancel_button))
        # The buttons stay in one place above the content, however long that is.
        buttons = row(self._deciding_row, self._editing_row, self.reopen_button, STRETCH, spacing=0)
        top = column(row(self._pill, self._standing, STRETCH), self.heading, self.reason, spacing=6)
        parts = (
            top,
            buttons,
            self._edit_box,
            self.cards,
            self.warning,
            self._passage_card,
            self._files_card,
            self._effects_card,
        )
        self._content = panel(column(*parts, STRETCH, spacing=14, margins=(_MARGIN, 20, _MARGIN, 20)))
        self._scroll = scrolling(self._content)
        self.setLayout(column(self._scroll))
        bind_keys(self.editor, {"Ctrl+Return": self._approve_edited, "Esc": self._escape})
        self.cards.chosen.connect(self._choose)
        self.passage.commanded.connect(self._open_entry)
        self._set_editing(False)
        self._content.hide()

    def showEvent(self, event: QShowEvent) -> None:
        self.setMinimumWidth(self._width_for_buttons())

    def _width_for_buttons(self) -> int:
        """Room for the longest row of buttons of any kind, in whatever font is in use."""
        advance = self.fontMetrics().horizontalAdvance
        padding = self.reject_button.sizeHint().width() - advance(self.reject_button.text())
        later, edit = self.later_button.text(), self.edit_button.text()
        rows = (
            [kind.labels.approve, kind.labels.reject, later, *([edit] if kind.editable else [])]
            for kind in all_kinds()
        )
        buttons = max(sum(advance(text) + padding + _GAP for text in texts) for texts in rows)
        buttons += 2 * _GAP  # the first is bold
        return buttons + 2 * _MARGIN + self._scroll.verticalScrollBar().sizeHint().width()

    @property
    def case(self) -> Case | None:
        return self._shown.review.case if self._shown else None

    @property
    def editing(self) -> bool:
        return not self._edit_box.isHidden()

    @property
    def modified(self) -> bool:
        return self.editing and self.editor.modified

    def show_proposal(self, key: int | None) -> None:
        if self.modified:
            return  # typing stays until it is saved or cancelled
        if key != self._key:
            # Until the next one is on show, a key press must not decide it.
            self._key, self._keep, self._shown = key, None, None
            self._set_editing(False)
            self._scroll.verticalScrollBar().setValue(0)
        self._reload()

    def _reload(self) -> None:
        if self._key is None:
            self._session.cancel(self)
            self._content.hide()
        else:
            self._session.read(self, partial(shown.load, self._key, self._keep), self._show)

    def _show(self, new: ShownProposal | None) -> None:
        self._content.setVisible(new is not None)
        old, self._shown = self._shown, new
        if new is None or (old and _essence(old) == _essence(new)):
            return  # a refresh must not rebuild the cards under the pointer
        case = new.review.case
        proposal, kind, labels = case.proposal, case.kind, case.kind.labels
        chosen = not kind.chooses or case.keep is not None
        refill(self._pill, [Pill(labels.title, labels.tone), *(Pill(name, "warn") for name in new.badges)])
        self._standing.setText(_standing(proposal, chosen=chosen))
        self.heading.setText(labels.heading_for(len(case.records)))
        self.reason.setText(proposal.reason)
        self.cards.show_cards(new.cards, choosing=kind.chooses and proposal.state == "pending")
        self.warning.setText(new.warning or "")
        self.warning.setVisible(new.warning is not None)
        self._passage_card.setVisible(new.passage is not None)
        if new.passage:
            self._passage_title.setText(new.passage[0])
            self.passage.show_html(new.passage[1])
        self._files_card.hide()
        self._session.read(self.in_files, partial(shown.files, case), self._show_files, "slow")
        self._effects_card.setVisible(bool(new.effects))
        self.effects.show_html(
            f'<span class="muted">{"<br>".join(map(richtext.with_code, new.effects))}</span>'
        )
        self.approve_button.setText(labels.approve)
        self.approve_button.setEnabled(chosen)
        self.edit_button.setEnabled(chosen)
        self.edit_button.setVisible(kind.editable)
        self.reject_button.setText(labels.reject_for(len(case.records)))
        self._set_editing(self.editing)

    def _show_files(self, described: tuple[str, str]) -> None:
        title, markup = described
        self._files_title.setText(title)
        self.in_files.show_html(markup)
        self._files_card.setVisible(bool(markup))

    @Slot(str)
    def _choose(self, record_id: str) -> None:
        self._keep = record_id
        self._reload()

    def keep_next(self) -> None:
        if self.case and (ids := list(self.cards.keep_buttons)):
            self._choose(ids[(ids.index(self.case.keep) + 1) % len(ids) if self.case.keep in ids else 0])

    def _waiting(self) -> Case | None:
        return self.case if self.case and self.case.proposal.state == "pending" and not self.editing else None

    def approve(self) -> None:
        if (case := self._waiting()) is None or not self.approve_button.isEnabled():
            return
        work = partial(_approve, case, self._keep or case.keep, None)
        if (asked := case.kind.labels.confirmation) is None:
            self._decide(work)
            return
        dialog = Dialog(self, asked.title, asked.hint, asked.button, 420)
        restyle(dialog.ok_button, look="danger")
        dialog.cancel_button.setDefault(True)
        dialog.accepted.connect(lambda: self._decide(work))
        dialog.open()

    def reject(self) -> None:
        if (case := self._waiting()) is None:
            return
        if case.kind.asks_if_true:
            self._decide(partial(_approve, case, case.records[0].id, None))
        else:
            self._decide(lambda store, progress: deciding.reject(store, [case.proposal.id]))

    def _reopen(self) -> None:
        if case := self.case:
            self._decide(lambda store, progress: deciding.reopen(store, case.proposal.id, progress))

    def _decide(self, work: Callable[[Store, Progress], Outcome]) -> None:
        def on_done(_: Outcome) -> None:
            self._deciding, self._shown = False, None
            self._stop_editing()

        def on_error(error: Exception) -> None:
            self._deciding = False
            self._session.report(error)

        if not self._deciding:
            self._deciding = True
            self._session.write(work, on_done, on_error)

    def edit(self) -> None:
        if self._shown and self._waiting() and self.edit_button.isVisible() and self.edit_button.isEnabled():
            self.editor.begin(self._shown.wording)
            self._set_editing(True)
            self.editor.setFocus()

    def _approve_edited(self) -> None:
        if case := self.case:
            self._decide(partial(_approve, case, self._keep or case.keep, self.editor.value))

    def _escape(self) -> None:
        if self.modified:  # one stray key must not throw typing away
            self._cancel_button.setFocus()
        else:
            self._stop_editing()

    def _stop_editing(self) -> None:
        if self.editing:
            self._set_editing(False)
            self.done_editing.emit()
            self._session.refresh()

    def _set_editing(self, editing: bool) -> None:
        decided = self.case is not None and self.case.proposal.state != "pending"
        self._edit_box.setVisible(editing)
        self._editing_row.setVisible(editing)
        self._deciding_row.setVisible(not editing and not decided)
        self.reopen_button.setVisible(decided)

    @Slot(str)
    def _open_entry(self, entry_id: str) -> None:
        if self.case and entry_id in self.case.entries:
            self.opened_entry.emit(self.case.entries[entry_id])


def _standing(proposal: Proposal, *, chosen: bool) -> str:
    if proposal.state != "pending":
        return proposal.state
    if not chosen:
        return "choose which to keep"
    if proposal.needs_choice:
        return "your call"
    if proposal.confidence == 1:
        return "exact copy"
    return "high confidence" if proposal.confidence >= _SURE else ""


def _approve(case: Case, keep: str | None, text: str | None, store: Store, progress: Progress) -> Outcome:
    return deciding.approve(store, [case.proposal.id], keep, text, progress)


def _essence(shown: ShownProposal) -> object:
    return shown.review.case.proposal, shown.cards, shown.passage, shown.effects, shown.warning
