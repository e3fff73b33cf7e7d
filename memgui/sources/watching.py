"""Notices changes to linked sources by their stamps alone. That works on any drive, and holds no handle."""

from pathlib import Path

from memgui.formats.agents import FORMATS
from memgui.sources.sync import reading, splitting, syncing
from memgui.store.database import Store
from memgui.store.sources import linked, stamps
from memgui.store.sources.linked import LinkedSource

EVERY_SECONDS = 1.0

_Stamps = dict[str, str | None]


class Watch:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._seen: dict[LinkedSource, _Stamps] = {}
        """The stamps of each source's files and folders at the last look."""
        self._sizes: dict[int, int] = {}
        self._last_seq: int | None = None

    def changed(self, *, transcripts: bool = True) -> list[int]:
        """The sources to sync. They count as seen from here on, so sync them after this call."""
        with self._store.read() as tx:
            active = [link for link in linked.every(tx) if not link.paused and link.format in FORMATS]
            # Only a change in the store can free a memory to follow its file.
            earlier_seq, self._last_seq = self._last_seq, tx.last_seq()
            held_up = stamps.links_held_up(tx) if earlier_seq != self._last_seq else set()
        self._seen = {link: self._seen.get(link, {}) for link in active}
        watched = [link for link in active if transcripts or FORMATS[link.format].medium != "log"]
        found = self._unread([link for link in watched if self._has_moved(link)])
        freed = (link.id for link in active if link.id in held_up and self._is_freed(link))
        return list(dict.fromkeys([*found, *freed]))

    def _is_freed(self, link: LinkedSource) -> bool:
        with self._store.read() as tx:
            can_split = bool(splitting.due(tx, link))
        return can_split or bool(syncing.released(self._store, link))

    def _has_moved(self, link: LinkedSource) -> bool:
        seen, database = self._seen[link], FORMATS[link.format].medium == "database"
        return not seen or any(reading.stamp(path, database=database) != old for path, old in seen.items())

    def _unread(self, moved: list[LinkedSource]) -> list[int]:
        """Those that no process has read as they are now."""
        if not moved:
            return []
        on_disk = {link: self._look(link) for link in moved}
        with self._store.read() as tx:
            stored = stamps.read(tx, (link.id for link in moved))
        found = []
        for link, files in on_disk.items():
            known = stored[link.id]
            self._sizes[link.id] = 0
            for path, stamp in (files or {}).items():
                read_at, read_to = known.get(path, (None, 0))
                if stamp != read_at:
                    self._sizes[link.id] += int(stamp.split()[0]) - read_to
            if link.problem or files != {path: read_at for path, (read_at, _) in known.items()}:
                found.append(link.id)
        return found

    def _look(self, link: LinkedSource) -> dict[str, str] | None:
        """The stamps of a source's files; None if they cannot be listed."""
        form, root = FORMATS[link.format], Path(link.path)
        database = form.medium == "database"
        # A folder's own stamp tells of new files, so it must be older than the listing.
        self._seen[link] = seen = {link.path: reading.stamp(link.path, database=database)}
        try:
            paths, folders = reading.listing(form, root)
            if folders:
                seen |= {folder: reading.stamp(folder) for folder in folders}
                paths = reading.listing(form, root)[0]
        except OSError:
            return None
        seen |= {path: reading.stamp(path, database=database) for path in paths}
        return {path: stamp for path in paths if (stamp := seen[path])}

    def unread_bytes(self, link_ids: list[int]) -> int:
        return sum(self._sizes.get(link_id, 0) for link_id in link_ids)
