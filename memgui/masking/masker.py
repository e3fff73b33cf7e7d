"""Masks the credentials in what leaves the store: for an agent, over HTTP, or in a plain export."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial
from itertools import chain
from typing import TypeVar

from msgspec.structs import replace

from memgui.domain import masks
from memgui.domain.masks import Masks
from memgui.errors import StoreError
from memgui.masking import knowing
from memgui.masking.knowing import Item
from memgui.model import Event, JournalEntry, Proposal, Record
from memgui.store.database import Store
from memgui.store.query import queries
from memgui.store.records import journal

AnItem = TypeVar("AnItem", Record, JournalEntry)

_PIECE = re.compile(r"[A-Za-z0-9]+|[^\W\x00-\x7f]+")
_QUOTE_OR_LONG_WORD = re.compile(r"“[^”]*”?|[A-Za-z0-9]{12,}")


def masked(item: AnItem, own: Masks) -> AnItem:
    said = masks.fields_of(item)
    if not own:
        return item
    hidden, source = masks.hidden(said, own), item.source
    path = masks.hide_in_path(source.path, own) if source else ""
    if hidden == said and (not source or path == source.path):
        return item
    # A source's fingerprint is a hash of the real text, against which a password could be guessed.
    return replace(item, **hidden, source=source and replace(source, path=path, fingerprint=0))


class Masker:
    """Serves one reply or export, and counts what it masks. Use it outside any write transaction."""

    def __init__(self, store: Store, *, reveal: bool = False) -> None:
        self._store, self._reveal = store, reveal
        self._masks: dict[str, str | None] = {}
        """None for what the user has called no secret."""

    @property
    def count(self) -> int:
        """How many different credentials it has masked."""
        return sum(mask is not None for mask in self._masks.values())

    @cached_property
    def _key(self) -> bytes:
        with self._store.read() as tx:
            key = knowing.stored_key(tx)
        try:
            return key or knowing.make_key(self._store)
        except StoreError:  # a full disk must not stop an export; edits around these masks are refused
            return os.urandom(32)

    def _masks_for(self, found: Sequence[set[str]]) -> list[Masks]:
        if new := set(chain(*found)) - self._masks.keys():
            with self._store.read() as tx:
                lifted = knowing.not_secret(tx, new)
            self._masks |= {value: None if value in lifted else masks.mask(self._key, value) for value in new}
        return [{value: mask for value in own if (mask := self._masks[value])} for own in found]

    def masks_of(self, items: Sequence[Item]) -> list[Masks]:
        """For each item, the credentials to keep in."""
        if self._reveal or not items:
            return [{} for _ in items]
        with self._store.read() as tx:
            found = knowing.credentials_of(tx, items)
        return self._masks_for(found)

    def _in_texts(self, *texts: str) -> Masks:
        if self._reveal:
            return {}
        return self._masks_for([set(chain(*(masks.credentials_in({"text": text}) for text in texts)))])[0]

    def items(self, items: Iterable[AnItem]) -> list[AnItem]:
        given = list(items)
        return [
            masked(item, own) if own else item for item, own in zip(given, self.masks_of(given), strict=True)
        ]

    def record(self, record: Record) -> Record:
        return self.items([record])[0]

    def text(self, text: str) -> str:
        return masks.hide(text, self._in_texts(text))

    def events(self, events: Sequence[Event]) -> list[Event]:
        versions = [record for event in events for record in (event.before, event.after) if record]
        remaining, shown = iter(self.masks_of(versions)), []
        for event in events:
            own = {**(next(remaining) if event.before else {}), **(next(remaining) if event.after else {})}
            if event.reason:
                own |= self._in_texts(event.reason)
            if own:
                before, after = (record and masked(record, own) for record in (event.before, event.after))
                reason = event.reason and masks.hide(event.reason, own)
                source = event.source and masks.hide_in_path(event.source, own)
                event = replace(event, before=before, after=after, reason=reason, source=source)
            shown.append(event)
        return shown

    def quoting(self, items: Sequence[Item]) -> Callable[[str], str]:
        """What masks a sentence of memgui's about these, which may quote a credential cut short."""
        return self._quoting(items, self.masks_of(items))

    def _quoting(self, items: Sequence[Item], found: Sequence[Masks]) -> Callable[[str], str]:
        known = {value: mask for own in found for value, mask in own.items()}
        if not known:
            return self.text
        shown = (masks.written(masks.hidden(masks.fields_of(item), known)) for item in items)
        visible = {*_PIECE.findall("\n".join((*shown, *known.values())).casefold())}
        without_pieces = partial(_without_pieces, [_letters(value) for value in known], visible)
        return lambda text: _QUOTE_OR_LONG_WORD.sub(without_pieces, self.text(masks.hide(text, known)))

    def proposals(self, proposals: Sequence[Proposal]) -> list[Proposal]:
        with self._store.read() as tx:
            records = queries.by_id(tx, chain(*(proposal.record_ids for proposal in proposals)))
            entries = journal.by_id(tx, chain(*(proposal.entry_ids for proposal in proposals)))
        members: dict[str, Item] = {**records, **entries}
        found = dict(zip(members, self.masks_of(list(members.values())), strict=True))
        shown = []
        for proposal in proposals:
            ids = [member for member in (*proposal.record_ids, *proposal.entry_ids) if member in members]
            hide = self._quoting([members[member] for member in ids], [found[member] for member in ids])
            changes = tuple(map(hide, proposal.changes))
            shown.append(
                replace(proposal, text=hide(proposal.text), reason=hide(proposal.reason), changes=changes)
            )
        return shown


def _letters(credential: str) -> str:
    return "".join(_PIECE.findall(credential.casefold()))


def _without_pieces(credentials: list[str], visible: set[str], quote: re.Match[str]) -> str:
    """Takes out each word that is part of a credential, and stands nowhere else in the memories."""

    def kept(piece: re.Match[str]) -> str:
        word = piece[0].casefold()
        return "…" if word not in visible and any(word in letters for letters in credentials) else piece[0]

    return _PIECE.sub(kept, quote[0])
