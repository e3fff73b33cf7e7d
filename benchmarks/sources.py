"""python -m benchmarks.sources: linking, syncing and watching a memory folder."""

import tempfile
import time
from functools import partial
from pathlib import Path

from benchmarks import timing
from benchmarks.timing import report, seconds
from memgui.model import CLI_USER
from memgui.sources import linking, watching
from memgui.sources.sync import syncing
from memgui.store.opening import open_store

FILES = 2000


def run(root: Path) -> None:
    (folder := root / "memory").mkdir()
    for number in range(FILES):
        front = f"---\nname: note-{number}\ndescription: Service {number}\ntype: project\n---\n"
        (folder / f"note-{number}.md").write_text(f"{front}Service {number} listens on port {number}.\n")
    (folder / "MEMORY.md").write_text("".join(f"- [Note](note-{one}.md) — port\n" for one in range(FILES)))
    with open_store(root / "memgui.db", CLI_USER) as store:
        report("Link a folder", FILES, seconds(partial(linking.add, store, [folder])))
        report("Sync, nothing changed", FILES, seconds(partial(syncing.sync, store), 3))
        (folder / "note-7.md").write_text("Service 7 has moved.\n")
        report("Sync, one file changed", FILES, seconds(partial(syncing.sync, store)))
        watch = watching.Watch(store)
        watch.changed()
        started = time.process_time()
        for _ in range(20):
            watch.changed()
        share = (time.process_time() - started) / 20 / watching.EVERY_SECONDS
        report("Idle watching, share of a core", FILES, share, shown="{:.2%}".format)


if __name__ == "__main__":
    timing.heading()
    with tempfile.TemporaryDirectory() as temporary:
        run(Path(temporary))
