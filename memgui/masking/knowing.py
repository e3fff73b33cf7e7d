"""Which credentials a memory or a journal entry holds, and which of them the user has called no secret."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain

from memgui.domain import masks
from memgui.masking import in_sessions
from memgui.model import JournalEntry, Record
from memgui.store.database import Store
from memgui.store.review import known_credentials
from memgui.store.review.known_credentials import Question, Said
from memgui.store.transaction import Transaction
from memgui.util import credentials
from memgui.util.credentials import Secret

Item = Record | JournalEntry

_KEY = "mask_key"
# A line with one word stays with what is above it, which may be its label.
_BETWEEN_PARAGRAPHS = re.compile(r"\n\n(?!(?:[-+*>] )?\S+(?:\n|$))")


def stored_key(tx: Transaction) -> bytes | None:
    """What this store's masks are hashed with. There is none until it has given one out."""
    return tx.local(_KEY, bytes)


def make_key(store: Store) -> bytes:
    with store.write() as tx:
        tx.set_local(_KEY, key := stored_key(tx) or os.urandom(32))
    return key


def credentials_of(tx: Transaction, items: Sequence[Item]) -> list[set[str]]:
    """The credentials of each item, whatever the user has said of them.

    A password shows only by the words around it. So one also counts where it stands bare, if it showed in
    another revision of the memory, in a proposal about it, or in another turn of its session.
    """
    said = list(map(masks.fields_of, items))
    found = list(map(masks.credentials_in, said))
    by_id = {item.id: fields for item, fields in zip(items, said, strict=True)}
    elsewhere = _in_other_revisions(tx, by_id)
    entries = [(item, own) for item, own in zip(items, found, strict=True) if isinstance(item, JournalEntry)]
    in_session = in_sessions.credentials_by_session(tx, entries)
    for item, own in zip(items, found, strict=True):
        if own and isinstance(item, Record):
            elsewhere[item.id] |= own  # several items may be revisions of one memory
    asked: dict[Question, set[str]] = {}
    for item_id, question in known_credentials.waiting(tx, by_id):
        if question not in asked:
            asked[question] = _asked_about(tx, question, by_id[item_id])
        elsewhere[item_id] |= asked[question]
    for item, fields, own in zip(items, said, found, strict=True):
        others = elsewhere.get(item.id, set())
        if isinstance(item, JournalEntry):
            others = others | in_session[item.session_id]
        if others:
            rest = masks.written(fields)
            for block in (value for value in own if "\n" in value):  # a private key's paragraph is no other
                rest = rest.replace(block, "")
            own.update(value for value in others if value in rest or _names_its_file(value, item))
    return found


def _names_its_file(value: str, item: Item) -> bool:
    path = item.source.path if item.source and isinstance(item, Record) else None
    return path is not None and masks.hide_in_path(path, {value: ""}) != path


def _in_other_revisions(tx: Transaction, current: dict[str, Said]) -> dict[str, set[str]]:
    """Revisions mostly repeat each other, so each paragraph is read once."""
    paragraphs: dict[str, set[str]] = defaultdict(set)
    found: dict[str, set[str]] = defaultdict(set)
    for record_id, said in known_credentials.revisions(tx, current):
        paragraphs[record_id].update(_paragraphs(said))
        found[record_id].update(secret.value for secret in masks.under_labels(said))
    for record_id, own in paragraphs.items():
        for paragraph in own.difference(_paragraphs(current[record_id])):
            found[record_id] |= masks.credentials_in({"text": paragraph})
    return found


def _paragraphs(said: Said) -> list[str]:
    return _BETWEEN_PARAGRAPHS.split(masks.written(said))


def asked_in(question: Question, holders: Iterable[Said]) -> set[Secret]:
    """What a `secret` proposal is about. It keeps only a mark, so its holders are read again."""
    found: list[Secret] = []
    for said in holders:
        unlabelled = masks.written({**said, "topic": None, "field": None, "tags": ()})
        found += [*credentials.find(unlabelled, personal_data=True), *masks.by_labels(said)]
    return {secret for secret in found if known_credentials.mark(secret.value) == question.mark}


def _with_mark(question: Question, holders: Iterable[Said]) -> set[str]:
    return {secret.value for secret in asked_in(question, holders)}


def _asked_about(tx: Transaction, question: Question, holder: Said) -> set[str]:
    """Nothing where the question is about personal data. The holder at hand mostly settles it."""
    for said in [holder] if _with_mark(question, [holder]) else known_credentials.holders(tx, question):
        if values := _with_mark(question, [said]):
            return values & masks.credentials_in(said)
    return set()


def not_secret(tx: Transaction, values: Iterable[str]) -> set[str]:
    """Those that the user has answered “Not a secret” for.

    Different credentials can share a mark. So the answer counts only for one that was written before it,
    and only if no other that was has the same mark.
    """
    answered = known_credentials.rejected(tx)
    return {
        value
        for value in values
        for question, next_seq in answered.get(known_credentials.mark(value), ())
        if _with_mark(question, known_credentials.holders(tx, question, next_seq)) == {value}
    }


def withheld(tx: Transaction, items: Sequence[Item]) -> dict[str, set[str]]:
    """By id, the credentials that must stay in."""
    found = credentials_of(tx, items)
    lifted = not_secret(tx, set(chain(*found)))
    return {item.id: own - lifted for item, own in zip(items, found, strict=True) if own}
