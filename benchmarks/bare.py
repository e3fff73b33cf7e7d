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
WINDOW = """
import os, sqlalchemy
from PySide6.QtWidgets import QApplication, QMainWindow
application, window = QApplication([]), QMainWindow()
window.resize(1360, 840)
window.show()
application.processEvents()
window.repaint()
print("shown", flush=True)
os._exit(0)
"""


def beside(store: Path) -> Path:
    return store.with_name("bare.db")


def load(path: Path, source: Path) -> None:
    with closing(sqlite.connect(str(path))) as connection, source.open(encoding="utf-8") as lines:
        connection.executescript(SCHEMA)
        rows = ([line[name] for name in FIELDS] for line in map(json.loads, lines))
        connection.executemany("INSERT INTO notes VALUES (NULL, ?, ?, ?, ?, ?)", rows)
        connection.execute("INSERT INTO words (rowid, text) SELECT id, text FROM notes")
        connection.commit()


class Notes:
    """The nearest bare equivalent of each small operation. A write is committed, with fsync."""

    def __init__(self, path: Path) -> None:
        self._connection = sqlite.connect(str(path))
        self.close = self._connection.close
        self.calls = dict.fromkeys(("Edit", "Undo", "Approve"), self._edit) | {
            "Remember": self._add,
            "Show": lambda _: self._rows("SELECT * FROM notes WHERE id = 7"),
            "Search": self.search,
            "List": lambda _: self._rows("SELECT * FROM notes ORDER BY created_at DESC LIMIT 20"),
            "Count": lambda _: self._rows("SELECT count(*) FROM notes"),
        }

    def _rows(self, statement: str, *values: object) -> list[tuple[object, ...]]:
        return self._connection.execute(statement, values).fetchall()

    def ids(self, clause: str) -> None:
        self._rows(f"SELECT id FROM notes {clause}")

    def search(self, query: str) -> None:
        expression = " OR ".join(f'"{word}"' for word in query.split())
        best = "SELECT rowid FROM words WHERE words MATCH ? ORDER BY rank LIMIT 10"
        self._rows(f"SELECT * FROM notes WHERE id IN ({best})", expression)

    def _add(self, text: str) -> None:
        self._rows("INSERT INTO notes (text, created_at) VALUES (?, datetime())", text)
        self._rows("INSERT INTO words (rowid, text) VALUES (last_insert_rowid(), ?)", text)
        self._connection.commit()

    def _edit(self, text: str) -> None:
        self._rows("DELETE FROM words WHERE rowid = 7")
        self._rows("UPDATE notes SET text = ? WHERE id = 7", text)
        self._rows("INSERT INTO words (rowid, text) VALUES (7, ?)", text)
        self._connection.commit()


def export(path: Path, target: Path) -> None:
    with closing(sqlite.connect(str(path))) as connection, target.open("w", encoding="utf-8") as lines:
        for row in connection.execute(f"SELECT {', '.join(FIELDS)} FROM notes"):
            lines.write(json.dumps(dict(zip(FIELDS, row, strict=True))) + "\n")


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
