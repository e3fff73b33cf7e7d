"""Puts the real credentials back where an edit or an imported record has their masks."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from memgui.domain import masks
from memgui.domain.masks import Masks
from memgui.errors import InvalidInputError
from memgui.masking import knowing
from memgui.masking.masker import masked
from memgui.model import Record
from memgui.store.query import exports
from memgui.store.transaction import Transaction

_UNKNOWN = (
    "{} stands for no credential that the memory has now. That has changed, or the mask was made by another "
    "store, such as the one that a backup came from. Start again from its current text or a new export, or "
    "take the mask out"
)
_IN_A_NEW_ONE = (
    "{} stands for a credential only in the memory that it came from, so a new memory would not have it. "
    "Edit that memory, or take the mask out"
)
_DAMAGED = "A mask was changed, so the credential behind it would be lost. Leave it whole, or take it out"
_AMBIGUOUS = "Two credentials of this memory have the same mask, so it must be edited with their real values"
_LAID_BARE = "{} must keep the words that mark it as a credential, or it could not be masked again"


def _masks(tx: Transaction, found: Sequence[set[str]]) -> list[Masks]:
    key = knowing.stored_key(tx) or b""
    return [{value: masks.mask(key, value) for value in own} for own in found]


def unmasked(tx: Transaction, changes: dict[str, Any], record: Record, *merged: Record) -> dict[str, Any]:
    """Changes to a memory, with credentials in place of masks. Refuses where one could be lost or bared.

    The text may also have the masks of memories that are to be `merged` into this one.
    """
    given = masks.fields_of(changes)
    if not masks.LOOK_ALIKE.search(masks.encoded(given)):
        return changes
    everyone = [record, *merged]
    own, *others = _masks(tx, knowing.credentials_of(tx, everyone))
    real = {mask: value for known in (*others, own) for value, mask in known.items()}
    if len(real) < len(set(own).union(*others)):
        raise InvalidInputError(_AMBIGUOUS)
    stored = masks.encoded(list(map(masks.fields_of, everyone)))
    restored = {name: _restored(name, value, record, own, real, stored) for name, value in given.items()}
    after = masks.fields_of(record) | restored
    old, new = masks.written(masks.fields_of(record)), masks.written(after)
    drops_one = any(new.count(value) < old.count(value) for value in own)
    if drops_one and _look_alikes(restored) - _look_alikes(stored):
        raise InvalidInputError(_DAMAGED)
    edited = {name: value for name, value in restored.items() if value != getattr(record, name)}
    _refuse_bare(edited, {name: given[name] for name in edited}, real, {*own, *masks.credentials_in(after)})
    return changes | restored


def refuse_masks(new: Record | Mapping[str, Any]) -> None:
    """Refuses a new memory that has a mask.

    Putting the credential in would let whoever has only its mask lay it bare.
    """
    if mask := masks.MASK.search(masks.encoded(masks.fields_of(new))):
        raise InvalidInputError(_IN_A_NEW_ONE.format(mask[0]))


def _restored(name: str, given: Any, record: Record, own: Masks, real: Mapping[str, str], stored: str) -> Any:
    """`stored` is all that the memories say. A mask in there came from another store, and is only text."""
    said, current = masks.encoded(given), getattr(record, name)
    unknown = [mask for mask in masks.MASK.findall(said) if mask not in real and mask not in stored]
    shown = masks.encoded(masks.hidden({name: current}, own)[name])
    # What is unedited keeps its credential, also if that has changed since, or another store masked it.
    if said == shown or (unknown and masks.MASK.sub("\0", said) == masks.MASK.sub("\0", shown)):
        return current
    if unknown:
        raise InvalidInputError(_UNKNOWN.format(unknown[0]))
    return masks.rewritten(given, lambda text: masks.MASK.sub(lambda mask: real.get(mask[0], mask[0]), text))


def _look_alikes(value: object) -> set[str]:
    return set(re.findall(rf"(?i)(?:{masks.LOOK_ALIKE.pattern})[\w-]*", masks.encoded(value)))


def _refuse_bare(
    restored: dict[str, Any], given: dict[str, Any], real: Mapping[str, str], known: set[str]
) -> None:
    """Or an agent could read a password by moving its mask to where memgui would not know it again."""
    shown_next = masks.written(masks.hidden(restored, dict.fromkeys(known, "\0")))
    for mask, value in real.items():
        if shown_next.count(value) > masks.written(given).count(value):
            raise InvalidInputError(_LAID_BARE.format(mask))


def as_shown(tx: Transaction, records: Sequence[Record], used: Collection[str]) -> list[Record]:
    """The records as a file has them in which these masks stand."""
    if not used:
        return list(records)
    found = _masks(tx, knowing.credentials_of(tx, records))
    return [
        masked(record, {value: mask for value, mask in own.items() if mask in used})
        for record, own in zip(records, found, strict=True)
    ]


def masked_subjects(tx: Transaction, namespaces: Collection[str]) -> list[tuple[Any, ...]]:
    """`exports.subjects` for the memories with a credential, as a plain export has them."""
    rows = list(exports.subjects(tx, namespaces))
    names = ("topic", "field", "text")
    said = [{name: value for name, value in zip(names, row[3:], strict=True) if value} for row in rows]
    return [
        (*row[:3], *map(masks.hidden(fields, own).get, names))
        for row, fields, own in zip(
            rows, said, _masks(tx, list(map(masks.credentials_in, said))), strict=True
        )
        if own
    ]
