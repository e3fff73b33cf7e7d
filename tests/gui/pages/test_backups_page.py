import shutil

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from memgui.store import config


def test_from_the_empty_page_to_a_tested_backup_and_a_new_passphrase(launch, memory, store):
    app = launch()
    page = app.go("backups")
    assert page.empty.isVisible()
    memory.backup(passphrase="sesame")
    memory.backup()
    app.until(lambda: app.cells(page.table, 2) == ["verified", "tested"])
    app.click_cell(page.table, 0)
    app.click(page.test_button)
    app.type(app.dialog.passphrase, "sesame")
    app.click(app.dialog.ok_button)
    assert app.dialog.note.text().startswith("The passphrase is right")
    app.click(app.dialog.cancel_button)
    assert app.cells(page.table, 2) == ["tested", "tested"]

    QTest.keyClick(page.schedule, Qt.Key.Key_Down)
    page.keep["recent"].setValue(1)
    app.settle()
    assert (config.read(store).every_hours.backup, memory.rotation().recent) == (168, 1)
    assert app.cells(page.table, 3) == ["Recent", "Goes next"]

    app.click(page.passphrase_button)
    assert "Older backups keep the passphrase" in app.dialog.hint.text()
    for field in (app.dialog.passphrase, app.dialog.again):
        app.type(field, "a new one")
    app.click(app.dialog.ok_button)
    assert [one.earlier_passphrase for one in memory.backups()] == [False, True, True]


def test_the_sidebar_warns_of_an_old_and_of_a_failed_backup(launch, memory, clock):
    folder = memory.backup(passphrase="sesame").parent
    clock.advance(3)
    app = launch()
    note, page = app.window.sidebar.backup_note, app.go("backups")
    assert (note.text(), note.property("tone"), page.banner.isVisible()) == (
        "No backup for 3 days",
        "warn",
        True,
    )
    shutil.rmtree(folder)
    app.click(app.window.sidebar.backup_button)
    assert (note.text(), note.property("tone"), app.cells(page.table, 2)) == (
        "The last backup failed",
        "bad",
        ["missing"],
    )
    assert "is gone" in page.warning.text()
