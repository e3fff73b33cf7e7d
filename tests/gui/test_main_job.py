"""From an empty window to a restored backup, through the real widgets."""

import os
import subprocess
import sys

import pytest
from PySide6.QtGui import QImage

from tests.support import ROOT, sql, write


def test_import_browse_merge_undo_back_up_and_restore(launch, tmp_path):
    facts = "## Database\n- Staging listens on port 5433\n- Tests need Redis running\n- tests need Redis running.\n"
    write(tmp_path / "shop" / "memory" / "MEMORY.md", facts + "- [Use pnpm](pnpm.md) — lockfile\n")
    write(
        tmp_path / "shop" / "memory" / "pnpm.md",
        "---\nname: Use pnpm\ntype: feedback\n---\nnpm rewrites the **lockfile**.\n",
    )
    app = launch(jobs=True)
    window, memories = app.window, app.window.memories
    assert window.welcome.isVisible()

    app.drop(tmp_path / "shop" / "memory")
    app.click(app.dialog.other_button)
    app.onward()
    assert (len(app.cells(app.dialog.preview.changes.table)), app.cells()) == (4, [])
    app.onward()
    assert app.said == "Imported 4 new memories."
    app.onward()
    assert (len(app.cells()), window.sidebar.projects["shop"].count) == (4, 4)

    app.type(memories.toolbar.search, "stagi")
    assert app.cells() == ["Staging listens on port 5433"]
    assert memories.table.item(memories.table.keys[0]).headline.matches == [(0, 7)]
    detail = memories.pane.detail
    assert (detail.body.toPlainText(), detail.fidelity.text()) == (
        "Staging listens on port 5433",
        "Fidelity 100%",
    )
    assert detail.chart.isVisible()
    assert detail.chart.data.curve.fidelity[-1] < 0.3

    review = app.go("review")
    assert (window.sidebar.pages["review"].count, len(review.pane.cards.keep_buttons)) == (1, 2)
    app.press("A")
    assert app.said.startswith("Merged 2 memories")
    assert (review.empty.isVisible(), window.sidebar.pages["memories"].count) == (True, 3)
    app.click(window.toast.undo_button)
    assert (review.pane.isVisible(), window.sidebar.pages["memories"].count) == (True, 4)

    app.click(window.sidebar.backup_button)
    setup = app.dialog
    setup.folder.setText(str(tmp_path / "backups"))
    app.type(setup.passphrase, "open sesame please")
    app.type(setup.again, "open x")
    assert (setup.ok_button.isEnabled(), setup.note.text()) == (False, "The two passphrases differ.")
    setup.again.setText("open sesame please")
    app.click(setup.ok_button)
    app.click(window.sidebar.backup_button)
    assert app.dialog is None
    assert window.sidebar.backup_note.text() == "Last backup just now, verified"
    first, _ = sorted((tmp_path / "backups").iterdir())

    fresh = launch(tmp_path / "new" / "memory.db")
    fresh.click(fresh.window.welcome.restore_button)
    choose = fresh.dialog.choose
    choose.file.setText(str(first))
    fresh.type(choose.passphrase, "open sesame")
    fresh.onward()
    assert choose.waiting.note.text() == "The passphrase is wrong for this backup."
    fresh.type(choose.passphrase, " please")
    fresh.onward()
    assert fresh.dialog.inside.theirs.toPlainText().split()[:2] == ["Memories", "4"]
    assert fresh.window.welcome.isVisible()
    fresh.onward()
    fresh.onward()
    app.go("memories")
    assert fresh.cells() == app.cells()
    assert fresh.window.sidebar.pages["review"].count == 1


def test_restoring_over_memories_asks_first(launch, memory):
    memory.remember("in the backup")
    backup = memory.backup(passphrase="sesame")
    memory.remember("later")
    app = launch()
    app.drop(backup)
    app.type(app.dialog.choose.passphrase, "sesame")
    app.onward()
    assert (app.forward.text(), len(app.cells())) == ("Replace and restore", 2)
    app.onward()
    assert "What it replaced is kept in" in app.dialog.kept.toPlainText()
    assert app.cells() == ["in the backup"]


def test_a_store_that_cannot_be_opened_is_explained(launch, memory, path):
    memory.close()
    sql(path, "PRAGMA user_version = 7")
    app = launch()
    app.press("Ctrl+2")
    assert (app.window.problem.isVisible(), app.window.sidebar.isEnabled()) == (True, False)
    assert "newer memgui" in app.window.problem.hint.text()


@pytest.mark.parametrize(("command", "page"), [("gui", "memories"), ("demo", "timeline")])
def test_screenshots_need_no_display_and_the_demo_leaves_no_store(home, tmp_path, command, page):
    (scratch := tmp_path / "scratch").mkdir()
    without = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM") if sys.platform == "linux" else ()
    environment = {name: value for name, value in os.environ.items() if name not in without} | {
        "TMPDIR": str(scratch)
    }
    arguments = [
        sys.executable,
        "-m",
        "memgui",
        command,
        "--page",
        page,
        "--screenshot",
        tmp_path / "shot.png",
    ]
    done = subprocess.run(arguments, env=environment, cwd=ROOT, capture_output=True, text=True, timeout=120)
    assert (done.returncode, "Traceback" in done.stderr) == (0, False), done.stderr
    assert QImage(str(tmp_path / "shot.png")).width() == 1360
    assert bool(list(home.rglob("*.db"))) == (command == "gui")
    assert list(scratch.rglob("*.db")) == []
