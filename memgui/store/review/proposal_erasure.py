"""Proposals refer to records and journal entries, and go when one of those is erased."""

from collections.abc import Iterable
from typing import Any

import msgspec
from sqlalchemy import func, select

from memgui.store.review.proposals import (
    AGENTS_SUMMARY,
    BY_AGENT,
    DREAMS_SUMMARY,
    HOLDING_UP,
    IS_CREDENTIAL,
    STATE,
    involving,
)
from memgui.store.schema import events, proposals
from memgui.store.schema import proposal_entries as entry_members
from memgui.store.schema import proposal_records as members
from memgui.store.sources import line_runs
from memgui.store.transaction import Transaction, among

_LOSSES = "proposals_lost"
_COMMON_WORDS, _COMMON_LENGTH = 3, 15


def _delete(tx: Transaction, doomed: list[int]) -> None:
    for column in (proposals.c.key, members.c.proposal, entry_members.c.proposal):
        tx.execute(column.table.delete().where(among(column, doomed)))


def delete_for(tx: Transaction, keys: Iterable[int], entries: Iterable[int] = ()) -> None:
    keys = list(keys)
    # An agent's summary also goes with the memory that approving it made.
    creating = select(events.c.step).where(among(events.c.seq, keys))
    made = select(proposals.c.key).where(AGENTS_SUMMARY, proposals.c.decided_by.in_(creating))
    doomed = tx.column(involving(keys, entries)) + tx.column(made)
    if tx.scalar(select(func.count()).where(among(proposals.c.key, doomed), STATE == "pending", HOLDING_UP)):
        tx.set_local(_LOSSES, losses(tx) + 1)
    _delete(tx, doomed)


def losses(tx: Transaction) -> int:
    """How often an open question went with one of its memories. Nothing says which the others were."""
    return tx.local(_LOSSES, int) or 0


def _is_telling(text: str) -> bool:
    """Whether a proposal that has this text quotes it. Anyone says "yes" or "All tests pass"."""
    return line_runs.count_words(text) > _COMMON_WORDS or len(text) > _COMMON_LENGTH


def delete_quoting(tx: Transaction, erased: Iterable[str], *, however_short: bool = False) -> None:
    """Delete agents' proposals that hold one of these texts, whichever memories they are about."""
    written = select(*proposals.c["key", "reason", "details"]).where(BY_AGENT)
    found = {
        key: "\n".join([reason, *_strings(msgspec.json.decode(details))])
        for key, reason, details in tx.execute(written)
    }
    wanted = [text.strip() for text in erased if however_short or _is_telling(text.strip())] if found else []
    _delete(tx, [key for key, said in found.items() if any(text in said for text in wanted)])


def _strings(value: Any) -> list[str]:
    if isinstance(value, dict):
        value = list(value.items())
    return (
        [text for item in value for text in _strings(item)]
        if isinstance(value, list | tuple)
        else [str(value)]
    )


def delete(tx: Transaction, proposal_id: str) -> None:
    _delete(tx, tx.column(select(proposals.c.key).where(proposals.c.id == proposal_id)))


def drop_details(tx: Transaction, keys: Iterable[int], entries: Iterable[int]) -> None:
    """Deletes the proposals about texts that were changed in place.

    An approved summary loses only its details, so that its entries stay dreamed.
    """
    keys = list(keys)
    involved = proposals.c.key.in_(involving(keys, entries)), ~IS_CREDENTIAL
    dreamed = DREAMS_SUMMARY & (proposals.c.state == "approved")
    tx.execute(proposals.update().where(*involved, dreamed).values(details=None))
    _delete(tx, tx.column(select(proposals.c.key).where(*involved, ~dreamed)))
    tx.execute(members.update().where(among(members.c.record, keys)).values(text_digest=0))
