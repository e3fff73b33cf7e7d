"""Moves between the parts of something that is too long to lay out at once."""

from PySide6.QtCore import Qt, Signal, Slot
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QSpinBox, QWidget

from memgui.gui.widgets.basics import STRETCH, button, label, row


class Pager(QWidget):
    turned = Signal(int)
    """With the index of the part to show."""

    def __init__(self) -> None:
        super().__init__()
        self.number = QSpinBox(minimum=1)
        self.number.setKeyboardTracking(False)
        self.number.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
        self.number.setAccessibleName("Part")
        self._total = label(tone="muted")
        self.previous_button = button("Previous", lambda: self.number.setValue(self.number.value() - 1))
        self.next_button = button("Next", lambda: self.number.setValue(self.number.value() + 1))
        where = label("Part", "muted"), self.number, self._total
        self.setLayout(row(*where, STRETCH, self.previous_button, self.next_button, spacing=6))
        self.number.valueChanged.connect(self._on_number)
        self.hide()

    def show_part(self, index: int, total: int) -> None:
        """Show which of `total` parts is current, or hide if there is only one.

        Call it once the pager is in a layout.
        """
        self.number.blockSignals(True)
        self.number.setMaximum(total)
        self.number.setValue(index + 1)
        self.number.blockSignals(False)
        self._total.setText(f"of {total:,}")
        for turn_button, possible in (
            (self.previous_button, index > 0),
            (self.next_button, index + 1 < total),
        ):
            if turn_button.hasFocus() and not possible:
                self.number.setFocus()  # or one more press would land on whatever button comes next
            turn_button.setEnabled(possible)
        self.setVisible(total > 1)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Swallow Enter.

        It turns to the part that was typed, and must not also confirm the dialog around it.
        """
        event.setAccepted(event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter))

    @Slot(int)
    def _on_number(self, number: int) -> None:
        self.show_part(number - 1, self.number.maximum())
        self.turned.emit(number - 1)
