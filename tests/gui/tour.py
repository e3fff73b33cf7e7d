"""Visits every page, dialog and wizard step of a window, for the tests that must hold on all of them."""

from pathlib import Path

from PySide6.QtWidgets import QTabWidget

from memgui.gui.dialogs.moment import ask_moment, ask_range

PASSPHRASE = "open sesame please"


def pages(app):
    window = app.window
    for name in window.sidebar.pages:
        app.go(name)
        yield name, window


def states(app):
    """The pages' other faces. The store needs a few memories, and a proposal that can be edited."""
    window, pane = app.window, app.window.memories.pane
    page = app.go("review")
    for row in range(len(page.table.keys)):
        page.table.go_to_row(row)
        app.settle()
        yield f"review {row} {page.pane.case.proposal.kind}", window
    app.go("memories")
    app.press("E")
    yield "editor", window
    app.click(pane.editor.cancel_button)
    app.press("Ctrl+A")
    yield "several", window
    app.choose(window.memories.toolbar.as_of_button.menu(), "Yesterday")
    yield "as of", window
    app.go("memories")
    page, text = window.memories, pane.detail.record.text
    for name in ("kind", "namespace", "source"):
        menu = page.toolbar.filter_menus[name]
        menu.aboutToShow.emit()
        menu.actions()[1].trigger()
    window.session.failed.emit(text)
    app.settle()
    yield "filters and a failure", window
    window.toast.hide()
    app.go("memories")


def _shown(app, name, show):
    show()
    app.settle()
    dialog = app.dialog
    tabs = dialog.findChild(QTabWidget)
    for index in range(tabs.count() if tabs else 1):
        if tabs:
            tabs.setCurrentIndex(index)
            app.settle()
        yield f"{name} {index}", dialog
    dialog.reject()
    app.settle()


def dialogs(app, backup, linkable):
    """`linkable` is an agent's file. The store needs a change that waits to be written back."""
    window, commands, memories = app.window, app.window.commands, app.window.memories
    app.go("memories")
    for name, show in {
        "settings": commands.settings,
        "connect": lambda: app.command("Connect an agent…"),
        "palette": lambda: app.command("All commands…"),
        "check": commands.check,
        "passphrase": commands.change_passphrase,
        "trial": lambda: commands.test_restore(str(backup)),
        "tags": memories.record_actions.tag.trigger,
        "forget": memories.record_actions.forget.trigger,
        "link": memories.pane.detail.links.choose,
        "moment": lambda: ask_moment(window, None, print),
        "range": lambda: ask_range(window, print, lambda: None),
        "keys": lambda: app.command("Keyboard shortcuts"),
        "about": commands.about,
        "link sources": lambda: window.linked.take([linkable]),
        "write back": window.linked.write_back,
        "put back": lambda: window.linked.put_back(Path(window.linked.standings[0].path), 1),
    }.items():
        yield from _shown(app, name, show)


def _steps(app, name):
    for number in app.dialog.pageIds():
        assert app.dialog.currentId() == number, app.dialog.step.waiting.note.text()
        yield f"{name} {number}", app.dialog
        app.onward()


def wizards(app, backup, importable, folder):
    commands = app.window.commands
    yield from _shown(app, "import empty", commands.start_import)
    commands.offer([importable])
    app.settle()
    yield from _steps(app, "import")
    app.command("Export…")
    app.dialog.folder = folder
    yield from _steps(app, "export")
    commands.restore(str(backup))
    app.settle()
    app.dialog.choose.passphrase.setText(PASSPHRASE)
    yield from _steps(app, "restore")
