"""Linked sources in the Python API: what `Memory.sources()` returns."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from memgui.memories import browsing
from memgui.model import Outcome
from memgui.sources import discovery, linking, status
from memgui.sources.sync import syncing
from memgui.sources.writeback import put_back, save_to, writing
from memgui.store.database import Store

PathLike = str | os.PathLike[str]


class Sources:
    """Whatever writes to a file needs a store that was opened with `actor="user"`."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def discover(self, *projects: PathLike) -> Sequence[discovery.Candidate]:
        return discovery.discover(self._store, map(Path, projects))

    def add(self, *paths: PathLike) -> Outcome:
        return linking.add(self._store, map(Path, paths))

    def remove(self, path: PathLike) -> Outcome:
        return linking.remove(self._store, Path(path))

    def resume(self, path: PathLike) -> Outcome:
        return linking.resume(self._store, Path(path))

    def move(self, old: PathLike, new: PathLike) -> Outcome:
        return linking.move(self._store, Path(old), Path(new))

    def sync(self) -> Sequence[status.SourceStatus]:
        syncing.sync(self._store)
        return self.list()

    def write_back(
        self, *ids: str, overwrite: bool = False, dry_run: bool = False
    ) -> Sequence[writing.Draft]:
        """Write the waiting changes, or those of these memories. Returns each file's difference."""
        drafts = writing.preview(self._store, self._whole(ids), overwrite=overwrite)
        if not dry_run:
            writing.write(self._store, drafts, overwrite=overwrite)
        return drafts

    def discard(self, *ids: str) -> Outcome:
        return writing.discard(self._store, self._whole(ids))

    def save_to(self, record_id: str, path: PathLike) -> Outcome:
        return save_to.save_to(self._store, record_id, Path(path))

    def versions(self, path: PathLike) -> Sequence[put_back.ListedVersion]:
        return put_back.versions(self._store, Path(path))

    def put_back(
        self,
        path: PathLike,
        version: int | None = None,
        *,
        overwrite: PathLike | Iterable[PathLike] = (),
        dry_run: bool = False,
    ) -> Sequence[put_back.Return]:
        """Make missing and wiped files again. Others that differ are `left`, unless `overwrite` has them."""
        named = [overwrite] if isinstance(overwrite, str | os.PathLike) else overwrite
        found = put_back.preview(self._store, Path(path), version, map(Path, named))
        if not dry_run:
            put_back.put_back(self._store, found)
        return found

    def _whole(self, ids: Sequence[str]) -> set[str] | None:
        return {browsing.resolve(self._store, record_id) for record_id in ids} or None

    def list(self) -> Sequence[status.SourceStatus]:
        return status.standings(self._store)
