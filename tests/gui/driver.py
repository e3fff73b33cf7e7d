"""Uses a window as a person does: by clicks, keys and drops."""

from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QMenu, QWizard

PLAIN = Qt.KeyboardModifier.NoModifier
LEFT = Qt.MouseButton.LeftButton


class Driver:
    def __init__(self, qtbot, window):
        self.qtbot, self.window = qtbot, window

    def settle(self):
        quiet = 0

        def settled():
            nonlocal quiet
            quiet = quiet + 1 if self.window.session.idle else 0
            return quiet > 2

        self.until(settled)

    def until(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=60_000)

    def click(self, widget, at=None, modifier=PLAIN):
        assert widget.isVisible()
        assert widget.isEnabled()
        QTest.mouseClick(widget, LEFT, modifier, at or widget.rect().center())
        self.settle()

    def click_cell(self, table, row, column=0, modifier=PLAIN):
        self.click(table.viewport(), table.visualRect(table.model().index(row, column)).center(), modifier)

    def click_header(self, table, column):
        self.click(table.header.viewport(), QPoint(table.header.sectionViewportPosition(column) + 20, 10))

    def choose(self, menu, text):
        menu.aboutToShow.emit()
        next(item for item in menu.actions() if item.text() == text and item.isVisible()).trigger()
        self.settle()

    def command(self, text):
        """Choose an item of the menu bar."""
        menus = self.window.findChildren(QMenu)
        self.choose(next(menu for menu in menus if any(one.text() == text for one in menu.actions())), text)

    def type(self, widget, text):
        widget.setFocus()
        QTest.keyClicks(widget, text)
        self.settle()

    def press(self, keys):
        self.window.activateWindow()
        self.until(self.window.isActiveWindow)
        QTest.keySequence(QApplication.focusWidget() or self.window, QKeySequence(keys))
        self.settle()

    def drop(self, *paths):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
        details = Qt.DropAction.CopyAction, data, LEFT, PLAIN
        QApplication.sendEvent(self.window, QDragEnterEvent(QPointF(600, 300), *details))
        QApplication.sendEvent(self.window, QDropEvent(QPointF(600, 300), *details))
        self.settle()

    def close(self):
        assert self.window.close()
        self.until(lambda: not self.window.session.is_open)

    def go(self, page):
        self.click(self.window.sidebar.pages[page])
        return self.window.pages[page]

    def cells(self, table=None, column=0):
        model = (table or self.window.memories.table).model()
        return [model.index(row, column).data() for row in range(min(model.rowCount(), 12))]

    @property
    def dialog(self):
        return next((one for one in self.window.findChildren(QDialog) if one.isVisible()), None)

    @property
    def forward(self):
        """The wizard's Next, or what stands in its place."""
        names = ("NextButton", "CommitButton", "FinishButton")
        return next(
            one for name in names if (one := self.dialog.button(QWizard.WizardButton[name])).isVisible()
        )

    def onward(self):
        self.click(self.forward)

    @property
    def said(self):
        assert self.window.toast.isVisible()
        return self.window.toast.message.text()
