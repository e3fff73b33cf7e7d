"""One proposal: its memories side by side, what approving changes, and the decision."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from msgspec import Struct
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QTextCursor
from PySide6.QtWidgets import QGridLayout, QPlainTextEdit, QPushButton, QWidget

from memgui import phrases
from memgui.diff import word_diff
from memgui.gui import theme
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
from memgui.model import Outcome, Record
from memgui.progress import Progress
from memgui.proposals import deciding
from memgui.proposals.deciding import Review
from memgui.store.database import Store

_CARDS_AT_MOST = 6
_TEXT_AT_MOST = 3000


class _Shown(Struct, frozen=True):
    review: Review
    cards: list[tuple[Record, str]]


def _load(key: int, keep: str | None, store: Store) -> _Shown | None:
    if (review := deciding.review(store, key, keep)) is None:
        return None
    kept = next(record for record in review.records if record.id == review.keep)
    others = [record for record in review.records if record is not kept][: _CARDS_AT_MOST - 1]
    marked = {kept.id: [part for part in word_diff(others[0].text, kept.text) if part[0] != "removed"]}
    marked |= {
        one.id: [part for part in word_diff(one.text, kept.text) if part[0] != "added"] for one in others
    }
    shown = (record for record in review.records if record.id in marked)
    return _Shown(
        review, [(record, richtext.difference(marked[record.id], _TEXT_AT_MOST)) for record in shown]
    )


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
            tone = "on_accent" if self.property("look") == "primary" else "muted"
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

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._key: int | None = None
        self._keep: str | None = None
        self._deciding = False
        self.review: Review | None = None
        self.keep_buttons: dict[str, QPushButton] = {}
        self._pill, self._confidence = row(), label(tone="muted")
        self.heading, self.reason = label(scale=1.35, strong=True, wrap=True), label(tone="muted", wrap=True)
        self._cards = QGridLayout()
        self._cards.setSpacing(12)
        for index in (0, 1):
            self._cards.setColumnStretch(index, 1)
        self.effects = RichText("What approving does")
        self.editor = QPlainTextEdit(tabChangesFocus=True)
        self.editor.setAccessibleName("Wording of the memory that is kept")
        self.editor.setFixedHeight(130)
        self._edit_box = panel(column(label("Wording of the memory that is kept", strong=True), self.editor))
        self.approve_button = _KeyedButton("Approve", "A", self.approve, "primary")
        self.edit_button, self.reject_button = (
            _KeyedButton("Edit first", "E", self.edit),
            _KeyedButton("Keep both", "R", self.reject),
        )
        self.later_button = _KeyedButton("Later", "J")
        self.save_button = button("Save and approve", self._approve_edited, "primary")
        self._deciding_row = panel(
            row(self.approve_button, self.edit_button, self.reject_button, self.later_button, STRETCH)
        )
        self._editing_row = panel(row(self.save_button, button("Cancel", self._stop_editing), STRETCH))
        top = column(row(self._pill, self._confidence, STRETCH), self.heading, self.reason, spacing=6)
        effects = card(label("Approving does this", strong=True), self.effects)
        parts = top, self._cards, self._edit_box, effects, self._deciding_row, self._editing_row
        self._content = panel(column(*parts, STRETCH, spacing=14, margins=(24, 20, 24, 20)))
        self.setLayout(column(scrolling(self._content)))
        for keys, respond in (("Ctrl+Return", self._approve_edited), ("Esc", self._stop_editing)):
            shortcut = action(self.editor, keys, respond, keys)
            shortcut.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
            self.editor.addAction(shortcut)
        self._set_editing(False)
        self._content.hide()

    @property
    def editing(self) -> bool:
        return not self._edit_box.isHidden()

    def show_proposal(self, key: int | None) -> None:
        if self.editing and self.editor.document().isModified():
            return  # typing stays until it is saved or cancelled
        if key != self._key:
            # Until the next one is on show, a key press must not decide it.
            self._key, self._keep, self.review = key, None, None
            self._set_editing(False)
        self._reload()

    def _reload(self) -> None:
        if self._key is None:
            self._session.cancel(self)
            self._content.hide()
        else:
            self._session.read(self, partial(_load, self._key, self._keep), self._show)

    def _show(self, shown: _Shown | None) -> None:
        self._content.setVisible(shown is not None)
        previous, self.review = self.review, shown.review if shown else None
        if shown is None or (previous and _essence(previous) == _essence(shown.review)):
            return
        proposal, count = shown.review.proposal, len(shown.review.records)
        refill(self._pill, [Pill(proposal.kind.capitalize(), "accent")])
        certainty = (
            "exact copy"
            if proposal.confidence == 1
            else "high confidence"
            if proposal.confidence >= 0.9
            else "check this one"
        )
        self._confidence.setText(certainty)
        self.heading.setText(f"{'Two' if count == 2 else f'{count:,}'} memories say the same thing")
        self.reason.setText(proposal.reason)
        self.reject_button.setText("Keep both" if count == 2 else "Keep all")
        refill(self._cards, [])
        self.keep_buttons.clear()
        for index, (record, markup) in enumerate(shown.cards):
            self._cards.addWidget(
                self._card(record, markup, record.id == shown.review.keep), *divmod(index, 2)
            )
        lines = [
            f"Archives {phrases.count(count - 1, 'copy')}, linked to the one that is kept. Nothing is erased."
        ]
        lines += [f"{count - len(shown.cards):,} of them are not shown above."] * (count > len(shown.cards))
        lines += [
            f"The kept memory's {phrases.field_change(name, *values)}"
            for name, values in shown.review.gains.items()
        ]
        self.effects.show_html(f'<span class="muted">{richtext.escaped(chr(10).join(lines))}</span>')

    def _card(self, record: Record, markup: str, kept: bool) -> QWidget:
        choose = button(
            "●  Keep" if kept else "○  Archive", partial(self._choose, record.id), "link" if kept else "quiet"
        )
        choose.setFont(theme.font(strong=True))
        choose.setToolTip("" if kept else "Keep this one instead (S)")
        self.keep_buttons[record.id] = choose
        text, where, source = RichText("Text", 1.08), ElidedLabel(scale=0.94), ElidedLabel(scale=0.94)
        text.show_html(markup)
        where.setText(phrases.short_place(record))
        source.setText(
            f"{Path(record.source.path).name}, line {record.source.line}"
            if record.source
            else phrases.ORIGINS[record.origin]
        )
        made = card(
            row(choose, STRETCH, label(phrases.changed(record), "muted", 0.94)),
            text,
            STRETCH,
            column(where, source, spacing=2),
        )
        restyle(made, chosen=kept)
        return made

    def _choose(self, record_id: str) -> None:
        self._keep = record_id
        self._reload()

    def keep_next(self) -> None:
        if self.review and self.review.keep in (ids := list(self.keep_buttons)):
            self._choose(ids[(ids.index(self.review.keep) + 1) % len(ids)])

    def approve(self, text: str | None = None) -> None:
        if (review := self.review) and (text is not None or not self.editing):
            keep = self._keep or review.keep
            self._decide(lambda store, progress: deciding.approve(store, [review.proposal.id], keep, text))

    def reject(self) -> None:
        if (review := self.review) and not self.editing:
            self._decide(lambda store, progress: deciding.reject(store, [review.proposal.id]))

    def _decide(self, work: Callable[[Store, Progress], Outcome]) -> None:
        def on_done(_: Outcome) -> None:
            self._deciding, self.review = False, None
            self._stop_editing()

        def on_error(error: Exception) -> None:
            self._deciding = False
            self._session.report(error)

        if not self._deciding:
            self._deciding = True
            self._session.write(work, on_done, on_error)

    def edit(self) -> None:
        if self.review and not self.editing:
            self.editor.setPlainText(
                next(one.text for one in self.review.records if one.id == self.review.keep)
            )
            self.editor.moveCursor(QTextCursor.MoveOperation.End)
            self._set_editing(True)
            self.editor.setFocus()

    def _approve_edited(self) -> None:
        self.approve(plain_text(self.editor))

    def _stop_editing(self) -> None:
        if self.editing:
            self._set_editing(False)
            self.done_editing.emit()
            self._session.refresh()

    def _set_editing(self, editing: bool) -> None:
        self._edit_box.setVisible(editing)
        self._editing_row.setVisible(editing)
        self._deciding_row.setVisible(not editing)


def _essence(review: Review) -> object:
    """What is on show. A refresh that leaves this alone must not rebuild the cards under the pointer."""
    return review.proposal, review.keep, review.gains
