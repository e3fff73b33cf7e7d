"""How the window looked when it was closed. Each store keeps its own."""

from typing import TYPE_CHECKING

from msgspec import Struct
from PySide6.QtCore import QByteArray
from PySide6.QtWidgets import QSplitter, QWidget

from memgui.gui import theme
from memgui.model import Sort
from memgui.store import config
from memgui.store.database import Store

if TYPE_CHECKING:
    from memgui.gui.shell.window import MainWindow

_NAME = "window"


class Remembered(Struct, frozen=True, kw_only=True):
    geometry: bytes
    scheme: str
    activity_seen: int
    page: str = "memories"
    splitters: dict[str, bytes] = {}
    sort: Sort | None = None
    descending: bool = True

    @classmethod
    def of(cls, window: "MainWindow") -> "Remembered":
        return cls(
            geometry=bytes(window.saveGeometry().data()),
            scheme=theme.current().scheme,
            activity_seen=window.activity.seen_seq,
            page=window.page,
            splitters=(window.remembered.splitters if window.remembered else {}) | _splitters(window),
            sort=window.memories.query.sort,
            descending=window.memories.query.descending,
        )

    def arrange(self, window: "MainWindow") -> None:
        window.restoreGeometry(QByteArray(self.geometry))
        for name, page in window.pages.items():
            self.arrange_page(name, page)
        window.memories.sort(self.sort, descending=self.descending)

    def arrange_page(self, name: str, page: QWidget) -> None:
        if splitter := page.findChild(QSplitter):
            splitter.restoreState(QByteArray(self.splitters.get(name, b"")))

    def save(self, store: Store) -> None:
        config.save_local(store, _NAME, self)


def read(store: Store) -> Remembered | None:
    return config.read_local(store, _NAME, Remembered)


def _splitters(window: "MainWindow") -> dict[str, bytes]:
    found = {name: page.findChild(QSplitter) for name, page in window.pages.items()}
    return {name: bytes(one.saveState().data()) for name, one in found.items() if one}
