"""Credentials in memories, their old revisions and the journal."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from memgui.domain import masks, phrases
from memgui.masking import knowing
from memgui.store import config
from memgui.store.database import Store
from memgui.store.erase import redaction
from memgui.store.erase.redaction import StoredText
from memgui.store.query import queries
from memgui.store.records import journal
from memgui.store.review import findings, known_credentials, proposals
from memgui.store.review.findings import Finding
from memgui.store.review.known_credentials import CredentialDetails, Said, mark
from memgui.store.review.proposals import Stored
from memgui.store.transaction import Transaction
from memgui.util import credentials
from memgui.util.credentials import Secret
from memgui.util.credentials.values import IN_AN_ADDRESS, KEY, PASSWORD
from memgui.util.progress import Progress

_AT_ONCE = 5000
# These can stand elsewhere with nothing that marks them, and the proposal must show those places too.
_KNOWN_BY_CONTEXT = (PASSWORD, IN_AN_ADDRESS, KEY)
_HELD = " A legal hold must be released before it can be erased."
_LOOKING = "Looking for secrets"

Holders = dict[Secret, dict[int | str, None]]
"""For each secret, records' keys and entries' ids in the order found."""


def values_of(tx: Transaction, stored: Stored) -> set[Secret]:
    """The secrets that a proposal is about."""
    question = known_credentials.question_of(tx, stored.proposal.id)
    return knowing.asked_in(question, known_credentials.holders(tx, question))


def find(
    store: Store, after: tuple[int, int], within: Iterable[int] | None, progress: Progress
) -> list[Finding]:
    """Finds undecided secrets in the revisions and entries after these positions, or in those records."""
    personal_data = config.read(store).review.personal_data
    chosen = None if within is None else set(within)
    holders: Holders = defaultdict(dict)
    for batch in _written(store, after, progress):
        wanted = [written for written in batch if chosen is None or written.owner in chosen]
        for written in wanted:
            for secret in credentials.find(written.text, personal_data=personal_data):
                holders[secret][written.owner] = None
        for owner, secret in _by_labels(store, wanted):
            if chosen is None or owner in chosen:
                holders[secret][owner] = None
    unmarked = [secret for secret in holders if secret.what in _KNOWN_BY_CONTEXT]
    if any(after):  # what is new may hold, with nothing that marks it, a secret that is waiting
        unmarked += _mentions(store, _waiting(store), after, progress)
    for secret, owners in _mentions(store, unmarked, (0, 0), progress).items():
        with store.read() as tx:
            holders[secret] |= dict.fromkeys(redaction.holders(tx, secret.value, owners))
    found = []
    for secret, owners in holders.items():
        progress.report(_LOOKING)
        with store.read() as tx:
            found += [
                question.finding for question in findings.unsettled(tx, list(_finding(tx, secret, owners)))
            ]
    return found


def in_question(store: Store, found: list[Finding]) -> set[int]:
    """The keys of the records that hold one of these, or one that is in the queue."""
    with store.read() as tx:
        ids = (record.id for finding in found for record in finding.records)
        return {*queries.keys_of(tx, ids), *proposals.waiting_records(tx, "secret")}


def _written(store: Store, after: tuple[int, int], progress: Progress) -> Iterator[list[StoredText]]:
    for position, read in zip(after, (redaction.revisions_after, redaction.entries_after), strict=True):
        while True:
            progress.report(_LOOKING)
            with store.read() as tx:
                batch = read(tx, position, _AT_ONCE)
            if not batch:
                break
            yield batch
            position = batch[-1].position


def _by_labels(store: Store, batch: list[StoredText]) -> list[tuple[int | str, Secret]]:
    """The credentials in the labels of a batch of revisions or entries, and under them, with their owners."""
    said: list[tuple[int | str, Said]] = [
        (entry.owner, {"text": entry.text, "topic": entry.labels})
        for entry in batch
        if isinstance(entry.owner, str) and entry.labels
    ]
    if batch and isinstance(batch[0].owner, int):
        with store.read() as tx:
            said += known_credentials.labelled(tx, batch[0].position, batch[-1].position)
    return [(owner, secret) for owner, fields in said for secret in masks.by_labels(fields)]


def _waiting(store: Store) -> list[Secret]:
    with store.read() as tx:
        waiting = proposals.by_key(tx, proposals.pending_keys(tx, "secret")).values()
        return [
            secret
            for stored in waiting
            for secret in values_of(tx, stored)
            if secret.what in _KNOWN_BY_CONTEXT
        ]


def _mentions(store: Store, wanted: list[Secret], after: tuple[int, int], progress: Progress) -> Holders:
    """Where the letters of each stand. One reading of the store serves any number of them."""
    from memgui.proposals.finders.multi_search import Needles

    spelled: dict[str, list[Secret]] = defaultdict(list)
    for secret in wanted:
        for spelling in redaction.spellings(secret.value):
            spelled[spelling].append(secret)
    needles = Needles(spelled)
    found: Holders = defaultdict(dict)
    for batch in _written(store, after, progress) if wanted else ():
        for index, spelling in needles.found_in([f"{written.text}\n{written.labels}" for written in batch]):
            for secret in spelled[spelling]:
                found[secret][batch[index].owner] = None
    return found


def _finding(tx: Transaction, secret: Secret, owners: Collection[int | str]) -> Iterator[Finding]:
    """Nothing if they have all been forgotten meanwhile."""
    records = list(queries.by_key(tx, [owner for owner in owners if isinstance(owner, int)]).values())
    ids = [owner for owner in owners if isinstance(owner, str)]
    entries = list(journal.by_id(tx, ids).values()) if ids else []
    current = sum(secret.value in masks.written(masks.fields_of(record)) for record in records)
    places = (current, "memory"), (len(records) - current, "old revision"), (len(entries), "journal entry")
    if where := " and ".join(phrases.count(*place) for place in places if place[0]):
        held = _HELD if any(record.legal_hold for record in records) else ""
        yield Finding(
            kind="secret",
            confidence=0.9,
            reason=(
                f"What looks like {'an' if secret.what[0] in 'AEIOaeio' else 'a'} "
                f"{secret.what} is written in {where}.{held}"
            ),
            records=records,
            entries=entries,
            needs_choice=True,
            details=CredentialDetails(mark(secret.value)),
        )
