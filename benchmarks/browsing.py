"""The queries behind the window's lists: every key of a view, in order."""

from contextlib import closing
from functools import partial
from pathlib import Path

from benchmarks import bare
from benchmarks.timing import arguments, report, seconds
from memgui.memories import browsing
from memgui.memories.timeline import timeline
from memgui.model import CLI_USER, Query
from memgui.store.opening import open_store


def main(path: Path, size: int, seed: int) -> None:
    views = {
        "Sort by date": (Query(), "ORDER BY created_at DESC"),
        "Sort by kind": (Query(sort="kind"), "ORDER BY kind"),
        "Sort by fidelity": (Query(sort="fidelity"), "ORDER BY created_at || ''"),
        "Sort by text": (Query(sort="text"), "ORDER BY substr(text, 1, 40) COLLATE NOCASE"),
        "Sort by fading date": (Query(sort="fades"), "ORDER BY created_at || ''"),
        "Filter by the commonest kind": (Query(kind="fact"), "WHERE kind = 'fact' ORDER BY created_at DESC"),
        "List as of an earlier moment": (Query(as_of=size), "ORDER BY created_at DESC"),
    }
    with open_store(path, CLI_USER) as store, closing(bare.Notes(bare.beside(path))) as notes:
        for work, (query, clause) in views.items():
            ours = seconds(partial(browsing.matches, store, query), 3)
            report(work, size, ours, seconds(partial(notes.ids, clause), 3))
        report(
            "Search for the commonest word",
            size,
            seconds(partial(browsing.find, store, Query(text="the"), 10), 3),
            seconds(partial(notes.search, "the"), 3),
        )
        report("Timeline's figures", size, seconds(partial(timeline, store, Query()), 3))


if __name__ == "__main__":
    main(*arguments())
