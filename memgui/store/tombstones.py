"""What is left of a forgotten memory: its id and a keyed hash of its text, so that it stays forgotten."""

import hmac
import os
import unicodedata
from collections.abc import Iterable

from sqlalchemy import select

from memgui.store.schema import tombstones
from memgui.store.transaction import Transaction

_SALT = "tombstone_salt"


def _digest(salt: bytes, text: str) -> bytes:
    # Line ends and spacing change when a file is saved again; the text is still the same.
    return hmac.digest(salt, " ".join(unicodedata.normalize("NFC", text).split()).encode(), "sha256")


def add(tx: Transaction, forgotten: Iterable[tuple[str, str]]) -> None:
    """Leave a tombstone for each (id, text)."""
    if (salt := tx.local(_SALT, bytes)) is None:
        tx.set_local(_SALT, salt := os.urandom(32))
    new_rows = [(memory_id, _digest(salt, text), salt) for memory_id, text in forgotten]
    tx.insert(tombstones, new_rows, verb="INSERT OR IGNORE")


class Tombstones:
    """All of a store's tombstones, loaded to check many texts."""

    def __init__(self, tx: Transaction) -> None:
        found = tx.execute(select(tombstones)).all()
        self.ids: set[str] = {row.id for row in found}
        self._digests = {row.digest for row in found}
        self._salts = {row.salt for row in found}  # a restore can bring another store's along

    def __bool__(self) -> bool:
        return bool(self.ids)

    def cover(self, text: str) -> bool:
        return any(_digest(salt, text) in self._digests for salt in self._salts)
