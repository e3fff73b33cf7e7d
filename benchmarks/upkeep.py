"""Work on many memories at once. It leaves proposals for the later parts to approve."""

from functools import partial
from pathlib import Path

import memgui
from benchmarks.timing import arguments, megabytes, peak_memory, report, seconds
from memgui.memories import browsing, editing
from memgui.model import CLI_USER, Query
from memgui.proposals.consolidate import consolidate
from memgui.store.opening import open_store


def main(path: Path, size: int, seed: int) -> None:
    with open_store(path, CLI_USER) as store:
        memory = memgui.Memory(store)
        keys = browsing.matches(store, Query()).keys[:10_000]
        archive = partial(editing.change_all, store, keys, editing.archiving())
        report("Archive up to 10,000 memories", size, seconds(archive))
        report("Undo that", size, seconds(memory.undo))
        memory.tick()
        report("Tick with nothing due", size, seconds(memory.tick, 21))
        report("Consolidate by words", size, seconds(partial(consolidate, store)))
        report("Its peak memory", size, peak_memory(), shown=megabytes)
        memory.remember("One more memory")
        report(
            "Consolidate again, after one change", size, seconds(partial(consolidate, store, "incremental"))
        )
        report("Dream", size, seconds(memory.dream))
        report("Forget one memory", size, seconds(lambda: memory.forget(memory.list(1)[0].id, confirm=True)))


if __name__ == "__main__":
    main(*arguments())
