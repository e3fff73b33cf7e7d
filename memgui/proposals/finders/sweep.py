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
        """What is approved automatically has to be found again for that."""
        return self.only_new and kind not in config.read(self.store).review.auto_approve

    def each(self, shortlist: Shortlist) -> Iterator[Record]:
        listed = self._listed(shortlist, whole=1)
        for start in range(0, len(listed), _AT_ONCE):
            yield from self._load(shortlist, listed[start : start + _AT_ONCE])

    def groups(
        self, shortlist: Shortlist, at_least: int = 1, *, by_topic: bool = False
    ) -> Iterator[list[Record]]:
        """Each of one project, and small enough to read. A full one that is waiting stays together."""
        listed = self._listed(shortlist, whole=_GROUP_AT_MOST)
        sizes = Counter(one.waiting_in for one in listed)
        groups: dict[object, list[Shortlisted]] = defaultdict(list)
        for one in listed:
            full = one.waiting_in if sizes[one.waiting_in] == _GROUP_AT_MOST else None
            groups[one.scope, one.namespace, by_topic and one.topic, full].append(one)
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
        sizes = Counter(one.waiting_in for one in listed)
        return [one for one in listed if one.waiting_in is None or sizes[one.waiting_in] < whole]

    def _load(self, shortlist: Shortlist, listed: list[Shortlisted]) -> list[Record]:
        """Without those that have been recalled or changed since, and no longer belong on the list."""
        self.progress.report(_LOOKING)
        with self.store.read() as tx:
            return shortlists.load(tx, shortlist._replace(keys=[one.key for one in listed]), self.query)
