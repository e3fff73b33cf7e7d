"""Reading proposals: the queue, and exactly what approving one would change."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from memgui.errors import ConflictError
from memgui.model import Proposal, short_id
from memgui.proposals.case import Case
from memgui.proposals.review import describing, disclosure, kept_copy
from memgui.store.database import Store
from memgui.store.query import queries
from memgui.store.records import journal
from memgui.store.review import proposals
from memgui.store.review.proposals import Stored
from memgui.store.transaction import Transaction

_AT_ONCE = 200


class Queue(Struct, frozen=True):
    keys: list[int]
    together: list[str]
    """What one click may approve: of one kind all that need no pick, and otherwise the exact duplicates."""
    counts: dict[str, int]


class ReviewQueue(Struct, frozen=True):
    case: Case
    effects: list[str]
    """What approving would do, in words. Empty until a needed choice has been made."""
    lost: dict[str, list[str]]
    """By record: the names, numbers and dates that only it has, and that a merge would take out of use."""


def of(tx: Transaction, stored: Iterable[Stored]) -> list[Case]:
    stored = list(stored)
    records = queries.by_id(tx, (record_id for proposal, _ in stored for record_id in proposal.record_ids))
    entries = journal.by_id(tx, (entry_id for proposal, _ in stored for entry_id in proposal.entry_ids))
    position = {entry_id: index for index, entry_id in enumerate(entries)}
    found = [
        Case.of(
            row,
            [records[record_id] for record_id in row.proposal.record_ids],
            {
                entry_id: entries[entry_id]
                for entry_id in sorted(row.proposal.entry_ids, key=position.__getitem__)
            },
        )
        for row in stored
    ]
    return informed(tx, found)


def informed(tx: Transaction, cases: list[Case]) -> list[Case]:
    """The cases with what only the store knows of them: what an agent sees, and what must be masked."""
    return disclosure.with_credentials(tx, kept_copy.in_view(tx, cases))


def still_pending(stored: Stored) -> Stored:
    """Returns the proposal if it is waiting, and else says what became of it."""
    state = stored.proposal.state
    if state != "pending":
        why = "withdrawn, because its memories have changed" if state == "withdrawn" else f"already {state}"
        raise ConflictError(f"Proposal {short_id(stored.proposal.id)} was {why}.")
    return stored


def presented(case: Case, *, quoting: bool = True) -> Proposal:
    changes = tuple(describing.changes(case, quoting=quoting))
    return replace(case.proposal, text=case.suggested, changes=changes)


def pending(store: Store) -> list[Proposal]:
    """The proposals that wait, the most harmful first."""
    with store.read() as tx:
        keys = proposals.pending_keys(tx)
    return [presented(case) for case in each(store, keys)]


def decided(store: Store) -> list[Proposal]:
    """The proposals that were approved or rejected, the latest decision first."""
    return [presented(case) for case in each(store, queue(store, decided=True).keys)]


def each(store: Store, keys: Sequence[int]) -> Iterator[Case]:
    """The cases with these keys in the order given, never all in memory."""
    for start in range(0, len(keys), _AT_ONCE):
        found = load(store, some := keys[start : start + _AT_ONCE])
        yield from (found[key] for key in some if key in found)


def queue(store: Store, kind: str | None = None, *, decided: bool = False) -> Queue:
    with store.read() as tx:
        keys = proposals.decided_keys(tx) if decided else proposals.pending_keys(tx, kind)
        return Queue(
            keys, [] if decided else proposals.needing_no_pick(tx, kind), proposals.count_by_kind(tx)
        )


def load(store: Store, keys: Iterable[int]) -> dict[int, Case]:
    with store.read() as tx:
        stored = proposals.by_key(tx, keys)
        return dict(zip(stored, of(tx, stored.values()), strict=True))


def review(store: Store, key: int, keep: str | None = None) -> ReviewQueue | None:
    if (case := load(store, [key]).get(key)) is None:
        return None
    case = replace(case, keep=keep or case.keep)
    if case.proposal.state != "pending" or describing.awaits_a_pick(case):
        return ReviewQueue(case, [], {})
    lost = {}
    if case.kind.cards and case.kind.cards.lists_lost_facts:
        from memgui.proposals.judge import lost_facts

        lost = {
            record.id: lost_facts(case.kept.text[:5000], case.part(record)[:5000])
            for record in case.others[:20]
        }
    effects = describing.changes(case, quoting=False)
    return ReviewQueue(case, effects, {key: found for key, found in lost.items() if found})
