"""Whether a store's file and rows are as memgui would have written them."""

from collections import deque
from typing import Any, get_args

from pysqlite3 import dbapi2 as sqlite

from memgui.model import Layer, Origin, Retention, Scope, Secrecy
from memgui.store import schema
from memgui.store.transaction import Transaction

UNREADABLE = sqlite.DatabaseError, UnicodeDecodeError
"""What the driver raises for garbage. The second is for an error message that quotes some."""
_BAD_SETTINGS = [f"SELECT 1 FROM {table} WHERE NOT json_valid(value)" for table in ("settings", "local")]
_TALLIES_DIFFER = "SELECT 1 WHERE (SELECT total(size) FROM tallies) != (SELECT count(*) FROM records)"


def is_sound(connection: Any) -> bool:
    """Whether the file and its rows pass every check, given a driver connection.

    It can also end in an error that is `UNREADABLE`.
    """
    for table in schema.metadata.tables.values():  # the driver refuses text that is not UTF-8
        if names := ", ".join(f"[{column.name}]" for column in table.c if column.type.python_type is str):
            deque(connection.execute(f"SELECT {names} FROM {table.name}"), maxlen=0)
    return is_intact(connection) and has_valid_rows(connection)


def is_intact(connection: Any) -> bool:
    """Whether SQLite's own integrity check passes."""
    return bool(connection.execute("PRAGMA integrity_check(1)").fetchone() == ("ok",))


def has_valid_rows(connection: Any) -> bool:
    choices = {"layer": Layer, "scope": Scope, "retention": Retention, "secrecy": Secrecy, "origin": Origin}
    rules = [f"{name} IN {get_args(kind)}" for name, kind in choices.items()]
    rules += [f"coalesce(json_type({name}), 'array') = 'array'" for name in ("tags", "links", "attachments")]
    rules += [
        f"coalesce({name}, 0) BETWEEN 0 AND 1e17"
        for name in ("created_at", "updated_at", "last_recalled_at", "expires_at")
    ]
    rules += ["intensity BETWEEN 0 AND 1", "recall_days >= 0", "text_id IN (SELECT id FROM texts)"]
    faults = [
        *(f"SELECT 1 FROM {table} WHERE NOT ({' AND '.join(rules)})" for table in ("records", "past")),
        *_BAD_SETTINGS,
        _TALLIES_DIFFER,
        *(f"SELECT 1 FROM {table} WHERE json_type(metadata) != 'object'" for table in ("texts", "journal")),
        "SELECT 1 FROM links WHERE agent = 'user'",
        "SELECT 1 FROM file_versions WHERE encoding NOT IN ('utf_8', 'utf_16_le', 'utf_16_be', 'cp1252') "
        "AND encoding NOT GLOB 'utf_8 {*}'",  # with a note of its stray bytes
    ]
    return not any(connection.execute(f"{fault} LIMIT 1").fetchone() for fault in faults)


def all_steps_ended(connection: Any) -> bool:
    return connection.execute("SELECT 1 FROM steps WHERE last_seq IS NULL").fetchone() is None


def has_valid_settings(tx: Transaction) -> bool:
    return not any(tx.sql(fault).first() for fault in _BAD_SETTINGS)


def count_unsearchable(tx: Transaction) -> int:
    """How many texts the full-text index lacks."""
    return int(tx.sql("SELECT count(*) FROM texts WHERE id NOT IN (SELECT rowid FROM fulltext)").scalar_one())
