"""The window: time until results are painted, and the longest stall of the GUI thread."""

import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median, quantiles

from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtTest import QTest

from benchmarks import bare
from benchmarks.timing import arguments, megabytes, peak_memory, report, seconds
from memgui.gui import app
from memgui.gui.shell.window import MainWindow

_IDLE_SECONDS = 10
_LAUNCH = "-m", "benchmarks.launch", "--store"


class Stalls:
    """A timer that should fire every millisecond. The longest gap is the longest stall."""

    def __init__(self) -> None:
        self._longest, self._last = 0.0, time.perf_counter()
        self._timer = QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)

    def _tick(self) -> None:
        now = time.perf_counter()
        self._longest, self._last = max(self._longest, now - self._last), now

    def during(self, work: Callable[[], object]) -> float:
        self._longest, self._last = 0.0, time.perf_counter()
        self._timer.start()
        work()
        self._timer.stop()
        return self._longest


def wait(condition: Callable[[], object]) -> None:
    loop, timer = QEventLoop(), QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: condition() and loop.quit())
    timer.start()
    loop.exec()


def until_shown(*given: object) -> float:
    def once() -> float:
        time.sleep(1)  # for the jobs that the last one started to end
        started = time.perf_counter()
        with subprocess.Popen([sys.executable, *map(str, given)], stdout=subprocess.PIPE) as child:
            assert child.stdout.readline()
            return time.perf_counter() - started

    return median(once() for _ in range(7))


class User:
    """Each method is something that a person does in the window."""

    def __init__(self, window: MainWindow, store: Path) -> None:
        self._window, self._store = window, store
        self.taken: dict[str, float] = {}
        self._page, self._table = window.memories, window.memories.table
        self._shown: list[object] = []
        self._table.selection_changed.connect(lambda: self._shown.append(None))

    def settle(self) -> None:
        for _ in range(3):
            wait(lambda: self._window.session.idle)

    def _until_rows(self, act: Callable[[], object]) -> float:
        self.settle()
        self._shown.clear()
        return seconds(lambda: (act(), wait(lambda: self._shown), self._table.viewport().repaint()))

    def _until_idle(self, act: Callable[[], object]) -> float:
        self.settle()
        return seconds(lambda: (act(), self.settle()))

    def type(self) -> None:
        taken = []
        for query in ["the", *self._store.with_name("queries.txt").read_text(encoding="utf-8").splitlines()]:
            self._page.toolbar.search.selectAll()
            taken += [
                self._until_rows(partial(QTest.keyClick, self._page.toolbar.search, key)) for key in query
            ]
        self.taken["Keystroke to results, p95"] = quantiles(taken, n=20)[-1]
        self.taken["Keystroke to results, for the commonest word"] = taken[2]
        self._until_idle(self._page.show_all)

    def scroll(self) -> None:
        bar = self._table.verticalScrollBar()
        for position in range(200):
            bar.setValue(bar.value() + 90 if position % 10 else bar.maximum() * position // 200)
            wait(lambda: True)

    def sort(self) -> None:
        for section, name in enumerate(("text", "kind", "fidelity", "date")):
            click = partial(self._table.header.sectionClicked.emit, section)
            self.taken[f"Sort by {name}, to the first rows"] = median(
                self._until_rows(click) for _ in range(3)
            )
        self._until_idle(self._page.show_all)

    def select_all(self) -> None:
        self._until_idle(self._table.selectAll)
        self._until_idle(self._window.session.refresh)
        self._until_idle(partial(self._table.go_to_row, 0))

    def switch_pages(self) -> None:
        for name in reversed(self._window.sidebar.pages):
            taken = self._until_idle(partial(self._window.show_page, name))
            if name in ("timeline", "review", "activity"):
                self.taken[f"{name.capitalize()} drawn"] = taken

    def change(self) -> None:
        window, pane, said = self._window, self._page.pane, []
        window.session.said.connect(said.append)

        def writing(begin: Callable[[], object]) -> None:
            self._until_idle(begin)
            pane.editor.text.setPlainText(f"Wording number {len(said)}")

        def once(prepare: Callable[[], object], act: Callable[[], object]) -> tuple[float, float]:
            self._until_idle(prepare)
            before = len(said)
            confirmed = seconds(lambda: (act(), wait(lambda: len(said) > before)))
            return confirmed, confirmed + seconds(self.settle)

        for work, steps in {
            "Remember": (partial(writing, window.new_memory), pane.editor.save),
            "Edit": (partial(writing, pane.edit), pane.editor.save),
            "Undo": (self.settle, window.session.undo),
            "Approve": (partial(window.show_page, "review"), window.page_named("review").pane.approve),
        }.items():
            confirmed, redrawn = map(median, zip(*(once(*steps) for _ in range(5)), strict=True))
            self.taken |= {f"{work}, until confirmed": confirmed, f"{work}, until all is redrawn": redrawn}
        window.show_page("memories")

    def import_more(self) -> None:
        """The window then consolidates what came in."""
        self._until_idle(partial(self._window.commands.take, [self._store.with_name("more.jsonl")]))

    def back_up(self) -> None:
        """The part `files` has set backups up."""
        self._until_idle(self._window.commands.back_up)


def idle_share() -> float:
    loop, started = QEventLoop(), time.process_time()
    QTimer.singleShot(_IDLE_SECONDS * 1000, loop.quit)
    loop.exec()
    return (time.process_time() - started) / _IDLE_SECONDS


def main(store: Path, size: int, seed: int) -> None:
    application = app.create_application(headless_will_do=True)  # which also sets Qt's platform for children
    empty = until_shown(*_LAUNCH, store.with_name("empty.db"))
    report("Launch on an empty store, beside a bare window", size, empty, until_shown("-c", bare.WINDOW))
    report("Launch to first rows, beside that", size, until_shown(*_LAUNCH, store), empty)
    window = app.open_window(store)
    user = User(window, store)
    wait(lambda: window.memories.table.keys)
    user.settle()
    report("Idle, share of a core", size, idle_share(), shown="{:.2%}".format)
    stalls = Stalls()
    for doing, work in {
        "typing": user.type,
        "scrolling": user.scroll,
        "sorting": user.sort,
        "selecting all": user.select_all,
        "switching pages": user.switch_pages,
        "making changes": user.change,
        "importing and consolidating": user.import_more,
        "backing up": user.back_up,
    }.items():
        user.settle()
        report(f"Longest stall while {doing}", size, stalls.during(work))
        if work == user.import_more:
            report("Peak memory so far", size, peak_memory(), shown=megabytes)
    report("Peak memory with the backup", size, peak_memory(), shown=megabytes)
    user.type()  # again, since the timer that finds stalls competes with the queries for the GIL
    user.sort()
    for work, taken in user.taken.items():
        report(work, size, taken)
    window.session.close()
    application.shutdown()


if __name__ == "__main__":
    main(*arguments())
