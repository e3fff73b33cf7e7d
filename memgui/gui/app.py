"""Starting the application."""

import os
import signal
import sys
import tempfile
from pathlib import Path

from PySide6.QtCore import QBuffer, QTimer
from PySide6.QtWidgets import QApplication

from memgui.errors import MemguiError
from memgui.gui import theme
from memgui.gui.dialogs.bug import BugHook
from memgui.gui.dialogs.damage import DamageOffer
from memgui.gui.runtime.gc_timer import Collector
from memgui.gui.runtime.http_process import Server
from memgui.gui.shell.window import MainWindow
from memgui.store.database import Store
from memgui.store.opening import locate
from memgui.util import files

_SETTLED_CHECKS = 4
# The window's few lines of Python must not wait long for a worker to let go of the GIL.
_SWITCH_SECONDS = 0.001

_windows: list[MainWindow] = []


def open_window(path: Path, *, unattended: bool = False) -> MainWindow:
    window = _show(MainWindow(path, unattended=unattended), attended=not unattended)
    if not unattended:
        window.stores.remember()
    window.session.open()
    return window


def _go_to_store(path: Path) -> None:
    shown = (one for one in _windows if one.isVisible() and one.session.path == path)
    window = next(shown, None) or open_window(path)
    window.raise_()
    window.activateWindow()


def open_demo(*, unattended: bool = False) -> MainWindow:
    def fill(store: Store) -> None:
        from memgui import demo

        demo.fill(store)

    folder = tempfile.TemporaryDirectory(prefix="memgui-demo-")
    window = _show(
        MainWindow(
            Path(folder.name, "demo.db"), "memgui demo (thrown away on closing)", unattended=unattended
        ),
        attended=not unattended,
    )
    window.session.closed.connect(lambda: folder.cleanup())  # a bound method would not keep the folder alive
    window.session.open(fill)
    return window


def _show(window: MainWindow, *, attended: bool) -> MainWindow:
    if attended:
        DamageOffer(window, window.session, window.commands.restore)
        window.session.closed.connect(Server(window.session).stop)
    _windows.append(window)
    window.demo_requested.connect(open_demo)
    window.stores.requested.connect(_go_to_store)
    window.show()
    return window


def create_application(*, headless_will_do: bool) -> QApplication:
    _check_display(headless_will_do)
    application = QApplication(["memgui"])
    application.setDesktopFileName("memgui")  # how Wayland finds the icon
    _prepare_interpreter(application)
    scheme = os.environ.get("MEMGUI_THEME", "system")
    theme.apply(scheme if scheme in theme.SCHEMES else "system")
    return application


def launch(store_path: Path | None, page: str | None, screenshot: Path | None, *, demo: bool) -> None:
    unattended = screenshot is not None
    application = create_application(headless_will_do=unattended)
    window = (
        open_demo(unattended=unattended) if demo else open_window(locate(store_path), unattended=unattended)
    )
    if page:
        window.show_page(page)
    if screenshot:
        _save_when_settled(application, window, screenshot)
    else:
        sys.excepthook = BugHook(application)
        application.exec()
    for one in _windows:
        one.session.close()


def _check_display(headless_will_do: bool) -> None:
    if sys.platform == "linux" and not any(
        map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))
    ):
        if not headless_will_do:
            raise MemguiError(
                "There is no display to open the window on. `memgui --help` lists what works without."
            )
        os.environ["QT_QPA_PLATFORM"] = "offscreen"


def _prepare_interpreter(application: QApplication) -> None:
    Collector(application).start()
    sys.setswitchinterval(_SWITCH_SECONDS)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl+C ends it; the store is safe against that


def _save_when_settled(application: QApplication, window: MainWindow, path: Path) -> None:
    quiet = 0

    def check() -> None:
        nonlocal quiet
        quiet = quiet + 1 if window.session.idle else 0
        if quiet == _SETTLED_CHECKS:
            application.exit()

    timer = QTimer(window, interval=40)
    timer.timeout.connect(check)
    timer.start()
    application.exec()
    image, opened = QBuffer(), window.session.is_open
    encoded = window.grab().save(image, path.suffix[1:].upper() or "PNG")
    window.session.close()
    if not opened:
        raise MemguiError(window.problem.hint.text())
    if not encoded:
        raise MemguiError(f"A screenshot cannot be saved as “{path.suffix}”. Use .png or .jpg.")
    with files.written_whole(path, replace=True) as target:
        target.write(image.data().data())
