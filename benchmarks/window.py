"""The window: time until results are painted, and the longest stall of the GUI thread."""

import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import quantiles

from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtTest import QTest

from benchmarks import data
from benchmarks.timing import report, seconds
from memgui.gui import app


class Stalls:
    """A timer that should fire every millisecond. The longest gap is the longest stall."""

    def __init__(self) -> None:
        self._longest, self._last = 0.0, time.perf_counter()
        self._timer = QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)
        self._timer.start()

    def _tick(self) -> None:
        now = time.perf_counter()
        self._longest, self._last = max(self._longest, now - self._last), now

    def during(self, work: Callable[[], object]) -> float:
        self._longest, self._last = 0.0, time.perf_counter()
        work()
        return self._longest


def wait(condition: Callable[[], object]) -> None:
    loop, timer = QEventLoop(), QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: condition() and loop.quit())
    timer.start()
    loop.exec()


def main(store: Path, size: int, seed: int) -> None:
    application = app.create_application(headless_will_do=True)
    started = time.perf_counter()
    window = app.open_window(store, unattended=True)
    page, stalls = window.memories, Stalls()
    wait(lambda: page.table.keys)
    report("Window: first rows, once Qt is loaded", size, time.perf_counter() - started)

    def settle() -> None:
        for _ in range(3):
            wait(lambda: window.session.idle)

    results: list[str] = []
    page.counted.connect(results.append)
    keystrokes: list[float] = []

    def press(key: str) -> None:
        results.clear()
        QTest.keyClick(page.toolbar.search, key)
        wait(lambda: results)

    def search() -> None:
        for query in ["the", *data.queries(seed, 8)]:
            page.toolbar.search.selectAll()
            for key in query:
                keystrokes.append(seconds(partial(press, key)))
                settle()
        page.show_all()
        settle()

    def browse() -> None:
        bar = page.table.verticalScrollBar()
        for position in range(200):
            bar.setValue(bar.value() + 90 if position % 10 else bar.maximum() * position // 200)
            wait(lambda: True)
        page.table.selectAll()
        for column in range(4):
            settle()
            page.table.header.sectionClicked.emit(column)
        settle()

    def draw_timeline() -> None:
        window.show_page("timeline")
        wait(lambda: window.timeline.chart)

    def import_more() -> None:
        window.commands.take([store.with_name("more.jsonl")])
        settle()

    settle()
    typing = stalls.during(search)
    report("Window: keystroke to results, p95", size, quantiles(keystrokes, n=20)[-1])
    report("Window: longest stall while typing", size, typing)
    report("Window: longest stall while scrolling, selecting all, sorting", size, stalls.during(browse))
    report("Window: Timeline drawn", size, seconds(draw_timeline))
    window.show_page("memories")
    data.write_records(store.with_name("more.jsonl"), min(size, 50_000), seed + 2)
    settle()
    report("Window: longest stall during an import", size, stalls.during(import_more))
    window.close()
    application.shutdown()


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]))
