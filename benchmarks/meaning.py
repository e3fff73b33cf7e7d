"""Search and consolidation with the model on. A process of its own, so that its peak memory is its own."""

import sys
from functools import partial
from pathlib import Path
from statistics import quantiles

import memgui
from benchmarks import data
from benchmarks.timing import arguments, megabytes, peak_memory, report, seconds
from memgui import meaning
from memgui.model import CLI_USER
from memgui.proposals.consolidate import consolidate
from memgui.store.opening import open_store


def main(path: Path, size: int, seed: int, model: Path) -> None:
    with open_store(path, CLI_USER) as store:
        memory = memgui.Memory(store)
        report("Embed everything", size, seconds(partial(meaning.index, store, model)))
        memory.search("warm up")
        taken = [seconds(partial(memory.search, query)) for query in data.queries(seed)]
        report("Search with meaning, p95", size, quantiles(taken, n=20)[-1])
        report("Consolidate with meaning, in full", size, seconds(partial(consolidate, store)))
        report("Its peak memory", size, peak_memory(), shown=megabytes)
        memory.import_files(data.write_records(path.with_name("hundred.jsonl"), 100, seed + 3))
        meaning.catch_up(store)
    with open_store(path, CLI_USER) as store:  # as a new process would, it reads the vectors again
        report("Consolidate 100 new memories", size, seconds(partial(consolidate, store, "incremental")))


if __name__ == "__main__":
    main(*arguments(), Path(sys.argv[4]))
