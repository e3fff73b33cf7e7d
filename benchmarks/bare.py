"""The same work on bare SQLite: one table, a date index and FTS5, with no history and no rules."""

import json
import os
from contextlib import closing
from pathlib import Path

import zstandard
from pysqlite3 import dbapi2 as sqlite

SCHEMA = """
    PRAGMA journal_mode = WAL;
    CREATE TABLE notes (id INTEGER PRIMARY KEY, text, kind, namespace, topic, created_at);
    CREATE INDEX notes_date ON notes (created_at);
    CREATE VIRTUAL TABLE words USING fts5(text, content=notes, content_rowid=id, tokenize='porter unicode61');
"""
FIELDS = ("text", "kind", "namespace", "topic", "created_at")


def load(path: Path, source: Path) -> None:
    with closing(sqlite.connect(str(path))) as connection, source.open(encoding="utf-8") as lines:
        connection.executescript(SCHEMA)
        rows = ([line[name] for name in FIELDS] for line in map(json.loads, lines))
        connection.executemany("INSERT INTO notes VALUES (NULL, ?, ?, ?, ?, ?)", rows)
        connection.execute("INSERT INTO words (rowid, text) SELECT id, text FROM notes")
        connection.commit()


def open_list(path: Path) -> None:
    """All ids in order, and the first screen of rows."""
    with closing(sqlite.connect(str(path))) as connection:
        connection.execute("SELECT id FROM notes ORDER BY created_at DESC").fetchall()
        connection.execute("SELECT * FROM notes ORDER BY created_at DESC LIMIT 40").fetchall()


def search(connection: sqlite.Connection, query: str) -> None:
    expression = " OR ".join(f'"{word}"' for word in query.split())
    best = "SELECT rowid FROM words WHERE words MATCH ? ORDER BY rank LIMIT 10"
    connection.execute(f"SELECT * FROM notes WHERE id IN ({best})", [expression]).fetchall()


def back_up(path: Path, folder: Path) -> None:
    """SQLite's backup API, then zstd level 3 on one thread: neither encrypted nor checked."""
    snapshot = folder / "snapshot.db"
    with closing(sqlite.connect(str(path))) as source, closing(sqlite.connect(str(snapshot))) as copy:
        source.backup(copy)
    with snapshot.open("rb") as plain, (folder / "snapshot.zst").open("wb") as packed:
        zstandard.ZstdCompressor(level=3).copy_stream(plain, packed)
        packed.flush()
        os.fsync(packed.fileno())
    snapshot.unlink()
