"""Fills the store and the bare database that the other parts use."""

import random
from functools import partial
from pathlib import Path

import memgui
from benchmarks import bare, data
from benchmarks.timing import arguments, megabytes, peak_memory, report, seconds
from memgui.memories import browsing, editing
from memgui.model import CLI_USER, Query
from memgui.store import config
from memgui.store.opening import open_store

_EDITED_SHARE = 0.02


def main(path: Path, size: int, seed: int) -> None:
    source = data.write_records(path.with_name("records.jsonl"), size, seed)
    with memgui.open(path.with_name("warm-up.db")) as memory:  # so that no module loads while the clock runs
        memory.import_files(data.write_records(path.with_name("few.jsonl"), 10, seed))
    with memgui.open(path) as memory:
        ours = seconds(partial(memory.import_files, source))
    peak = peak_memory()
    report("Import JSON Lines", size, ours, seconds(partial(bare.load, bare.beside(path), source)))
    report("Its peak memory", size, peak, shown=megabytes)
    report("Size on disk", size, path.stat().st_size, bare.beside(path).stat().st_size, megabytes)
    # For the window, whose memory is not to include making them.
    data.write_records(path.with_name("more.jsonl"), min(size, 50_000), seed + 2)
    path.with_name("queries.txt").write_text("\n".join(data.queries(seed, 12)), encoding="utf-8")
    with open_store(path, CLI_USER) as store:
        keys = random.Random(seed).sample(browsing.matches(store, Query()).keys, int(size * _EDITED_SHARE))
        rewording = editing.Bulk("Reword {}", "Reworded {}", lambda one: {"text": f"{one.text} again"})
        editing.change_all(store, keys, rewording)
        # Otherwise the window and the servers would start these while something else is timed.
        config.save(store, {f"every_hours.{job}": 0 for job in ("consolidate", "dream", "backup")})


if __name__ == "__main__":
    main(*arguments())
