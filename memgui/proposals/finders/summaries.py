"""Journal entries that have not been dreamed, grouped by session, topic and pauses."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from datetime import timedelta
from itertools import chain
from operator import itemgetter

from msgspec import field

from memgui.domain import phrases
from memgui.masking import knowing
from memgui.model import JournalEntry
from memgui.proposals.finders import summarise
from memgui.proposals.finders.sweep import Sweep
from memgui.store.records import journal
from memgui.store.review import shortlists
from memgui.store.review.findings import Details, Finding

_PAUSE = timedelta(minutes=45)
_TURNS_AT_MOST = 200

Group = list[JournalEntry]


class SummaryDetails(Details, frozen=True, omit_defaults=False):
    """Both are empty once a text has been changed in place, which moves the positions."""

    sentences: list[summarise.Span] = field(default_factory=list)
    facts: list[summarise.Span] = field(default_factory=list)


class Undreamed:
    """They are read a session at a time: once to learn how rare each word is, and again for the summaries."""

    def __init__(
        self,
        sweep: Sweep,
        session: str | None,
        readable: Callable[[JournalEntry], bool],
        max_groups: int | None,
    ) -> None:
        self._sweep, self._readable = sweep, readable
        states = ["approved", "rejected"]
        if sweep.skips_waiting("summary"):
            states.append("pending")
        with sweep.store.read() as tx:
            self._sessions = shortlists.sessions_to_dream(tx, session, states)
        self._chosen: set[str] | None = None
        """With `max_groups`, the ids of the entries that those groups begin with."""
        self.unfinished: set[str | None] = set()
        """The sessions that `max_groups` has cut short."""
        if max_groups is not None:
            starts = [
                (group[0].created_at, group[0].id, group[0].session_id)
                for groups in self._read()
                for group in groups
            ]
            starts.sort(key=itemgetter(0))
            self._chosen = {entry_id for _, entry_id, _ in starts[:max_groups]}
            self.unfinished = {session_id for *_, session_id in starts[max_groups:]}
        self._rarity = summarise.Rarity(
            entry for groups in self._read() for group in groups for entry in group
        )
        self.count = self._rarity.turns

    def summaries(self, *, promote_semantic: bool) -> Iterator[Finding]:
        for groups in self._read("Dreaming"):
            # Over all groups, since a pause or a new topic may lie between a statement and its retraction.
            spoken = sorted(chain(*groups), key=lambda entry: entry.created_at)
            taken_back = summarise.retractions(spoken)
            with self._sweep.store.read() as tx:
                credentials = knowing.withheld(tx, spoken)
            for group in groups:
                if sentences := summarise.choose(group, self._rarity, taken_back, credentials):
                    facts = summarise.lasting(group, taken_back, credentials) if promote_semantic else []
                    yield _finding(group, sentences, facts)

    def _read(self, label: str = "Reading the journal") -> Iterator[list[Group]]:
        for index, session in enumerate(self._sessions):
            self._sweep.progress.report(label, index / len(self._sessions))
            with self._sweep.store.read() as tx:
                entries = journal.undreamed(tx, session)
            groups = _groups(filter(self._readable, entries))
            yield [group for group in groups if self._chosen is None or group[0].id in self._chosen]


def _groups(entries: Iterable[JournalEntry]) -> list[Group]:
    """The earliest first. `entries` are in the order spoken."""
    threads: dict[object, list[Group]] = defaultdict(list)
    for entry in entries:
        # What is concealed gets a summary of its own, so that it does not make the rest secret.
        thread = threads[entry.session_id, entry.topic, entry.concealed]
        if (
            not thread
            or entry.created_at - thread[-1][-1].created_at > _PAUSE
            or len(thread[-1]) == _TURNS_AT_MOST
        ):
            thread.append([])
        thread[-1].append(entry)
    return sorted(
        (group for thread in threads.values() for group in thread), key=lambda group: group[0].created_at
    )


def _finding(group: Group, sentences: list[summarise.Span], facts: list[summarise.Span]) -> Finding:
    session = f" of session “{group[0].session_id}”" if group[0].session_id else ""
    return Finding(
        kind="summary",
        confidence=0.8,
        reason=(
            f"{phrases.count(len(group), 'journal entry')}{session} from "
            f"{phrases.day(group[0].created_at)}, in their own words."
        ),
        entries=group,
        details=SummaryDetails(sentences, facts),
    )
