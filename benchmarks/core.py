"""The Python API and the command line."""

import subprocess
import sys
from contextlib import closing
from functools import partial
from pathlib import Path
from statistics import median

from pysqlite3 import dbapi2 as sqlite

import memgui
from benchmarks import bare, data
from benchmarks.timing import report, seconds
from memgui import browsing, editing
from memgui.lifecycle.timeline import timeline
from memgui.model import CLI_USER, Query
from memgui.store.database import Store
from memgui.store.opening import open_store


def python(*arguments: object) -> None:
    subprocess.run([sys.executable, *map(str, arguments)], check=True, stdout=subprocess.DEVNULL)


def open_list(path: Path) -> None:
    with open_store(path, CLI_USER) as store:
        browsing.load(store, browsing.matches(store, Query()).keys[:40])


def small_changes(memory: memgui.Memory, size: int) -> None:
    ids = iter([record.id for record in memory.list(42)[21:]])
    report("Edit", size, seconds(lambda: memory.edit(next(ids), text="Another wording"), 21))
    report("Undo", size, seconds(memory.undo, 21))


def bulk_change(store: Store, size: int) -> None:
    keys = browsing.matches(store, Query()).keys[:10_000]
    archive = partial(editing.change_all, store, keys, editing.archiving())
    report("Archive up to 10,000 memories", size, seconds(archive))
    report("Undo that", size, seconds(partial(editing.undo, store)))


def run(folder: Path, size: int, seed: int, *, consolidating: bool = True) -> Path:
    """Returns the store that it filled."""
    source = data.write_records(folder / "records.jsonl", size, seed)
    ours, theirs = folder / "memgui.db", folder / "bare.db"
    with memgui.open(folder / "warm-up.db") as memory:  # so that no module loads while the clock runs
        memory.import_files(data.write_records(folder / "few.jsonl", 10, seed))
    with memgui.open(ours) as memory:
        report(
            "Import JSON Lines",
            size,
            seconds(partial(memory.import_files, source)),
            seconds(partial(bare.load, theirs, source)),
        )
    report(
        "Size on disk",
        size,
        ours.stat().st_size,
        theirs.stat().st_size,
        lambda value: f"{value / 1e6:.1f} MB",
    )
    report(
        "Open and list",
        size,
        seconds(partial(open_list, ours), 5),
        seconds(partial(bare.open_list, theirs), 5),
    )

    queries = data.queries(seed)
    with open_store(ours, CLI_USER) as store, closing(sqlite.connect(str(theirs))) as connection:
        memory = memgui.Memory(store)
        searches = (memory.search, partial(bare.search, connection))
        report(
            "Search, median",
            size,
            *(median(seconds(partial(search, one), 3) for one in queries) for search in searches),
        )
        report(
            "Search for the commonest word",
            size,
            *(seconds(partial(search, "the"), 3) for search in searches),
        )
        command = partial(python, "-m", "memgui", "search", queries[0], "--store", ours)
        report(
            "`memgui search`",
            size,
            seconds(command, 5),
            seconds(partial(python, "-c", "import sqlalchemy"), 5),
        )
        report("`memgui --help`", size, seconds(partial(python, "-m", "memgui", "--help"), 5))
        memory.backup(passphrase="benchmark")  # the one time that Argon2 runs
        report("Backup", size, seconds(memory.backup, 3), seconds(partial(bare.back_up, ours, folder), 3))
        memory.tick()
        report("Tick with nothing due", size, seconds(memory.tick, 21))
        report("Remember", size, seconds(partial(memory.remember, "One more memory"), 21))
        small_changes(memory, size)
        bulk_change(store, size)
        for sort in ("text", "kind", "fidelity"):
            report(f"Sort by {sort}", size, seconds(partial(browsing.matches, store, Query(sort=sort)), 3))
        report("Filter by kind", size, seconds(partial(browsing.matches, store, Query(kind="decision")), 3))
        report("Timeline's figures", size, seconds(partial(timeline, store, Query()), 3))
        if consolidating:
            report("Consolidate by words", size, seconds(memory.consolidate))
        report("Forget one memory", size, seconds(lambda: memory.forget(memory.list(1)[0].id, confirm=True)))
    return ours
