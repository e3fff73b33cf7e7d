"""What the bundle's programs run."""

import multiprocessing
import os
import sys

from PySide6.QtCore import QCoreApplication  # PyInstaller has loaded it already

from memgui.__main__ import main

if sys.platform == "linux":
    # Git, and the editor or browser that memgui opens, must not load the bundle's libraries.
    QCoreApplication.addLibraryPath(os.environ.pop("QT_PLUGIN_PATH"))
    for name in ("LD_LIBRARY_PATH", "QML2_IMPORT_PATH"):
        os.environ.pop(name, None)
    if original := os.environ.pop("LD_LIBRARY_PATH_ORIG", None):
        os.environ["LD_LIBRARY_PATH"] = original
    # So memgui's own child processes must find them afresh.
    os.environ["PYINSTALLER_RESET_ENVIRONMENT"] = "1"

multiprocessing.freeze_support()  # a background job is this program, started again
main()
