from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel


def test_the_palette_finds_and_runs_a_command(launch, memory, qtbot):
    memory.remember("one")
    app = launch()
    app.press("Ctrl+K")
    palette = app.dialog
    app.type(palette.search, "no such thing")
    qtbot.keyClick(palette.search, Qt.Key.Key_Return)
    assert (palette.isVisible(), palette.found.topLevelItemCount()) == (True, 0)
    palette.search.setText("the STORE")
    qtbot.keyClick(palette.search, Qt.Key.Key_Down)
    assert palette.found.currentItem().text(0) == "File › Compact the store"
    for key in (Qt.Key.Key_Up, Qt.Key.Key_Return):
        qtbot.keyClick(palette.search, key)
    app.settle()
    shown = [one.text() for one in app.dialog.findChildren(QLabel)]
    assert {"The store is sound", "No backup yet."} <= set(shown)
