"""Starting as an installed or bundled program."""

import subprocess
import sys

from memgui.access import client_config
from tests.support import ROOT, texts


def test_it_works_without_standard_streams_as_in_a_windows_window(memory, store):
    script = "import sys, memgui.__main__ as m; sys.stdin = sys.stdout = sys.stderr = None; m.main()"
    subprocess.run(
        [sys.executable, "-c", script, "add", "quiet", "--store", store.path], check=True, cwd=ROOT
    )
    assert texts(memory.list()) == ["quiet"]


def test_a_bundle_gives_agents_the_program_that_has_a_console(monkeypatch, tmp_path, path):
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    monkeypatch.setattr(sys, "executable", str(tmp_path / "memgui-window.exe"))
    assert client_config.command(path, "mcp") == [str(tmp_path / "memgui.exe"), "mcp", "--store", str(path)]
