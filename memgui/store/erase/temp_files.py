"""Keeps track of half-written files outside the store, so that a crash leaves no memory text in them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from memgui.store.database import Store
from memgui.util import files

_NOTES = "writing-*"
_LOCK = "writing.lock"


@contextmanager
def written_whole(store: Store, path: Path, *, replace: bool = False) -> Iterator[BinaryIO]:
    """Write a file that appears complete or not at all, as `files.written_whole` does.

    Its temporary name is noted before anything is written under it, so that `sweep` can find it.
    """
    with files.locked(store.private / _LOCK):
        try:
            with files.written_whole(path, replace=replace) as stream:
                with files.create_private(store.private / _NOTES.replace("*", os.urandom(8).hex())) as note:
                    note.write(os.fsencode(Path(stream.name).absolute()))
                    note.flush()
                    os.fsync(note.fileno())
                yield stream
        finally:
            _remove_noted(store)


def sweep(store: Store) -> None:
    """Remove the half-written files that a crashed process left."""
    if any(store.private.glob(_NOTES)):
        with files.locked(store.private / _LOCK, wait=False) as free:
            if free:
                _remove_noted(store)


def _remove_noted(store: Store) -> None:
    for note in store.private.glob(_NOTES):
        with suppress(OSError, ValueError):
            partial = Path(os.fsdecode(note.read_bytes()))
            if partial.suffix == ".partial":
                partial.unlink(missing_ok=True)
            if partial.parent.is_dir():  # else its drive may come back
                note.unlink()
