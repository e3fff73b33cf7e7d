"""Reading a shortlist a little at a time."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from msgspec import Struct

from memgui.model import ProposalKind, Query, Record
from memgui.store import config
from memgui.store.database import Store
from memgui.store.review import shortlists
from memgui.store.review.shortlists import Shortlist, Shortlisted
from memgui.util.progress import Progress

_GROUP_AT_MOST = 200
_AT_ONCE = 1000
_LOOKING = "Looking for what is outdated or unused"


class Sweep(Struct, frozen=True):
    """One run's look at the store."""

    store: Store
    query: Query
    progress: Progress
    only_new: bool
    """It need not find again what is in the queue already."""

    def skips_waiting(self, kind: ProposalKind) -> bool:
        """Whether to pass over what waits already. What is approved automatically must be found again."""
        return self.only_new and kind not in config.read(self.store).review.auto_approve

    def each(self, shortlist: Shortlist) -> Iterator[Record]:
        listed = self._listed(shortlist, whole=1)
        for start in range(0, len(listed), _AT_ONCE):
            yield from self._load(shortlist, listed[start : start + _AT_ONCE])

    def groups(
        self, shortlist: Shortlist, at_least: int = 1, *, by_topic: bool = False
    ) -> Iterator[list[Record]]:
        """The shortlist in small groups, each of one project. A full one that waits stays together."""
        listed = self._listed(shortlist, whole=_GROUP_AT_MOST)
        sizes = Counter(row.waiting_in for row in listed)
        groups: dict[object, list[Shortlisted]] = defaultdict(list)
        for row in listed:
            full = row.waiting_in if sizes[row.waiting_in] == _GROUP_AT_MOST else None
            groups[row.scope, row.namespace, by_topic and row.topic, full].append(row)
        for group in (group for group in groups.values() if len(group) >= at_least):
            for start in range(0, len(group), _GROUP_AT_MOST):
                if len(records := self._load(shortlist, group[start : start + _GROUP_AT_MOST])) >= at_least:
                    yield records

    def _listed(self, shortlist: Shortlist, whole: int) -> list[Shortlisted]:
        """`whole` is the size of a waiting proposal to which nothing could be added."""
        self.progress.report(_LOOKING)
        with self.store.read() as tx:
            listed = shortlists.listed(tx, shortlist, self.query)
        if not self.skips_waiting(shortlist.kind):
            return listed
        sizes = Counter(row.waiting_in for row in listed)
        return [row for row in listed if row.waiting_in is None or sizes[row.waiting_in] < whole]

    def _load(self, shortlist: Shortlist, listed: list[Shortlisted]) -> list[Record]:
        """Without those that have been recalled or changed since, and no longer belong on the list."""
        self.progress.report(_LOOKING)
        with self.store.read() as tx:
            return shortlists.load(tx, shortlist._replace(keys=[row.key for row in listed]), self.query)
