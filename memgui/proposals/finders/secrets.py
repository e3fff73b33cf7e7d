"""Credentials in memories, their old revisions and the journal."""

from collections import defaultdict
from collections.abc import Iterator

from memgui import credentials, phrases
from memgui.credentials import Secret
from memgui.progress import Progress
from memgui.store import journal, proposals, queries, redaction
from memgui.store.database import Store
from memgui.store.findings import Finding

_AT_ONCE = 5000
# These can stand elsewhere with nothing that marks them, and the proposal must show those places too.
_KNOWN_BY_CONTEXT = ("password", "password in an address", "key or token")
_HELD = " A legal hold must be released before it can be erased."


def mark(secret: Secret) -> int:
    """Tells one secret of a memory from another, and is too short to guess a password from."""
    return proposals.digest(secret.value) % 4096


def find(
    store: Store, after: tuple[int, int], within: set[int] | None, progress: Progress
) -> Iterator[Finding]:
    """Looks at the revisions and entries after these positions; with `within`, only at those records."""
    with store.read() as tx:
        personal_data = tx.settings.review.personal_data
    holders: dict[Secret, dict[int | str, None]] = defaultdict(dict)
    for position, read in zip(after, (redaction.revisions_after, redaction.entries_after), strict=True):
        while True:
            progress.report("Looking for secrets")
            with store.read() as tx:
                batch = read(tx, position, _AT_ONCE)
            if not batch:
                break
            position = batch[-1].position
            for written in (one for one in batch if within is None or one.owner in within):
                for secret in credentials.find(written.text, personal_data=personal_data):
                    holders[secret][written.owner] = None
    for secret, owners in holders.items():
        with store.read() as tx:
            if secret.what in _KNOWN_BY_CONTEXT:
                owners.update(dict.fromkeys(redaction.holders(tx, secret.value)))
            records = list(queries.by_key(tx, [owner for owner in owners if isinstance(owner, int)]).values())
            entries = list(journal.by_id(tx, (owner for owner in owners if isinstance(owner, str))).values())
        if records or entries:
            current = sum(
                secret.value in f"{one.text}{one.title}{one.topic}{one.tags}{one.metadata}" for one in records
            )
            places = [
                (current, "memory"),
                (len(records) - current, "old revision"),
                (len(entries), "journal entry"),
            ]
            where = " and ".join(phrases.count(*place) for place in places if place[0])
            yield Finding(
                kind="secret",
                confidence=0.9,
                reason=(
                    f"What looks like {'an' if secret.what[0] in 'AEIOaeio' else 'a'} "
                    f"{secret.what} is written in {where}.{_HELD * any(one.legal_hold for one in records)}"
                ),
                records=records,
                entries=entries,
                needs_choice=True,
                details={"mark": mark(secret)},
            )
