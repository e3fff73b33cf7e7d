"""python -m benchmarks [--sizes N ...] [--seed N]: prints the table of docs/performance.md."""

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks import core, timing

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1000, 100_000])
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--model", type=Path, help="a folder with the model; without it, meaning is not timed"
    )
    parser.add_argument("--skip-consolidation", action="store_true", help="at a million it takes minutes")
    arguments = parser.parse_args()
    timing.heading()
    for size in arguments.sizes:
        with tempfile.TemporaryDirectory() as folder:
            store = core.run(
                Path(folder), size, arguments.seed, consolidating=not arguments.skip_consolidation
            )
            given = [store, str(size), str(arguments.seed)]
            if arguments.model:  # on a copy, since it adds vectors and proposals
                copy = shutil.copy(store, store.with_name("meaning.db"))
                subprocess.run(
                    [sys.executable, "-m", "benchmarks.meaning", copy, *given[1:], arguments.model],
                    check=True,
                )
            subprocess.run([sys.executable, "-m", "benchmarks.window", *given], check=True)
