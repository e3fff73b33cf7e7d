"""Times memgui through each interface, and prints the tables of docs/performance.md."""

import argparse
import compileall
import os
import secrets
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import memgui
from benchmarks import timing

# Each is a process of its own, so that its memory is its own. They share one store, in this order.
PARTS = ("loading", "browsing", "files", "upkeep", "interfaces", "window")

Row = list[str]


def run(part: str, store: Path, *given: object) -> Iterator[Row]:
    home = {"HOME": str(store.parent), "USERPROFILE": str(store.parent)}
    command = [sys.executable, "-m", f"benchmarks.{part}", store, *map(str, given)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8", env=os.environ | home) as child:
        for line in child.stdout:
            print(line, end="", flush=True)
            yield [cell.strip() for cell in line.split("|")[1:-1]]
    if child.returncode:
        sys.exit(f"The part “{part}” failed.")


def print_by_size(rows: list[Row], sizes: list[int]) -> None:
    cells: dict[str, dict[str, str]] = defaultdict(dict)
    for work, size, ours, _, ratio in rows:
        cells[work][size] = f"{ours} ({ratio})" if ratio else ours
    columns = [f"{size:,}" for size in sizes]
    print(f"\n| Work | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for work, by_size in cells.items():
        print(f"| {work} | {' | '.join(by_size.get(size, '') for size in columns)} |")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1000, 100_000, 1_000_000])
    parser.add_argument("--seed", default="1", help="a number, or “fresh”")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--model", type=Path, help="a folder with the model: times meaning, up to 100,000")
    given = parser.parse_args()
    seed = secrets.randbelow(10**6) if given.seed == "fresh" else int(given.seed)
    compileall.compile_dir(Path(memgui.__file__).parent, quiet=1)  # as installing does
    print(f"Seed {seed}\n")
    timing.heading()
    wanted = {"loading", *given.only, *(("files", "upkeep") if "window" in given.only else ())}
    rows: dict[str, list[Row]] = defaultdict(list)
    for size in given.sizes:
        with tempfile.TemporaryDirectory() as folder:
            store = Path(folder, "memgui.db")
            for part in PARTS:
                if part in wanted:
                    rows[part] += run(part, store, size, seed)
            if given.model and size <= 100_000:
                rows["meaning"] += run("meaning", store, size, seed, given.model.resolve())
    for part_rows in rows.values():
        print_by_size(part_rows, given.sizes)


if __name__ == "__main__":
    main()
