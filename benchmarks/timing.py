"""Timing, and printing a result beside its baseline."""

import time
from collections.abc import Callable
from statistics import median


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The median of some runs."""
    taken = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        taken.append(time.perf_counter() - started)
    return median(taken)


def duration(value: float) -> str:
    return f"{value:.2f} s" if value >= 1 else f"{value * 1000:.{2 if value < 0.01 else 0}f} ms"


def heading() -> None:
    print("| Work | Records | memgui | Baseline | Ratio |\n|---|--:|--:|--:|--:|")


def report(
    work: str, size: int, ours: float, baseline: float | None = None, shown: Callable[[float], str] = duration
) -> None:
    beside = f"{shown(baseline)} | {ours / baseline:.1f}×" if baseline else " | "
    print(f"| {work} | {size:,} | {shown(ours)} | {beside} |", flush=True)
