"""Notices changes to linked sources by their stamps alone. That works on any drive, and holds no handle."""

from pathlib import Path

from memgui.formats.agents import FORMATS
from memgui.sources import reading, syncing
from memgui.store import links
from memgui.store.database import Store
from memgui.store.links import Link

EVERY_SECONDS = 1.0


class Watch:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._stamps: dict[Link, dict[str, str | None]] = {}
        self._sizes: dict[int, int] = {}

    def changed(self) -> list[int]:
        """The sources to sync. They count as seen from here on, so sync them after this call."""
        self._stamps = {link: self._stamps.get(link, {}) for link in syncing.active(self._store)}
        found = []
        for link, stamps in self._stamps.items():
            database = FORMATS[link.format].medium == "database"
            if not stamps or any(
                reading.stamp(path, database=database) != old for path, old in stamps.items()
            ):
                self._stamps[link] = self._look(link, database)
                found.append(link.id)
            elif syncing.released(self._store, link):
                found.append(link.id)
        return found

    def _look(self, link: Link, database: bool) -> dict[str, str | None]:
        # A folder's own stamp tells of new files, so it must be older than the listing.
        stamps = {link.path: reading.stamp(link.path, database=database)}
        try:
            stamps |= {
                one: reading.stamp(one) for one in reading.listing(FORMATS[link.format], Path(link.path))[1]
            }
            files = reading.listing(FORMATS[link.format], Path(link.path))[0]
        except OSError:
            files = []
        stamps |= {one: reading.stamp(one, database=database) for one in files}
        with self._store.read() as tx:
            known = links.files_of(tx, link.id)
        news = [
            (stamps[one], known.get(one))
            for one in files
            if one not in known or known[one].stamp != stamps[one]
        ]
        sizes = (int(stamp.split()[0]) - ((file and file.read_to) or 0) for stamp, file in news if stamp)
        self._sizes[link.id] = sum(sizes)
        return stamps

    def unread_bytes(self, link_ids: list[int]) -> int:
        return sum(self._sizes.get(one, 0) for one in link_ids)
