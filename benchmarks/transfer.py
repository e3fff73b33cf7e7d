"""python -m benchmarks.transfer [--sizes N ...]: backups, exports and imports."""

import argparse
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import memgui
from benchmarks import bare, data, timing
from benchmarks.timing import report, seconds
from memgui.backup.keys import BackupKey

_PEAK = """
import pathlib, re, sys, memgui, memgui.backup.create
def peak():
    return int(re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1]) * 1024
with memgui.open(sys.argv[1]) as memory:
    before = peak()
    memory.backup()
    print(peak() - before)
"""


def megabytes(value: float) -> str:
    return f"{value / 1e6:.0f} MB"


def run(folder: Path, size: int, formats: bool) -> None:
    path, source = folder / "memgui.db", data.write_records(folder / "records.jsonl", size, 1)
    with memgui.open(path) as memory:
        loading = seconds(partial(memory.import_files, source))
        memory.backup(passphrase="benchmark")
        report("Backup", size, seconds(memory.backup, 5), seconds(partial(bare.back_up, path, folder), 5))
        if sys.platform == "linux":
            peak = int(subprocess.check_output([sys.executable, "-c", _PEAK, path]))
            report(
                "Backup: added memory, beside the store's size", size, peak, path.stat().st_size, megabytes
            )
        for name in ("jsonl", "csv", "cma", "review", "audit") if formats else ():
            report(f"Export {name}", size, seconds(partial(memory.export, folder / name, name)), loading)
            with memgui.open(path if name == "review" else folder / f"{name}.db") as other:
                report(f"Import {name}", size, seconds(partial(other.import_files, folder / name)), loading)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[20_000, 100_000, 300_000])
    parser.add_argument(
        "--formats-at", type=int, default=20_000, help="The size at which formats are timed too."
    )
    arguments = parser.parse_args()
    timing.heading()
    report("Argon2, once at set-up", 0, seconds(partial(BackupKey.create, "benchmark")))
    for size in arguments.sizes:
        with tempfile.TemporaryDirectory() as scratch:
            run(Path(scratch), size, size == arguments.formats_at)
