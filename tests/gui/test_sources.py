from tests.sources.test_write_back import RULES
from tests.support import write


def test_find_link_follow_write_back_and_put_back(launch, home):
    file = write(home / ".claude/CLAUDE.md", RULES)
    app = launch(jobs=True)
    window = app.window
    app.until(window.welcome.link_button.isVisible)
    assert window.welcome.headline.text() == "Found 3 memories from 1 agent"
    app.click(window.welcome.link_button)
    app.click(app.dialog.ok_button)
    write(file, edited := RULES.replace("5432", "5433"))
    app.until(lambda: app.cells()[:1] == ["Staging listens on port 5433"])

    app.click_cell(window.memories.table, 0)
    app.press("Del")
    assert ("3 − - Staging" in app.dialog.difference.toPlainText(), file.read_text()) == (True, edited)
    app.click(app.dialog.ok_button)
    assert "Staging" not in file.read_text()
    app.press("Ctrl+Z")
    app.click(app.dialog.ok_button)
    assert file.read_text() == edited

    write(file, "")
    app.until(lambda: window.linked.banner.isVisible() and "3 memories went" in window.linked.notice.text())
    app.click(window.linked.notice_button)
    app.click(window.sources.put_back_button)
    app.click(app.dialog.ok_button)
    assert (file.read_text(), window.linked.banner.isVisible()) == (edited, False)
