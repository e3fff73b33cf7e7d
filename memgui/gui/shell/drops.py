"""Files that are dragged onto a window."""

from pathlib import Path

from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QFrame, QWidget

from memgui.gui.widgets.basics import column
from memgui.gui.widgets.empty import EmptyState


def dropped_paths(event: QDropEvent) -> list[Path]:
    return [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]


class DropHint(QFrame):
    """Covers a page while files are held over it."""

    def __init__(self, over: QWidget) -> None:
        super().__init__(over)
        self.setObjectName("drop")
        self._over, said = over, EmptyState("import")
        said.say("Drop it here", "You see what is in it, and choose, before anything changes.")
        self.setLayout(column(said))
        self.hide()

    def cover(self) -> None:
        """Show the hint over the page."""
        self.setGeometry(self._over.rect().adjusted(12, 12, -12, -12))
        self.raise_()
        self.show()
