"""Exports for an agent: never with secrets or credentials, and never over a file that exists."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from memgui.access import agent_reads
from memgui.errors import InvalidInputError
from memgui.model import Event
from memgui.store.backup import snapshot
from memgui.store.database import Store
from memgui.store.query import counting
from memgui.transfer import exporting
from memgui.transfer.file_formats import FORMATS
from memgui.transfer.selection import Reading, Selection
from memgui.util.progress import SILENT


def _selection(store: Store, file_format: str, filters: Mapping[str, Any]) -> tuple[Selection, int]:
    """With how many memories it holds back beyond those that the export counts itself."""
    selection = exporting.select(file_format, filters, journal=FORMATS[file_format].holds_journal)
    if FORMATS[file_format].holds != "history":
        return selection, 0
    # History also has the copies that were merged into a secret, which carry no label themselves.
    every = replace(selection.query, state="all", created_from=None, created_to=None)
    with store.read() as tx:
        left_out = counting.count(tx, every) - counting.count(tx, replace(every, without_secrets=True))
    return replace(selection, query=agent_reads.query("", filters)), left_out


def to_file(store: Store, file_format: str, path: str, filters: Mapping[str, Any]) -> exporting.Exported:
    if "\0" in path or not (target := Path(path).expanduser()).is_absolute():
        raise InvalidInputError("output_path must be an absolute path.")
    # Agents and tools read files by name, so an export must not be able to pose as one of theirs.
    if target.suffix != (suffix := FORMATS[file_format].suffix) or target.is_symlink():
        raise InvalidInputError(f"output_path must be a new file that ends in {suffix}.")
    selection, left_out = _selection(store, file_format, filters)
    exported = exporting.export(store, target, file_format, selection)
    return replace(exported, left_out=exported.left_out + left_out)


@contextmanager
def scratch_file(store: Store, name: str) -> Iterator[Path]:
    """A place for an archive on its way through a server."""
    with snapshot.scratch(store.private, SILENT) as folder:
        yield folder / name


def review_text(store: Store, filters: Mapping[str, Any]) -> tuple[str, exporting.Exported]:
    with scratch_file(store, "review.md") as path:
        exported = to_file(store, "review", str(path), filters)
        return path.read_text(encoding="utf-8"), exported


def events(store: Store, filters: Mapping[str, Any], limit: int) -> tuple[list[Event], int]:
    """The first events of an audit export, and how many memories it leaves out."""
    selection, left_out = _selection(store, "audit", filters)
    return list(islice(Reading(store, selection, SILENT).events(), limit)), left_out
