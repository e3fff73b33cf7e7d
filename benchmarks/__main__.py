"""python -m benchmarks [--sizes N ...] [--seed N]: prints the table of docs/performance.md."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks import core, timing

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1000, 100_000])
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    timing.heading()
    for size in arguments.sizes:
        with tempfile.TemporaryDirectory() as folder:
            store = core.run(Path(folder), size, arguments.seed)
            subprocess.run(
                [sys.executable, "-m", "benchmarks.window", store, str(size), str(arguments.seed)], check=True
            )
