"""The migration from the store of release 0.1.0. It reads and writes no file but the store."""

from memgui.store.transaction import Transaction

_STATEMENTS = (
    "ALTER TABLE tombstones ADD COLUMN head INTEGER",
    "ALTER TABLE tombstones ADD COLUMN places TEXT",
    "CREATE INDEX tombstones_digest ON tombstones (salt, digest)",
    "CREATE INDEX tombstones_head ON tombstones (head) WHERE head IS NOT NULL",
    "ALTER TABLE file_versions ADD COLUMN checksum INTEGER",
    "ALTER TABLE file_versions ADD COLUMN same_as INTEGER",
    "CREATE INDEX file_versions_text ON file_versions (source_id, checksum) WHERE checksum IS NOT NULL",
    "CREATE TABLE landmarks (link INTEGER NOT NULL, places TEXT NOT NULL, PRIMARY KEY (link)) STRICT",
    "CREATE TABLE secret_marks (id TEXT NOT NULL, part TEXT NOT NULL, digest INTEGER NOT NULL, "
    "PRIMARY KEY (id, part, digest)) WITHOUT ROWID, STRICT",
    "CREATE INDEX secret_marks_digest ON secret_marks (part, digest)",
    "CREATE TABLE unsplit (id TEXT NOT NULL, PRIMARY KEY (id)) STRICT",
    "CREATE TABLE step_links (step INTEGER NOT NULL, path TEXT NOT NULL, format TEXT NOT NULL, "
    "agent TEXT NOT NULL, project TEXT, linked INTEGER NOT NULL, first_sync INTEGER, "
    "PRIMARY KEY (step, path)) STRICT",
)


def migrate(tx: Transaction) -> None:
    for statement in _STATEMENTS:
        tx.sql(statement)
