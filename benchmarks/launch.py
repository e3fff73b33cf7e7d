"""Runs `memgui` with these arguments, and says so once its first rows, or its welcome, are painted."""

import os

import memgui.gui  # noqa: F401  (it is first to load Qt, as in a real start)
from memgui.cli import main

if __name__ == "__main__":
    from PySide6.QtWidgets import QApplication

    def run_until_shown(application: QApplication, run=QApplication.exec) -> None:
        (window,) = (one for one in application.topLevelWidgets() if one.isVisible())

        def finish() -> None:
            window.repaint()
            print("shown", flush=True)
            os._exit(0)

        window.memories.table.selection_changed.connect(finish)
        run()

    QApplication.exec = run_until_shown
    main()
