"""Reading as an agent. What is secret, sealed or scratch looks as if it were not there.

What takes a store is for giving out, and has its credentials masked. What takes a transaction is as stored.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Any, Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from memgui import meaning
from memgui.domain import fields
from memgui.errors import NotFoundError
from memgui.masking.masker import Masker
from memgui.memories import recall
from memgui.model import AsOf, JournalEntry, Proposal, Query, Record
from memgui.proposals.case import Case
from memgui.proposals.judge import context, judge
from memgui.proposals.judge.statement import Statement
from memgui.proposals.review import cases, disclosure
from memgui.store import schema
from memgui.store.database import Store
from memgui.store.query import counting, queries, searching
from memgui.store.records import journal
from memgui.store.review import proposals
from memgui.store.transaction import Transaction
from memgui.util import words

_TELLING_WORDS = 6
_CLOSE_AT_MOST = 3
_JUDGED_FROM = 1 / 3
_CLOSE_FROM = 0.5
_JUDGED_CHARACTERS = 1000


class Close(NamedTuple):
    record: Record
    relation: Literal["duplicate", "conflict", "similar"]
    reason: str


class StoreStatus(Struct, frozen=True):
    records: int
    namespaces: dict[str, int]
    kinds: dict[str, int]
    journal_entries: int
    proposals: int
    search_by_meaning: bool
    agents_may_approve: bool


def query(text: str = "", filters: Mapping[str, Any] | None = None) -> Query:
    return replace(fields.query(text, filters or {}), without_secrets=True)


def among(tx: Transaction, ids: Iterable[str], as_of: AsOf | None = None) -> dict[str, Record]:
    """Those of these memories that may be seen, archived ones included."""
    keys = queries.keys_of(tx, ids)
    seen = set(queries.find(tx, Query(as_of=as_of, without_secrets=True), only=keys).keys)
    if rest := [key for key in keys if key not in seen]:
        seen.update(queries.find(tx, Query(state="all", as_of=as_of, without_secrets=True), only=rest).keys)
    return {record.id: record for record in queries.by_key(tx, sorted(seen), as_of).values()}


def record(tx: Transaction, given: str, as_of: AsOf | None = None) -> Record:
    for found in among(tx, [queries.resolve(tx, given)], as_of).values():
        return found
    raise NotFoundError(f"No memory has the id “{given}”.")


def show(store: Store, given: str, as_of: AsOf | None = None) -> Record:
    with store.read() as tx:
        found = record(tx, given, as_of)
    return Masker(store).record(found)


def get(store: Store, subject: Mapping[str, Any], as_of: AsOf | None = None) -> Record:
    cleaned = fields.clean(subject)
    if cleaned.keys() >= {"topic", "field"}:
        with store.read() as tx:
            found = queries.by_subject(tx, cleaned, as_of, secrets=False)
        if found:
            return Masker(store).record(found)
    raise NotFoundError(f"Nothing is remembered for {subject['topic']} › {subject['field']}.")


def search(store: Store, text: str, filters: Mapping[str, Any], limit: int) -> list[Record]:
    """The best matches. A search by an agent is a recall."""
    return Masker(store).items(recall.recall(store, query(text, filters), limit))


def page(store: Store, filters: Mapping[str, Any], limit: int, offset: int = 0) -> tuple[list[Record], int]:
    """A page of memories, the latest changes first, and how many there are. It reinforces nothing."""
    wanted = query("", filters)
    with store.read() as tx:
        keys = queries.find(tx, wanted, offset + limit).keys[offset:]
        found, total = queries.by_key(tx, keys, wanted.as_of), counting.count(tx, wanted)
    return Masker(store).items(found.values()), total


def close_to(store: Store, new: Record) -> list[Close]:
    """What a new memory may repeat or contradict. It goes by words, so that storing waits for no model."""
    text = new.text[:_JUDGED_CHARACTERS]
    own = set(words.terms(text))
    if not (telling := sorted(own, key=lambda word: (len(word), word))[-_TELLING_WORDS:]):
        return []
    with store.read() as tx:
        keys = searching.sharing_most(tx, query(), telling, _CLOSE_AT_MOST + 1)
        others = [other for other in queries.by_key(tx, keys).values() if other.id != new.id]
    found, statement = [], None
    for other in others:
        elsewhere = other.namespace != new.namespace and "user" not in (other.scope, new.scope)
        theirs = set(words.terms(start := other.text[:_JUDGED_CHARACTERS]))
        shared = len(own & theirs) / max(len(own), len(theirs))
        if elsewhere or shared < _JUDGED_FROM or context.relation(new, other) == "counterparts":
            continue
        statement = statement or Statement(text)
        verdict = judge(Statement(start), statement, None)
        events = context.is_event(new) or context.is_event(other)
        if verdict and not (verdict.kind == "conflict" and events):
            found.append(Close(other, verdict.kind, verdict.reason))
        elif shared >= _CLOSE_FROM:
            found.append(Close(other, "similar", "They share most of their words."))
    masker = Masker(store)
    return [
        Close(masker.record(other), relation, masker.quoting([other, new])(reason))
        for other, relation, reason in found
    ]


def _is_open(case: Case) -> bool:
    return not disclosure.shows_secret(case.proposal, case.members)


def case(tx: Transaction, given: str) -> Case:
    whole = queries.resolve(tx, given, schema.proposals, noun="proposal")
    for found in filter(_is_open, cases.of(tx, proposals.by_id(tx, [whole]))):
        return found
    raise NotFoundError(f"No proposal has the id “{given}”.")


def pending(
    store: Store, scope: str | None = None, namespace: str | None = None, limit: int | None = None
) -> tuple[int, list[Proposal]]:
    """How many proposals wait, and the most harmful of them."""
    with store.read() as tx:
        keys = proposals.pending_keys_for_agents(tx, fields.clean({"scope": scope, "namespace": namespace}))
    waiting = [cases.presented(case) for case in filter(_is_open, cases.each(store, keys[:limit]))]
    return len(keys), Masker(store).proposals(waiting)


def shown(store: Store, found: list[Proposal], limit: int) -> tuple[dict[str, int], list[Proposal]]:
    """Of what a consolidation or a dream found and may be seen: how many of each kind, and the first."""
    with store.read() as tx:
        records = among(tx, {*chain(*(proposal.record_ids for proposal in found))})
        entries = journal.by_id(tx, {*chain(*(proposal.entry_ids for proposal in found))})
    members: dict[str, Record | JournalEntry] = {**records, **entries}

    def is_visible(proposal: Proposal) -> bool:
        ids = {*proposal.record_ids, *proposal.entry_ids}
        return members.keys() >= ids and not disclosure.shows_secret(proposal, map(members.__getitem__, ids))

    visible = list(filter(is_visible, found))
    return dict(Counter(proposal.kind for proposal in visible)), Masker(store).proposals(visible[:limit])


def status(store: Store, scope: str | None = None, namespace: str | None = None) -> StoreStatus:
    wanted = query("", {"scope": scope, "namespace": namespace})
    waiting, _ = pending(store, scope, namespace, limit=0)
    with store.read() as tx:
        kinds = counting.tally(tx, wanted, "kind")
        return StoreStatus(
            records=sum(kinds.values()),
            namespaces=counting.tally(tx, wanted, "namespace"),
            kinds=kinds,
            journal_entries=journal.search(tx, Query(), (), ("normal", "public", "sensitive"), 0)[1],
            proposals=waiting,
            search_by_meaning=meaning.state(tx).enabled,
            agents_may_approve=tx.settings.review.agents_may_approve,
        )
