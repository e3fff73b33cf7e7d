import gc

import pytest
from PySide6.QtCore import QEvent

from memgui.gui import theme
from memgui.gui.shell.window import MainWindow
from tests.gui.driver import Driver


@pytest.fixture(scope="session")
def themed(qapp):
    theme.apply("light")


@pytest.fixture
def launch(qtbot, qapp, themed, path):
    """Opens the real window. Background jobs run only where a test asks for them."""
    windows = []

    def open_window(store_path=path, *, jobs=False, page=None):
        windows.append(window := MainWindow(store_path, unattended=not jobs))
        window.show()
        if page:
            window.show_page(page)
        window.activateWindow()
        qtbot.waitUntil(window.isActiveWindow)
        window.session.open()
        driver = Driver(qtbot, window)
        driver.settle()
        return driver

    gc.disable()  # as in the app: a collection on a worker could destroy Qt objects there
    yield open_window
    for window in windows:
        window.session.close()
        window.hide()
        window.deleteLater()
    qapp.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.enable()
    gc.collect()
