"""Backup, restore and export."""

from functools import partial
from pathlib import Path

import memgui
from benchmarks import bare
from benchmarks.timing import arguments, megabytes, peak_memory, report, seconds
from memgui.backup.keys import BackupKey

_PASSPHRASE = "benchmark"
_OTHER_FORMATS_UP_TO = 100_000


def main(path: Path, size: int, seed: int) -> None:
    with memgui.open(path, actor="user") as memory:
        plain = seconds(partial(bare.export, bare.beside(path), path.with_name("bare.jsonl")))
        others = ("cma", "csv", "markdown", "review", "html", "audit") if size <= _OTHER_FORMATS_UP_TO else ()
        for name in ("jsonl", *others):
            report(f"Export {name}", size, seconds(partial(memory.export, path.with_name(name), name)), plain)
            if name == "jsonl":
                report("Its peak memory", size, peak_memory(), shown=megabytes)
        made = memory.backup(path.with_name("backups"), _PASSPHRASE)  # the set-up
        with memgui.open(path.with_name("restored.db"), actor="user") as other:
            restoring = seconds(partial(other.restore, made, _PASSPHRASE))
        snapshot = seconds(partial(bare.back_up, path, path.parent), 3)
        report("Backup", size, seconds(memory.backup, 3), snapshot)
        report("Restore into a new store", size, restoring, snapshot)
        report("Of that, deriving the key", size, seconds(partial(BackupKey.create, _PASSPHRASE)))


if __name__ == "__main__":
    main(*arguments())
