"""The secrets that were erased out of memories. Their tombstones have no place, and hold everywhere."""

import re
from collections.abc import Iterable
from typing import Any

from msgspec.structs import replace

from memgui.model import Create, Edit, JournalEntry, Record, Update
from memgui.store.erase import tombstones
from memgui.store.erase.tombstones import Place, Row, Said
from memgui.store.transaction import Transaction
from memgui.util import credentials

TEXT_FIELDS = ("text", "title", "topic", "field", "tags", "metadata")
"""Where a secret can stand."""
# In place of an id: a secret that shows only by what stands around it, and one that is a word of a length.
_IN_CONTEXT = "(secret)"
_AS_A_WORD = "(secret) of "


def add(tx: Transaction, secret: str, holders: Iterable[Said]) -> None:
    """Leave tombstones for a secret, and for the texts as they were with it. Their memories stay."""
    name = f"{_AS_A_WORD}{len(secret)}" if credentials.stands_out(secret) else _IN_CONTEXT
    earlier_texts = (said._replace(id=f"(was) {said.id}") for said in holders)
    tombstones.add(tx, [Said(name, secret, Place(frozenset())), *earlier_texts])


def stored(tx: Transaction) -> list[Row]:
    """The tombstones of erased secrets."""
    return tombstones.named(tx, _IN_CONTEXT)


def load(tx: Transaction) -> "ErasedSecrets":
    return ErasedSecrets(stored(tx))


class ErasedSecrets:
    """Recognises erased secrets by their hashes, and takes them out of new text. False if there are none."""

    def __init__(self, rows: Iterable[Row]) -> None:
        own = [row for row in rows if row.id.startswith(_IN_CONTEXT)]
        self._digests, self._salts = {row.digest for row in own}, {row.salt for row in own}
        self._by_context = any(row.id == _IN_CONTEXT for row in own)
        sizes = (re.fullmatch(rf"{re.escape(_AS_A_WORD)}([0-9]{{1,7}})", row.id) for row in own)
        self._word_sizes = {int(size[1]) for size in sizes if size}

    def __bool__(self) -> bool:
        return bool(self._digests)

    def found_in(self, text: str) -> set[str]:
        """The erased secrets that a text has."""
        if not self:
            return set()
        found = {secret.value for secret in credentials.find(text, personal_data=self._by_context)}
        found.update(word for size in self._word_sizes for word in credentials.words_of(text, size))
        return set(filter(self._was_erased, found))

    def _was_erased(self, value: str) -> bool:
        lines = tombstones.spelled(value)
        return any(tombstones.digest(salt, lines) in self._digests for salt in self._salts)

    def without(self, text: str) -> str:
        """The text with each erased secret replaced by `[forgotten]`."""
        for secret in sorted(self.found_in(text), key=len, reverse=True):
            text = credentials.without(text, secret)
        return text

    def cleaned(self, values: dict[str, Any]) -> dict[str, Any]:
        """A memory's or an entry's fields, without the erased secrets."""
        if not self:
            return values
        return values | {name: self._cleaned(values[name]) for name in TEXT_FIELDS if name in values}

    def cleaned_edit(self, edit: Edit) -> Edit:
        if isinstance(edit, Update):
            return replace(edit, changes=self.cleaned(edit.changes))
        if isinstance(edit, Create):
            return Create(replace(edit.record, **self._cleaned_fields(edit.record)))
        return replace(edit, **self._cleaned_fields(edit))

    def _cleaned_fields(self, item: Record | JournalEntry) -> dict[str, Any]:
        return self.cleaned({name: getattr(item, name) for name in TEXT_FIELDS if hasattr(item, name)})

    def _cleaned(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self._cleaned(name): self._cleaned(item) for name, item in value.items()}
        if isinstance(value, list | tuple):
            return type(value)(map(self._cleaned, value))
        return self.without(value) if isinstance(value, str) else value
