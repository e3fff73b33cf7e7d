"""What is left of a forgotten memory: its id and a keyed hash of its text, so that it stays forgotten."""

import hmac
import os
import unicodedata
from collections.abc import Iterable

from sqlalchemy import Table, select

from memgui.store.schema import tombstones, wordings
from memgui.store.transaction import Transaction, among

_SALT = "tombstone_salt"


def _lines(text: str) -> list[str]:
    # Line ends, spacing and list markers change when a file is saved again; the text is still the same.
    found = (
        " ".join(line.split()).removeprefix("- ") for line in unicodedata.normalize("NFC", text).splitlines()
    )
    return [line for line in found if line]


def _digest(salt: bytes, lines: list[str]) -> bytes:
    return hmac.digest(salt, " ".join(lines).encode(), "sha256")


def add(tx: Transaction, forgotten: Iterable[tuple[str, str]]) -> None:
    """Leave a tombstone for each (id, text)."""
    _insert(tx, tombstones, forgotten)


def add_wordings(tx: Transaction, said: Iterable[tuple[str, str]]) -> None:
    """Each text is in no revision of the memory with that id, and is to be forgotten with it."""
    _insert(tx, wordings, said)
    bury_wordings(tx)


def bury_wordings(tx: Transaction) -> None:
    """Turn the wordings of forgotten memories into tombstones."""
    theirs = wordings.delete().where(wordings.c.id.in_(select(tombstones.c.id)))
    tx.insert(tombstones, list(map(tuple, tx.execute(theirs.returning(wordings)))), verb="INSERT OR IGNORE")


def _insert(tx: Transaction, table: Table, texts: Iterable[tuple[str, str]]) -> None:
    if (salt := tx.local(_SALT, bytes)) is None:
        tx.set_local(_SALT, salt := os.urandom(32))
    split = ((memory_id, _lines(text)) for memory_id, text in texts)
    new_rows = [(memory_id, _digest(salt, lines), salt, len(lines)) for memory_id, lines in split]
    tx.insert(table, new_rows, verb="INSERT OR IGNORE")


class Tombstones:
    """All of a store's tombstones, or those of some memories, loaded to check many texts."""

    def __init__(self, tx: Transaction, only: Iterable[str] | None = None) -> None:
        wanted = [] if only is None else [among(tombstones.c.id, only)]
        found = tx.execute(select(tombstones).where(*wanted)).all()
        self.ids: set[str] = {row.id for row in found}
        self._digests = {row.digest for row in found}
        self._salts = {row.salt for row in found}  # a restore can bring another store's along
        self.lengths = {row.lines for row in found}

    def __bool__(self) -> bool:
        return bool(self.ids)

    def _has(self, lines: list[str]) -> bool:
        return any(_digest(salt, lines) in self._digests for salt in self._salts)

    def name(self, text: str) -> bool:
        """Whether this very text was forgotten."""
        return self._has(_lines(text))

    def cover(self, text: str) -> bool:
        """Whether a forgotten text is this one, or a run of its lines, as in a section that has grown."""
        lines = _lines(text)
        runs = (
            lines[start : start + size]
            for size in self.lengths
            if size < len(lines)
            for start in range(len(lines) - size + 1)
        )
        return self._has(lines) or any(map(self._has, runs))
