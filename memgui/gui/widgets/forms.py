"""Form fields."""

from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, datetime, timedelta
from typing import Any

from PySide6.QtCore import QDateTime, Qt
from PySide6.QtGui import QShowEvent, QTextCharFormat, QWheelEvent
from PySide6.QtWidgets import (
    QComboBox,
    QDateTimeEdit,
    QFormLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QWidget,
)

from memgui.gui.widgets.basics import button, label, row
from memgui.util import times

_ADVISED_LENGTH = 12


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


class _Combo(QComboBox):
    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # scrolling past a field must not change it


def combo(values: Iterable[str]) -> QComboBox:
    made = _Combo()
    made.addItems(list(values))
    made.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
    return made


def choices(texts: Mapping[Any, str]) -> QComboBox:
    """A drop-down list whose `currentData` is the key of the text that is chosen."""
    made = combo(())
    for value, text in texts.items():
        made.addItem(text, value)
    return made


def passphrase_field() -> QLineEdit:
    return QLineEdit(echoMode=QLineEdit.EchoMode.Password)


class MomentEdit(QDateTimeEdit):
    """A field for a date and time, shown in local time."""

    def __init__(self) -> None:
        super().__init__(calendarPopup=True)
        self.setDisplayFormat("d MMM yyyy, HH:mm")

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        line = self.fontMetrics().height()
        self.calendarWidget().setMinimumSize(19 * line, 14 * line)
        for day in (Qt.DayOfWeek.Saturday, Qt.DayOfWeek.Sunday):  # Qt has them in bright red
            self.calendarWidget().setWeekdayTextFormat(day, QTextCharFormat())

    def set_moment(self, moment: datetime | None, days_from_now: float = 0) -> None:
        shown = moment or (times.now() + timedelta(days_from_now)).replace(second=0)
        self.setDateTime(QDateTime.fromSecsSinceEpoch(int(shown.timestamp())))

    def moment(self) -> datetime:
        return datetime.fromtimestamp(self.dateTime().toSecsSinceEpoch(), UTC)


def with_browse(field: QLineEdit, name: str, browse: Callable[[], str]) -> QLayout:
    """A row of a path field and a "Choose…" button, which fills it with what `browse` returns."""
    field.setAccessibleName(name)
    choose = button("Choose…", lambda: field.setText(browse() or field.text()))
    choose.setAccessibleName(f"Choose the {name.lower()}")
    return row(field, choose)


def new_passphrase_advice(first: str, second: str) -> tuple[str, str]:
    """What to say, and in which tone, while a passphrase is typed twice."""
    if not first.startswith(second):
        return "The two passphrases differ.", "bad"
    short = 0 < len(first) < _ADVISED_LENGTH
    return "That is short. A few unrelated words are much harder to guess." if short else "", "warn"
