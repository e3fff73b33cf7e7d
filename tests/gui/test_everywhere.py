"""What must hold on every page, dialog and wizard step, in a small window full of awkward text."""

import re
from datetime import timedelta
from itertools import chain

from PySide6.QtCore import QPoint, QRect, Qt, QUrl
from PySide6.QtGui import QAccessible, QAction, QDesktopServices
from PySide6.QtWidgets import QAbstractButton, QLabel, QScrollArea, QWidget

from memgui.access import agent_writes, identity
from memgui.gui.widgets.richtext import RichText
from memgui.memories import editing
from memgui.util import times
from tests.gui import tour
from tests.support import write, write_jsonl

SMALL = 1024, 700
MARKUP = '<img src="file:///x.png"><h1>big</h1> ![](file:///x.png) [run](file:///bin/sh) =1+1 &amp'
AWKWARD = f"\u202eright \x1b[31m {MARKUP} {'W' * 3000}"
FILE_NAME = f"\u202e&amp <h1>{'W' * 150}"
UNSAFE = re.compile("[\u202e\x1b]")


def fill(memory, folder):
    """Returns a backup, an agent's file and a file to import. Every field of everything is awkward."""
    labels = dict.fromkeys(("title", "topic", "kind", "namespace", "session_id"), AWKWARD)
    values = labels | {"tags": [AWKWARD], "metadata": {AWKWARD: AWKWARD}}
    attached = write(folder / f"{FILE_NAME}.txt", AWKWARD)
    turn = {"type": "journal", "text": AWKWARD, "speaker": AWKWARD, "topic": AWKWARD, "session_id": AWKWARD}
    memory.import_files(write_jsonl(folder / f"{FILE_NAME}.jsonl", [turn]))
    rules = f"# {AWKWARD[:300]}\n\n{AWKWARD}\n\n## More\n\n{AWKWARD}\n\n## Last\n\nNever deploy on a Friday\n"
    memory.sources().add(write(folder / FILE_NAME / "CLAUDE.md", rules))
    memory.archive(memory.search("Friday")[0].id, AWKWARD)
    agent = memory._store.acting_as(identity.client(AWKWARD, "mcp"))
    first = memory.remember(AWKWARD, created_at=times.now() - timedelta(90), **values)
    agent_writes.update(agent, first.id, {"text": f"Or {AWKWARD}"}, AWKWARD)
    link = {"type": AWKWARD, "target": first.id}
    last = memory.remember("first", attachments=[attached], links=[link], **values)
    editing.edit(memory._store, last.id, {"text": AWKWARD}, reason=AWKWARD)
    memory.consolidate()
    return (
        memory.backup(folder / FILE_NAME / "backups", tour.PASSPHRASE),
        write(folder / f"{FILE_NAME}2" / "AGENTS.md", rules),
        write_jsonl(folder / f"{FILE_NAME}2.jsonl", [{"text": f"New {AWKWARD}"} | values, {AWKWARD: 1}]),
    )


def shown(screen, kind):
    return [one for one in screen.findChildren(kind) if one.isVisible() and one.window() is screen]


def place(widget):
    return QRect(widget.mapTo(widget.window(), QPoint()), widget.size())


def inertness_faults(screen):
    for one in shown(screen, QLabel):
        if QLabel.text(one) and (
            one.textFormat() != Qt.TextFormat.PlainText or UNSAFE.search(QLabel.text(one))
        ):
            yield f"label {one.text()!r:.60}"
    for one in shown(screen, RichText):
        one.anchorClicked.emit(QUrl("file:///bin/sh"))
        if re.search('<img|<h1|href="file', one.toHtml()) or UNSAFE.search(one.toPlainText()):
            yield f"rich text {one.accessibleName()}"
    for one in (*shown(screen, QAbstractButton), *screen.findChildren(QAction)):
        if UNSAFE.search(text := one.text()) or len(text) > 100 or "&amp" in text.replace("&&", ""):
            yield f"caption {text!r:.60}"
    for one in shown(screen, QWidget):
        if re.search("<img|<h1|W{40}", tip := one.toolTip()) or UNSAFE.search(tip):
            yield f"tooltip {tip!r:.60}"


def layout_faults(screen):
    if screen.width() > SMALL[0] or screen.height() > SMALL[1] or screen.minimumSizeHint().width() > SMALL[0]:
        yield f"size {screen.size()}, at least {screen.minimumSizeHint()}"
    for area in shown(screen, QScrollArea):
        if area.widget().width() > area.viewport().width():
            yield f"a pane is {area.widget().width()} wide in {area.viewport().width()}"
    for one in shown(screen, RichText):
        if one.horizontalScrollBar().maximum():
            yield f"{one.accessibleName()} is cut at the side"
    for one in shown(screen, QLabel):
        if one.wordWrap() and one.height() < one.heightForWidth(one.width()):
            yield f"{one.text()!r:.60} is cut at the bottom"


def keyboard_faults(screen):
    """Tab reaches every button, each stop has a name, and it goes forward but once round."""
    stops = []
    while screen.focusNextPrevChild(True) and screen.focusWidget() not in stops:
        stops.append(screen.focusWidget())
    for one in stops:
        if not re.search(r"\w", QAccessible.queryAccessibleInterface(one).text(QAccessible.Text.Name)):
            yield f"{type(one).__name__} has no name"
    for one in shown(screen, QAbstractButton):
        if one.isEnabled() and one not in stops and not (one.group() or one.inherits("QToolButton")):
            yield f"Tab misses {one.text()!r}"
    # What is scrolled out of view has no place to compare, so only neighbours in one pane are.
    steps = [(a, b) for a, b in zip(stops, stops[1:] + stops[:1], strict=True) if pane_of(a) is pane_of(b)]
    back = [
        b.accessibleName() or b.text()
        for a, b in steps
        if place(b).top() < place(a).bottom() and place(b).left() < place(a).right() and a is not b
    ]
    if len(back) > 1:
        yield f"Tab goes back to {back}"


def pane_of(widget):
    while widget and not isinstance(widget, QScrollArea):
        widget = widget.parentWidget()
    return widget


def test_text_is_inert_and_fits_and_the_keyboard_reaches_everything(launch, memory, tmp_path, monkeypatch):
    backup, linkable, importable = fill(memory, tmp_path)
    monkeypatch.setattr(QDesktopServices, "openUrl", (opened := []).append)
    app = launch()
    app.window.resize(*SMALL)
    assert "<h1>big</h1>" in app.window.memories.pane.detail.body.toPlainText()
    screens = chain(
        tour.pages(app),
        tour.states(app),
        tour.dialogs(app, backup, linkable),
        tour.wizards(app, backup, importable, tmp_path),
    )
    faults = [
        f"{name}: {fault}"
        for name, screen in screens
        for fault in chain(inertness_faults(screen), layout_faults(screen), keyboard_faults(screen))
    ]
    assert not faults, "\n".join(faults)
    assert not opened


def test_the_keyboard_reaches_everything_in_an_empty_store(launch):
    app = launch()
    for name, window in tour.pages(app):
        assert window.stack.currentWidget().isAncestorOf(window.focusWidget()), name
        assert list(keyboard_faults(window)) == [], name
