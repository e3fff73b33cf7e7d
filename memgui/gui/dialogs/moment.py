"""Choosing a moment, or the time between two."""

from collections.abc import Callable
from datetime import datetime, timedelta

from PySide6.QtWidgets import QWidget

from memgui.gui.dialogs.base import Dialog
from memgui.gui.widgets.forms import MomentEdit, form
from memgui.model import AsOf, EventQuery


def ask_moment(parent: QWidget, current: AsOf | None, on_moment: Callable[[datetime], None]) -> None:
    hint = "See the memories exactly as they were. To look from one event, use the Activity page."
    dialog, field = Dialog(parent, "Look back in time", hint, "Show", 400), MomentEdit()
    field.set_moment(current if isinstance(current, datetime) else None, days_from_now=-1)
    dialog.add(form(("As of", field)))
    dialog.accepted.connect(lambda: on_moment(field.moment()))
    dialog.open()


def ask_range(parent: QWidget, on_range: Callable[[EventQuery], None], on_cancel: Callable[[], None]) -> None:
    dialog, start, end = Dialog(parent, "Between dates", "", "Show", 400), MomentEdit(), MomentEdit()
    start.set_moment(None, days_from_now=-7)
    end.set_moment(None)
    dialog.add(form(("From", start), ("To", end)))
    # The last minute is included whole.
    dialog.accepted.connect(
        lambda: on_range(EventQuery(since=start.moment(), until=end.moment() + timedelta(minutes=1)))
    )
    dialog.rejected.connect(on_cancel)
    dialog.open()
