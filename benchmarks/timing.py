"""Timing, and printing a result beside its baseline."""

import re
import resource
import sys
import time
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from statistics import median


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The median of some runs."""
    taken = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        taken.append(time.perf_counter() - started)
    return median(taken)


def each(work: Callable[[str], object], given: Iterable[str]) -> float:
    """The median over some inputs."""
    return median(seconds(partial(work, one)) for one in given)


def peak_memory() -> int:
    """Of this process, in bytes."""
    if sys.platform == "linux":  # there `ru_maxrss` starts at the parent's
        return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def duration(value: float) -> str:
    if value >= 1:
        return f"{value:.{2 if value < 10 else 1}f} s"
    return f"{value * 1000:.{2 if value < 0.001 else 1 if value < 0.01 else 0}f} ms"


def megabytes(value: float) -> str:
    return f"{value / 1e6:.{1 if value < 1e7 else 0}f} MB"


def heading() -> None:
    print("| Work | Records | memgui | Baseline | Ratio |\n|---|--:|--:|--:|--:|", flush=True)


def report(
    work: str, size: int, ours: float, baseline: float | None = None, shown: Callable[[float], str] = duration
) -> None:
    beside = " | "
    if baseline:
        ratio = ours / baseline
        beside = f"{shown(baseline)} | {ratio:.{2 if ratio < 0.1 else 1 if ratio < 10 else 0}f}×"
    print(f"| {work} | {size:,} | {shown(ours)} | {beside} |", flush=True)


def arguments() -> tuple[Path, int, int]:
    """The store, its number of records and the seed, as `python -m benchmarks` gives them to each part."""
    return Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
