"""Erases what was forgotten from the unencrypted copies that a restore or an upgrade has set aside."""

import mmap
import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

import Stemmer
from sqlalchemy import select

from memgui.errors import DamagedStoreError
from memgui.store import config, schema
from memgui.store.backup import verify_copy
from memgui.store.database import SET_ASIDE, Copy, Store
from memgui.store.erase import erasure, store_copies
from memgui.store.query import fulltext
from memgui.store.sources import line_runs
from memgui.store.transaction import Transaction

_FOUND_SOUND = "sound_copies"
_TELLING = re.compile(r"\w.{5,}\w")
_RARE_WORD = re.compile(r"\w{7,}")
_LETTER = rb"[A-Za-z0-9\x80-\xff]"
_WORD_BEFORE = re.compile(_LETTER + rb"[,.:;]? \Z")
_WORD_AFTER = re.compile(rb"[a-z]*[,.:;]? " + _LETTER)


def erase_forgotten(store: Store, texts: Collection[str]) -> None:
    """Erase from each copy what the store has forgotten. In a damaged one, overwrite these texts."""
    for path in sorted(store.private.glob(SET_ASIDE)):
        with suppress(DamagedStoreError):
            if _is_sound(store, path):
                with Copy(path, store.actor) as aside, store.read() as source:
                    store_copies.apply_to_replaced(aside, source)
                    erasure.finish_copy(aside)
                continue
        with store.read() as tx:
            lines, words = _traces(tx, texts)
        _overwrite(path, lines, words)


def _is_sound(store: Store, path: Path) -> bool:
    """Checked once, before the first change. Opening a damaged one could spoil what is left of it."""
    found = config.read_local(store, _FOUND_SOUND, list[str]) or []
    if path.name not in found:
        wal = Path(f"{path}-wal")
        if (wal.exists() and wal.stat().st_size) or not verify_copy.is_sound_store(path):
            return False
        config.save_local(store, _FOUND_SOUND, [*found, path.name])
    return True


def _traces(tx: Transaction, texts: Collection[str]) -> tuple[list[bytes], list[bytes]]:
    """The texts' lines and longer words, as far as no memory that is left has them."""
    lines = {line for text in texts for line in line_runs.bare_lines(text) if _TELLING.search(line)}
    words = {word for text in texts for word in _RARE_WORD.findall(text)}
    words.update(
        Stemmer.Stemmer("porter").stemWords([word.lower() for word in words])
    )  # as the index has them
    structure = str(tx.sql("SELECT group_concat(sql) FROM sqlite_schema").scalar()).lower()
    index = schema.fulltext

    def is_elsewhere(trace: str) -> bool:
        holding = select(index.c.rowid).where(index.c.fulltext.match(fulltext.phrase(trace))).limit(1)
        return trace.lower() in structure or tx.scalar(holding) is not None

    def encoded(traces: set[str]) -> list[bytes]:
        longest_first = sorted(traces, key=len, reverse=True)
        return [trace.encode() for trace in longest_first if not is_elsewhere(trace.replace("\0", " "))]

    return encoded(lines), encoded(words)


def _overwrite(path: Path, lines: list[bytes], words: list[bytes]) -> None:
    for file in (path, Path(f"{path}-wal")):
        if (lines or words) and file.exists() and file.stat().st_size:
            with file.open("r+b") as stream, mmap.mmap(stream.fileno(), 0) as data:
                for line in lines:
                    _blank(data, line)
                for word in [word for word in words if not _is_in_prose(data, word)]:
                    _blank(data, word)
                data.flush()


def _is_in_prose(data: mmap.mmap, word: bytes) -> bool:
    """Whether a word stands beside another, and so in a memory that perhaps only this copy has."""
    found = re.finditer(re.escape(word), data, re.IGNORECASE)
    around = ((data[max(0, at.start() - 3) : at.start()], data[at.end() : at.end() + 20]) for at in found)
    return any(_WORD_BEFORE.search(before) or _WORD_AFTER.match(after) for before, after in around)


def _blank(data: mmap.mmap, trace: bytes) -> None:
    position = 0
    while (position := data.find(trace, position)) >= 0:
        data[position : position + len(trace)] = b"_" * len(trace)
