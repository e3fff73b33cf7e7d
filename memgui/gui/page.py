"""What every page has in common."""

from PySide6.QtCore import Slot
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QSplitter, QWidget

from memgui.gui.session import Session


class Page(QWidget):
    """A page loads only while it is on show, and catches up when it is shown again."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self._stale = True
        session.changed.connect(self._on_changed)

    def refresh(self) -> None:
        raise NotImplementedError

    @Slot()
    def _on_changed(self) -> None:
        self._stale = not self.isVisible()
        if not self._stale:
            self.refresh()

    def showEvent(self, event: QShowEvent) -> None:
        if self._stale and self.session.is_open:
            self._on_changed()


def split(left: QWidget, right: QWidget, sizes: tuple[int, int]) -> QSplitter:
    splitter = QSplitter(handleWidth=1, childrenCollapsible=False)
    for index, side in enumerate((left, right)):
        splitter.addWidget(side)
        splitter.setStretchFactor(index, int(sizes[index] == max(sizes)))
    splitter.setSizes(list(sizes))
    return splitter
