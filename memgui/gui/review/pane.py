"""One proposal: its memories side by side, what approving changes, and the decision."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, Signal, Slot
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent, QTextCursor
from PySide6.QtWidgets import QGridLayout, QPlainTextEdit, QPushButton, QWidget

from memgui.gui import theme
from memgui.gui.dialogs.base import Dialog
from memgui.gui.review import shown
from memgui.gui.review.kinds import KINDS
from memgui.gui.review.shown import Card, Shown
from memgui.gui.session import Session
from memgui.gui.widgets import painting, richtext
from memgui.gui.widgets.basics import (
    STRETCH,
    ElidedLabel,
    Pill,
    action,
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
from memgui.gui.widgets.forms import plain_text
from memgui.gui.widgets.richtext import RichText
from memgui.model import Outcome
from memgui.progress import Progress
from memgui.proposals import cases, deciding
from memgui.proposals.effects import Case
from memgui.store.database import Store

_MARGIN = 24
_GAP = 8


class _KeyedButton(QPushButton):
    """A button that shows its key."""

    def __init__(
        self, text: str, key: str, on_click: Callable[[], None] | None = None, look: str = ""
    ) -> None:
        super().__init__(text)
        self._key = key
        self.setProperty("look", look)
        self.setStyleSheet("padding-right: 28px")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        if on_click:
            self.clicked.connect(lambda: on_click())

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        with QPainter(self) as painter:
            painter.setOpacity(0.75)
            tone = "on_accent" if self.property("look") == "primary" and self.isEnabled() else "muted"
            painting.text(
                painter,
                self.rect().adjusted(0, 1, -12, 0),
                self._key,
                tone,
                theme.font(painting.SMALL),
                painting.RIGHT,
            )


class ProposalPane(QWidget):
    done_editing = Signal()
    opened_entry = Signal(object)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._key: int | None = None
        self._keep: str | None = None
        self._deciding = False
        self._shown: Shown | None = None
        self.keep_buttons: dict[str, QPushButton] = {}
        self._pill, self._standing = row(), label(tone="muted")
        self.heading, self.reason = label(scale=1.35, strong=True, wrap=True), label(tone="muted", wrap=True)
        self._cards = QGridLayout()
        self._cards.setSpacing(12)
        for index in (0, 1):
            self._cards.setColumnStretch(index, 1)
        self.cards: list[QWidget] = []
        self._passage_title, self.passage = label(strong=True, wrap=True), RichText("Wording")
        self._passage_card = card(self._passage_title, self.passage)
        self.effects = RichText("What approving does")
        self._effects_card = card(label("Approving does this", strong=True), self.effects)
        self.editor = QPlainTextEdit(tabChangesFocus=True)
        self.editor.setAccessibleName("Your wording")
        self.editor.setFixedHeight(130)
        self._edit_box = panel(column(label("Your wording", strong=True), self.editor))

        self.approve_button = _KeyedButton("Approve", "A", self.approve, "primary")
        self.edit_button = _KeyedButton("Edit first", "E", self.edit)
        self.reject_button = _KeyedButton("Keep both", "R", self.reject)
        self.later_button = _KeyedButton("Later", "J")
        self.save_button, self._cancel_button = (
            button("Save and approve", self._approve_edited, "primary"),
            button("Cancel", self._stop_editing),
        )
        self.reopen_button = button("Reopen", self._reopen)
        self._deciding_row = panel(
            row(self.approve_button, self.edit_button, self.reject_button, self.later_button, spacing=_GAP)
        )
        self._editing_row = panel(row(self.save_button, self._cancel_button))
        # The buttons stay in one place above the content, however long that is.
        buttons = row(self._deciding_row, self._editing_row, self.reopen_button, STRETCH, spacing=0)
        top = column(row(self._pill, self._standing, STRETCH), self.heading, self.reason, spacing=6)
        self.in_files = label(tone="muted", wrap=True)
        parts = top, buttons, self._edit_box, self._cards, self._passage_card, self._effects_card
        self._content = panel(
            column(*parts, self.in_files, STRETCH, spacing=14, margins=(_MARGIN, 20, _MARGIN, 70))
        )
        self._scroll = scrolling(self._content)
        self.setLayout(column(self._scroll))
        self.setMinimumWidth(self._width_for_buttons())
        for keys, respond in (("Ctrl+Return", self._approve_edited), ("Esc", self._escape)):
            shortcut = action(self.editor, keys, respond, keys)
            shortcut.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
            self.editor.addAction(shortcut)
        self.passage.commanded.connect(self._open_entry)
        self._set_editing(False)
        self._content.hide()

    def _width_for_buttons(self) -> int:
        """Room for the longest row of buttons of any kind, in whatever font is in use."""
        advance = self.fontMetrics().horizontalAdvance
        padding = self.reject_button.sizeHint().width() - advance(self.reject_button.text())
        rows = (
            [look.approve, look.reject, self.later_button.text(), *[self.edit_button.text()] * look.editable]
            for look in KINDS.values()
        )
        buttons = max(sum(advance(text) + padding + _GAP for text in texts) for texts in rows)
        return buttons + 2 * _MARGIN + self._scroll.verticalScrollBar().sizeHint().width()

    @property
    def case(self) -> Case | None:
        return self._shown.review.case if self._shown else None

    @property
    def editing(self) -> bool:
        return not self._edit_box.isHidden()

    @property
    def modified(self) -> bool:
        return self.editing and self.editor.document().isModified()

    def show_proposal(self, key: int | None) -> None:
        if self.modified:
            return  # typing stays until it is saved or cancelled
        if key != self._key:
            # Until the next one is on show, a key press must not decide it.
            self._key, self._keep, self._shown = key, None, None
            self._set_editing(False)
        self._reload()

    def _reload(self) -> None:
        if self._key is None:
            self._session.cancel(self)
            self._content.hide()
        else:
            self._session.read(self, partial(shown.load, self._key, self._keep), self._show)

    def _show(self, new: Shown | None) -> None:
        self._content.setVisible(new is not None)
        old, self._shown = self._shown, new
        if new is None or (old and _essence(old) == _essence(new)):
            return  # a refresh must not rebuild the cards under the pointer
        proposal = new.review.case.proposal
        look = KINDS[proposal.kind]
        case = new.review.case
        # Cards carry their own badges.
        badges = [] if new.cards else shown.secrecy([*case.records, *case.entries.values()])
        badges = [name for name in badges if name != proposal.kind]
        refill(self._pill, [Pill(look.name, look.tone), *(Pill(name, "warn") for name in badges)])
        chosen = not look.chooses or case.keep is not None
        sureness = (
            "exact copy"
            if proposal.confidence == 1
            else "high confidence"
            if proposal.confidence >= 0.85
            else ""
        )
        self._standing.setText(
            proposal.state
            if proposal.state != "pending"
            else "choose which to keep"
            if not chosen
            else "your call"
            if proposal.needs_choice
            else sureness
        )
        self.heading.setText(look.heading)
        self.reason.setText(proposal.reason)
        refill(self._cards, [])
        self.keep_buttons.clear()
        self.cards = [
            self._card(one, choosing=look.chooses and proposal.state == "pending") for one in new.cards
        ]
        self._place_cards()
        self._passage_card.setVisible(new.passage is not None)
        if new.passage:
            self._passage_title.setText(new.passage[0])
            self.passage.show_html(new.passage[1])
        self.in_files.hide()
        if proposal.state == "pending" and any(one.linked for one in new.review.case.records):
            self._session.read(
                self.in_files, partial(cases.in_files, new.review.case), self._show_in_files, "slow"
            )
        self._effects_card.setVisible(bool(new.effects))
        self.effects.show_html(
            f'<span class="muted">{"<br>".join(map(richtext.with_code, new.effects))}</span>'
        )
        self.approve_button.setText(look.approve)
        self.approve_button.setEnabled(chosen)
        self.edit_button.setEnabled(chosen)
        self.edit_button.setVisible(look.editable)
        self.reject_button.setText(look.reject)
        self._set_editing(self.editing)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._place_cards()

    def _place_cards(self) -> None:
        """Side by side where two fit, and otherwise one below the other."""
        for one in self.cards:
            self._cards.removeWidget(one)
            one.ensurePolished()
        room = self.width() - 2 * _MARGIN - self._scroll.verticalScrollBar().sizeHint().width()
        widest = max((one.minimumSizeHint().width() for one in self.cards), default=0)
        across = 2 if len(self.cards) > 1 and 2 * widest + self._cards.spacing() <= room else 1
        for index, one in enumerate(self.cards):
            self._cards.addWidget(one, *divmod(index, across), 1, 2 // across)

    def _show_in_files(self, note: str) -> None:
        self.in_files.setText(note)
        self.in_files.setVisible(bool(note))

    def _card(self, one: Card, *, choosing: bool) -> QWidget:
        title: QWidget = label(one.title, "muted", strong=True)
        if choosing:
            title = button(
                f"{'●' if one.kept else '○'}  {one.title}",
                partial(self._choose, one.record_id),
                "link" if one.kept else "quiet",
            )
            title.setFont(theme.font(strong=True))
            title.setStyleSheet("padding: 2px 0; text-align: left")  # in line with the text below
            title.setToolTip("" if one.kept else "Keep this one (S)")
            self.keep_buttons[one.record_id] = title
        text, notes = RichText("Text", 1.08), [ElidedLabel(scale=0.94) for _ in one.notes]
        text.show_html(one.markup)
        for widget, note in zip(notes, one.notes, strict=True):
            widget.setText(note)
        lost = (
            [label(f"Only here, and so lost: {', '.join(one.lost[:12])}", "bad", 0.94, wrap=True)]
            if one.lost
            else []
        )
        date, badges = label(one.date, "muted", 0.94), [Pill(name, "warn") for name in one.secrecy]
        made = card(
            *[row(title, STRETCH, date)] if one.title else [],
            text,
            *lost,
            STRETCH,
            row(column(*notes, spacing=2), *badges, *[] if one.title else [date]),
        )
        restyle(made, chosen=one.kept and bool(one.title))
        return made

    def _choose(self, record_id: str) -> None:
        self._keep = record_id
        self._reload()

    def keep_next(self) -> None:
        if self.case and (ids := list(self.keep_buttons)):
            self._choose(ids[(ids.index(self.case.keep) + 1) % len(ids) if self.case.keep in ids else 0])

    def _waiting(self) -> Case | None:
        return self.case if self.case and self.case.proposal.state == "pending" and not self.editing else None

    def approve(self) -> None:
        if (case := self._waiting()) is None or not self.approve_button.isEnabled():
            return
        work = partial(_approve, case, self._keep or case.keep, None)
        if case.proposal.kind != "secret":
            self._decide(work)
            return
        hint = "It is erased from every memory, old revision and journal entry. This cannot be undone."
        dialog = Dialog(self, "Forget this secret", hint, "Erase it", 420)
        restyle(dialog.ok_button, look="danger")
        dialog.cancel_button.setDefault(True)
        dialog.accepted.connect(lambda: self._decide(work))
        dialog.open()

    def reject(self) -> None:
        if (case := self._waiting()) is None:
            return
        if case.proposal.kind == "outdated":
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
            self.editor.setPlainText(self._shown.wording)
            self.editor.moveCursor(QTextCursor.MoveOperation.End)
            self._set_editing(True)
            self.editor.setFocus()

    def _approve_edited(self) -> None:
        if case := self.case:
            self._decide(partial(_approve, case, self._keep or case.keep, plain_text(self.editor)))

    def _escape(self) -> None:
        self._cancel_button.setFocus() if self.modified else self._stop_editing()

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


def _approve(case: Case, keep: str | None, text: str | None, store: Store, progress: Progress) -> Outcome:
    return deciding.approve(store, [case.proposal.id], keep, text, progress)


def _essence(one: Shown) -> object:
    return one.review.case.proposal, one.cards, one.passage, one.effects
