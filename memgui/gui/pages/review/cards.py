"""A proposal's memories side by side, each with the choice to keep it."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QGridLayout, QPushButton, QWidget

from memgui.gui import theme
from memgui.gui.pages.review.shown import Card
from memgui.gui.widgets.basics import (
    STRETCH,
    ElidedLabel,
    Pill,
    button,
    card,
    clear,
    column,
    label,
    restyle,
    row,
)
from memgui.gui.widgets.richtext import RichText

_LOST_AT_MOST = 12


class Cards(QWidget):
    chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.shown: list[QWidget] = []
        self.keep_buttons: dict[str, QPushButton] = {}
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setSpacing(12)
        self._grid.setSizeConstraint(QGridLayout.SizeConstraint.SetNoConstraint)
        for index in (0, 1):
            self._grid.setColumnStretch(index, 1)
        self._across = 0
        self.setMinimumWidth(1)  # where two do not fit they are stacked, and never widen the pane

    def show_cards(self, cards: list[Card], *, choosing: bool) -> None:
        clear(self._grid)
        self.keep_buttons.clear()
        self.shown, self._across = [self._card(shown, choosing=choosing) for shown in cards], 0
        self.setVisible(bool(cards))
        self._place()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._place()

    def _place(self) -> None:
        for widget in self.shown:
            widget.ensurePolished()
        widest = max((widget.minimumSizeHint().width() for widget in self.shown), default=0)
        across = 2 if len(self.shown) > 1 and 2 * widest + self._grid.spacing() <= self.width() else 1
        if across != self._across:
            self._across = across
            for index, widget in enumerate(self.shown):
                self._grid.removeWidget(widget)
                self._grid.addWidget(widget, *divmod(index, across), 1, 2 // across)

    def _title(self, shown: Card, *, choosing: bool) -> QWidget:
        if not choosing:
            return label(shown.title, "muted", strong=True)
        mark, look, tip = ("●", "link", "") if shown.kept else ("○", "quiet", "Keep this one (S)")
        made = button(f"{mark}  {shown.title}", partial(self.chosen.emit, shown.record_id), look, tip)
        made.setFont(theme.font(strong=True))
        made.setProperty("flush", True)
        made.setAccessibleName("This one is kept" if shown.kept else "Keep this one")
        self.keep_buttons[shown.record_id] = made
        return made

    def _card(self, shown: Card, *, choosing: bool) -> QWidget:
        text, notes = RichText("Text", 1.08), [ElidedLabel(scale=0.94) for _ in shown.notes]
        text.show_html(shown.markup)
        for widget, note in zip(notes, shown.notes, strict=True):
            widget.setText(note)
        date, badges = label(shown.date, "muted", 0.94), [Pill(name, "warn") for name in shown.secrecy]
        body, footer = column(text), row(column(*notes, spacing=2), *badges)
        footer.setStretch(0, 1)
        if shown.title:
            body.insertLayout(0, row(self._title(shown, choosing=choosing), STRETCH, date))
        else:
            footer.addWidget(date)
        if lost := ", ".join(shown.lost[:_LOST_AT_MOST]):
            body.addWidget(label(f"Only here, and so lost: {lost}", "bad", 0.94, wrap=True))
        made = card(body, STRETCH, footer)
        restyle(made, chosen=shown.kept)
        return made
