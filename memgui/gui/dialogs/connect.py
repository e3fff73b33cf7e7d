"""Connect an agent: the configuration to copy, for each agent."""

from pathlib import Path

from PySide6.QtCore import Slot
from PySide6.QtGui import QGuiApplication, QTextOption
from PySide6.QtWidgets import QPlainTextEdit, QTabWidget, QWidget

from memgui.access import client_config
from memgui.gui import theme
from memgui.gui.dialogs.base import Dialog
from memgui.gui.widgets.basics import column, label, panel

_LINES = 10


class ConnectDialog(Dialog):
    def __init__(self, parent: QWidget, store: Path) -> None:
        hint = (
            "It then remembers and recalls in this store, whether or not the window is open. It cannot "
            "erase or see what is marked secret, and its changes to what you wrote wait for your review."
        )
        super().__init__(parent, "Connect an agent", hint, "Copy", 700)
        self.cancel_button.setText("Close")
        self._setups, self.tabs = client_config.setups(store), QTabWidget()
        for setup in self._setups:
            text = QPlainTextEdit(setup.text, readOnly=True, tabChangesFocus=True)
            text.setAccessibleName(f"Configuration for {setup.agent}")
            text.setFont(theme.font(0.94, mono=True))
            text.setWordWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
            text.setFixedHeight(text.fontMetrics().lineSpacing() * _LINES + 20)
            self.tabs.addTab(panel(column(label(setup.advice), text, margins=(0, 14, 0, 0))), setup.agent)
        self.copied = label(tone="good")
        self.buttons.insertWidget(0, self.copied)
        self.tabs.tabBar().setAccessibleName("Agents")
        self.ok_button.setFocus()
        self.tabs.currentChanged.connect(self._on_tab)
        self.add(self.tabs)

    @Slot()
    def _on_tab(self) -> None:
        self.copied.clear()

    def confirm(self) -> None:
        QGuiApplication.clipboard().setText(self._setups[self.tabs.currentIndex()].text)
        self.copied.setText("Copied.")
