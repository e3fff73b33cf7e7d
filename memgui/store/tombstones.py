"""What is left of a forgotten memory: its id and a keyed hash of its text, so that it stays forgotten."""

import hmac
import os
import re
import unicodedata
from collections.abc import Iterable
from typing import Any

from sqlalchemy import Table, select

from memgui import credentials
from memgui.store.schema import tombstones, wordings
from memgui.store.transaction import Transaction, among

ADDED = " with additions"
"""Ends the id of a tombstone that can be taken back."""
TEXT_FIELDS = ("text", "title", "topic", "field", "tags", "metadata")
"""Where a secret can stand."""
_SALT = "tombstone_salt"
# In place of an id: a secret that shows only by what stands around it, and one that is a word of a length.
_IN_CONTEXT = "(secret)"
_AS_A_WORD = "(secret) of "

Row = tuple[str, bytes, bytes, int]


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


def add_secret(tx: Transaction, secret: str, holders: Iterable[str]) -> None:
    """Leave tombstones for a secret, and for the texts as they were with it."""
    name = f"{_AS_A_WORD}{len(secret)}" if credentials.stands_out(secret) else _IN_CONTEXT
    add(tx, [(name, secret), *(("", text) for text in holders)])


def exist(tx: Transaction) -> bool:
    return tx.scalar(select(tombstones.c.lines).limit(1)) is not None


def stored(tx: Transaction, only: Iterable[str] | None = None) -> list[Row]:
    wanted = [] if only is None else [among(tombstones.c.id, only)]
    return list(map(tuple, tx.execute(select(*tombstones.c[:4]).where(*wanted))))


def lasting(tx: Transaction) -> set[Row]:
    return {row for row in stored(tx) if not row[0].endswith(ADDED)}


def add_wordings(tx: Transaction, said: Iterable[tuple[str, str]]) -> None:
    """Each text is in no revision of the memory with that id, and is to be forgotten with it."""
    _insert(tx, wordings, said)
    bury_wordings(tx)


def bury_wordings(tx: Transaction) -> None:
    """Turn the wordings of forgotten memories into tombstones."""
    theirs = wordings.delete().where(wordings.c.id.in_(select(tombstones.c.id)))
    tx.insert(
        tombstones, list(map(tuple, tx.execute(theirs.returning(wordings)))), verb="INSERT OR IGNORE", width=4
    )


def _insert(tx: Transaction, table: Table, texts: Iterable[tuple[str, str]]) -> None:
    if (salt := tx.local(_SALT, bytes)) is None:
        tx.set_local(_SALT, salt := os.urandom(32))
    split = ((memory_id, _lines(text)) for memory_id, text in texts)
    new_rows = [(memory_id, _digest(salt, lines), salt, len(lines)) for memory_id, lines in split]
    tx.insert(table, new_rows, verb="INSERT OR IGNORE", width=4)


class Tombstones:
    """All of a store's tombstones, or those of some memories, loaded to check many texts."""

    def __init__(self, source: Transaction | Iterable[Row], only: Iterable[str] | None = None) -> None:
        found = stored(source, only) if isinstance(source, Transaction) else list(source)
        self.ids = {row[0] for row in found}
        self._digests = {row[1] for row in found}
        self._salts = {row[2] for row in found}  # a restore can bring another store's along
        self.lengths = {row[3] for row in found}
        self._secrets = {row[1] for row in found if row[0].startswith(_IN_CONTEXT)}
        sizes = {
            re.fullmatch(rf"{re.escape(_AS_A_WORD)}([0-9]{{1,7}})", one) for one in self.ids if self._secrets
        }
        self._word_sizes = [int(size[1]) for size in sizes if size]

    def __bool__(self) -> bool:
        return bool(self.ids)

    @property
    def has_secrets(self) -> bool:
        return bool(self._secrets)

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

    def secrets_in(self, text: str) -> set[str]:
        """The erased secrets that this text holds."""
        if not self._secrets:
            return set()
        found = {one.value for one in credentials.find(text, personal_data=_IN_CONTEXT in self.ids)}
        found.update(word for size in self._word_sizes for word in credentials.words_of(text, size))
        return {
            one for one in found if any(_digest(salt, _lines(one)) in self._secrets for salt in self._salts)
        }

    def without_secrets(self, text: str) -> str:
        for secret in sorted(self.secrets_in(text), key=len, reverse=True):
            text = credentials.without(text, secret)
        return text

    def cleaned(self, values: dict[str, Any]) -> dict[str, Any]:
        """A memory's or an entry's fields, without the erased secrets."""
        if not self._secrets:
            return values
        return values | {name: self._cleaned(values[name]) for name in TEXT_FIELDS if name in values}

    def _cleaned(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self._cleaned(name): self._cleaned(one) for name, one in value.items()}
        if isinstance(value, list | tuple):
            return type(value)(map(self._cleaned, value))
        return self.without_secrets(value) if isinstance(value, str) else value
