"""Form fields."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

from PySide6.QtCore import QDateTime, Qt
from PySide6.QtWidgets import (
    QComboBox,
    QDateTimeEdit,
    QFormLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QPlainTextEdit,
    QWidget,
)

from memgui import times
from memgui.gui.widgets.basics import label


def form(*fields: tuple[str, QWidget | QLayout]) -> QFormLayout:
    layout = QFormLayout(fieldGrowthPolicy=QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    layout.setHorizontalSpacing(14)
    layout.setVerticalSpacing(8)
    for title, field in fields:
        caption = label(title, "muted")
        if isinstance(field, QWidget):
            caption.setBuddy(field)
            field.setAccessibleName(title)
        layout.addRow(caption, field)
        if not isinstance(field, QLabel):
            caption.setMinimumHeight(caption.fontMetrics().height() + 13)  # level with the text in the field
    return layout


def combo(values: Iterable[str]) -> QComboBox:
    made = QComboBox()
    made.addItems(list(values))
    made.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
    return made


def passphrase_field() -> QLineEdit:
    return QLineEdit(echoMode=QLineEdit.EchoMode.Password)


def plain_text(editor: QPlainTextEdit) -> str:
    """The text exactly as typed. `toPlainText` would turn no-break spaces into plain ones."""
    return editor.document().toRawText().replace("\u2029", "\n").replace("\u2028", "\n")


class MomentEdit(QDateTimeEdit):
    """A date and time, shown in local time."""

    def __init__(self) -> None:
        super().__init__(calendarPopup=True)
        self.setDisplayFormat("d MMM yyyy, HH:mm")

    def set_moment(self, moment: datetime | None, days_from_now: float = 0) -> None:
        shown = moment or (times.now() + timedelta(days_from_now)).replace(second=0)
        self.setDateTime(QDateTime.fromSecsSinceEpoch(int(shown.timestamp())))

    def moment(self) -> datetime:
        return datetime.fromtimestamp(self.dateTime().toSecsSinceEpoch(), UTC)
