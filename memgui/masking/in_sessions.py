"""The credentials that show anywhere in a conversation. A process reads each turn for them only once."""

import threading
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from memgui.domain import masks
from memgui.model import JournalEntry
from memgui.store.review import known_credentials
from memgui.store.review.known_credentials import SessionReach
from memgui.store.transaction import Transaction
from memgui.util import credentials

_SESSIONS_KEPT = 10_000


class _Read(NamedTuple):
    reach: SessionReach
    found: frozenset[str]


# By session. A reach has an entry's id, so what was read of another store is never taken for this one's.
_read: dict[str, _Read] = {}
_changing = threading.Lock()


def credentials_by_session(
    tx: Transaction, entries: Iterable[tuple[JournalEntry, set[str]]]
) -> dict[str | None, set[str]]:
    """For the sessions of these entries, each given with its own: those that can be known without a label.

    Entries without a session are no conversation, so of those only the given ones count.
    """
    at_hand: dict[str | None, dict[str, set[str]]] = defaultdict(dict)
    for entry, own in entries:
        at_hand[entry.session_id][entry.id] = own
    by_session = {}
    for session, own_by_id in at_hand.items():
        whole = () if session is None else _in_session(tx, session, own_by_id)
        by_session[session] = set(filter(credentials.stands_out, set(whole).union(*own_by_id.values())))
    return by_session


def _in_session(tx: Transaction, session: str, at_hand: Mapping[str, set[str]]) -> frozenset[str]:
    reach, earlier = known_credentials.reach(tx, session), _read.get(session)
    if earlier and earlier.reach == reach:
        return earlier.found
    found, after = set[str](), 0
    if earlier and earlier.reach == known_credentials.reach(tx, session, earlier.reach.key):  # it only grew
        found, after = set(earlier.found), earlier.reach.key
    for entry_id, said in known_credentials.turns(tx, session, after):
        found |= at_hand[entry_id] if entry_id in at_hand else masks.credentials_in(said)
    with _changing:
        _read[session] = _Read(reach, frozenset(found))
        if len(_read) > _SESSIONS_KEPT:
            del _read[next(iter(_read))]
    return frozenset(found)
