"""Opens the window as `memgui` does, and says so once the first rows, or the welcome, are painted."""

import os
import sys
from pathlib import Path

import memgui.cli  # noqa: F401  (a real start loads it)
from memgui.gui import app

if __name__ == "__main__":
    application = app.create_application(headless_will_do=True)
    window = app.open_window(Path(sys.argv[1]))

    def finish() -> None:
        window.repaint()
        print("shown", flush=True)
        os._exit(0)

    window.memories.table.selection_changed.connect(finish)
    application.exec()
