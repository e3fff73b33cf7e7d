import subprocess
import sys


def test_opening_the_window_loads_no_library_that_its_first_rows_do_not_need():
    script = "import sys, memgui.cli, memgui.gui.app; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    slow = {
        "numpy",
        "pyqtgraph",
        "yaml",
        "markdown_it",
        "charset_normalizer",
        "cryptography",
        "filelock",
        "mcp",
    }
    assert loaded & slow == set()
