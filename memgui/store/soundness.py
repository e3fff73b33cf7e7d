"""Whether a store's file and rows are as memgui would have written them."""

from typing import Any, get_args

from memgui.model import Layer, Origin, Retention, Scope, Secrecy
from memgui.store.schema import tallies
from memgui.store.transaction import Transaction

_GROUP = ", ".join(tallies.c.keys()[:-1])
_TALLIES_DIFFER = (
    f"SELECT 1 FROM (SELECT {_GROUP}, 1 AS size FROM records UNION ALL SELECT {_GROUP}, -size FROM tallies) "
    f"GROUP BY {_GROUP} HAVING sum(size)"
)


def is_sound(connection: Any) -> bool:
    choices = {"layer": Layer, "scope": Scope, "retention": Retention, "secrecy": Secrecy, "origin": Origin}
    rules = [f"{name} IN {get_args(kind)}" for name, kind in choices.items()]
    rules += [f"coalesce(json_type({name}), 'array') = 'array'" for name in ("tags", "links", "attachments")]
    rules += [
        f"coalesce({name}, 0) BETWEEN 0 AND 1e17"
        for name in ("created_at", "updated_at", "last_recalled_at", "expires_at")
    ]
    rules += ["intensity BETWEEN 0 AND 1", "recall_days >= 0", "text_id IN (SELECT id FROM texts)"]
    faults = [f"SELECT 1 FROM {table} WHERE NOT ({' AND '.join(rules)})" for table in ("records", "past")]
    faults += [
        "SELECT 1 FROM texts WHERE json_type(metadata) != 'object'",
    ]
    faults += [_TALLIES_DIFFER]
    faults += ["SELECT 1 FROM settings WHERE NOT json_valid(value)"]
    faults += ["SELECT 1 FROM links WHERE agent = 'user'"]
    faults += [
        "SELECT 1 FROM file_versions WHERE encoding NOT IN ('utf_8', 'utf_16_le', 'utf_16_be', 'cp1252')"
    ]
    intact = connection.execute("PRAGMA integrity_check(1)").fetchone() == ("ok",)
    return intact and not any(connection.execute(f"{fault} LIMIT 1").fetchone() for fault in faults)


def count_unsearchable(tx: Transaction) -> int:
    """Texts that the index of words lacks."""
    return int(tx.sql("SELECT count(*) FROM texts WHERE id NOT IN (SELECT rowid FROM fulltext)").scalar_one())
