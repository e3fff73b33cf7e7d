"""How the window looked when it was closed. Each store keeps its own."""

from collections.abc import Mapping

from msgspec import Struct
from PySide6.QtCore import QByteArray
from PySide6.QtWidgets import QSplitter, QWidget

from memgui.model import Sort
from memgui.store import config
from memgui.store.database import Store

_NAME = "window"


class WindowState(Struct, frozen=True, kw_only=True):
    geometry: bytes
    scheme: str
    activity_seen: int
    page: str = "memories"
    splitters: dict[str, bytes] = {}
    sort: Sort | None = None
    descending: bool = True

    def arrange_page(self, name: str, page: QWidget) -> None:
        """Put a page's splitter back where it was."""
        if splitter := page.findChild(QSplitter):
            splitter.restoreState(QByteArray(self.splitters.get(name, b"")))

    def save(self, store: Store) -> None:
        config.save_local(store, _NAME, self)


def read(store: Store) -> WindowState | None:
    return config.read_local(store, _NAME, WindowState)


def splitters_of(pages: Mapping[str, QWidget]) -> dict[str, bytes]:
    found = {name: page.findChild(QSplitter) for name, page in pages.items()}
    return {name: bytes(splitter.saveState().data()) for name, splitter in found.items() if splitter}
